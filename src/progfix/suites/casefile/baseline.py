"""The first runs of the unpatched program: which cases fail, which are flaky, and what each needs."""

import statistics
from collections.abc import Mapping, Sequence

from progfix.core.case import spread
from progfix.core.observation import Outcome
from progfix.suites.casefile import allowances
from progfix.suites.casefile.allowances import FIRST_SECONDS, FIRST_STEPS, NO_STEP_LIMIT
from progfix.suites.casefile.workers import Workers
from progfix.worker.cases.messages import Limits
from progfix.worker.wire import LIMIT

SAMPLE = 200  # cases looked at before the rest
REPEATS, CHEAP_SECONDS = 8, 0.01  # cheap cases are rerun this often to find flaky ones, others once


class BaselineRun:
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
