"""The simplest stream of candidates."""

import heapq
import itertools
import math

from progfix.core.source import Entry, Stream


class Queue(Stream):
    """Entries that are already known, cheapest first."""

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
