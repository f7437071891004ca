"""A pytest plugin that lets pytest collect, and then runs single tests again and again."""

from __future__ import annotations

import contextlib
import inspect
import os
import re
import sys
import tempfile
from collections.abc import Callable, Generator
from typing import Any

import pytest
from _pytest import runner
from _pytest.assertion import util

from ..tracer import Hook
from .failures import Result

# Coverage, distribution and the debugger: flags that take a value, may take one, and take none.
TAKE_A_VALUE = re.compile(
    r"-n|--(numprocesses|maxprocesses|max-worker-restart|dist|tx|rsyncdir|maxschedchunk)"
    r"|--cov-(report|config|fail-under|context|precision)"
)
MAY_TAKE_A_VALUE = "--cov"
TAKE_NONE = re.compile(r"-n(\d+|auto|logical)|-[df]|--(no-cov.*|cov-.*|looponfail|forked|pdb|trace)")
WRAPPING_HOOKS = (
    "pytest_runtest_setup",
    "pytest_runtest_call",
    "pytest_pyfunc_call",
    "pytest_runtest_makereport",
)
COMPLAINT_BYTES = 4000

Wrapper = Generator[None, Any, None]


def neutral(args: list[str]) -> list[str]:
    """The arguments without those for coverage and xdist, which need not be installed."""
    kept: list[str] = []
    pending = args[::-1]
    while pending:
        flag, equals, _ = (arg := pending.pop()).partition("=")
        if TAKE_A_VALUE.fullmatch(flag) or flag == MAY_TAKE_A_VALUE:
            if not equals and pending and not pending[-1].startswith("-"):
                pending.pop()
        elif not TAKE_NONE.fullmatch(flag):
            kept.append(arg)
    return kept


class Launcher:
    """Starts pytest with the project's settings, and notes what keeps it from collecting."""

    def __init__(self) -> None:
        self.errors: dict[str, Result] = {}  # by the collector's node id; "" stands for everything
        self.complaint = ""  # what pytest said, if it refused its arguments or settings

    def launch(self, args: list[str]) -> None:
        sys.argv = ["pytest", *args]
        with tempfile.TemporaryFile() as said:
            os.dup2(said.fileno(), 2)
            try:
                status = pytest.main(["-p", "no:randomly", "--continue-on-collection-errors", *args], [self])
            except BaseException as error:  # pytest lets these through from a conftest file
                self.errors.setdefault("", Result()).fail(error, phase="collect")
                return
            if status in (pytest.ExitCode.USAGE_ERROR, pytest.ExitCode.INTERNAL_ERROR) and not self.errors:
                sys.stderr.flush()
                said.seek(0)
                self.complaint = self.complaint or said.read(COMPLAINT_BYTES).decode(errors="replace")

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_load_initial_conftests(self, early_config: Any, args: list[str]) -> Wrapper:
        args[:] = neutral(args)
        early_config.known_args_namespace.cov_source = []
        outcome = yield
        if outcome.excinfo and type(outcome.excinfo[1]).__name__ == "ConftestImportFailure":
            self.errors.setdefault("", Result()).fail(outcome.excinfo[1], phase="collect")

    def pytest_internalerror(self, excinfo: Any) -> None:
        self.complaint = excinfo.exconly()

    def pytest_exception_interact(self, node: Any, call: Any) -> None:
        if call.when == "collect":
            self.errors.setdefault(node.nodeid.removeprefix("."), Result()).fail(
                call.excinfo.value, phase="collect"
            )


class Driver(Launcher):
    """Hands over to `work` once the tests are collected."""

    def __init__(self, work: Callable[[], None], importing: Callable[[], None]) -> None:
        """`importing` is called before plugins, conftest files and each file of tests are imported."""
        super().__init__()
        self._work, self._importing = work, importing
        self.items: dict[str, Any] = {}
        self.doctest_globals: dict[str, dict[str, Any]] = {}
        self.hook: Hook | None = None  # traces the next test and its fixtures, but not pytest
        self.trace_past_failure = True
        self._result = Result()
        self._session: Any = None
        self._plain: dict[str, bool] = {}

    def pytest_addoption(self) -> None:
        self._importing()

    def pytest_collectstart(self) -> None:
        self._importing()

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtestloop(self, session: Any) -> bool:
        self._session = session
        session.config.option.maxfail = 0
        for item in session.items:
            self.items[item.nodeid] = item
            item.repr_failure = item._repr_failure_py = _no_report  # this is most of a failure's cost
            if hasattr(item, "dtest"):
                self.doctest_globals[item.nodeid] = dict(item.dtest.globs)
        self._work()
        return True

    def run(self, item: Any, following: Any) -> Result:
        """Fixtures that `following` shares stay set up, until `tear_down`."""
        self._result = result = Result()
        if item.nodeid in self.doctest_globals:
            item.dtest.globs = dict(self.doctest_globals[item.nodeid])
        if type(item) is pytest.Function and vars(item).pop("_instance", None) is not None:
            item._obj = None
        item._report_sections.clear()
        try:
            item.ihook.pytest_runtest_protocol(item=item, nextitem=following)
        except BaseException as error:  # such as pytest.exit
            result.fail(error)
        return result

    def call(self, item: Any) -> Result:
        """Run a test for which `is_plain` holds, at a small fraction of the cost of `run`."""
        self._result = result = Result()
        util._reprcompare = self._compared
        try:
            item.obj(**(item.callspec.params if hasattr(item, "callspec") else {}))
        except (pytest.skip.Exception, pytest.xfail.Exception):
            result.skipped = "call"
        except BaseException as error:
            result.fail(error)
        return result

    def is_plain(self, item: Any) -> bool:
        """Whether pytest would do nothing but call the function with its parameters."""
        if item.nodeid not in self._plain:
            self._plain[item.nodeid] = type(item) is pytest.Function and _is_plain(item)
        return self._plain[item.nodeid]

    def tear_down(self) -> None:
        if self._session is not None and self._session._setupstate.stack:
            with contextlib.suppress(BaseException):
                self._session._setupstate.teardown_exact(None)

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_protocol(self, item: Any, nextitem: Any) -> bool:
        util._reprcompare = self._compared
        runner.runtestprotocol(item, log=False, nextitem=nextitem)
        return True

    @pytest.hookimpl(hookwrapper=True, trylast=True)
    def pytest_runtest_setup(self) -> Wrapper:
        sys.settrace(self.hook)
        yield
        sys.settrace(None)

    pytest_runtest_call = pytest_runtest_teardown = pytest_runtest_setup

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_makereport(self, call: Any) -> Wrapper:
        report = (yield).get_result()
        if report.failed:
            self._result.fail(call.excinfo and call.excinfo.value, str(report.longrepr), call.when)
            if not self.trace_past_failure:
                sys.settrace(None)
                self.hook = None
        elif report.skipped and (call.start or call.when != "call"):  # a subtest has no start
            self._result.skipped = call.when

    def _compared(self, operator: str, left: Any, right: Any) -> None:
        if self._result.error is None:
            self._result.compared = (left, right) if operator in ("==", "is") else None


def _no_report(*args: Any, **kwargs: Any) -> str:
    return ""


def _is_plain(item: Any) -> bool:
    config, function = item.config, item.obj
    given = item.callspec.params if hasattr(item, "callspec") else {}
    marks = list(item.iter_markers())
    filters = [*config.getini("filterwarnings"), *(config.getoption("pythonwarnings", None) or ())]
    hooks = [each for name in WRAPPING_HOOKS for each in getattr(config.hook, name).get_hookimpls()]
    definitions = [each[-1] for each in item._fixtureinfo.name2fixturedefs.values()]
    return (
        inspect.isfunction(function)
        and not inspect.iscoroutinefunction(function)
        and not hasattr(function, "hypothesis")
        and set(item.fixturenames) == set(given)
        and all(each.func.__name__ == "get_direct_param_fixture_func" for each in definitions)
        and all(mark.name == "parametrize" for mark in marks)
        and not any(each.lstrip().startswith("e") for each in filters)
        and not any(each.plugin_name.endswith("conftest.py") for each in hooks)
    )
