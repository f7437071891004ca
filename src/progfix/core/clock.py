"""The budget of one run, and its cancellation."""

import contextlib
import math
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Protocol

from progfix.core.errors import Cancelled, OutOfTime

CANCEL_SECONDS = 0.05  # the longest wait before a cancellation is noticed
TICK_SECONDS = 0.25  # between two reports of a long run
# A repair may need the tests twice, once to learn which fail and once to confirm, and a search between.
RUNS_NEEDED, SEARCH_SECONDS = 2.5, 20


class Cancellation(Protocol):
    """A `threading.Event` is one."""

    def is_set(self) -> bool: ...


@dataclass
class Run:
    """One pass through many tests."""

    total: int
    done: int = 0
    started: float = field(default_factory=time.monotonic)


@dataclass
class Clock:
    """The search sets a reserve, so that time is left to confirm a patch."""

    budget: float
    cancel: Cancellation | None = None
    started: float = field(default_factory=time.monotonic)
    reserve: float = 0.0
    run: Run | None = None  # the one under way, or the one that the budget cut short
    on_tick: Callable[[Run], object] = lambda _: None

    @property
    def elapsed(self) -> float:
        return time.monotonic() - self.started

    @property
    def left(self) -> float:
        return self.budget - self.reserve - self.elapsed

    @property
    def wait(self) -> float:
        """How long a caller may block before it calls `check` again."""
        longest = CANCEL_SECONDS if self.cancel else TICK_SECONDS if self.run else self.budget
        return min(max(self.left, 0.0), longest, 3600.0)

    @contextlib.contextmanager
    def running(self, total: int) -> Iterator[Run]:
        self.run = Run(total)
        yield self.run
        self.run = None

    def tick(self, done: int) -> None:
        if self.run:
            self.run.done = max(self.run.done, done)
            self.on_tick(self.run)

    def shortfall(self) -> str:
        """What to tell a user whose budget ran out in a run of the tests."""
        if not self.run:
            return ""
        total, done, spent = self.run.total, self.run.done, time.monotonic() - self.run.started
        if not done and spent < self.budget / 2:
            return ""  # it began too late to say anything of the tests
        seconds = spent * total / done if done else spent
        enough = 10 * math.ceil((self.elapsed - spent + RUNS_NEEDED * seconds + SEARCH_SECONDS) / 10)
        takes = f"about {seconds:.0f}" if done else f"over {spent:.0f}"
        return (
            f"The budget is too short for these tests: {done:,} of {total:,} ran in {spent:.0f} s, "
            f"so all take {takes} s. Try --budget {enough}, or name fewer tests."
        )

    def restart(self) -> None:
        self.started = time.monotonic()

    def check(self) -> None:
        if self.cancel and self.cancel.is_set():
            self.cancel = None  # it strikes once, as Ctrl-C does, so a patch in hand is still confirmed
            raise Cancelled
        if self.left <= 0:
            raise OutOfTime
