"""Undo what the code under test did outside its own objects, so that the next run sees none of it."""

import _thread
import builtins
import os
import sys
import time
from collections.abc import Callable
from typing import Any

from . import mirror, wire
from .server import Server
from .system import LINUX, processes

globals()["__builtins__"] = vars(builtins).copy()  # out of the program's reach

THREAD_LOOKS, THREAD_SECONDS = 40, 0.0005  # a new runner would cost more than this wait
IDLE_WORKERS = 8  # more are a leak
WAITS_FOR_WORK = ("queue", "concurrent.futures.thread")  # modules
_sleep = time.sleep  # a test may skip its own


class Surroundings:
    """Modules, threads, child processes, files and the environment, as they are when this is made.

    A thorough one also clears the temporary folder and what child processes wrote, each time. Otherwise
    that is left to the next runner, since a pytest session keeps folders of its own there.
    """

    def __init__(self, server: Server, is_library: Callable[[str, Any], bool], thorough: bool) -> None:
        self._server, self._is_library, self._thorough = server, is_library, thorough
        self._module_table, self._modules = sys.modules, sys.modules.copy()
        self._threads = _thread._count()
        self._environment = dict(os.environ)
        self._folder = os.getcwd()
        self.littered = False  # whether the next runner should clear up first

    def restore_interpreter(self) -> None:
        """Libraries stay loaded. The user's own modules hold state, and will be loaded again."""
        if _thread._count() > self._threads:
            self._server.spent |= threads_linger(THREAD_LOOKS, lambda: self._threads + self._idle_workers())
        table = self._module_table
        if not differ(table, self._modules):
            return
        for name in table.keys() - self._modules.keys():
            if self._is_library(name, module := table[name]):
                self._modules[name] = module
                continue
            del table[name]
            parent, _, child = str(name).rpartition(".")
            if getattr(table.get(parent), "__dict__", {}).get(child) is module is not None:
                delattr(table[parent], child)
        table.update(self._modules)

    def _idle_workers(self) -> int:
        """The threads of libraries' pools that wait for work. They run no code of an earlier candidate's."""
        count = 0
        for frame in sys._current_frames().values():
            names: list[str] = []
            while frame:
                names.append(str(frame.f_globals.get("__name__")))
                frame = frame.f_back  # type: ignore[assignment]
            innermost = next((name for name in names if name != "threading"), "")
            is_ours = not all(self._is_library(name, self._modules.get(name)) for name in names)
            count += innermost in WAITS_FOR_WORK and not is_ours
        # A runner that lives on would have to trace them later, and they were started with no tracer.
        return min(count, IDLE_WORKERS) if self._server.forks and not self._thorough else 0

    def restore_system(self) -> None:
        """Undo what the guard saw."""
        server, guard = self._server, self._server.guard
        if guard.started_process and (not LINUX or processes.children()):  # elsewhere, assume the worst
            processes.end_descendants()  # before they can write to the next run's files
            server.spent = True
        guard.active = False
        for path in sorted(guard.written):
            if mirror.beneath(path, server.mirror.top):
                server.mirror.restore(path)
        self.littered |= guard.started_process or any(mirror.beneath(p, server.tmp) for p in guard.written)
        if self.littered and self._thorough:
            if guard.started_process:
                server.mirror.lay_out()
            mirror.empty(server.tmp)
            self.littered = server.spent
        server.cell[wire.LITTERED] = self.littered
        if guard.changed_settings or guard.written:
            os.chdir(self._folder if os.path.isdir(self._folder) else server.mirror.path)
        if guard.changed_settings and dict(os.environ) != self._environment:
            os.environ.clear()
            os.environ.update(self._environment)
        guard.start_afresh()


def threads_linger(looks: int, harmless: Callable[[], int] = int) -> bool:
    """A pool's threads end, or go idle, a moment after their work, once they get their turn."""
    for _ in range(looks):
        if _thread._count() <= harmless():
            return False
        _sleep(THREAD_SECONDS)
    return _thread._count() > harmless()


def differ(table: dict[str, Any], saved: dict[str, Any]) -> bool:
    try:
        return table != saved
    except BaseException:  # comparing may run the program's code
        return True
