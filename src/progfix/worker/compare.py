"""Decide whether a result matches what a case expects, and how near it comes if not."""

import builtins
import collections
import itertools
import math
from collections.abc import Collection, Iterator, Mapping, Set
from typing import Any

from . import values
from .values import BASES

globals()["__builtins__"] = vars(builtins).copy()  # out of the program's reach

EXACT = frozenset({*BASES, type(None)})
JSON_SPELLINGS = {"True": "true", "False": "false", "None": "null"}
JSON_SPELLINGS |= {"nan": "NaN", "inf": "Infinity", "-inf": "-Infinity"}
LOOSEST, TIGHTEST = 1e-6, 1e-9  # relative; between the two, the digits that a case writes decide
ZERO_SHARE = 1e-3  # the absolute tolerance of an expected zero, as a share of the relative one
ITEMS_COMPARED = 60  # for nearness only

# The fitness of one case. A pass scores 1, and a wrong value lies between these two.
WRONG_FLOOR, WRONG_CEILING = 0.2, 0.7
RAISED_ELSEWHERE = 0.1  # an exception other than the program's own may mean that one fault is mended


class Matcher:
    def __init__(self, tolerance: float | None, sets_as_arrays: bool, slack: float = 1.0) -> None:
        """A tolerance that the user gave holds whatever the digits. `slack` multiplies any tolerance."""
        self._tolerance, self._slack = tolerance, slack
        self.places: Mapping[float, int] = {}  # of the case in hand; see `Case.places`
        self.sets_as_arrays = sets_as_arrays
        self.met_set = False

    def matches(self, got: Any, expects: str, want: Any, places: Mapping[float, int] | None) -> bool:
        """Whether a returned or printed result is what a case expects."""
        if expects == "stdout":
            return type(got) is str and got == want
        self.places = places or {}
        return expects in ("json", "python") and self.same(got, want, expects == "json")

    def same(self, got: Any, want: Any, as_json: bool) -> bool:
        """Only `want` and built-in types ever decide, so a lying __eq__ gains nothing."""
        kind = type(want)
        if type(got) not in EXACT:
            got = _plain(got, want, as_json)
            if type(got) not in EXACT:
                return not as_json and bool(got == want) and not got == _unlike(want)  # noqa: SIM201
        if kind is int or kind is float or kind is bool:
            return type(got) in (int, float, bool) and self._same_number(got, want)
        if kind is list or kind is tuple:
            if as_json and type(got) in (set, frozenset):
                self.met_set = True
                return self.sets_as_arrays and self._same_members(got, want, True)
            if type(got) is not kind and not (as_json and type(got) is tuple):
                return False
            return len(got) == len(want) and all(map(self.same, got, want, itertools.repeat(as_json)))
        if kind is dict:
            if type(got) is not dict or len(got) != len(want):
                return False
            got = {(_spelling if as_json else _key)(key): value for key, value in got.items()}
            return all(key in got and self.same(got[key], want[key], as_json) for key in want)
        if kind is set:
            return type(got) in (set, frozenset) and self._same_members(got, want, False)
        return bool(want == got)

    def _same_number(self, got: float, want: float) -> bool:
        if got == want or (type(got) is not float and type(want) is not float):
            return got == want
        if got != got or want != want:
            return got != got and want != want
        try:
            off, size = abs(got - want) / self._slack, abs(float(want))
        except OverflowError:
            return False
        relative = LOOSEST if self._tolerance is None else self._tolerance
        if math.isinf(off) or off > relative * (size or ZERO_SHARE):
            return False
        if self._tolerance is not None or not size or off <= TIGHTEST * size:
            return True
        place = self.places.get(size, last_place(repr(want)))
        return off <= 10.0**place / 2 + math.ulp(size)  # a tie may be rounded either way

    def _same_members(self, got: set[Any], want: Collection[Any], as_json: bool) -> bool:
        if len(got) != len(want):
            return False
        members = {_key(each): each for each in got}
        unmatched = []
        for member in want:
            if members.pop(_key(member), members) is members:
                unmatched.append(member)
        left = list(members.values())  # these may yet match within the tolerance
        for member in unmatched:
            index = next((i for i, each in enumerate(left) if self.same(each, member, as_json)), None)
            if index is None:
                return False
            del left[index]
        return True


def last_place(number: str) -> int:
    """The power of ten that the last digit of a written number stands for."""
    digits, _, exponent = number.lower().partition("e")
    return int(exponent or 0) - len(digits.partition(".")[2])


def _plain(got: Any, want: Any, as_json: bool) -> Any:
    """The built-in value that `got` stands for, if there is one."""
    cls = type(got)
    if cls.__module__ == "numpy" and hasattr(got, "tolist"):
        return got.tolist()
    if cls.__module__ in ("fractions", "decimal") and type(want) in (int, float):
        return _ratio(got)
    for base in BASES:
        if issubclass(cls, base):
            return str.__str__(got) if base is str else base(got)
    if as_json and type(want) is list and isinstance(got, range | Iterator):
        return list(itertools.islice(got, len(want) + 1))
    return got


def exported(got: Any, as_json: bool, room: int) -> Any:
    """A result in built-in types alone, to be compared in another process. UNSET matches nothing.

    `room` is how many values, characters and bytes of integers it may hold.
    """

    def copy(got: Any) -> Any:
        nonlocal room
        if type(got) not in EXACT:
            got = _plain(_unwrapped(got, as_json, room), 0, False)
        kind = type(got)
        room -= len(got) + 1 if kind in (str, bytes) else got.bit_length() // 8 + 1 if kind is int else 1
        if room < 0 or kind not in EXACT:
            raise ValueError
        if kind is dict:
            return {copy(key): copy(item) for key, item in got.items()}
        return kind(map(copy, got)) if kind in (list, tuple, set, frozenset) else got

    try:
        return copy(got)
    except BaseException:  # iterating may run the program's code
        return values.UNSET


def _unwrapped(got: Any, as_json: bool, most: int) -> Any:
    """The contents of a collection that Python or JSON would take for a built-in one."""
    if as_json:
        return list(itertools.islice(got, most)) if isinstance(got, range | Iterator) else got
    if isinstance(got, collections.UserList | collections.UserString):
        return got.data
    if isinstance(got, Mapping):
        return dict(got)
    if isinstance(got, Set):
        return frozenset(got)
    return bytes(got) if isinstance(got, bytearray) else got


def _ratio(got: Any) -> Any:
    """A Fraction or a Decimal as a number. A whole one stays exact."""
    try:
        top, bottom = got.as_integer_ratio()
        return top if bottom == 1 else top / bottom
    except (ValueError, OverflowError):
        return float(got)


def _key(value: Any) -> Any:
    """A set's member or a dict's key in built-in types alone. Any other object equals nothing."""
    if type(value) not in EXACT:
        value = _plain(value, 0, False)
    if type(value) is tuple or type(value) is list:
        return tuple(map(_key, value))
    if type(value) is frozenset:
        return frozenset(map(_key, value))
    return value if type(value) in EXACT and type(value).__hash__ is not None else object()


def _unlike(want: Any) -> Any:
    """A value of the same type that nothing honest equals along with `want`."""
    if isinstance(want, list | tuple):
        return type(want)([*want, object()])
    more: Any = "?" if isinstance(want, str) else b"?" if isinstance(want, bytes) else 1
    return want + more if isinstance(want, str | bytes | int) else object()


def _spelling(key: Any) -> Any:
    if type(key) is str:
        return key
    key = _key(key)
    return JSON_SPELLINGS.get(text := repr(key), text) if type(key) in (int, float, bool, type(None)) else key


def is_among(exception: str, classes: list[str]) -> bool:
    """Whether a case's exception, which may be dotted, is one of these."""
    return exception.rpartition(".")[2] in classes


def tidy(output: str) -> str:
    """Printed text without the white space that cases ignore."""
    output = output.rstrip()
    return "\n".join(map(str.rstrip, output.split("\n"))) if "\n" in output else output


def fitness(got: Any, want: Any) -> float:
    return WRONG_FLOOR + (WRONG_CEILING - WRONG_FLOOR) * nearness(got, want)


def nearness(got: Any, want: Any) -> float:
    """From 0, nothing in common, to 1."""
    kind, wanted = type(got), type(want)
    if kind in (int, float) and wanted in (int, float):
        try:
            near = 0.3 + 0.6 / (1 + 4 * abs(got - want) / (abs(want) + 1))
        except OverflowError:
            return 0.3
        return near if near == near else 0.0
    if kind is str and wanted is str:
        ours, theirs = got[:2000].split(), want[:2000].split()
        if len(ours) == len(theirs) == 1 and _is_integer(ours[0]) and _is_integer(theirs[0]):
            return nearness(int(ours[0]), int(theirs[0]))
        return _overlap(ours, theirs) if len(theirs) > 1 else _overlap(got, want)
    if kind in (list, tuple) and wanted in (list, tuple):
        return _overlap(*([values.summary(item) for item in _lists(side)] for side in (got, want)))
    return 0.3 if kind is wanted else 0.0


def _lists(items: Any) -> list[Any]:
    return [list(item) if type(item) is tuple else item for item in items[:ITEMS_COMPARED]]


def _is_integer(word: str) -> bool:
    return word.isascii() and word.removeprefix("-").isdigit()


def _overlap(got: Any, want: Any) -> float:
    """Credit for the type, for the right items, and for items in the right places."""
    size = min(max(len(got), len(want), 1), ITEMS_COMPARED)
    left = list(want[:ITEMS_COMPARED])
    placed = sum([a == b for a, b in zip(got, left, strict=False)])
    shared = 0
    for item in got[:ITEMS_COMPARED]:
        if item in left:
            left.remove(item)
            shared += 1
    return float(0.2 + 0.45 * shared / size + 0.35 * placed / size)
