"""`locate`: run the cases, gather the evidence that a method needs, and rank the lines."""

from __future__ import annotations

import contextlib
import importlib
import itertools
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

from progfix.core.clock import Clock
from progfix.core.errors import InputError, OutOfTime
from progfix.core.observation import Observation, Outcome
from progfix.core.options import Options
from progfix.core.results import LocateResult, Progress, RankedLine
from progfix.core.signal import Evidence
from progfix.core.suite import Suite
from progfix.core.variant import Place, Variant
from progfix.localise import (
    collisions,
    coverage,
    edits,
    models,
    predicates,
    probing,
    progress,
    ranking,
    regression,
    unfinished,
)
from progfix.localise.explanation import explain
from progfix.localise.fusion import fuse, scaled, suspects
from progfix.program.narrowing import allowed_lines
from progfix.program.source import read_source
from progfix.suites.casefile.allowances import PANEL_FAILING
from progfix.suites.casefile.suite import SAMPLE, CaseSuite
from progfix.suites.opening import CASE_SUFFIXES, default_budget, is_case_file, open_case_suite, open_suite
from progfix.worker.wire import PASSED

DOWNTICKS = ("first-downtick", "largest-downtick")
METHODS = (
    "fused",
    "edits",
    "probing",
    "predicates",
    "progress",
    "collisions",
    *coverage.FORMULAS,
    *DOWNTICKS,
)

# The most that predicates and probing add to a line's log odds, and the weight of the burst's own log odds.
PREDICATES, PROBING, EDITS = 3.0, 2.0, 1.0
# Candidates, where each costs a call of a small function. Counts, unlike seconds, repeat exactly.
BURST, SEARCH = 600, 8000
RESERVE = 0.15  # of the budget, to rank with the evidence in hand


def locate(
    program: str | Path | None = None,
    *cases: str | Path,
    method: str = "fused",
    model: str | None = None,
    tree: bool = True,
    **options: Any,
) -> LocateResult:
    """Rank the lines of a program by suspicion. It takes the paths and options that `repair` takes.

    `method` and `model` are as on the command line. Without `tree`, the explanation is limited to
    one test, which saves loading scikit-learn. Raises InputError if the input cannot be used.
    """
    if method not in METHODS:
        raise InputError(f"--method: there is no {method!r}; choose from {', '.join(METHODS)}")
    if model is not None and model not in models.MODELS:
        raise InputError(f"--model: there is no {model!r}; choose from {', '.join(models.MODELS)}")
    settings = Options(**options)
    clock = Clock(settings.budget or default_budget(cases))
    cut = None
    if program is not None and is_case_file(cases) and Path(program).suffix not in CASE_SUFFIXES:
        cut = unfinished.cut(read_source(Path(program)))
    try:
        suite: Suite
        if cut:
            suite = open_case_suite(cut.file, Path(cases[0]), settings, clock)
        else:
            suite = open_suite(program, cases, settings, clock)
        with contextlib.closing(suite):
            with ThreadPoolExecutor(1) as loader:
                if method in ("fused", "edits"):  # libcst loads while the workers start and run the program
                    loader.submit(importlib.import_module, "progfix.search.burst")
                inquiry = Inquiry(suite, settings, clock, model, cut)
            result = inquiry.result(method, tree)
    except OutOfTime:
        problem = f"the cases could not be run and traced within {clock.budget:g} s"
        raise InputError(f"{problem}; raise --budget, or give fewer cases") from None
    return replace(result, seconds=clock.elapsed)


class Inquiry:
    """The evidence about one program. Each kind is gathered when a method first asks for it."""

    def __init__(
        self,
        suite: Suite,
        options: Options,
        clock: Clock,
        model: str | None = None,
        cut: unfinished.Cut | None = None,
    ) -> None:
        self._suite, self._options, self._clock, self._model, self._cut = suite, options, clock, model, cut
        self._allowed = allowed_lines(suite.files, options)
        self._baseline = suite.baseline()
        self._notes = list(self._baseline.notes)
        self._variant = Variant({name: file.text for name, file in suite.files.items()})

    def result(self, method: str, tree: bool) -> LocateResult:
        baseline, cut = self._baseline, self._cut
        found = LocateResult(status="located", cases=baseline.cases, failing=baseline.failing)
        if cut:
            self._notes.append(
                f"{cut.file.name}:{cut.line} does not compile ({cut.error}), so only the lines before "
                f"line {cut.start} were run."
            )
        if not baseline.failing and not cut:
            found = replace(found, status="already_passing")
        lines = self.rank(method) if baseline.failing else []
        if cut and not lines:
            lines = [RankedLine(cut.file.name, cut.line, 1.0, cut.error)]
        curve = self._curve(method)
        texts = {cut.file.name: cut.file.text + cut.tail} if cut else self._variant.texts
        named = {each.file for each in lines} | {point.file for point in curve.points}
        return replace(
            found,
            first_failure=baseline.first_failure,
            ranking=tuple(lines),
            progress=curve,
            explanation=explain(self.observation, lines, tree and self._clock.left > 0),
            notes=tuple(self._notes),
            sources={name: text for name, text in texts.items() if name in named},
        )

    def rank(self, method: str) -> list[RankedLine]:
        observation, places = self.observation, self._places
        if method == "fused":
            signals = [*self._signals, (EDITS, self._effects)]
            # These two only guess where an edit would help, so a passing edit makes them redundant.
            if not any(trial.passed for trial in self.trials):
                signals += [(PREDICATES, self._correlations), (PROBING, self._probes)]
            return fuse(places, signals, ranking.SPAN)
        if method == "progress":
            return fuse(places, ranking.progress_signals(observation, self._fits), ranking.SPAN)
        if method == "edits":
            return fuse(places, [(EDITS, self._effects)], ranking.SPAN)
        if method == "probing":
            if not isinstance(self._suite, CaseSuite):
                raise InputError("--method probing needs a case file; with pytest, choose another method")
            return scaled(places, self._probes)
        if method == "predicates":
            return scaled(places, self._correlations)
        if method == "collisions":
            return scaled(places, collisions.collisions(observation))
        if method in DOWNTICKS:
            from progfix.localise import downticks

            return scaled(places, downticks.vote(*self._runs, method))
        return scaled(places, coverage.by_formula(observation, method))

    @cached_property
    def _as_run(self) -> Observation:
        return self._suite.observe(self._variant)

    @cached_property
    def observation(self) -> Observation:
        if self._cut or unfinished.gives_nothing(self._as_run):
            return unfinished.left_open(self._as_run, self._cut.tail if self._cut else "")
        return self._as_run

    @cached_property
    def _places(self) -> list[Place]:
        return [place for place in suspects(self.observation) if self._is_open(*place)]

    def _is_open(self, file: str, line: int) -> bool:
        if self._allowed is None:
            return True
        statement = self.observation.statements.get(file, {}).get(line)
        span = range(line, (statement.last_line if statement else line) + 1)
        return not self._allowed.get(file, set()).isdisjoint(span)

    def _curve(self, method: str) -> Progress:
        if method in DOWNTICKS:
            from progfix.localise import downticks

            return downticks.mean_progress(*self._runs)
        return progress.measure(self.observation, self._fits)

    @cached_property
    def _fits(self) -> regression.Fits:
        if self._model is None:
            return regression.fits(self.observation)
        return regression.fits(
            self.observation, models.cross_validated(self._model, self._options.seed), SAMPLE
        )

    @cached_property
    def _signals(self) -> list[tuple[float, Evidence]]:
        return ranking.coverage_signals(self.observation) + ranking.progress_signals(
            self.observation, self._fits
        )

    @cached_property
    def _correlations(self) -> Evidence:
        return predicates.correlations(self.observation)

    @cached_property
    def _runs(self) -> tuple[Any, Sequence[Sequence[float]]]:
        from progfix.localise import downticks

        observation = self._suite.observe(self._variant, downticks.CASES)
        rich = downticks.rich_spectrum(observation, any_kind=self._model is not None)
        del observation  # it is far larger than the tensor
        vectors = []
        for vector in itertools.islice(
            downticks.progress_vectors(rich, self._model, self._options.seed), downticks.RUNS
        ):
            vectors.append(vector)
            if self._clock.left < RESERVE * self._clock.budget:
                self._notes.append(f"The budget allowed {len(vectors)} of {downticks.RUNS} runs.")
                break
        return rich, vectors

    @cached_property
    def _probes(self) -> Evidence:
        suite = self._suite
        if self._cut or not isinstance(suite, CaseSuite):
            return {}

        def run(text: str, outcomes: Sequence[Outcome], steps: int) -> Iterator[Outcome]:
            return suite.probe(text, [suite.cases[each.case] for each in outcomes], steps)

        with self._time_permitting("probing"):
            return probing.probe(self._as_run, run)
        return {}

    @cached_property
    def _effects(self) -> Evidence:
        return edits.effects(self.trials, self._places)

    @cached_property
    def trials(self) -> list[edits.Trial]:
        """A burst of single edits. If none passes, the repair search goes on for a little."""
        from progfix.assess.rivals import Jury
        from progfix.search.burst import burst
        from progfix.search.loop import Finding, Search

        trials: list[edits.Trial] = []
        if self._cut:
            return trials
        suite, root, original = self._suite, self._as_run, self._variant
        patches: list[Finding] = []
        with self._time_permitting("the burst of edits"):
            results = burst(suite, root, fuse(self._places, self._signals, ranking.SPAN), BURST)
            trials += edits.of_burst(results, original, min(len(root.failing), PANEL_FAILING))
            patches = [
                Finding(original.after(c), c.edit.cost) for c, verdict in results if verdict.status == PASSED
            ]
            if not patches:
                search = Search(suite, root, ranking.rank, self._clock, self._allowed)
                while not search.passing and search.spent < SEARCH and search.advance():
                    pass
                patches = search.passing
            if len({(step.file, step.edit.line) for each in patches for step in each.variant.steps}) > 1:
                jury = Jury(suite, root, self._options.seed)  # it tries them on inputs like the cases'
                jury.hear(patches)
                patches = [replace(rival.finding, cost=rival.score) for rival in jury.rivals]
        return trials + [
            trial for each in patches for trial in edits.of_patch(each.variant, each.cost, original)
        ]

    @contextlib.contextmanager
    def _time_permitting(self, what: str) -> Iterator[None]:
        self._clock.reserve = RESERVE * self._clock.budget
        try:
            yield
        except OutOfTime:
            self._suite.abandon()
            self._notes.append(f"The budget ran out during {what}; --budget gives it more time.")
        finally:
            self._clock.reserve = 0.0
