"""Expressions that no template offers, built by workers from the values seen at a site."""

import itertools
import math
from collections.abc import Iterator
from typing import NamedTuple

from progfix.core.source import EXTENDED_BELOW, Context, Entry, Queue
from progfix.core.suite import Calls
from progfix.core.variant import Candidate
from progfix.propose.mutators import Engines
from progfix_mutators.openings import Opening, openings

START = 8.0  # a site takes as long as a thousand candidates, so the mutators' likely edits go first
SITES_PER_SLICE = 4  # enough to keep the workers busy
LINES = 30  # of the ranking; no budget reaches further
DEPTH_COSTS = (0.0, 3.0)  # a site is searched twice: briefly, and much later at length
HEAD_START = 1.0  # for an expression that only comes near the values needed, as its search is paid for


class Turn(NamedTuple):
    priority: float
    depth: int
    line_cost: float
    opening: Opening


def synthesis(context: Context) -> Queue | None:
    return Synthesis(context, calls) if (calls := context.suite.calls) else None


class Synthesis(Queue):
    """Sites are found once the search costs START, and asked about a few at a time, as their turn comes."""

    extended_below = EXTENDED_BELOW + 4  # its entries are dear, but few and aimed at the failing cases

    def __init__(self, context: Context, calls: Calls) -> None:
        super().__init__()
        self._context, self._calls = context, calls
        self._turns: list[Turn] | None = None  # the next one last

    def peek(self) -> float:
        return START if self._turns is None else min(super().peek(), self._next_turn)

    def take(self, count: int, ceiling: float = math.inf) -> list[Entry]:
        if self._turns is None:
            self._turns = sorted(self._sites(), key=lambda each: -each.priority)
        if self._next_turn < super().peek():
            self._ask([self._turns.pop() for _ in self._turns[:SITES_PER_SLICE]])
        return super().take(count, min(self._next_turn, ceiling))

    @property
    def _next_turn(self) -> float:
        return self._turns[-1].priority if self._turns else math.inf

    def _sites(self) -> Iterator[Turn]:
        engines = self._context.once(Engines)
        for (file, line), line_cost in itertools.islice(self._context.line_costs.items(), LINES):
            if file == self._calls.file.name and (engine := engines.at(file, line)):
                for opening in openings(engine.source, line):
                    for depth, extra in enumerate(DEPTH_COSTS):
                        yield Turn(START + line_cost + opening.rarity + extra, depth, line_cost, opening)

    def _ask(self, due: list[Turn]) -> None:
        requests = [(site.depth, *site.opening.request()) for site in due]
        found = self._calls.synthesise(self._context.observation, requests)
        for site, expressions in zip(due, found, strict=True):
            for text, cost, sure in expressions:
                if edit := site.opening.edit(text, cost):
                    entry = Entry(site.line_cost + edit.cost, Candidate(self._calls.file.name, edit))
                    self.put(entry, site.priority if sure else max(site.priority, entry.cost - HEAD_START))
