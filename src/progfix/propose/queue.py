"""Ready-made streams, from which a source of candidates is built."""

from __future__ import annotations

import heapq
import itertools
import math
from collections.abc import Callable, Iterable

from progfix.core.source import CandidateSource, Context, Entry

EXTENDED_BELOW = 8.5  # scoring a partial mend takes several cases, which a long shot does not repay

Generator = Callable[[Context], Iterable[Entry]]


class Queue:
    """Entries that are already known, cheapest first."""

    extended_below = EXTENDED_BELOW

    def __init__(self) -> None:
        self._heap: list[tuple[float, int, Entry]] = []
        self._order = itertools.count()

    def put(self, entry: Entry, priority: float) -> None:
        heapq.heappush(self._heap, (priority, next(self._order), entry))

    def peek(self) -> float:
        return self._heap[0][0] if self._heap else math.inf

    def take(self, count: int, ceiling: float = math.inf) -> list[Entry]:
        taken: list[Entry] = []
        while self._heap and len(taken) < count and self._heap[0][0] <= ceiling:
            taken.append(heapq.heappop(self._heap)[2])
        return taken


class Deferred(Queue):
    """All of a generator's entries, made when the search first reaches `start`."""

    def __init__(self, generate: Generator, context: Context, start: float) -> None:
        super().__init__()
        self._generate, self._context = generate, context
        self._start: float | None = start

    def peek(self) -> float:
        return super().peek() if self._start is None else self._start

    def take(self, count: int, ceiling: float = math.inf) -> list[Entry]:
        if self._start is not None:
            for entry in self._generate(self._context):
                self.put(entry, entry.cost)
            self._start = None
        return super().take(count, ceiling)


def source(start: float = 0.0) -> Callable[[Generator], CandidateSource]:
    """Make a source of a function that yields entries in any order. It runs once the search costs `start`."""
    return lambda generate: lambda context: Deferred(generate, context, start)
