"""What code spells, and which names it binds, reads and can see."""

from __future__ import annotations

import ast
import builtins
import functools
from collections.abc import Iterable, Iterator

from progfix.program.expectation import last_word as last_word
from progfix.program.trees import NODES_KEPT, children
from progfix.propose.editing import Editor, Function
from progfix.worker.layout import FUNCTIONS, is_docstring

EXITS = (ast.Return, ast.Raise, ast.Continue, ast.Break)
SELVES = frozenset({"self", "cls"})
BUILTINS = frozenset(vars(builtins))
_BLOCKS = (ast.stmt, ast.ExceptHandler, ast.match_case)


@functools.lru_cache(maxsize=NODES_KEPT)
def spelling(node: ast.AST) -> str:
    """Equal for equal code, whatever its layout."""
    return node.id if isinstance(node, ast.Name) else ast.unparse(node)


def walk(nodes: Iterable[ast.AST]) -> Iterator[ast.AST]:
    """Depth first, so mostly in the order written."""
    stack = list(nodes)[::-1]
    while stack:
        yield (node := stack.pop())
        stack += list(ast.iter_child_nodes(node))[::-1]


def own_statements(scope: ast.AST) -> Iterator[ast.stmt]:
    """Those at any depth that are not inside a further def or class."""
    for child in ast.iter_child_nodes(scope):
        if isinstance(child, ast.stmt) and not is_docstring(child):
            yield child
        if isinstance(child, _BLOCKS) and not isinstance(child, (*FUNCTIONS, ast.ClassDef)):
            yield from own_statements(child)


def body(function: Function) -> list[ast.stmt]:
    return [each for each in function.body if not is_docstring(each)] or function.body


def is_chain(node: ast.AST) -> bool:
    """A name, or attributes of one."""
    return is_chain(node.value) if isinstance(node, ast.Attribute) else isinstance(node, ast.Name)


def is_guard(statement: ast.AST) -> bool:
    return isinstance(statement, ast.If) and not statement.orelse and isinstance(statement.body[-1], EXITS)


def callee(node: ast.AST) -> str:
    """The last word of what a call calls; nothing if the node is no call."""
    return last_word(node.func) if isinstance(node, ast.Call) else ""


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
