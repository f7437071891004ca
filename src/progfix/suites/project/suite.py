"""A project's pytest suite behind the protocol that the localiser and the search use."""

from __future__ import annotations

import math
import os
import statistics
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from progfix.core.clock import Clock
from progfix.core.files import SourceFile
from progfix.core.observation import Observation, Outcome
from progfix.core.options import Options
from progfix.core.results import Failure
from progfix.core.suite import Baseline, Calls, Replays, Verdict
from progfix.core.variant import Candidate, Variant
from progfix.program.script import breaks_script
from progfix.suites import pool
from progfix.suites.project.baseline import BaselineRun
from progfix.suites.project.confirmation import check_green, check_sensitivity, objection
from progfix.suites.project.discovery import Project, discover
from progfix.suites.project.observer import Observer
from progfix.suites.project.requests import Requests
from progfix.suites.project.workers import Workers
from progfix.worker.project.messages import VALIDATE, Report
from progfix.worker.wire import LIMIT, RAISED, RUN

# What one candidate costs, in calls of a small function.
WARM_EFFORT, COLD_EFFORT, CALLS_PER_EFFORT, ENDLESS_EFFORT = 12, 5000, 80, 200
FORKED_EFFORT = 400  # of a longer test, most is usually shared
CHILD_EFFORT = COLD_EFFORT / 4  # of starting another Python
BATCH_EFFORT, SMALLEST_BATCH, LARGEST_BATCH = 8000, 24, 200  # a batch pays for one fork and one snapshot
FORKED_BATCH = 60
CHANCE_SLOWDOWN = 4
SCREENED_BATCH = 12  # of candidates that each try an import, which the unedited code does too
TESTS_COSTED = 3  # most candidates meet no more
REPLAYING_SECONDS = 3.0  # with less left, the time is better spent on the search
UNJUDGED = Verdict(LIMIT, RUN)
NO_RESULT = "no result within the limits on time and memory (--timeout, --memory)"


def open_project(
    program: str | Path | None,
    cases: Sequence[str | Path],
    options: Options,
    clock: Clock,
    mended: Mapping[str, SourceFile] = {},
) -> ProjectSuite:
    """With no program, all source may be edited. With no cases, the project's settings choose the tests.

    The mended files stand in for those of the same names, from the first run on.
    """
    project = discover(program, cases, options, clock.check)
    files = {name: mended.get(name, file) for name, file in project.files.items()}
    overlay = {os.path.relpath(file.path, project.root): file.encode(file.text) for file in mended.values()}
    return ProjectSuite(replace(project, files=files, overlay={**project.overlay, **overlay}), options, clock)


class ProjectSuite:
    def __init__(self, project: Project, options: Options, clock: Clock) -> None:
        self._project, self._options = project, options
        self._replays: Replays | None = None
        self.files = dict(project.files)
        self.calls: Calls | None = None
        self._workers = Workers(project, options, clock)
        self.abandon, self.close = self._workers.abandon, self._workers.close
        self._reports: dict[tuple[Candidate, ...], dict[str, Report]] = {}  # of each observed variant

    def replays(self) -> Replays | None:
        options, workers = self._options, self._workers
        workers.prepare_to_confirm()  # a patch is in hand, so that worker can load meanwhile
        unconfined = options.allow_network or options.allow_write or pool.confinement_notes()
        hurried = (options.first and not options.ask) or workers.clock.left < REPLAYING_SECONDS
        if not (self._replays or unconfined or hurried or workers.stay_cold):
            from progfix.suites.project.replays import ProjectReplays

            self._replays = ProjectReplays(self._requests)
        return self._replays

    def baseline(self) -> Baseline:
        self._baseline = baseline = BaselineRun(self._project, self.files, self._workers)
        self._take_stock()
        self._workers.stay_cold = bool(baseline.uncollected)
        if not baseline.failing:
            check_green(baseline)
        elif not (self._options.edit_tests or self._options.script):  # these may fail before any source runs
            check_sensitivity(self._requests)
        return self._standing()

    def widen(self) -> Baseline | None:
        baseline = self._baseline
        baseline.learn_rest()
        if (len(baseline.known), len(baseline.set_aside), len(baseline.slow)) == self._stock:
            return None
        self._take_stock()
        return self._standing()

    def _take_stock(self) -> None:
        baseline = self._baseline
        self._stock = len(baseline.known), len(baseline.set_aside), len(baseline.slow)
        self._requests = Requests(baseline)
        self._observer = Observer(self._requests)

    def _standing(self) -> Baseline:
        baseline, failing = self._baseline, self._baseline.failing
        first = min(failing, key=lambda case: baseline.known[case].status == LIMIT, default=None)
        return Baseline(
            cases=len(failing) + len(baseline.passing) + len(baseline.slow) + len(baseline.unknown),
            failing=len(failing),
            first_failure=None if first is None else _failure(first, baseline.known[first]),
            notes=(*pool.confinement_notes(), *baseline.notes),
            seconds=baseline.seconds,
            set_aside=tuple(sorted(baseline.set_aside)),
        )

    def observe(self, variant: Variant, sample: int = 200) -> Observation:
        observation, self._reports[variant.steps] = self._observer.observe(variant, sample)
        return observation

    def observe_each(self, variants: Sequence[Variant], sample: int) -> Iterator[Observation]:
        return (self.observe(variant, sample) for variant in variants)

    def _failing(self, observation: Observation) -> list[str]:
        """The tests to run first: quick ones that end."""
        outcomes = sorted(observation.failing, key=lambda each: each.status == LIMIT)
        return [self._observer.cases[each.case] for each in outcomes]

    def effort(self, observation: Observation) -> float:
        if self._workers.stay_cold:
            return COLD_EFFORT
        first = self._failing(observation)[:TESTS_COSTED]
        if all(each.status == LIMIT for each in observation.failing):
            return ENDLESS_EFFORT
        return WARM_EFFORT + statistics.median_low(map(self._effort, first))

    def _effort(self, case: str) -> float:
        own = min(self._requests.coverage.cost(case) / CALLS_PER_EFFORT, FORKED_EFFORT)
        return own + CHILD_EFFORT * self._baseline.known[case].child

    def validate(
        self, observation: Observation, candidates: Sequence[Candidate], survey: bool, chance: int = 0
    ) -> Iterator[Verdict]:
        variant, failing, workers = observation.variant, self._failing(observation), self._workers
        reports = self._reports[variant.steps]
        request, items = self._requests.validation(variant, reports, failing, candidates, chance, survey)
        # Sizes do not depend on the number of workers, so that verdicts cannot either.
        if workers.stay_cold:
            size = SCREENED_BATCH if request.failed_import else 1
        else:
            affordable = BATCH_EFFORT / self.effort(observation) / CHANCE_SLOWDOWN**chance
            size = math.ceil(min(affordable, LARGEST_BATCH, max(len(items) / 2, SMALLEST_BATCH)))
            if request.forked.intersection(failing[:1]) and not chance:  # a batch pays for the prefix twice
                size = max(size, FORKED_BATCH)
            size = 1 if self._baseline.lingering else size  # each batch has a fork of its own
        chosen = workers.cold if workers.stay_cold else workers.warm
        judged = chosen.run(VALIDATE, request, pool.batches(items, size))

        def in_new_sessions() -> Iterator[Verdict | pool.Died | None]:
            warm = list(judged)
            left = [[item] for item, reply in zip(items, warm, strict=True) if reply is None]
            cold = workers.cold.run(VALIDATE, request, left) if left else iter(())
            yield from (reply or next(cold) for reply in warm)

        # A new session costs hundreds of swaps, so the edits that need one wait for a further chance.
        told = in_new_sessions() if chance and not workers.stay_cold else judged
        return (pool.verdict(reply or UNJUDGED) for reply in told)

    def confirm(self, variant: Variant, excused: Sequence[Outcome] = ()) -> bool:
        files = self.files
        texts = {name: text for name, file in files.items() if (text := variant.texts[name]) != file.text}
        for name, text in texts.items():
            if not files[name].can_hold(text) or breaks_script(files[name].text, text):
                return False
        return not objection(self._baseline, texts, [self._observer.cases[each.case] for each in excused])


def _failure(case: str, report: Report) -> Failure:
    actual = NO_RESULT if report.status == LIMIT else report.shown
    if report.status == RAISED and report.stack:
        actual += ", at {}:{}".format(*report.stack[-1])
    advice = report.denial
    if report.missing:
        advice = f"if {report.missing} is no slip but a library, install it, or name another --python"
    return Failure(case or "conftest.py", report.statement, report.wanted or "a pass", actual, advice)
