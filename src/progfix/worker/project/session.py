"""One pytest session, collected once, in which cases are run under limits."""

import contextlib
import itertools
import os
import random
import sys
import threading
import time
from collections.abc import Callable, Iterable
from concurrent.futures import Future
from typing import Any, TypeVar

from .. import mirror, values
from ..errors import models
from ..errors.collecting import FaultCollector
from ..server import Server
from ..surroundings import Surroundings
from ..system import LINUX
from ..tracer import Hook
from ..verdicts import UNMEASURED, Measure
from ..wire import LIMIT, PASSED, WRONG
from .alarm import Alarm
from .circumstances import VirtualTime
from .failures import Inspection, Result, data
from .messages import SKIPPED, Inventory, Limit, Report, Staging
from .snapshot import Snapshot, parameters
from .sources import Sources
from .tracing import Imports

FORK_SAFE_THREADS = ("jemalloc_bg_thd\n",)  # by their names in /proc

T = TypeVar("T")


class Session:
    """A case is a node id. That of a collector which failed stands for all the tests beneath it."""

    staging: Staging  # of the request in hand

    def __init__(self, server: Server, sources: Sources) -> None:
        self.server, self.sources = server, sources
        self.imports = Imports(sources)
        self.faults = FaultCollector(sources.name, sources.is_local)  # of collection
        self.alarm = Alarm(server, sources)
        self.time = VirtualTime(sources, server.guard)
        self._results: dict[str, Result] = {}  # of the tests that have run since the last reset
        self._collector = ""
        self._denials: dict[str, str] = {}  # by the collector that met each
        self._denied_skips: dict[str, str] = {}  # by the reason that a test gave for a skip after each
        self._watched: set[str] = set()

    def start(self, work: Callable[[], T], watch: bool = True, cases: Iterable[str] = ()) -> T:
        """Collect, and call `work` once, from inside pytest if it gets that far. It needs only `cases`."""
        from .driver import Driver  # the project's pytest loads only once the worker is confined

        unseeded = random.getstate()
        outcome: Future[T] = Future()

        def once() -> None:
            if outcome.done():
                return
            try:
                self._settle(unseeded)
                outcome.set_result(work())
            except BaseException as fault:  # pytest would take it for its own, and hide it
                outcome.set_exception(fault)

        self.driver = Driver(self.sources, once, self._importing, cases)
        if watch:
            self.imports.start()
            threading.settrace(self.driver.on_thread_call)  # one that starts now may serve the tests
        self.faults.listen()
        self.driver.launch()
        once()
        return outcome.result()

    def _importing(self, collector: str) -> None:
        guard = self.server.guard
        if guard.denial:
            self._denials[self._collector], guard.denial = guard.denial, ""
        self._collector = collector
        self.alarm.set_for_import(self.sources.settings.import_seconds)

    def _denial_around(self, nodeid: str) -> str:
        return next((denial for at, denial in self._denials.items() if _within(nodeid, at)), "")

    def _settle(self, unseeded: object) -> None:
        """Take note of the state that collection left."""
        self.imports.stop()
        threading.settrace(None)
        self.faults.stop()
        self._importing("")
        self.alarm.clear()
        for collector, result in self.driver.errors.items():
            result.denial = self._denial_around(collector)
        self._threads = _has_threads()
        self.snapshot = Snapshot(self.sources)
        self.surroundings = Surroundings(self.server, lambda _, each: not self.sources.holds(each), False)
        self._random = random.getstate() if random.getstate() != unseeded else None
        self._recursion_limit = sys.getrecursionlimit()

    def seed(self) -> None:
        """Tests that seed `random` as they are imported keep their seed."""
        if self._random:
            random.setstate(self._random)
        else:
            random.seed(self.staging.seed)

    def inventory(self) -> Inventory:
        driver, origin = self.driver, self.server.mirror.origin
        tests = {str(item.path) for item in driver.items.values() if hasattr(item, "function")}
        found = {name: values.fields(each).get("__file__") for name, each in sys.modules.copy().items()}
        files = {name: path for name, path in found.items() if type(path) is str}
        libraries = [name for name in self.imports.libraries or files if name in files]
        return Inventory(
            complaint=self.sources.original(driver.complaint),
            tests=list(driver.items),
            last_failed=[case for case in driver.items if case in driver.last_failed],
            errors={case: self.describe(result, case) for case, result in driver.errors.items()},
            imported=self.imports.lines,
            test_files=[name for path in tests if (name := self.sources.name(path))],
            denied={each: denial for each in driver.skipped if (denial := self._denial_around(each))},
            variables=list(self.imports.variables),
            threads=self._threads,
            libraries=[name for name in libraries if not self.sources.is_local(files[name])],
            originals=[p for p in files.values() if mirror.beneath(p, origin) and "site-packages" not in p],
        )

    def items(self, case: str) -> list[Any]:
        if case in self.driver.items:
            return [self.driver.items[case]]
        return [item for nodeid, item in self.driver.items.items() if _within(nodeid, case)]

    def watch(self, cases: Iterable[str], files: Iterable[str] = ()) -> None:
        """Take note of the state that these cases and source files could change, before they do."""
        new = [case for case in cases if case not in self._watched]
        self._watched.update(new)
        roots: list[Any] = []
        for case in new:
            for test in itertools.chain(*map(self.items, (*self.staging.preludes.get(case, ()), case))):
                roots += parameters(test).values()
                roots.append(getattr(getattr(test, "function", None), "__globals__", None))
        roots += [self.imports.modules[name][1] for name in files if name in self.imports.modules]
        if roots:
            self.snapshot.watch(roots)

    def run(
        self,
        case: str,
        limit: Limit,
        following: str | None = None,
        hook: Hook | None = None,
        quickly: bool = False,
    ) -> Result:
        """A test may skip itself if its collector or its fixture failed, since it may always have done so."""
        driver = self.driver
        if errors := [error for at, error in driver.errors.items() if _within(case, at) or _within(at, case)]:
            return errors[0]
        tests = self.items(case)
        before = [driver.items[each] for each in self.staging.preludes.get(case, ()) if each in driver.items]
        order: list[Any] = [*before, *tests, driver.items.get(following or "")]
        result, passed = Result(), 0
        for position, test in enumerate(order[:-1]):
            counts = position >= len(before)
            plain = quickly and driver.is_plain(test)
            if self.staging.preludes and test.nodeid in self._results:  # as in a plain run, each runs once
                result = self._results[test.nodeid]
            else:
                result = self._run(test, order[position + 1], limit, hook, plain)
                self._results[test.nodeid] = result
            if test.nodeid in self.staging.unstarted and not result.evaded:
                result.skipped = ""
            if counts and (result.status != PASSED or case in driver.items or result.evaded):
                return result
            passed += counts and not result.skipped
        result = Result()
        if not passed:
            result.fail(None, "it was not collected")
        return result

    def _run(self, test: Any, following: Any, limit: Limit, hook: Hook | None, plain: bool) -> Result:
        guard, pid = self.server.guard, os.getpid()
        guard.denial, earlier, guard.started_process = "", guard.started_process, False
        spare = self.driver.spare_seconds[test.nodeid]
        self.alarm.set(limit._replace(cpu=limit.cpu + spare, kill=limit.kill + spare))
        if plain:
            self.driver.tear_down()
        started, wall = time.process_time(), time.perf_counter()
        try:
            self.driver.hook = hook
            with self.time.skipping() if test.nodeid in self.staging.hurried else contextlib.nullcontext():
                result = self.driver.call(test) if plain else self.driver.run(test, following)
        finally:
            self.driver.hook = None
            self.alarm.clear()
        if os.getpid() != pid:
            os._exit(0)  # a fork of the test's that ran on into our code
        result.cpu, result.wall = time.process_time() - started, time.perf_counter() - wall
        result.denial, result.started_process = guard.denial, guard.started_process
        guard.started_process |= earlier
        if self.alarm.struck:
            result.status = LIMIT
        elif result.reason:  # a wide fixture gives its reason again, without trying again
            denial = result.denial or self._denied_skips.get(result.reason)
            if denial := denial or self._denial_around(test.nodeid):
                result.denial = self._denied_skips[result.reason] = denial
                result.fail(None, SKIPPED)
        return result

    def reset_objects(self) -> None:
        self._results.clear()
        self.driver.tear_down()
        self.snapshot.restore()

    def reset(self) -> None:
        """Return to the state just after collection."""
        self.reset_objects()
        self.reset_surroundings()

    def reset_surroundings(self) -> None:
        sys.setrecursionlimit(self._recursion_limit)
        self.surroundings.restore_interpreter()
        self.server.guard.active = False
        self.sources.restore()
        self.surroundings.restore_system()

    def measure(self, result: Result, survey: bool = True) -> Measure:
        """A candidate fails a test that is skipped. Only a survey needs more than the status."""
        if result.skipped:
            result.fail(None, SKIPPED)
        return Inspection(result, self.sources).measure() if survey else UNMEASURED[result.status]

    def describe(self, result: Result, case: str) -> Report:
        found = Inspection(result, self.sources)
        skipped = bool(result.skipped) and result.status == PASSED
        measure = found.measure()
        progress = found.progress(measure)
        report = Report(measure, skipped, result.cpu, result.wall, result.started_process, progress)
        if result.status == PASSED:
            return report
        error = result.error
        missing = error.name if isinstance(error, ModuleNotFoundError) else None
        compared = result.status == WRONG and found.actual is not values.UNSET
        return report._replace(
            shown=self.sources.relative(found.shown()),
            wanted=values.shown(found.expected) if compared else "",
            expected=data(found.expected),
            actual=data(found.actual),
            stack=found.through_source()[1],
            test=found.test(case, self.driver.items.get(case)),
            statement=found.statement(),
            names=found.names(),
            material=found.material(),
            denial=result.denial,
            missing=missing,
            similar=found.similar_module(missing) if missing else "",
            unparsed=self.sources.name(error.filename or "") if isinstance(error, SyntaxError) else None,
            fixture=getattr(error, "argname", None) if type(error).__name__ == "FixtureLookupError" else None,
            unmigrated=models.unmigrated(error),
        )


def _has_threads() -> bool:
    """Native ones count, such as those of Polars, and can be seen only where runners are forked."""
    names = []
    for task in os.listdir("/proc/self/task") if LINUX else ():
        with contextlib.suppress(OSError), open(f"/proc/self/task/{task}/comm") as file:
            names.append(file.read())
    return sum(name not in FORK_SAFE_THREADS for name in names) > 1


def _within(nodeid: str, collector: str) -> bool:
    return not collector or nodeid == collector or nodeid.startswith((f"{collector}::", f"{collector}/"))
