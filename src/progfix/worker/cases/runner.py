"""Run one case against compiled code, as `python prog.py` or an import of it would."""

import builtins
import functools
import gc
import itertools
import marshal
import operator
import os
import sys
import types
from collections.abc import Iterator
from typing import Any

from .. import compare
from ..holes import HELPER
from ..server import Server
from ..system import processes
from ..wire import LIMIT, PASSED, RAISED, WRONG
from .messages import CaseData, Running, Settings
from .reset import Imports, Reset
from .script import Streams, drop_prompts

globals()["__builtins__"] = vars(builtins).copy()  # out of the program's reach

ITEMS_DRAWN = 10_000  # from an iterator whose expected length is unknown
ITEMS_SPARE = 10  # beyond twice the expected length, so that a result that is too long shows as such


class Case:
    """A case, ready to be run many times."""

    def __init__(self, data: CaseData) -> None:
        form, target, payload, expects, want, places = data
        self.form, self.expects, self.want, self.places = form, expects, want, places
        self.target = _expression(target) if target else None
        self.payload = payload.encode(errors="replace") if form == "stdin" else marshal.dumps(payload)


@functools.lru_cache(maxsize=1024)
def _expression(text: str) -> types.CodeType:
    return compile(text, "<case>", "eval")


class Runner:
    """After `run`, the fields `value`, `steps`, `denial` and `started_process` describe that run."""

    def __init__(self, server: Server, settings: Settings, filename: str, imports: Imports) -> None:
        self.server, self.filename = server, filename
        self.matcher = compare.Matcher(settings.tolerance, sets_as_arrays=True)
        self.helper = types.SimpleNamespace(locals=locals, globals=globals)
        setattr(builtins, HELPER, self.helper)
        self.room = settings.room
        self.value: Any = None
        self.steps, self.denial, self.started_process = 0, "", False
        self._module_name = settings.module
        self._modules, self._guard = sys.modules, server.guard
        self._names: dict[str, Any] = {}  # the last run's, which its value may still need
        self._streams = Streams(server)
        if settings.ignore_prompts:
            drop_prompts()
        self.reset = Reset(server, imports, os.path.dirname(settings.program))

    def prepare(self, request: Running, tracer: Any = None) -> None:
        """Before the runs of each request."""
        self.reset.restore_tables()
        self.seed, self.matcher.sets_as_arrays, self.tracer = request.seed, request.sets_as_arrays, tracer

    def run(self, codes: list[types.CodeType], case: Case, steps: int, seconds: float) -> str:
        server, modules = self.server, self._modules
        server.arm(seconds)
        self.value = None
        self._names.clear()  # its functions keep it in a cycle, so large tables would pile up
        supply = itertools.repeat(True, steps)
        self.helper.step = supply.__next__
        self.helper.each = functools.partial(itertools.compress, selectors=supply)
        script = case.form == "stdin"
        name = "__main__" if script or case.form == "bind" else self._module_name
        displaced = modules.get(name)
        modules[name] = module = types.ModuleType(name)
        self._names = names = module.__dict__
        names["__file__"], names["__builtins__"] = self.filename, builtins
        self.reset.before(self.seed)
        try:
            if script:
                expected = self.room or len(case.want or "")
                self.value = self._streams.run(codes, names, case.payload, expected, self.tracer)
            else:
                self._streams.silence()
                self.value = self._call(codes, case, names)
            right = not self.room and self.matcher.matches(self.value, case.expects, case.want, case.places)
            status = PASSED if right else WRONG
        except MemoryError:
            self.value, status = None, LIMIT
        except BaseException as error:
            self.value, status = error, RAISED
        sys.settrace(None)  # ours, or one that the program set
        if self._guard.forked:  # a fork of the program's has run on into our code
            processes.exit_now(_exit_status(self.value) if status == RAISED else 0)
        if status == LIMIT:
            names.clear()
            gc.collect()
        server.disarm()
        if displaced is None:
            modules.pop(name, None)
        else:
            modules[name] = displaced
        self.started_process = self._guard.started_process
        self.denial = self.reset.after()
        self.steps = steps - operator.length_hint(supply)
        if self.steps == steps:
            return LIMIT
        if status == RAISED and case.expects == "raises" and compare.is_among(case.want, lineage(self.value)):
            return PASSED
        return status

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
        spare = 2 * (len(case.want) if type(case.want) is list else self.room or ITEMS_DRAWN) + ITEMS_SPARE
        if isinstance(value, types.CoroutineType | types.AsyncGeneratorType):
            import asyncio

            value = asyncio.run(value if isinstance(value, types.CoroutineType) else _drawn(value, spare))
        if case.expects != "python" and isinstance(value, Iterator):
            return list(itertools.islice(value, spare))
        return value

    def raised_at(self) -> int:
        """The innermost line of the program in the last run's traceback, or 0."""
        line, trace = 0, self.value.__traceback__
        while trace:
            if trace.tb_frame.f_code.co_filename == self.filename:
                line = trace.tb_lineno or line
            trace = trace.tb_next
        return line


async def _drawn(generator: types.AsyncGeneratorType[Any, Any], most: int) -> list[Any]:
    items = []
    async for item in generator:
        items.append(item)
        if len(items) == most:
            break
    return items


def _exit_status(error: BaseException) -> int:
    code = error.code if isinstance(error, SystemExit) else 1
    return code & 0xFF if isinstance(code, int) else int(code is not None)


def lineage(error: BaseException) -> list[str]:
    return [cls.__name__ for cls in type(error).__mro__]
