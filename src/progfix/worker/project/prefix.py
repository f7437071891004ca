"""Run a test once as far as its first entry into an edited function, and fork there for each edit.

A fork copies memory, but not threads, and it shares the kernel's objects with its parent. So the test is
forked at the last call of or by the project's code, before that entry, at which it has no thread, child
process, socket, pipe or lock. Its files are put back after each fork.
"""

from __future__ import annotations

import _thread
import contextlib
import os
import random
import select
import signal
import sys
import time
from collections import Counter
from collections.abc import Callable, Collection, Mapping
from types import FrameType
from typing import Any, Generic, NamedTuple, TypeVar

from .. import wire
from ..surroundings import threads_linger
from ..system import LINUX, processes
from .failures import Result
from .files import CannotSave, SavedFiles, unforkable
from .messages import FORK_SECONDS, Limit
from .session import Session

CHECK_SECONDS = 0.002  # of the test, between two looks at its descriptors, which take a tenth of that
THREAD_LOOKS = 2

Key = TypeVar("Key")
T = TypeVar("T")


class Function(NamedTuple):
    file: str
    first_line: int
    last_line: int


Call = tuple[tuple[str, int | None, str], int]  # the caller's file and line, the callee, and a count


class Point(NamedTuple):
    """A moment of the unedited run."""

    call: Call
    seconds: float


class Prefix(Generic[Key]):
    """`scout` traces one run to find where to fork, and `follow` traces the run that forks there."""

    def __init__(self, session: Session, functions: Mapping[Key, Function]) -> None:
        self._session, self._guard = session, session.server.guard
        self._unentered, self._functions = dict(functions), functions
        self._thread = _thread.get_ident()
        self._usual = unforkable() if session.server.forks and LINUX and not _thread._count() else None
        self._calls, self._started = Counter[object](), time.perf_counter()
        self._next_look = 0.0
        self._latest: Point | None = None
        self._points: dict[Key, Point] = {}
        self._due: dict[Call, list[Key]] = {}
        self._files: SavedFiles | None = None  # while the test is paused, and all that forks did was undone

    @property
    def can_fork(self) -> bool:
        return self._files is not None

    def scout(self, frame: FrameType, event: str, arg: Any) -> None:
        if not (call := self._counted(frame)):
            return
        for key in self._entered(frame):
            if self._latest:
                self._points[key] = self._latest
        seconds = time.perf_counter() - self._started
        if self._unentered and seconds >= self._next_look:
            if self._is_safe():
                self._latest = Point(call, seconds)
            self._next_look = time.perf_counter() - self._started + CHECK_SECONDS

    def plan(self, wanted: Collection[Key], serve: Callable[[Key], None]) -> bool:
        """Whether any function is worth a fork. `serve` will be called for each, while the test is paused."""
        self._serve, self._calls, self._unentered = serve, Counter(), dict(self._functions)
        self._started = time.perf_counter()
        for key, point in self._points.items():
            if key in wanted and point.seconds > FORK_SECONDS:
                self._due.setdefault(point.call, []).append(key)
        return bool(self._due) and not _thread._count()

    def follow(self, frame: FrameType, event: str, arg: Any) -> None:
        if not (self._due and (call := self._counted(frame))):
            return
        self._entered(frame)
        due = [key for key in self._due.pop(call, ()) if key in self._unentered]
        is_slow = time.perf_counter() - self._started > FORK_SECONDS  # the scout also paid for cold caches
        if due and is_slow and self._is_safe():
            guard, alarm = self._guard, self._session.alarm
            guard.active = False
            with contextlib.suppress(_InFork, CannotSave, OSError), alarm.restarted():
                cell = os.path.join(os.path.dirname(self._session.server.tmp), "cell")
                self._files = SavedFiles(guard.written, cell)
                for key in due:
                    self._serve(key)
            self._due = self._due if self._files else {}
            guard.active, self._files = True, None

    def fork(self, prepare: Callable[[], object], describe: Callable[[Result], T], limit: Limit) -> T | None:
        """Let a fork go on with the test after `prepare`. None if it does not tell how that went."""
        if self._files is None:
            return None
        guard, chance = self._guard, random.getstate()
        reading, writing = map(processes.put_aside, os.pipe())
        if not (pid := os.fork()):
            random.setstate(chance)  # a fork seeds it anew
            self._go_on(prepare, describe, limit, writing)
        os.close(writing)
        told, written, started_process = None, set[str](), True
        with contextlib.suppress(EOFError):
            if select.select([reading], [], [], limit.kill + limit.most)[0]:
                told, written, started_process = wire.receive(reading).results[0][1]
        os.close(reading)
        os.kill(pid, signal.SIGKILL)
        os.waitpid(pid, 0)
        files, self._files = self._files, None
        guard.written |= written  # for the session to restore, if they are not put back here
        guard.started_process = started_process
        if files.put_back(written) and not started_process:
            self._files = files
        return told

    def _go_on(
        self, prepare: Callable[[], object], describe: Callable[[Result], T], limit: Limit, pipe: int
    ) -> None:
        session, guard = self._session, self._guard

        def tell(result: Result) -> None:
            try:
                session.alarm.clear()
                if session.alarm.struck:
                    result.status = wire.LIMIT
                wire.send(
                    pipe, wire.Answer(0, [(0, (describe(result), guard.written, guard.started_process))])
                )
            finally:
                processes.exit_now(0)

        prepare()
        self._files, session.driver.hook, session.driver.on_outcome = None, None, tell
        sys.settrace(None)
        guard.written = set()
        session.alarm.set(wire.IDLE, limit)
        raise _InFork

    def _counted(self, frame: FrameType) -> Call | None:
        """Calls are counted by their place, since with warm caches a second run makes fewer elsewhere."""
        is_local, code, caller = self._session.sources.is_local, frame.f_code, frame.f_back or frame
        if not (is_local(code.co_filename) or is_local(caller.f_code.co_filename)):
            return None
        place = caller.f_code.co_filename, caller.f_lineno, code.co_name
        self._calls[place] += 1
        return place, self._calls[place]

    def _entered(self, frame: FrameType) -> list[Key]:
        name, line = self._session.sources.name(frame.f_code.co_filename), frame.f_code.co_firstlineno
        keys = [
            key
            for key, (file, first, last) in self._unentered.items()
            if file == name and first <= line <= last
        ]
        for key in keys:
            del self._unentered[key]
        return keys

    def _is_safe(self) -> bool:
        if self._usual is None or self._guard.started_process or _thread.get_ident() != self._thread:
            return False
        if threads_linger(THREAD_LOOKS):
            return False
        return unforkable() == self._usual


class _InFork(BaseException):
    """Takes a fork out of its parent's loop over the edits, and back into the test."""
