"""The last word on a patch: an ordinary pytest run that is only watched."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping
from typing import Any

import pytest

from ..server import Server
from .driver import Launcher


class Confirmation(Launcher):
    def __init__(self, server: Server, item: int, parameters: Mapping[str, Any]) -> None:
        super().__init__()
        self._station, self._item = server, item
        self._seconds: float = parameters["seconds"]
        self._required: list[str] = parameters["required"]
        self._uncollected: list[str] = parameters["uncollected"]
        self._set_aside = set(parameters["set_aside"])
        self._passed: set[str] = set()
        self._failed = False

    def passes(self, args: list[str]) -> bool:
        """Tests are counted by function, since the ids of parameters may vary from run to run."""
        self._station.arm(self._item, self._seconds)
        self.launch(args)
        self._station.disarm()
        needed, passed = (
            Counter(each.partition("[")[0] for each in ids) for ids in (self._required, self._passed)
        )
        revived = all(any(each.startswith(prefix) for each in self._passed) for prefix in self._uncollected)
        return not (self._failed or self.errors or self.complaint or needed - passed) and revived

    @pytest.hookimpl(trylast=True)
    def pytest_collection_modifyitems(self, items: list[Any]) -> None:
        items[:] = [item for item in items if item.nodeid not in self._set_aside]

    def pytest_sessionstart(self, session: Any) -> None:
        session.config.option.maxfail = 1
        session.config.option.tbstyle = "no"

    def pytest_runtest_logstart(self) -> None:
        self._station.arm(self._item, self._seconds)

    def pytest_runtest_logreport(self, report: Any) -> None:
        self._failed |= report.failed
        if report.when == "call" and report.passed and not hasattr(report, "context"):  # not a subtest
            self._passed.add(report.nodeid)
