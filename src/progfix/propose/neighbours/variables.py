"""The names that a piece of code binds and reads, and those that are set by the time a statement runs."""

from __future__ import annotations

import ast
import builtins
import functools
from collections.abc import Iterable
from typing import NamedTuple

from progfix_mutators.code.editing import Editor
from progfix_mutators.code.trees import NODES_KEPT, Definition, Function, children, own_statements, walk

BUILTINS = frozenset(vars(builtins))


class _Mentions(NamedTuple):
    variables: tuple[str, ...]  # in the order written
    bound: frozenset[str]
    updated: frozenset[str]  # as by `+=`, which also reads


@functools.lru_cache(maxsize=NODES_KEPT)
def _mentions(root: ast.AST) -> _Mentions:
    variables, bound, updated = [], set(), set()
    for node in walk([root]):
        if isinstance(node, ast.Name):
            variables.append(node.id)
        match node:
            case ast.Name(name, ast.Store()) | ast.arg(name) | ast.ExceptHandler(name=str(name)):
                bound.add(name)
            case ast.alias(name, alias):
                bound.add(alias or name.partition(".")[0])
            case ast.AugAssign(ast.Name(name)):
                updated.add(name)
    return _Mentions(tuple(variables), frozenset(bound), frozenset(updated))


def bound_names(nodes: Iterable[ast.AST]) -> set[str]:
    return {name for node in nodes for name in _mentions(node).bound}


def free_names(nodes: Iterable[ast.AST]) -> list[str]:
    """Those that the code reads and does not bind."""
    found = [_mentions(node) for node in nodes]
    updated = {name for each in found for name in each.updated}
    bound = {name for each in found for name in each.bound} - updated
    return list(dict.fromkeys(name for each in found for name in each.variables if name not in bound))


@functools.lru_cache(maxsize=NODES_KEPT)
def bindings(scope: ast.AST) -> dict[str, int]:
    """The names that a module, class or function binds, each with the first line that does."""
    found = dict.fromkeys(sorted(bound_names([scope.args])), 0) if isinstance(scope, Function) else {}
    for statement in own_statements(scope):
        if isinstance(statement, Definition):
            names = {statement.name}
        else:
            names = bound_names(children(statement))
            names |= {each.name for each in getattr(statement, "handlers", ()) if each.name}
        for name in sorted(names):
            found.setdefault(name, statement.lineno)
    return found


def local_names(editor: Editor, statement: ast.stmt, after: bool = False) -> list[str]:
    """The variables of the functions around a statement that are set by the time it starts, or has run."""
    functions = [each for each in editor.ancestors(statement) if isinstance(each, Function)]
    limit = (statement.end_lineno or statement.lineno) + 1 if after else statement.lineno
    own = [name for each in functions[:1] for name, line in bindings(each).items() if line < limit]
    return list(dict.fromkeys([*own, *(name for each in functions[1:] for name in bindings(each))]))


def visible_names(editor: Editor, statement: ast.stmt, after: bool = False) -> set[str]:
    return {*local_names(editor, statement, after), *bindings(editor.tree), *BUILTINS}
