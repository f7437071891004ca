"""Run the mutators over a line and price what they propose."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from typing import Any

from progfix_mutators import ranker
from progfix_mutators.edit import Edit
from progfix_mutators.registry import TIER_COSTS, Mutator, mutators_for
from progfix_mutators.site import Proposal, Site
from progfix_mutators.source import Source


def proposals(
    source: Source, line: int, tier: int, check: Callable[[], object] = lambda: None
) -> Iterator[tuple[Site, Mutator, Proposal]]:
    """`check` is called at every site, and may raise to end a long statement early."""
    for site in source.by_line.get(line, ()):
        check()
        for each in mutators_for(type(site.node), tier):
            for proposal in each.function(site, site.node):
                yield site, each, proposal


class Engine:
    """Yields each distinct edit of one source once."""

    def __init__(self, source: Source, learnt: bool = True) -> None:
        self.source = source
        self.ruled_out = 0  # edits that could only raise, given the types seen
        self._learnt = learnt
        self._seen: set[Any] = set()

    def edits(self, line: int, tier: int, check: Callable[[], object] = lambda: None) -> list[Edit]:
        """The edits of one tier for the statement that starts on a line."""
        text, seen = self.source.text, self._seen
        best: dict[Any, Edit] = {}
        for site, mutator, (start, end, new, cost, tag, slot, filling) in proposals(self.source, line, tier, check):
            if not cost < math.inf:
                self.ruled_out += cost == math.inf
                continue
            key = (slot, filling) if slot else (start, end, new)
            if key in seen or text[start:end] == new:
                continue
            if self._learnt:
                cost += ranker.correction(mutator.name, tag, ranker.context(site))
            if key not in best or cost < best[key].cost:
                best[key] = Edit(start, end, new, line, cost, mutator.why, mutator.family, mutator.name, slot, filling)
        seen.update(best)
        return list(best.values())

    def all_edits(self, line: int) -> list[Edit]:
        return [edit for tier in range(len(TIER_COSTS)) for edit in self.edits(line, tier)]
