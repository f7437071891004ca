"""Numbers like the given ones."""

import math
from collections.abc import Sequence
from typing import Any

from progfix.inputs.random import BEYOND, LARGER, WITHIN, Constants, Random, Shape

CLOSED_AFTER = 8  # among so many values, a greatest one that recurs is taken for a bound
FAR_AFTER = 12  # so many values far from zero, such as years, show that zero is not meant
SMALL = 4  # the narrowest window, in which ties and exact sums come often
OPEN_TOP = 16  # numbers with no evident bound go at least so far
FAR_CONSTANT = 1000  # a constant above the given values is tried up to here; it may bound a loop
LARGEST = 1e300  # arithmetic on anything larger may overflow
STEPS = (0, 0, 0, -1, 1)  # from a number of interest: mostly itself, else a neighbour
# Faults lie at ties and boundaries, so these shares of draws aim there. The rest are spread evenly.
AIMS = {"sum": 0.04, "tie": 0.1, "constant": 0.1, "edge": 0.07, "given": 0.09}
GIVEN_RANGE_SHARE = NEIGHBOUR_SHARE = 0.5  # as often as the wider choice
GIVEN_PLACES_SHARE = 0.7  # of floats; the others are rounder, and so meet thresholds exactly
WHOLE_BELOW_SIZE = 0.6  # small inputs are easier to read without fractions
FLOATS_READ, FLOAT_PLACES = 20, 12  # the places of a float that Python writes with an exponent


class Number(Shape):
    def __init__(self, values: Sequence[Any], constants: Constants) -> None:
        self.seen = seen = [value for value in values if abs(value) < LARGEST] or [0.0]
        self.low, self.high = low, high = min(seen), max(seen)
        floats = [value for value in seen if type(value) is float]
        self.floats = len(floats) / len(seen)
        self.places = max((_places(value) for value in floats[:FLOATS_READ]), default=0)
        distinct = set(seen)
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

    def draw(self, rng: Random) -> Any:
        bottom, top, aim = self.bottom, self.top, rng.weighted(AIMS)
        if rng.reach == LARGER:
            top = min(rng.stretch * max(top, SMALL), LARGEST)
            bottom = -top if bottom < 0 else bottom
        elif rng.reach == BEYOND:
            bottom = min(bottom, -SMALL if rng.size < 1 else -top)
        value: Any = None
        if aim in ("sum", "tie") and rng.numbers:
            value = rng.pick(rng.numbers) + rng.pick(STEPS)
            if aim == "sum":
                value = rng.pick(rng.numbers) + rng.pick((1, -1)) * rng.pick(rng.numbers)
        elif aim == "constant" and self.constants:
            value = rng.pick(self.constants) + rng.pick(STEPS)
            top = max(top, self.reachable) if rng.reach == WITHIN else max(top, value)
        elif aim == "edge":
            value = rng.pick(self.edges)
        elif aim == "given":
            value = rng.pick(self.seen) + rng.pick(STEPS)
        if value is None or not bottom <= value <= top:
            value = self._spread(bottom, top, rng)
        rng.numbers.append(value := self._typed(value, rng))
        return value

    def _spread(self, bottom: float, top: float, rng: Random) -> float:
        if rng.size < 1:
            width = max(SMALL, (top - bottom) ** rng.size)
            origin = min(max(0, bottom), top)
            bottom, top = max(bottom, origin - width), min(top, origin + width)
        elif rng.reach == WITHIN and self.high - self.low > SMALL and rng.chance(GIVEN_RANGE_SHARE):
            bottom, top = self.low, self.high
        if self.floats:
            return bottom + rng.random() * (top - bottom)
        return rng.between(math.ceil(bottom), int(top))

    def _typed(self, value: Any, rng: Random) -> Any:
        if not self.floats:
            return int(value)
        if not rng.chance(self.floats) or (rng.size < WHOLE_BELOW_SIZE and self.floats < 1):
            return math.ceil(value)
        rounded = round(float(value), self.places if rng.chance(GIVEN_PLACES_SHARE) else rng.between(0, 1))
        return rounded + 0.0 if rounded >= self.floor else float(value)

    def vary(self, value: Any, rng: Random) -> Any:
        if rng.chance(NEIGHBOUR_SHARE) and abs(value) < LARGEST:
            near = self._typed(
                rng.pick((value + 1, value - 1, value + 2, value - 2, -value, value // 2)), rng
            )
            if self.bottom <= near <= self.top or rng.reach == BEYOND:
                return near
        return self.draw(rng)

    def allows(self, value: Any, reach: int) -> bool:
        if type(value) is not int and not (type(value) is float and self.floats):
            return False
        return reach == BEYOND or not value < self.floor


def _places(value: float) -> int:
    text = repr(value)
    return FLOAT_PLACES if "e" in text else len(text.partition(".")[2])
