"""A program and a case file as a suite."""

import functools
import itertools
import statistics
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from progfix.core.case import Case, spread
from progfix.core.clock import Clock
from progfix.core.errors import InputError
from progfix.core.files import SourceFile
from progfix.core.observation import Observation, Outcome, Types
from progfix.core.options import Options
from progfix.core.results import Failure
from progfix.core.suite import Baseline, Calls, Verdict
from progfix.core.variant import Candidate, Variant
from progfix.program import script
from progfix.program.history import Base, History
from progfix.program.source import statements_of
from progfix.suites import pool
from progfix.suites.casefile import allowances
from progfix.suites.casefile.allowances import PANEL_FAILING, TRACING_SECONDS
from progfix.suites.casefile.workers import SAMPLE, BaselineRun, Workers, case_data
from progfix.suites.pool import Died
from progfix.worker.cases import messages
from progfix.worker.cases.messages import Limits, Slot
from progfix.worker.verdicts import Measure
from progfix.worker.wire import LIMIT, RAISED, WRONG

ISOLATED_CASES = 24  # up to so many, each is confirmed in a process of its own if it could leave state
CASES_NAMED = 20
HOLE_STEPS = 3000  # in longer runs the hole costs more than a compile


class CaseSuite:
    def __init__(
        self,
        file: SourceFile,
        cases: Sequence[Case],
        source: str,
        options: Options,
        clock: Clock,
        hash_seed: int = 0,
        readings: Iterable[tuple[Sequence[str], list[Case]]] = (),
    ) -> None:
        """`source` names the case file in messages. `readings` are as `other_readings` gives them."""
        self.file, self.cases, self._source = file, list(cases), source
        self._options, self._readings = options, readings
        self.files = {file.name: file}
        self.calls: Calls | None = self
        self._workers = workers = Workers(file, self.cases, options, clock, hash_seed)
        self.probe, self.abandon, self.close = workers.probe, workers.abandon, workers.close
        self._baseline = BaselineRun(workers)

    def replays(self) -> None:
        """Its cases are calls already."""

    @functools.cached_property
    def _base(self) -> Base:
        return next(History(self.files, self._options.base).bases(), Base())

    def add(self, case: Case) -> None:
        """Take on one more case, such as an answer from the user or the reference."""
        self.cases.append(case)
        self._baseline.learn([len(self.cases) - 1])

    def baseline(self) -> Baseline:
        run, total = self._baseline, len(self.cases)
        run.start()
        if len(run.set_aside) == total:
            raise InputError(
                f"{self._source}: every case passes in one run and fails in another; seed the program"
            )
        if run.failing:
            options = self._options
            if not (options.concealed and (options.reference or options.peers)):  # those have settled it
                self._check_reading()
            self._workers.prepare_to_confirm()
        notes = list(pool.confinement_notes())
        notes += script.script_note(self.file.name, self.file.text) if self._workers.calls_only else ()
        lines = [str(self.cases[index].line) for index in sorted(run.set_aside)]
        if lines:
            notes.append(
                "Set aside as flaky, for passing in one run and failing in another: "
                f"{self._source}:{', '.join(lines[:CASES_NAMED])}."
            )
        if len(run.known) < total:
            notes.append(f"The cases are slow, so failures were counted among {len(run.known)} of them.")
        first = min(run.failing, key=lambda each: (each.status == LIMIT, each.case), default=None)
        aside, count = tuple(f"{self._source}:{line}" for line in lines), total - len(lines)
        seconds = count * statistics.fmean(0 if each.endless else each.seconds for each in run.known.values())
        return Baseline(
            count, len(run.failing), self.describe(first) if first else None, tuple(notes), seconds, aside
        )

    def _check_reading(self) -> None:
        """A program that suits a table only if its digits are text must not be patched to take numbers."""
        known = self._baseline.known
        crashes = all(each.status == RAISED and not each.passed for each in known.values())
        suited: Sequence[str] = ()
        for headings, cases in self._readings:
            if any(i in known and not known[i].passed for i in range(len(cases))):
                outcomes = list(self.probe(self.file.text, cases, allowances.FIRST_STEPS))
                if all(each.passed for each in outcomes):
                    suited = headings
                    break
                if crashes and not suited and all(each.passed or each.status == WRONG for each in outcomes):
                    suited = headings
        if suited:
            as_text = ", ".join(f'"{each}:str"' for each in suited)
            as_numbers = ", ".join(f'"{each}:number"' for each in suited)
            raise InputError(
                f"{self._source}: {self.file.name} suits the cases better if the digits are text, and "
                f"nothing says whether they are; head the columns {as_text} if so, else {as_numbers}"
            )

    def widen(self) -> None:
        """Every candidate that passes has met every case."""

    def describe(self, outcome: Outcome) -> Failure:
        case = self.cases[outcome.case]
        label = f"{self._source}:{case.line}" if case.line else "a generated case"
        actual = outcome.shown
        if outcome.status == LIMIT:
            actual = "no result within the limits on steps, time and memory (--timeout, --memory)"
        elif outcome.stack:
            actual = f"{actual}, at line {outcome.stack[-1][1]}"
        label += f" ({case.name})" if case.name else ""
        return Failure(label, case.shown_input(), case.shown_want(), actual, outcome.denial)

    def observe(self, variant: Variant, sample: int = SAMPLE) -> Observation:
        return next(self.observe_each([variant], sample))

    def observe_each(self, variants: Sequence[Variant], sample: int) -> Iterator[Observation]:
        if not variants:
            return iter(())
        known = [each for each in self._baseline.known.values() if each.case not in self._baseline.set_aside]
        chosen = spread(known, sample) + spread(self._baseline.failing, min(sample, PANEL_FAILING))
        chosen += [each for each in known if each.case >= self._workers.given]
        indices = sorted({each.case for each in chosen})
        chance = allowances.VARIANT_CHANCE if variants[0].steps else 0
        plain = {i: self._limits(self._baseline.known[i], chance) for i in indices}
        limits = {i: Limits(steps, seconds + TRACING_SECONDS) for i, (steps, seconds) in plain.items()}
        size, started = len(limits) if len(variants) > 1 else 0, []
        for variant in variants:
            request = self._workers.running(variant.texts[self.file.name], messages.STATES)
            seen = Types()
            started.append((variant, self._workers.outcomes(request, limits, seen, size), seen))
        return itertools.starmap(self._observation, started)

    def _observation(self, variant: Variant, run: Iterator[Outcome], seen: Types) -> Observation:
        outcomes, text = list(run), variant.texts[self.file.name]
        if not variant.steps:  # these limits are tighter than the baseline's, so keep its verdicts
            outcomes = [each for each in outcomes if each.passed == self._baseline.known[each.case].passed]
        failing = [self.cases[each.case] for each in outcomes if not each.passed][:PANEL_FAILING]
        material = [value for case in failing for value in allowances.inputs(case)]
        statements, base = {self.file.name: statements_of(text)}, self._base
        return Observation(
            variant,
            outcomes,
            statements,
            seen.kinds,
            seen.attributes,
            material,
            old_texts=base.texts,
            uncommitted=base.is_head,
        )

    def effort(self, observation: Observation) -> float:
        steps = (self._limits(each, 0).steps for each in observation.failing)
        return allowances.effort(min(steps, default=allowances.STEP_SLACK))

    def validate(
        self, observation: Observation, candidates: Sequence[Candidate], survey: bool, chance: int = 0
    ) -> Iterator[Verdict]:
        sites: dict[object, dict[int, messages.Candidate]] = {}  # those of one slot go to one worker
        slots = {slot: slot and Slot(*slot) for slot in {each.edit.slot for each in candidates}}
        for index, edit in enumerate(each.edit for each in candidates):
            item = messages.Candidate(edit.start, edit.end, edit.text, slots[edit.slot], edit.filling)
            sites.setdefault(edit.slot or index, {})[index] = item
        items = {index: item for site in sites.values() for index, item in site.items()}
        size = allowances.batch_size(len(items), self.effort(observation), chance)
        request = self._validating(observation, chance, survey)
        results = self._workers.pool.run(messages.VALIDATE, request, pool.batches([*items.values()], size))
        return _in_order(zip(items, results, strict=True), len(items))

    def synthesise(
        self, observation: Observation, requests: Sequence[Any]
    ) -> Iterator[list[tuple[str, float, bool]]]:
        """For each request, expressions and their costs; see `progfix.worker.cases.synthesis`."""
        openings = [[messages.Opening(depth, Slot(*slot), *rest)] for depth, slot, *rest in requests]
        results = self._workers.pool.run(messages.SYNTHESISE, self._validating(observation), openings)
        return ([] if isinstance(result, Died) else [*result] for result in results)

    def _validating(
        self, observation: Observation, chance: int = 0, survey: bool = False
    ) -> messages.Validating:
        panel = [each for part in allowances.panel(observation) for each in part]
        limits = {each.case: self._limits(each, chance) for each in (*observation.outcomes[:SAMPLE], *panel)}
        return messages.Validating(
            running=self._workers.running(observation.variant.texts[self.file.name]),
            added=[*map(case_data, self.cases[self._workers.given :])],
            panel={each.case: Measure(each.status, each.fitness, each.checksum) for each in panel},
            limits=limits,
            usual=Limits(*map(max, zip(*limits.values(), strict=True))),
            set_aside=self._baseline.set_aside,
            holes=chance == 0 and limits[panel[0].case].steps < HOLE_STEPS,
            survey=survey,
        )

    def _limits(self, outcome: Outcome, chance: float) -> Limits:
        unpatched = self._baseline.known.get(outcome.case, outcome)
        return allowances.limits(outcome, unpatched, chance, self._workers.timeout)

    def confirm(self, variant: Variant, excused: Sequence[Outcome] = ()) -> bool:
        text, workers = variant.texts[self.file.name], self._workers
        breaks_script = workers.calls_only and script.breaks_script(self.file.text, text)
        if breaks_script or not self.file.can_hold(text):
            return False
        left_out = self._baseline.set_aside.union(each.case for each in excused)
        cases = [i for i in range(len(self.cases)) if i not in left_out]
        return workers.confirm(text, cases, isolate=len(cases) <= ISOLATED_CASES)


def _in_order(results: Iterator[tuple[int, Verdict | Died]], count: int) -> Iterator[Verdict]:
    arrived: dict[int, Verdict | Died] = {}
    for index in range(count):
        while index not in arrived:
            position, reply = next(results)
            arrived[position] = reply
        yield pool.verdict(arrived.pop(index))
