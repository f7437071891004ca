"""The workers of a case file, and the running of one text on some cases."""

from __future__ import annotations

import math
import sys
from collections.abc import Iterator, Mapping, Sequence

from progfix.core.case import Case
from progfix.core.clock import Clock
from progfix.core.files import SourceFile
from progfix.core.observation import Outcome
from progfix.core.options import TIMEOUT_SHARE, Options
from progfix.program import script
from progfix.suites import pool, replies
from progfix.suites.casefile import allowances
from progfix.suites.casefile.allowances import FIRST_SECONDS, NO_STEP_LIMIT
from progfix.suites.pool import Died, Pool
from progfix.worker.cases import messages
from progfix.worker.cases.messages import CaseData, Limits, Report, Running, Trial
from progfix.worker.values import UNSET
from progfix.worker.wire import PASSED

RUN_BATCH = 1000


class Workers:
    def __init__(
        self, file: SourceFile, cases: Sequence[Case], options: Options, clock: Clock, hash_seed: int
    ) -> None:
        """`cases` may grow later."""
        self.file, self.cases, self.options, self._clock = file, cases, options, clock
        self.timeout = options.timeout or clock.budget * TIMEOUT_SHARE
        self.given = len(cases)  # workers know these by index; later ones travel with each request
        self.calls_only = _calls_only(cases)
        self.sets_as_arrays, self.met_set = True, False
        self.pool = self._start(options.workers, hash_seed)
        self._fresh: Pool | None = None

    def _start(self, size: int, hash_seed: int) -> Pool:
        file, options = self.file, self.options
        settings = messages.Settings(
            str(file.path),
            file.name,
            file.path.stem if file.path.stem not in sys.stdlib_module_names else "prog",
            self.runnable(file.text),
            options.tolerance,
            [*map(case_data, self.cases[: self.given])],
            options.ignore_prompts,
        )
        context = pool.common_context("cases", options.folder, False, options, settings)
        python = pool.interpreter(options.python)
        return Pool(python, context, {"PYTHONHASHSEED": str(hash_seed)}, size, self._clock)

    def runnable(self, text: str) -> str:
        """Cases that call functions leave out the file's script, which could only get in their way."""
        return script.without_script(text) if self.calls_only else text

    def running(self, text: str, trace: int = messages.UNTRACED, seed: int = 0) -> Running:
        return Running(self.runnable(text), self.options.seed + seed, self.sets_as_arrays, trace)

    def outcomes(
        self, request: Running, limits: Mapping[int, Limits], seen: replies.Types | None = None, size: int = 0
    ) -> Iterator[Outcome]:
        """Start now on the cases that have limits."""
        size = size or min(RUN_BATCH, max(math.ceil(len(limits) / 2), 1))
        results = self.pool.run(messages.RUN, request, pool.batches(self._trials(limits), size))
        seen = seen or replies.Types()
        return (
            self._outcome(i, self.cases[i], reply, seen) for i, reply in zip(limits, results, strict=True)
        )

    def probe(self, text: str, cases: Sequence[Case], steps: int, trace: bool) -> Iterator[Outcome]:
        limits = Limits(steps, min(allowances.probing_seconds(steps, trace), self.timeout))
        batches = pool.batches([Trial(case_data(case), limits) for case in cases], RUN_BATCH)
        text = script.without_script(text) if _calls_only(cases) else text
        request = self.running(text, messages.COVERAGE if trace else messages.UNTRACED)
        results = zip(cases, self.pool.run(messages.RUN, request, batches), strict=True)
        seen = replies.Types()
        return (self._outcome(index, case, reply, seen) for index, (case, reply) in enumerate(results))

    def prepare_to_confirm(self) -> Pool:
        """Its hash seed differs from the search's, so a patch cannot rest on the order of a set."""
        self._fresh = self._fresh or self._start(1, hash_seed=1)
        return self._fresh

    def confirm(self, text: str, cases: Sequence[int], isolate: bool) -> bool:
        fresh, request = self.prepare_to_confirm(), self.running(text)._replace(plain=True, isolate=isolate)
        items = self._trials(dict.fromkeys(cases, Limits(NO_STEP_LIMIT, self.timeout)))
        try:
            results = fresh.run(messages.RUN, request, pool.batches(items, RUN_BATCH))
            return all(isinstance(reply, Report) and reply.measure.status == PASSED for reply in results)
        finally:
            self._fresh = None
            fresh.close()

    def close(self) -> None:
        for each in (self._fresh, self.pool):
            if each:
                each.close()

    def _trials(self, limits: Mapping[int, Limits]) -> list[Trial]:
        return [Trial(i if i < self.given else case_data(self.cases[i]), each) for i, each in limits.items()]

    def _outcome(self, index: int, case: Case, reply: Report | Died, seen: replies.Types) -> Outcome:
        died = isinstance(reply, Died)
        if isinstance(reply, Died):
            seconds = FIRST_SECONDS if reply.timed_out else 0.0
            reply = Report(replies.death(reply), 0, seconds, None, shown=f"it {reply.cause}")
        self.met_set |= reply.met_set or isinstance(reply.actual, set | frozenset)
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


def case_data(case: Case) -> CaseData:
    return CaseData(*case.fields())


def _calls_only(cases: Sequence[Case]) -> bool:
    return bool(cases) and all(case.form in ("args", "call") for case in cases)
