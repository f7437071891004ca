"""The tasks that a case file's worker offers."""

from __future__ import annotations

import functools
import os
import sys
import time
import warnings
from types import CodeType
from typing import Any

from .. import compare, layout, mirror, values
from ..server import Items, Results, Server, Task
from ..system import resources
from ..tracer import Tracer
from ..wire import LIMIT, PASSED, RAISED
from . import imports
from .builder import UNCOMPILABLE, Builder
from .runner import Case, Runner
from .validate import Validation, measure

VALUE_NODES = 2000  # a larger result reaches the controller as a short text only
VALUE_CHARACTERS = 4 << 20
LOADING_BYTES = 16 << 30  # for libraries and cases; --memory bounds what candidates add to them
LOOKS_UPWARDS = ("../", '".."', "'..'", "..\\", "pardir", ".parent", "dirname")
# The kernel's denials, which the guard does not see.
CHILD_ADVICE = "the programs that it starts are confined too; see --allow-write and --allow-network"
KERNEL_ADVICE = "if progfix is what denied it, see --allow-write and --allow-network"
SEMAPHORE_ADVICE = "multiprocessing was denied its semaphores; allow them with --allow-write /dev/shm"


def main(server: Server) -> None:
    context, scratch = server.context, server.mirror
    filename = program = context["program"]
    if mirror.beneath(program, scratch.origin):
        filename = os.path.join(scratch.path, os.path.relpath(program, scratch.origin))
        if "__file__" in context["text"]:
            scratch.copied.append(filename)
            scratch.lay_out()
    if any(word in context["text"] for word in LOOKS_UPWARDS):
        scratch.widen()
    sys.argv = [filename]
    sys.path.insert(0, os.path.dirname(program))
    warnings.simplefilter("ignore")
    resources.cap(LOADING_BYTES)
    imported = imports.load(context["text"], os.path.dirname(program))
    cases = [Case(*fields) for fields in context.pop("cases")]
    server.serve(lambda: Host(Runner(server, filename, imported), cases).tasks())


class Host:
    def __init__(self, runner: Runner, cases: list[Case]) -> None:
        self._runner, self._cases, self._given = runner, cases, len(cases)
        self._builder = functools.lru_cache(maxsize=64)(lambda text: Builder(text, runner.filename))

    def tasks(self) -> dict[str, Task]:
        return {"run": self.run, "validate": self.validate, "synthesise": self.synthesise}

    def run(self, parameters: Any, items: Items) -> Results:
        """An item is (case, steps, seconds); the case is an index, or the fields of a new one."""
        runner, text = self._runner, parameters["text"]
        runner.hygiene.restore_tables()
        runner.seed, runner.matcher.sets_as_arrays = parameters["seed"], parameters["sets"]
        codes = self._plain(text) if parameters["plain"] else self._builder(text).codes
        tracer = None
        if parameters["trace"]:
            found = (runner.server.context["name"], layout.statements(self._builder(text).tree))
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
            runner.server.arm(item, max(seconds, 1))  # showing a value may run the program's code
            outcome = (*measure(runner, case, status), runner.steps, elapsed, *self._describe(status))
            runner.server.disarm()
            runner.server.spent |= parameters["isolate"] and not runner.hygiene.tame
            yield item, (outcome, tracer and tracer.result())

    def validate(self, parameters: Any, items: Items) -> Results:
        self._prepare(parameters)
        return Validation(self._runner, self._builder(parameters["text"]), self._cases, parameters).verdicts(
            items
        )

    def synthesise(self, parameters: Any, items: Items) -> Results:
        from .synthesis import synthesise

        self._prepare(parameters)
        for item, request in items:
            builder = self._builder(parameters["text"])
            yield item, synthesise(self._runner, builder, self._cases, parameters["panel"], item, request)

    def _prepare(self, parameters: Any) -> None:
        runner = self._runner
        runner.hygiene.restore_tables()
        self._cases[self._given :] = [Case(*fields) for fields in parameters["added"]]
        runner.seed, runner.tracer, runner.matcher.sets_as_arrays = (
            parameters["seed"],
            None,
            parameters["sets"],
        )

    def _plain(self, text: str) -> list[CodeType]:
        try:
            return [compile(text, self._runner.filename, "exec", dont_inherit=True)]
        except UNCOMPILABLE:
            return [compile("raise SyntaxError('the program does not compile')", "<case>", "exec")]

    def _describe(self, status: str) -> tuple[Any, ...]:
        """The result as text and as data, the line that raised, any denial, and whether it held a set."""
        runner = self._runner
        denial = runner.denial or ("" if status == PASSED else self._advice())
        if status == LIMIT:
            return "", values.UNSET, 0, denial, False
        if status == RAISED or isinstance(runner.value, BaseException):
            return values.raised(runner.value), values.UNSET, runner.raised_at(), denial, False
        try:
            data = _data(runner.value, [VALUE_NODES])
        except BaseException:
            data = values.UNSET
        try:
            text = values.shown(runner.value)
        except BaseException:
            text = f"<{type(runner.value).__name__}>"
        return text, data, 0, denial, runner.matcher.met_set

    def _advice(self) -> str:
        if type(self._runner.value) is PermissionError:
            return SEMAPHORE_ADVICE if "multiprocessing.synchronize" in sys.modules else KERNEL_ADVICE
        return CHILD_ADVICE if self._runner.started_process else ""


def _data(value: Any, room: list[int]) -> Any:
    """A copy made of built-in types alone; ValueError if there is none of modest size."""
    room[0] -= 1
    cls = type(value)
    if cls.__module__ == "numpy":
        return _data(value.tolist(), room)
    base: Any = next((base for base in compare.BASES if issubclass(cls, base)), None)
    if room[0] < 0 or (base is None and value is not None and cls is not range):
        raise ValueError
    if base is dict:
        return {_data(key, room): _data(item, room) for key, item in value.items()}
    if base in (list, tuple, set, frozenset) or cls is range:
        return (base or list)(_data(item, room) for item in value)
    if (base is int and value.bit_length() > 10_000) or (
        base in (str, bytes) and len(value) > VALUE_CHARACTERS
    ):
        raise ValueError
    if base is str:
        return str.__str__(value)
    return value if cls is base or base is None else base(value)
