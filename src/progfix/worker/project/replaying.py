"""Make recorded calls again, and calls like them, outside any test."""

from __future__ import annotations

import dis
import importlib
import sys
from collections.abc import Sequence
from types import FrameType
from typing import Any

from .. import values
from ..wire import LIMIT, PASSED, RAISED
from .alarm import Overrun
from .calls import Replayed, Replaying
from .messages import Limit
from .session import Session

BACKSTOP = Limit(0.25, 2.0)  # for work that counts no steps, such as a library's
RESULT_NODES, RESULT_DEPTH = 500, 4
# A test may have mocked these. No mock is in place here, and the arguments are made up.
OUTWARD = frozenset(
    {
        "subprocess.Popen",
        "os.system",
        "os.exec",
        "os.fork",
        "os.posix_spawn",
        "os.spawn",
        "os.kill",
        "os.killpg",
    }
    | {"socket.connect", "socket.bind", "socket.sendto", "socket.getaddrinfo", "socket.gethostbyname"}
)


class Replay:
    def __init__(self, session: Session, request: Replaying, item: int) -> None:
        self._session, self._request, self._item = session, request, item
        self._steps = 0
        self._is_calling = self._reached_out = False

    def results(self, calls: Sequence[str]) -> list[Replayed] | None:
        """None if a call reaches beyond the process, or takes long in a way that steps do not show."""
        session, results = self._session, []
        sys.addaudithook(self._audit)
        session.seed(self._request.staging.seed)
        with session.time.skipping():
            for code in calls:
                session.alarm.set(self._item, BACKSTOP)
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
