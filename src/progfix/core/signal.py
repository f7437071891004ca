"""The seam through which evidence about lines reaches the ranking."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import NamedTuple, Protocol

from progfix.core.observation import Observation
from progfix.core.results import RankedLine
from progfix.core.variant import Place


class Clue(NamedTuple):
    weight: float  # larger is more suspicious
    reason: str = ""


Evidence = Mapping[Place, Clue]
Signal = Callable[[Observation], Evidence]  # a clue for each line that it has something to say of


class Ranker(Protocol):
    def __call__(
        self, observation: Observation, /, *, known: Iterable[tuple[float, Evidence]] = ()
    ) -> Sequence[RankedLine]:
        """The suspects, likeliest first. `known` is evidence from further runs, each with its factor."""
