"""A best-first search over edits, and over edits of the variants that partly mend the program."""

import itertools
import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from progfix.core.observation import Observation
from progfix.core.results import Effort
from progfix.core.source import Context, Entry
from progfix.core.suite import LAST_CHANCE, Verdict
from progfix.core.variant import Candidate, Variant
from progfix.localise.causes import causes
from progfix.search.fitness import Fitness
from progfix.search.lanes import CHANCE_EFFORT, OPENING_COST, ROUND_WIDTH, SLOW_EFFORT, Lane, Lanes, Node
from progfix.search.partial import PartialMends, new_variant, reweigh
from progfix.search.setting import Setting
from progfix.worker.wire import LIMIT, MERGED, PASSED, RULED_OUT, RUN

ROUND_SLICES = 6  # at most; the edits of one are generated while workers try the one before
SINGLE_ROUNDS = 3  # the first rounds have one slice each, since most repairs end within them
KEPT_WITHIN = 2.0  # of the frontier: a traced variant this near its turn keeps its traces
# Overlapping rounds delay each partial mend by one, which only a long search of quick candidates repays.
OVERLAP_FROM = 7
# Chains of partial mends may all lead astray. So at least these shares of the candidates edit the
# program itself, and the variants with one edit.
SHALLOW_SHARES = (0.15, 0.3)
SLOW_SHARES = (0.5,)  # under pytest, where several edits for one failure are seldom trusted
MOST_EDITS = 6  # a longer patch is a rewrite, not the undoing of slips
MOST_ANSWERS = 40  # edits beyond those, each of which answers an error of its own
CHILD_SAMPLE = 24  # cases traced for a partial mend: enough to rank its lines
MOST_OPEN, KEPT_OPEN = 80, 60  # variants whose edits are held at once; each takes about a megabyte


@dataclass(frozen=True, eq=False)
class Finding:
    """A variant that passes every case."""

    variant: Variant
    cost: float


class Part(NamedTuple):
    """Candidates that were drawn from one lane."""

    lane: Lane
    entries: list[Entry]
    survey: bool


class Round(NamedTuple):
    """What the workers have started on."""

    untraced: list[Node]
    traces: Iterator[Observation]
    slices: list[tuple[Part, Iterator[Verdict]]]


class Search:
    def __init__(self, setting: Setting, root: Observation) -> None:
        self._setting, self._suite = setting, setting.suite
        self.passing: list[Finding] = []
        self.mends = PartialMends(root.variant)
        self.spent = 0.0  # candidates decided, weighted by effort
        self._counts: Counter[str] = Counter()
        self._before_fix: int | None = None
        self._passed: set[object] = set()
        self._open: dict[Node, Context] = {}
        self._lanes, self._rounds = Lanes(), 0
        self._hopeful: set[Candidate] = set()
        self._by_progress = "progress" not in setting.options.without
        self._shallow_spent: defaultdict[int, float] = defaultdict(float)  # by the number of edits
        self._running: list[Round] = []
        self._slow = self._suite.effort(root) >= SLOW_EFFORT
        self._shares = SHALLOW_SHARES if not self._slow else SLOW_SHARES if len(causes(root)) < 2 else ()
        self._root = Node(root.variant, observation=root)
        self._open_node(self._root)

    @property
    def frontier(self) -> float:
        return self._lanes.frontier

    @property
    def is_futile(self) -> bool:
        return any(context.is_futile for context in self._open.values())

    @property
    def effort(self) -> Effort:
        ruled_out = self._counts[RULED_OUT] + sum(context.ruled_out for context in self._open.values())
        return Effort(self._counts[RUN], self._counts[MERGED], ruled_out, self._before_fix)

    def advance(self) -> bool:
        """Try the next few slices. What is tried depends on no clock and no worker count."""
        self._setting.clock.check()
        horizon, due = self.frontier + ROUND_WIDTH, self._due()
        self._running.append(self._begin(due, horizon))
        # In a long search of quick candidates, workers try one round while the next is generated.
        overlapping = self._is_long and self.frontier < math.inf
        while len(self._running) > overlapping:
            self._finish(self._running.pop(0))
        if len(self._open) > MOST_OPEN:
            self._give_up_worst()
        return bool(due) or self.frontier < math.inf

    @property
    def _is_long(self) -> bool:
        return self._rounds > OVERLAP_FROM and not self._slow

    def _begin(self, due: list[Lane], horizon: float) -> Round:
        untraced = [lane.node for lane in due if lane.to_trace]
        traces = self._suite.observe_each([node.variant for node in untraced], CHILD_SAMPLE)
        lanes: list[Lane] = []
        for lane in due:
            if not lane.to_trace:
                lanes += [lane] if lane.stream else self._open_node(lane.node)
        in_turn = sorted(lanes, key=lambda lane: lane.turn)
        parts = (each for lane in in_turn for each in self._draw(lane, horizon))
        # Quick candidates start while the next are written. Slow ones wait, to share the cost of a request.
        groups: Iterable[list[Part]] = ([each] for each in parts)
        if self._slow:
            alike: dict[object, list[Part]] = {}
            for each in parts:
                alike.setdefault((each.lane.node, each.lane.chance, each.survey), []).append(each)
            groups = alike.values()
        slices = [each for group in groups for each in self._start(group)]
        self._rounds += bool(slices)
        for lane in lanes:
            self._lanes.put(lane)
        return Round(untraced, traces, slices)

    def _finish(self, ended: Round) -> None:
        for node, observation in zip(ended.untraced, list(ended.traces), strict=True):
            reweigh(node, Fitness.of(observation))
            lane = Lane(node)
            node.observation = observation if lane.priority < self.frontier + KEPT_WITHIN else None
            self._lanes.put(lane)
        for part, verdicts in ended.slices:
            self._digest(part, verdicts)

    def _due(self) -> list[Lane]:
        """The likeliest lanes, or the likeliest with few edits if those have had less than their share."""
        room = ROUND_SLICES if self._slow else min(max(self._rounds + 2 - SINGLE_ROUNDS, 1), ROUND_SLICES)
        if self._rounds > OVERLAP_FROM:
            for edits, share in enumerate(self._shares):
                if self._shallow_spent[edits] < share * self.spent:
                    if due := self._lanes.take(room / 2, edits):
                        return due + self._lanes.take(room / 2)
        return self._lanes.take(room)

    def _open_node(self, node: Node) -> list[Lane]:
        """Queue a lane for each source. Those of a partial mend that are already due are returned."""
        observation = node.observation = node.observation or self._suite.observe(node.variant, CHILD_SAMPLE)
        if self._by_progress and not node.fitness:
            node.fitness = Fitness.of(observation)
        context = self._open[node] = self._setting.context(observation)
        streams = (source(context) for source in self._setting.sources if observation.failing)
        lanes = [Lane(node, stream, turn=turn) for turn, stream in enumerate(streams) if stream]
        soon = node.parent and not self._slow
        due = [lane for lane in lanes if soon and lane.priority <= node.offset + OPENING_COST]
        for lane in lanes:
            if lane not in due:
                self._lanes.put(lane)
        return due

    def _draw(self, lane: Lane, horizon: float) -> Iterator[Part]:
        context = self._open[lane.node]
        assert lane.stream is not None
        effort = self._suite.effort(context.observation) * CHANCE_EFFORT**lane.chance
        variant, due = lane.node.variant, filter(self._is_allowed, lane.next_slice(effort, horizon))
        entries = [each for each in due if not self._setting.refuses(variant, each.candidate)]
        self.spent += len(entries) * effort
        self._shallow_spent[len(variant.steps)] += len(entries) * effort
        if context.unpatched and not lane.chance and lane.stream.extended_below:
            context.tried += entries
        edits = len(variant.slips) - min(variant.answers, MOST_ANSWERS)
        extendable = edits + 1 < MOST_EDITS and lane.chance < 2
        dearest = lane.stream.extended_below
        if dearest and len(causes(context.observation)) > 1:
            dearest = math.inf  # no one edit is likely to pass, so each is worth only what it mends
        cut = sum(entry.cost < dearest for entry in entries) if extendable else 0
        for survey, part in ((True, entries[:cut]), (False, entries[cut:])):
            if part:
                yield Part(lane, part, survey)

    def _start(self, parts: list[Part]) -> list[tuple[Part, Iterator[Verdict]]]:
        lane, _, survey = parts[0]
        candidates = [entry.candidate for each in parts for entry in each.entries]
        verdicts = self._suite.validate(self._open[lane.node].observation, candidates, survey, lane.chance)
        return [(each, itertools.islice(verdicts, len(each.entries))) for each in parts]

    def _is_allowed(self, entry: Entry) -> bool:
        setting = self._setting
        return (setting.allowed is None and not setting.options.without) or all(
            setting.allows(step.file, step.edit.line) and step.edit.family not in setting.options.without
            for step in entry.steps or (entry.candidate,)
        )

    def _digest(self, part: Part, verdicts: Iterator[Verdict]) -> None:
        lane, node = part.lane, part.lane.node
        failed = []
        for entry, verdict in zip(part.entries, verdicts, strict=True):
            self._counts[verdict.how] += not lane.chance
            if verdict.status != PASSED:
                failed.append((entry, verdict))
            elif variant := new_variant(node, entry, self._passed):
                self._before_fix = self._before_fix or self._counts.total()
                self.passing.append(Finding(variant, node.cost + entry.cost))
        stopped = [(entry, verdict) for entry, verdict in failed if verdict.status == LIMIT]
        if stopped and lane.chance < LAST_CHANCE:
            retries = lane.retry(stopped, self._hopeful)
            self._lanes.drop(lambda each: each is retries)
            self._lanes.put(retries)
        # With a patch in hand, the search is only for its rivals, which take few edits.
        traced = node.fitness is not None and node.fitness.telling and not self.passing
        for child in self.mends.children(node, failed, traced):
            self._lanes.put(child)
        if self.passing and self._slow:
            self._lanes.at_full_cost()

    def _give_up_worst(self) -> None:
        """Keep memory flat in a long search, by dropping the variants whose turn is furthest off."""
        ahead = dict.fromkeys(lane.node for lane in self._lanes if lane.node in self._open)
        busy = (part.lane.node for running in self._running for part, _ in running.slices)
        for node in self._open.keys() - {self._root, *busy, *itertools.islice(ahead, KEPT_OPEN)}:
            self._counts[RULED_OUT] += self._open.pop(node).ruled_out
            node.observation = None
        self._lanes.drop(lambda lane: bool(lane.stream) and lane.node not in self._open)
