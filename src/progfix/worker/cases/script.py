"""The standard streams of the code under test, and what the interpreter does around a script."""

import _thread
import atexit
import builtins
import functools
import gc
import io
import os
import sys
from types import CodeType
from typing import Any, NoReturn

from .. import compare
from ..server import Server
from ..system import WINDOWS, portable, processes

globals()["__builtins__"] = vars(builtins).copy()  # out of the program's reach

OUTPUT_READ = 1 << 20  # bytes beyond what the case expects
NEWLINE = None if WINDOWS else "\n"  # elsewhere, Python's own streams translate nothing


class _Exit(BaseException):
    """Unwinds a script that called os._exit."""


class Streams:
    """A script reads and writes real descriptors. Other cases read nothing, and their output is dropped."""

    def __init__(self, server: Server) -> None:
        self._server, self._guard = server, server.guard
        self._input = _scratch_file(server.private, "stdin")
        self._output = _scratch_file(server.private, "stdout")
        self._scripted = False  # whether descriptors 0 and 1 are still the last script's
        self._exit: tuple[int, int] | None = None  # the status and the size of the output at os._exit
        self._running = False
        self._raw = self._open_raw()
        self._quiet = [self._null(mode) for mode in "rww"]
        self._install()
        atexit._clear()  # the libraries' own functions must not run after each script
        os._exit = self._exit_early

    def _open_raw(self) -> tuple[io.FileIO, io.FileIO]:
        return io.FileIO(0, "r", closefd=False), io.FileIO(1, "w", closefd=False)

    def _null(self, mode: str) -> Any:
        return open(self._server.null, mode, encoding="utf-8", errors="backslashreplace", closefd=False)

    def _install(self) -> None:
        sys.stdin, sys.stdout, sys.stderr = self._quiet
        sys.__stdin__, sys.__stdout__, sys.__stderr__ = self._quiet  # type: ignore[misc]

    def silence(self) -> None:
        """Before a case that is not a script."""
        if self._scripted or self._guard.opened or not all(map(_usable, self._quiet)):
            for fd in (0, 1, 2):
                self._revive(fd)
            self._scripted = False
            self._guard.opened.clear()

    def _revive(self, fd: int) -> None:
        """In place, because the saved attributes of `sys` hold this very object."""
        buffer = self._null("w" if fd else "r").detach()
        io.TextIOWrapper.__init__(self._quiet[fd], buffer, "utf-8", "backslashreplace")
        os.dup2(self._server.null, fd)

    def run(
        self, codes: list[CodeType], names: dict[str, Any], given: bytes, expected: int, tracer: Any
    ) -> str:
        """Run a script and return what it printed. `expected` is about how much that should be."""
        stdin, stdout = self._connect(given)
        self._exit, self._running = None, True
        if tracer:
            sys.settrace(tracer)
        try:
            try:
                for code in codes:
                    exec(code, names)
            finally:
                if self._exit is None:
                    self._shut_down(names, stdout)
        except BaseException as error:
            if self._exit is None and (not isinstance(error, SystemExit) or error.code not in (None, 0)):
                raise
        finally:
            self._running = False
            self._disconnect(names, stdin, stdout)
        status, size = self._exit or (0, os.lseek(self._output, 0, os.SEEK_END))
        if status:
            raise SystemExit(status)
        most = OUTPUT_READ + 4 * expected
        os.lseek(self._output, 0, os.SEEK_SET)
        printed = os.read(self._output, min(size, most)).decode(errors="replace")
        return compare.tidy(printed + "..." if size > most else printed)

    def _connect(self, given: bytes) -> tuple[Any, Any]:
        self._scripted = True
        for fd, file, content in ((0, self._input, given), (1, self._output, b"")):
            os.lseek(file, 0, os.SEEK_SET)
            os.ftruncate(file, os.write(file, content))
            os.lseek(file, 0, os.SEEK_SET)
            os.dup2(file, fd)
        if self._raw[0].closed or self._raw[1].closed:
            self._raw = self._open_raw()
        if not _usable(self._quiet[2]) or 2 in self._guard.opened:
            self._revive(2)
        self._guard.opened.clear()
        stdin = io.TextIOWrapper(io.BufferedReader(self._raw[0]), "utf-8", None, NEWLINE)
        stdout = io.TextIOWrapper(io.BufferedWriter(self._raw[1]), "utf-8", None, NEWLINE)
        sys.stdin = sys.__stdin__ = stdin  # type: ignore[misc]
        sys.stdout = sys.__stdout__ = stdout  # type: ignore[misc]
        return stdin, stdout

    def _exit_early(self, status: int) -> NoReturn:
        """What a script has flushed by now is its output, whatever runs while it unwinds."""
        if not self._running or self._guard.forked:
            processes.exit_now(status)
        self._exit = self._exit or (status & 0xFF, os.fstat(self._output).st_size)
        raise _Exit

    def _shut_down(self, names: dict[str, Any], stdout: Any) -> None:
        """What the interpreter does between a script's last line and its exit."""
        if _thread._count() and not self._guard.forked:
            _join_threads()
        atexit._run_exitfuncs()
        if (current := getattr(sys, "stdout", stdout)) is not stdout:
            _flush(current)
        _flush(stdout)

    def _disconnect(self, names: dict[str, Any], stdin: Any, stdout: Any) -> None:
        sys.stdin, sys.stdout = stdin, stdout
        names.clear()  # closes, and so flushes, a file that the script opened on descriptor 1
        if self._guard.opened and any(map(_is_open, self._guard.opened & {0, 1})):
            gc.collect()  # or that file would close its descriptor in the middle of a later case
        self._install()
        for stream in (stdin, stdout):
            try:  # noqa: SIM105
                stream.detach().detach()  # flushes, and leaves the raw stream open for the next script
            except (ValueError, OSError):
                pass


def _scratch_file(folder: str, name: str) -> int:
    """A descriptor of an empty file, in memory if possible."""
    if not portable() and hasattr(os, "memfd_create"):  # builds for an old C library lack it
        return processes.put_aside(os.memfd_create(name))
    return processes.put_aside(os.open(os.path.join(folder, name), os.O_RDWR | os.O_CREAT | os.O_TRUNC))


def drop_prompts() -> None:
    """From now on, `input` reads as it always does but prints nothing."""
    read = builtins.input
    builtins.input = functools.wraps(read)(lambda prompt="", /: read())


def _join_threads() -> None:
    if pools := sys.modules.get("concurrent.futures.thread"):
        pools._python_exit()  # idle threads of an executor end only when told to
        vars(pools)["_shutdown"] = False
    if threading := sys.modules.get("threading"):
        me = threading.current_thread()
        while running := [each for each in threading.enumerate() if not each.daemon and each is not me]:
            running[0].join()


def _flush(stream: Any) -> None:
    try:  # noqa: SIM105
        stream.flush()
    except (ValueError, OSError, AttributeError):
        pass


def _usable(stream: Any) -> bool:
    try:
        return not stream.closed
    except ValueError:  # detached
        return False


def _is_open(fd: int) -> bool:
    try:
        os.fstat(fd)
    except OSError:
        return False
    return True
