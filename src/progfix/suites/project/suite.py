"""A project's pytest suite behind the protocol that the localiser and the search use."""

from __future__ import annotations

import math
import statistics
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from progfix.options import Clock, Options
from progfix.program import SourceFile
from progfix.suites import pool, replies
from progfix.suites.project import evidence
from progfix.suites.project.census import Census
from progfix.suites.project.coverage import Coverage
from progfix.suites.project.discovery import Project
from progfix.suites.project.outline import outline
from progfix.suites.project.proof import prove
from progfix.suites.project.reports import Report, report
from progfix.suites.project.requests import Requests
from progfix.suites.project.workers import LINES, Workers
from progfix.suites.protocol import Baseline, Candidate, Observation, Outcome, Trace, Variant, Verdict
from progfix.worker.wire import LIMIT, RUN, WRONG

TRACED_FAILING, TRACED_PASSING = 12, 60
FAILING_EVENTS, PASSING_EVENTS = 40_000, 4000  # statements traced in one test
ENDLESS_EVENTS = 5000
PASSING_CALLS = 600_000  # made by all the traced passing tests together
TRACING_SECONDS = 0.3  # what a tracer may add to one test
# What one candidate costs, in calls of a small function.
WARM_EFFORT, COLD_EFFORT, CALLS_PER_EFFORT, ENDLESS_EFFORT = 12, 5000, 80, 200
BATCH_EFFORT, LARGEST_BATCH = 8000, 200  # a batch pays for one fork and one snapshot


class ProjectSuite:
    def __init__(self, project: Project, options: Options, clock: Clock) -> None:
        self._project = project
        self._files = dict(project.files)
        self._workers = Workers(project, options, clock)
        self._cases: list[str] = []  # node ids, by the numbers that outcomes carry
        self._reports: dict[tuple[Candidate, ...], dict[str, Report]] = {}  # of each observed variant

    @property
    def files(self) -> Mapping[str, SourceFile]:
        return self._files

    def baseline(self) -> Baseline:
        self._census = census = Census(self._project, self._files, self._workers)
        self._coverage = Coverage(census, self._files)
        self._requests = Requests(census, self._coverage, self._files, self._workers)
        self._cases = list(census.known)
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
        reports = self._reports[variant.steps] = self._trace(variant, sample)
        failing = [each for each in reports.values() if not each.passed]
        imported = next((each.imported for each in failing if each.imported), None) or self._import_lines(
            variant
        )
        blind = not any(each.trace and each.trace["files"] for each in failing)
        names = [name for each in failing if each.trace for name in each.trace["files"]]
        names += [name for each in failing for name, _ in each.stack] + self._holders(
            variant, imported, names, blind
        )
        if any(each.child for each in failing):
            names += self._files
        outlines = {
            name: outline(variant.texts[name]) for name in dict.fromkeys(names) if self._census.parses(name)
        }
        at_import = evidence.ImportLines(outlines, imported)
        seen = replies.Sightings()
        outcomes, ran, tables = [], [], set()
        for case, each in reports.items():
            traces = seen.traces(each.trace) if each.trace else {}
            traces = {name: trace for name, trace in traces.items() if name in outlines}
            places = at_import.used_by(traces, evidence.WORD.findall(each.statement))
            if not each.passed:
                places = places if traces or places else at_import.everything
                ran.append((each, traces))
                tables |= {(name, line) for name, line in places if line not in _visits(traces, name)}
            outcomes.append(self._outcome(case, each, evidence.with_places(traces, places)))
        material = [value for each in failing for value in each.material]
        compared = [value for each in failing for value in (each.expected, each.actual)]
        hints = evidence.table_hints(outlines, tables, [*material, *compared]) | evidence.assertion_hints(ran)
        statements = {name: shape.statements for name, shape in outlines.items()}
        return Observation(variant, outcomes, statements, seen.kinds, seen.attributes, material, hints)

    def _trace(self, variant: Variant, sample: int) -> dict[str, Report]:
        census, coverage, requests = self._census, self._coverage, self._requests
        failing = sorted(census.failing + census.slow * bool(variant.steps), key=self._dearness)
        failing = failing[:2] + _spread(failing[2:], TRACED_FAILING * (1 + 2 * bool(variant.steps)) - 2)
        passing, room = [], PASSING_CALLS
        for case in requests.alike:
            if len(passing) < min(sample, TRACED_PASSING) and coverage.cost(case) <= room / 4:
                passing.append(case)
                room -= coverage.cost(case)
        names = coverage.files(failing + passing * bool(variant.steps))
        if any(case not in census.calls for case in failing):
            names += [name for name in census.imported if census.parses(name)]
        statements = {name: [*map(tuple, outline(variant.texts[name]).statements.values())] for name in names}
        parameters = requests.staging(variant, failing) | {"trace": LINES, "statements": statements}
        items = [(case, requests.limit(case, 0, TRACING_SECONDS), FAILING_EVENTS) for case in failing]
        items = [
            (case, requests.limit(case, 1), ENDLESS_EVENTS)
            if census.known[case].status == LIMIT
            else (case, *rest)
            for case, *rest in items
        ]  # type: ignore[misc]
        items += [(case, requests.limit(case, 0, TRACING_SECONDS), PASSING_EVENTS) for case in passing]
        shares = 1 if self._workers.stay_cold else 2
        batches = [batch for share in range(shares) if (batch := items[share::shares])]
        told = self._workers.run(parameters, batches)
        reports = {case: report(next(told)) for batch in batches for case, _, _ in batch}
        if not variant.steps:  # a tracer can change a result, so the plain run has the last word
            reports |= {case: census.known[case] for case in failing if not reports[case].failed}
        # A test that passed only after others, or is slow under the tracer, says nothing.
        unsure = [case for case in passing if not variant.steps or reports[case].status == LIMIT]
        return {case: reports[case] for case, _, _ in items if reports[case].passed or case not in unsure}

    def _dearness(self, case: str) -> tuple[bool, int]:
        endless = self._census.known[case].status == LIMIT
        return endless, 0 if endless else self._coverage.cost(case).bit_length()

    def _import_lines(self, variant: Variant) -> Mapping[str, set[int]]:
        """The lines that ran at import, moved as the variant's edits moved them."""
        lines = dict(self._census.imported)
        texts = {step.file: self._files[step.file].text for step in variant.steps}
        for step in variant.steps:
            edit, text = step.edit, texts[step.file]
            first = text.count("\n", 0, edit.start) + 1
            shift = edit.text.count("\n") - text.count("\n", edit.start, edit.end)
            old = lines.get(step.file, set())
            lines[step.file] = {line + shift * (line > first) for line in old}
            lines[step.file] |= set(range(first, first + shift + 1)) if first in old else set()
            texts[step.file] = edit.apply(text)
        return lines

    def _holders(
        self, variant: Variant, imported: Mapping[str, Any], ran: list[str], blind: bool
    ) -> list[str]:
        """Imported files that may hold the tables which the files that ran read."""
        texts = [variant.texts[name] for name in set(ran)]
        words = {
            word
            for text in texts
            for line in text.splitlines()
            if "import " in line
            for word in evidence.WORD.findall(line)
        }
        stems = {name: self._files[name].path for name in imported if name in self._files}
        return [
            name
            for name, path in stems.items()
            if blind or (path.parent.name if path.stem == "__init__" else path.stem) in words
        ][: None if blind else 20]

    def _outcome(self, case: str, told: Report, traces: Mapping[str, Trace]) -> Outcome:
        status, fitness, checksum, _ = (WRONG, 0.0, 3, None) if told.skipped else told.measure
        trace = told.trace or {"steps": 0, "partial": True}
        partial = told.child or (trace["partial"] and status != LIMIT) or not told.trace
        measured = (status, fitness, checksum, trace["steps"], told.seconds[0], told.shown)
        rest = (told.actual, told.expected, told.stack, told.denial, traces, partial)
        return Outcome(self._cases.index(case), *measured, *rest)

    def _failing(self, observation: Observation) -> list[str]:
        """The tests to run first: quick ones that end."""
        outcomes = sorted(observation.failing, key=lambda each: each.status == LIMIT)
        return [self._cases[each.case] for each in outcomes]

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


def _visits(traces: Mapping[str, Trace], name: str) -> Mapping[int, int]:
    return traces[name].visits if name in traces else {}


def _spread(items: Sequence[str], count: int) -> list[str]:
    return list(items) if len(items) <= count else [items[i * len(items) // count] for i in range(count)]
