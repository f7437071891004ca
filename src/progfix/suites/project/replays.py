"""The calls that a project's tests make, kept so that any patch can be run on them and on others."""

import ast
import contextlib
import zlib
from collections.abc import Sequence
from typing import Any, TypeVar

from progfix.core.case import Case, literal
from progfix.core.observation import Outcome
from progfix.core.suite import Unreplayable
from progfix.core.variant import Variant
from progfix.suites import pool
from progfix.suites.project.requests import Requests
from progfix.worker import values
from progfix.worker.project.messages import RECORD, REPLAY, Call, Replaying, Watching
from progfix.worker.wire import Task
from progfix_mutators.code import syntax

FAILING_RECORDED, PASSING_RECORDED = 6, 14  # tests
RECORDED_CALLS = 200_000  # of any kind, made by those tests together
RECORDING_SECONDS = 0.3  # what recording may add to one test
FUNCTIONS_KEPT, CALLS_KEPT = 3, 12  # more functions would each get too few new inputs
LEAST_SECONDS = 0.5  # with less left, a replay could keep a late patch from being weighed
NAME_NUMBERS = 10_000

T = TypeVar("T")


class ProjectReplays:
    def __init__(self, requests: Requests) -> None:
        self._requests, self._baseline, self._coverage = requests, requests.baseline, requests.coverage
        self._modules: dict[str, str] = {}  # by the name that each supplies to the calls
        self._errors: dict[str, str] = {}  # likewise, for the exceptions that they raised
        self.answers: list[Case] = []

    def record(self, variant: Variant) -> list[Case]:
        requests = self._requests
        functions = requests.edited_functions(variant) or []
        tests = {case: requests.limit(case, 0, RECORDING_SECONDS) for case in self._tests(functions)}
        patched = frozenset((file, name.rpartition(".")[2]) for file, name in functions)
        request = Watching(requests.staging(variant, self._baseline.failing), tests, patched)
        by_function: dict[str, list[Call]] = {}
        for call in self._run(RECORD, request, None):
            if all(self._modules.setdefault(name, module) == module for name, module in sorted(call.imports)):
                by_function.setdefault(call.function, []).append(call)
        return [
            Case(0, "call", call.code, None, "nothing", None, function=call.function)
            for calls in list(by_function.values())[:FUNCTIONS_KEPT]
            for call in calls[:CALLS_KEPT]
        ]

    def _tests(self, functions: Sequence[tuple[str, str]]) -> list[str]:
        callers = self._coverage.callers(*functions)
        passing = [case for case in self._requests.alike if case in callers or not functions]
        tests, room = [], RECORDED_CALLS
        for case in (*self._baseline.failing[:FAILING_RECORDED], *passing[:PASSING_RECORDED]):
            if not self._baseline.known[case].child and self._coverage.cost(case) <= room:
                tests.append(case)
                room -= self._coverage.cost(case)
        return tests

    def replay(self, variant: Variant, cases: Sequence[Case], steps: int) -> list[Outcome]:
        request = Replaying(self._requests.staging(variant, self._baseline.failing), self._modules, steps)
        results = self._run(REPLAY, request, [case.target for case in cases])
        self._errors.update(each.error for each in results if each.error)
        return [
            Outcome.reported(each, case=number, checksum=values.checksum(each.shown))
            for number, each in enumerate(results)
        ]

    def _run(self, task: Task[Any, Any, list[T] | None], request: object, item: object) -> list[T]:
        """A worker that is lost over a made-up input must not take the patch with it."""
        if self._baseline.workers.clock.left < LEAST_SECONDS:
            raise Unreplayable
        with contextlib.suppress(pool.WorkerLost, pool.InternalError):
            (result,) = self._baseline.workers.warm.run(task, request, [[item]])
            if isinstance(result, list):
                return result
        raise Unreplayable

    def as_test(self, case: Case) -> str:
        if case.expects == "raises":
            check = f"with pytest.raises({case.want}):\n        {case.target}"
        elif type(case.want) is float:
            check = f"assert {case.target} == pytest.approx({case.want!r})"
        else:
            operator = "is" if case.want is None else "=="
            check = f"assert {case.target} {operator} {literal(case.want)}"
        tree = syntax.parse(check)
        used = {node.id for node in ast.walk(tree) if isinstance(node, ast.Name)}
        modules = {**self._errors, **self._modules}
        names = sorted(name for name in used if modules.get(name, "builtins") != "builtins")
        lines = ["import pytest"] if "pytest" in used else []
        lines += [f"from {modules[name]} import {name}" for name in names]
        # The number keeps the tests for two answers from hiding each other.
        name = f"{case.function.lower().replace('.', '_')}_{zlib.crc32(case.target.encode()) % NAME_NUMBERS}"
        return "\n    ".join([f"def test_{name}():", *lines, check])
