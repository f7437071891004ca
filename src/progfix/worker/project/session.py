"""One pytest session, collected once, in which cases are run under limits."""

from __future__ import annotations

import os
import random
import sys
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from .. import mirror, values
from ..server import Server
from ..tracer import Hook
from ..wire import LIMIT, PASSED, WRONG
from .alarm import Alarm, Limit
from .driver import Driver
from .failures import Reading, Result, data
from .hygiene import State, Surroundings
from .sources import Sources
from .watch import Imports


class Session:
    """A case is a node id. That of a collector which failed stands for all the tests beneath it."""

    def __init__(self, server: Server, sources: Sources) -> None:
        self.server, self.sources = server, sources
        self.imports = Imports(sources)
        self.alarm = Alarm(server, sources.is_local)
        self.preludes: Mapping[str, Sequence[str]] = {}  # tests that must run first for a case to fail
        self._watched: set[str] = set()

    def start(self, args: list[str], work: Callable[[], None], watch: bool = True) -> None:
        """Collect, and call `work` once, from inside pytest if it gets that far."""
        unseeded, worked = random.getstate(), False

        def once() -> None:
            nonlocal worked
            self.imports.stop()
            self.alarm.clear()
            if not worked:
                worked = True
                self.denial = self.server.guard.denial
                self.state = State(self.sources)
                self.surroundings = Surroundings(self.server, self.sources, random.getstate() != unseeded)
                work()

        if watch:
            self.imports.start()
        self.driver = Driver(once, lambda: self.alarm.start(self.server.context["import_seconds"]))
        self.driver.launch(args)
        once()

    def inventory(self) -> dict[str, Any]:
        """What was collected, and what went wrong in collecting."""
        driver, origin = self.driver, self.server.mirror.origin
        tests = {str(item.path) for item in driver.items.values() if hasattr(item, "function")}
        files = [getattr(module, "__dict__", {}).get("__file__") for module in list(sys.modules.values())]
        for result in driver.errors.values():
            result.denial = self.denial
        return {
            "tests": list(driver.items),
            "errors": {case: self.describe(result, case) for case, result in driver.errors.items()},
            "complaint": driver.complaint.replace(self.server.mirror.path, origin),
            "imported": self.imports.lines,
            "test_files": [name for path in tests if (name := self.sources.name(path))],
            "originals": [
                path
                for path in files
                if type(path) is str and mirror.beneath(path, origin) and "site-packages" not in path
            ],
        }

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
        self.state.watch(roots)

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
        result.seconds = time.process_time() - started, time.perf_counter() - wall
        result.denial, result.started_process = guard.denial, guard.started_process
        guard.started_process |= earlier
        if self.alarm.struck:
            result.status = LIMIT
        return result

    def reset(self) -> None:
        """Return to the state just after collection."""
        self.driver.tear_down()
        self.state.restore()
        self.surroundings.restore()

    def _place(self, case: str, reading: Reading) -> tuple[str, str, int, int] | None:
        item = self.driver.items.get(case)
        if item:
            path, line = str(item.path), (item.reportinfo()[1] or 0) + 1
        elif reading.in_tests:
            path, line = reading.in_tests[0][0].f_code.co_filename, 0
        else:
            return None
        failed_at = next((at for frame, at in reading.in_tests if frame.f_code.co_filename == path), 0)
        return case, path.replace(self.server.mirror.path, self.server.mirror.origin, 1), line, failed_at

    def describe(self, result: Result, case: str) -> dict[str, Any]:
        """A result in plain data, for the controller."""
        reading = Reading(result, self.sources)
        told: dict[str, Any] = {
            "measure": reading.measure(),
            "skipped": bool(result.skipped) and result.status == PASSED,
            "seconds": result.seconds,
            "child": result.started_process,
        }
        if result.status == PASSED:
            return told
        error, copy = result.error, self.server.mirror.path
        compared = result.status == WRONG and reading.actual is not values.UNSET
        return told | {
            "shown": reading.shown().replace(copy + os.sep, ""),
            "wanted": values.shown(reading.expected) if compared else "",
            "expected": data(reading.expected),
            "actual": data(reading.actual),
            "test": self._place(case, reading),
            "stack": reading.stack(),
            "statement": reading.statement(),
            "material": reading.material(),
            "denial": result.denial,
            "missing": error.name if isinstance(error, ModuleNotFoundError) else None,
            "fixture": getattr(error, "argname", None)
            if type(error).__name__ == "FixtureLookupError"
            else None,
        }


def _within(nodeid: str, collector: str) -> bool:
    return not collector or nodeid == collector or nodeid.startswith((f"{collector}::", f"{collector}/"))
