"""Split an edit into new top-level definitions and changed functions, which a live module can take."""

from __future__ import annotations

import ast
from collections.abc import Callable
from types import CodeType
from typing import Any, NamedTuple

from .. import layout, syntax

IMPORTS = (ast.Import, ast.ImportFrom)
DEFINITIONS = (*layout.FUNCTIONS, ast.ClassDef)


class Split(NamedTuple):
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
    names = (
        [each.asname or each.name for each in n.names] if isinstance(n, IMPORTS) else [repr(n)] for n in nodes
    )
    return set[str]().union(*names)
