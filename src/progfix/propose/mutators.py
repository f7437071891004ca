"""Single edits from the mutators, likeliest first, generated only as far as they are asked for."""

from __future__ import annotations

import heapq
import itertools
import math

from progfix.core.queue import EXTENDED_BELOW
from progfix.core.source import Context, Entry
from progfix.core.variant import Candidate, Place
from progfix.localise.changed import just_written
from progfix.propose.engines import Engines
from progfix.propose.offers import is_new
from progfix.propose.proposer import proposer_of
from progfix_mutators import ranker
from progfix_mutators.engine import Priced, edit_of, offer_of
from progfix_mutators.registry import TIER_COSTS

# A statement that no failing case ran can be at fault only by where it stands.
MOVES = ("reindent", "swap_keyword", "reshape_branches")
UNREACHED_COST = 0.6  # beyond that of the line before it
# Few edits cost less. A project has so many lines of about one rank that writing theirs sooner takes seconds.
LEAST_IN_PROJECT = 2.0
CHEAPEST_MOVE = 3.0  # so such a line need not be generated sooner
READING = ("natural replacement", "natural deletion", "natural insertion")
SLACK = 1.5  # in a project, an edit may turn out so much cheaper once the ranker has seen it


class SingleEdits:
    extended_below = EXTENDED_BELOW

    def __init__(self, context: Context) -> None:
        self._context, self._in_project = context, context.observation.of_tests
        self._unreached = {} if context.allowed else _unreached(context)
        least = LEAST_IN_PROJECT if self._in_project else 0.0
        self._pending = [
            (cost + max(start, least), tier, *place)
            for place, cost in context.line_costs.items()
            for tier, start in enumerate(TIER_COSTS)
        ]
        self._pending += [(cost + CHEAPEST_MOVE, 0, *place) for place, cost in self._unreached.items()]
        heapq.heapify(self._pending)
        # The last item is the line's cost, until the ranker has seen the edit.
        self._edits: list[tuple[float, int, str, Priced, float | None]] = []
        self._order = itertools.count()

    def peek(self) -> float:
        return min((heap[0][0] for heap in (self._edits, self._pending) if heap), default=math.inf)

    def take(self, count: int, ceiling: float = math.inf) -> list[Entry]:
        taken: list[Entry] = []
        edits, pending = self._edits, self._pending
        while len(taken) < count and (edits or pending) and self.peek() <= ceiling:
            if pending and (not edits or pending[0][0] < edits[0][0]):
                self._generate(*heapq.heappop(pending)[1:])
                continue
            cost, order, file, priced, line_cost = heapq.heappop(edits)
            if line_cost is not None:  # most never get so far
                own = self._weighed(file, priced)
                heapq.heappush(edits, (line_cost + own, order, file, (own, *priced[1:]), None))
                continue
            candidate = Candidate(file, edit_of(priced))
            if not self._in_project or is_new(self._context, candidate):
                taken.append(Entry(cost, candidate))
        return taken

    def _weighed(self, file: str, priced: Priced) -> float:
        """History is mostly parts that a change missed. For a plain slip, only how it reads counts."""
        observation, offer = self._context.observation, offer_of(file, priced)
        features = proposer_of(observation).ranker.weighed(offer, is_local=True).features
        if observation.old_texts and (file, offer.splices[0].line) not in just_written(observation):
            return max(ranker.cost(features), 0.0)
        return max(priced[0] + ranker.cost({x: features[x] for x in READING if x in features}), 0.0)

    def _generate(self, tier: int, file: str, line: int) -> None:
        context, place = self._context, (file, line)
        if engine := context.once(Engines).at(file, line):
            reached, before = place not in self._unreached, engine.ruled_out
            line_cost = (context.line_costs if reached else self._unreached)[place]
            for priced in engine.offers(line, tier, context.clock.check):
                if reached or priced[2].name in MOVES:
                    cost, unranked = line_cost + priced[0], None
                    if self._in_project and priced[2].built_in:
                        cost, unranked = cost - SLACK, line_cost
                    heapq.heappush(self._edits, (cost, next(self._order), file, priced, unranked))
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
