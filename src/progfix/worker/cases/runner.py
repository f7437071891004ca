"""Run one case against compiled code, as `python prog.py` or an import of it would."""

from __future__ import annotations

import atexit
import builtins
import contextlib
import functools
import io
import itertools
import marshal
import operator
import os
import sys
import types
from collections.abc import Iterable, Iterator
from typing import Any

from .. import compare
from ..station import Station
from ..system import resources
from ..wire import LIMIT, PASSED, RAISED, WRONG
from .hygiene import Hygiene
from .steps import HELPER

ITEMS_DRAWN = 10_000  # from an iterator whose expected length is unknown
OUTPUT_READ = 1 << 20  # bytes beyond what the case expects


class Case:
    """A case as the controller sends it; see `progfix.cases.Case` for the fields."""

    def __init__(self, form: str, target: str, payload: Any, expects: str, want: Any) -> None:
        self.form, self.expects, self.want = form, expects, want
        self.target = _expression(target) if target else None
        self.payload = payload.encode(errors="replace") if form == "stdin" else marshal.dumps(payload)


@functools.lru_cache(maxsize=1024)
def _expression(text: str) -> types.CodeType:
    return compile(text, "<case>", "eval")


class Runner:
    """After `run`, the fields `value`, `steps` and `denial` describe that run."""

    def __init__(self, station: Station, filename: str, modules: Iterable[str]) -> None:
        context = station.context
        self.station, self.filename = station, filename
        self.matcher = compare.Matcher(context["tolerance"], sets_as_arrays=True)
        self.helper = types.SimpleNamespace(locals=locals, globals=globals)
        setattr(builtins, HELPER, self.helper)
        self.seed = 0
        self.tracer: Any = None
        self.value: Any = None
        self.steps, self.denial = 0, ""
        self._module_name = context["module"]
        self._input = resources.scratch_file(station.private, "stdin")
        self._output = resources.scratch_file(station.private, "stdout")
        self._main = sys.modules["__main__"]
        self._quiet()
        self._hygiene = Hygiene(station, modules, os.path.dirname(context["program"]))

    def run(self, codes: list[types.CodeType], case: Case, item: int, steps: int, seconds: float) -> str:
        supply = itertools.repeat(True, steps)
        self.helper.step = supply.__next__
        self.helper.each = functools.partial(itertools.compress, selectors=supply)
        script = case.form == "stdin"
        name = "__main__" if script or case.form == "bind" else self._module_name
        module = types.ModuleType(name)
        module.__file__ = self.filename
        sys.modules[name] = module
        self._hygiene.before(self.seed)
        self.station.arm(item, seconds)
        try:
            self.value = (self._script if script else self._call)(codes, case, vars(module))
            status = PASSED if self._matches(case) else WRONG
        except MemoryError:
            self.value, status = None, LIMIT
        except BaseException as error:
            self.value, status = error, RAISED
        if self.tracer:
            sys.settrace(None)
        self.station.disarm()
        if name == "__main__":
            sys.modules[name] = self._main
        else:
            sys.modules.pop(name, None)
        if script:
            self._quiet()
        self.denial = self._hygiene.after()
        if sys.stdout.closed or sys.stdin.closed:
            self.station.spent = True
        self.steps = steps - operator.length_hint(supply)
        if self.steps == steps:
            return LIMIT
        if status == RAISED and case.expects == "raises" and _is_a(self.value, case.want):
            return PASSED
        return status

    def _matches(self, case: Case) -> bool:
        if case.expects == "stdout":
            return bool(self.value == case.want)
        if case.expects == "json" or case.expects == "python":
            return self.matcher.same(self.value, case.want, case.expects == "json")
        return False

    def _call(self, codes: list[types.CodeType], case: Case, names: dict[str, Any]) -> Any:
        assert case.target is not None
        payload = marshal.loads(case.payload)
        if case.form == "bind":
            names.update(payload)
        if self.tracer:
            sys.settrace(self.tracer)
        for code in codes:
            exec(code, names)
        value = eval(case.target, names)
        if case.form == "args":
            value = value(*payload[0], **payload[1])
        if type(value) in compare.EXACT:
            return value
        if isinstance(value, types.CoroutineType):
            import asyncio

            value = asyncio.run(value)
        if case.expects != "python" and isinstance(value, Iterator):
            spare = len(case.want) if type(case.want) is list else ITEMS_DRAWN
            return list(itertools.islice(value, 2 * spare + 10))
        return value

    def _script(self, codes: list[types.CodeType], case: Case, names: dict[str, Any]) -> str:
        for fd, number in ((self._input, 0), (self._output, 1)):
            os.ftruncate(fd, 0)
            if number == 0:
                os.lseek(fd, 0, os.SEEK_SET)
                os.write(fd, case.payload)
            os.lseek(fd, 0, os.SEEK_SET)
            os.dup2(fd, number)
        sys.stdin = _text(io.BufferedReader(io.FileIO(0, "r", closefd=False)))
        sys.stdout = stdout = _text(io.BufferedWriter(io.FileIO(1, "w", closefd=False)))
        sys.__stdin__, sys.__stdout__ = sys.stdin, sys.stdout  # type: ignore[misc,assignment]
        if self.tracer:
            sys.settrace(self.tracer)
        try:
            for code in codes:
                exec(code, names)
        except SystemExit as stop:
            if stop.code:
                raise
        finally:
            self._shut_down(names, stdout)
        os.lseek(self._output, 0, os.SEEK_SET)
        size = min(os.fstat(self._output).st_size, OUTPUT_READ + 4 * len(case.want or ""))
        return compare.tidy(os.read(self._output, size).decode(errors="replace"))

    def _shut_down(self, names: dict[str, Any], stdout: Any) -> None:
        """What the interpreter does between a script's last line and its exit."""
        if self.station.guard.started_thread and (threading := sys.modules.get("threading")):
            for thread in threading.enumerate():
                if not thread.daemon and thread is not threading.current_thread():
                    thread.join()
        atexit._run_exitfuncs()
        for stream in (sys.stdout, stdout):
            with contextlib.suppress(ValueError, OSError, AttributeError):
                stream.flush()
        sys.stdin = sys.stdout = stdout
        names.clear()  # closes, and so flushes, a file that the script opened on descriptor 1

    def _quiet(self) -> None:
        """Give function cases nothing to read, and drop what they print."""
        if not hasattr(self, "_streams"):
            self._streams = open(os.devnull), open(os.devnull, "w", encoding="utf-8")  # noqa: SIM115
        sys.stdin, sys.stdout = self._streams
        sys.__stdin__, sys.__stdout__ = self._streams  # type: ignore[misc]
        os.dup2(self.station.null, 0)
        os.dup2(self.station.null, 1)

    def raised_at(self) -> int:
        """The innermost line of the program in the last run's traceback, or 0."""
        line, trace = 0, self.value.__traceback__
        while trace:
            if trace.tb_frame.f_code.co_filename == self.filename:
                line = trace.tb_lineno or line
            trace = trace.tb_next
        return line


def _text(stream: Any) -> Any:
    return io.TextIOWrapper(stream, encoding="utf-8")


def _is_a(error: BaseException, name: str) -> bool:
    return any(cls.__name__ == name.rpartition(".")[2] for cls in type(error).__mro__)
