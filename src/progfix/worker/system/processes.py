"""Start, watch and end processes."""

import _thread
import contextlib
import ctypes
import os
import signal
import sys
import types
from collections.abc import Callable
from io import FileIO
from typing import Any

from ..wire import OUT_OF_ROOM, OUT_OF_TIME
from . import LINUX, WINDOWS

PR_SET_PDEATHSIG, PR_SET_CHILD_SUBREAPER = 1, 36
FIRST_DESCRIPTOR_ASIDE = 200  # below the lowest usual limit, which is 256 on macOS
CREATE_NEW_PROCESS_GROUP = 0x200  # as in `subprocess`, which is slow to import
SPAWNS = "progfix.spawn"  # an audit event
FORK_SERVER = "multiprocessing.popen_forkserver"
exit_now = os._exit  # a script's own os._exit is replaced


def own_group() -> dict[str, Any]:
    """Popen arguments that keep the terminal's Ctrl-C from a child."""
    return {"creationflags": CREATE_NEW_PROCESS_GROUP} if WINDOWS else {"start_new_session": True}


def put_aside(fd: int) -> int:
    """Move a descriptor to a number that no slip in the program is likely to hit."""
    if sys.platform == "win32":
        import msvcrt

        msvcrt.setmode(fd, os.O_BINARY)
        return fd
    import fcntl

    try:
        moved = fcntl.fcntl(fd, fcntl.F_DUPFD_CLOEXEC, FIRST_DESCRIPTOR_ASIDE)
    except OSError:
        return fd
    os.close(fd)
    return moved


def make_blocking(fd: int) -> None:
    """Processes that share a pipe share this setting, so a dead runner may have left it wrong."""
    if not WINDOWS:
        os.set_blocking(fd, True)


def after_fork(action: Callable[[], object]) -> None:
    if not WINDOWS:
        os.register_at_fork(after_in_child=action)


def audit_starts() -> None:
    """Python does not audit how multiprocessing starts an interpreter, nor before 3.12 a new thread."""
    if not WINDOWS:
        import _posixsubprocess

        _audit(_posixsubprocess, "fork_exec", SPAWNS)
        sys.modules[FORK_SERVER] = _Spawning(FORK_SERVER)
    if sys.version_info < (3, 12):
        _audit(_thread, "start_new_thread", "_thread.start_new_thread")
        if "threading" in sys.modules:
            vars(sys.modules["threading"])["_start_new_thread"] = _thread.start_new_thread


class _Spawning(types.ModuleType):
    """Has multiprocessing spawn where it would ask its fork server, which is the default from 3.14.

    That server's forks are neither audited nor traced, and it keeps the modules of an earlier candidate.
    """

    @property
    def Popen(self) -> type:
        from multiprocessing.popen_spawn_posix import Popen

        return Popen


def _audit(module: object, name: str, event: str) -> None:
    function = getattr(module, name)

    def audited(*args: Any) -> Any:
        sys.audit(event)
        return function(*args)

    setattr(module, name, audited)


def kill_group(leader: int) -> None:
    """End a child that was started with `own_group`, and its own children."""
    if sys.platform == "win32":
        os.system(f"taskkill /F /T /PID {leader} >NUL 2>&1")
    else:
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(leader, signal.SIGKILL)


def parent_watch(parent: int) -> Callable[[], bool]:
    """A function that tells whether the controller has ended, or closed our standard input."""
    if sys.platform == "win32":
        import _winapi

        handle = _winapi.OpenProcess(_winapi.SYNCHRONIZE, False, parent)
        return lambda: _winapi.WaitForSingleObject(handle, 0) == _winapi.WAIT_OBJECT_0
    import select

    requests = select.poll()
    requests.register(0, select.POLLHUP)
    direct = os.getppid() == parent  # --python may name a script that stays between us
    return lambda: bool(requests.poll(0)) or (direct and os.getppid() != parent)


def _prctl(option: int, value: int) -> None:
    if LINUX:
        ctypes.CDLL(None).prctl(option, value, 0, 0, 0)


def adopt_orphans() -> None:
    """Make descendants that lose their parent our children, so that none can hide from us."""
    _prctl(PR_SET_CHILD_SUBREAPER, 1)


def read_proc(path: str) -> bytes:
    """Empty if the process is gone. Tests may have replaced `open`."""
    with contextlib.suppress(OSError), FileIO(path) as file:
        return file.readall()
    return b""


def _parent(pid: int) -> int:
    """From Linux's /proc; 0 if the process is gone."""
    fields = read_proc(f"/proc/{pid}/stat").rpartition(b")")[2].split()
    return int(fields[1]) if fields else 0


def descends(pid: int, ancestor: int) -> bool:
    while pid := _parent(pid):
        if pid == ancestor:
            return True
    return False


def is_child(pid: int) -> bool:
    """True where the system cannot tell."""
    if not hasattr(os, "waitid"):
        return True
    try:
        os.waitid(os.P_PID, pid, os.WEXITED | os.WNOHANG | os.WNOWAIT)
    except ChildProcessError:
        return False
    return True


def children() -> set[int]:
    return children_of(os.getpid()) if LINUX else set()


def children_of(parent: int) -> set[int]:
    if not os.path.exists("/proc/thread-self/children"):  # a kernel may be built without it
        return {pid for pid in map(int, filter(str.isdigit, os.listdir("/proc"))) if _parent(pid) == parent}
    try:
        threads = os.listdir(f"/proc/{parent}/task")
    except OSError:
        return set()
    return {int(pid) for each in threads for pid in read_proc(f"/proc/{parent}/task/{each}/children").split()}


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
    if -code == signal.SIGXFSZ:
        return OUT_OF_ROOM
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
                _prctl(PR_SET_PDEATHSIG, signal.SIGKILL)
                work()
            finally:
                exit_now(0)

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
        kill_group(self._process.pid)
        self._process.wait()
