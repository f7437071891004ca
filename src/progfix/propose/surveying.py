"""A stream whose entries come from asking the workers about one site after another."""

import math
from abc import abstractmethod
from collections.abc import Iterable
from typing import Generic, TypeVar

from progfix.core.source import Entry, Queue

S = TypeVar("S")


class SiteBySite(Queue, Generic[S]):
    """Sites are found once the search costs `start`, and asked about a few at a time, as their turn comes."""

    def __init__(self, start: float, at_once: int) -> None:
        super().__init__()
        self._start, self._at_once = start, at_once
        self._sites: list[tuple[float, S]] | None = None  # the next one last

    @abstractmethod
    def sites(self) -> Iterable[tuple[float, S]]:
        """Each with its priority."""

    @abstractmethod
    def ask(self, due: list[S]) -> None:
        """`put` the entries for these sites."""

    def peek(self) -> float:
        return self._start if self._sites is None else min(super().peek(), self._next_site)

    def take(self, count: int, ceiling: float = math.inf) -> list[Entry]:
        if self._sites is None:
            self._sites = sorted(self.sites(), key=lambda each: -each[0])
        if self._next_site < super().peek():
            self.ask([self._sites.pop()[1] for _ in range(min(self._at_once, len(self._sites)))])
        return super().take(count, min(self._next_site, ceiling))

    @property
    def _next_site(self) -> float:
        return self._sites[-1][0] if self._sites else math.inf
