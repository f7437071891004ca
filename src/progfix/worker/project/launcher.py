"""Start pytest with the project's settings, less those that would upset a search."""

from __future__ import annotations

import os
import re
import sys
import tempfile
from collections.abc import Generator
from typing import Any

import pytest

from . import bulk, outputs, properties
from .failures import Result
from .sources import Sources

# Coverage, distribution, shuffling and the debugger: flags that take a value, or may, and those that do not.
TAKE_A_VALUE = re.compile(
    r"-n|--(numprocesses|maxprocesses|max-worker-restart|dist|tx|rsyncdir|maxschedchunk)"
    r"|--cov(-(report|config|fail-under|context|precision))?|--randomly-seed|--random-order-(seed|bucket)"
)
TAKE_NONE = re.compile(
    r"-n(\d+|auto|logical)|-[df]|--(no-cov.*|cov-.*|looponfail|forked|pdb|trace|randomly-.*|random-order)"
)
OUR_ARGUMENTS = (
    *("-p", "no:randomly", "-o", "required_plugins=", "--continue-on-collection-errors"),
    *("-W", "ignore::pytest.PytestAssertRewriteWarning"),  # a plugin may have been loaded before the fork
)
COMPLAINT_BYTES = 4000

Wrapper = Generator[None, Any, None]


def neutral(args: list[str]) -> list[str]:
    """The arguments without those flags, whose plugins then need not be installed."""
    kept: list[str] = []
    pending = args[::-1]
    while pending:
        flag, equals, _ = (arg := pending.pop()).partition("=")
        if TAKE_A_VALUE.fullmatch(flag):
            if not equals and pending and not pending[-1].startswith("-"):
                pending.pop()
        elif not TAKE_NONE.fullmatch(flag):
            kept.append(arg)
    return kept


class Launcher:
    """A plugin that notes what keeps pytest from collecting."""

    def __init__(self, sources: Sources) -> None:
        self._sources = sources
        self.errors: dict[str, Result] = {}  # by the collector's node id; "" stands for everything
        self.complaint = ""  # what pytest said, if it refused its arguments or settings

    def launch(self) -> int:
        """Returns pytest's exit status."""
        args = self._sources.args
        sys.argv = ["pytest", *args]
        with tempfile.TemporaryFile() as said:
            os.dup2(said.fileno(), 2)
            try:
                status = pytest.main([*OUR_ARGUMENTS, *args], [self, bulk, outputs])
            except BaseException as error:  # pytest lets these through from a conftest file
                self._fail("", error)
                return pytest.ExitCode.INTERRUPTED
            if status in (pytest.ExitCode.USAGE_ERROR, pytest.ExitCode.INTERNAL_ERROR) and not self.errors:
                sys.stderr.flush()
                said.seek(0)
                self.complaint = self.complaint or said.read(COMPLAINT_BYTES).decode(errors="replace")
        return status

    def _fail(self, collector: str, error: BaseException) -> None:
        self.errors.setdefault(collector, Result()).fail(error, phase="collect")

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_load_initial_conftests(self, early_config: Any, args: list[str]) -> Wrapper:
        args[:] = neutral(args)
        early_config.known_args_namespace.cov_source = []
        if reruns := sys.modules.get("pytest_rerunfailures"):  # or it starts a server for xdist's workers
            vars(reruns)["HAS_PYTEST_HANDLECRASHITEM"] = False
        outcome = yield
        if outcome.excinfo and type(outcome.excinfo[1]).__name__ == "ConftestImportFailure":
            self._fail("", outcome.excinfo[1])

    def pytest_internalerror(self, excinfo: Any) -> None:
        self.complaint = excinfo.exconly()

    def pytest_exception_interact(self, node: Any, call: Any) -> None:
        if call.when == "collect":
            self._fail(node.nodeid.removeprefix("."), call.excinfo.value)

    def pytest_collection_finish(self, session: Any) -> None:
        for item in session.items:
            properties.without_shrinking(item, self._sources.original(os.getcwd()))
