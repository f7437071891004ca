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

from . import network, survey, wire
from .mirror import Mirror, beneath, remove
from .system import LINUX, kernel, processes, resources
from .system.namespaces import SHARED_MEMORY, Private

WRITE_FLAGS = os.O_WRONLY | os.O_RDWR | os.O_CREAT | os.O_TRUNC | os.O_APPEND
HARMLESS = ("/dev/stdout", "/dev/stderr", "/dev/fd", "/proc/self/fd")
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
STARTS_PROGRAM = ("subprocess.Popen", "os.system", "os.posix_spawn", "os.spawn", "os.exec", processes.SPAWNS)
STARTS_PROCESS = (*STARTS_PROGRAM, "os.fork", "os.forkpty")
NO_DIR_FD = -1  # what an audit event holds when no dir_fd was given
NESTED_FORKS = 32  # by forks of the runner, all together: only these can multiply
CHANGES_SETTINGS = ("os.chdir", "os.putenv", "os.unsetenv")
STARTS_THREAD = ("_thread.start_new_thread", "_thread.start_joinable_thread")
THREADS_STARTING = 16  # that may have a stack and not be counted as running yet
HEAP_PREFIX = "pym-"
COLLECTORS = ("_pytest.", "pkgutil", "importlib.")  # these list folders, and follow links to them


class Guard:
    def __init__(
        self, mirror: Mirror, cell: memoryview[float], writable: list[str], network: bool, private: Private
    ) -> None:
        self._mirror, self._cell, self._private = mirror, cell, private
        self._changeable = [mirror.top, *writable]
        self.writable = [*self._changeable, os.devnull, *private.devices]
        # The kernel cannot tell a new file in the machine's shared memory from another's, as we can.
        if SHARED_MEMORY not in private.devices and os.path.isdir(SHARED_MEMORY):
            if not beneath(mirror.origin, os.path.realpath(SHARED_MEMORY)):
                self.writable.append(SHARED_MEMORY)
        self._harmless = [os.path.abspath(os.devnull), *HARMLESS]  # on Windows that is not "nul"
        self._harmless += [device for device in private.devices if device != SHARED_MEMORY]
        self._network = network
        self._enforced = bool(kernel.landlock_abi())
        self._busy: set[int] = set()  # the threads that are inside a handler
        self._host = os.getpid()
        self._segments: set[str] = set()  # the files in shared memory that the code made
        self._lasting: set[str] | None = None  # those of a private /dev/shm that outlive a case
        self._threads = 0
        self.forked = False  # whether this process is a fork of the program's
        self.opened: set[int] = set()  # descriptors that the program wrapped in a file object
        self.readable: list[str] | None = None  # None stands for everything
        self.start_afresh()

    def settle(self) -> None:
        """What loading the suite did is part of the state that each case starts from."""
        if SHARED_MEMORY in self._private.devices:
            self._lasting = set(os.listdir(SHARED_MEMORY))
        self.start_afresh()

    def start_afresh(self) -> None:
        self.active = False
        if self._threads:
            resources.make_room(_thread._count())
        if self._lasting is not None:
            for name in set(os.listdir(SHARED_MEMORY)) - self._lasting:
                remove(os.path.join(SHARED_MEMORY, name))
        self.active = True
        self.disturbed = False  # whether any of the fields below is set
        self.denial = ""
        self._cell[wire.FORKS] = self._threads = 0
        self.written: set[str] = set()
        self.started_process = self.changed_settings = False

    def install(self, controller: int) -> None:
        handlers: dict[str, Callable[[str, Any], None]] = {"open": self._open, "os.scandir": self._list}
        handlers["sqlite3.connect"] = self._connect
        handlers |= dict.fromkeys((*CHANGES_ENTRY, *CHANGES_CONTENTS), self._change)
        handlers |= dict.fromkeys((*STARTS_PROCESS, *CHANGES_SETTINGS), self._note)
        handlers |= dict.fromkeys(STARTS_THREAD, self._thread)
        handlers |= dict.fromkeys(("os.kill", "os.killpg"), self._signal)
        handlers["socket.bind"] = self._bind
        self._servers = network.Servers(self._private.network, controller, self._is_changeable)
        if self._mirror.linkless:
            handlers["os.listdir"] = self._list
        if not self._network:
            handlers |= dict.fromkeys(network.LOOKUPS, self._look_up)
            handlers |= dict.fromkeys(network.CONTACTS, self._contact)

        def hook(event: str, args: Any) -> None:
            if event in handlers and self.active and (thread := _thread.get_ident()) not in self._busy:
                self._busy.add(thread)
                try:
                    handlers[event](event, args)
                finally:
                    self._busy.discard(thread)

        sys.addaudithook(hook)
        processes.audit_starts()

    def _is_changeable(self, real: str) -> bool:
        return any(beneath(real, allowed) for allowed in self._changeable)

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

    def _thread(self, *_: Any) -> None:
        self.disturbed = True
        self._threads += 1
        resources.make_room(_thread._count() + min(self._threads, THREADS_STARTING))

    def _open(self, _: str, args: Any) -> None:
        if isinstance(args[0], int):
            self.opened.add(args[0])
            return
        name = os.fsdecode(args[0])
        if self.readable is not None:
            real = os.path.realpath(os.path.abspath(name))
            if os.path.isfile(real) and not any(beneath(real, each) for each in self.readable):
                self._deny(
                    f"it was denied reading {real}, which is no part of the submission; see --allow-read"
                )
        if self._mirror.linkless:
            self._fetch(os.path.abspath(name))
        if args[2] & WRITE_FLAGS:
            path = os.path.abspath(name)
            if not any(beneath(path, harmless) for harmless in self._harmless):
                self._write(path, None, contents=True, truncated=bool(args[2] & os.O_TRUNC))
        elif name.startswith(os.pardir):
            self._mirror.widen()

    def _fetch(self, path: str) -> None:
        if beneath(path, self._mirror.top) and not any(beneath(path, each) for each in self.written):
            self._mirror.fetch(path)

    def _list(self, _: str, args: Any) -> None:
        caller = str(sys._getframe(2).f_globals.get("__name__"))
        if isinstance(args[0], int) or caller == survey.__name__:  # the mirror's own look
            return
        path = os.path.abspath(os.fsdecode(args[0] or os.curdir))
        if self._mirror.linkless:
            self._fetch(path)
        elif beneath(path, self._mirror.top) and not caller.startswith(COLLECTORS):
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

    def _write(self, target: Any, dir_fd: int | None, contents: bool, truncated: bool = False) -> None:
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
            self._mirror.own(path, contents, truncated)
        folder, name = os.path.split(path)
        real = os.path.realpath(path) if contents else os.path.join(os.path.realpath(folder), name)
        if not (self._is_changeable(real) or self._is_segment(real)):
            nearest = real
            while not os.path.exists(nearest) and nearest != os.path.dirname(nearest):
                nearest = os.path.dirname(nearest)
            if not contents and nearest == real:  # adding or removing an entry changes its folder
                nearest = os.path.dirname(real)
            self._deny(f"it was denied writing to {real}; allow that with --allow-write {nearest}")
        self.disturbed = True
        self.written.add(real)
        self._cell[wire.LITTERED] = True

    def _is_segment(self, real: str) -> bool:
        """multiprocessing keeps its heap in files there, which it makes and deletes at once."""
        if beneath(real, SHARED_MEMORY) and SHARED_MEMORY in self.writable:
            if SHARED_MEMORY in self._private.devices:
                return True
            if os.path.basename(real).startswith(HEAP_PREFIX) and not os.path.lexists(real):
                self._segments.add(real)
        return real in self._segments

    def _signal(self, event: str, args: Any) -> None:
        pid, number = args
        if number and not (pid == os.getpid() and event == "os.kill") and not self._is_kin(pid):
            self._deny("it was denied sending a signal to a process that it did not start")

    def _is_kin(self, pid: int) -> bool:
        if not LINUX:
            return pid > 0 and self.started_process and processes.is_child(pid)
        pid = abs(pid)  # a group goes by its leader
        gone = not os.path.exists(f"/proc/{pid}")
        return processes.descends(pid, self._host) or (gone and pid > 0 and self.started_process)

    def _bind(self, _: str, args: Any) -> None:
        server, address = args
        if isinstance(address, tuple):
            self._servers.note(server)
        elif (name := network.unix_name(address)) and not name.startswith(b"\0"):
            self._write(name, None, contents=False)

    def _look_up(self, event: str, args: Any) -> None:
        if denial := network.lookup_denial(event, args[0]):
            self._deny(denial)

    def _contact(self, _: str, args: Any) -> None:
        if denial := self._servers.denial(*args):
            self._deny(denial)
        explanation, hidden = self._servers.hidden(*args)
        if hidden:
            self.disturbed, self.denial = True, explanation
        elif self.denial == explanation:  # the test was waiting for a server of its own at that port
            self.denial = ""
