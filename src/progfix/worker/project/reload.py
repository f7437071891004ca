"""Run an edited module again in its own namespace, for edits to what runs at import.

The modules that import it run again too, and the tests' own names are pointed at the new objects.
That costs milliseconds where a new pytest session costs most of a second.
"""

from __future__ import annotations

import itertools
import sys
from collections.abc import Iterable, Iterator, Mapping
from types import CodeType, FunctionType, ModuleType
from typing import Any

from .. import values
from .driver import Driver
from .sources import Sources
from .tracing import Imports

HELD_DEPTH, HELD_ITEMS = 3, 50  # how far to look into a test's values for objects of the old classes

Namespace = dict[str, Any]
Saved = list[tuple[Namespace, Namespace]]


class Reload:
    """Runs a fixed set of edited files again."""

    def __init__(self, names: Iterable[str], sources: Sources, imports: Imports, driver: Driver) -> None:
        self._imports = imports
        self.names = _with_dependants(set(names), imports)
        ours = [imports.modules[name][1] for name in self.names]
        self._modules = {namespace.get("__name__") for namespace in ours}
        # A closure of any source module may have been made by way of the edited ones.
        self._makers = {namespace.get("__name__") for _, namespace in imports.modules.values()}
        homes: dict[int, list[tuple[Namespace, str]]] = {}
        for namespace in ours:
            for key, value in namespace.items():
                if not key.startswith("__") and type(value) is not ModuleType:
                    homes.setdefault(id(value), []).append((namespace, key))
        others = [vars(module) for module in list(sys.modules.values()) if sources.holds(module)]
        others += [getattr(getattr(item, "obj", None), "__globals__", {}) for item in driver.items.values()]
        others += driver.doctest_globals.values()
        self._links: list[tuple[Namespace, str, Namespace, str]] = []
        for namespace in {id(each): each for each in others if not any(each is own for own in ours)}.values():
            for key, value in namespace.items():
                found = homes.get(id(value), [])
                same = [home for home in found if home[1] == key]
                if found := same or ([] if type(value) in values.SCALARS else found):
                    self._links.append((namespace, key, *found[0]))
        self._touched = [*ours, *{id(link[0]): link[0] for link in self._links}.values()]

    def save(self) -> Saved:
        return [(namespace, namespace.copy()) for namespace in self._touched]

    def run(self, codes: Mapping[str, list[CodeType]]) -> None:
        """Raises whatever the modules raise."""
        for name in self.names:
            code, namespace = self._imports.modules[name]
            for key, value in list(namespace.items()):
                if not key.startswith("__") and type(value) is not ModuleType:
                    del namespace[key]
            for piece in codes.get(name) or [code]:
                exec(piece, namespace)
        for namespace, key, home, home_key in self._links:
            namespace[key] = home[home_key]

    def reaches(self, item: Any) -> bool:
        """False if the test holds objects made from the old modules, which no new run would change."""
        function = getattr(item, "function", None)
        held = list(item.callspec.params.values()) if hasattr(item, "callspec") else []
        if type(function) is FunctionType:
            linked = {key for namespace, key, _, _ in self._links if namespace is function.__globals__}
            held += [function.__globals__.get(name) for name in names_in(function.__code__) - linked]
        held += vars(getattr(item, "cls", None) or object).values()
        return not any(self._is_old(value, HELD_DEPTH) for value in held)

    def _is_old(self, value: Any, depth: int) -> bool:
        cls = value if issubclass(type(value), type) else type(value)
        if any(base.__module__ in self._modules for base in cls.__mro__):
            return True
        if type(value) is FunctionType:
            home = value.__globals__.get("__name__")  # a wrapper takes another's __module__
            return home in self._modules or (bool(value.__closure__) and home in self._makers)
        if depth and issubclass(type(value), type):
            return any(self._is_old(each, depth - 1) for each in vars(value).values())
        if depth and type(value) in (list, tuple, dict):
            inner = itertools.islice(value.values() if type(value) is dict else value, HELD_ITEMS)
            return any(self._is_old(each, depth - 1) for each in inner)
        return False


def restore(saved: Saved) -> None:
    for namespace, contents in saved:
        namespace.clear()
        namespace.update(contents)


def _with_dependants(names: set[str], imports: Imports) -> list[str]:
    """In the order in which they were first imported. Import statements leave their words in `co_names`."""
    found: list[str] = []
    words: set[str] = set()
    for name, (code, namespace) in imports.modules.items():
        mentioned = {word for each in code.co_names for word in (each, each.rpartition(".")[2])}
        if name in names or words & mentioned:
            found.append(name)
            words.add(str(namespace.get("__name__")).rpartition(".")[2])
            if "__path__" in namespace:
                words.add("")  # from . import name
    return found


def names_in(code: CodeType) -> set[str]:
    return {name for each in _codes(code) for name in each.co_names}


def _codes(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if type(constant) is CodeType:
            yield from _codes(constant)
