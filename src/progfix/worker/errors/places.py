"""Find the statement and the expression at which a frame stood."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from .. import layout
from .records import Span

BLOCKS = (ast.stmt, ast.ExceptHandler, ast.match_case)


def statement_at(tree: ast.Module, line: int) -> ast.stmt | None:
    """The innermost one. Of a body on the line of its header, the header."""
    found: ast.stmt | None = None
    pending: list[ast.AST] = list(tree.body)
    while pending:
        node = pending.pop()
        if isinstance(node, ast.stmt):
            if not layout.first_line(node) <= line <= (node.end_lineno or 0):
                continue
            found = node
            if node.lineno >= line:
                break
        pending += [child for child in ast.iter_child_nodes(node) if isinstance(child, BLOCKS)]
    return found


def parts(statement: ast.stmt) -> Iterator[ast.AST]:
    """A statement and its nodes, without the statements on later lines that it holds."""
    pending: list[ast.AST] = [statement]
    for node in pending:
        yield node
        for each in ast.iter_child_nodes(node):
            if each.lineno == statement.lineno if isinstance(each, ast.stmt) else each._fields:
                pending.append(each)


def focus(statement: ast.stmt, span: Span | None) -> ast.AST:
    """The node that has the span, or failing that the whole statement."""
    if span is None:
        return statement
    nodes = (node for node in parts(statement) if isinstance(node, ast.expr))
    ending = [node for node in nodes if (node.end_lineno, node.end_col_offset) == span[2:]]
    exact = [node for node in ending if (node.lineno, node.col_offset) == span[:2]]
    # In a chain of calls over several lines, Python starts the span at the last link.
    links = [node for node in ending if isinstance(node, ast.Call | ast.Attribute) and node.lineno < span[0]]
    # The parts of an f-string share its span in 3.11.
    formatted = [node for node in exact if isinstance(node, ast.JoinedStr)]
    return (formatted[:1] or exact or links or [statement])[-1]
