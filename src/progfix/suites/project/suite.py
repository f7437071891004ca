"""A project's pytest suite behind the protocol that the localiser and the search use."""

from __future__ import annotations

import math
import statistics
from collections.abc import Iterator, Mapping, Sequence

from progfix.core.clock import Clock
from progfix.core.files import SourceFile
from progfix.core.observation import Observation
from progfix.core.options import Options
from progfix.core.suite import Baseline, Calls, Verdict
from progfix.core.variant import Candidate, Variant
from progfix.suites import pool, replies
from progfix.suites.project.baseline import Census
from progfix.suites.project.coverage import Coverage
from progfix.suites.project.discovery import Project
from progfix.suites.project.observer import Observer
from progfix.suites.project.proof import prove
from progfix.suites.project.reports import Report
from progfix.suites.project.requests import Requests
from progfix.suites.project.workers import Workers
from progfix.worker.wire import LIMIT, RUN

# What one candidate costs, in calls of a small function.
WARM_EFFORT, COLD_EFFORT, CALLS_PER_EFFORT, ENDLESS_EFFORT = 12, 5000, 80, 200
BATCH_EFFORT, LARGEST_BATCH = 8000, 200  # a batch pays for one fork and one snapshot


class ProjectSuite:
    def __init__(self, project: Project, options: Options, clock: Clock) -> None:
        self._project = project
        self._files = dict(project.files)
        self._workers = Workers(project, options, clock)
        self._reports: dict[tuple[Candidate, ...], dict[str, Report]] = {}  # of each observed variant

    @property
    def files(self) -> Mapping[str, SourceFile]:
        return self._files

    @property
    def calls(self) -> Calls | None:
        return None

    def baseline(self) -> Baseline:
        self._census = census = Census(self._project, self._files, self._workers)
        self._coverage = Coverage(census, self._files)
        self._requests = Requests(census, self._coverage, self._files, self._workers)
        self._observer = Observer(census, self._coverage, self._requests, self._files, self._workers)
        failing = census.failing
        self._workers.stay_cold = bool(census.uncollected)
        if failing:
            self._workers.prepare_to_confirm()
            prove(census, self._coverage, self._requests, self._files, self._workers)
        first = min(failing, key=lambda case: census.known[case].status == LIMIT, default=None)
        count = len(failing) + len(census.passing) + len(census.slow)
        failure = None if first is None else census.known[first].failure(first)
        return Baseline(count, len(failing), failure, (*pool.confinement_notes(), *census.notes))

    def observe(self, variant: Variant, sample: int = 200) -> Observation:
        observation, self._reports[variant.steps] = self._observer.observe(variant, sample)
        return observation

    def _failing(self, observation: Observation) -> list[str]:
        """The tests to run first: quick ones that end."""
        outcomes = sorted(observation.failing, key=lambda each: each.status == LIMIT)
        return [self._observer.cases[each.case] for each in outcomes]

    def effort(self, observation: Observation) -> float:
        if self._workers.stay_cold:
            return COLD_EFFORT
        first = self._failing(observation)[:3]
        if all(each.status == LIMIT for each in observation.failing):
            return ENDLESS_EFFORT
        known = self._census.known
        costs = [
            self._coverage.cost(case) + COLD_EFFORT * CALLS_PER_EFFORT // 4 * known[case].child
            for case in first
        ]
        return WARM_EFFORT + statistics.median_low(costs) / CALLS_PER_EFFORT

    def validate(
        self, observation: Observation, candidates: Sequence[Candidate], survey: bool, chance: int = 0
    ) -> Iterator[Verdict]:
        variant, workers = observation.variant, self._workers
        failing = self._failing(observation)
        parameters, items = self._requests.validation(
            variant, self._reports[variant.steps], failing, candidates, chance
        )
        parameters["survey"] = survey
        if workers.stay_cold:
            return map(replies.verdict, workers.cold.run("validate", parameters, pool.batches(items, 1)))
        # Sizes do not depend on the number of workers, so that verdicts cannot either.
        size = min(
            BATCH_EFFORT / self.effort(observation) / 4**chance, LARGEST_BATCH, max(len(items) / 2, 20)
        )
        results = workers.warm.run("validate", parameters, pool.batches(items, math.ceil(size)))

        def verdicts() -> Iterator[Verdict]:
            if chance == 0:  # a new session costs hundreds of swaps, so those edits wait their turn
                yield from (
                    Verdict(LIMIT, RUN) if reply is None else replies.verdict(reply) for reply in results
                )
                return
            warm = list(results)
            left = [[item] for item, reply in zip(items, warm, strict=True) if reply is None]
            cold = workers.cold.run("validate", parameters, left) if left else iter(())
            yield from (replies.verdict(next(cold) if reply is None else reply) for reply in warm)

        return verdicts()

    def confirm(self, variant: Variant) -> bool:
        census = self._census
        texts = {
            name: text for name, file in self._files.items() if (text := variant.texts[name]) != file.text
        }
        if not all(self._files[name].can_hold(text) for name, text in texts.items()):
            return False
        required = [
            case
            for case in (*census.failing, *census.passing, *census.slow)
            if case not in census.uncollected
        ]
        return self._workers.confirm(
            {
                "texts": texts,
                "seconds": self._workers.timeout,
                "required": required,
                "uncollected": list(census.uncollected),
                "set_aside": list(census.set_aside),
            }
        )

    def abandon(self) -> None:
        self._workers.abandon()

    def close(self) -> None:
        self._workers.close()
