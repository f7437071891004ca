"""The last word on a patch: an ordinary pytest run that is only watched."""

from __future__ import annotations

from collections import Counter
from typing import Any

import pytest

from ..server import Server
from .launcher import Launcher
from .messages import Confirming
from .sources import Sources


class Confirmation(Launcher):
    def __init__(self, server: Server, sources: Sources, item: int, request: Confirming) -> None:
        super().__init__(sources)
        self._server, self._item, self._request = server, item, request
        self._passed: set[str] = set()
        self._failed = ""

    def objection(self) -> str:
        """What keeps the run from counting as a pass. The ids of parameters may vary from run to run."""
        self._server.arm(self._item, self._request.seconds)
        status = self.launch()
        self._server.disarm()
        errors = self.errors.keys() - self._request.set_aside
        if self._failed or errors:
            return f"{self._failed or min(errors) or 'conftest.py'} fails"
        needed, passed = (
            Counter(each.partition("[")[0] for each in ids) for ids in (self._request.required, self._passed)
        )
        lost = [
            each for each in self._request.uncollected if not any(at.startswith(each) for at in self._passed)
        ]
        if lost := lost or list(needed - passed):
            return f"{lost[0] or 'conftest.py'} does not run"
        return f"pytest ends with status {int(status)}" if status and not self.errors else ""

    @pytest.hookimpl(trylast=True)
    def pytest_collection_modifyitems(self, items: list[Any]) -> None:
        items[:] = [item for item in items if item.nodeid not in self._request.set_aside]

    def pytest_sessionstart(self, session: Any) -> None:
        session.config.option.maxfail = 0 if self._request.set_aside else 1  # a collector may be among them
        session.config.option.tbstyle = "no"

    def pytest_runtest_logstart(self) -> None:
        self._server.arm(self._item, self._request.seconds)

    def pytest_runtest_logreport(self, report: Any) -> None:
        self._failed = self._failed or report.nodeid * report.failed
        if report.when == "call" and report.passed and not hasattr(report, "context"):  # not a subtest
            self._passed.add(report.nodeid)
