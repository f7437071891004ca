"""Run a test once as far as its first entry into an edited function, and fork there for each edit.

A fork copies memory, but not threads, and it shares the kernel's objects with its parent. So the test is
forked at the last call of or by the project's code, before that entry, at which it has no thread, child
process, socket, pipe or lock. Its files are put back after each fork.
"""

import _thread
import contextlib
import os
import random
import select
import signal
import stat
import sys
import time
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator
from pathlib import Path
from types import FrameType
from typing import Any, NamedTuple, TypeVar

from .. import mirror, wire
from ..surroundings import threads_linger
from ..system import LINUX, processes
from .failures import Result
from .messages import FORK_SECONDS, Limit
from .session import Session
from .swap import Swap

CHECK_SECONDS = 0.002  # of the test, between two looks at its descriptors, which take a tenth of that
THREAD_LOOKS = 2

T = TypeVar("T")
DESCRIPTORS = "/proc/self/fd"
SAVED_BYTES, SAVED_PATHS = 4 << 20, 300  # putting more back would cost what the fork saves
PLAIN_KINDS = (stat.S_IFREG, stat.S_IFCHR, stat.S_IFDIR)


class Function(NamedTuple):
    file: str
    lines: range


Call = tuple[tuple[str, int | None, str], int]  # the caller's file and line, the callee, and a count


class Point(NamedTuple):
    """A moment of the unedited run."""

    call: Call
    seconds: float


class Prefix:
    """`scout` traces one run to find where to fork, and `follow` traces the run that forks there."""

    def __init__(self, session: Session, functions: Collection[Function]) -> None:
        self._session, self._guard = session, session.server.guard
        self._unentered, self._functions = list(functions), functions
        self._thread = _thread.get_ident()
        self._usual = unforkable() if session.server.forks and LINUX and not _thread._count() else None
        self._calls, self._started = Counter[object](), time.perf_counter()
        self._next_look = 0.0
        self._latest: Point | None = None
        self._points: dict[Function, Point] = {}
        self._due: dict[Call, list[Function]] = {}
        self._files: SavedFiles | None = None  # while the test is paused, and all that forks did was undone

    @property
    def can_fork(self) -> bool:
        return self._files is not None

    def scout(self, frame: FrameType, event: str, arg: Any) -> None:
        if not (call := self._counted(frame)):
            return
        for function in self._entered(frame):
            if self._latest:
                self._points[function] = self._latest
        seconds = time.perf_counter() - self._started
        if self._unentered and seconds >= self._next_look:
            if self._is_safe():
                self._latest = Point(call, seconds)
            self._next_look = time.perf_counter() - self._started + CHECK_SECONDS

    def plan(self, wanted: Collection[Function], serve: Callable[[Function], None]) -> bool:
        """Whether any function is worth a fork. `serve` will be called for each, while the test is paused."""
        self._serve, self._calls, self._unentered = serve, Counter(), list(self._functions)
        self._started = time.perf_counter()
        for function, point in self._points.items():
            if function in wanted and point.seconds > FORK_SECONDS:
                self._due.setdefault(point.call, []).append(function)
        return bool(self._due) and not _thread._count()

    def follow(self, frame: FrameType, event: str, arg: Any) -> None:
        if not (self._due and (call := self._counted(frame))):
            return
        self._entered(frame)
        due = [function for function in self._due.pop(call, ()) if function in self._unentered]
        is_slow = time.perf_counter() - self._started > FORK_SECONDS  # the scout also paid for cold caches
        if due and is_slow and self._is_safe():
            guard, alarm = self._guard, self._session.alarm
            guard.active = False
            with contextlib.suppress(_InFork, OSError), alarm.restarted():
                cell = os.path.join(os.path.dirname(self._session.server.tmp), "cell")
                self._files = SavedFiles(guard.written, cell)
                for function in due:
                    self._serve(function)
            self._due = self._due if self._files else {}
            guard.active, self._files = True, None

    def fork(self, code: Swap, describe: Callable[[Result], T], limit: Limit) -> T | None:
        """Let a fork go on with the test with this code. None if it does not tell how that went."""
        if self._files is None:
            return None
        guard, chance = self._guard, random.getstate()
        reading, writing = map(processes.put_aside, os.pipe())
        if not (pid := os.fork()):
            random.setstate(chance)  # a fork seeds it anew
            code.apply(contextlib.ExitStack())  # the fork ends with the test, and undoes nothing
            self._go_on(describe, limit, writing)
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

    def _go_on(self, describe: Callable[[Result], T], limit: Limit, pipe: int) -> None:
        session, guard = self._session, self._guard

        def tell(result: Result) -> None:
            try:
                session.alarm.clear()
                if session.alarm.struck:
                    result.status = wire.LIMIT
                told = describe(result), guard.written, guard.started_process
                wire.send(pipe, wire.Answer(0, [(0, told)]))
            finally:
                processes.exit_now(0)

        self._files, session.driver.hook, session.driver.on_outcome = None, None, tell
        sys.settrace(None)
        guard.written = set()
        session.alarm.set(limit)
        raise _InFork

    def _counted(self, frame: FrameType) -> Call | None:
        """Calls are counted by their place, since with warm caches a second run makes fewer elsewhere."""
        is_local, code, caller = self._session.sources.is_local, frame.f_code, frame.f_back or frame
        if not (is_local(code.co_filename) or is_local(caller.f_code.co_filename)):
            return None
        place = caller.f_code.co_filename, caller.f_lineno, code.co_name
        self._calls[place] += 1
        return place, self._calls[place]

    def _entered(self, frame: FrameType) -> list[Function]:
        name, line = self._session.sources.name(frame.f_code.co_filename), frame.f_code.co_firstlineno
        found = [each for each in self._unentered if each.file == name and line in each.lines]
        for each in found:
            self._unentered.remove(each)
        return found

    def _is_safe(self) -> bool:
        if self._usual is None or self._guard.started_process or _thread.get_ident() != self._thread:
            return False
        return not threads_linger(THREAD_LOOKS) and unforkable() == self._usual


class _InFork(BaseException):
    """Takes a fork out of its parent's loop over the edits, and back into the test."""


class SavedFiles:
    """Puts back the files that a fork has changed: those that the test has open, and those it has made."""

    def __init__(self, written: Collection[str], shared: str) -> None:
        """`written` are the paths that the test has changed so far. The file `shared` is left alone."""
        import fcntl

        folders = tuple(each + os.sep for each in written)
        self._roots = [path for path in written if not path.startswith(folders)]
        self._room = SAVED_BYTES
        self._paths: dict[str, bytes | None] = {}  # None for a folder or a link
        for path in self._walk():
            if len(self._paths) == SAVED_PATHS:
                raise OSError("too many files to save")
            self._paths[path] = self._read(path) if stat.S_ISREG(os.lstat(path).st_mode) else None
        self._open = []  # each descriptor with its offset, its links, and its contents if it may be written
        for fd, about in _descriptors().items():
            if stat.S_ISREG(about.st_mode) and os.readlink(f"{DESCRIPTORS}/{fd}") != shared:
                is_written = fcntl.fcntl(fd, fcntl.F_GETFL) & os.O_ACCMODE != os.O_RDONLY
                contents = self._read(f"{DESCRIPTORS}/{fd}") if is_written else None
                self._open.append((fd, os.lseek(fd, 0, os.SEEK_CUR), about.st_nlink, contents))

    def put_back(self, written: Iterable[str]) -> bool:
        """`written` are the paths that the fork changed. False if something could not be undone."""
        for path in [path for path in self._walk() if path not in self._paths]:
            mirror.remove(path)
        for path, contents in self._paths.items():
            if not os.path.lexists(path):
                return False
            if contents is not None and Path(path).read_bytes() != contents:
                Path(path).write_bytes(contents)
        for fd, offset, links, contents in self._open:
            if os.fstat(fd).st_nlink != links:
                return False
            if contents is not None and Path(DESCRIPTORS, str(fd)).read_bytes() != contents:
                Path(DESCRIPTORS, str(fd)).write_bytes(contents)
            os.lseek(fd, offset, os.SEEK_SET)
        return all(any(mirror.beneath(path, root) for root in self._roots) for path in written)

    def _walk(self) -> Iterator[str]:
        for root in filter(os.path.lexists, self._roots):
            yield root
            for folder, folders, files in os.walk(root):
                yield from (os.path.join(folder, name) for name in (*folders, *files))

    def _read(self, path: str) -> bytes:
        self._room -= os.stat(path).st_size
        if self._room < 0:
            raise OSError("too much to save")
        return Path(path).read_bytes()


def unforkable() -> set[tuple[int, int]]:
    """The open descriptors that a fork cannot have to itself: sockets, pipes and locked files."""
    return {
        (fd, about.st_ino)
        for fd, about in _descriptors().items()
        if stat.S_IFMT(about.st_mode) not in PLAIN_KINDS
        or (stat.S_ISREG(about.st_mode) and b"\nlock:" in Path(f"{DESCRIPTORS}info", str(fd)).read_bytes())
    }


def _descriptors() -> dict[int, os.stat_result]:
    found = {}
    for fd in map(int, os.listdir(DESCRIPTORS)):
        with contextlib.suppress(OSError):  # the listing's own
            found[fd] = os.fstat(fd)
    return found
