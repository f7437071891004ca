"""The source of chance, and the interface of everything that draws values from it."""

from __future__ import annotations

import ast
import random
from collections.abc import Sequence
from typing import Any, TypeVar

T = TypeVar("T")

# How far a new input may stray from the given ones.
WITHIN = 0  # every evident constraint holds
LARGER = 1  # longer, larger and with repeats, but the same signs, order and ties between arguments
BEYOND = 2  # also zero, negative and empty

CONSTANTS_KEPT = 60
LARGEST_CONSTANT, LONGEST_CONSTANT = 10**18, 64


class Constants:
    """The numbers and texts that a program spells out."""

    def __init__(self, tree: ast.AST | None = None) -> None:
        numbers: dict[float, None] = {}
        texts: dict[str, None] = {}
        self.tables: list[list[str]] = []  # texts that stand together, and so may stand in for each other
        compared: dict[str, list[str]] = {}
        stack: list[Any] = [tree] if tree else []
        while stack:
            node = stack.pop()
            kind = type(node)
            if kind is ast.Constant:
                if type(node.value) is str and 0 < len(node.value) <= LONGEST_CONSTANT:
                    texts[node.value] = None
                elif type(node.value) in (int, float) and node.value < LARGEST_CONSTANT:
                    numbers[node.value] = None
            elif kind is list:
                stack += node
            elif kind is ast.Name or (kind is ast.Expr and type(node.value) is ast.Constant):
                continue
            elif isinstance(node, ast.AST):
                if kind in (ast.List, ast.Tuple, ast.Set, ast.Dict):
                    self.tables.append(_texts(getattr(node, "keys", None) or getattr(node, "elts", [])))
                elif type(node) is ast.Compare and type(node.left) is ast.Name:
                    compared.setdefault(node.left.id, []).extend(_texts(node.comparators))
                stack += [getattr(node, field, None) for field in node._fields]
        texts.pop("__main__", None)
        self.tables = [table for table in (*self.tables, *compared.values()) if len(table) > 1]
        self.numbers, self.texts = list(numbers)[-CONSTANTS_KEPT:], list(texts)[-CONSTANTS_KEPT:]


def _texts(nodes: Sequence[Any]) -> list[str]:
    return [node.value for node in nodes if type(node) is ast.Constant and type(node.value) is str]


class Dice:
    """Seeded chance, with what has been drawn for the input in hand, so that values can tie."""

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
        return items[int(self.random() * len(items))]

    def between(self, low: int, high: int) -> int:
        return low + int(self.random() * (high - low + 1)) if high > low else low

    def shuffled(self, items: Sequence[T]) -> list[T]:
        return sorted(items, key=lambda _: self.random())


class Shape:
    """What the values in one place have in common."""

    def draw(self, dice: Dice) -> Any:
        raise NotImplementedError

    def vary(self, value: Any, dice: Dice) -> Any:
        """A value near this one."""
        return self.draw(dice)

    def allows(self, value: Any, reach: int) -> bool:
        """Whether a value keeps the constraints. Being larger than any given value breaks none."""
        raise NotImplementedError

    def resized(self, value: Any, length: int, dice: Dice) -> Any:
        """The value with this length, if it has a length to change."""
        return value


class Choice(Shape):
    """One of a few values."""

    def __init__(self, options: Sequence[Any]) -> None:
        self.options = options

    def draw(self, dice: Dice) -> Any:
        return dice.pick(self.options)

    def allows(self, value: Any, reach: int) -> bool:
        return value in self.options


class Lengths:
    """How long a text or a collection may be."""

    FIXED_AFTER = 4  # so many different values of one length are no accident
    PARITY_AFTER = 10
    USUAL = 7  # most faults show on so few items, and such inputs are quick to run and to read
    LARGER_BY, LARGER_AT_MOST = 12, 80

    def __init__(self, lengths: Sequence[int]) -> None:
        """Takes the lengths of the distinct values."""
        low, self.high = min(lengths), max(lengths)
        self.fixed = low == self.high > 0 and len(lengths) >= self.FIXED_AFTER
        # A least length that recurs is taken for a bound.
        self.low = low if low <= 2 or self.fixed or (low == 3 and lengths.count(low) > 2) else 1
        alike = len(lengths) >= self.PARITY_AFTER and len({length % 2 for length in lengths}) == 1
        self.parity = low % 2 if alike else None

    def draw(self, dice: Dice) -> int:
        if self.fixed:
            return self.high
        low = 0 if dice.reach == BEYOND else self.low
        chance = dice.random()
        if chance < 0.07:
            length = low
        elif dice.reach == LARGER and chance < 0.6:
            length = dice.between(low, min(2 * self.high + self.LARGER_BY, self.LARGER_AT_MOST))
        else:
            high = min(self.high + 1, self.LARGER_AT_MOST) if chance > 0.7 else min(self.high + 2, self.USUAL)
            length = dice.between(max(low, 1 + (chance > 0.3)), max(3, round(high * dice.size)))
        return length + (self.parity is not None and length % 2 != self.parity)

    def allows(self, length: int, reach: int) -> bool:
        if self.fixed:
            return length == self.high
        return (length >= self.low or reach == BEYOND) and self.parity in (None, length % 2)


def styled(items: list[T], dice: Dice) -> list[T]:
    """Now and then, give drawn items a regularity that chance seldom would."""
    chance = dice.random()
    if chance > 0.3 or len(items) < 2:
        return items
    if chance < 0.03:
        return items[:1] * len(items)
    if chance < 0.14:
        few = items[: dice.between(2, 3)]
        return [dice.pick(few) for _ in items]
    if chance < 0.19:
        return items[: (len(items) + 1) // 2] + items[: len(items) // 2][::-1]
    try:
        return sorted(items, reverse=chance < 0.23)  # type: ignore[type-var]
    except TypeError:
        return items


def edited(items: Sequence[T], new: T, dice: Dice) -> list[T]:
    """The items after one small change, which may bring in the new item."""
    result, chance = list(items), dice.random()
    if not result:
        return [new]
    at, other = int(dice.random() * len(result)), int(dice.random() * len(result))
    if chance < 0.25:
        result[at] = new
    elif chance < 0.42:
        result.insert(dice.pick((0, at, len(result))), new)
    elif chance < 0.58:
        del result[at]
    elif chance < 0.68:
        result.insert(dice.pick((at, other)), result[at])
    elif chance < 0.76:
        result[at] = result[other]
    elif chance < 0.86:
        result[at], result[other] = result[other], result[at]
    elif chance < 0.9:
        result.reverse()
    else:
        return result[min(at, other) : max(at, other) + 1]
    return result
