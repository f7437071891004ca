"""Undo what one case did to the interpreter, so that the next sees none of it."""

from __future__ import annotations

import _thread
import atexit
import builtins
import functools
import gc
import os
import sys
import warnings
from collections.abc import Callable, Iterator
from typing import Any

from ..server import Server
from ..surroundings import Surroundings, differ
from .imports import Imports, is_local

globals()["__builtins__"] = vars(builtins).copy()  # out of the program's reach

# These keep state where we cannot reach it, so a program that imports one gets a new runner each time.
UNRESETTABLE = frozenset({"signal", "resource", "locale", "faulthandler", "tracemalloc"})
LEAKED_DESCRIPTORS = 100  # so many are borne before the runner is replaced

Action = Callable[[], object]


class Reset:
    """Made in a runner before its first case."""

    def __init__(self, server: Server, imports: Imports, local_folder: str) -> None:
        self._server, self._local_folder = server, local_folder
        self._imported = {name for name in imports.names if name in sys.modules}
        self.tame = imports.tame
        watched = {"sys", *self._imported, *(["os.path"] if "os" in self._imported else [])}
        tables = [vars(builtins), *(vars(sys.modules[name]) for name in sorted(watched))]
        self._tables = [(table, table.copy()) for table in tables]
        self._surroundings = Surroundings(server, self._is_library, thorough=True)
        self._seeders = [sys.modules[name].seed for name in ("random", "numpy.random") if self._uses(name)]
        self._resets = list(self._ways_to_reset())

    def _uses(self, name: str) -> bool:
        return name.partition(".")[0] in self._imported and name in sys.modules

    def _ways_to_reset(self) -> Iterator[Action]:
        """For the settings that the imported modules hold outside their attributes."""
        modules, server = sys.modules, self._server
        if self._uses("sys"):
            yield functools.partial(sys.setrecursionlimit, sys.getrecursionlimit())
            yield from (_refill(sys.path), _refill(sys.argv))
            yield from (functools.partial(sys.settrace, None), functools.partial(sys.setprofile, None))
            if hasattr(sys, "get_int_max_str_digits"):
                yield functools.partial(sys.set_int_max_str_digits, sys.get_int_max_str_digits())
        if self._uses("os"):
            os.umask(mask := os.umask(0o077))
            yield from (functools.partial(os.umask, mask), self._count_descriptors)
        if self._uses("decimal"):
            decimal = modules["decimal"]
            yield lambda: decimal.setcontext(decimal.DefaultContext.copy())
        if self._uses("gc"):
            yield from (gc.enable, functools.partial(gc.set_threshold, *gc.get_threshold()))
        if self._uses("atexit"):
            yield atexit._clear
        if self._uses("threading"):
            yield functools.partial(_thread.stack_size, 0)
        if self._uses("warnings"):
            yield from (warnings.resetwarnings, functools.partial(warnings.simplefilter, "ignore"))
        if self._uses("logging"):
            yield _forget_loggers(modules["logging"])
        if not UNRESETTABLE.isdisjoint(self._imported):
            yield functools.partial(setattr, server, "spent", True)

    def _count_descriptors(self) -> None:
        while (lowest_free := os.dup(self._server.null)) <= 2:
            pass  # a standard descriptor was closed, and this has filled its place
        os.close(lowest_free)
        self._server.spent |= lowest_free > LEAKED_DESCRIPTORS

    def before(self, seed: int) -> None:
        for seeder in self._seeders:
            seeder(seed)

    def after(self) -> str:
        """Clean up, and return what the guard denied, if anything."""
        if not self.tame:
            self.restore_tables()
        for reset in self._resets:
            reset()
        denial = self._server.guard.denial
        if self._server.guard.disturbed:
            self._surroundings.restore_system()
        return denial

    def restore_tables(self) -> None:
        """A tame program needs this only as a backstop, once for each request."""
        for table, saved in self._tables:
            if differ(table, saved):
                for name in table.keys() - saved.keys():
                    del table[name]
                table.update(saved)
        self._surroundings.restore_interpreter()

    def _is_library(self, name: str, module: Any) -> bool:
        spec = getattr(module, "__spec__", None)
        if getattr(spec, "name", None) != name:  # an alias, which only a library's own may be
            top, dot, _ = str(name).partition(".")
            return bool(dot) and self._is_library(top, sys.modules.get(top))
        assert spec is not None
        origin = spec.origin or next(iter(spec.submodule_search_locations or ()), "")
        return not any(is_local(origin, folder) for folder in (self._local_folder, self._server.mirror.top))


def _refill(items: list[Any]) -> Action:
    return functools.partial(items.__setitem__, slice(None), items.copy())


def _forget_loggers(logging: Any) -> Action:
    root = logging.root
    level, handlers, loggers = root.level, root.handlers.copy(), root.manager.loggerDict.copy()

    def forget() -> None:
        root.handlers, root.manager.loggerDict = handlers.copy(), loggers.copy()
        root.setLevel(level)
        logging.disable(logging.NOTSET)

    return forget
