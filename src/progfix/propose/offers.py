"""What the sources that read evidence have in common: an offer, and streams of them."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from progfix.core.queue import Queue
from progfix.core.source import Context, Entry
from progfix.core.variant import Place
from progfix.propose.joining import entry
from progfix.propose.queue import Deferred, Generator
from progfix_mutators.code.editing import Splice

MOST_OFFERS = 80  # for one statement
VOTE_REWARD = 0.5  # for each e-fold in the number of places that suggest one edit; they are not independent


class Offer(NamedTuple):
    splices: tuple[Splice, ...]
    cost: float  # the edit's own
    why: str


def entries(
    context: Context, offers: Iterable[Offer], line_cost: Callable[[Place], float], family: str
) -> Iterator[Entry]:
    """One entry for each edit, a little cheaper if several offers agree on it."""
    texts = context.observation.variant.texts
    alike: dict[tuple[Splice, ...], list[Offer]] = {}
    for offer in offers:
        alike.setdefault(offer.splices, []).append(offer)
    for splices, same in alike.items():
        if all(texts[each.file][each.start : each.end] == each.text for each in splices):
            continue
        best = min(same, key=lambda offer: offer.cost)
        cost = max(best.cost - VOTE_REWARD * math.log(len({offer.why for offer in same})), 0.0)
        # The parts of one offer make one change, so none may be trimmed for being untested.
        if made := entry(texts, splices, cost, best.why, family, tied=len(splices) > 1):
            yield Entry(
                cost + min(line_cost((each.file, each.line)) for each in splices), made.candidate, made.steps
            )


class ByLine(Queue):
    """Entries made for one suspect after another, as the search reaches each one's cost plus `floor`."""

    def __init__(self, context: Context, generate: Callable[[Place], Generator], floor: float) -> None:
        super().__init__()
        self._generate, self._context = generate, context
        self._pending = [(cost + floor, place) for place, cost in context.line_costs.items()]
        self._pending.sort(reverse=True)
        self._made: set[object] = set()

    def peek(self) -> float:
        return min(super().peek(), self._next_line)

    def take(self, count: int, ceiling: float = math.inf) -> list[Entry]:
        taken: list[Entry] = []
        while len(taken) < count and self.peek() <= ceiling and self.peek() < math.inf:
            if super().peek() <= self._next_line:
                taken += super().take(1)
                continue
            self._context.clock.check()
            start, place = self._pending.pop()
            for each in Deferred(self._generate(place), self._context, 0.0).take(MOST_OFFERS):
                edit = each.candidate.edit
                if (key := (each.candidate.file, edit.start, edit.end, edit.text)) not in self._made:
                    self._made.add(key)
                    self.put(each, max(each.cost, start))
        return taken

    @property
    def _next_line(self) -> float:
        return self._pending[-1][0] if self._pending else math.inf
