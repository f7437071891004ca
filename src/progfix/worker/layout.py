"""Where a program's statements are, and which names each reads and writes."""

import ast
import re
from collections.abc import Iterator
from typing import NamedTuple

LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+")  # unlike str.splitlines, ignores form feeds
FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
NAME_FIELDS = ("id", "arg", "attr", "name", "asname", "rest")


class Statement(NamedTuple):
    """A simple statement, or the header of a compound one. Statements on one line count as one."""

    line: int
    last_line: int
    function: int  # the line of the innermost enclosing def, or 0
    reads: tuple[str, ...]
    writes: tuple[str, ...]
    watched: tuple[str, ...]  # names and attribute chains, in the order a trace records them
    kind: str  # the name of its ast class


def split_lines(text: str) -> list[str]:
    return LINE.findall(text)


def first_line(node: ast.stmt) -> int:
    """Where a statement starts, decorators included."""
    return min([node.lineno, *(decorator.lineno for decorator in getattr(node, "decorator_list", ()))])


def statements(tree: ast.Module) -> dict[int, Statement]:
    """The statements by their first line, in source order. Docstrings do not count."""
    found: dict[int, Statement] = {}
    for node, function in _walk(tree, 0):
        reads: dict[str, None] = {}
        writes: dict[str, None] = {}
        chains: dict[str, None] = {}
        last_line = node.lineno
        for part in _header(node):
            last_line = max(last_line, getattr(part, "end_lineno", 0))
            if isinstance(part, ast.Name):
                (reads if isinstance(part.ctx, ast.Load) else writes)[part.id] = None
            elif isinstance(part, ast.arg):
                writes[part.arg] = None
            elif isinstance(part, ast.Attribute) and (chain := _chain(part)):
                chains[chain] = None
        if isinstance(node, ast.AugAssign) and isinstance(node.target, ast.Name):
            reads[node.target.id] = None
        if not hasattr(node, "body") and not hasattr(node, "cases"):
            last_line = node.end_lineno or last_line
        if earlier := found.get(node.lineno):
            reads, writes = dict.fromkeys(earlier.reads) | reads, dict.fromkeys(earlier.writes) | writes
            chains, function = dict.fromkeys(earlier.watched) | chains, earlier.function
        kind = earlier.kind if earlier else type(node).__name__
        watched = tuple(reads | writes | chains)
        found[node.lineno] = Statement(node.lineno, last_line, function, (*reads,), (*writes,), watched, kind)
    return found


def owners(found: dict[int, Statement]) -> dict[int, Statement]:
    """The statement that each physical line belongs to."""
    return {line: each for each in found.values() for line in range(each.line, each.last_line + 1)}


def names(node: ast.AST) -> set[str]:
    """Every identifier beneath a node: of variables, attributes, parameters and imports."""
    fields = (getattr(each, field, None) for each in ast.walk(node) for field in NAME_FIELDS)
    return {name for name in fields if isinstance(name, str)}


def is_docstring(node: ast.AST) -> bool:
    return isinstance(node, ast.Expr) and isinstance(getattr(node.value, "value", None), str)


def _walk(parent: ast.AST, function: int) -> Iterator[tuple[ast.stmt | ast.ExceptHandler, int]]:
    for node in ast.iter_child_nodes(parent):
        if isinstance(node, ast.stmt | ast.ExceptHandler) and not is_docstring(node):
            yield node, function
            yield from _walk(node, node.lineno if isinstance(node, FUNCTIONS) else function)
        elif isinstance(node, ast.match_case):
            yield from _walk(node, function)


def _header(node: ast.AST) -> Iterator[ast.AST]:
    for child in ast.iter_child_nodes(node):
        if not isinstance(child, ast.stmt | ast.ExceptHandler | ast.match_case):
            yield from ast.walk(child)


def _chain(node: ast.expr) -> str:
    if isinstance(node, ast.Attribute):
        owner = _chain(node.value)
        return f"{owner}.{node.attr}" if owner else ""
    return node.id if isinstance(node, ast.Name) else ""
