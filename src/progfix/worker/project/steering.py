"""Find the branch or value at a site that would turn a failing test green, and code that gives it.

The tests themselves replay the calls, so nothing needs to be copied or pickled but what the site sees.
"""

from __future__ import annotations

import builtins
import contextlib
import itertools
import sys
from collections.abc import Callable, Iterator, Mapping
from typing import Any, NamedTuple

from .. import values
from ..wire import LIMIT, PASSED, RAISED
from . import fitting
from .failures import Inspection, data
from .fitting import Row
from .messages import Validating
from .session import Session
from .sites import HOOK, Found, Survey
from .staging import Stage

FAILING_STEERED, PASSING_RECORDED = 4, 30  # tests
MOST_VISITS = 40  # recorded in one test
SINGLE_TURNS = 4  # the latest distinct visits of a test, each turned by itself
HOOK_SECONDS = 0.05  # what recording may add to one test


class Run(NamedTuple):
    rows: list[Row]
    status: str
    reach: tuple[int, ...]
    actual: Any
    expected: Any

    def is_better_than(self, other: Run) -> bool:
        goes_on = other.status == RAISED and len(self.rows) > len(other.rows)  # as in a loop's next round
        return self.status == PASSED or (self.status != LIMIT and (self.reach > other.reach or goes_on))


class Steering:
    def __init__(self, session: Session, stage: Stage, request: Validating, site: Survey) -> None:
        self._session, self._stage, self._request = session, stage, request
        self._candidate, self._question = site
        self._leaves = {each: compile(each, "<leaf>", "eval") for each in site.question.leaves}

    def answers(self) -> list[Found]:
        """Most sites cannot help the first failing test, and cost only its few runs."""
        find = self._turned if self._question.is_condition else self._replaced
        needed: list[list[Row]] = []
        for case in self._request.staging.failing[:FAILING_STEERED]:
            if not (rows := find(case, self._run(case))):
                break
            needed.append(rows)
        if not needed:
            return []
        others = (each for each in self._candidate.covering.others if each not in self._request.base)
        runs = map(self._run, itertools.islice(others, PASSING_RECORDED))
        kept = [row for run in runs if run.status == PASSED for row in run.rows]
        self._session.server.disarm()
        fit = fitting.conditions if self._question.is_condition else fitting.expressions
        return fit(self._question, needed, kept)

    def _turned(self, case: str, plain: Run) -> list[Row]:
        """The visits at which the other branch helps the test, each with that branch."""
        latest = {repr(row): index for index, row in enumerate(plain.rows)}
        turns = [{index} for index in sorted(latest.values())[::-1][:SINGLE_TURNS]]
        for truth in (True, False):
            alike = {index for index, row in enumerate(plain.rows) if row.value is truth}
            if len(alike) > 1:
                turns.append(alike)
        for turn in turns:
            truth = not plain.rows[min(turn)].value
            if self._run(case, dict.fromkeys(turn, truth)).is_better_than(plain):
                return [plain.rows[index]._replace(value=truth) for index in sorted(turn)]
        return []

    def _replaced(self, case: str, plain: Run) -> list[Row]:
        """The last visit that gave the very value which the test rejected, with the one that it expects."""
        if values.UNSET is plain.actual or values.UNSET is plain.expected:
            return []
        visits = [index for index, row in enumerate(plain.rows) if repr(row.value) == repr(plain.actual)]
        if visits and self._run(case, {visits[-1]: data(plain.expected)}).is_better_than(plain):
            return [plain.rows[visits[-1]]._replace(value=plain.expected)]
        return []

    def _run(self, case: str, forced: Mapping[int, Any] = {}) -> Run:
        """`forced` holds the values to go on with, by the number of the visit."""
        session, rows = self._session, list[Row]()
        limit = self._request.limits.get(case, self._request.usual)
        limit = limit._replace(cpu=limit.cpu + HOOK_SECONDS, kill=limit.kill + HOOK_SECONDS)
        session.watch([case])
        setattr(builtins, HOOK, self._hook(rows, forced))
        with self._stage.edited(self._candidate):
            session.seed()
            rows.clear()  # of visits at import, where the module had to be run again
            result = session.run(case, limit, quickly=True)
            found = Inspection(result, session.sources)
            if result.status in (PASSED, LIMIT):
                return Run(rows, result.status, (), values.UNSET, values.UNSET)
            return Run(rows, result.status, found.reach, data(found.actual), data(found.expected))

    def _hook(self, rows: list[Row], forced: Mapping[int, Any]) -> Callable[[Any], Any]:
        is_reading = False

        def hook(value: Any) -> Any:
            nonlocal is_reading
            value = bool(value) if self._question.is_condition else value
            if is_reading or len(rows) == MOST_VISITS:
                return value
            frame, is_reading = sys._getframe(1), True  # a leaf may be a property that comes back here
            try:
                leaves, seen = dict(self._read(frame.f_globals, frame.f_locals)), fitting.snapshot(value)
                if not self._question.is_condition:
                    leaves[self._question.written] = seen
                rows.append(Row(leaves, seen))
            finally:
                is_reading = False
            return forced.get(len(rows) - 1, value)

        return hook

    def _read(self, namespace: dict[str, Any], variables: Mapping[str, Any]) -> Iterator[tuple[str, Any]]:
        for text, code in self._leaves.items():
            with contextlib.suppress(Exception):
                yield text, fitting.snapshot(eval(code, namespace, variables))
