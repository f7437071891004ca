"""The tasks that a case file's worker offers."""

from __future__ import annotations

import ast
import contextlib
import functools
import importlib
import importlib.util
import os
import sys
import time
import warnings
from types import CodeType
from typing import Any

from .. import compare, layout, mirror, values
from ..station import Items, Results, Station, Task
from ..tracer import Tracer
from ..wire import LIMIT, RAISED
from .builder import UNCOMPILABLE, Builder
from .hygiene import is_local
from .runner import Case, Runner
from .validate import Validation, measure

VALUE_NODES = 2000  # a larger result reaches the controller as a short text only


def main(station: Station) -> None:
    context = station.context
    filename = program = context["program"]
    if mirror.beneath(program, station.mirror.origin):
        filename = os.path.join(station.mirror.path, os.path.relpath(program, station.mirror.origin))
    sys.argv = [filename]
    sys.path.insert(0, os.path.dirname(program))
    warnings.simplefilter("ignore")
    modules = _import_libraries(context["text"], os.path.dirname(program))
    cases = [Case(*fields) for fields in context.pop("cases")]
    station.serve(lambda: Host(Runner(station, filename, modules), cases).tasks())


def _import_libraries(text: str, folder: str) -> set[str]:
    """Load what the program imports once, so that no candidate is charged for it."""
    names = set()
    for node in ast.walk(ast.parse(text)):
        if isinstance(node, ast.Import):
            names |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
            names.add(node.module)
        elif isinstance(node, ast.AsyncFunctionDef):
            names.add("asyncio")
    for name in sorted(names):
        with contextlib.suppress(Exception):  # the program will meet the same error, and report it
            spec = importlib.util.find_spec(name.partition(".")[0])
            if spec and not is_local(spec.origin or folder, folder):
                importlib.import_module(name)
                if name == "numpy":
                    importlib.import_module("numpy.random")
    return names | {name.partition(".")[0] for name in names}


class Host:
    def __init__(self, runner: Runner, cases: list[Case]) -> None:
        self._runner, self._cases, self._given = runner, cases, len(cases)
        self._builder = functools.lru_cache(maxsize=64)(lambda text: Builder(text, runner.filename))

    def tasks(self) -> dict[str, Task]:
        return {"run": self.run, "validate": self.validate, "synthesise": self.synthesise}

    def run(self, parameters: Any, items: Items) -> Results:
        """An item is (case, steps, seconds); the case is an index, or the fields of a new one."""
        runner, text = self._runner, parameters["text"]
        runner.seed, runner.matcher.sets_as_arrays = parameters["seed"], parameters["sets"]
        codes = self._plain(text) if parameters["plain"] else self._builder(text).codes
        tracer = None
        if parameters["trace"]:
            found = (runner.station.context["name"], layout.statements(self._builder(text).tree))
            tracer = Tracer(lambda filename: found if filename == runner.filename else None)
        runner.tracer = tracer and tracer.on_call
        for item, (which, steps, seconds) in items:
            case = self._cases[which] if isinstance(which, int) else Case(*which)
            if tracer:
                tracer.start_case(states=parameters["trace"] > 1, kinds=item < parameters["typed"])
            runner.matcher.met_set = False
            started = time.perf_counter()
            status = runner.run(codes, case, item, steps, seconds)
            elapsed = time.perf_counter() - started
            runner.station.arm(item, max(seconds, 1))  # showing a value may run the program's code
            outcome = (*measure(runner, case, status), runner.steps, elapsed, *self._describe(status))
            runner.station.disarm()
            runner.station.spent |= parameters["isolate"]
            yield item, (outcome, tracer and tracer.result())

    def validate(self, parameters: Any, items: Items) -> Results:
        self._prepare(parameters)
        return Validation(self._runner, self._builder(parameters["text"]), self._cases, parameters).verdicts(items)

    def synthesise(self, parameters: Any, items: Items) -> Results:
        from .synthesis import synthesise

        self._prepare(parameters)
        for item, request in items:
            builder = self._builder(parameters["text"])
            yield item, synthesise(self._runner, builder, self._cases, parameters["panel"], item, request)

    def _prepare(self, parameters: Any) -> None:
        runner = self._runner
        self._cases[self._given :] = [Case(*fields) for fields in parameters["added"]]
        runner.seed, runner.tracer, runner.matcher.sets_as_arrays = parameters["seed"], None, parameters["sets"]

    def _plain(self, text: str) -> list[CodeType]:
        try:
            return [compile(text, self._runner.filename, "exec", dont_inherit=True)]
        except UNCOMPILABLE:
            return [compile("raise SyntaxError('the program does not compile')", "<case>", "exec")]

    def _describe(self, status: str) -> tuple[Any, ...]:
        """The result as text and as data, the line that raised, any denial, and whether it held a set."""
        runner = self._runner
        if status == LIMIT:
            return "", values.UNSET, 0, runner.denial, False
        if status == RAISED or isinstance(runner.value, BaseException):
            try:
                message = str(runner.value)[: values.TEXT_KEPT]
            except Exception:
                message = ""
            text = f"{type(runner.value).__name__}: {message}".removesuffix(": ")
            return text, values.UNSET, runner.raised_at(), runner.denial, False
        try:
            data = _data(runner.value, [VALUE_NODES])
        except (ValueError, RecursionError):
            data = values.UNSET
        return values.shown(runner.value), data, 0, runner.denial, runner.matcher.met_set


def _data(value: Any, room: list[int]) -> Any:
    """A copy made of built-in types alone; ValueError if there is none of modest size."""
    room[0] -= 1
    cls = type(value)
    if cls.__module__ == "numpy":
        return _data(value.tolist(), room)
    base = next((base for base in compare.BASES if issubclass(cls, base)), None)
    if room[0] < 0 or (base is None and value is not None and cls is not range):
        raise ValueError
    if base is dict:
        return {_data(key, room): _data(item, room) for key, item in value.items()}
    if base in (list, tuple, set, frozenset) or cls is range:
        return (base or list)(_data(item, room) for item in value)
    if base is int and value.bit_length() > 10_000:
        raise ValueError
    return value if cls is base or base is None else base(value)
