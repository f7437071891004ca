"""The seam through which evidence about lines reaches the ranking."""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple, Protocol

from progfix.core.observation import Observation
from progfix.core.variant import Place


class Clue(NamedTuple):
    weight: float  # larger is more suspicious
    reason: str = ""


Evidence = Mapping[Place, Clue]


class Signal(Protocol):
    def __call__(self, observation: Observation, /) -> Evidence:
        """A clue for each line that the signal has something to say of."""
