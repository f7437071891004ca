"""The pieces of a program, marked to count loop turns and calls, which stops an endless one on any machine.

Marks are spliced into the text without adding lines. They draw on one `itertools.repeat`, so a
step costs no Python call, and an empty supply tells of the limit whatever the program caught.
"""

import ast
import bisect
import itertools
import re
from types import CodeType

from .. import layout, syntax
from ..holes import HELPER
from ..syntax import Mark, Uncompilable

LOOP_WORD = re.compile(r"\b(?:while|for)\b")

BEFORE, OPENS, WITHIN, CLOSES, AFTER = range(5)  # the order at one offset; an edit's own text goes within


class Builder(syntax.Pieces):
    def __init__(self, text: str, filename: str) -> None:
        tree = syntax.parse(text)
        marks = _marks(text, tree)
        self._marked = syntax.marked(text, marks)
        self._mark_keys = [mark[:2] for mark in marks]
        self._shifts = [0, *itertools.accumulate(len(mark[2]) for mark in marks)]
        super().__init__(text, filename, syntax.cuts(text, tree))

    def build(self, start: int, end: int, new: str) -> list[CodeType] | None:
        """The program with new in place of start..end, or None if that does not compile."""
        try:
            return self.edited(start, end, new)
        except Uncompilable:
            return None

    def _piece(self, span: syntax.Span, edit: syntax.Splice) -> CodeType:
        start, end, new = edit
        before = bisect.bisect(self._mark_keys, (start, WITHIN))
        through = bisect.bisect(self._mark_keys, (end, WITHIN if start == end else BEFORE))
        if before == through and not _may_add_loop(new):
            head = self._marked[self._shifted(span.start, BEFORE) : start + self._shifts[before]]
            tail = self._marked[end + self._shifts[before] : self._shifted(span.end, AFTER)]
            try:
                return self._compile("\n" * span.blank_lines + head + new + tail)
            except Uncompilable:
                pass  # the old marks may not suit the new text
        text = span.source(self.text, edit)
        return self._compile(syntax.marked(text, _marks(text, syntax.parse_once(text))))

    def _shifted(self, offset: int, side: int) -> int:
        return offset + self._shifts[bisect.bisect(self._mark_keys, (offset, side))]


def _may_add_loop(new: str) -> bool:
    """Whether the piece must be parsed again for its marks. Most edits are spared that by their words."""
    if not LOOP_WORD.search(new):
        return False
    try:
        syntax.compiled(f"({new})", "<edit>", "eval")
    except Uncompilable:
        return True
    return False  # a comprehension, which ends as its iterable does


def _marks(text: str, tree: ast.AST) -> list[Mark]:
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
