"""Keep the interpreter as each case should find it, whatever the last one did.

Libraries load once, and their settings are put back. The user's modules load again for each case.
"""

import _thread
import ast
import atexit
import builtins
import contextlib
import functools
import gc
import importlib
import importlib.machinery
import importlib.util
import os
import sys
import warnings
from collections.abc import Callable, Iterator
from types import CodeType
from typing import Any, NamedTuple

from .. import layout, mirror, syntax
from ..server import Server
from ..surroundings import Surroundings, differ

globals()["__builtins__"] = vars(builtins).copy()  # out of the program's reach

# These keep state where we cannot reach it, so a program that imports one gets a new runner each time.
UNRESETTABLE = frozenset({"signal", "resource", "locale", "faulthandler", "tracemalloc"})
LEAKED_DESCRIPTORS = 100  # so many are borne before the runner is replaced

Action = Callable[[], object]

# Modules that offer no way to change the interpreter, short of storing an attribute.
STATELESS = frozenset(
    "__future__ array bisect cmath collections copy dataclasses datetime decimal enum fractions "
    "functools heapq itertools json math numbers operator random re statistics string sys "
    "textwrap time typing unicodedata".split()
)
REACHING = frozenset(
    "setattr delattr exec eval vars globals locals getattr modules _getframe attrgetter methodcaller".split()
)
PLAIN_DUNDERS = frozenset({"__name__", "__init__"})
# What a library imports only when it is first used, which would be charged to one candidate.
LOADED_LATE = {"numpy": "numpy.random", "datetime": "_strptime", "concurrent": "concurrent.futures.thread"}


class Imports(NamedTuple):
    names: frozenset[str]
    # The program has no way to change builtins, sys.modules or a module. An edit can hardly add one.
    tame: bool


def _origin(spec: Any) -> str:
    return spec.origin or next(iter(spec.submodule_search_locations or ()), "")


def _is_local(origin: str, folder: str) -> bool:
    """Whether a module's file is the user's own, beside the program."""
    installed = "site-packages" in origin or mirror.beneath(origin, os.path.dirname(os.__file__))
    return mirror.beneath(origin, folder) and not installed


def load_imports(tree: ast.Module, folder: str) -> Imports:
    """Load the libraries of the program and of its modules once, so that no candidate is charged for them."""
    names: set[str] = set()
    pending = list(_imported(tree, ""))
    while pending:
        if (name := pending.pop()) in names:
            continue
        names.add(name)
        pending += filter(None, (name.rpartition(".")[0], LOADED_LATE.get(name)))
        with contextlib.suppress(Exception):  # the program will meet the same error, and report it
            spec = importlib.util.find_spec(name.partition(".")[0])
            if spec and _is_local(_origin(spec), folder):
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
        if isinstance(node, ast.Attribute) and not isinstance(node.ctx, ast.Load):
            if getattr(node.value, "id", "") != "self":
                return True
    return any(name in REACHING or name.startswith("__") for name in layout.names(tree) - PLAIN_DUNDERS)


@functools.cache
def _code(path: str) -> CodeType:
    """Always from the source: an edit of equal size within a second leaves a .pyc looking fresh."""
    with open(path, "rb") as file:
        return compile(file.read(), path, "exec", dont_inherit=True)


def _compile_once(folder: str) -> None:
    loader: Any = importlib.machinery.SourceFileLoader
    usual = loader.get_code
    loader.get_code = lambda own, name: _code(own.path) if _is_local(own.path, folder) else usual(own, name)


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
        folders = self._local_folder, self._server.mirror.top
        return not any(_is_local(_origin(spec), folder) for folder in folders)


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
