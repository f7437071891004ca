"""A best-first search over edits, and over edits of the variants that partly mend the program."""

from __future__ import annotations

import heapq
import itertools
import math
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from progfix.core.clock import Clock
from progfix.core.observation import Observation
from progfix.core.results import Effort, RankedLine
from progfix.core.suite import LAST_CHANCE, Suite, Verdict
from progfix.core.variant import Candidate, Variant
from progfix.propose.mutators import Entry, Queue, Supply
from progfix.propose.pairs import Pairs
from progfix.propose.synthesis import Synthesis
from progfix.suites.casefile.suite import CaseSuite
from progfix.worker.wire import LIMIT, MERGED, PASSED, RULED_OUT, RUN, WRONG

# Priorities are costs: minus the log of a probability, roughly.
FIRST_SLICE, LARGEST_SLICE, SMALLEST_SLICE = 260, 2400, 12  # candidates, at an effort of 1
SLICE_WIDTH = 3.0  # a slice holds nothing dearer than its first entry by more than this
ROUND_SLICES = 6  # at most; the edits of one are generated while workers try the one before
SURVEYED_BELOW = 8.5  # dearer edits are only asked whether they pass everything
NEUTRAL_BELOW = 2.3  # an edit this likely is built on even if it changes no result
MOST_EDITS = 6
CHILDREN_PER_SLICE = 12
CHILD_SAMPLE = 24
MOST_OPEN = 80  # variants whose edits are held at once; each takes about a megabyte
SHOWN_COST = 0.08  # of two partial mends that fix about as many cases, the user sees the likelier
# A partial mend carries over part of its cost, less a reward for its share of the missing fitness.
COST_CARRIED, STEP_COST, GAIN_REWARD, LOSS_COST = 0.6, 2.2, 5.0, 2.5
OPENING_COST = 5.5  # observing a variant and generating its edits takes as long as many candidates
PAIR_COST, SYNTHESIS_COST = 1.5, 8.0
CHANCE_COSTS = (0.0, 2.5, 7.0, 12.0)
CLEARED_REWARD = 2.2  # per chance, for a candidate that passed some case before it met its limit
# One that mended a failing case and failed none is probably right, and only slower than the fault.
HOPEFUL_SHARE, HOPEFUL_COSTS = 0.5, (0.0, 0.5, 1.5, 4.0)
UNDECIDED_COST = 2.0  # of building on it before it has had its chances

Ranker = Callable[[Observation], Sequence[RankedLine]]


@dataclass(frozen=True)
class Finding:
    """A variant that passes every case."""

    variant: Variant
    cost: float


@dataclass(eq=False)
class Node:
    """A variant whose edits are being tried."""

    variant: Variant
    cost: float = 0.0  # of the edits that made it
    offset: float = 0.0  # what they add to the priority of further edits
    worth: float = 0.0  # to the user, as a partial mend; 0 unless each of its edits mended a case
    observation: Observation | None = None
    behaviours: dict[int, int] = field(default_factory=dict)  # how many children gave each


@dataclass(eq=False)
class Lane:
    """One stream of candidates for a node. It has no queue until the node is opened."""

    node: Node
    queue: Queue | None = None
    surcharge: float = 0.0
    chance: int = 0
    size: float = FIRST_SLICE
    retries: Lane | None = None
    waiting: bool = False

    @property
    def priority(self) -> float:
        return self.node.offset + self.surcharge + (self.queue.peek() if self.queue else OPENING_COST)


class Search:
    def __init__(
        self,
        suite: Suite,
        root: Observation,
        rank: Ranker,
        clock: Clock,
        allowed: Mapping[str, set[int]] | None = None,
        reference: str = "",
    ) -> None:
        self._suite, self._rank, self._clock = suite, rank, clock
        self._allowed, self._reference = allowed, reference
        self.passing: list[Finding] = []
        self.partial: Variant | None = None
        self._best_worth = 0.0
        self.spent = 0.0  # candidates decided, weighted by effort
        self._counts: Counter[str] = Counter()
        self._before_fix: int | None = None
        self._supplies: dict[Node, Supply] = {}
        self._known: set[tuple[str, ...]] = {tuple(root.variant.texts.values())}
        self._passed: set[tuple[str, ...]] = set()
        self._hopeful: set[Candidate] = set()
        self._lanes: list[tuple[float, int, Lane]] = []
        self._order, self._rounds = itertools.count(), 0
        self._root = Node(root.variant, observation=root)
        self._singles: list[Entry] | None = []
        self._queue(Lane(self._root))

    @property
    def frontier(self) -> float:
        """The priority of what would be tried next."""
        return self._lanes[0][0] if self._lanes else math.inf

    @property
    def effort(self) -> Effort:
        ruled_out = self._counts[RULED_OUT] + sum(supply.ruled_out for supply in self._supplies.values())
        return Effort(self._counts[RUN], self._counts[MERGED], ruled_out, self._before_fix)

    @property
    def skipped(self) -> dict[str, str]:
        return self._supplies[self._root].skipped if self._root in self._supplies else {}

    def advance(self) -> bool:
        """Try the next few slices. What is tried depends on no clock and no worker count."""
        self._clock.check()
        self._rounds += 1
        lanes: list[Lane] = []
        ceiling = self.frontier + 1.0
        while self._lanes and len(lanes) < min(max(self._rounds - 2, 1), ROUND_SLICES):
            if self.frontier > ceiling:
                break
            lanes.append(heapq.heappop(self._lanes)[2])
        for lane in lanes:
            lane.node.observation = lane.node.observation or self._suite.observe(
                lane.node.variant, CHILD_SAMPLE
            )
        lanes.sort(key=lambda lane: isinstance(lane.queue, Synthesis))  # it waits for workers
        started = [each for lane in lanes for each in self._start(lane)]
        for lane in lanes:
            lane.waiting = False
            self._queue(lane)
        for lane, entries, verdicts in started:
            self._digest(lane, entries, verdicts)
        if len(self._supplies) > MOST_OPEN:
            self._give_up_worst()
        return bool(lanes)

    def _give_up_worst(self) -> None:
        """Keep memory flat in a long search, by dropping the variants whose turn is furthest off."""
        ahead = dict.fromkeys(lane.node for _, _, lane in sorted(self._lanes) if lane.node in self._supplies)
        for node in self._supplies.keys() - {self._root, *itertools.islice(ahead, MOST_OPEN * 3 // 4)}:
            self._counts[RULED_OUT] += self._supplies.pop(node).ruled_out
            node.observation = None
        self._lanes = sorted(each for each in self._lanes if each[2].node.observation or not each[2].queue)

    def _queue(self, lane: Lane) -> None:
        if not lane.waiting and lane.priority < math.inf:
            lane.waiting = True
            heapq.heappush(self._lanes, (lane.priority, next(self._order), lane))

    def _start(self, lane: Lane) -> Iterator[tuple[Lane, list[Entry], Iterator[Verdict]]]:
        observation = lane.node.observation
        assert observation is not None
        queue = lane.queue = lane.queue or self._open(lane.node, observation)
        effort = self._suite.effort(observation) * 8**lane.chance
        width = math.inf if lane.size == FIRST_SLICE and not lane.chance else SLICE_WIDTH
        least = 2 if lane.chance > 1 else SMALLEST_SLICE
        entries = queue.take(max(int(lane.size / effort), least), queue.peek() + width)
        lane.size = min(lane.size * 1.8, LARGEST_SLICE)
        self.spent += len(entries) * effort
        if lane.node is self._root and isinstance(queue, Supply) and self._singles is not None:
            self._singles += entries
            if queue.peek() > SURVEYED_BELOW - 2:
                self._queue(Lane(self._root, Pairs(self._singles, observation.variant.texts), PAIR_COST))
                self._singles = None
        extendable = (
            len(lane.node.variant.steps) + 1 < MOST_EDITS and lane.chance < 2 and not isinstance(queue, Pairs)
        )
        dearest = SURVEYED_BELOW + 4 * isinstance(queue, Synthesis)
        cut = sum(entry.cost < dearest for entry in entries) if extendable else 0
        entries.sort(key=lambda entry: entry.cost)
        for survey, part in ((True, entries[:cut]), (False, entries[cut:])):
            if part:
                candidates = [entry.candidate for entry in part]
                yield lane, part, self._suite.validate(observation, candidates, survey, lane.chance)

    def _open(self, node: Node, observation: Observation) -> Queue:
        if not observation.failing:
            return Queue()
        supply = Supply(
            observation, self._rank(observation), self._allowed, self._reference, self._clock.check
        )
        self._supplies[node] = supply
        if isinstance(self._suite, CaseSuite):
            self._queue(Lane(node, Synthesis(self._suite, supply, SYNTHESIS_COST)))
        return supply

    def _digest(self, lane: Lane, entries: list[Entry], verdicts: Iterator[Verdict]) -> None:
        node, promising = lane.node, []
        for entry, verdict in zip(entries, verdicts, strict=True):
            self._counts[verdict.how] += not lane.chance
            if verdict.status == PASSED:
                self._before_fix = self._before_fix or self._counts.total()
                if variant := _new_variant(node, entry, self._passed):
                    self.passing.append(Finding(variant, node.cost + entry.cost))
                continue
            if verdict.status == LIMIT and lane.chance < LAST_CHANCE:
                self._retry(lane, entry, verdict)
            if verdict.behaviour or (verdict.status == WRONG and entry.candidate.edit.cost < NEUTRAL_BELOW):
                promising.append((self._offset(node, entry, verdict), entry, verdict))
        if lane.retries:
            self._queue(lane.retries)
        promising.sort(key=lambda each: each[0])
        children = 0
        for offset, entry, verdict in promising:
            # Edits with the same results mostly lead to the same places, so each further one costs more.
            twins = node.behaviours.get(verdict.behaviour, 0)
            if (
                children < CHILDREN_PER_SLICE
                and twins < 3
                and (variant := _new_variant(node, entry, self._known))
            ):
                node.behaviours[verdict.behaviour], children = twins + 1, children + 1
                child = Node(variant, node.cost + entry.cost, offset + 1.2 * twins)
                self._queue(Lane(child))
                if verdict.fixed > 0 and (node.worth > 0 or node is self._root):
                    child.worth = node.worth + verdict.fixed * max(1 - SHOWN_COST * entry.cost, 0.1)
                    if child.worth > self._best_worth:
                        self.partial, self._best_worth = variant, child.worth

    def _offset(self, node: Node, entry: Entry, verdict: Verdict) -> float:
        assert node.observation is not None
        missing = sum(1 - each.fitness for each in node.observation.failing[:10])
        share = max(min(verdict.gain / missing, 1.0), -1.0)
        worth = GAIN_REWARD * math.sqrt(share) if share > 0 else LOSS_COST * share
        worth -= UNDECIDED_COST * (verdict.status == LIMIT and verdict.fixed > 0)
        return node.offset + max(COST_CARRIED * entry.cost + STEP_COST - worth, 0.3)

    def _retry(self, lane: Lane, entry: Entry, verdict: Verdict) -> None:
        chance = lane.chance + 1
        lane.retries = lane.retries or Lane(lane.node, Queue(), lane.surcharge, chance)
        assert lane.retries.queue is not None
        priority = entry.cost + CHANCE_COSTS[chance] - CLEARED_REWARD * chance * bool(verdict.cleared)
        if (verdict.cleared and verdict.fixed > 0) or entry.candidate in self._hopeful:
            self._hopeful.add(entry.candidate)
            priority = HOPEFUL_SHARE * entry.cost + HOPEFUL_COSTS[chance]
        lane.retries.queue.put(entry, priority)
        if lane.retries.waiting and lane.retries.queue.peek() == priority:
            self._lanes = [each for each in self._lanes if each[2] is not lane.retries]
            heapq.heapify(self._lanes)
            lane.retries.waiting = False


def _new_variant(node: Node, entry: Entry, known: set[tuple[str, ...]]) -> Variant | None:
    variant = node.variant
    for step in entry.steps or (entry.candidate,):
        variant = variant.after(step)
    key = tuple(variant.texts.values())
    if key in known:
        return None
    known.add(key)
    return variant
