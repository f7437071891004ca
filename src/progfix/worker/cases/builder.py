"""Compile a program once, in pieces, and then only the piece that an edit touches."""

from __future__ import annotations
import __future__

import ast
import bisect
import functools
import itertools
from types import CodeType

from .. import layout
from . import steps

PIECE_CHARACTERS = 300  # a piece costs about as much to start as to compile a short line
UNCOMPILABLE = (SyntaxError, ValueError, RecursionError, MemoryError, OverflowError)
SCOPES = (
    *layout.FUNCTIONS,
    ast.ClassDef,
    ast.Lambda,
    ast.ListComp,
    ast.SetComp,
    ast.DictComp,
    ast.GeneratorExp,
)
NAME_FIELDS = ("id", "arg", "name", "asname", "rest")


class Builder:
    def __init__(self, text: str, filename: str) -> None:
        self.text, self._filename = text, filename
        self.tree = tree = ast.parse(text)
        self._flags = 0
        self._built: dict[tuple[int, int, str], list[CodeType] | None] = {}
        for node in tree.body:
            if isinstance(node, ast.ImportFrom) and node.module == "__future__":
                self._flags |= sum(getattr(__future__, alias.name).compiler_flag for alias in node.names)
        marks = steps.marks(text, tree)
        self._marked = steps.marked(text, marks)
        self._mark_keys = [mark[:2] for mark in marks]
        self._shifts = [0, *itertools.accumulate(len(mark[2]) for mark in marks)]
        self._starts, self._lines = self._cut(tree)
        self.codes = [
            self._piece(i, i, self._starts[i], self._starts[i], "") for i in range(len(self._lines))
        ]

    def build(self, start: int, end: int, new: str) -> list[CodeType] | None:
        """The program with new in place of start..end, or None if that does not compile."""
        first = max(bisect.bisect_left(self._starts, start) - 1, 0)
        last = min(bisect.bisect_right(self._starts, end), len(self.codes)) - 1
        try:
            return [*self.codes[:first], self._piece(first, last, start, end, new), *self.codes[last + 1 :]]
        except UNCOMPILABLE:
            return None

    def reused(self, start: int, end: int, new: str) -> list[CodeType] | None:
        """`build`, for an edit that will come again."""
        if (key := (start, end, new)) not in self._built:
            self._built[key] = self.build(*key)
        return self._built[key]

    @functools.cached_property
    def enclosed(self) -> frozenset[str]:
        """Every name that an inner scope may take from a function around it, and some more."""
        names: set[str] = set()
        for node in ast.walk(self.tree):
            if isinstance(node, SCOPES) and sum(isinstance(each, SCOPES) for each in ast.walk(node)) > 1:
                fields = ((each, field) for each in ast.walk(node) for field in NAME_FIELDS)
                names.update(filter(None, (getattr(each, field, None) for each, field in fields)))
        return frozenset(names)

    def _cut(self, tree: ast.Module) -> tuple[list[int], list[int]]:
        """The offset at which each piece starts (and the last ends), and the lines before it."""
        offsets = [0, *itertools.accumulate(map(len, layout.split_lines(self.text)))]
        starts, lines = [0], [0]
        for before, node in itertools.pairwise(tree.body):
            line = layout.first_line(node) - 1
            alone = (
                line >= (before.end_lineno or 0) and node.col_offset == 0 and not layout.is_docstring(node)
            )
            if alone and offsets[line] - starts[-1] >= PIECE_CHARACTERS:
                starts.append(offsets[line])
                lines.append(line)
        return [*starts, len(self.text)], lines

    def _piece(self, first: int, last: int, start: int, end: int, new: str) -> CodeType:
        low, high = self._starts[first], self._starts[last + 1]
        padding = "\n" * self._lines[first]
        before = bisect.bisect(self._mark_keys, (start, 1))
        through = bisect.bisect(self._mark_keys, (end, 1 if start == end else -1))
        if before == through and "while" not in new and not ("for " in new and ":" in new):
            head = self._marked[self._shifted(low, -1) : start + self._shifts[before]]
            tail = self._marked[end + self._shifts[before] : self._shifted(high, 3)]
            try:
                return self._compile(padding + head + new + tail)
            except SyntaxError:
                pass  # the old marks may not suit the new text
        text = padding + self.text[low:start] + new + self.text[end:high]
        return self._compile(steps.marked(text, steps.marks(text, ast.parse(text))))

    def _shifted(self, offset: int, side: int) -> int:
        return offset + self._shifts[bisect.bisect(self._mark_keys, (offset, side))]

    def _compile(self, text: str) -> CodeType:
        code: CodeType = compile(text, self._filename, "exec", self._flags, dont_inherit=True)
        return code
