"""The candidates for one variant, likeliest first, generated only as far as they are asked for."""

from __future__ import annotations

import heapq
import itertools
import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from progfix.core.observation import Observation
from progfix.core.results import RankedLine
from progfix.core.variant import Candidate
from progfix.worker.values import UNSET
from progfix.worker.wire import RAISED
from progfix_mutators import Facts
from progfix_mutators.engine import Engine, Offer, edit_of
from progfix_mutators.registry import TIER_COSTS
from progfix_mutators.source import Source, Unparsable

LINES_PARSED_TOGETHER = 60
FACT_CASES = 12
UNREACHED_COST = 0.6  # of moving a statement that no failing case ran, beyond that of the line before


@dataclass(frozen=True, slots=True)
class Entry:
    cost: float  # the edit's own, and its line's
    candidate: Candidate
    steps: tuple[Candidate, ...] = ()  # the separate edits, if the candidate joins several


class Queue:
    """Entries that are already known, cheapest first."""

    def __init__(self) -> None:
        self._heap: list[tuple[float, int, Entry]] = []
        self._order = itertools.count()

    def put(self, entry: Entry, priority: float) -> None:
        heapq.heappush(self._heap, (priority, next(self._order), entry))

    def peek(self) -> float:
        """No entry to come is cheaper than this; infinite when there is none."""
        return self._heap[0][0] if self._heap else math.inf

    def take(self, count: int, ceiling: float = math.inf) -> list[Entry]:
        taken: list[Entry] = []
        while self._heap and len(taken) < count and self._heap[0][0] <= ceiling:
            taken.append(heapq.heappop(self._heap)[2])
        return taken


class Supply(Queue):
    """Single edits. A line's cost is minus the log of its suspicion."""

    def __init__(
        self,
        observation: Observation,
        ranking: Sequence[RankedLine],
        allowed: Mapping[str, set[int]] | None = None,
        reference: str = "",
        check: Callable[[], object] = lambda: None,
    ) -> None:
        super().__init__()
        self.observation, self._reference, self._check = observation, reference, check
        self.line_costs = {
            (each.file, each.line): -math.log(max(each.score, 1e-6))
            for each in ranking
            if allowed is None or each.line in allowed.get(each.file, ())
        }
        self._pending = [
            (cost + start, tier, *place)
            for place, cost in self.line_costs.items()
            for tier, start in enumerate(TIER_COSTS)
        ]
        self._unreached = {} if allowed else _unreached(observation, self.line_costs)
        self.line_costs |= self._unreached
        self._pending += [(cost + 3, 0, *place) for place, cost in self._unreached.items()]
        heapq.heapify(self._pending)
        self._offers: list[tuple[float, int, str, Offer]] = []
        self._engines: dict[tuple[str, int], Engine | None] = {}
        self.skipped: dict[str, str] = {}  # files that libcst cannot read, with the reason

    @property
    def ruled_out(self) -> int:
        return sum(engine.ruled_out for engine in set(self._engines.values()) if engine)

    def peek(self) -> float:
        return min(
            self._offers[0][0] if self._offers else math.inf,
            self._pending[0][0] if self._pending else math.inf,
        )

    def take(self, count: int, ceiling: float = math.inf) -> list[Entry]:
        taken: list[Entry] = []
        offers, pending = self._offers, self._pending
        while len(taken) < count and (offers or pending):
            if offers and (not pending or offers[0][0] <= pending[0][0]):
                if offers[0][0] > ceiling:
                    break
                cost, _, file, offer = heapq.heappop(offers)
                taken.append(Entry(cost, Candidate(file, edit_of(offer))))
            elif pending[0][0] > ceiling:
                break
            else:
                self._generate(*heapq.heappop(pending)[1:])
        return taken

    def _generate(self, tier: int, file: str, line: int) -> None:
        engine, line_cost = self.engine(file, line), self.line_costs[file, line]
        reached = (file, line) not in self._unreached
        for offer in engine.offers(line, tier, self._check) if engine else ():
            if reached or offer[2].name in ("reindent", "swap_keyword", "reshape_branches"):
                heapq.heappush(self._offers, (line_cost + offer[0], next(self._order), file, offer))

    def engine(self, file: str, line: int) -> Engine | None:
        """Of a large file, only the part that holds the next few lines of the ranking is parsed."""
        if (file, line) not in self._engines:
            waiting = (at for name, at in self.line_costs if name == file and (name, at) not in self._engines)
            lines = {line, *itertools.islice(waiting, LINES_PARSED_TOGETHER)}
            text, engine = self.observation.variant.texts[file], None
            try:
                engine = Engine(Source(text, self._facts(file), lines))
            except Unparsable as error:
                self.skipped[file] = str(error)
            if engine and engine.source.whole:
                lines |= engine.source.by_line.keys()
            self._engines |= {(file, at): engine for at in lines}
        return self._engines[file, line]

    def _facts(self, file: str) -> Facts:
        observation = self.observation
        failing, starts = observation.failing[:FACT_CASES], observation.statements.get(file, {})
        errors = [
            (max((start for start in starts if start <= line), default=line), each.shown)
            for each in failing
            if each.status == RAISED
            for name, line in each.stack[-1:]
            if name == file
        ]
        mismatches = [(each.expected, each.actual) for each in failing if each.expected is not UNSET]
        kinds = observation.kinds.get(file, ())
        return Facts(kinds, observation.attributes, mismatches, errors, observation.material, self._reference)


def _unreached(
    observation: Observation, ranked: Mapping[tuple[str, int], float]
) -> dict[tuple[str, int], float]:
    """Statements that no failing case ran, though one ran the statement before."""
    return {
        (file, line): ranked[file, before] + UNREACHED_COST
        for file, statements in observation.statements.items()
        for before, line in itertools.pairwise(statements)
        if (file, before) in ranked and (file, line) not in ranked
        if statements[line].function == statements[before].function
    }
