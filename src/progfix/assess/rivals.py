"""Rank the patches that pass, and say how likely the best is to be right."""

from __future__ import annotations

import contextlib
import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

from progfix.assess import bypassing, luck
from progfix.assess.dynamic_checks import REFUTED, CaseTrial, Trial, behaviour
from progfix.assess.stale import Undoing, undoing
from progfix.assess.static_checks import Doubt, static_doubts
from progfix.assess.trimming import trimmed
from progfix.core.case import Case
from progfix.core.observation import Observation, Outcome
from progfix.core.results import Progress, ProgressPoint
from progfix.core.suite import Replays, Suite, Unreplayable
from progfix.core.variant import Place
from progfix.localise.changed import just_written
from progfix.localise.progress import measure
from progfix.search.loop import Finding
from progfix_mutators import Edit

WEIGHED_AT_ONCE = 8  # the cheapest new findings; dearer ones wait until these look bad
WEIGHED_WITHIN, WITHIN_UNDER_PYTEST = 5.0, 3.5  # of the best score so far; pytest's take longer to weigh
WEIGHINGS = 3  # in one round of the search, which must go on too
EXTRA_EDIT_COST = 1.0  # two slips are rarer than one
# Some sources take the change for right, and bend the rest of the code to it. That is the less likely story
# where an edit within the change passes too.
STRAYING_COST = 1.5
TOKEN_COST, MOST_TOKENS = 0.35, 12  # so that one token in place of another halves the odds
USUAL_TOKENS = 2  # counted for a patch elsewhere: what a change left out may be of any size
FITTED_STEPS = 3000  # under pytest, a fit through longer runs says too little to trace each patch for it
PROGRESS_SAMPLE = 24  # cases: enough for a fit
# Each closer look takes about as long as an easy repair.
CLOSER_LOOKS, AIMED_INPUTS, AIMING_ROUNDS = 2, 30, 3


@dataclass(eq=False)
class Rival:
    finding: Finding
    outcomes: Sequence[Outcome] = ()  # on the trial's inputs
    static: tuple[Doubt, ...] = ()
    doubts: tuple[Doubt, ...] = ()
    behaviour: tuple[object, ...] = ()
    undoing: Undoing | None = None
    # These two are known where the failing tests run lines that were just written.
    within: bool | None = None  # it edits only those
    tokens: int = 0  # that it takes out or brings in; the best mend is near to what the user wrote
    # These two are known once it has been traced.
    progress: Progress | None = field(default=None, repr=False)
    bypassed: int | None = None

    @cached_property
    def slips(self) -> list[Edit]:
        """An edit for each mistake. Those that a source made together, for one reason, count as one."""
        steps = enumerate(self.finding.variant.steps)
        return list(
            {
                step.edit.why if step.tied or not step.edit.rule else index: step.edit
                for index, step in steps
            }.values()
        )

    @cached_property
    def places(self) -> set[Place]:
        return {(step.file, step.edit.line) for step in self.finding.variant.steps}

    @property
    def score(self) -> float:
        """Lower is likelier."""
        extra = EXTRA_EDIT_COST * (len(self.slips) - 1) + STRAYING_COST * (self.within is False)
        extra += TOKEN_COST * min(self.tokens, MOST_TOKENS)
        return self.finding.cost + extra + sum(doubt.cost for doubt in self.doubts)

    @property
    def text(self) -> str:
        """The patched program, where there is only one file."""
        return next(iter(self.finding.variant.texts.values()))


class Jury:
    def __init__(
        self,
        suite: Suite,
        root: Observation,
        seed: int,
        records: bool = True,
    ) -> None:
        self._suite, self.root, self._seed = suite, root, seed
        self._records = records
        self._has_recorded = False
        self._heard: set[Finding] = set()
        self._texts: set[tuple[str, ...]] = set()
        self._aimed: list[Case] = []
        self._examined: list[Rival] = []
        self.rivals: list[Rival] = []  # the likeliest first

    @cached_property
    def trial(self) -> Trial | None:
        return CaseTrial(calls, self.root, self._seed) if (calls := self._suite.calls) else None

    @cached_property
    def replays(self) -> Replays | None:
        return self._suite.replays() if self._records else None

    def hear(self, findings: Sequence[Finding]) -> None:
        """Weigh those of the findings that are new and could be the best."""
        within = WITHIN_UNDER_PYTEST if self.root.of_tests else WEIGHED_WITHIN
        for _ in range(WEIGHINGS):
            bar = self.rivals[0].score + within if self.rivals else math.inf
            waiting = sorted(
                (each for each in findings if each not in self._heard), key=lambda each: each.cost
            )
            due = [each for each in waiting[:WEIGHED_AT_ONCE] if each.cost < bar]
            due = [each for each in due if each.cost < due[0].cost + within]
            if not due:
                return
            self._weigh([trimmed(self._suite, self.root, each) for each in due])
            self._heard.update(due)

    def hear_in_haste(self, findings: Sequence[Finding]) -> None:
        """With no time left for a trial, take the findings at their cost."""
        if not self.rivals:
            self.trial, self._has_recorded = None, True
            self._weigh(sorted(findings, key=lambda each: each.cost)[:WEIGHED_AT_ONCE])

    def look_closer(self, rival: Rival) -> None:
        """Add inputs aimed at the branches and edges of this patch, and weigh every rival again."""
        if (
            rival in self._examined
            or len(self._examined) == CLOSER_LOOKS
            or not (isinstance(self.trial, CaseTrial) and self.trial.inputs)
        ):
            return
        from progfix.inputs.exploring import explore

        calls = self.trial.calls
        self._examined.append(rival)
        self._aimed += explore(calls, rival.text, AIMED_INPUTS, self._seed + 1, AIMING_ROUNDS)
        self._try(CaseTrial(calls, self.root, self._seed, self._aimed), self.rivals, [])

    def _weigh(self, findings: list[Finding]) -> None:
        new = {tuple(each.variant.texts.values()): Rival(each) for each in findings}
        fresh = [rival for key, rival in new.items() if key not in self._texts]
        if self.root.of_tests and (written := just_written(self.root)):
            for rival in fresh:
                gone, added = luck.tokens_changed(self.root, rival.finding.variant)
                rival.within = rival.places <= written
                rival.tokens = (gone + added).total() if rival.within else USUAL_TOKENS
        if self.replays:
            self._try_recorded(self.replays, fresh)
        else:
            self._try(self.trial, fresh, self.rivals)
        self._texts.update(new)

    def _try_recorded(self, replays: Replays, fresh: list[Rival]) -> None:
        """The trial is made for the first patch that passes, and given up for good if it fails any rival."""
        from progfix.assess.recorded import RecordedTrial, contradicts

        if replays.answers:
            fresh = [each for each in fresh if not contradicts(replays, each.finding.variant)]
        if not fresh:
            return
        rivals, trial, is_first = [*self.rivals, *fresh], self.trial, not self._has_recorded
        self._has_recorded = True
        with contextlib.suppress(Unreplayable):
            if is_first:
                trial = RecordedTrial(replays, self.root, fresh[0].finding.variant, self._seed)
            self._try(trial, fresh, self.rivals)
            if (
                not trial
                or self.root.reference
                or trial.shows(min(rivals, key=lambda each: each.score).behaviour)
            ):
                return
        self._try(None, rivals, [])

    def _try(self, trial: Trial | None, fresh: list[Rival], tried: list[Rival]) -> None:
        """Nothing changes until every run has ended, since the time may run out."""
        started = [trial.start(rival.finding.variant) if trial else iter(()) for rival in fresh]
        runs = [list(run) for run in started]
        for rival, run in zip(fresh, runs, strict=True):
            texts = self.root.variant, rival.finding.variant
            rival.doubts = rival.static = (
                *static_doubts(*texts),
                *(() if isinstance(trial, CaseTrial) else luck.doubts(self.root, rival.finding.variant)),
            )
            rival.outcomes, rival.undoing = run, undoing(self.root, rival.finding.variant)
            rival.behaviour = tuple(map(behaviour, rival.outcomes))
        self.trial, self.rivals = trial, tried + fresh
        if self.trial:
            runs = [list(each.outcomes) for each in self.rivals]
            for rival in self.rivals:
                rival.doubts = (
                    *rival.static,
                    *self.trial.doubts(rival.finding.variant, rival.outcomes, runs),
                )
            self.rivals = [each for each in self.rivals if all(x.kind != REFUTED for x in each.doubts)]
        self._sort()

    def support(self, rival: Rival) -> float:
        """The share of belief, among the rivals, that goes to this one's behaviour."""
        least = min(each.score for each in self.rivals)
        weights = [(each, math.exp(least - each.score)) for each in self.rivals]
        alike = sum(weight for each, weight in weights if self.alike(each, rival))
        return alike / sum(weight for _, weight in weights)

    def alike(self, one: Rival, other: Rival) -> bool:
        """Whether they were seen to make the same change to the results."""
        trial = self.trial
        return one is other or bool(trial and one.behaviour == other.behaviour and trial.shows(one.behaviour))

    def progress(self, rival: Rival) -> Progress:
        if rival.progress is None and (before := measure(self.root)).measure == "reach":
            points = (ProgressPoint(each.file, each.line, 1.0) for each in before.points)
            rival.progress = Progress(tuple(points), "reach")  # every test gets to its end
        if rival.progress is None and before.measure == "agreement":
            rival.progress = Progress((), "agreement")  # a right patch too parts where the change means to
        if (
            rival.progress is None
            and self.root.of_tests
            and sum(each.steps for each in self.root.outcomes) > FITTED_STEPS
        ):
            rival.progress = Progress((), "reach")
        if rival.progress is None:
            traced = self._suite.observe(rival.finding.variant, PROGRESS_SAMPLE)
            rival.progress, rival.bypassed = measure(traced), bypassing.bypassed(self.root, traced)
        return rival.progress

    def trace(self, rival: Rival) -> None:
        """Learn what only a trace of the patch can show. That can only lower the confidence in it."""
        self.progress(rival)
        if rival.bypassed is None and not rival.within and any(bypassing.expected_again(self.root).values()):
            rival.bypassed = bypassing.bypassed(self.root, self._suite.observe(rival.finding.variant, 0))

    def dismiss(self, *rivals: Rival) -> None:
        self.rivals = [each for each in self.rivals if each not in rivals]
        self._sort()

    def _sort(self) -> None:
        self.rivals = sorted(self.rivals, key=lambda each: (-round(self.support(each), 9), each.score))
