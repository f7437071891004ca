"""Questions about pieces of a syntax tree."""

from __future__ import annotations

import ast
import builtins
import functools
from collections.abc import Iterable, Iterator

from progfix.program.expectation import last_word as last_word
from progfix.propose.editing import Editor, Function, Splice
from progfix.worker.layout import FUNCTIONS, is_docstring

NODES_KEPT = 50_000
EXITS = (ast.Return, ast.Raise, ast.Continue, ast.Break)
SELVES = frozenset({"self", "cls"})
BUILTINS = frozenset(vars(builtins))
SHOWN_CHARACTERS = 60
_BLOCKS = (ast.stmt, ast.ExceptHandler, ast.match_case)
_OPERATOR_RANKS = {ast.Or: 1, ast.And: 2, ast.Not: 3, ast.BitOr: 5, ast.BitXor: 6, ast.BitAnd: 7}
_OPERATOR_RANKS |= {ast.LShift: 8, ast.RShift: 8, ast.Add: 9, ast.Sub: 9, ast.USub: 11, ast.Pow: 12}
_COMPARISON, _PRODUCT, _AWAIT, _ATOM = 4, 10, 13, 14


@functools.lru_cache(maxsize=NODES_KEPT)
def spelling(node: ast.AST) -> str:
    """Equal for equal code, whatever its layout."""
    return node.id if isinstance(node, ast.Name) else ast.unparse(node)


def shown(code: str) -> str:
    """Code as a reason quotes it."""
    line = " ".join(code.split())
    return f"`{line if len(line) <= SHOWN_CHARACTERS else line[: SHOWN_CHARACTERS - 3] + '...'}`"


def header(statement: ast.AST) -> list[ast.AST]:
    """A statement's own parts, without the blocks below it."""
    return [child for child in ast.iter_child_nodes(statement) if not isinstance(child, _BLOCKS)]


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
            names = bound_names(header(statement))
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


def replacing(editor: Editor, node: ast.expr, code: str, tree: ast.expr) -> Splice:
    """Put code, whose tree is given, in place of an expression, in brackets if it needs them."""
    return editor.replace(node, f"({code})" if needs_brackets(editor, node, tree) else code)


def needs_brackets(editor: Editor, node: ast.expr, new: ast.expr) -> bool:
    start, end = editor.span(node)
    parent, own = editor.parents[node], rank(new)
    if (
        not isinstance(parent, ast.Call)
        and editor.text[start - 1 : start] + editor.text[end : end + 1] == "()"
    ):
        return False
    if isinstance(parent, ast.BinOp) and node is parent.right:
        return own <= rank(parent)
    if isinstance(parent, ast.BinOp | ast.BoolOp | ast.UnaryOp | ast.Await):
        return own < rank(parent)
    if isinstance(parent, ast.Compare | ast.IfExp):
        return own <= rank(parent)
    if isinstance(parent, ast.Attribute | ast.Subscript | ast.Starred) and node is parent.value:
        return own < _ATOM
    if isinstance(parent, ast.Call) and node is parent.func:
        return own < _ATOM
    return own < (1 if isinstance(parent, ast.comprehension) else 0)


def rank(node: ast.AST) -> int:
    """Larger for an expression that binds more tightly."""
    match node:
        case ast.BinOp(op=op) | ast.BoolOp(op=op) | ast.UnaryOp(op=op):
            return _OPERATOR_RANKS.get(type(op), _PRODUCT)
        case ast.Compare():
            return _COMPARISON
        case ast.Await():
            return _AWAIT
        case ast.IfExp() | ast.Lambda():
            return 0
        case ast.NamedExpr() | ast.Yield() | ast.YieldFrom():
            return -1
    return _ATOM
