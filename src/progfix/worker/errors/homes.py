"""Find where a name lives, in the standard library and in installed packages, importing no Python code."""

from __future__ import annotations

import ast
import contextlib
import functools
import importlib
import importlib.machinery
import inspect
import os
import pkgutil
import re
import sys
import types
from collections.abc import Collection, Iterator, Sequence
from typing import Any

from .objects import loaded_modules, signature

HOMES_KEPT = 6
FILES_REMEMBERED = 8000  # the variants of one search lack the same few names
MISSPELT = 0.75  # likeness: one letter in four may be wrong
DEEPEST = 3  # parts of a module's name; what lies deeper is seldom meant to be imported
# Programs and data that ship with a library, and are no part of what it offers.
NOT_LIBRARY = frozenset({"test", "tests", "idlelib", "lib2to3", "turtledemo", "pydoc_data", "encodings"})


def homes(name: str, packages: Sequence[str], search: bool = True) -> tuple[str, ...]:
    """Modules that offer the name, those of the given packages first. `search` looks beyond loaded ones."""
    found = {module for module, namespace in loaded_modules() if _offers(module, namespace, name)}
    known = [*packages, *sys.stdlib_module_names]
    if search and not any(_top(module) in packages for module in found):
        found |= {module for top in known for module, path in _files(top) if name in _exports(path, name)}
        found |= {module for module in sys.stdlib_module_names if _native_offers(module, name)}

    def order(module: str) -> tuple[bool, bool, int, str]:
        top = _top(module)
        return top not in packages, top not in sys.stdlib_module_names, module.count("."), module

    ranked = sorted(found, key=order)
    # A package that offers the name speaks for its modules.
    outer = [module for module in ranked if not any(module.startswith(f"{other}.") for other in ranked)]
    return tuple(outer[:HOMES_KEPT])


def modules_called(name: str, used: Collection[str], packages: Sequence[str]) -> tuple[str, ...]:
    """Modules that a name could stand for, given the attributes that are asked of it."""
    parent, _, last = name.rpartition(".")
    path = getattr(sys.modules.get(parent), "__path__", []) if parent else None
    beside = [f"{parent}.{each.name}".lstrip(".") for each in pkgutil.iter_modules(path)]
    beside += () if parent else sys.builtin_module_names
    if name in beside:
        return (name,)
    within = [module for top in packages for module, _ in _files(top)]
    names = dict.fromkeys(module for module in (*beside, *within) if _is_public(module))
    alike = [module for module in names if _resembles(last.lower(), module.rpartition(".")[2].lower())]
    alike += homes(min(used), packages) if used else ()
    fitting = [module for module in dict.fromkeys(alike) if all(_has(module, each) for each in used)]
    return tuple(fitting[:HOMES_KEPT])


def makers(package: str, words: Collection[str]) -> Iterator[str]:
    """A library's functions of one argument whose results, as annotated, are what the words ask for."""
    own = [namespace for module, namespace in loaded_modules() if _top(module) == package]
    for name, function in list(vars(sys.modules[package]).items()) if package in sys.modules else ():
        if inspect.isfunction(function) and name[0] != "_":
            made = function.__annotations__.get("return")
            if type(made) is str:
                made = next((each[made] for each in own if made in each), None)
            kinds = {
                x.__name__.lower() for x in getattr(made, "__mro__", ()) if _top(x.__module__) == package
            }
            if kinds.intersection(words) and (found := signature(function)) and len(found.required) == 1:
                yield name


def _resembles(written: str, real: str) -> bool:
    """As an abbreviation does (`np`), or a name with a slip in it."""
    import difflib

    letters = iter(real)
    abbreviates = written[0] == real[0] and all(letter in letters for letter in written)
    return abbreviates or bool(difflib.get_close_matches(written, [real], cutoff=MISSPELT))


def _has(module: str, name: str) -> bool:
    if module in sys.modules:
        return name in dir(sys.modules[module])
    paths = [path for each, path in _files(_top(module)) if each == module]
    return name in _exports(paths[0], name) if paths else _native_offers(module, name)


def _offers(module: str, namespace: dict[str, Any], name: str) -> bool:
    """Whether it means to, rather than having imported the name for its own use."""
    if not _is_public(module):
        return False
    if isinstance(listed := namespace.get("__all__"), list | tuple) and name in listed:
        return True
    if name not in namespace:
        return False
    value = namespace[name]
    if isinstance(value, types.ModuleType):
        return value.__name__ == f"{module}.{name}"
    origin = getattr(value, "__module__", None) or module
    own = origin.lstrip("_") == module or ("__path__" in namespace and _top(origin) == _top(module))
    return own and not (listed and origin == module and not callable(value))


def _is_public(module: str) -> bool:
    parts = module.split(".")
    return len(parts) <= DEEPEST and not any(part[:1] == "_" or part in NOT_LIBRARY for part in parts)


def _top(module: str) -> str:
    return module.partition(".")[0]


@functools.cache
def _files(top: str) -> list[tuple[str, str]]:
    """The public modules of a top-level module or package, with their source files."""
    spec = importlib.machinery.PathFinder.find_spec(top) if _is_public(top) else None
    if spec is None or not spec.origin or not spec.origin.endswith(".py"):
        return []
    return list(_walk(top, spec.origin))


def _walk(module: str, path: str) -> Iterator[tuple[str, str]]:
    yield module, path
    folder, base = os.path.split(path)
    for entry in sorted(os.listdir(folder)) if base == "__init__.py" else ():
        inner = f"{module}.{entry.removesuffix('.py')}"
        file = os.path.join(folder, entry, *(() if entry.endswith(".py") else ("__init__.py",)))
        if _is_public(inner) and os.path.isfile(file):
            yield from _walk(inner, file)


@functools.lru_cache(maxsize=FILES_REMEMBERED)
def _exports(path: str, name: str) -> set[str]:
    """What a source file offers. Parsing is slow, so a file that cannot offer `name` counts as empty."""
    with open(path, "rb") as file:
        source, word = file.read(), re.escape(name.encode())
    gathers = path.endswith("__init__.py")
    sign = rb"\b%b\b" % word if gathers else rb"\n(?:class |def |async def |)%b\b|[\"']%b[\"']" % (word, word)
    if name.encode() not in source or not re.search(sign, source):
        return set()
    try:
        body = ast.parse(source).body
    except (SyntaxError, ValueError):
        return set()
    names: set[str] = set()
    for node in body:
        if isinstance(node, ast.If | ast.Try):
            body += [*node.body, *node.orelse]
        elif isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
            names.add(node.name)
        elif isinstance(node, ast.ImportFrom) and gathers:
            own = node.level or f"{os.sep}{_top(node.module or '')}{os.sep}" in path
            names.update(each.asname or each.name for each in node.names if own)
        elif isinstance(node, ast.Assign) and isinstance(target := node.targets[0], ast.Name):
            names.add(target.id)
            if target.id == "__all__":
                names.update(str(each.value) for each in ast.walk(node) if isinstance(each, ast.Constant))
    return names


@functools.cache
def _native_offers(module: str, name: str) -> bool:
    """A compiled standard module has no source to read. It is loaded only if the name is among its bytes."""
    if module not in sys.stdlib_module_names or module == "builtins" or not _is_public(module):
        return False
    with contextlib.suppress(ImportError):
        if module not in sys.builtin_module_names:
            spec = importlib.machinery.PathFinder.find_spec(module)
            if not spec or not isinstance(spec.loader, importlib.machinery.ExtensionFileLoader):
                return False
            if name.encode() + b"\0" not in spec.loader.get_data(spec.loader.path):
                return False
        return hasattr(importlib.import_module(module), name)
    return False
