"""Weigh the patches that pass, and rank them."""

from __future__ import annotations

import contextlib
import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

from progfix.assess import bypassing
from progfix.assess.dynamic_checks import REFUTED, CaseTrial, Trial, behaviour
from progfix.assess.model import Sign, kind_of, shipped
from progfix.assess.recorded import RecordedTrial, contradicts
from progfix.assess.review import REASONS, is_within, review
from progfix.assess.stale import Undoing, undoing
from progfix.assess.trimming import trimmed
from progfix.core.case import Case
from progfix.core.errors import OutOfTime
from progfix.core.observation import Observation, Outcome
from progfix.core.results import Progress, ProgressPoint
from progfix.core.suite import Replays, Suite, Unreplayable
from progfix.core.variant import Variant
from progfix.localise.progress import measure
from progfix.search.loop import Finding

WEIGHED_AT_ONCE = 8  # the cheapest new findings; dearer ones wait until these look bad
WEIGHED_WITHIN, WITHIN_UNDER_PYTEST = 5.0, 3.5  # of the best score so far; pytest's take longer to weigh
WEIGHINGS = 3  # in one round of the search, which must go on too
FITTED_STEPS = 3000  # under pytest, a fit through longer runs says too little to trace each patch for it
PROGRESS_SAMPLE = 24  # cases: enough for a fit
# Each closer look takes about as long as an easy repair.
CLOSER_LOOKS, AIMED_INPUTS, AIMING_ROUNDS = 2, 30, 3


@dataclass(eq=False)
class Rival:
    finding: Finding
    read: Sequence[Sign] = ()  # the signs in its text
    run: Sequence[Sign] = ()  # and those of its outcomes
    outcomes: Sequence[Outcome] = ()  # on the trial's inputs
    behaviour: tuple[object, ...] = ()
    is_shown: bool = False  # its behaviour shows what it changes, so that others can be alike
    score: float = 0.0  # lower is likelier
    undoing: Undoing | None = None
    # These two are known once it has been traced.
    progress: Progress | None = field(default=None, repr=False)
    bypassed: int | None = None

    @property
    def variant(self) -> Variant:
        return self.finding.variant

    @property
    def signs(self) -> list[Sign]:
        return [*self.read, *self.run]

    @property
    def text(self) -> str:
        """The patched program, where there is only one file."""
        return next(iter(self.variant.texts.values()))

    @property
    def finishes(self) -> bool:
        """Whether it only finishes the user's change, which is meant to send the run another way."""
        return all(REASONS.get(edit.family, ("",))[0] == "finishes" for edit in self.variant.slips)

    def is_like(self, other: Rival) -> bool:
        """Whether they were seen to make the same change to the results."""
        return self is other or (self.is_shown and self.behaviour == other.behaviour)


class Rivals:
    def __init__(self, suite: Suite, root: Observation, seed: int, records: bool = True) -> None:
        self._suite, self.root, self._seed = suite, root, seed
        self.model = shipped(kind_of(root))
        self._records = records
        self._has_recorded = False
        self._weighed: set[Finding] = set()
        self._keys: set[object] = set()
        self._aimed: list[Case] = []
        self._examined: list[Rival] = []
        self.ranked: list[Rival] = []  # the likeliest first

    @cached_property
    def trial(self) -> Trial | None:
        return CaseTrial(calls, self.root, self._seed) if (calls := self._suite.calls) else None

    @cached_property
    def replays(self) -> Replays | None:
        return self._suite.replays() if self._records else None

    def weigh(self, findings: Sequence[Finding]) -> None:
        """Weigh those of the findings that are new and could be the best."""
        within = WITHIN_UNDER_PYTEST if self.root.of_tests else WEIGHED_WITHIN
        for _ in range(WEIGHINGS):
            bar = self.ranked[0].score + within if self.ranked else math.inf
            waiting = [each for each in findings if each not in self._weighed and each.cost < bar]
            due = sorted(waiting, key=lambda each: each.cost)[:WEIGHED_AT_ONCE]
            due = [each for each in due if each.cost < due[0].cost + within]
            if not due:
                return
            self._weigh([trimmed(self._suite, self.root, each) for each in due])
            self._weighed.update(due)

    def weigh_in_haste(self, findings: Sequence[Finding]) -> None:
        """With no time left for a trial, take the findings at their cost, and trim the first if it allows."""
        if self.ranked:
            return
        self.trial, self._has_recorded = None, True
        due = sorted(findings, key=lambda each: each.cost)[:WEIGHED_AT_ONCE]
        try:
            due[:1] = [trimmed(self._suite, self.root, each) for each in due[:1]]
        except OutOfTime:
            self._suite.abandon()
        self._weigh(due)

    def look_closer(self, rival: Rival) -> None:
        """Add inputs aimed at the branches and edges of this patch, and weigh every rival again."""
        is_due = rival not in self._examined and len(self._examined) < CLOSER_LOOKS
        if not (is_due and isinstance(self.trial, CaseTrial) and self.trial.inputs):
            return
        from progfix.inputs.exploring import explore

        calls = self.trial.calls
        self._examined.append(rival)
        self._aimed += explore(calls, rival.text, AIMED_INPUTS, self._seed + 1, AIMING_ROUNDS)
        self._try(CaseTrial(calls, self.root, self._seed, self._aimed), self.ranked, [])

    def _weigh(self, findings: list[Finding]) -> None:
        new = {each.variant.key: each for each in findings}
        unseen = [each for key, each in new.items() if key not in self._keys]
        fresh = [
            Rival(each, signs, undoing=undoing(self.root, each.variant))
            for each, signs in zip(unseen, review(self.root, unseen), strict=True)
        ]
        texts = [each.variant.texts for each in unseen if not each.variant.puts_back]
        self.ranked = [each for each in self.ranked if each.variant.texts not in texts]
        if self.replays:
            self._try_recorded(self.replays, fresh)
        else:
            self._try(self.trial, fresh, self.ranked)
        self._keys.update(new)

    def _try_recorded(self, replays: Replays, fresh: list[Rival]) -> None:
        """The trial is made for the first patch that passes, and given up for good if it fails any rival."""
        if replays.answers:
            fresh = [each for each in fresh if not contradicts(replays, each.variant)]
        if not fresh:
            return
        rivals, trial, is_first = [*self.ranked, *fresh], self.trial, not self._has_recorded
        self._has_recorded = True
        with contextlib.suppress(Unreplayable):
            if is_first:
                trial = RecordedTrial(replays, self.root, fresh[0].variant, self._seed)
            self._try(trial, fresh, self.ranked)
            if not trial or self.root.reference or min(rivals, key=lambda each: each.score).is_shown:
                return
        self._try(None, rivals, [])

    def _try(self, trial: Trial | None, fresh: list[Rival], tried: list[Rival]) -> None:
        """Nothing changes until every run has ended, since the time may run out."""
        started = [trial.start(rival.variant) if trial else iter(()) for rival in fresh]
        runs = [list(run) for run in started]
        for rival, run in zip(fresh, runs, strict=True):
            rival.outcomes, rival.behaviour = run, tuple(map(behaviour, run))
            rival.is_shown = bool(trial and trial.shows(rival.behaviour))
        self.trial, runs = trial, [list(each.outcomes) for each in tried + fresh]
        for rival in tried + fresh:
            rival.run = list(trial.signs(rival.outcomes, runs)) if trial else []
        self.rank([each for each in tried + fresh if all(sign.kind != REFUTED for sign in each.run)])

    def support(self, rival: Rival) -> float:
        """The share of belief, among the rivals, that goes to this one's behaviour."""
        least = min(each.score for each in self.ranked)
        weights = {each: math.exp(least - each.score) for each in self.ranked}
        return sum(weight for each, weight in weights.items() if each.is_like(rival)) / sum(weights.values())

    def progress(self, rival: Rival) -> Progress:
        if rival.progress is not None:
            return rival.progress
        if (before := measure(self.root)).measure == "reach":
            points = (ProgressPoint(each.file, each.line, 1.0) for each in before.points)
            rival.progress = Progress(tuple(points), "reach")  # every test gets to its end
        elif before.measure == "agreement":
            rival.progress = Progress((), "agreement")  # a right patch too parts where the change means to
        elif self.root.of_tests and sum(each.steps for each in self.root.outcomes) > FITTED_STEPS:
            rival.progress = Progress((), "reach")
        else:
            traced = self._suite.observe(rival.variant, PROGRESS_SAMPLE)
            rival.progress, rival.bypassed = measure(traced), bypassing.bypassed(self.root, traced)
        return rival.progress

    def trace(self, rival: Rival) -> None:
        """Learn what only a trace of the patch can show. That can only lower the confidence in it."""
        self.progress(rival)
        is_due = rival.bypassed is None and not (is_within(self.root, rival.variant) or rival.finishes)
        if is_due and any(bypassing.expected_again(self.root).values()):
            rival.bypassed = bypassing.bypassed(self.root, self._suite.observe(rival.variant, 0))

    def dismiss(self, *rivals: Rival) -> None:
        self.rank([each for each in self.ranked if each not in rivals])

    def rank(self, rivals: list[Rival]) -> None:
        for rival in rivals:
            rival.score = rival.finding.cost + self.model.cost(rival.signs)
        self.ranked = rivals
        self.ranked = sorted(rivals, key=lambda each: (-round(self.support(each), 9), each.score))
