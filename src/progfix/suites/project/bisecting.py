"""Find the last green one among many commits, in few runs."""

from __future__ import annotations

import bisect
from collections.abc import Callable, Hashable
from typing import NamedTuple

MOST_STRETCHES = 6  # of commits that each fail in one way; beyond them the tests hardly fit the old code
GREEN, UNIMPORTABLE = "green", "unimportable"


class Turn(NamedTuple):
    """Places in a history that starts with the newest commit. Those between the two could not be run."""

    green: int
    red: int


def last_green(count: int, state: Callable[[int], Hashable]) -> Turn | None:
    """`state` is GREEN, UNIMPORTABLE, or equal for commits that fail in the same way. Commit 0 is red.

    Before a feature was written its test is red too. So this looks for each end of a way of failing, and
    not just for a green commit, which longer strides could step over.
    """
    start = red = 0
    for _ in range(MOST_STRETCHES):
        if (end := _end_of_stretch(start, count, state)) == count:
            return None
        red = red if state(start) == UNIMPORTABLE else end - 1
        if state(end) == GREEN:
            return Turn(end, red)
        start = end
    return None


def _end_of_stretch(start: int, count: int, state: Callable[[int], Hashable]) -> int:
    """The first place at which the state differs. Most faults are recent, so the strides begin short."""
    low, stride = start, 1
    while (high := min(low + stride, count - 1)) > low and state(high) == state(start):
        low, stride = high, 2 * stride
    if high == low:
        return count
    return bisect.bisect_left(range(count), True, low + 1, high, key=lambda at: state(at) != state(start))
