"""Give a candidate its verdict: the failing tests first, then those that ran the edited function."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from .. import compare
from ..wire import LIMIT, PASSED, RAISED, RUN, WRONG
from .alarm import Limit
from .failures import Reading, Result
from .session import Session

PATIENCE = 3  # a survey gives a candidate up after so many failing tests that it made no better
SURVEYED = 8  # passing tests that a survey tries on a partial mend
FURTHER = 0.8  # the fitness of a test that fails later than it did

Measure = tuple[str, float, int, tuple[int, int]]


class Tally:
    """What is known of one candidate so far."""

    def __init__(self) -> None:
        self.status, self.killer = PASSED, ""
        self.cleared, self.gain, self.fixed, self.behaviour = 0, 0.0, 0, 0
        self.improved = self.changed = False

    def add(self, case: str, status: str) -> None:
        if self.status == PASSED and status != PASSED:
            self.status, self.killer = LIMIT if status == LIMIT else WRONG, case
        self.cleared += self.status == PASSED

    def compare(self, now: Measure, before: Measure) -> None:
        (status, fitness, checksum, reach), (old_status, old_fitness, old_checksum, old_reach) = now, before
        self.behaviour = hash((self.behaviour, checksum))
        if checksum == old_checksum:
            return
        if {status, old_status} <= {WRONG, RAISED} and reach != old_reach:
            fitness = FURTHER if reach > old_reach else 0.0
        elif status == RAISED:
            fitness = compare.RAISED_ELSEWHERE if old_status in (RAISED, LIMIT) else 0.0
        self.changed |= status != LIMIT and fitness > 0
        self.improved |= fitness > old_fitness
        self.gain += fitness - old_fitness
        self.fixed += (status == PASSED) - (old_status == PASSED)

    def verdict(self) -> tuple[Any, ...]:
        return self.status, RUN, self.cleared, self.gain, self.fixed, self.behaviour if self.changed else 0


class Judge:
    def __init__(self, session: Session, parameters: Mapping[str, Any]) -> None:
        self._session = session
        self.failing: list[str] = list(parameters["failing"])
        self._base: Mapping[str, Measure] = parameters["base"]
        self._limits: Mapping[str, Limit] = parameters["limits"]
        self._generous: Limit = parameters["generous"]
        self._survey: bool = parameters["survey"]
        self._seed: int = parameters["seed"]
        self._killers: list[str] = []  # passing tests that earlier candidates broke, the latest first
        self.trusted: set[str] = set()  # tests seen to pass here without the edit
        self.ignored: set[str] = set()  # tests that pass only after others, left to the confirmation

    def judge(self, item: int, others: Sequence[str]) -> Tally:
        """Run the tests on whatever is staged."""
        tally = Tally()
        self._session.surroundings.seed(self._seed)
        for position, case in enumerate(self.failing):
            self._step(tally, item, case, None, self._limits[case])
            if tally.status == PASSED:
                continue
            if not self._survey:
                self.failing.insert(0, self.failing.pop(position))
                return tally
            if not tally.improved and (tally.status == LIMIT or position + 1 >= PATIENCE):
                return tally
        if tally.status != PASSED and not tally.improved:
            return tally
        wanted = set(others) - self.ignored
        order = [case for case in dict.fromkeys((*self._killers, *others)) if case in wanted]
        if tally.status != PASSED:
            order = [case for case in others if case in wanted and case not in self._limits][:SURVEYED]
        for case, following in zip(order, [*order[1:], None], strict=False):
            self._session.watch([case])
            if self._step(tally, item, case, following, self._limits.get(case, self._generous)) != PASSED:
                self._killers.insert(0, case)
                break
        return tally

    def broken(self, result: Result) -> Tally:
        tally = Tally()
        tally.add("", result.status)
        return tally

    def passes_unedited(self, item: int, case: str) -> bool:
        result = self._session.run(case, item, self._limits.get(case, self._generous), quickly=True)
        return result.status in (PASSED, LIMIT)

    def _step(self, tally: Tally, item: int, case: str, following: str | None, limit: Limit) -> str:
        result = self._session.run(case, item, limit, following, quickly=True)
        if result.skipped:
            result.fail(None, "it was skipped")
        tally.add(case, result.status)
        if self._survey:
            tally.compare(Reading(result, self._session.sources).measure(), self._base.get(case, _PASS))
        return result.status


_PASS: Measure = (PASSED, 1.0, 1, (0, 0))
