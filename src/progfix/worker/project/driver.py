"""A pytest plugin that lets pytest collect, and then runs single tests again and again."""

import contextlib
import functools
import inspect
import json
import os
import sys
import traceback
from collections.abc import Callable, Container, Iterable
from pathlib import Path
from types import FrameType
from typing import Any

import pytest
from _pytest import runner
from _pytest.assertion import util

from ..tracer import Hook
from .failures import Result
from .launcher import Launcher, Wrapper, repeatable
from .snapshot import parameters
from .sources import Sources

SKIPS = (pytest.skip.Exception, pytest.xfail.Exception)
WRAPPING_HOOKS = ("runtest_setup", "runtest_call", "pyfunc_call", "runtest_makereport")


class Driver(Launcher):
    """Hands over to `work` once the tests are collected."""

    def __init__(
        self,
        sources: Sources,
        work: Callable[[], None],
        importing: Callable[[str], None],
        cases: Iterable[str],
    ) -> None:
        """`importing` is called before plugins, conftest files and each collector's tests are imported.

        Given any `cases`, the files of other tests are not collected.
        """
        super().__init__(sources)
        files = {os.path.basename(case.partition("::")[0]) for case in cases}
        self._files = {*files, "__init__.py"} if {Path(each).suffix for each in files} == {".py"} else None
        self._work, self._importing = work, importing
        self.items: dict[str, Any] = {}
        self.skipped: list[str] = []  # collectors
        self.last_failed: Container[str] = ()
        self.spare_seconds: dict[str, float] = {}  # that a test may need when it passes
        self.doctest_globals: dict[str, dict[str, Any]] = {}
        self.hook: Hook | None = None  # traces the next test and its fixtures, but not pytest
        self.trace_past_failure = True
        # Entered around the set-up of each fixture that outlives one test, with its name.
        self.wide_fixture: Callable[[str], contextlib.AbstractContextManager[Any]] = contextlib.nullcontext
        self.on_outcome: Callable[[Result], None] | None = None  # told before the test is torn down
        self._result = Result()
        self._calling = False  # a report that comes meanwhile is that of a subtest
        self._session: Any = None
        self.is_plain = functools.cache(_is_plain)

    def pytest_addoption(self) -> None:
        self._importing("")

    def pytest_ignore_collect(self, collection_path: Path, config: Any) -> bool | None:
        if self._files and collection_path.suffix == ".py" and collection_path.name not in self._files:
            return True
        return super().pytest_ignore_collect(collection_path, config)

    def pytest_collectstart(self, collector: Any) -> None:
        self._importing(collector.nodeid.removeprefix("."))

    def pytest_collectreport(self, report: Any) -> None:
        if report.skipped:
            self.skipped.append(report.nodeid)

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtestloop(self, session: Any) -> bool:
        self._session = session
        session.config.option.maxfail = 0
        self.last_failed = self._read_last_failed(session.config)
        for item in session.items:
            self.items[item.nodeid] = item
            item.repr_failure = item._repr_failure_py = lambda *_, **__: ""  # most of a failure's cost
            self.spare_seconds[item.nodeid] = repeatable(item)
            if hasattr(item, "dtest"):
                self.doctest_globals[item.nodeid] = dict(item.dtest.globs)
        inspect.getblock(["pass\n"])  # or each fork that reads a failure compiles the tokenizer anew
        self._work()
        return True

    def _read_last_failed(self, config: Any) -> Container[str]:
        """The copy has no cache, so this is the user's. It is only a hint, and may be missing or damaged."""
        with contextlib.suppress(OSError, ValueError, TypeError):
            cache = os.path.expandvars(os.path.expanduser(config.getini("cache_dir")))
            root = self._sources.original(str(config.rootpath))
            return set(json.loads(Path(root, cache, "v", "cache", "lastfailed").read_bytes()))
        return ()

    def run(self, item: Any, following: Any) -> Result:
        """Fixtures that `following` shares stay set up, until `tear_down`."""
        self._result = result = Result()
        if item.nodeid in self.doctest_globals:
            item.dtest.globs = dict(self.doctest_globals[item.nodeid])
        if type(item) is pytest.Function and item.cls:  # pytest would keep the instance from the last run
            vars(item).pop("_instance", None)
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
            item.obj(**parameters(item))
        except SKIPS as skip:
            result.skipped, result.evaded = "call", self._is_evasion(skip)
        except BaseException as error:
            result.fail(error)
        return result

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

    pytest_runtest_teardown = pytest_runtest_setup

    @pytest.hookimpl(hookwrapper=True, trylast=True)
    def pytest_runtest_call(self) -> Wrapper:
        self._calling = True
        sys.settrace(self.hook)
        yield
        sys.settrace(None)
        self._calling = False

    def on_thread_call(self, frame: FrameType, event: str, arg: Any) -> Any:
        """The trace function of other threads, which may serve one test after another."""
        return hook(frame, event, arg) if (hook := self.hook) else None

    @pytest.hookimpl(hookwrapper=True)
    def pytest_fixture_setup(self, fixturedef: Any) -> Wrapper:
        around = contextlib.nullcontext if fixturedef.scope == "function" else self.wide_fixture
        with around(fixturedef.argname):
            yield
        # One that our time limit cut short has no result, so pytest would neither finish it nor run it again.
        fixturedef.cached_result = fixturedef.cached_result or (None, object(), None)

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_makereport(self, call: Any) -> Wrapper:
        report = (yield).get_result()
        if report.failed:
            self._result.fail(call.excinfo and call.excinfo.value, str(report.longrepr), call.when)
            if not self.trace_past_failure:
                sys.settrace(None)
                self.hook = None
        elif report.skipped and not self._calling:
            self._result.skipped = call.when
            self._result.evaded = bool(call.excinfo) and self._is_evasion(call.excinfo.value)
            self._result.reason = report.longrepr[-1] if isinstance(report.longrepr, tuple) else ""
        if self.on_outcome and (call.when == "call" or not report.passed) and not self._calling:
            self.on_outcome(self._result)

    def _is_evasion(self, error: BaseException) -> bool:
        frames = traceback.walk_tb(error.__traceback__) if isinstance(error, SKIPS) else ()
        return any(self._sources.name(frame.f_code.co_filename) for frame, _ in frames)

    def _compared(self, operator: str, left: Any, right: Any) -> None:
        if self._result.error is None:
            self._result.compared = (left, right) if operator in ("==", "is") else None


def _is_plain(item: Any) -> bool:
    """Whether pytest would do nothing but call the function with its parameters."""
    if type(item) is not pytest.Function:
        return False
    config, function = item.config, item.obj
    filters = [*config.getini("filterwarnings"), *(config.getoption("pythonwarnings", None) or ())]
    hooks = [getattr(config.hook, f"pytest_{name}") for name in WRAPPING_HOOKS]
    definitions = [each[-1] for each in item._fixtureinfo.name2fixturedefs.values()]
    return (
        inspect.isfunction(function)
        and not inspect.iscoroutinefunction(function)
        and not hasattr(function, "hypothesis")
        and not item.cls  # each run needs a new instance
        and set(item.fixturenames) == set(parameters(item))
        and all(each.func.__name__ == "get_direct_param_fixture_func" for each in definitions)
        and all(mark.name == "parametrize" for mark in item.iter_markers())
        and not any(each.lstrip().startswith("e") for each in filters)
        and not any(
            each.plugin_name.endswith("conftest.py") for hook in hooks for each in hook.get_hookimpls()
        )
    )
