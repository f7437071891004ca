"""Stop a test that has used up its CPU time, without losing the runner if that can be helped."""

from __future__ import annotations

import contextlib
import signal
from collections.abc import Callable, Iterator
from types import FrameType

from ..server import Server
from .messages import Limit

RETRY_SECONDS = 0.004  # the code under test may swallow the exception, or pytest's own may be running
TIMER = hasattr(signal, "setitimer")
WITHOUT_TIMER = 4  # where there is only the kill, it comes after so many times the CPU limit


class Overrun(BaseException):
    """Raised inside code that is over its limit."""


class Alarm:
    def __init__(self, server: Server, is_local: Callable[[str], bool]) -> None:
        self._server, self._is_local = server, is_local
        self.struck = False
        if TIMER:
            signal.signal(signal.SIGVTALRM, self._strike)

    def set(self, item: int, limit: Limit) -> None:
        self._latest = item, limit
        soft, hard = limit
        self._server.arm(item, hard if TIMER else min(hard, WITHOUT_TIMER * soft))
        self.start(soft)

    def start(self, seconds: float) -> None:
        """The exception alone, with no kill behind it."""
        self.struck = False
        if TIMER:
            signal.setitimer(signal.ITIMER_VIRTUAL, seconds, RETRY_SECONDS)

    @contextlib.contextmanager
    def paused(self) -> Iterator[None]:
        """Only the kill bounds what runs meanwhile."""
        left = signal.setitimer(signal.ITIMER_VIRTUAL, 0) if TIMER else None
        try:
            yield
        finally:
            if left:
                signal.setitimer(signal.ITIMER_VIRTUAL, *left)

    @contextlib.contextmanager
    def restarted(self) -> Iterator[None]:
        """Nothing bounds what runs meanwhile, and then the test has its whole limit again."""
        self.clear()
        self._server.disarm()
        try:
            yield
        finally:
            self.set(*self._latest)

    def clear(self) -> None:
        """The kill stays armed, since showing a value or undoing an edit may run the project's code."""
        if TIMER:
            signal.setitimer(signal.ITIMER_VIRTUAL, 0)

    def _strike(self, _: int, frame: FrameType | None) -> None:
        while frame:
            filename = frame.f_code.co_filename
            if self._is_local(filename):
                self.struck = True
                raise Overrun
            if "_pytest" in filename or "pluggy" in filename:
                return  # an exception here could leave the session broken
            frame = frame.f_back
