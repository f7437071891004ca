"""What a worker said of one test."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from progfix.core.results import Failure
from progfix.suites.pool import Died
from progfix.worker.values import UNSET
from progfix.worker.wire import LIMIT, PASSED, RAISED

NO_RESULT = "no result within the limits on time and memory (--timeout, --memory)"


@dataclass(frozen=True)
class Report:
    measure: tuple[str, float, int, tuple[int, int]]  # status, fitness, checksum, and how far it got
    skipped: bool = False
    seconds: tuple[float, float] = (0.0, 0.0)  # of CPU time, and on the clock
    child: bool = False  # it started a process
    in_children: Sequence[tuple[str, int]] = ()  # the lines that those ran, the latest last
    trace: Any = None
    imported: Mapping[str, set[int]] | None = None  # lines run at import, from a cold worker
    shown: str = ""
    wanted: str = ""
    expected: Any = UNSET
    actual: Any = UNSET
    stack: tuple[tuple[str, int], ...] = ()
    test: tuple[str, str, int, int] | None = None
    statement: str = ""
    material: Sequence[Any] = field(default_factory=tuple)
    denial: str = ""
    missing: str | None = None  # a module that could not be found
    fixture: str | None = None  # a fixture that could not be found

    @property
    def status(self) -> str:
        return self.measure[0]

    @property
    def passed(self) -> bool:
        return self.status == PASSED and not self.skipped

    @property
    def failed(self) -> bool:
        return self.status != PASSED

    def failure(self, case: str) -> Failure:
        actual = NO_RESULT if self.status == LIMIT else self.shown
        if self.status == RAISED and self.stack:
            actual += ", at {}:{}".format(*self.stack[-1])
        return Failure(case or "conftest.py", self.statement, self.wanted or "a pass", actual, self.denial)


def report(reply: Any) -> Report:
    if isinstance(reply, Died):
        return Report((LIMIT if reply.timed_out else RAISED, 0.0, 2, (0, 0)), shown=f"it {reply.cause}")
    return Report(**reply)
