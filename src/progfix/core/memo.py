"""Work that is done once for each observation, whichever signal or source asks first."""

import functools
import weakref
from collections.abc import Callable
from typing import TypeVar

from progfix.core.observation import Observation

T = TypeVar("T")


def per_observation(compute: Callable[[Observation], T]) -> Callable[[Observation], T]:
    """The result lasts as long as the observation, so it must not refer to it."""
    known: dict[int, T] = {}

    @functools.wraps(compute)
    def cached(observation: Observation) -> T:
        if id(observation) not in known:
            known[id(observation)] = compute(observation)
            weakref.finalize(observation, known.pop, id(observation))
        return known[id(observation)]

    return cached
