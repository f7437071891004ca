"""The last word on a patch: an ordinary pytest run that is only watched."""

from __future__ import annotations

import time
from typing import Any

import pytest

from ..server import Server
from .launcher import Launcher
from .messages import Confirmed, Confirming
from .sources import Sources

PROGRESS_SECONDS = 0.2


class Confirmation(Launcher):
    def __init__(self, server: Server, sources: Sources, item: int, request: Confirming) -> None:
        super().__init__(sources)
        self._server, self._item, self._request = server, item, request
        self._passed: set[str] = set()
        self._failed = ""
        self._started, self._due = 0, 0.0

    def run(self) -> Confirmed:
        self._server.arm(self._item, self._request.seconds)
        status = self.launch()
        self._server.disarm()
        error = min(self.errors.keys() - self._request.set_aside, default=None)
        status = 0 if self.errors else int(status)
        return Confirmed(self._failed or error, self._passed, status, self._server.guard.denial)

    @pytest.hookimpl(trylast=True)
    def pytest_collection_modifyitems(self, items: list[Any]) -> None:
        items[:] = [item for item in items if item.nodeid not in self._request.set_aside]

    def pytest_sessionstart(self, session: Any) -> None:
        session.config.option.maxfail = 0  # a collector that fails may have been set aside
        session.config.option.tbstyle = "no"

    def pytest_collection_finish(self, session: Any) -> None:
        super().pytest_collection_finish(session)
        session.config.option.maxfail = session.testsfailed + 1

    def pytest_runtest_logstart(self) -> None:
        self._server.arm(self._item, self._request.seconds)
        if time.monotonic() > self._due:
            self._server.report_progress(self._started)
            self._due = time.monotonic() + PROGRESS_SECONDS
        self._started += 1

    def pytest_runtest_logreport(self, report: Any) -> None:
        self._failed = self._failed or report.nodeid * report.failed
        if report.when == "call" and report.passed and not hasattr(report, "context"):  # not a subtest
            self._passed.add(report.nodeid)
