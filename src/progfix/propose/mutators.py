"""Single edits from the mutators, likeliest first, generated only as far as they are asked for."""

from __future__ import annotations

import heapq
import itertools
import math

from progfix.core.queue import EXTENDED_BELOW
from progfix.core.source import Context, Entry
from progfix.core.variant import Candidate, Place
from progfix.propose import naturalness
from progfix.propose.engines import Engines
from progfix.propose.naturalness import LEAST_COST, Naturalness
from progfix_mutators.engine import Offer, edit_of
from progfix_mutators.registry import TIER_COSTS

# A statement that no failing case ran can be at fault only by where it stands.
MOVES = ("reindent", "swap_keyword", "reshape_branches")
UNREACHED_COST = 0.6  # beyond that of the line before it
# Few edits cost less. A project has so many lines of about one rank that writing theirs sooner takes seconds.
LEAST_IN_PROJECT = 2.0
CHEAPEST_MOVE = 3.0  # so such a line need not be generated sooner


class SingleEdits:
    extended_below = EXTENDED_BELOW

    def __init__(self, context: Context) -> None:
        self._context = context
        self._unreached = {} if context.allowed else _unreached(context)
        least = LEAST_IN_PROJECT * context.observation.of_tests
        self._pending = [
            (cost + max(start, least), tier, *place)
            for place, cost in context.line_costs.items()
            for tier, start in enumerate(TIER_COSTS)
        ]
        self._pending += [(cost + CHEAPEST_MOVE, 0, *place) for place, cost in self._unreached.items()]
        heapq.heapify(self._pending)
        self._offers: list[tuple[float, int, str, Offer, Naturalness | None]] = []
        self._order = itertools.count()

    def peek(self) -> float:
        return min((heap[0][0] for heap in (self._offers, self._pending) if heap), default=math.inf)

    def take(self, count: int, ceiling: float = math.inf) -> list[Entry]:
        taken: list[Entry] = []
        offers, pending = self._offers, self._pending
        while len(taken) < count and (offers or pending):
            if offers and (not pending or offers[0][0] <= pending[0][0]):
                if offers[0][0] > ceiling:
                    break
                cost, order, file, offer, judge = heapq.heappop(offers)
                if judge:  # it was queued at the least that it could cost, since most never get so far
                    own = max(offer[0] + judge.cost(*offer[1][:3]), 0.0)
                    cost += own - offer[0] - LEAST_COST
                    heapq.heappush(offers, (cost, order, file, (own, *offer[1:]), None))
                else:
                    taken.append(Entry(cost, Candidate(file, edit_of(offer))))
            elif pending[0][0] > ceiling:
                break
            else:
                self._generate(*heapq.heappop(pending)[1:])
        return taken

    def _generate(self, tier: int, file: str, line: int) -> None:
        context, place = self._context, (file, line)
        if engine := context.once(Engines).at(file, line):
            reached, before = place not in self._unreached, engine.ruled_out
            line_cost = (context.line_costs if reached else self._unreached)[place]
            judge = naturalness.judge(context.observation, file, line)
            line_cost += LEAST_COST if judge else 0.0
            for offer in engine.offers(line, tier, context.clock.check):
                if reached or offer[2].name in MOVES:
                    heapq.heappush(
                        self._offers, (line_cost + offer[0], next(self._order), file, offer, judge)
                    )
            context.ruled_out += engine.ruled_out - before


def _unreached(context: Context) -> dict[Place, float]:
    """Statements that no failing case ran, though one ran the statement before."""
    ranked = context.line_costs
    return {
        (file, line): ranked[file, before] + UNREACHED_COST
        for file, statements in context.observation.statements.items()
        for before, line in itertools.pairwise(statements)
        if (file, before) in ranked and (file, line) not in ranked
        if statements[line].function == statements[before].function
    }
