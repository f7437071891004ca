"""What the program imports: libraries, which load once, and the user's modules, which load for each case."""

from __future__ import annotations

import ast
import contextlib
import functools
import importlib
import importlib.machinery as machinery
import importlib.util
import os
import sys
from collections.abc import Iterator
from types import CodeType
from typing import NamedTuple

from .. import mirror, syntax

# Modules that offer no way to change the interpreter, short of storing an attribute.
STATELESS = frozenset(
    "__future__ array bisect cmath collections copy dataclasses datetime decimal enum fractions "
    "functools heapq itertools json math numbers operator random re statistics string sys "
    "textwrap time typing unicodedata".split()
)
REACHING_NAMES = frozenset({"setattr", "delattr", "exec", "eval", "vars", "globals", "locals", "getattr"})
REACHING_ATTRIBUTES = frozenset({"modules", "_getframe", "attrgetter", "methodcaller"})
PLAIN_DUNDERS = frozenset({"__name__", "__init__"})
# What a library imports only when it is first used, which would be charged to one candidate.
LOADED_LATE = {"numpy": "numpy.random", "datetime": "_strptime", "concurrent": "concurrent.futures.thread"}


class Imports(NamedTuple):
    names: frozenset[str]
    # The program has no way to change builtins, sys.modules or a module. An edit can hardly add one.
    tame: bool


def is_local(origin: str, folder: str) -> bool:
    """Whether a module's file is the user's own, beside the program."""
    installed = "site-packages" in origin or mirror.beneath(origin, os.path.dirname(os.__file__))
    return mirror.beneath(origin, folder) and not installed


def load(tree: ast.Module, folder: str) -> Imports:
    """Load the libraries of the program and of its modules once, so that no candidate is charged for them."""
    names: set[str] = set()
    pending = list(_imported(tree, ""))
    while pending:
        if (name := pending.pop()) in names:
            continue
        names.add(name)
        pending += filter(None, (name.rpartition(".")[0], LOADED_LATE.get(name)))
        with contextlib.suppress(Exception):  # the program will meet the same error, and report it
            top = name.partition(".")[0]
            spec = importlib.util.find_spec(top)
            if spec and is_local(
                spec.origin or next(iter(spec.submodule_search_locations or ()), ""), folder
            ):
                pending += _imported_by_local(name, folder)
            elif spec:
                importlib.import_module(name)
    _compile_once(folder)
    tame = {name.partition(".")[0] for name in names} <= STATELESS | {"_strptime"} and not _reaches(tree)
    return Imports(frozenset(names), tame)


def _imported(tree: ast.AST, package: str) -> Iterator[str]:
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and (package or not node.level):
            module = importlib.util.resolve_name("." * node.level + (node.module or ""), package)
            yield module
            if module not in STATELESS:
                yield from (f"{module}.{alias.name}" for alias in node.names)  # these may be modules too
        elif isinstance(node, ast.AsyncFunctionDef):
            yield "asyncio"


def _imported_by_local(name: str, folder: str) -> list[str]:
    stem = os.path.join(folder, *name.split("."))
    for path, package in ((os.path.join(stem, "__init__.py"), name), (f"{stem}.py", name.rpartition(".")[0])):
        if os.path.isfile(path):
            with open(path, "rb") as file:
                return list(_imported(syntax.parse(importlib.util.decode_source(file.read())), package))
    return []


def _reaches(tree: ast.AST) -> bool:
    for node in ast.walk(tree):
        if isinstance(node, ast.Name):
            if node.id in REACHING_NAMES or _is_unusual_dunder(node.id):
                return True
        elif isinstance(node, ast.Attribute):
            stores = not isinstance(node.ctx, ast.Load) and getattr(node.value, "id", "") != "self"
            if stores or node.attr in REACHING_ATTRIBUTES or _is_unusual_dunder(node.attr):
                return True
        elif isinstance(node, ast.alias) and node.name in REACHING_ATTRIBUTES:
            return True
    return False


def _is_unusual_dunder(name: str) -> bool:
    return name.startswith("__") and name not in PLAIN_DUNDERS


class _Loader(machinery.SourceFileLoader):
    def get_code(self, fullname: str) -> CodeType:
        return _code(self.path)


@functools.cache
def _code(path: str) -> CodeType:
    """Always from the source: an edit of equal size within a second leaves a .pyc looking fresh."""
    with open(path, "rb") as file:
        return compile(file.read(), path, "exec", dont_inherit=True)


def _compile_once(folder: str) -> None:
    find = machinery.FileFinder.path_hook(
        (machinery.ExtensionFileLoader, machinery.EXTENSION_SUFFIXES),
        (_Loader, machinery.SOURCE_SUFFIXES),
        (machinery.SourcelessFileLoader, machinery.BYTECODE_SUFFIXES),
    )

    def hook(path: str) -> importlib.abc.PathEntryFinder:
        if not is_local(path, folder):
            raise ImportError
        return find(path)

    sys.path_hooks.insert(0, hook)
    sys.path_importer_cache.pop(folder, None)
