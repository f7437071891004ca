"""The workers of a case file, and the running of a text on some cases, first of all the unpatched one."""

import contextlib
import marshal
import math
import statistics
import sys
from collections.abc import Iterator, Mapping, Sequence

from progfix.core.case import Case, spread
from progfix.core.clock import Clock
from progfix.core.files import SourceFile
from progfix.core.observation import Outcome, Types
from progfix.core.options import TIMEOUT_SHARE, Options
from progfix.program import script
from progfix.suites import pool
from progfix.suites.casefile import allowances
from progfix.suites.casefile.allowances import FIRST_SECONDS, FIRST_STEPS, NO_STEP_LIMIT
from progfix.suites.pool import Died, Pool
from progfix.worker.cases import messages
from progfix.worker.cases.messages import CaseData, Limits, Report, Running, Trial
from progfix.worker.compare import Matcher, fitness, is_among
from progfix.worker.values import UNSET
from progfix.worker.verdicts import PASS
from progfix.worker.wire import LIMIT, PASSED, RAISED, WRONG

RUN_BATCH = 1000

SPARE_ROOM = 25_000  # beyond the largest answer; more than that of any case that a reference adds
SAMPLE = 200  # cases looked at before the rest
REPEATS, CHEAP_SECONDS = 8, 0.01  # cheap cases are rerun this often to find flaky ones, others once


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
        self._hash_seed = hash_seed
        # A submission as it was handed in runs only here, where no answer and no other program has been.
        self._own = self._start(options.workers, hash_seed, blind=bool(options.concealed))
        self._search = None if options.concealed else self._own
        self._fresh: Pool | None = None

    @property
    def pool(self) -> Pool:
        """The workers that know the answers."""
        self._search = self._search or self._start(self.options.workers, self._hash_seed, blind=False)
        return self._search

    def _start(self, size: int, hash_seed: int, blind: bool) -> Pool:
        file, options, room = self.file, self.options, 0
        if blind:  # the size of a result that could match no case
            room = SPARE_ROOM + max((len(marshal.dumps(case.want, 2)) for case in self.cases), default=0)
        settings = messages.Settings(
            str(file.path),
            file.name,
            file.path.stem if file.path.stem not in sys.stdlib_module_names else "prog",
            self.runnable(file.text),
            options.tolerance,
            [*map(_unanswered if blind else case_data, self.cases[: self.given])],
            options.ignore_prompts,
            room,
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
        self, request: Running, limits: Mapping[int, Limits], seen: Types | None = None, size: int = 0
    ) -> Iterator[Outcome]:
        """Start now on the cases that have limits."""
        size = size or min(RUN_BATCH, max(math.ceil(len(limits) / 2), 1))
        workers = self._own if request.text == self.runnable(self.file.text) else self.pool
        reports, seen = self._run(workers, request, list(limits.items()), size), seen or Types()
        return (self._outcome(i, self.cases[i], each, seen) for i, each in zip(limits, reports, strict=True))

    def probe(self, text: str, cases: Sequence[Case], steps: int, trace: bool = False) -> Iterator[Outcome]:
        limits = Limits(steps, min(allowances.probing_seconds(steps, trace), self.timeout))
        workers = self._own if text == self.file.text else self.pool
        text = script.without_script(text) if _calls_only(cases) else text
        request = self.running(text, messages.COVERAGE if trace else messages.UNTRACED)
        results = zip(cases, self._run(workers, request, [(case, limits) for case in cases]), strict=True)
        seen = Types()
        return (self._outcome(index, case, reply, seen) for index, (case, reply) in enumerate(results))

    def prepare_to_confirm(self) -> Pool:
        """Its hash seed differs from the search's, so a patch cannot rest on the order of a set."""
        self._fresh = self._fresh or self._start(1, hash_seed=1, blind=bool(self.options.concealed))
        return self._fresh

    def confirm(self, text: str, cases: Sequence[int], isolate: bool) -> bool:
        request = self.running(text)._replace(plain=True, isolate=isolate)
        with contextlib.closing(self.prepare_to_confirm()) as fresh:
            self._fresh = None
            results = self._run(fresh, request, [(i, Limits(NO_STEP_LIMIT, self.timeout)) for i in cases])
            return all(isinstance(reply, Report) and reply.measure.status == PASSED for reply in results)

    def abandon(self) -> None:
        for each in filter(None, (self._own, self._search)):
            each.abandon()

    def close(self) -> None:
        for each in filter(None, dict.fromkeys((self._fresh, self._search, self._own))):
            each.close()

    def _run(
        self,
        workers: Pool,
        request: Running,
        items: Sequence[tuple[int | Case, Limits]],
        size: int = RUN_BATCH,
    ) -> Iterator[Report | Died]:
        """Start now on these cases, each given whole or by its index."""
        blind = bool(self.options.concealed) and workers is not self._search
        pack = _unanswered if blind else case_data
        cases = [self.cases[which] if isinstance(which, int) else which for which, _ in items]
        trials = [
            Trial(which if isinstance(which, int) and which < self.given else pack(case), limits)
            for case, (which, limits) in zip(cases, items, strict=True)
        ]
        results = workers.run(messages.RUN, request, pool.batches(trials, size))
        if not blind:
            return results
        matcher = Matcher(self.options.tolerance, request.sets_as_arrays)
        return (
            reply if isinstance(reply, Died) else _judged(case, reply, matcher)
            for case, reply in zip(cases, results, strict=True)
        )

    def _outcome(self, index: int, case: Case, reply: Report | Died, seen: Types) -> Outcome:
        died = isinstance(reply, Died)
        if isinstance(reply, Died):
            seconds = FIRST_SECONDS if reply.timed_out else 0.0
            reply = Report(reply.measure, 0, seconds, None, shown=f"it {reply.cause}")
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
    return CaseData(case.form, case.target, case.payload, case.expects, case.want, case.places)


def _calls_only(cases: Sequence[Case]) -> bool:
    return bool(cases) and all(case.form in ("args", "call") for case in cases)


def _unanswered(case: Case) -> CaseData:
    """It does not even show whether an exception is expected."""
    expects = "python" if case.expects == "python" else "json"
    return CaseData(case.form, case.target, case.payload, expects, None, None)


def _judged(case: Case, report: Report, matcher: Matcher) -> Report:
    """A submission's results are compared here, so that its process holds no answer and has no say."""
    measure, matcher.met_set = report.measure, False
    if measure.status == LIMIT:
        return report
    if measure.status == RAISED:
        named = case.expects == "raises" and type(report.whole) is list
        right = named and is_among(case.want, report.whole)
    else:
        right = matcher.matches(report.whole, case.expects, case.want, case.places)
        measure = measure._replace(status=WRONG, fitness=fitness(report.whole, case.want))
    errors = () if right else report.errors
    return report._replace(measure=PASS if right else measure, errors=errors, met_set=matcher.met_set)


class BaselineRun:
    """Which cases fail unpatched, which are flaky, and what each needs."""

    def __init__(self, workers: Workers) -> None:
        self._workers, self._text = workers, workers.file.text
        self.known: dict[int, Outcome] = {}  # untraced
        self.set_aside: set[int] = set()

    @property
    def failing(self) -> list[Outcome]:
        return [each for each in self.known.values() if not each.passed and each.case not in self.set_aside]

    def start(self) -> None:
        workers = self._workers
        everything = range(len(workers.cases))
        self.learn(spread(everything, SAMPLE))
        foreseen = statistics.fmean(each.seconds for each in self.known.values()) * len(everything)
        if foreseen < workers.timeout or not self.failing:
            self.learn([i for i in everything if i not in self.known])
        workers.sets_as_arrays = workers.met_set  # only if the program itself returns one
        self.set_aside = self._flaky()
        self._settle_slow()

    def learn(self, cases: Sequence[int]) -> None:
        self._run(self._first_limits(cases))

    def _first_limits(self, cases: Sequence[int]) -> dict[int, Limits]:
        return dict.fromkeys(cases, Limits(FIRST_STEPS, min(FIRST_SECONDS, self._workers.timeout)))

    def _run(self, limits: Mapping[int, Limits], size: int = 0) -> list[Outcome]:
        learnt = list(self._workers.outcomes(self._workers.running(self._text), limits, size=size))
        self.known |= {outcome.case: outcome for outcome in learnt}
        return learnt

    def _flaky(self) -> set[int]:
        workers, ended = self._workers, [each for each in self.known.values() if not each.endless]
        passed, failed = [each for each in ended if each.passed], [each for each in ended if not each.passed]
        ended = spread(passed, SAMPLE // 2) + spread(failed, SAMPLE // 2)
        repeats = REPEATS if sum(each.seconds for each in ended) < CHEAP_SECONDS else 1
        limits = self._first_limits([each.case for each in ended])
        runs = [workers.outcomes(workers.running(self._text, seed=1 + n), limits) for n in range(repeats)]
        again = [each for run in runs for each in run if each.status != LIMIT]
        return {each.case for each in again if each.passed != self.known[each.case].passed}

    def _settle_slow(self) -> None:
        """Slow is not wrong: where nothing else fails, cases get the user's whole time limit."""
        while (failing := self.failing) and all(each.status == LIMIT for each in failing):
            smallest = sorted(failing, key=self._patience)[: self._workers.options.workers]
            slow = {each.case: Limits(self._patience(each), self._workers.timeout) for each in smallest}
            if not all(each.passed for each in self._run(slow, size=1)):
                break

    def _patience(self, outcome: Outcome) -> int:
        given = allowances.inputs(self._workers.cases[outcome.case])
        return NO_STEP_LIMIT if self._workers.options.timeout else allowances.patience(self._text, given)
