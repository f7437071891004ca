"""An audit hook that stops accidents, explains denials, and notes what needs cleaning up.

Where Landlock is present the kernel has the last word. The hook still matters there: Landlock
does not cover modes, owners and times, and its bare EACCES names no flag.
"""

from __future__ import annotations

import _thread
import errno
import os
import sys
from collections.abc import Callable
from typing import Any

from . import wire
from .mirror import Mirror, beneath
from .system import kernel

WRITE_FLAGS = os.O_WRONLY | os.O_RDWR | os.O_CREAT | os.O_TRUNC | os.O_APPEND
HARMLESS = (os.devnull, "/dev/stdout", "/dev/stderr", "/dev/fd", "/proc/self/fd")
# Event: for each path that it changes, the positions of the path and of its dir_fd.
CHANGES_ENTRY = {
    "os.remove": [(0, 1)],
    "os.rmdir": [(0, 1)],
    "os.mkdir": [(0, 2)],
    "os.rename": [(0, 2), (1, 3)],
    "os.link": [(0, 2), (1, 3)],
    "os.symlink": [(1, 2)],
}
CHANGES_CONTENTS: dict[str, list[tuple[int, int | None]]] = {
    "os.chmod": [(0, 2)],
    "os.chown": [(0, 3)],
    "os.utime": [(0, 3)],
    "os.truncate": [(0, None)],
    "os.chflags": [(0, None)],
    "os.setxattr": [(0, None)],
    "os.removexattr": [(0, None)],
    "shutil.rmtree": [(0, 1)],
}
STARTS_PROGRAM = ("subprocess.Popen", "os.system", "os.posix_spawn", "os.spawn", "os.exec")
STARTS_PROCESS = (*STARTS_PROGRAM, "os.fork", "os.forkpty")
NO_DIR_FD = -1  # what an audit event holds when no dir_fd was given
NESTED_FORKS = 32  # by forks of the runner, all together: only these can multiply
CHANGES_SETTINGS = ("os.chdir", "os.putenv", "os.unsetenv")
USES_NETWORK = ("connect", "bind", "sendto", "sendmsg", "getaddrinfo", "gethostbyname", "gethostbyaddr")
INTERNET_FAMILIES = ("AF_INET", "AF_INET6")
NETWORK_DENIAL = "it was denied the network; allow that with --allow-network"


class Guard:
    def __init__(self, mirror: Mirror, cell: memoryview[float], writable: list[str], network: bool) -> None:
        self._mirror, self._cell = mirror, cell
        self._changeable = [mirror.top, *writable]
        self.writable = [*self._changeable, os.devnull]
        self._network = network
        self._enforced = bool(kernel.landlock_abi())
        self._busy: set[int] = set()  # the threads that are inside a handler
        self.forked = False  # whether this process is a fork of the program's
        self.opened: set[int] = set()  # descriptors that the program wrapped in a file object
        self.start_afresh()

    def settle(self) -> None:
        """What loading the suite did is part of the state that each case starts from."""
        self.start_afresh()

    def start_afresh(self) -> None:
        self.active = True
        self.disturbed = False  # whether any of the fields below is set
        self.denial = ""
        self._cell[wire.FORKS] = 0
        self.written: set[str] = set()
        self.started_process = self.changed_settings = False

    def install(self) -> None:
        handlers: dict[str, Callable[[str, Any], None]] = {"open": self._open, "os.scandir": self._list}
        handlers["sqlite3.connect"] = self._connect
        handlers |= dict.fromkeys((*CHANGES_ENTRY, *CHANGES_CONTENTS), self._change)
        handlers |= dict.fromkeys((*STARTS_PROCESS, *CHANGES_SETTINGS), self._note)
        handlers |= dict.fromkeys(("os.kill", "os.killpg"), self._signal)
        if not self._network:
            handlers |= {f"socket.{call}": self._socket for call in ("__new__", *USES_NETWORK)}

        def hook(event: str, args: Any) -> None:
            if event in handlers and self.active and (thread := _thread.get_ident()) not in self._busy:
                self._busy.add(thread)
                try:
                    handlers[event](event, args)
                finally:
                    self._busy.discard(thread)

        sys.addaudithook(hook)

    def _deny(self, denial: str) -> None:
        self.disturbed, self.denial = True, denial
        raise PermissionError(errno.EACCES, f"progfix: {denial}")

    def _note(self, event: str, _: Any) -> None:
        self.disturbed = True
        if event in STARTS_PROGRAM:
            self._mirror.own_files()
        elif event in STARTS_PROCESS and self.forked:
            self._cell[wire.FORKS] += 1
            if self._cell[wire.FORKS] > NESTED_FORKS:
                self._deny("it was denied starting ever more processes")
        self.started_process |= event in STARTS_PROCESS
        if self.started_process:
            self._cell[wire.LITTERED] = True
        self.changed_settings |= event in CHANGES_SETTINGS

    def _open(self, _: str, args: Any) -> None:
        if isinstance(args[0], int):
            self.opened.add(args[0])
        elif args[2] & WRITE_FLAGS:
            path = os.path.abspath(os.fsdecode(args[0]))
            if not any(beneath(path, harmless) for harmless in HARMLESS):
                self._write(path, None, contents=True)
        elif os.fsdecode(args[0]).startswith(os.pardir):
            self._mirror.widen()

    def _list(self, _: str, args: Any) -> None:
        if not isinstance(args[0], int):
            path = os.path.abspath(os.fsdecode(args[0] or os.curdir))
            if beneath(path, self._mirror.top):
                self._mirror.own_folders(path)

    def _change(self, event: str, args: Any) -> None:
        if event == "os.truncate" and isinstance(args[0], int):
            return  # it was judged when it was opened for writing
        for path, folder in CHANGES_ENTRY.get(event) or CHANGES_CONTENTS[event]:
            dir_fd = args[folder] if folder is not None and folder < len(args) else None
            if event != "os.mkdir" or dir_fd != NO_DIR_FD or not os.path.isdir(args[path]):
                self._write(args[path], dir_fd, contents=event in CHANGES_CONTENTS)

    def _connect(self, _: str, args: Any) -> None:
        name, query = os.fsdecode(args[0]), ""
        if name.startswith("file:"):
            name, _, query = name.removeprefix("file:").partition("?")
        if name in ("", ":memory:") or "mode=ro" in query or "mode=memory" in query:
            return
        try:
            self._write(name, None, contents=True)
        except PermissionError:
            if not self._enforced:  # otherwise SQLite meets the kernel's denial, and opens it for reading
                raise

    def _write(self, target: Any, dir_fd: int | None, contents: bool) -> None:
        by_descriptor = isinstance(target, int) or (
            dir_fd not in (None, NO_DIR_FD) and not os.path.isabs(target)
        )
        if by_descriptor:
            fd, name = (target, "") if isinstance(target, int) else (dir_fd, os.fsdecode(target))
            if not os.path.exists(link := f"/proc/self/fd/{fd}"):
                return
            target = os.path.join(os.readlink(link), name)
            if target.startswith("/memfd:"):
                return
        path = os.path.abspath(os.fsdecode(target))
        if beneath(path, self._mirror.top) and not by_descriptor:
            if not beneath(path, self._mirror.path):
                self._mirror.widen()
            self._mirror.own(path, contents)
        folder, name = os.path.split(path)
        real = os.path.realpath(path) if contents else os.path.join(os.path.realpath(folder), name)
        if not any(beneath(real, allowed) for allowed in self._changeable):
            nearest = real
            while not os.path.exists(nearest) and nearest != os.path.dirname(nearest):
                nearest = os.path.dirname(nearest)
            if not contents and nearest == real:  # adding or removing an entry changes its folder
                nearest = os.path.dirname(real)
            self._deny(f"it was denied writing to {real}; allow that with --allow-write {nearest}")
        self.disturbed = True
        self.written.add(real)
        self._cell[wire.LITTERED] = True

    def _signal(self, event: str, args: Any) -> None:
        pid, number = args
        own = pid == os.getpid() and event == "os.kill"
        if number and not own and not (pid > 0 and self.started_process and _is_child(pid)):
            self._deny("it was denied sending a signal to a process that it did not start")

    def _socket(self, event: str, args: Any) -> None:
        if event != "socket.__new__":
            self._deny(NETWORK_DENIAL)
        if any(args[1] == getattr(sys.modules["_socket"], family, None) for family in INTERNET_FAMILIES):
            self.disturbed, self.denial = True, NETWORK_DENIAL  # the kernel refuses it next


def _is_child(pid: int) -> bool:
    if not hasattr(os, "waitid"):
        return True
    try:
        os.waitid(os.P_PID, pid, os.WEXITED | os.WNOHANG | os.WNOWAIT)
    except ChildProcessError:
        return False
    return True
