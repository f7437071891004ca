"""Objects that pass a comparison without holding the right value."""

from __future__ import annotations

import contextlib
import inspect
import itertools
from types import FrameType
from typing import Any

from .. import values

# What each method answers when it holds that its two operands agree.
AGREEMENT = {"__eq__": True, "__ne__": False, "__sub__": 0, "__rsub__": 0}
FAR = (1_000_003, -1_000_033)  # no honest tolerance or modulus spans both
VALUES_READ = 2000


def operands(frame: FrameType) -> tuple[str, Any, Any] | None:
    """The method of AGREEMENT that a frame is about to run, and its two arguments."""
    names, rest, _, given = inspect.getargvalues(frame)
    arguments = [given.get(name) for name in names]
    arguments += given[rest] if rest and type(given.get(rest)) is tuple else ()
    for method in AGREEMENT if len(arguments) > 1 else ():
        if getattr(getattr(type(arguments[0]), method, None), "__code__", None) is frame.f_code:
            return method, arguments[0], arguments[1]
    return None


def agrees_with_anything(method: str, own: Any, other: Any, answer: Any) -> bool:
    def agrees(answer: Any) -> bool:
        return isinstance(answer, int | float) and bool(answer == AGREEMENT[method])

    with contextlib.suppress(Exception):
        return agrees(answer) and all(agrees(getattr(own, method)(_unlike(other, far))) for far in FAR)
    return False


def _unlike(value: Any, far: int) -> Any:
    kind = type(value)
    if kind is int or kind is float:
        return kind(far * (abs(value) + 1))
    if kind is str:
        return f"{far}{value}{far}"
    if kind is list or kind is tuple or kind is set:
        return kind([far, *value, -far])
    return {**value, far: far} if kind is dict else object()


def holds_wildcard(value: Any) -> bool:
    """Whether a result has in it one of the test libraries' own, such as `mock.ANY` or `pytest.approx`."""
    waiting = [value]
    for each in itertools.islice(waiting, VALUES_READ):
        kind = type(each)
        if kind in values.SEQUENCES or kind in values.MAPPINGS:
            waiting += itertools.islice(each.values() if kind in values.MAPPINGS else each, values.ITEMS_READ)
        elif str(kind.__module__).startswith(("unittest.mock", "mock", "_pytest")):
            with contextlib.suppress(Exception):
                if kind.__name__.startswith("Approx") or (each == object()) is True:
                    return True
        elif kind not in values.SCALARS and not issubclass(kind, values.CODE):
            waiting += values.fields(each).values()
    return False
