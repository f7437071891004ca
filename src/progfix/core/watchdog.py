"""End work that outlasts the budget, though it never looks at the clock.

One pass over a very long file takes seconds, and there are too many such passes for each to check.
"""

import contextlib
import ctypes
import sys
import threading
import time
from collections.abc import Callable
from typing import Any, ParamSpec, TypeVar

from progfix.core.clock import Clock
from progfix.core.errors import OutOfTime

OVERTIME_SECONDS = 1.3  # a last confirmation may take most of this, and the promise is 2 s in all
RESPITE_SECONDS = 0.15  # in which whoever caught the exception can hand in what it has
STALLS = 2  # one may be under way, and whoever catches the exception may start another
EARLY_SHARE = 1 / 5  # of the budget, at most; a process that was stopped for a while has stalled too

P = ParamSpec("P")
T = TypeVar("T")


class Watchdog:
    """Raises OutOfTime in the thread that made it, wherever that is, as Ctrl-C would raise its exception."""

    def __init__(self, clock: Clock) -> None:
        self._clock, self._thread = clock, ctypes.c_ulong(threading.get_ident())
        self._lock, self._ended = threading.Lock(), threading.Event()
        self._armed, self._not_before = False, 0.0

    def run(self, work: Callable[[], T]) -> T:
        def report(unraisable: Any) -> None:
            """A finaliser cannot pass the exception on, so Python would print it. It is soon raised again."""
            if unraisable.exc_type is not OutOfTime:
                usual(unraisable)

        usual, sys.unraisablehook = sys.unraisablehook, report
        threading.Thread(target=self._watch, daemon=True).start()
        try:
            self._armed = True
            return work()
        finally:
            self._armed = False  # before any call, at which the exception could strike
            self._ended.set()
            self._settle()
            sys.unraisablehook = usual

    def spared(self, function: Callable[P, T]) -> Callable[P, T]:
        """For clean-up, and for the caller's own code."""

        def call(*args: P.args, **kwargs: P.kwargs) -> T:
            armed, self._armed = self._armed, False
            try:
                self._settle()
                return function(*args, **kwargs)
            finally:
                self._not_before = time.monotonic() + RESPITE_SECONDS
                self._armed = armed

        return call

    def _watch(self) -> None:
        stall, woke = 0.0, time.monotonic()
        while not self._ended.wait(RESPITE_SECONDS):
            # Nothing interrupts native code, such as the parser, so allow for the longest such wait so far.
            stall, woke = max(stall, time.monotonic() - woke - RESPITE_SECONDS), time.monotonic()
            early = min(STALLS * stall, OVERTIME_SECONDS + EARLY_SHARE * self._clock.budget)
            with self._lock:
                late = self._clock.elapsed > self._clock.budget + OVERTIME_SECONDS - early
                if late and self._armed and time.monotonic() > self._not_before:
                    ctypes.pythonapi.PyThreadState_SetAsyncExc(self._thread, ctypes.py_object(OutOfTime))

    def _settle(self) -> None:
        """Absorb an exception that was on its way as we disarmed."""
        with contextlib.suppress(OutOfTime), self._lock:
            pass
