"""The last word on a patch: an ordinary pytest run that is only watched."""

from __future__ import annotations

from collections import Counter
from typing import Any

import pytest

from ..server import Server
from .driver import Launcher
from .messages import Confirming


class Confirmation(Launcher):
    def __init__(self, server: Server, item: int, request: Confirming) -> None:
        super().__init__()
        self._server, self._item, self._request = server, item, request
        self._passed: set[str] = set()
        self._failed = False

    def passes(self, args: list[str]) -> bool:
        """Tests are counted by function, since the ids of parameters may vary from run to run."""
        self._server.arm(self._item, self._request.seconds)
        self.launch(args)
        self._server.disarm()
        needed, passed = (
            Counter(each.partition("[")[0] for each in ids) for ids in (self._request.required, self._passed)
        )
        revived = all(
            any(each.startswith(prefix) for each in self._passed) for prefix in self._request.uncollected
        )
        return not (self._failed or self.errors or self.complaint or needed - passed) and revived

    @pytest.hookimpl(trylast=True)
    def pytest_collection_modifyitems(self, items: list[Any]) -> None:
        items[:] = [item for item in items if item.nodeid not in self._request.set_aside]

    def pytest_sessionstart(self, session: Any) -> None:
        session.config.option.maxfail = 1
        session.config.option.tbstyle = "no"

    def pytest_runtest_logstart(self) -> None:
        self._server.arm(self._item, self._request.seconds)

    def pytest_runtest_logreport(self, report: Any) -> None:
        self._failed |= report.failed
        if report.when == "call" and report.passed and not hasattr(report, "context"):  # not a subtest
            self._passed.add(report.nodeid)
