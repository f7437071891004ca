"""The search's queue: streams of candidates, ordered by the cost of what each would give next."""

from __future__ import annotations

import heapq
import itertools
import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field

from progfix.core.observation import Observation
from progfix.core.source import EXTENDED_BELOW, Entry, Stream
from progfix.core.suite import Verdict
from progfix.core.variant import Candidate, Variant
from progfix.search.fitness import Fitness

# Slices are counted in candidates at an effort of 1. They grow, so that an easy repair wastes
# little and a long search keeps the workers busy.
FIRST_SLICE, LARGEST_SLICE, GROWTH = 260, 2400, 1.8
SMALLEST_SLICE, SMALLEST_RETRIED_SLICE = 12, 2
# Slow candidates share their values and their test's prefix only within a slice, so theirs grow to this,
# unless each takes a new process.
SHARED_SLICE, UNSHARED_EFFORT = 48, 1000
SLICE_WIDTH = 3.0  # a slice holds nothing dearer than its first entry by more than this
# From this effort a candidate takes longer than a request, so the order matters more than full slices.
SLOW_EFFORT = 10
ROUND_WIDTH = 1.0  # lanes whose priorities lie this close share a round
TRACE_ROOM = 0.125  # the share of a slice's place in a round that a variant to be traced takes
CHANCE_EFFORT = 8  # each further chance lets a candidate run about so many times longer
OPENING_COST = 5.5  # generating a variant's edits takes as long as many candidates
SURE_OPENING_COST = 2.5  # about that of the likeliest edits
TRACING_COST = 3.6  # tracing it takes a tenth of that
CHANCE_COSTS = (0.0, 2.5, 7.0, 12.0)  # most of what was stopped is endless, and each chance is dearer
CLEARED_REWARD = 2.2  # per chance, for a candidate that passed some case before it met its limit
# One that mended a failing case and failed none is probably right, and only slower than the fault.
HOPEFUL_SHARE, HOPEFUL_COSTS = 0.5, (0.0, 0.5, 1.5, 4.0)


@dataclass(eq=False)
class Node:
    """A variant whose edits are being tried."""

    variant: Variant
    cost: float = 0.0  # of the edits that made it
    offset: float = 0.0  # what they add to the priority of further edits
    lead: float = 0.0  # what answers to its error take off that, if its last edit answered one too
    worth: float = 0.0  # to the user, as a partial mend; 0 unless each of its edits mended a case
    sure: bool = False  # its last edit is probably right, so it does not wait to be opened
    parent: Node | None = None
    step: float = 0.0  # what its last edit added to the offset, before any reward for progress
    fitness: Fitness | None = None  # once it has been traced
    observation: Observation | None = None
    behaviours: dict[int, int] = field(default_factory=dict)  # how many children gave each
    led: set[int] = field(default_factory=set)  # those for which a child that answers an error has gone ahead


@dataclass(eq=False)
class Lane:
    """One stream of candidates for a node. A node waits to be traced or opened in a lane with none."""

    node: Node
    stream: Stream | None = None
    to_trace: bool = False
    turn: int = 0  # within a round, lanes are drawn on in this order
    chance: int = 0
    size: float = FIRST_SLICE
    stopped: Stream = field(default_factory=Stream)  # candidates that wait for their next chance
    retries: Lane | None = None  # the lane of those

    @property
    def offset(self) -> float:
        return self.node.offset - self.node.lead * (not self.stream or self.stream.answers)

    @property
    def priority(self) -> float:
        waiting = SURE_OPENING_COST if self.node.sure else TRACING_COST if self.to_trace else OPENING_COST
        return self.offset + (self.stream.peek() if self.stream else waiting)

    def next_slice(self, effort: float, horizon: float) -> list[Entry]:
        """`horizon` is the dearest priority that the round is for."""
        assert self.stream is not None
        ceiling = self.stream.peek() + SLICE_WIDTH
        if effort >= SLOW_EFFORT:
            ceiling = min(ceiling, max(horizon - self.offset, self.stream.peek()))
        elif self.size == FIRST_SLICE and not self.chance:  # one request settles most repairs
            ceiling = max(ceiling, EXTENDED_BELOW)
        least = SMALLEST_RETRIED_SLICE if self.chance > 1 else SMALLEST_SLICE
        if SLOW_EFFORT <= effort < UNSHARED_EFFORT and not self.chance:
            least = min(int(SMALLEST_SLICE * self.size / FIRST_SLICE), SHARED_SLICE)
        entries = self.stream.take(max(int(self.size / effort), least), ceiling)
        if entries:
            self.size = min(self.size * GROWTH, LARGEST_SLICE)
        return sorted(entries, key=lambda entry: entry.cost)

    def retry(self, stopped: Iterable[tuple[Entry, Verdict]], hopeful: set[Candidate]) -> Lane:
        """The lane of the next chance, with looser limits, to which these candidates are added."""
        assert self.stream is not None
        chance = self.chance + 1
        self.stopped.extended_below, self.stopped.answers = self.stream.extended_below, self.stream.answers
        for entry, verdict in stopped:
            priority = entry.cost + CHANCE_COSTS[chance] - CLEARED_REWARD * chance * bool(verdict.cleared)
            if (verdict.cleared and verdict.fixed > 0) or entry.candidate in hopeful:
                hopeful.add(entry.candidate)
                priority = HOPEFUL_SHARE * entry.cost + HOPEFUL_COSTS[chance]
            self.stopped.put(entry, priority)
        self.retries = self.retries or Lane(self.node, self.stopped, chance=chance)
        return self.retries


class Lanes:
    def __init__(self) -> None:
        self._heap: list[tuple[float, int, Lane]] = []
        self._order = itertools.count()

    def __iter__(self) -> Iterator[Lane]:
        return (lane for _, _, lane in sorted(self._heap))

    @property
    def frontier(self) -> float:
        """The priority of what would be tried next."""
        return self._heap[0][0] if self._heap else math.inf

    def put(self, lane: Lane) -> None:
        if lane.priority < math.inf:
            heapq.heappush(self._heap, (lane.priority, next(self._order), lane))

    def take(self, room: float, edits: int | None = None) -> list[Lane]:
        """The likeliest lanes, as far as they fit in a round. With `edits`, only of variants with so many."""
        heap, others = self._heap, []
        if edits is not None:
            others = [each for each in heap if len(each[2].node.variant.steps) != edits]
            heap = sorted(each for each in heap if len(each[2].node.variant.steps) == edits)
        ceiling = heap[0][0] + ROUND_WIDTH if heap else math.inf
        taken: list[Lane] = []
        while heap and room > 0 and heap[0][0] <= ceiling:
            taken.append(heapq.heappop(heap)[2])
            room -= TRACE_ROOM if taken[-1].to_trace else 1
        if edits is not None:
            self._heap = heap + others
            heapq.heapify(self._heap)
        return taken

    def at_full_cost(self) -> None:
        """A partial mend has a head start only until there is a whole one, with which it must compete."""
        lanes = [lane for _, _, lane in self._heap]
        self._heap = []
        for lane in lanes:
            lane.node.offset, lane.node.lead = max(lane.node.offset, lane.node.cost), 0.0
            self.put(lane)

    def drop(self, unwanted: Callable[[Lane], bool]) -> None:
        self._heap = [each for each in self._heap if not unwanted(each[2])]
        heapq.heapify(self._heap)
