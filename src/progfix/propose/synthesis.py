"""Expressions that no template offers, built by workers from the values seen at a site."""

from __future__ import annotations

import math

from progfix.core.variant import Candidate
from progfix.propose.mutators import Entry, Queue, Supply
from progfix.suites.casefile.suite import CaseSuite
from progfix_mutators.openings import Opening, openings

SITES_PER_SLICE = 4
LINES = 30  # of the ranking
DEPTH_COSTS = (0.0, 3.0)  # a site is searched twice: briefly, and much later at length


class Synthesis(Queue):
    def __init__(self, suite: CaseSuite, supply: Supply, start: float) -> None:
        super().__init__()
        self._suite, self._supply, self._start = suite, supply, start
        self._sites: list[tuple[float, int, float, Opening]] | None = None

    def peek(self) -> float:
        if self._sites is None:
            return self._start
        return min(super().peek(), self._sites[-1][0] if self._sites else math.inf)

    def take(self, count: int, ceiling: float = math.inf) -> list[Entry]:
        if self._sites is None:
            self._sites = self._find_sites()
        if self._sites and self._sites[-1][0] < super().peek():
            due = [self._sites.pop() for _ in range(min(SITES_PER_SLICE, len(self._sites)))]
            requests = [(depth, *opening.request()) for _, depth, _, opening in due]
            found = self._suite.synthesise(self._supply.observation, requests)
            for (priority, _, line_cost, opening), expressions in zip(due, found, strict=True):
                for text, cost, sure in expressions:
                    if edit := opening.edit(text, cost):
                        entry = Entry(line_cost + edit.cost, Candidate(self._suite.file.name, edit))
                        self.put(entry, priority if sure else max(priority, entry.cost - 1))
        horizon = self._sites[-1][0] if self._sites else math.inf
        return super().take(count, min(horizon, ceiling))

    def _find_sites(self) -> list[tuple[float, int, float, Opening]]:
        sites = []
        for (file, line), line_cost in list(self._supply.line_costs.items())[:LINES]:
            engine = self._supply.engine(file, line)
            for opening in openings(engine.source, line) if engine else ():
                for depth, extra in enumerate(DEPTH_COSTS):
                    sites.append(
                        (self._start + line_cost + opening.rarity + extra, depth, line_cost, opening)
                    )
        return sorted(sites, key=lambda site: -site[0])
