"""A best-first search over edits, and over edits of the variants that partly mend the program."""

from __future__ import annotations

import itertools
import math
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from progfix.core.observation import Observation
from progfix.core.results import Effort
from progfix.core.source import Context, Entry
from progfix.core.suite import LAST_CHANCE, Verdict
from progfix.core.variant import Variant
from progfix.search.lanes import CHANCE_EFFORT, Lane, Lanes, Node
from progfix.search.partial import PartialMends, new_variant
from progfix.search.retries import Retries
from progfix.search.setting import Setting
from progfix.worker.wire import LIMIT, MERGED, PASSED, RULED_OUT, RUN

ROUND_SLICES = 6  # at most; the edits of one are generated while workers try the one before
SINGLE_ROUNDS = 3  # the first rounds have one slice each, since most repairs end within them
ROUND_WIDTH = 1.0  # lanes whose priorities lie this close share a round
MOST_EDITS = 6  # a longer patch is a rewrite, not the undoing of slips
CHILD_SAMPLE = 24  # cases traced for a partial mend: enough to rank its lines
MOST_OPEN, KEPT_OPEN = 80, 60  # variants whose edits are held at once; each takes about a megabyte


@dataclass(frozen=True)
class Finding:
    """A variant that passes every case."""

    variant: Variant
    cost: float


@dataclass(frozen=True)
class Slice:
    """Candidates that the workers have started on."""

    lane: Lane
    entries: list[Entry]
    verdicts: Iterator[Verdict]


class Search:
    def __init__(self, setting: Setting, root: Observation) -> None:
        self._setting, self._suite = setting, setting.suite
        self.passing: list[Finding] = []
        self.mends = PartialMends(root.variant)
        self.spent = 0.0  # candidates decided, weighted by effort
        self._counts: Counter[str] = Counter()
        self._before_fix: int | None = None
        self._passed: set[tuple[str, ...]] = set()
        self._open: dict[Node, Context] = {}
        self._lanes, self._retries, self._rounds = Lanes(), Retries(), 0
        self._root = Node(root.variant)
        self._open_node(self._root, root)

    @property
    def frontier(self) -> float:
        return self._lanes.frontier

    @property
    def effort(self) -> Effort:
        ruled_out = self._counts[RULED_OUT] + sum(context.ruled_out for context in self._open.values())
        return Effort(self._counts[RUN], self._counts[MERGED], ruled_out, self._before_fix)

    @property
    def notes(self) -> list[str]:
        return self._open[self._root].notes

    def advance(self) -> bool:
        """Try the next few slices. What is tried depends on no clock and no worker count."""
        self._setting.clock.check()
        lanes = self._due()
        started = [each for lane in lanes for each in self._start(lane)]
        self._rounds += bool(started)
        for lane in lanes:
            self._lanes.put(lane)
        for each in started:
            self._digest(each)
        if len(self._open) > MOST_OPEN:
            self._give_up_worst()
        return bool(started) or self.frontier < math.inf

    def _due(self) -> list[Lane]:
        """The lanes of the next round. A node whose turn has come is opened, and its best lane goes."""
        count, ceiling = (
            min(max(self._rounds + 2 - SINGLE_ROUNDS, 1), ROUND_SLICES),
            self.frontier + ROUND_WIDTH,
        )
        due: list[Lane] = []
        while len(due) < count and self.frontier <= ceiling < math.inf:
            due.append(self._lanes.pop())
        for node in [lane.node for lane in due if not lane.stream]:
            due += self._open_node(node, self._suite.observe(node.variant, CHILD_SAMPLE))
        return sorted((lane for lane in due if lane.stream), key=lambda lane: lane.turn)

    def _open_node(self, node: Node, observation: Observation) -> list[Lane]:
        """Queue a lane for each source. Those of a partial mend that are already due are returned."""
        context = node.context = self._open[node] = self._setting.context(observation)
        streams = (source(context) for source in self._setting.sources if observation.failing)
        lanes = [Lane(node, stream, turn) for turn, stream in enumerate(streams) if stream]
        first = min((lane.priority for lane in lanes), default=0.0)
        due = [lane for lane in lanes if lane.priority == first and node is not self._root]
        for lane in lanes:
            if lane not in due:
                self._lanes.put(lane)
        return due

    def _start(self, lane: Lane) -> Iterator[Slice]:
        context = self._open[lane.node]
        assert lane.stream is not None
        effort = self._suite.effort(context.observation) * CHANCE_EFFORT**lane.chance
        entries = [each for each in lane.next_slice(effort) if self._is_allowed(each)]
        self.spent += len(entries) * effort
        if context.unpatched and not lane.chance and lane.stream.extended_below:
            context.tried += entries
        extendable = len(lane.node.variant.steps) + 1 < MOST_EDITS and lane.chance < 2
        cut = sum(entry.cost < lane.stream.extended_below for entry in entries) if extendable else 0
        for survey, part in ((True, entries[:cut]), (False, entries[cut:])):
            if part:
                candidates = [entry.candidate for entry in part]
                yield Slice(
                    lane, part, self._suite.validate(context.observation, candidates, survey, lane.chance)
                )

    def _is_allowed(self, entry: Entry) -> bool:
        return self._setting.allowed is None or all(
            self._setting.allows(step.file, step.edit.line) for step in entry.steps or (entry.candidate,)
        )

    def _digest(self, started: Slice) -> None:
        lane, node = started.lane, started.lane.node
        failed, stopped = [], []
        for entry, verdict in zip(started.entries, started.verdicts, strict=True):
            self._counts[verdict.how] += not lane.chance
            if verdict.status != PASSED:
                failed.append((entry, verdict))
                stopped += [(entry, verdict)] * (verdict.status == LIMIT and lane.chance < LAST_CHANCE)
            elif variant := new_variant(node, entry, self._passed):
                self._before_fix = self._before_fix or self._counts.total()
                self.passing.append(Finding(variant, node.cost + entry.cost))
        if stopped:
            retries = self._retries.add(lane, stopped)
            self._lanes.drop(lambda each: each is retries)
            self._lanes.put(retries)
        for child in self.mends.children(node, failed):
            self._lanes.put(Lane(child))

    def _give_up_worst(self) -> None:
        """Keep memory flat in a long search, by dropping the variants whose turn is furthest off."""
        ahead = dict.fromkeys(lane.node for lane in self._lanes if lane.node in self._open)
        for node in self._open.keys() - {self._root, *itertools.islice(ahead, KEPT_OPEN)}:
            self._counts[RULED_OUT] += self._open.pop(node).ruled_out
            node.context = None
        self._lanes.drop(lambda lane: bool(lane.stream) and lane.node not in self._open)
