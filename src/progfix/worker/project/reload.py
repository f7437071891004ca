"""Give a live module an edit to what runs at import: add the new names, or run it again in its namespace.

The modules that import it run again too, and the tests' own names are pointed at the new objects.
That costs milliseconds where a new pytest session costs most of a second.
"""

import ast
import contextlib
import itertools
from collections.abc import Callable, Iterable, Mapping
from types import CodeType, FunctionType, ModuleType
from typing import Any, NamedTuple

from .. import layout, syntax, values
from .session import Session
from .snapshot import parameters
from .tracing import Imports

HELD_DEPTH, HELD_ITEMS = 3, 50  # how far to look into a test's values for objects of the old classes

Namespace = dict[str, Any]
IMPORTS = (ast.Import, ast.ImportFrom)
DEFINITIONS = (*layout.FUNCTIONS, ast.ClassDef)


class Reload:
    """Runs a fixed set of edited files again."""

    def __init__(self, names: Iterable[str], session: Session) -> None:
        imports, driver = session.imports, session.driver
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
        others = [vars(module) for module in session.sources.modules()]
        others += [getattr(getattr(item, "obj", None), "__globals__", {}) for item in driver.items.values()]
        others += driver.doctest_globals.values()
        self._links: list[tuple[Namespace, str, Namespace, str]] = []
        for namespace in {id(each): each for each in others if not any(each is own for own in ours)}.values():
            for key, value in namespace.items():
                found = homes.get(id(value), [])
                same = [home for home in found if home[1] == key]
                if found := same or ([] if type(value) in values.SCALARS else found):
                    self._links.append((namespace, key, *found[0]))
        self._olds = [namespace[key] for namespace, key, _, _ in self._links]
        self._touched = [*ours, *{id(link[0]): link[0] for link in self._links}.values()]

    def run(self, codes: Mapping[str, list[CodeType]], stack: contextlib.ExitStack) -> None:
        """Raises whatever the modules raise. The stack undoes it."""
        for namespace in self._touched:
            restore_later(namespace, stack)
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
        held = list(parameters(item).values())
        if type(function) is FunctionType:
            linked = {key for namespace, key, _, _ in self._links if namespace is function.__globals__}
            held += [function.__globals__.get(name) for name in syntax.names_in(function.__code__) - linked]
        held += vars(getattr(item, "cls", None) or object).values()
        return not any(self._is_old(value, HELD_DEPTH) for value in held)

    def has_outdated(self, item: Any) -> bool:
        """After a run: whether the test was parametrised with a module's value that is now another."""
        given = set(map(id, parameters(item).values()))
        for old, (namespace, key, _, _) in zip(self._olds, self._links, strict=True):
            if id(old) in given and (type(old) not in values.SCALARS or repr(old) != repr(namespace[key])):
                return True
        return False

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


def restore_later(namespace: Namespace, stack: contextlib.ExitStack) -> None:
    stack.callback(namespace.update, namespace.copy())
    stack.callback(namespace.clear)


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


class Split(NamedTuple):
    """An edit as new top-level definitions and changed functions, which a live module can take."""

    old: CodeType  # the functions and classes that both texts have, as they were
    new: CodeType
    added: CodeType  # imports, definitions and assignments to plain names
    used: set[str]  # the names in the new text, outside imports


def split(old: str, new: str, compile_: Callable[[ast.Module], CodeType]) -> Split | None:
    """None if the edit does anything else at the top level. Raises Uncompilable."""
    before, after = _keyed(old), _keyed(new)
    removed = [node for key, node in before.items() if key not in after]
    added = [node for key, node in after.items() if key not in before]
    if not added or not all(map(_only_binds, added)) or not _imported(removed) <= _imported(added):
        return None
    if [key for key in before if key in after] != [key for key in after if key in before]:
        return None
    shared = [key for key, node in after.items() if key in before and isinstance(node, DEFINITIONS)]
    parts = [before[key] for key in shared], [after[key] for key in shared], added
    used = [layout.names(node) for node in after.values() if not isinstance(node, IMPORTS)]
    old_code, new_code, added_code = (compile_(ast.Module(body, [])) for body in parts)
    return Split(old_code, new_code, added_code, set[str]().union(*used))


def new_names(found: Split, namespace: dict[str, Any]) -> dict[str, Any] | None:
    """Run the additions aside. None if they would replace anything. Raises whatever they raise."""
    bound: dict[str, Any] = {}
    exec(found.added, namespace, bound)
    if any(namespace.get(name, value) is not value for name, value in bound.items()):
        return None
    return {name: value for name, value in bound.items() if name not in namespace}


def _keyed(text: str) -> dict[tuple[str, int], ast.stmt]:
    """The top-level statements, by what identifies them across an edit."""
    tree, found = syntax.parse_once(text), dict[tuple[str, int], ast.stmt]()
    assert isinstance(tree, ast.Module)
    for node in tree.body:
        name, repeat = node.name if isinstance(node, DEFINITIONS) else ast.dump(node), 0
        while (name, repeat) in found:
            repeat += 1
        found[name, repeat] = node
    return found


def _only_binds(node: ast.stmt) -> bool:
    if isinstance(node, ast.Assign):
        return all(isinstance(target, ast.Name) for target in node.targets)
    if isinstance(node, DEFINITIONS):
        return not node.decorator_list  # a decorator may register it somewhere
    return isinstance(node, IMPORTS) and getattr(node, "module", "") != "__future__"


def _imported(nodes: list[ast.stmt]) -> set[str]:
    """The names that these statements import. Any other statement stands for itself."""
    names = {each.asname or each.name for node in nodes if isinstance(node, IMPORTS) for each in node.names}
    return names | {repr(node) for node in nodes if not isinstance(node, IMPORTS)}
