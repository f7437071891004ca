"""Start pytest with the project's settings, less those that would upset a search."""

import contextlib
import fnmatch
import os
import re
import sys
import tempfile
import time
from collections.abc import Generator
from pathlib import Path
from typing import Any

import pytest

from .. import survey
from ..server import Server
from .failures import Result
from .messages import Confirmed, Confirming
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
# Options and settings that name an output, by their names, since any plugin may add one.
WRITTEN = re.compile(r"report|output|result|junit|xml_?path|html|log_?(file|path|dir)|cache_dir|^debug$")
READ = re.compile(r"input|expect|baseline|golden|template|config|css")
USUAL_DOCTESTS = ["test*.txt"]
COMPLAINT_BYTES = 4000

Wrapper = Generator[None, Any, None]
PROGRESS_SECONDS = 0.2
# The attributes that Hypothesis's own decorators set.
SETTINGS, SEED = "_hypothesis_internal_use_settings", "_hypothesis_internal_use_seed"
EXAMPLE_SECONDS = 0.005  # to generate one example, roughly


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
                status = pytest.main([*OUR_ARGUMENTS, *args], [self])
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

    @pytest.hookimpl(hookwrapper=True, trylast=True)  # innermost, since pytest opens --debug's file here too
    def pytest_cmdline_parse(self) -> Wrapper:
        """Reports go to the scratch area. The user's are of their own run, and may not be written over."""
        outcome = yield
        if outcome.excinfo:
            return
        config = outcome.get_result()
        config.option.basetemp = config.option.pastebin = None
        for name in filter(_is_output, list(vars(config.option))):
            setattr(config.option, name, _moved(name, getattr(config.option, name)))
        for name in filter(_is_output, config._parser._inidict):
            with contextlib.suppress(TypeError, ValueError):  # whoever reads a faulty setting reports it
                config._inicache[name] = _moved(name, config.getini(name))

    def pytest_ignore_collect(self, collection_path: Path, config: Any) -> bool | None:
        """Pass over a linked folder of data that is sure to hold no test, or pytest weighs its every file."""
        path = str(collection_path)
        if not (os.path.islink(path) and os.path.isdir(path)) or survey.is_foreign(path):
            return None
        collectors = config.hook.pytest_collect_file.get_hookimpls()
        if not all(each.function.__module__.startswith("_pytest.") for each in collectors):
            return None  # another plugin may take any file for a test
        patterns = ["*.py", *(config.getoption("doctestglob", None) or USUAL_DOCTESTS)]
        for folder, below, names in os.walk(os.path.realpath(path)):
            if any(fnmatch.filter(names, os.path.basename(pattern)) for pattern in patterns):
                return None
            if any(os.path.islink(os.path.join(folder, name)) for name in below):
                return None
        return True

    def pytest_internalerror(self, excinfo: Any) -> None:
        self.complaint = excinfo.exconly()

    def pytest_exception_interact(self, node: Any, call: Any) -> None:
        if call.when == "collect":
            self._fail(node.nodeid.removeprefix("."), call.excinfo.value)

    def pytest_collection_finish(self, session: Any) -> None:
        for item in session.items:
            without_shrinking(item, self._sources.original(os.getcwd()))


def _is_output(name: str) -> bool:
    return bool(WRITTEN.search(name)) and not READ.search(name)


def _moved(name: str, value: Any) -> Any:
    """A relative path leads into the copy of the project, and stays."""
    if not isinstance(value, str | os.PathLike):
        return value
    path = os.path.expanduser(os.path.expandvars(value))
    if not os.path.isabs(path) or path == os.devnull:
        return value
    moved = os.path.join(tempfile.gettempdir(), f"{name}-{os.path.basename(path)}")
    return moved if isinstance(value, str) else type(value)(moved)  # type: ignore[call-arg]


class Confirmation(Launcher):
    """The last word on a patch: an ordinary pytest run that is only watched."""

    def __init__(self, server: Server, sources: Sources, request: Confirming) -> None:
        super().__init__(sources)
        self._server, self._request = server, request
        self._passed: set[str] = set()
        self._failed = ""
        self._started, self._due = 0, 0.0

    def run(self) -> Confirmed:
        self._server.arm(self._request.seconds)
        status = self.launch()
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
        self._server.arm(self._request.seconds)
        if time.monotonic() > self._due:
            self._server.report_progress(self._started)
            self._due = time.monotonic() + PROGRESS_SECONDS
        self._started += 1

    def pytest_runtest_logreport(self, report: Any) -> None:
        if report.failed and not self._failed:
            self._failed = report.nodeid
        if report.when == "call" and report.passed and not hasattr(report, "context"):  # not a subtest
            self._passed.add(report.nodeid)


def without_shrinking(item: Any, folder: str) -> None:
    """Hypothesis's first failing example decides. Those that the user saved in the folder go first."""
    if not (held := _holder(item)):
        return
    hypothesis, databases = sys.modules["hypothesis"], sys.modules["hypothesis.database"]
    own, phase = getattr(*held), hypothesis.Phase
    changes = {
        "phases": [each for each in own.phases if each in (phase.explicit, phase.reuse, phase.generate)],
        "report_multiple_bugs": False,
        "suppress_health_check": list(hypothesis.HealthCheck),  # tracing and reruns would trip them
    }
    saved = os.path.join(folder, ".hypothesis", "examples")
    if not own.derandomize and own.database is not None:
        found = os.path.isdir(saved) and databases.DirectoryBasedExampleDatabase(saved)
        changes["database"] = databases.ReadOnlyDatabase(found) if found else None
    setattr(*held, hypothesis.settings(own, **changes))


def repeatable(item: Any) -> float:
    """Fix the examples, and drop the deadline. Returns how much longer a pass may take than a failure."""
    if not (held := _holder(item)):
        return 0.0
    own, holder = getattr(*held), held[0]
    if isinstance(holder, type):  # a state machine has no seed of its own
        setattr(*held, type(own)(own, deadline=None, database=None, derandomize=True))
    else:
        setattr(*held, type(own)(own, deadline=None))
        if getattr(holder, SEED, None) is None and not own.derandomize:
            setattr(holder, SEED, 0)
    return float(own.max_examples * EXAMPLE_SECONDS)


def _holder(item: Any) -> tuple[Any, str] | None:
    """The object and the attribute that hold the settings of a property or a state machine."""
    if hypothesis := sys.modules.get("hypothesis"):
        places = (getattr(item, "cls", None), "settings"), (getattr(item, "function", None), SETTINGS)
        for holder, name in places:
            if isinstance(getattr(holder, name, None), hypothesis.settings):
                return holder, name
    return None
