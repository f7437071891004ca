"""A program and a case file as a suite."""

from __future__ import annotations

import ast
import functools
import math
import statistics
import sys
import warnings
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
from progfix.suites import pool, replies
from progfix.suites.casefile import allowances
from progfix.suites.casefile.allowances import FIRST_SECONDS, FIRST_STEPS, NO_STEP_LIMIT, PANEL_FAILING
from progfix.suites.pool import Died, Pool
from progfix.worker import layout
from progfix.worker.values import UNSET
from progfix.worker.wire import LIMIT, PASSED, RAISED

SAMPLE = 200  # cases looked at before the rest
TYPED_CASES = 24  # types are gathered from the first cases of each batch
REPEATS, CHEAP_SECONDS = 8, 0.01  # cheap cases are rerun this often to find flaky ones, others once
ISOLATED_CASES = 24  # up to so many, each is confirmed in a process of its own if it could leave state
RUN_BATCH, CANDIDATE_BATCH = 1000, 240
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
        self._pool = self._start(options.workers, hash_seed=0)
        self._fresh: Pool | None = None

    @property
    def files(self) -> Mapping[str, SourceFile]:
        return {self.file.name: self.file}

    @property
    def calls(self) -> Calls:
        return self

    def _start(self, size: int, hash_seed: int) -> Pool:
        stem = self.file.path.stem
        context = pool.common_context("cases", self._options.folder, False, self._options) | {
            "program": str(self.file.path),
            "name": self.file.name,
            "module": stem if stem not in sys.stdlib_module_names else "prog",
            "text": self.file.text,
            "tolerance": self._options.tolerance,
            "cases": [case.fields() for case in self.cases[: self._given]],
        }
        python = pool.interpreter(self._options.python)
        return Pool(python, context, {"PYTHONHASHSEED": str(hash_seed)}, size, self._clock)

    def add(self, case: Case) -> None:
        """Take on one more case, such as an answer from the user or the reference."""
        self.cases.append(case)
        (self._known[len(self.cases) - 1],) = self._outcomes(
            self.file.text, self._first_limits([len(self.cases) - 1])
        )

    def baseline(self) -> Baseline:
        text, everything = self.file.text, range(len(self.cases))
        self._learn(self._outcomes(text, self._first_limits(spread(everything, SAMPLE))))
        foreseen = statistics.fmean(each.seconds for each in self._known.values()) * len(self.cases)
        if foreseen < self.timeout or not self._failing():
            self._learn(
                self._outcomes(text, self._first_limits([i for i in everything if i not in self._known]))
            )
        self._sets = self._met_set
        self._set_aside = self._flaky()
        if len(self._set_aside) == len(self.cases):
            raise InputError(
                f"{self._source}: every case passes in one run and fails in another; seed the program"
            )
        while (failing := self._failing()) and all(each.status == LIMIT for each in failing):
            # Slow is not wrong: these cases get the user's whole time limit before they count.
            steps = (
                allowances.ENDLESS_STEPS if "while" in text and not self._options.timeout else NO_STEP_LIMIT
            )
            slow = [(each.case, steps, self.timeout) for each in failing[: self._pool.size]]
            if not all(each.passed for each in self._learn(self._outcomes(text, slow, size=1))):
                break
        if failing:
            self._fresh = self._start(1, hash_seed=1)
        notes = list(pool.confinement_notes())
        if self._set_aside:
            lines = ", ".join(str(self.cases[index].line) for index in sorted(self._set_aside)[:20])
            notes.append(
                f"Set aside as flaky, for passing in one run and failing in another: {self._source}:{lines}."
            )
        if len(self._known) < len(self.cases):
            notes.append(f"The cases are slow, so failures were counted among {len(self._known)} of them.")
        first = min(self._failing(), key=lambda each: (each.status == LIMIT, each.case), default=None)
        count = len(self.cases) - len(self._set_aside)
        seconds = count * statistics.fmean(
            0 if each.endless else each.seconds for each in self._known.values()
        )
        return Baseline(
            count, len(self._failing()), self.describe(first) if first else None, tuple(notes), seconds
        )

    def _learn(self, outcomes: Iterator[Outcome]) -> list[Outcome]:
        learnt = list(outcomes)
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
        runs = [self._outcomes(self.file.text, limits, seed=1 + repeat) for repeat in range(repeats)]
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
        text = variant.texts[self.file.name]
        known = [each for each in self._known.values() if each.case not in self._set_aside]
        chosen = spread(known, sample) + spread(self._failing(), min(sample, PANEL_FAILING))
        chosen += [each for each in known if each.case >= self._given]
        indices = sorted({each.case for each in chosen})
        limits = [(i, *self._limits(self._known[i], 0.5 * bool(variant.steps))) for i in indices]
        seen = replies.Sightings()
        traced = [(index, steps, seconds + allowances.TRACING_SECONDS) for index, steps, seconds in limits]
        outcomes = list(self._outcomes(text, traced, seen=seen))
        if not variant.steps:  # these limits are tighter than the baseline's, so keep its verdicts
            outcomes = [each for each in outcomes if each.passed == self._known[each.case].passed]
        failing = [self.cases[each.case] for each in outcomes if not each.passed][:PANEL_FAILING]
        material = [case.payload for case in failing if case.form != "call"]
        material += [value for case in failing if case.form == "call" for value in _literals(case.target)]
        statements = {self.file.name: _statements(text)}
        return Observation(variant, outcomes, statements, seen.kinds, seen.attributes, material)

    def effort(self, observation: Observation) -> float:
        steps = (self._limits(each, 0)[0] for each in observation.failing)
        return allowances.effort(min(steps, default=allowances.STEP_SLACK))

    def validate(
        self, observation: Observation, candidates: Sequence[Candidate], survey: bool, chance: int = 0
    ) -> Iterator[Verdict]:
        parameters = self._parameters(observation, chance) | {"survey": survey}
        sites: dict[object, list[int]] = {}
        for index, candidate in enumerate(candidates):
            sites.setdefault(candidate.edit.slot or index, []).append(index)
        order = [index for site in sites.values() for index in site]
        items = [
            (e.start, e.end, e.text, e.slot and tuple(e.slot), e.filling)
            for e in (candidates[i].edit for i in order)
        ]
        # Sizes do not depend on the number of workers, so that verdicts cannot either.
        size = min(CANDIDATE_BATCH / self.effort(observation) / 4**chance, max(len(items) / 4, 30))
        results = self._pool.run("validate", parameters, pool.batches(items, math.ceil(size)))

        def in_order() -> Iterator[Verdict]:
            arrived: dict[int, Any] = {}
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
        results = self._pool.run("synthesise", self._parameters(observation, 0), pool.batches(requests, 1))
        return ([] if isinstance(result, Died) else result for result in results)

    def _parameters(self, observation: Observation, chance: int) -> dict[str, Any]:
        failing, passing = allowances.panel(observation)
        panel = failing + passing
        limits = [(each.case, *self._limits(each, chance)) for each in panel]
        own = {each.case: self._limits(each, chance) for each in observation.outcomes[:SAMPLE]}
        return {
            "text": observation.variant.texts[self.file.name],
            "seed": self._options.seed,
            "sets": self._sets,
            "added": [case.fields() for case in self.cases[self._given :]],
            "panel": limits,
            "failing": len(failing),
            "base": {each.case: (each.status, each.fitness, each.checksum) for each in panel},
            "limits": own,
            "rest": tuple(map(max, zip(*own.values(), strict=True))),
            "set_aside": list(self._set_aside),
            "holes": chance == 0 and limits[0][1] < HOLE_STEPS,
        }

    def _limits(self, outcome: Outcome, chance: float) -> tuple[int, float]:
        return allowances.limits(outcome, self._known.get(outcome.case, outcome), chance, self.timeout)

    def _first_limits(self, indices: Sequence[int]) -> list[tuple[Any, int, float]]:
        return [(index, FIRST_STEPS, min(FIRST_SECONDS, self.timeout)) for index in indices]

    def probe(self, text: str, cases: Sequence[Case], steps: int, trace: bool = False) -> Iterator[Outcome]:
        """Run any text on any cases, which the outcomes number from 0. With `trace`, record coverage."""
        seconds = min(allowances.probing_seconds(steps, trace), self.timeout)
        items = [(case.fields(), steps, seconds) for case in cases]
        seen = replies.Sightings() if trace else None
        results = self._pool.run(
            "run", self._run_parameters(text, trace=int(trace)), pool.batches(items, RUN_BATCH)
        )
        return (
            self._outcome(i, case, reply, seen)
            for i, (case, reply) in enumerate(zip(cases, results, strict=True))
        )

    def confirm(self, variant: Variant) -> bool:
        """The hash seed differs from the search's, so a patch cannot rest on the order of a set."""
        text = variant.texts[self.file.name]
        if not self.file.can_hold(text):
            return False
        fresh = self._fresh = self._fresh or self._start(1, hash_seed=1)
        cases = [i for i in range(len(self.cases)) if i not in self._set_aside]
        parameters = self._run_parameters(text) | {"plain": True, "isolate": len(cases) <= ISOLATED_CASES}
        items = [(self._reference_to(index), NO_STEP_LIMIT, self.timeout) for index in cases]
        try:
            results = fresh.run("run", parameters, pool.batches(items, RUN_BATCH))
            return all(not isinstance(reply, Died) and reply[0][0] == PASSED for reply in results)
        finally:
            self._fresh = None
            fresh.close()

    def abandon(self) -> None:
        self._pool.abandon()

    def close(self) -> None:
        for each in (self._fresh, self._pool):
            if each:
                each.close()

    def _reference_to(self, index: int) -> Any:
        return index if index < self._given else self.cases[index].fields()

    def _run_parameters(self, text: str, trace: int = 0, seed: int = 0) -> dict[str, Any]:
        settings = {"seed": self._options.seed + seed, "sets": self._sets, "typed": TYPED_CASES * (trace > 1)}
        return settings | {"text": text, "trace": trace, "plain": False, "isolate": False}

    def _outcomes(
        self,
        text: str,
        limits: Sequence[tuple[int, int, float]],
        *,
        seen: replies.Sightings | None = None,
        seed: int = 0,
        size: int = 0,
    ) -> Iterator[Outcome]:
        parameters = self._run_parameters(text, 2 if seen else 0, seed)
        items = [(self._reference_to(index), *rest) for index, *rest in limits]
        size = size or min(RUN_BATCH, max(math.ceil(len(items) / 2), 1))
        results = self._pool.run("run", parameters, pool.batches(items, size))
        return (
            self._outcome(index, self.cases[index], reply, seen)
            for (index, _, _), reply in zip(limits, results, strict=True)
        )

    def _outcome(self, index: int, case: Case, reply: Any, seen: replies.Sightings | None) -> Outcome:
        expected = (
            UNSET
            if case.expects == "nothing"
            else {"raises": case.want}
            if case.expects == "raises"
            else case.want
        )
        if isinstance(reply, Died):
            status, seconds = (LIMIT, FIRST_SECONDS) if reply.timed_out else (RAISED, 0.0)
            return Outcome(
                index, status, 0.0, 2, 0, seconds, f"it {reply.cause}", expected=expected, partial=True
            )
        (*measured, actual, line, denial, met_set), trace = reply
        self._met_set |= met_set or isinstance(actual, set | frozenset)
        status, fitness, checksum, steps, seconds, shown = measured
        stack = ((self.file.name, line),) if line else ()
        traces, partial = (seen.traces(trace), trace["partial"]) if seen else ({}, False)
        return Outcome(
            index,
            status,
            fitness,
            checksum,
            steps,
            seconds,
            shown,
            actual,
            expected,
            stack,
            denial,
            traces,
            partial,
        )


@functools.lru_cache(maxsize=8)
def _statements(text: str) -> dict[int, layout.Statement]:
    with warnings.catch_warnings(action="ignore"):
        return layout.statements(ast.parse(text))


def _literals(expression: str) -> list[Any]:
    return [node.value for node in ast.walk(ast.parse(expression)) if isinstance(node, ast.Constant)]
