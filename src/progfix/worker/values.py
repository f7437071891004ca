"""Describe the values of a running program in plain data, without running any of its code."""

import collections
import itertools
import math
import reprlib
import sys
import types
import zlib
from collections.abc import Iterator, Mapping
from typing import Any

UNSET = Ellipsis
TEXT_KEPT = 200  # characters
ITEMS_READ = 40
LARGEST_BITS, LONGEST_TEXT = 10_000, 4 << 20  # of a value that is sent whole
SUMMARY_BITS = 1000  # a larger integer would overflow the floats that summaries are compared as
BASES = (bool, int, float, complex, str, bytes, list, tuple, dict, set, frozenset)
SCALARS = frozenset({int, float, bool, str, type(None)})
SEQUENCES = frozenset({list, tuple, set, frozenset, range, collections.deque})
MAPPINGS = frozenset({dict, collections.defaultdict, collections.Counter, collections.OrderedDict})
CODE = (types.FunctionType, types.BuiltinFunctionType, types.MethodType, types.ModuleType, type)
UNREADABLE = (TypeError, AttributeError, RuntimeError)  # an odd metaclass; a change by another thread

_short = reprlib.Repr()
_short.maxstring = _short.maxother = _short.maxlong = TEXT_KEPT
_short.maxlist = _short.maxtuple = _short.maxset = _short.maxdict = ITEMS_READ
_short.maxlevel = 4


def shown(value: Any) -> str:
    """A short repr for the user. This and `raised` may run the program's own code."""
    try:
        return _short.repr(value)[: 5 * TEXT_KEPT]
    except BaseException:
        return f"<{type(value).__name__}>"


def message(error: BaseException) -> str:
    try:
        return str.strip(str(error))
    except BaseException:
        return ""


def raised(error: BaseException) -> str:
    """An exception in one line. If it quotes a child process's traceback, that one's last line says most."""
    head, quotes, traceback = message(error).partition("Traceback (most recent call last)")
    if quotes:
        lines = traceback.replace("\\n", "\n").rstrip("'\"\n").splitlines()
        head = head.rstrip("'\"\n").removesuffix("b") + "".join(lines[-1:])
    first = head.partition("\n")[0][:TEXT_KEPT]
    return f"{type(error).__name__}: {first}".removesuffix(": ")


def data(value: Any, nodes: int) -> Any:
    """A copy made of built-in types alone, or UNSET if there is none of so many nodes."""
    try:
        return _copy(value, iter(range(nodes)))
    except BaseException:  # iterating over a subclass may run the program's code
        return UNSET


def _copy(value: Any, room: Iterator[int]) -> Any:
    cls = type(value)
    if cls.__module__ == "numpy":
        return _copy(value.tolist(), room)
    if cls.__module__.startswith("_pytest") and cls.__name__.startswith("Approx"):
        return _copy(value.expected, room)
    base: Any = list if cls is range else next((base for base in BASES if issubclass(cls, base)), None)
    if next(room, None) is None or (base is None and value is not None):
        raise ValueError
    if base is dict:
        return {_copy(key, room): _copy(item, room) for key, item in value.items()}
    if base in (list, tuple, set, frozenset):
        return base(_copy(item, room) for item in value)
    if base is int and value.bit_length() > LARGEST_BITS:
        raise ValueError
    if base in (str, bytes) and len(value) > LONGEST_TEXT:
        raise ValueError
    if base is str:
        return str.__str__(value)
    return value if cls is base or base is None else base(value)


def kind(value: Any, depth: int = 2) -> str:
    """A type name with its first element's, such as "list[str]" or "dict[str]" (the keys')."""
    cls = type(value)
    if cls in SEQUENCES or cls in MAPPINGS:
        name = "dict" if cls in MAPPINGS else cls.__name__
        return f"{name}[{kind(next(iter(value)), depth - 1)}]" if depth and len(value) else name
    if cls is types.ModuleType:
        return f"module {value.__name__}"
    if issubclass(cls, type):
        return f"class {value.__name__}"
    return "function" if issubclass(cls, CODE) else "None" if value is None else cls.__name__


def summary(value: Any, depth: int = 2) -> Any:
    """A scalar as it is; anything else as (type name, size, sum of numbers, checksum)."""
    cls = type(value)
    if cls in SCALARS:
        if cls is str:
            return value[:TEXT_KEPT]
        return value if cls is not int or value.bit_length() < SUMMARY_BITS else math.inf
    if cls in SEQUENCES:
        size, items = (min(len(value[: 1 << 62]), 1 << 62) if cls is range else len(value)), iter(value)
    elif cls in MAPPINGS:
        size, items = len(value), iter(value.items())
    elif issubclass(cls, CODE):
        return UNSET
    else:
        for base in (int, float):
            if issubclass(cls, base):
                return summary(base.__add__(value, 0))
        stored = fields(value)
        size, items = len(stored), iter(stored.values())
    parts = [summary(item, depth - 1) for item in itertools.islice(items, ITEMS_READ)] if depth else []
    total = sum(part[2] if type(part) is tuple else part for part in parts if type(part) in _ADDABLE)
    return cls.__name__, size, total, checksum(parts)


def checksum(gist: object) -> int:
    return zlib.crc32(ascii(gist).encode())


def state(value: Any) -> Any:
    """The summary of a variable. That of a container ends in its literal, if a reader could take that in."""
    found = summary(value)
    if type(found) is not tuple:
        return found
    return *found, repr(value) if _is_small(value, SMALL_DEPTH) else ""


def _is_small(value: Any, depth: int) -> bool:
    """Whether it is built-in data, and little of it. No code of the user's runs."""
    cls = type(value)
    if cls in SCALARS:
        return sys.getsizeof(value) <= SMALL_BYTES
    if cls not in (list, tuple, set, dict) or len(value) > SMALL_ITEMS or not depth:
        return False
    return all(_is_small(each, depth - 1) for each in (*value, *(value.values() if cls is dict else ())))


SMALL_ITEMS, SMALL_DEPTH, SMALL_BYTES = 8, 2, 100
_ADDABLE = frozenset({int, float, bool, tuple})


def fields(value: Any) -> dict[str, Any]:
    try:
        stored = object.__getattribute__(value, "__dict__")
    except AttributeError:
        return {}
    return stored if type(stored) is dict else {}


def attribute(value: Any, name: str) -> Any:
    """An attribute that is stored, not computed."""
    if name in (stored := fields(value)):
        return stored[name]
    for cls in value.__mro__ if issubclass(type(value), type) else type(value).__mro__:
        if name.startswith("__") and (private := f"_{cls.__name__.lstrip('_')}{name}") in stored:
            return stored[private]
        if name in vars(cls):
            found = vars(cls)[name]
            return UNSET if hasattr(type(found), "__get__") else found
    return UNSET


def watched(chain: str, scope: Mapping[str, Any], module: Mapping[str, Any]) -> Any:
    """The value of a variable, or of attributes of one. This may raise any of UNREADABLE."""
    head, *rest = chain.split(".")
    value = scope[head] if head in scope else module.get(head, UNSET)
    for step in rest:
        value = attribute(value, step)
    return value


def attributes(value: Any) -> list[str]:
    """The names that can follow a dot. Those that can be called end in "(". None is known of a mock."""
    if any(each.__module__ == "unittest.mock" for each in type(value).__mro__):
        return []
    members: dict[str, Any] = {}
    for cls in reversed(value.__mro__ if issubclass(type(value), type) else type(value).__mro__):
        members |= vars(cls)
    members |= fields(value)
    return sorted(
        name + "(" * (callable(member) or type(member) is classmethod)
        for name, member in members.items()
        if type(name) is str and not name.startswith("__")
    )
