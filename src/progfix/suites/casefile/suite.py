"""A program and a case file as a suite."""

from __future__ import annotations

import ast
import functools
import itertools
import math
import statistics
import sys
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from progfix.core.case import Case
from progfix.core.clock import Clock
from progfix.core.errors import InputError
from progfix.core.files import SourceFile
from progfix.core.observation import Observation, Outcome
from progfix.core.options import TIMEOUT_SHARE, Options
from progfix.core.results import Failure
from progfix.core.sampling import spread
from progfix.core.suite import Baseline, Calls, Verdict
from progfix.core.variant import Candidate, Variant
from progfix.program import git, script, syntax
from progfix.suites import pool, replies
from progfix.suites.casefile import allowances
from progfix.suites.casefile.allowances import FIRST_SECONDS, FIRST_STEPS, NO_STEP_LIMIT, PANEL_FAILING
from progfix.suites.pool import Died, Pool
from progfix.worker.cases import messages
from progfix.worker.cases.messages import CaseData, Limits, Report, Running, Slot, Trial
from progfix.worker.values import UNSET
from progfix.worker.verdicts import Measure
from progfix.worker.wire import LIMIT, PASSED

SAMPLE = 200  # cases looked at before the rest
REPEATS, CHEAP_SECONDS = 8, 0.01  # cheap cases are rerun this often to find flaky ones, others once
ISOLATED_CASES = 24  # up to so many, each is confirmed in a process of its own if it could leave state
RUN_BATCH = 1000
CASES_NAMED = 20
HOLE_STEPS = 3000  # in longer runs the hole costs more than a compile


class CaseSuite:
    def __init__(
        self, file: SourceFile, cases: Sequence[Case], source: str, options: Options, clock: Clock
    ) -> None:
        """`source` names the case file in messages."""
        self.file, self.cases, self._source = file, list(cases), source
        self._options, self._clock = options, clock
        self.timeout = options.timeout or clock.budget * TIMEOUT_SHARE
        self._sets, self._met_set = True, False  # sets match arrays only if the program itself returns one
        self._known: dict[int, Outcome] = {}  # the unpatched program's untraced outcomes
        self._set_aside: set[int] = set()
        self._given = len(self.cases)  # workers know these by index; later ones travel with each request
        self._calls_only = _calls_only(cases)
        self._pool = self._start(options.workers, hash_seed=0)
        self._fresh: Pool | None = None

    @property
    def files(self) -> Mapping[str, SourceFile]:
        return {self.file.name: self.file}

    @property
    def calls(self) -> Calls:
        return self

    @property
    def steering(self) -> None:
        """Synthesis on its calls does that job."""

    def replays(self) -> None:
        """Its cases are calls already."""

    @functools.cached_property
    def _committed(self) -> Mapping[str, str]:
        return git.committed(self.files)

    def _start(self, size: int, hash_seed: int) -> Pool:
        stem = self.file.path.stem
        module = stem if stem not in sys.stdlib_module_names else "prog"
        cases = [*map(_data, self.cases[: self._given])]
        file, options = self.file, self._options
        settings = messages.Settings(
            str(file.path),
            file.name,
            module,
            self._runnable(file.text),
            options.tolerance,
            cases,
            options.ignore_prompts,
        )
        context = pool.common_context("cases", options.folder, False, options, settings)
        python = pool.interpreter(self._options.python)
        return Pool(python, context, {"PYTHONHASHSEED": str(hash_seed)}, size, self._clock)

    def add(self, case: Case) -> None:
        """Take on one more case, such as an answer from the user or the reference."""
        self.cases.append(case)
        self._learn(self._first_limits([len(self.cases) - 1]))

    def baseline(self) -> Baseline:
        everything = range(len(self.cases))
        self._learn(self._first_limits(spread(everything, SAMPLE)))
        foreseen = statistics.fmean(each.seconds for each in self._known.values()) * len(self.cases)
        if foreseen < self.timeout or not self._failing():
            self._learn(self._first_limits([i for i in everything if i not in self._known]))
        self._sets = self._met_set
        self._set_aside = self._flaky()
        if len(self._set_aside) == len(self.cases):
            raise InputError(
                f"{self._source}: every case passes in one run and fails in another; seed the program"
            )
        self._settle_slow()
        if self._failing():
            self._fresh = self._start(1, hash_seed=1)
        notes = list(pool.confinement_notes())
        notes += script.script_note(self.file.name, self.file.text) if self._calls_only else ()
        if self._set_aside:
            lines = ", ".join(str(self.cases[index].line) for index in sorted(self._set_aside)[:CASES_NAMED])
            notes.append(
                f"Set aside as flaky, for passing in one run and failing in another: {self._source}:{lines}."
            )
        if len(self._known) < len(self.cases):
            notes.append(f"The cases are slow, so failures were counted among {len(self._known)} of them.")
        first = min(self._failing(), key=lambda each: (each.status == LIMIT, each.case), default=None)
        aside = tuple(f"{self._source}:{self.cases[index].line}" for index in sorted(self._set_aside))
        count = len(self.cases) - len(self._set_aside)
        seconds = count * statistics.fmean(
            0 if each.endless else each.seconds for each in self._known.values()
        )
        return Baseline(
            count, len(self._failing()), self.describe(first) if first else None, tuple(notes), seconds, aside
        )

    def _settle_slow(self) -> None:
        """Slow is not wrong: where nothing else fails, cases get the user's whole time limit."""
        while (failing := self._failing()) and all(each.status == LIMIT for each in failing):
            smallest = sorted(failing, key=self._patience)[: self._pool.size]
            slow = {each.case: Limits(self._patience(each), self.timeout) for each in smallest}
            if not all(each.passed for each in self._learn(slow, size=1)):
                break

    def _patience(self, outcome: Outcome) -> int:
        case = self.cases[outcome.case]
        given = _literals(case.target) if case.form == "call" else case.payload
        return NO_STEP_LIMIT if self._options.timeout else allowances.patience(self.file.text, given)

    def _learn(self, limits: Mapping[int, Limits], size: int = 0) -> list[Outcome]:
        learnt = list(self._outcomes(self._running(self.file.text), limits, size=size))
        self._known |= {outcome.case: outcome for outcome in learnt}
        return learnt

    def _failing(self) -> list[Outcome]:
        return [each for each in self._known.values() if not each.passed and each.case not in self._set_aside]

    def _flaky(self) -> set[int]:
        ended = [each for each in self._known.values() if not each.endless]
        ended = spread([each for each in ended if each.passed], SAMPLE // 2) + spread(
            [each for each in ended if not each.passed], SAMPLE // 2
        )
        repeats = REPEATS if sum(each.seconds for each in ended) < CHEAP_SECONDS else 1
        limits = self._first_limits([each.case for each in ended])
        runs = [
            self._outcomes(self._running(self.file.text, seed=1 + repeat), limits)
            for repeat in range(repeats)
        ]
        return {
            again.case
            for run in runs
            for again in run
            if again.passed != self._known[again.case].passed and again.status != LIMIT
        }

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
        known = [each for each in self._known.values() if each.case not in self._set_aside]
        chosen = spread(known, sample) + spread(self._failing(), min(sample, PANEL_FAILING))
        chosen += [each for each in known if each.case >= self._given]
        indices = sorted({each.case for each in chosen})
        chance = allowances.VARIANT_CHANCE if variants[0].steps else 0
        limits = {index: allowances.traced(self._limits(self._known[index], chance)) for index in indices}
        size, started = len(limits) if len(variants) > 1 else 0, []
        for variant in variants:
            request, seen = self._running(variant.texts[self.file.name], messages.STATES), replies.Types()
            started.append((variant, self._outcomes(request, limits, seen, size), seen))
        return itertools.starmap(self._observation, started)

    def _observation(self, variant: Variant, run: Iterator[Outcome], seen: replies.Types) -> Observation:
        outcomes, text = list(run), variant.texts[self.file.name]
        if not variant.steps:  # these limits are tighter than the baseline's, so keep its verdicts
            outcomes = [each for each in outcomes if each.passed == self._known[each.case].passed]
        failing = [self.cases[each.case] for each in outcomes if not each.passed][:PANEL_FAILING]
        material = [case.payload for case in failing if case.form != "call"]
        material += [value for case in failing if case.form == "call" for value in _literals(case.target)]
        statements = {self.file.name: syntax.statements(text)}
        return Observation(
            variant, outcomes, statements, seen.kinds, seen.attributes, material, committed=self._committed
        )

    def effort(self, observation: Observation) -> float:
        steps = (self._limits(each, 0).steps for each in observation.failing)
        return allowances.effort(min(steps, default=allowances.STEP_SLACK))

    def validate(
        self, observation: Observation, candidates: Sequence[Candidate], survey: bool, chance: int = 0
    ) -> Iterator[Verdict]:
        edits = [each.edit for each in candidates]
        sites: dict[object, list[int]] = {}
        for index, edit in enumerate(edits):
            sites.setdefault(edit.slot or index, []).append(index)
        order = [index for site in sites.values() for index in site]
        slots = {slot: Slot(*slot) for slot in {edit.slot for edit in edits} if slot}
        items = [
            messages.Edit(
                each.start, each.end, each.text, slots[each.slot] if each.slot else None, each.filling
            )
            for each in map(edits.__getitem__, order)
        ]
        batches = pool.batches(items, allowances.batch_size(len(items), self.effort(observation), chance))
        results = self._pool.run(messages.VALIDATE, self._validating(observation, chance, survey), batches)

        def in_order() -> Iterator[Verdict]:
            arrived: dict[int, Verdict | Died] = {}
            stream = zip(order, results, strict=True)
            for index in range(len(order)):
                while index not in arrived:
                    position, reply = next(stream)
                    arrived[position] = reply
                yield replies.verdict(arrived.pop(index))

        return in_order()

    def synthesise(
        self, observation: Observation, requests: Sequence[Any]
    ) -> Iterator[list[tuple[str, float, bool]]]:
        """For each request, expressions and their costs; see `progfix.worker.cases.synthesis`."""
        openings = [[messages.Opening(depth, Slot(*slot), *rest)] for depth, slot, *rest in requests]
        results = self._pool.run(messages.SYNTHESISE, self._validating(observation), openings)
        return ([] if isinstance(result, Died) else [*result] for result in results)

    def _validating(
        self, observation: Observation, chance: int = 0, survey: bool = False
    ) -> messages.Validating:
        panel = [each for part in allowances.panel(observation) for each in part]
        limits = {each.case: self._limits(each, chance) for each in (*observation.outcomes[:SAMPLE], *panel)}
        return messages.Validating(
            text=self._runnable(observation.variant.texts[self.file.name]),
            seed=self._options.seed,
            sets_as_arrays=self._sets,
            added=[*map(_data, self.cases[self._given :])],
            panel={each.case: Measure(each.status, each.fitness, each.checksum) for each in panel},
            limits=limits,
            usual=Limits(*map(max, zip(*limits.values(), strict=True))),
            set_aside=self._set_aside,
            holes=chance == 0 and limits[panel[0].case].steps < HOLE_STEPS,
            survey=survey,
        )

    def _limits(self, outcome: Outcome, chance: float) -> Limits:
        return allowances.limits(outcome, self._known.get(outcome.case, outcome), chance, self.timeout)

    def _first_limits(self, indices: Sequence[int]) -> dict[int, Limits]:
        return dict.fromkeys(indices, Limits(FIRST_STEPS, min(FIRST_SECONDS, self.timeout)))

    def probe(self, text: str, cases: Sequence[Case], steps: int, trace: bool = False) -> Iterator[Outcome]:
        limits = Limits(steps, min(allowances.probing_seconds(steps, trace), self.timeout))
        batches = pool.batches([Trial(_data(case), limits) for case in cases], RUN_BATCH)
        text = script.without_script(text) if _calls_only(cases) else text
        request = self._running(text, messages.COVERAGE if trace else messages.UNTRACED)
        results = zip(cases, self._pool.run(messages.RUN, request, batches), strict=True)
        seen = replies.Types()
        return (self._outcome(index, case, reply, seen) for index, (case, reply) in enumerate(results))

    def confirm(self, variant: Variant, excused: Sequence[Outcome] = ()) -> bool:
        """The hash seed differs from the search's, so a patch cannot rest on the order of a set."""
        text = variant.texts[self.file.name]
        if not self.file.can_hold(text) or (self._calls_only and script.breaks_script(self.file.text, text)):
            return False
        fresh = self._fresh = self._fresh or self._start(1, hash_seed=1)
        left_out = self._set_aside.union(each.case for each in excused)
        cases = [i for i in range(len(self.cases)) if i not in left_out]
        request = self._running(text)._replace(plain=True, isolate=len(cases) <= ISOLATED_CASES)
        items = self._trials(dict.fromkeys(cases, Limits(NO_STEP_LIMIT, self.timeout)))
        try:
            results = fresh.run(messages.RUN, request, pool.batches(items, RUN_BATCH))
            return all(isinstance(reply, Report) and reply.measure.status == PASSED for reply in results)
        finally:
            self._fresh = None
            fresh.close()

    def abandon(self) -> None:
        self._pool.abandon()

    def close(self) -> None:
        for each in (self._fresh, self._pool):
            if each:
                each.close()

    def _trials(self, limits: Mapping[int, Limits]) -> list[Trial]:
        return [Trial(i if i < self._given else _data(self.cases[i]), each) for i, each in limits.items()]

    def _running(self, text: str, trace: int = messages.UNTRACED, seed: int = 0) -> Running:
        return Running(self._runnable(text), self._options.seed + seed, self._sets, trace)

    def _runnable(self, text: str) -> str:
        """Cases that call functions leave out the file's script, which could only get in their way."""
        return script.without_script(text) if self._calls_only else text

    def _outcomes(
        self, request: Running, limits: Mapping[int, Limits], seen: replies.Types | None = None, size: int = 0
    ) -> Iterator[Outcome]:
        size = size or min(RUN_BATCH, max(math.ceil(len(limits) / 2), 1))
        results = self._pool.run(messages.RUN, request, pool.batches(self._trials(limits), size))
        seen = seen or replies.Types()
        return (
            self._outcome(i, self.cases[i], reply, seen) for i, reply in zip(limits, results, strict=True)
        )

    def _outcome(self, index: int, case: Case, reply: Report | Died, seen: replies.Types) -> Outcome:
        died = isinstance(reply, Died)
        if isinstance(reply, Died):
            seconds = FIRST_SECONDS if reply.timed_out else 0.0
            reply = Report(replies.death(reply), 0, seconds, None, shown=f"it {reply.cause}")
        self._met_set |= reply.met_set or isinstance(reply.actual, set | frozenset)
        return Outcome(
            index,
            *reply.measure[:3],
            steps=reply.steps,
            seconds=reply.seconds,
            shown=reply.shown,
            actual=reply.actual,
            expected={"nothing": UNSET, "raises": {"raises": case.want}}.get(case.expects, case.want),
            stack=((self.file.name, reply.raised_at),) if reply.raised_at else (),
            denial=reply.denial,
            traces=seen.traces(reply.recording),
            partial=reply.recording.partial if reply.recording else died,
            errors=reply.errors,
        )


def _calls_only(cases: Sequence[Case]) -> bool:
    return bool(cases) and all(case.form in ("args", "call") for case in cases)


def _data(case: Case) -> CaseData:
    return CaseData(*case.fields())


def _literals(expression: str) -> list[Any]:
    nodes = ast.walk(syntax.parse_expression(expression))
    return [node.value for node in nodes if isinstance(node, ast.Constant)]
