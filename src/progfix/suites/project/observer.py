"""Trace a variant on its failing tests, and on the passing ones most like them."""

import functools
from collections.abc import Container, Iterable, Mapping, Sequence

from progfix.core.case import spread
from progfix.core.observation import Observation, Outcome, Trace, Types
from progfix.core.variant import Variant
from progfix.suites.project import evidence, layout
from progfix.suites.project.green import Green
from progfix.suites.project.outline import outline
from progfix.suites.project.requests import Requests
from progfix.worker.project.messages import LINES, Place, Report, Running, Trial
from progfix.worker.verdicts import Measure
from progfix.worker.wire import LIMIT, WRONG

TRACED_FAILING, TRACED_ENDLESS, TRACED_PASSING = 12, 4, 60
VALUED_PASSING = 16  # the rest give coverage alone: recording values is most of what tracing costs
BESIDE_CHANGE = 6  # passing tests, where a change tells more than they do
RECHECKED_FAILING = 36  # of a variant, since some may pass by now
FAILING_EVENTS, PASSING_EVENTS, ENDLESS_EVENTS = 40_000, 4000, 5000  # statements traced in one test
PASSING_CALLS = 600_000  # made by all the traced passing tests together
TRACING_SECONDS = 0.3  # what a tracer may add to one test
NEIGHBOURS = 20  # files that no failing test calls, searched for the tables that it reads
QUICKEST_FAILING = 2  # always traced; the rest are spread evenly
DEAREST_SHARE = 1 / 4  # of the calls that are left, for any one passing test
SKIPPED = Measure(WRONG, 0.0, 3)


class Observer:
    def __init__(self, requests: Requests) -> None:
        baseline = requests.baseline
        self._baseline, self._coverage, self._requests = baseline, requests.coverage, requests
        self._files, self._workers, self._old_texts = baseline.files, baseline.workers, baseline.old_texts
        # Node ids, by the numbers that outcomes carry.
        self.cases = list(dict.fromkeys([*baseline.collectors, *baseline.tests]))
        self._numbers = {case: number for number, case in enumerate(self.cases)}

    def observe(self, variant: Variant, sample: int) -> tuple[Observation, dict[str, Report]]:
        mended = self._mended(variant) if variant.steps and sample else {}
        reports = self._trace(variant, *self._choose(variant, sample, mended))
        failing = [each for each in reports.values() if not each.passed]
        imported = next((each.imported for each in failing if each.imported), self._import_lines(variant))
        names = self._suspected_files(variant, failing, imported)
        outlines = {name: outline(variant.texts[name]) for name in names}
        at_import, seen = evidence.ImportLines(outlines, imported), Types()
        changed = at_import.changed_since(self._old_texts)
        outcomes, ran = [], []
        tables: set[Place] = set()
        for case, each in reports.items():
            traces = {name: trace for name, trace in seen.traces(each.recording).items() if name in outlines}
            traces = evidence.with_visits(traces, outlines, each.in_children)
            places = at_import.used_by(traces, each.names) | changed
            if not each.passed:
                if case in self._baseline.uncollected or not (traces or places):
                    places = at_import.everything
                ran.append((each, traces))
                tables |= places - {(name, line) for name in traces for line in traces[name].visits}
            outcomes.append(self._outcome(case, each, evidence.with_places(traces, dict.fromkeys(places, 0))))
        material = [value for each in failing for value in each.material]
        compared = [value for each in failing for value in (each.expected, each.actual)]
        hints = evidence.table_hints(outlines, tables, [*material, *compared]) | evidence.assertion_hints(ran)
        statements = {name: shape.statements for name, shape in outlines.items()}
        found = (seen.kinds, seen.attributes, material, hints)
        versions = (self._old_texts, self._baseline.earlier.base.is_head, self._baseline.reference)
        green = self._green.beside(variant) if failing else None
        observation = Observation(variant, outcomes, statements, *found, *versions, green, of_tests=True)
        return observation, mended | reports

    @functools.cached_property
    def _green(self) -> Green:
        failing = [case for case in self._baseline.failing if case in self._baseline.calls]
        return Green(self._requests, sorted(failing, key=self._tracing_cost))

    def _mended(self, variant: Variant) -> dict[str, Report]:
        """The red tests that pass by now. A run without the tracer finds them far sooner."""
        failing = [case for case in self._baseline.failing if not self._tracing_cost(case)[0]]
        cases = spread(failing, RECHECKED_FAILING)
        if len(cases) <= QUICKEST_FAILING or self._workers.stay_cold:
            return {}
        trials = [Trial(case, self._requests.limit(case, 1)) for case in cases]
        reports = self._workers.run(Running(self._requests.staging(variant, cases)), [trials])
        mended = {case: each for case, each in reports if each.passed}
        return mended if len(mended) < len(failing) else {}  # with none left, a few must show that

    def _choose(self, variant: Variant, sample: int, mended: Container[str]) -> tuple[list[str], list[str]]:
        """Tests that failed unpatched, the cheapest first, and tests that passed."""
        coverage, requests = self._coverage, self._requests
        callers = coverage.callers(*requests.edited_functions(variant) or ())
        failing = sorted(self._baseline.failing + requests.slow_among(callers), key=self._tracing_cost)
        failing = [case for case in failing if case not in mended]
        endless = [case for case in failing if self._tracing_cost(case)[0]]
        failing = failing[: len(failing) - len(endless) + TRACED_ENDLESS]
        most, room = TRACED_FAILING, PASSING_CALLS
        if not self._old_texts.keys().isdisjoint(coverage.files(failing)):
            most, room, sample = most // 3, room // 4, min(sample, BESIDE_CHANGE)
        failing = failing[:QUICKEST_FAILING] + spread(failing[QUICKEST_FAILING:], most - QUICKEST_FAILING)
        passing: list[str] = []
        for case in requests.alike:
            if len(passing) < min(sample, TRACED_PASSING) and coverage.cost(case) <= room * DEAREST_SHARE:
                passing.append(case)
                room -= coverage.cost(case)
        return failing, passing

    def _tracing_cost(self, case: str) -> tuple[bool, int]:
        endless = self._baseline.known[case].status == LIMIT
        return endless, 0 if endless else self._coverage.cost(case).bit_length()

    def _trace(self, variant: Variant, failing: list[str], passing: list[str]) -> dict[str, Report]:
        baseline, requests = self._baseline, self._requests
        names = self._coverage.files(failing + passing if variant.steps else failing)
        if any(case not in baseline.calls for case in failing):
            names += [name for name in baseline.imported if baseline.parses(name)]
        statements = {name: outline(variant.texts[name]).statements for name in names}
        items = [
            Trial(case, requests.limit(case, 1), ENDLESS_EVENTS)
            if baseline.known[case].status == LIMIT
            else Trial(case, requests.limit(case, 0, TRACING_SECONDS), FAILING_EVENTS)
            for case in failing
        ]
        items += [
            Trial(case, requests.limit(case, 0, TRACING_SECONDS), PASSING_EVENTS, int(place < VALUED_PASSING))
            for place, case in enumerate(passing)
        ]
        shares = 1 if self._workers.stay_cold else 2
        batches = [batch for share in range(shares) if (batch := items[share::shares])]
        reports = dict(
            self._workers.run(Running(requests.staging(variant, failing), LINES, statements), batches)
        )
        if not variant.steps:  # a tracer can change a result, so the plain run has the last word
            reports |= {case: _reconciled(baseline.known[case], reports[case]) for case in failing}
        # A test that passed only after others, or is slow under the tracer, says nothing.
        unsure = {case for case in passing if not variant.steps or reports[case].status == LIMIT}
        return {case: reports[case] for case, *_ in items if reports[case].passed or case not in unsure}

    def _suspected_files(
        self, variant: Variant, failing: Sequence[Report], imported: Iterable[str]
    ) -> list[str]:
        """Those that the failing tests ran, and those that they import from."""
        ran = [name for each in failing if each.recording for name in each.recording.files]
        ran += [name for each in failing for name, _ in each.stack]
        ran += [name for each in failing for name, _ in each.in_children]
        if any(each.child and not each.in_children for each in failing):
            more = list(self._old_texts or self._files)  # it may have run anything; a change is the likeliest
        elif not ran or self._baseline.uncollected:
            more = list(imported)
        else:
            shapes = (outline(variant.texts[name]) for name in set(ran) if self._baseline.parses(name))
            words = set[str]().union(*(each.imported for each in shapes), *(each.names for each in failing))
            paths = {name: self._files[name].path for name in imported if name in self._files}
            more = [name for name, path in paths.items() if layout.module_name(path) in words][:NEIGHBOURS]
        more += [name for name in imported if name in self._old_texts][:NEIGHBOURS]
        return [name for name in dict.fromkeys([*ran, *more]) if self._baseline.parses(name)]

    def _import_lines(self, variant: Variant) -> Mapping[str, set[int]]:
        """The lines that ran at import, moved as the variant's edits moved them."""
        lines = dict(self._baseline.imported)
        for step, text in self._requests.steps(variant):
            edit = step.edit
            first = text.count("\n", 0, edit.start) + 1
            shift = edit.text.count("\n") - text.count("\n", edit.start, edit.end)
            old = lines.get(step.file, set())
            lines[step.file] = {line + shift if line > first else line for line in old}
            if first in old:
                lines[step.file].update(range(first, first + shift + 1))
        return lines

    def _outcome(self, case: str, told: Report, traces: Mapping[str, Trace]) -> Outcome:
        measure = SKIPPED if told.skipped else told.measure
        steps, cut_off = (told.recording.steps, told.recording.partial) if told.recording else (0, True)
        # An endless run has shown its loop long before its trace is cut off.
        partial = (told.child and not told.in_children) or (cut_off and not (told.status == LIMIT and traces))
        return Outcome.reported(
            told,
            case=self._numbers[case],
            status=measure.status,
            fitness=0.0 if told.skipped else told.progress,
            checksum=measure.checksum,
            steps=steps,
            seconds=told.cpu,
            traces=traces,
            partial=partial,
        )


def _reconciled(plain: Report, traced: Report) -> Report:
    """The report of a test that failed without the tracer."""
    if traced.status == LIMIT and plain.status != LIMIT:
        return plain._replace(recording=traced.recording and traced.recording._replace(partial=True))
    return traced if traced.failed else plain
