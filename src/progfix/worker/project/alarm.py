"""Stop a test that has used up its CPU time, without losing the runner if that can be helped."""

import contextlib
import signal
import traceback
from collections.abc import Iterator
from types import FrameType

from ..server import Server
from .messages import Limit
from .sources import Sources

RETRY_SECONDS = 0.004  # the code under test may swallow the exception, or pytest's own may be running
TIMER = hasattr(signal, "setitimer")
WITHOUT_TIMER = 4  # where there is only the kill, it comes after so many times the CPU limit


class Overrun(BaseException):
    """Raised inside code that is over its limit."""


class Alarm:
    def __init__(self, server: Server, sources: Sources) -> None:
        self._server, self._sources = server, sources
        self._spare = 0.0  # seconds by which the limit may yet grow
        self._call: FrameType | None = None  # the test's call of the source, when it was last looked at
        self.struck = self._is_importing = False
        if TIMER:
            signal.signal(signal.SIGVTALRM, self._strike)

    def set(self, limit: Limit) -> None:
        self._limit = limit
        soft, hard, most = limit
        self._server.arm(hard if TIMER else min(hard, WITHOUT_TIMER * soft))
        self._spare, self._is_importing = most, False
        self._start(soft / 2 if most else soft)  # it takes two looks to see that a call has not ended

    def set_for_import(self, seconds: float) -> None:
        """It stops only the source, which may loop. The tests' own slow set-up is left to the kill."""
        self._spare, self._is_importing = 0.0, True
        self._start(seconds)

    def _start(self, seconds: float) -> None:
        self.struck, self._seconds = False, seconds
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
            self.set(self._limit)

    def clear(self) -> None:
        """The kill stays armed, since showing a value or undoing an edit may run the project's code."""
        self._call = None
        if TIMER:
            signal.setitimer(signal.ITIMER_VIRTUAL, 0)

    def _strike(self, _: int, frame: FrameType | None) -> None:
        if self._spare > 0 and self._moves_on(frame):
            self._spare -= self._limit.cpu / 2
            self._server.arm(self._limit.kill)
            signal.setitimer(signal.ITIMER_VIRTUAL, self._limit.cpu / 2, RETRY_SECONDS)
            return
        sources = self._sources
        for code in (each.f_code for each, _ in traceback.walk_stack(frame)):
            filename = code.co_filename
            if sources.name(filename) if self._is_importing else sources.is_local(filename):
                self.struck = True
                raise Overrun
            if "_pytest" in filename or "pluggy" in filename:
                return  # an exception here could leave the session broken
            if code.co_name == "<module>" and not (filename.startswith("<") or sources.is_local(filename)):
                # A library is loading. It would be left half made, and its time is not the test's.
                signal.setitimer(signal.ITIMER_VIRTUAL, self._seconds, RETRY_SECONDS)
                return

    def _moves_on(self, frame: FrameType | None) -> bool:
        """A red test may run far longer once it gets past its failure. An endless edit stays in one call."""
        calls = [
            each for each, _ in traceback.walk_stack(frame) if self._sources.name(each.f_code.co_filename)
        ]
        earlier, self._call = self._call, calls[-1] if calls else None
        return self._call is None or self._call is not earlier
