"""Seeded random choices, and the interface of everything that draws values with them."""

import ast
import random
from collections.abc import Mapping, Sequence
from typing import Any, TypeVar

from progfix_mutators.code.trees import walk

T = TypeVar("T")

# How far a new input may stray from the given ones.
WITHIN = 0  # every evident constraint holds
LARGER = 1  # longer and larger, but with the same signs, order and ties between arguments
BEYOND = 2  # also zero, negative and empty

CONSTANTS_KEPT = 60  # beyond so many they are a table of data, and each is too rare to hit
LARGEST_CONSTANT, LONGEST_CONSTANT = 10**18, 64  # larger ones stand for infinity; longer ones are messages
# Faults hide behind ties, symmetry and order, so these shares of drawn collections have them.
STYLES = {"equal": 0.03, "few values": 0.11, "palindrome": 0.05, "descending": 0.04, "ascending": 0.07}
# The shares of each small change; what is left takes a slice.
CHANGES = {
    "replace": 0.25,
    "insert": 0.17,
    "delete": 0.16,
    "repeat": 0.1,
    "tie": 0.08,
    "swap": 0.1,
    "reverse": 0.04,
}


class Constants:
    """The numbers and texts that a program spells out."""

    def __init__(self, tree: ast.AST | None = None) -> None:
        nodes = [*walk([tree])][::-1] if tree else []
        remarks = {node.value for node in nodes if type(node) is ast.Expr}
        values: list[Any] = [x.value for x in nodes if type(x) is ast.Constant and x not in remarks]
        numbers = [x for x in values if type(x) in (int, float) and x < LARGEST_CONSTANT]
        texts = [x for x in values if type(x) is str and 0 < len(x) <= LONGEST_CONSTANT and x != "__main__"]
        self.numbers = list(dict.fromkeys(numbers))[-CONSTANTS_KEPT:]
        self.texts = list(dict.fromkeys(texts))[-CONSTANTS_KEPT:]
        tables: dict[object, list[str]] = {}
        for node in nodes:
            match node:
                case ast.List(members) | ast.Tuple(members) | ast.Set(members) | ast.Dict(members):
                    tables[node] = _texts(members)
                case ast.Compare(ast.Name(name), _, others):
                    tables.setdefault(name, []).extend(_texts(others))
        # Texts that stand together, and so may stand in for each other.
        self.tables = [table for table in tables.values() if len(table) > 1]


def _texts(nodes: Sequence[Any]) -> list[str]:
    return [node.value for node in nodes if type(node) is ast.Constant and type(node.value) is str]


class Random:
    """Seeded choices, with what has been drawn for the input in hand, so that values can tie."""

    def __init__(self, seed: int) -> None:
        self.random = random.Random(seed).random
        self.size = 1.0  # from 0, the least that is allowed, to 1, as large as the given inputs
        self.reach = WITHIN
        self.stretch = 12  # how many times the given numbers a LARGER one may be
        self.numbers: list[Any] = []
        self.texts: list[str] = []

    def start(self, size: float, reach: int) -> None:
        self.size, self.reach, self.numbers, self.texts = size, reach, [], []

    def pick(self, items: Sequence[T]) -> T:
        return items[self.index(items)]

    def chance(self, share: float) -> bool:
        return self.random() < share

    def weighted(self, shares: Mapping[T, float]) -> T | None:
        """Each key for its share of the time, and None for the rest."""
        left = self.random()
        return next((key for key, share in shares.items() if (left := left - share) < 0), None)

    def index(self, items: Sequence[T]) -> int:
        return int(self.random() * len(items))

    def between(self, low: int, high: int) -> int:
        return low + int(self.random() * (high - low + 1)) if high > low else low

    def shuffled(self, items: Sequence[T]) -> list[T]:
        return sorted(items, key=lambda _: self.random())


class Shape:
    """What the values in one place have in common."""

    def draw(self, rng: Random) -> Any:
        raise NotImplementedError

    def vary(self, value: Any, rng: Random) -> Any:
        """A value near this one."""
        return self.draw(rng)

    def allows(self, value: Any, reach: int) -> bool:
        """Whether a value keeps the constraints. Being larger than any given value breaks none."""
        raise NotImplementedError

    def resized(self, value: Any, length: int, rng: Random) -> Any:
        """The value with this length, if it has a length to change."""
        return value


class Choice(Shape):
    """One of a few values."""

    def __init__(self, options: Sequence[Any]) -> None:
        self.options = options

    def draw(self, rng: Random) -> Any:
        return rng.pick(self.options)

    def allows(self, value: Any, reach: int) -> bool:
        return value in self.options


class Lengths:
    """How long a text or a collection may be."""

    FIXED_AFTER = 4  # so many different values of one length are no accident
    USUAL = 7  # most faults show on so few items, and such inputs are quick to run and to read
    LARGER_BY, LARGER_AT_MOST = 12, 80  # long enough to pass a small threshold, short enough to run quickly
    # Where one roll picks the least length, at least two items, a LARGER length, and one as long as given.
    LEAST_BELOW, PAIR_ABOVE, LARGER_BELOW, GIVEN_ABOVE = 0.07, 0.3, 0.6, 0.7

    def __init__(self, lengths: Sequence[int]) -> None:
        """Takes the lengths of the distinct values."""
        low, self.high = min(lengths), max(lengths)
        self.fixed = low == self.high > 0 and len(lengths) >= self.FIXED_AFTER
        # A least length that recurs is taken for a bound.
        self.low = low if low <= 2 or self.fixed or (low == 3 and lengths.count(low) > 2) else 1

    def draw(self, rng: Random) -> int:
        if self.fixed:
            return self.high
        low = 0 if rng.reach == BEYOND else self.low
        roll = rng.random()
        if roll < self.LEAST_BELOW:
            length = low
        elif rng.reach == LARGER and roll < self.LARGER_BELOW:
            length = rng.between(low, min(2 * self.high + self.LARGER_BY, self.LARGER_AT_MOST))
        else:
            as_given, usual = min(self.high + 1, self.LARGER_AT_MOST), min(self.high + 2, self.USUAL)
            high = as_given if roll > self.GIVEN_ABOVE else usual
            length = rng.between(max(low, 1 + (roll > self.PAIR_ABOVE)), max(3, round(high * rng.size)))
        return length

    def allows(self, length: int, reach: int) -> bool:
        if self.fixed:
            return length == self.high
        return length >= self.low or reach == BEYOND


def styled(items: list[T], rng: Random) -> list[T]:
    """Now and then, give drawn items a regularity that chance seldom would."""
    style = rng.weighted(STYLES)
    if style is None or len(items) < 2:
        return items
    if style == "equal":
        return items[:1] * len(items)
    if style == "few values":
        few = items[: rng.between(2, 3)]
        return [rng.pick(few) for _ in items]
    if style == "palindrome":
        return items[: (len(items) + 1) // 2] + items[: len(items) // 2][::-1]
    try:
        return sorted(items, reverse=style == "descending")  # type: ignore[type-var]
    except TypeError:
        return items


def edited(items: Sequence[T], new: T, rng: Random) -> list[T]:
    """The items after one small change, which may bring in the new item."""
    result, change = list(items), rng.weighted(CHANGES)
    if not result:
        return [new]
    at, other = rng.index(result), rng.index(result)
    match change:
        case "replace":
            result[at] = new
        case "insert":
            result.insert(rng.pick((0, at, len(result))), new)
        case "delete":
            del result[at]
        case "repeat":
            result.insert(rng.pick((at, other)), result[at])
        case "tie":
            result[at] = result[other]
        case "swap":
            result[at], result[other] = result[other], result[at]
        case "reverse":
            result.reverse()
        case _:
            return result[min(at, other) : max(at, other) + 1]
    return result
