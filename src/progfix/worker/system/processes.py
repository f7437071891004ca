"""Start, watch and end processes."""

from __future__ import annotations

import contextlib
import os
import signal
import sys
from collections.abc import Callable
from typing import Any

from ..wire import OUT_OF_TIME
from . import LINUX, WINDOWS

PR_SET_CHILD_SUBREAPER = 36


def own_group() -> dict[str, Any]:
    """Popen arguments that keep the terminal's Ctrl-C from a child."""
    return {"creationflags": 0x200} if WINDOWS else {"start_new_session": True}


def binary_duplicate(fd: int) -> int:
    copy = os.dup(fd)
    if sys.platform == "win32":
        import msvcrt

        msvcrt.setmode(copy, os.O_BINARY)
    return copy


def parent_watch(parent: int) -> Callable[[], bool]:
    """A function that tells whether the parent process has ended."""
    if sys.platform == "win32":
        import _winapi

        handle = _winapi.OpenProcess(_winapi.SYNCHRONIZE, False, parent)
        return lambda: _winapi.WaitForSingleObject(handle, 0) == _winapi.WAIT_OBJECT_0
    return lambda: os.getppid() != parent


def adopt_orphans() -> None:
    """Make descendants that lose their parent our children, so that none can hide from us."""
    if LINUX:
        import ctypes

        ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)


def has_children() -> bool:
    if not LINUX:
        return True  # there is no cheap way to ask, so assume the worst
    try:
        os.waitid(os.P_ALL, 0, os.WEXITED | os.WNOHANG | os.WNOWAIT)
    except ChildProcessError:
        return False
    return True


def children() -> set[int]:
    found: set[int] = set()
    if LINUX and has_children():
        me = os.getpid()
        for pid in filter(str.isdigit, os.listdir("/proc")):
            with contextlib.suppress(OSError, IndexError), open(f"/proc/{pid}/stat", "rb") as stat:
                if int(stat.read().rpartition(b")")[2].split()[1]) == me:
                    found.add(int(pid))
    return found


def end_descendants(spare: frozenset[int] = frozenset()) -> None:
    """Kill our children, then the orphans that this hands us, until none is left."""
    while doomed := children() - spare:
        for pid in doomed:
            os.kill(pid, signal.SIGKILL)
        for pid in doomed:
            with contextlib.suppress(ChildProcessError):
                os.waitpid(pid, 0)


def _cause(code: int) -> str:
    if code >= 0:
        return f"ended the process with status {code}"
    if -code == signal.SIGPROF:
        return OUT_OF_TIME
    return f"crashed the interpreter ({signal.strsignal(-code)})"


class Forked:
    """A child that runs a function."""

    def __init__(self, work: Callable[[], object]) -> None:
        signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGCHLD})
        self.pid = os.fork()
        if self.pid == 0:
            try:
                signal.pthread_sigmask(signal.SIG_UNBLOCK, {signal.SIGCHLD})
                signal.signal(signal.SIGTERM, signal.SIG_DFL)
                work()
            finally:
                os._exit(0)

    def wait(self, seconds: float) -> str | None:
        """Why the child ended, or None while it runs."""
        signal.sigtimedwait({signal.SIGCHLD}, seconds)
        pid, status = os.waitpid(self.pid, os.WNOHANG)
        return _cause(os.waitstatus_to_exitcode(status)) if pid else None

    def kill(self) -> None:
        os.kill(self.pid, signal.SIGKILL)
        os.waitpid(self.pid, 0)


class Spawned:
    """A child that runs a command, with our standard streams."""

    def __init__(self, command: list[str]) -> None:
        import subprocess

        self._process = subprocess.Popen(command, stdin=0, stdout=1, stderr=2, **own_group())

    def wait(self, seconds: float) -> str | None:
        import subprocess

        try:
            code = self._process.wait(seconds)
        except subprocess.TimeoutExpired:
            return None
        self.kill()
        return _cause(code)

    def kill(self) -> None:
        if sys.platform == "win32":
            os.system(f"taskkill /F /T /PID {self._process.pid} >NUL 2>&1")
        else:
            with contextlib.suppress(ProcessLookupError, PermissionError):
                os.killpg(self._process.pid, signal.SIGKILL)
        self._process.wait()
