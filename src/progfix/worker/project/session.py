"""One pytest session, collected once, in which cases are run under limits."""

from __future__ import annotations

import os
import random
import sys
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, TypeVar

from .. import mirror, values
from ..errors.witness import Witness
from ..server import Server
from ..surroundings import Surroundings
from ..tracer import Hook
from ..wire import LIMIT, PASSED, WRONG
from .alarm import Alarm
from .driver import Driver
from .failures import Inspection, Result, data
from .messages import Inventory, Limit, Report
from .snapshot import Snapshot
from .sources import Sources
from .tracing import Imports

T = TypeVar("T")


class Session:
    """A case is a node id. That of a collector which failed stands for all the tests beneath it."""

    def __init__(self, server: Server, sources: Sources) -> None:
        self.server, self.sources = server, sources
        self.imports = Imports(sources)
        self.witness = Witness(sources.name, sources.is_local)  # of collection
        self.alarm = Alarm(server, sources.is_local)
        self.preludes: Mapping[str, Sequence[str]] = {}  # tests that must run first for a case to fail
        self._watched: set[str] = set()

    def start(self, work: Callable[[], T], watch: bool = True) -> T:
        """Collect, and call `work` once, from inside pytest if it gets that far."""
        unseeded = random.getstate()
        results: list[T] = []
        faults: list[BaseException] = []

        def once() -> None:
            if results or faults:
                return
            try:
                self._settle(unseeded)
                results.append(work())
            except BaseException as fault:  # pytest would take it for its own, and hide it
                faults.append(fault)

        if watch:
            self.imports.start()
        self.witness.listen()
        self.driver = Driver(once, lambda: self.alarm.start(self.sources.settings.import_seconds))
        self.driver.launch(self.sources.args)
        once()
        if faults:
            raise faults[0]
        return results[0]

    def _settle(self, unseeded: object) -> None:
        """Take note of the state that collection left."""
        self.imports.stop()
        self.witness.stop()
        self.alarm.clear()
        for result in self.driver.errors.values():
            result.denial = self.server.guard.denial
        self.snapshot = Snapshot(self.sources)
        self.surroundings = Surroundings(self.server, lambda _, each: not self.sources.holds(each), False)
        self._random = random.getstate() if random.getstate() != unseeded else None
        self._recursion_limit = sys.getrecursionlimit()

    def seed(self, seed: int) -> None:
        """Tests that seed `random` as they are imported keep their seed."""
        if self._random:
            random.setstate(self._random)
        else:
            random.seed(seed)

    def inventory(self) -> Inventory:
        driver, origin = self.driver, self.server.mirror.origin
        tests = {str(item.path) for item in driver.items.values() if hasattr(item, "function")}
        files = [getattr(module, "__dict__", {}).get("__file__") for module in list(sys.modules.values())]
        return Inventory(
            complaint=self.sources.original(driver.complaint),
            tests=list(driver.items),
            errors={case: self.describe(result, case) for case, result in driver.errors.items()},
            imported=self.imports.lines,
            test_files=[name for path in tests if (name := self.sources.name(path))],
            originals=[
                path
                for path in files
                if type(path) is str and mirror.beneath(path, origin) and "site-packages" not in path
            ],
        )

    def items(self, case: str) -> list[Any]:
        if case in self.driver.items:
            return [self.driver.items[case]]
        return [item for nodeid, item in self.driver.items.items() if _within(nodeid, case)]

    def watch(self, cases: Iterable[str], files: Iterable[str] = ()) -> None:
        """Take note of the state that these cases and source files could change, before they do."""
        roots: list[Any] = []
        for case in cases:
            if case not in self._watched:
                self._watched.add(case)
                for item in self.items(case):
                    roots += item.callspec.params.values() if hasattr(item, "callspec") else ()
                    roots.append(getattr(getattr(item, "function", None), "__globals__", None))
        roots += [self.imports.modules[name][1] for name in files if name in self.imports.modules]
        if roots:
            self.snapshot.watch(roots)

    def run(
        self,
        case: str,
        item: int,
        limit: Limit,
        following: str | None = None,
        hook: Hook | None = None,
        quickly: bool = False,
    ) -> Result:
        """A skip is reported as such only for a single test; see `Result.skipped`."""
        driver = self.driver
        if errors := [error for at, error in driver.errors.items() if _within(case, at) or _within(at, case)]:
            return errors[0]
        tests = self.items(case)
        before = [driver.items[each] for each in self.preludes.get(case, ()) if each in driver.items]
        order = [*before, *tests, driver.items.get(following or "")]
        result, passed = Result(), 0
        for position, test in enumerate(order[:-1]):
            counts = position >= len(before)
            plain = quickly and driver.is_plain(test)
            result = self._run(test, order[position + 1], item, limit, hook if counts else None, plain)
            if counts and (result.status != PASSED or case in driver.items or result.skipped == "call"):
                return result
            passed += counts and not result.skipped
        result = Result()
        if not passed:
            result.fail(None, "it was not collected")
        return result

    def _run(
        self, test: Any, following: Any, item: int, limit: Limit, hook: Hook | None, plain: bool
    ) -> Result:
        guard, pid = self.server.guard, os.getpid()
        guard.denial, earlier, guard.started_process = "", guard.started_process, False
        self.alarm.set(item, limit)
        if plain:
            self.driver.tear_down()
        started, wall = time.process_time(), time.perf_counter()
        try:
            self.driver.hook = hook
            result = self.driver.call(test) if plain else self.driver.run(test, following)
        finally:
            self.alarm.clear()
        if os.getpid() != pid:
            os._exit(0)  # a fork of the test's that ran on into our code
        result.cpu, result.wall = time.process_time() - started, time.perf_counter() - wall
        result.denial, result.started_process = guard.denial, guard.started_process
        guard.started_process |= earlier
        if self.alarm.struck:
            result.status = LIMIT
        return result

    def reset(self) -> None:
        """Return to the state just after collection."""
        self.driver.tear_down()
        self.snapshot.restore()
        self.reset_surroundings()

    def reset_surroundings(self) -> None:
        sys.setrecursionlimit(self._recursion_limit)
        self.surroundings.restore_interpreter()
        self.server.guard.active = False
        self.sources.restore()
        self.surroundings.restore_system()

    def describe(self, result: Result, case: str) -> Report:
        found = Inspection(result, self.sources)
        skipped = bool(result.skipped) and result.status == PASSED
        measure = found.measure()
        report = Report(
            measure, skipped, result.cpu, result.wall, result.started_process, found.progress(measure)
        )
        if result.status == PASSED:
            return report
        error = result.error
        compared = result.status == WRONG and found.actual is not values.UNSET
        return report._replace(
            shown=found.shown().replace(self.server.mirror.path + os.sep, ""),
            wanted=values.shown(found.expected) if compared else "",
            expected=data(found.expected),
            actual=data(found.actual),
            stack=found.through_source()[1],
            test=found.test(case, self.driver.items.get(case)),
            statement=found.statement(),
            names=found.names(),
            material=found.material(),
            denial=result.denial,
            missing=error.name if isinstance(error, ModuleNotFoundError) else None,
            unparsed=self.sources.name(error.filename or "") if isinstance(error, SyntaxError) else None,
            fixture=getattr(error, "argname", None) if type(error).__name__ == "FixtureLookupError" else None,
        )


def _within(nodeid: str, collector: str) -> bool:
    return not collector or nodeid == collector or nodeid.startswith((f"{collector}::", f"{collector}/"))
