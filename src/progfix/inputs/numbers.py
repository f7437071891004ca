"""Numbers like the given ones."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

from progfix.inputs.random import BEYOND, LARGER, WITHIN, Constants, Dice, Shape

CLOSED_AFTER = 8  # among so many values, a greatest one that recurs is taken for a bound
MULTIPLES_AFTER = 8  # so many different values share a factor by chance less than once in 100
FAR_AFTER = 12  # so many values far from zero, such as years, show that zero is not meant
SMALL = 4  # the narrowest window, in which ties and exact sums come often
OPEN_TOP = 16  # numbers with no evident bound go at least so far
FAR_CONSTANT = 1000  # a constant above the given values is tried up to here; it may bound a loop
LARGEST = 1e300
STEPS = (0, 0, 0, -1, 1)


class Number(Shape):
    def __init__(self, values: Sequence[Any], constants: Constants) -> None:
        self.seen = seen = [value for value in values if abs(value) < LARGEST] or [0.0]
        self.low, self.high = low, high = min(seen), max(seen)
        floats = [value for value in seen if type(value) is float]
        self.floats = len(floats) / len(seen)
        self.places = max((_places(value) for value in floats[:20]), default=0)
        distinct = set(seen)
        self.factor = math.gcd(*distinct) if not floats and len(distinct) >= MULTIPLES_AFTER else 1

        self.floor: float
        if low < 0:
            self.floor = -math.inf
        elif low <= 1 or (len(distinct) >= FAR_AFTER and low > high - low):
            self.floor = low
        else:
            self.floor = 2 if low == 2 and seen.count(2) > 1 and not floats else 1
        crowded = len(seen) >= CLOSED_AFTER and not floats and high - low < len(seen)
        closed = crowded and seen.count(high) > 1
        self.top = high if closed else max(high + abs(high) // 4 + 2, OPEN_TOP, -low)
        self.bottom = self.floor if low >= 0 else min(low, -SMALL) if not closed else low
        if floats and low >= 0 and high <= 1 and len(distinct) > 2:  # a share or a tolerance
            self.top = 1.0
        near = [sign * each for each in constants.numbers for sign in (1, -1)[: 1 + (low < 0)]]
        self.constants = near if floats else [int(each) for each in near]
        self.reachable = self.top if closed else max(self.top, FAR_CONSTANT)
        self.edges = [self.bottom, low, high, 0, 1, -1, 2]

    def draw(self, dice: Dice) -> Any:
        bottom, top, chance = self.bottom, self.top, dice.random()
        if dice.reach == LARGER:
            top = min(dice.stretch * max(top, SMALL), LARGEST)
            bottom = -top if bottom < 0 else bottom
        elif dice.reach == BEYOND:
            bottom = min(bottom, -SMALL if dice.size < 1 else -top)
        value: Any = None
        if chance < 0.14:
            if dice.numbers:
                value = dice.pick(dice.numbers) + dice.pick(STEPS)
                if chance < 0.04:
                    value = dice.pick(dice.numbers) + dice.pick((1, -1)) * dice.pick(dice.numbers)
        elif chance < 0.24:
            if self.constants:
                value = dice.pick(self.constants) + dice.pick(STEPS)
                top = max(top, self.reachable) if dice.reach == WITHIN else max(top, value)
        elif chance < 0.31:
            value = dice.pick(self.edges)
        elif chance < 0.4:
            value = dice.pick(self.seen) + dice.pick(STEPS)
        elif chance < 0.46 and dice.size >= 1:
            value = _round_number(top, dice)
        if value is None or not bottom <= value <= top:
            value = self._spread(bottom, top, dice)
        dice.numbers.append(value := self._typed(value, dice))
        return value

    def _spread(self, bottom: float, top: float, dice: Dice) -> float:
        if dice.size < 1:
            width = max(SMALL, (top - bottom) ** dice.size)
            origin = min(max(0, bottom), top)
            bottom, top = max(bottom, origin - width), min(top, origin + width)
        elif dice.reach == WITHIN and self.high - self.low > SMALL and dice.random() < 0.5:
            bottom, top = self.low, self.high
        if self.floats:
            return bottom + dice.random() * (top - bottom)
        return dice.between(math.ceil(bottom), int(top))

    def _typed(self, value: Any, dice: Dice) -> Any:
        if not self.floats:
            return int(value) + -int(value) % self.factor
        if dice.random() >= self.floats or (dice.size < 0.6 and self.floats < 1):
            return math.ceil(value)
        rounded = round(float(value), self.places if dice.random() < 0.7 else dice.between(0, 1))
        return rounded + 0.0 if rounded >= self.floor else float(value)

    def vary(self, value: Any, dice: Dice) -> Any:
        if dice.random() < 0.5 and abs(value) < LARGEST:
            near = self._typed(
                dice.pick((value + 1, value - 1, value + 2, value - 2, -value, value // 2)), dice
            )
            if self.bottom <= near <= self.top or dice.reach == BEYOND:
                return near
        return self.draw(dice)

    def allows(self, value: Any, reach: int) -> bool:
        if type(value) is not int and not (type(value) is float and self.floats):
            return False
        return reach == BEYOND or (not value < self.floor and (self.factor == 1 or value % self.factor == 0))


def _places(value: float) -> int:
    text = repr(value)
    return 12 if "e" in text else len(text.partition(".")[2])


def _round_number(top: float, dice: Dice) -> int:
    """A power or a square, or a neighbour of one."""
    top = max(top, 2)
    base = dice.pick((2, 10, 0))
    exact = base ** dice.between(1, int(math.log(top, base))) if base else dice.between(1, int(top**0.5)) ** 2
    return int(exact + dice.pick(STEPS))
