"""Compile a module once, in runs of statements, and then only the run that an edit touches."""

from __future__ import annotations

import ast
import bisect
import itertools
from collections.abc import Sequence
from types import CodeType
from typing import NamedTuple

from . import layout, syntax

PIECE_CHARACTERS = 300  # a piece costs about as much to start as a short line does to compile


class Cut(NamedTuple):
    """Where a piece starts."""

    offset: int
    lines_before: int


def cuts(text: str, tree: ast.Module) -> list[Cut]:
    offsets = [0, *itertools.accumulate(map(len, layout.split_lines(text)))]
    found = [Cut(0, 0)]
    for before, node in itertools.pairwise(tree.body):
        line = layout.first_line(node) - 1
        alone = line >= (before.end_lineno or 0) and not node.col_offset and not layout.is_docstring(node)
        if alone and offsets[line] - found[-1].offset >= PIECE_CHARACTERS:
            found.append(Cut(offsets[line], line))
    return found


def touched(found: Sequence[Cut], start: int, end: int) -> tuple[int, int]:
    """The first and the last piece that an edit could change."""
    return max(bisect.bisect_left(found, (start,)) - 1, 0), bisect.bisect_left(found, (end + 1,)) - 1


class Pieces:
    """Both `codes` and what `edited` returns are run in order, in one namespace."""

    def __init__(self, text: str, filename: str, found: Sequence[Cut]) -> None:
        self.text, self._filename, self._cuts = text, filename, found
        self._ends = [*(cut.offset for cut in found[1:]), len(text)]
        self._flags = 0
        self.codes: list[CodeType] = []
        for cut, end in zip(found, self._ends, strict=True):
            self.codes.append(self._piece(cut, end, cut.offset, cut.offset, ""))
            self._flags |= self.codes[-1].co_flags  # imports from __future__ hold for later pieces

    def edited(self, start: int, end: int, new: str) -> list[CodeType]:
        """The module with new in place of start..end. Raises Uncompilable."""
        first, last = touched(self._cuts, start, end)
        code = self._piece(self._cuts[first], self._ends[last], start, end, new)
        return [*self.codes[:first], code, *self.codes[last + 1 :]]

    def _piece(self, cut: Cut, stop: int, start: int, end: int, new: str) -> CodeType:
        return self._compile(self._source(cut, stop, start, end, new))

    def _source(self, cut: Cut, stop: int, start: int, end: int, new: str) -> str:
        return "\n" * cut.lines_before + self.text[cut.offset : start] + new + self.text[end:stop]

    def _compile(self, text: str) -> CodeType:
        return syntax.compiled(text, self._filename, flags=self._flags)
