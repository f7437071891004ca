"""Undo what one candidate's tests did to the project's objects, so that the next sees none of it."""

import collections
import contextlib
import functools
import operator
import sys
import threading
from collections.abc import Collection, Iterable
from types import CellType, FunctionType, ModuleType, SimpleNamespace
from typing import Any

from .. import values
from .sources import Sources

WATCHED_ITEMS = 20_000  # in all containers together; checking them must cost less than a test
DEPTH = 10  # an object and its attributes take two steps
CACHE = type(functools.lru_cache(len))


class Snapshot:
    """The mutable things that can be reached from some namespaces: tables, caches, classes, closures."""

    def __init__(self, sources: Sources) -> None:
        self._sources = sources
        self._seen: dict[int, Any] = {}
        self._room = WATCHED_ITEMS
        self._dicts: list[tuple[Any, dict[Any, Any]]] = []
        self._others: list[tuple[Any, Any]] = []  # lists, sets and deques
        self._classes: list[tuple[type, dict[str, Any]]] = []
        self._cells: list[tuple[CellType, Any]] = []
        self._caches: list[Any] = []

    def watch(self, roots: Iterable[Any]) -> None:
        level = list(roots)
        for _ in range(DEPTH):
            level = [inner for value in level for inner in self._note(value)]

    def _note(self, value: Any) -> Iterable[Any]:
        cls = type(value)
        if cls in values.SCALARS or id(value) in self._seen:
            return ()
        self._seen[id(value)] = value
        if cls in values.MAPPINGS or cls in (list, set, collections.deque):
            if len(value) > self._room:
                return ()
            self._room -= len(value)
            if cls in values.MAPPINGS:
                self._dicts.append((value, dict(value)))
                return [each for key, each in value.items() if key != "__builtins__"]
            self._others.append((value, value.copy()))
            return list(value)
        if cls is tuple:
            return value  # type: ignore[no-any-return]
        if cls is SimpleNamespace or issubclass(cls, threading.local):
            return [vars(value)]
        if cls is CACHE:
            self._caches.append(value)
            return [value.__wrapped__]
        if cls in (staticmethod, classmethod, property):
            return [value.fget if cls is property else value.__func__]
        if cls is FunctionType:
            return self._inside(value) if self._is_local(value.__module__) else ()
        if issubclass(cls, type) and self._is_local(value.__module__):
            self._classes.append((value, dict(vars(value))))
            return list(vars(value).values())
        if cls is not ModuleType and not issubclass(cls, type) and self._is_local(cls.__module__):
            with contextlib.suppress(AttributeError):
                return [object.__getattribute__(value, "__dict__")]
        return ()

    def _inside(self, function: FunctionType) -> list[Any]:
        found = [function.__defaults__, function.__kwdefaults__, vars(function) or None]
        for cell in function.__closure__ or ():
            with contextlib.suppress(ValueError):  # an empty cell
                found.append(cell.cell_contents)
                self._cells.append((cell, cell.cell_contents))
        return found

    def _is_local(self, module: Any) -> bool:
        return type(module) is str and self._sources.holds(sys.modules.get(module))

    def restore(self) -> None:
        for table, saved in self._dicts:
            if _differ(table.values(), saved.values()):
                if "__builtins__" in saved:  # code that was generated on first use may need its new helpers
                    saved |= {key: each for key, each in table.items() if key not in saved and callable(each)}
                table.clear()
                for key, value in saved.items():
                    table[key] = value
        for items, saved in self._others:
            if _differ(items, saved):
                items.clear()
                (items.update if type(items) is set else items.extend)(saved)
        for cls, saved in self._classes:
            if _differ(vars(cls).values(), saved.values()):
                _restore_class(cls, saved)
        for cell, contents in self._cells:
            cell.cell_contents = contents
        for cache in self._caches:
            cache.cache_clear()


def parameters(test: Any) -> dict[str, Any]:
    """Those that pytest gives a parametrised test, and keeps from run to run."""
    return test.callspec.params if hasattr(test, "callspec") else {}


def _differ(now: Collection[Any], saved: Collection[Any]) -> bool:
    """Items are compared by identity, because equality would run the project's code."""
    return len(now) != len(saved) or not all(map(operator.is_, now, saved))


def _restore_class(cls: type, saved: dict[str, Any]) -> None:
    now = vars(cls)
    with contextlib.suppress(AttributeError, TypeError):
        for name in now.keys() - saved.keys():
            type.__delattr__(cls, name)
        for name, value in saved.items():
            if now.get(name) is not value:
                type.__setattr__(cls, name, value)
