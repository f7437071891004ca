"""Gather the evidence that a method of `locate` needs, and rank the lines."""

import contextlib
import itertools
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING

from progfix.assess.diagnosis import described
from progfix.assess.rivals import Rivals
from progfix.core.errors import Cancelled, OutOfTime
from progfix.core.observation import Observation
from progfix.core.results import LocateResult, RankedLine
from progfix.core.signal import Evidence
from progfix.core.suite import Baseline
from progfix.core.variant import Place
from progfix.localise import collisions, coverage, edits, methods, predicates, probing, ranking, regression
from progfix.localise.agreement import agreement
from progfix.localise.changed import just_written
from progfix.localise.progress import measure
from progfix.localise.ranking import fuse, scaled
from progfix.localise.shapes import functions
from progfix.localise.unfinished import Cut, gives_nothing, left_open
from progfix.search.burst import burst
from progfix.search.loop import Finding, Search
from progfix.search.partial import SURVEYED_CASES
from progfix.search.setting import Setting
from progfix.worker.wire import PASSED

if TYPE_CHECKING:
    from progfix.localise import downticks

# The most that predicates and probing add to a line's log odds, and the weight of the burst's own log odds.
PREDICATES, PROBING, EDITS = 3.0, 2.0, 1.0
# Under pytest many edits pass by luck, and a lucky one says nearly as much of its function as of its line.
# Both were fitted on real bugs in libraries. On a line that was just written, an edit counts in full.
LUCKY_EDITS, MENDED_FUNCTION = 0.27, 1.6
# Candidates, where each costs a call of a small function. Counts, unlike seconds, repeat exactly.
BURST, SEARCH = 600, 8000
MODEL_CASES = 200  # all that an observation holds, since these models need more than a linear fit
RESERVE = 0.15  # of the budget, to rank with the evidence in hand


class Inquiry:
    """The evidence about one program. Each kind is gathered when a method first asks for it."""

    def __init__(
        self, setting: Setting, baseline: Baseline, model: str | None = None, cut: Cut | None = None
    ):
        self._setting, self._baseline, self._model, self._cut = setting, baseline, model, cut
        self._suite, self._options, self._clock = setting.suite, setting.options, setting.clock
        self._variant, self._notes = setting.original, list(baseline.notes)

    def result(self, method: str, tree: bool) -> LocateResult:
        baseline, cut = self._baseline, self._cut
        lines = self.rank(method) if baseline.failing else []
        if cut:
            file, line, cause = cut.file.name, cut.error.line, cut.error.cause
            only = f"so only the lines before line {cut.start} were run"
            self._notes.append(f"{file}:{line} does not compile ({cause}), {only}.")
            lines = lines or [RankedLine(file, line, 1.0, cause)]
        curve = (
            self._runs.progress() if method in methods.DOWNTICKS else measure(self.observation, self._fits)
        )
        texts = {cut.file.name: cut.file.text + cut.tail} if cut else self._variant.texts
        named = {each.file for each in lines} | {point.file for point in curve.points}
        return LocateResult(
            status="located" if baseline.failing or cut else "already_passing",
            cases=baseline.cases,
            failing=baseline.failing,
            first_failure=baseline.first_failure,
            ranking=described(self._as_run, lines) if method == "fused" and not cut else tuple(lines),
            progress=curve,
            partings=agreement(self.observation).partings,
            explanation=predicates.explain(self.observation, lines, tree and self._clock.left > 0),
            notes=tuple(dict.fromkeys((*self._notes, *self._setting.notes))),
            sources={name: text for name, text in texts.items() if name in named},
        )

    def rank(self, method: str) -> list[RankedLine]:
        observation, places = self.observation, self._places
        if method == "fused":
            if observation.of_tests:
                mended = edits.in_functions(self.trials, functions(observation))
                written = just_written(observation)
                within = {place: clue for place, clue in self._effects.items() if place in written}
                known = [(LUCKY_EDITS, self._effects), (EDITS - LUCKY_EDITS, within)]
                return self._fused([*known, (MENDED_FUNCTION, mended)])
            known = [(EDITS, self._effects)]
            # These two only guess where an edit would help, so a passing edit makes them redundant.
            if not any(trial.passed for trial in self.trials):
                known += [(PREDICATES, predicates.correlations(observation)), (PROBING, self._probes)]
            return self._fused(known)
        if method == "progress":
            return self._open(ranking.rank(observation, ranking.PROGRESS_SIGNALS))
        if method == "edits":
            return fuse(places, [(EDITS, self._effects)])
        if method == "probing":
            return scaled(places, self._probes)
        if method == "predicates":
            return scaled(places, predicates.correlations(observation))
        if method == "collisions":
            return scaled(places, collisions.collisions(observation))
        if method in methods.DOWNTICKS:
            return scaled(places, self._runs.vote(method))
        return scaled(places, coverage.by_formula(observation, method))

    def _fused(self, known: Sequence[tuple[float, Evidence]] = ()) -> list[RankedLine]:
        fitted = [(1.0, regression.losses(self._fits))] if self._model else []
        return self._open(self._setting.rank(self.observation, known=[*known, *fitted]))

    def _open(self, lines: Sequence[RankedLine]) -> list[RankedLine]:
        return [each for each in lines if self._setting.allows(each.file, each.line)]

    @cached_property
    def _quick(self) -> list[RankedLine]:
        return self._fused()

    @cached_property
    def _as_run(self) -> Observation:
        return self._suite.observe(self._variant)

    @cached_property
    def observation(self) -> Observation:
        if self._cut or gives_nothing(self._as_run):
            return left_open(self._as_run, self._cut.tail if self._cut else "")
        return self._as_run

    @cached_property
    def _places(self) -> list[Place]:
        return sorted((each.file, each.line) for each in self._quick)

    @cached_property
    def _fits(self) -> regression.Fits:
        if self._model is None:
            return regression.fits(self.observation)
        model = methods.cross_validated(self._model, self._options.seed)
        return regression.fit_by(self.observation, model, MODEL_CASES)

    @cached_property
    def _runs(self) -> "downticks.Runs":
        from progfix.localise import downticks

        rich = downticks.rich_spectrum(self._suite.observe(self._variant, downticks.CASES), bool(self._model))
        vectors, endless = [], downticks.progress_vectors(rich, self._model, self._options.seed)
        for vector in itertools.islice(endless, downticks.RUNS):
            vectors.append(vector)
            if self._clock.left < RESERVE * self._clock.budget:
                self._notes.append(f"The budget allowed {len(vectors)} of {downticks.RUNS} runs.")
                break
        return downticks.Runs(rich.places, vectors)

    @cached_property
    def _probes(self) -> Evidence:
        if not self._cut:
            with self._time_permitting("probing"):
                if calls := self._suite.calls:
                    return probing.flipped_branches(self._as_run, calls)
                return probing.forced_branches(self._as_run, self._quick, self._suite)
        return {}

    @cached_property
    def _effects(self) -> Evidence:
        return edits.effects(self.trials, self._places)

    @cached_property
    def trials(self) -> list[edits.Trial]:
        """A burst of single edits. If none passes, the repair search goes on for a little."""
        trials: list[edits.Trial] = []
        if self._cut:
            return trials
        suite, root, original = self._suite, self._as_run, self._variant
        patches: list[Finding] = []
        with self._time_permitting("the burst of edits"):
            results = burst(self._setting, root, self._quick, BURST)
            trials += edits.of_burst(results, original, min(len(root.failing), SURVEYED_CASES))
            passing = (each for each, verdict in results if verdict.status == PASSED)
            patches = [Finding(original.after(each), each.edit.cost) for each in passing]
            if not patches:
                search = Search(self._setting, root)
                while not search.passing and search.spent < SEARCH and search.advance():
                    pass
                patches = search.passing
            if len({(step.file, step.edit.line) for each in patches for step in each.variant.steps}) > 1:
                # It tries them on inputs like a case file's.
                rivals = Rivals(suite, root, self._options.seed, records=False)
                rivals.weigh(patches)
                patches = [replace(rival.finding, cost=rival.score) for rival in rivals.ranked]
        for each in patches:
            trials += edits.of_patch(each.variant, each.cost, original)
        return trials

    @contextlib.contextmanager
    def _time_permitting(self, what: str) -> Iterator[None]:
        self._clock.reserve = RESERVE * self._clock.budget
        try:
            yield
        except Cancelled:
            self._suite.abandon()
            self._clock.budget = 0  # nothing more is gathered
            self._notes.append(f"It was cancelled during {what}.")
        except OutOfTime:
            self._suite.abandon()
            self._notes.append(f"The budget ran out during {what}; --budget gives it more time.")
        finally:
            self._clock.reserve = 0.0
