"""The budget of one run, and its cancellation."""

from __future__ import annotations

import time
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from progfix.core.errors import Cancelled, OutOfTime

if TYPE_CHECKING:
    from progfix.core.events import Cancellation

CANCEL_SECONDS = 0.05  # the longest wait before a cancellation is noticed


@dataclass
class Clock:
    """The search sets a reserve, so that time is left to confirm a patch."""

    budget: float
    cancel: Cancellation | None = None
    started: float = field(default_factory=time.monotonic)
    reserve: float = 0.0

    @property
    def elapsed(self) -> float:
        return time.monotonic() - self.started

    @property
    def left(self) -> float:
        return self.budget - self.reserve - self.elapsed

    @property
    def wait(self) -> float:
        """How long a caller may block before it calls `check` again."""
        return min(max(self.left, 0.0), CANCEL_SECONDS if self.cancel else self.budget, 3600.0)

    def restart(self) -> None:
        self.started = time.monotonic()

    def check(self) -> None:
        if self.cancel and self.cancel.is_set():
            self.cancel = None  # it strikes once, as Ctrl-C does, so a patch in hand is still confirmed
            raise Cancelled
        if self.left <= 0:
            raise OutOfTime
