"""Write down the calls that tests make, as expressions which need no fixture, and make them again."""

import contextlib
import dis
import enum
import importlib
import inspect
import math
import sys
from collections.abc import Sequence
from types import CodeType, FrameType
from typing import Any

from .. import values
from ..errors.objects import parameters
from ..guard import STARTS_PROCESS
from ..network import CONTACTS, LOOKUPS
from ..wire import LIMIT, PASSED, RAISED
from .alarm import Overrun
from .messages import Call, Import, Limit, Replayed, Replaying, Watching
from .session import Session
from .sources import Sources

MOST_WRITTEN = 400  # calls in one test; writing them is most of what recording costs
LONGEST_CALL = 300  # characters: a user may have to read it
ASYNCHRONOUS = inspect.CO_COROUTINE | inspect.CO_ASYNC_GENERATOR
BRACKETS = {list: "[{}]", tuple: "({})", set: "{{{}}}", dict: "{{{}}}"}
WRITTEN_BY_REPR = {"datetime.date", "datetime.timedelta", "decimal.Decimal", "fractions.Fraction"}
BACKSTOP = Limit(0.25, 2.0)  # for work that counts no steps, such as a library's
RESULT_NODES, RESULT_DEPTH = 500, 4
# A test may have mocked these. No mock is in place here, and the arguments are made up.
OUTWARD = frozenset((*STARTS_PROCESS, *LOOKUPS, *CONTACTS, "socket.bind", "os.kill", "os.killpg"))


class Unwritable(Exception):
    """No short expression gives this value."""


def record(session: Session, request: Watching) -> list[Call]:
    calls: list[Call] = []
    session.seed()
    for case, limit in request.tests.items():
        recorder = Recorder(session.sources, request.patched)
        session.run(case, limit, hook=recorder.on_call)
        calls += recorder.calls
    return list(dict.fromkeys(calls))


class Recorder:
    """Keeps the calls of the patched functions, and the test's own calls that led to them."""

    def __init__(self, sources: Sources, patched: frozenset[tuple[str, str]]) -> None:
        self._sources, self._patched = sources, patched
        self.calls: list[Call] = []
        self._entry: Call | None = None
        self._made: dict[int, tuple[object, Call]] = {}  # each object is held, so that its id stays its own
        self._room = MOST_WRITTEN
        self._imports: set[Import] = set()

    def on_call(self, frame: FrameType, event: str, arg: Any) -> None:
        code = frame.f_code
        file, constructs = self._sources.name(code.co_filename), code.co_name == "__init__"
        resumes = code.co_flags & inspect.CO_GENERATOR and frame.f_lineno != code.co_firstlineno
        if not (file or constructs) or resumes or not self._room:
            return
        # A dataclass's `__init__` has no file, but it has its module's globals.
        constructs = constructs and self._sources.is_local(frame.f_globals.get("__file__") or "")
        patched, outermost = (file, code.co_name) in self._patched, bool(file) and self._is_outermost(frame)
        call = None
        if patched or outermost or constructs:
            self._room -= 1
            with contextlib.suppress(Exception):  # the test must go on, whatever its values do when read
                call = self._call(frame)
        if outermost:
            self._entry = call
        if patched or (outermost and not self._patched):
            self.calls += filter(None, (self._entry, call))

    def _is_outermost(self, frame: FrameType) -> bool:
        """Whether it is called from outside the source, perhaps through a decorator's wrapper."""
        caller = frame.f_back
        while caller and self._sources.name(caller.f_code.co_filename):
            if not (caller.f_code.co_freevars and caller.f_code.co_flags & inspect.CO_VARARGS):
                return False
            caller = caller.f_back
        return True

    def _call(self, frame: FrameType) -> Call:
        code, name, self._imports = frame.f_code, frame.f_code.co_name, set()
        if code.co_flags & ASYNCHRONOUS:
            raise Unwritable
        if function := _running(frame.f_globals.get(name), code):
            text = f"{self._named(function)}({self._arguments(function, frame, 0)})"
        else:
            receiver = frame.f_locals[code.co_varnames[0]]
            member = inspect.getattr_static(receiver if isinstance(receiver, type) else type(receiver), name)
            if not (function := _running(member, code)):
                raise Unwritable
            arguments = f"({self._arguments(function, frame, 1)})"
            if name == "__init__":
                text = self._named(type(receiver)) + arguments
            else:
                text = f"{self._written(receiver)}.{name}{'' if isinstance(member, property) else arguments}"
        text = f"list({text})" if code.co_flags & inspect.CO_GENERATOR else text
        if len(text) > LONGEST_CALL:
            raise Unwritable
        call = Call(function.__qualname__, text, frozenset(self._imports))
        if name == "__init__":
            self._made[id(receiver)] = receiver, call
        return call

    def _arguments(self, function: Any, frame: FrameType, skipped: int) -> str:
        """Those that have their default are left out, since a rival may change it."""
        parts, by_name, given = list[str](), False, frame.f_locals
        for each in parameters(function)[skipped:]:
            value = given[each.name]
            if each.kind is each.VAR_POSITIONAL:
                parts += map(self._written, value)
            elif each.kind is each.VAR_KEYWORD:
                parts += [f"{key}={self._written(item)}" for key, item in value.items()]
            elif value is each.default:
                by_name = True
            else:
                keyword = f"{each.name}=" if by_name or each.kind is each.KEYWORD_ONLY else ""
                parts.append(keyword + self._written(value))
        return ", ".join(parts)

    def _written(self, value: Any) -> str:
        """An object of the project's is written as it was constructed, whatever has happened to it since."""
        cls: Any = type(value)
        if value is None or cls in (bool, int, str, bytes) or (cls is float and math.isfinite(value)):
            return repr(value)
        if cls in BRACKETS and len(value) < LONGEST_CALL:
            items = [self._written(each) for each in value]
            if cls is dict:
                items = [*map("{}: {}".format, items, map(self._written, value.values()))]
            brackets = "({},)" if cls is tuple and len(items) == 1 else BRACKETS[cls]
            inside = ", ".join(sorted(items) if cls is set else items)
            return brackets.format(inside) if items else repr(value)
        if id(value) in self._made:
            self._imports |= self._made[id(value)][1].imports
            return self._made[id(value)][1].code
        if isinstance(value, type):
            return self._named(value)
        if isinstance(value, enum.Enum):
            return f"{self._named(cls)}.{value.name}"
        if f"{cls.__module__}.{cls.__name__}" in WRITTEN_BY_REPR:
            return self._named(cls) + repr(value).partition(cls.__name__)[2]
        if cls.__init__ is object.__init__ and cls.__new__ is object.__new__:
            return f"{self._named(cls)}()"
        raise Unwritable

    def _named(self, definition: Any) -> str:
        name: str = definition.__qualname__
        if not hasattr(sys.modules[definition.__module__], name):
            raise Unwritable
        self._imports.add((name, definition.__module__))
        return name


def _running(member: Any, code: CodeType) -> Any:
    """The function beneath a member's decorators, if this is its code."""
    wrapped: Any = member.fget if isinstance(member, property) else member
    function = inspect.unwrap(wrapped)
    return function if getattr(function, "__code__", None) is code else None


class Replay:
    """Makes recorded calls again, and calls like them, outside any test."""

    def __init__(self, session: Session, request: Replaying) -> None:
        self._session, self._request = session, request
        self._steps = 0
        self._is_calling = self._reached_out = False

    def results(self, calls: Sequence[str]) -> list[Replayed] | None:
        """None if a call reaches beyond the process, or takes long in a way that steps do not show."""
        session, results = self._session, []
        sys.addaudithook(self._audit)
        session.seed()
        with session.time.skipping():
            for code in calls:
                session.alarm.set(BACKSTOP)
                try:
                    results.append(self._result(code))
                finally:
                    session.alarm.clear()
                if self._reached_out or session.alarm.struck:
                    return None
        return results

    def _result(self, code: str) -> Replayed:
        self._steps, self._is_calling = 0, True
        try:
            modules = self._request.modules.items()
            names = {name: getattr(importlib.import_module(module), name, None) for name, module in modules}
            sys.settrace(self._on_call)
            value = eval(code, names)
            sys.settrace(None)
            actual = values.data(value, RESULT_NODES)
            shown = _described(value, RESULT_DEPTH) if actual is values.UNSET else values.shown(actual)
            return Replayed(PASSED, self._steps, shown, actual)
        except BaseException as error:
            sys.settrace(None)
            return Replayed(LIMIT, self._steps) if self._steps > self._request.steps else self._raised(error)
        finally:
            self._is_calling = False

    def _raised(self, error: BaseException) -> Replayed:
        last = error.__traceback__
        while last and last.tb_next:
            last = last.tb_next
        sources, deliberate = self._session.sources, False
        if last and sources.name((code := last.tb_frame.f_code).co_filename):
            deliberate = dis.opname[code.co_code[last.tb_lasti]] == "RAISE_VARARGS"
        origin = type(error).__name__, type(error).__module__
        return Replayed(RAISED, self._steps, sources.relative(values.raised(error)), ..., origin, deliberate)

    def _on_call(self, frame: FrameType, event: str, arg: Any) -> Any:
        return self._on_line if self._session.sources.name(frame.f_code.co_filename) else None

    def _on_line(self, frame: FrameType, event: str, arg: Any) -> Any:
        self._steps += 1
        if self._steps > self._request.steps:
            raise Overrun
        return self._on_line

    def _audit(self, event: str, args: object) -> None:
        if self._is_calling and event in OUTWARD:
            self._reached_out = True
            raise Overrun


def _described(value: Any, depth: int) -> str:
    """Like repr, but an object shows its fields and never its address."""
    cls: Any = type(value)
    if not depth or isinstance(value, values.CODE):
        return type(value).__name__
    if isinstance(value, dict):
        value = list(value.items())
    if isinstance(value, list | tuple):
        return f"[{', '.join(_described(each, depth - 1) for each in value[:RESULT_NODES])}]"
    if cls.__repr__ is not object.__repr__ and not hasattr(cls, "__next__"):
        return values.shown(value)
    fields = getattr(value, "__dict__", {}).items()
    return f"{cls.__name__}({', '.join(f'{name}={_described(each, depth - 1)}' for name, each in fields)})"
