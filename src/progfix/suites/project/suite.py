"""A project's pytest suite behind the protocol that the localiser and the search use."""

from __future__ import annotations

import math
import statistics
from collections.abc import Iterator, Mapping, Sequence

from progfix.core.clock import Clock
from progfix.core.errors import InputError
from progfix.core.files import SourceFile
from progfix.core.observation import Observation, Outcome
from progfix.core.options import Options
from progfix.core.results import Failure
from progfix.core.steering import Steerable
from progfix.core.suite import Baseline, Calls, Replays, Verdict
from progfix.core.variant import Candidate, Variant
from progfix.program.script import breaks_script
from progfix.suites import pool, replies
from progfix.suites.project.baseline import BaselineRun
from progfix.suites.project.confirmation import Confirmation
from progfix.suites.project.coverage import Coverage
from progfix.suites.project.discovery import Project
from progfix.suites.project.observer import Observer
from progfix.suites.project.requests import Requests
from progfix.suites.project.sensitivity import check_sensitivity
from progfix.suites.project.workers import Workers
from progfix.worker.project.messages import VALIDATE, Report
from progfix.worker.project.sites import STEER, Found, Question, Survey
from progfix.worker.wire import LIMIT, RAISED, RUN

# What one candidate costs, in calls of a small function.
WARM_EFFORT, COLD_EFFORT, CALLS_PER_EFFORT, ENDLESS_EFFORT = 12, 5000, 80, 200
FORKED_EFFORT = 400  # of a longer test, most is usually shared
CHILD_EFFORT = COLD_EFFORT / 4  # of starting another Python
BATCH_EFFORT, SMALLEST_BATCH, LARGEST_BATCH = 8000, 24, 200  # a batch pays for one fork and one snapshot
FORKED_BATCH, SITES_PER_BATCH = 60, 4
CHANCE_SLOWDOWN = 4
SCREENED_BATCH = 12  # of candidates that each try an import, which the unedited code does too
TESTS_COSTED = 3  # most candidates meet no more
REPLAYING_SECONDS = 3.0  # with less left, the time is better spent on the search
UNJUDGED = Verdict(LIMIT, RUN)
NO_RESULT = "no result within the limits on time and memory (--timeout, --memory)"


class ProjectSuite:
    def __init__(self, project: Project, options: Options, clock: Clock) -> None:
        self._project, self._options = project, options
        self._replays: Replays | None = None
        self._files = dict(project.files)
        self._workers = Workers(project, options, clock)
        self._reports: dict[tuple[Candidate, ...], dict[str, Report]] = {}  # of each observed variant

    @property
    def files(self) -> Mapping[str, SourceFile]:
        return self._files

    @property
    def calls(self) -> Calls | None:
        return None

    def replays(self) -> Replays | None:
        options, workers = self._options, self._workers
        workers.prepare_to_confirm()  # a patch is in hand, so that worker can load meanwhile
        unconfined = options.allow_network or options.allow_write or pool.confinement_notes()
        hurried = (options.first and not options.ask) or workers.clock.left < REPLAYING_SECONDS
        if not (self._replays or unconfined or hurried or workers.stay_cold):
            from progfix.suites.project.replays import ProjectReplays

            self._replays = ProjectReplays(self._baseline, self._coverage, self._requests, workers)
        return self._replays

    @property
    def steering(self) -> Steerable:
        return self

    def baseline(self) -> Baseline:
        self._baseline = baseline = BaselineRun(self._project, self._files, self._workers)
        self._confirmation = Confirmation(baseline, self._workers)
        self._take_stock()
        self._workers.stay_cold = bool(baseline.uncollected)
        if baseline.failing:
            # An outdated test or a script may fail before any source runs.
            if not (self._options.edit_tests or self._options.script):
                check_sensitivity(baseline, self._coverage, self._requests, self._files, self._workers)
        else:
            self._check_green()
        return self._standing()

    def _check_green(self) -> None:
        """The user's own pytest must agree, with no folder of ours on its import path."""
        python, workers = self._project.python, self._workers
        workers.prepare_to_confirm(finds_source=False)
        if not (objection := self._confirmation.objection({}, set())):
            return
        if any(folders := self._project.import_roots()) and not self._confirmation.objection({}, set()):
            workers.prepare_to_confirm(finds_source=False)
            if not self._confirmation.objection({}, set()):
                self._baseline.notes.append(f"In one ordinary run of three {objection}, so it is flaky.")
                return
            raise InputError(
                f"under `{python} -m pytest` {objection}, since it cannot import the project from "
                f"{[*folders[0], *folders[1]][0]}; install the project there, or set pytest's pythonpath"
            )
        raise InputError(
            f"no test failed in progfix's own runs, but in an ordinary one {objection}; "
            f"see why with `{python} -m pytest`, under several values of PYTHONHASHSEED"
        )

    def widen(self) -> Baseline | None:
        baseline = self._baseline
        baseline.learn_rest()
        if (len(baseline.known), len(baseline.set_aside), len(baseline.slow)) == self._stock:
            return None
        self._take_stock()
        return self._standing()

    def _take_stock(self) -> None:
        """These rest on the tests that have been run so far."""
        baseline, files, workers = self._baseline, self._files, self._workers
        self._stock = len(baseline.known), len(baseline.set_aside), len(baseline.slow)
        self._coverage = Coverage(baseline, files)
        self._requests = Requests(baseline, self._coverage, files, workers)
        self._observer = Observer(baseline, self._coverage, self._requests, files, workers)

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
        known = self._baseline.known
        costs = [
            min(self._coverage.cost(case) / CALLS_PER_EFFORT, FORKED_EFFORT)
            + CHILD_EFFORT * known[case].child
            for case in first
        ]
        return WARM_EFFORT + statistics.median_low(costs)

    def validate(
        self, observation: Observation, candidates: Sequence[Candidate], survey: bool, chance: int = 0
    ) -> Iterator[Verdict]:
        variant, workers = observation.variant, self._workers
        failing = self._failing(observation)
        reports = self._reports[variant.steps]
        request, items = self._requests.validation(variant, reports, failing, candidates, chance, survey)
        if workers.stay_cold:
            judged = workers.cold.run(
                VALIDATE, request, pool.batches(items, SCREENED_BATCH if request.failed_import else 1)
            )
            return (replies.verdict(reply or UNJUDGED) for reply in judged)
        # Sizes do not depend on the number of workers, so that verdicts cannot either.
        affordable = BATCH_EFFORT / self.effort(observation) / CHANCE_SLOWDOWN**chance
        size = min(affordable, LARGEST_BATCH, max(len(items) / 2, SMALLEST_BATCH))
        if self._requests.forked(failing[:1]) and not chance:  # a batch pays for the test's prefix twice
            size = max(size, FORKED_BATCH)
        size = 1 if self._baseline.lingering else size  # each batch has a fork of its own
        results = workers.warm.run(VALIDATE, request, pool.batches(items, math.ceil(size)))

        def verdicts() -> Iterator[Verdict]:
            if chance == 0:  # a new session costs hundreds of swaps, so those edits wait their turn
                yield from (replies.verdict(reply or UNJUDGED) for reply in results)
                return
            warm = list(results)
            left = [[item] for item, reply in zip(items, warm, strict=True) if reply is None]
            cold = workers.cold.run(VALIDATE, request, left) if left else iter(())
            yield from (replies.verdict(reply or next(cold) or UNJUDGED) for reply in warm)

        return verdicts()

    def steer(
        self, observation: Observation, sites: Sequence[tuple[Candidate, Question]]
    ) -> Iterator[list[Found]]:
        if self._workers.stay_cold:  # each run would need a new session
            return ([] for _ in sites)
        variant, failing = observation.variant, self._failing(observation)
        reports, candidates = self._reports[variant.steps], [each for each, _ in sites]
        request, items = self._requests.validation(variant, reports, failing, candidates, 0, False)
        asked = [Survey(item, question) for item, (_, question) in zip(items, sites, strict=True)]
        found = self._workers.warm.run(STEER, request, pool.batches(asked, SITES_PER_BATCH))
        return (each if isinstance(each, list) else [] for each in found)

    def confirm(self, variant: Variant, excused: Sequence[Outcome] = ()) -> bool:
        texts = {
            name: text for name, file in self._files.items() if (text := variant.texts[name]) != file.text
        }
        if not all(self._files[name].can_hold(text) for name, text in texts.items()):
            return False
        if any(breaks_script(self._files[name].text, text) for name, text in texts.items()):
            return False
        return not self._confirmation.objection(texts, {self._observer.cases[each.case] for each in excused})

    def abandon(self) -> None:
        self._workers.abandon()

    def close(self) -> None:
        self._workers.close()


def _failure(case: str, report: Report) -> Failure:
    actual = NO_RESULT if report.status == LIMIT else report.shown
    if report.status == RAISED and report.stack:
        actual += ", at {}:{}".format(*report.stack[-1])
    advice = report.denial
    if report.missing:
        advice = f"if {report.missing} is no slip but a library, install it, or name another --python"
    return Failure(case or "conftest.py", report.statement, report.wanted or "a pass", actual, advice)
