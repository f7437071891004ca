"""The names that a piece of code binds and reads, and those that are set by the time a statement runs."""

from __future__ import annotations

import ast
import builtins
import functools
from collections.abc import Iterable

from progfix.program.trees import NODES_KEPT, children, own_statements, walk
from progfix.propose.editing import Editor
from progfix.worker.layout import FUNCTIONS

BUILTINS = frozenset(vars(builtins))


def bound_names(nodes: Iterable[ast.AST]) -> set[str]:
    names: set[str] = set()
    for node in walk(nodes):
        match node:
            case ast.Name(name, ast.Store()) | ast.arg(name) | ast.ExceptHandler(name=str(name)):
                names.add(name)
            case ast.alias(name, alias):
                names.add(alias or name.partition(".")[0])
    return names


def free_names(nodes: Iterable[ast.AST]) -> list[str]:
    """Those that the code reads and does not bind."""
    nodes = list(nodes)
    parts = list(walk(nodes))
    updated = {each.target for each in parts if isinstance(each, ast.AugAssign)}
    names = [each for each in parts if isinstance(each, ast.Name)]
    bound = bound_names(nodes) - {each.id for each in names if each in updated}
    return list(dict.fromkeys(each.id for each in names if each.id not in bound))


@functools.lru_cache(maxsize=NODES_KEPT)
def bindings(scope: ast.AST) -> dict[str, int]:
    """The names that a module, class or function binds, each with the first line that does."""
    found = dict.fromkeys(sorted(bound_names([scope.args])), 0) if isinstance(scope, FUNCTIONS) else {}
    for statement in own_statements(scope):
        if isinstance(statement, (*FUNCTIONS, ast.ClassDef)):
            names = {statement.name}
        else:
            names = bound_names(children(statement))
            names |= {each.name for each in getattr(statement, "handlers", ()) if each.name}
        for name in sorted(names):
            found.setdefault(name, statement.lineno)
    return found


def local_names(editor: Editor, statement: ast.stmt, after: bool = False) -> list[str]:
    """The variables of the functions around a statement that are set by the time it starts, or has run."""
    functions = [each for each in editor.ancestors(statement) if isinstance(each, FUNCTIONS)]
    limit = (statement.end_lineno or statement.lineno) + 1 if after else statement.lineno
    own = [name for each in functions[:1] for name, line in bindings(each).items() if line < limit]
    return list(dict.fromkeys([*own, *(name for each in functions[1:] for name in bindings(each))]))


def visible_names(editor: Editor, statement: ast.stmt, after: bool = False) -> set[str]:
    return {*local_names(editor, statement, after), *bindings(editor.tree), *BUILTINS}
