"""Undo what one case did to the interpreter, so that the next sees none of it."""

from __future__ import annotations

import _thread
import builtins
import os
import sys
from collections.abc import Iterable
from typing import Any

from .. import mirror
from ..station import Station
from ..system import processes

# These keep state where we cannot reach it, so a program that imports one gets a new runner each time.
UNRESETTABLE = frozenset({"signal", "resource", "locale"})


class Hygiene:
    """Made in a runner before its first case. `modules` are those that the program imports."""

    def __init__(self, station: Station, modules: Iterable[str], local_folder: str) -> None:
        self._station, self._local_folder = station, local_folder
        self._pid = os.getpid()
        self._imported = {name for name in modules if name in sys.modules}
        self._unresettable = not UNRESETTABLE.isdisjoint(self._imported)
        tables = [vars(builtins), *(vars(sys.modules[name]) for name in sorted(self._imported))]
        self._tables = [(table, table.copy()) for table in tables]
        self._modules = sys.modules.copy()
        self._module_table = sys.modules
        self._path, self._argv = sys.path.copy(), sys.argv.copy()
        self._environment = os.environ.copy()
        self._recursion_limit = sys.getrecursionlimit()
        self._seeders = [sys.modules[name].seed for name in ("random", "numpy.random") if self._uses(name)]
        self._decimal = sys.modules["decimal"] if self._uses("decimal") else None

    def _uses(self, name: str) -> bool:
        return name.partition(".")[0] in self._imported and name in sys.modules

    def before(self, seed: int) -> None:
        for seeder in self._seeders:
            seeder(seed)
        if self._decimal:
            self._decimal.setcontext(self._decimal.DefaultContext.copy())

    def after(self) -> str:
        """Clean up, and return what the guard denied, if anything."""
        for table, saved in self._tables:
            try:
                changed = table != saved
            except BaseException:
                changed = True
            if changed:
                for name in table.keys() - saved.keys():
                    del table[name]
                table.update(saved)
        if self._module_table != self._modules:
            self._restore_modules()
        if "sys" in self._imported:
            sys.setrecursionlimit(self._recursion_limit)
            sys.path[:], sys.argv[:] = self._path, self._argv
        self._station.spent |= self._unresettable
        return self._restore_surroundings() if self._station.guard.disturbed else ""

    def _restore_modules(self) -> None:
        """Libraries stay loaded. The user's own modules hold state, and are loaded again."""
        table = self._module_table
        for name in table.keys() - self._modules.keys():
            if self._is_library(table[name]):
                self._modules[name] = table[name]
            else:
                del table[name]
        table.update(self._modules)

    def _is_library(self, module: Any) -> bool:
        spec = getattr(module, "__spec__", None)
        return spec is not None and not is_local(spec.origin or "", self._local_folder)

    def _restore_surroundings(self) -> str:
        station, guard = self._station, self._station.guard
        if os.getpid() != self._pid:
            os._exit(0)  # a fork of the program's that ran on into our code
        if guard.started_thread and _thread._count():
            station.spent = True
        if guard.started_process and processes.has_children():
            station.spent = True
        guard.active = False
        if guard.started_process:
            station.mirror.lay_out()
        for path in sorted(guard.written):
            if mirror.beneath(path, station.mirror.path):
                station.mirror.restore(path)
        if guard.written or guard.started_process:
            mirror.empty(station.tmp)
        if guard.changed_settings:
            os.chdir(station.mirror.path)
            os.environ.clear()
            os.environ.update(self._environment)
        denial = guard.denial
        guard.start_afresh()
        return denial


def is_local(origin: str, folder: str) -> bool:
    """Whether a module's file is the user's own, beside the program."""
    installed = "site-packages" in origin or mirror.beneath(origin, os.path.dirname(os.__file__))
    return mirror.beneath(origin, folder) and not installed
