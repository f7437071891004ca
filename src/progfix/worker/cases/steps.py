"""Count loop turns and calls, so that an endless candidate is stopped the same way on any machine.

Marks are spliced into the text without adding lines. They draw on one `itertools.repeat`, so a
step costs no Python call, and an empty supply tells of the limit whatever the program caught.
"""

from __future__ import annotations

import ast
import itertools

from .. import layout
from ..holes import HELPER

BEFORE, OPENS, WITHIN, CLOSES, AFTER = range(5)  # the order at one offset; an edit's own text goes within

Mark = tuple[int, int, str]  # offset, OPENS or CLOSES, text


def marks(text: str, tree: ast.AST) -> list[Mark]:
    lines = layout.split_lines(text)
    starts = [0, *itertools.accumulate(map(len, lines))]

    def offset(line: int | None, column: int | None) -> int:
        assert line is not None and column is not None
        content = lines[line - 1]
        return starts[line - 1] + (column if content.isascii() else len(content.encode()[:column].decode()))

    found: list[Mark] = []

    def wrap(node: ast.expr, before: str, after: str) -> None:
        found.append((offset(node.lineno, node.col_offset), OPENS, before))
        found.append((offset(node.end_lineno, node.end_col_offset), CLOSES, after))

    pending = [tree]
    while pending:
        node = pending.pop()
        if isinstance(node, ast.While):
            wrap(node.test, f" {HELPER}.step() and (", ")")
        elif isinstance(node, ast.For | ast.comprehension) and not getattr(node, "is_async", False):
            wrap(node.iter, f" {HELPER}.each((", "))")
        elif isinstance(node, layout.FUNCTIONS):
            for first in node.body:
                if isinstance(first, ast.If):
                    wrap(first.test, f" {HELPER}.step() and (", ")")
                    break
                if not (hasattr(first, "body") or hasattr(first, "cases") or layout.is_docstring(first)):
                    found.append((offset(first.lineno, first.col_offset), OPENS, f"{HELPER}.step(); "))
                    break
        if not isinstance(node, ast.JoinedStr):  # positions inside are unreliable before 3.12
            pending.extend(ast.iter_child_nodes(node))
    return sorted(found, key=lambda mark: mark[:2])


def marked(text: str, found: list[Mark]) -> str:
    parts: list[str] = []
    done = 0
    for offset, _, insertion in found:
        parts += (text[done:offset], insertion)
        done = offset
    return "".join(parts) + text[done:]
