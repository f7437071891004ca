"""The pieces of a program, marked so that they count their steps."""

from __future__ import annotations

import bisect
import functools
import itertools
import re
from types import CodeType

from .. import layout, pieces, syntax
from ..syntax import Uncompilable
from . import steps
from .steps import AFTER, BEFORE, WITHIN

LOOP_WORD = re.compile(r"\b(?:while|for)\b")


class Builder(pieces.Pieces):
    def __init__(self, text: str, filename: str) -> None:
        self.tree = syntax.parse(text)
        self._built: dict[tuple[int, int, str], list[CodeType] | None] = {}
        marks = steps.marks(text, self.tree)
        self._marked = steps.marked(text, marks)
        self._mark_keys = [mark[:2] for mark in marks]
        self._shifts = [0, *itertools.accumulate(len(mark[2]) for mark in marks)]
        super().__init__(text, filename, pieces.cuts(text, self.tree))

    def build(self, start: int, end: int, new: str) -> list[CodeType] | None:
        """The program with new in place of start..end, or None if that does not compile."""
        try:
            return self.edited(start, end, new)
        except Uncompilable:
            return None

    def reused(self, start: int, end: int, new: str) -> list[CodeType] | None:
        """`build`, for an edit that will come again."""
        if (key := (start, end, new)) not in self._built:
            self._built[key] = self.build(*key)
        return self._built[key]

    @functools.cached_property
    def names(self) -> set[str]:
        return layout.names(self.tree)

    @functools.cached_property
    def enclosed(self) -> set[str]:
        return layout.enclosed(self.tree)

    def _piece(self, cut: pieces.Cut, stop: int, start: int, end: int, new: str) -> CodeType:
        before = bisect.bisect(self._mark_keys, (start, WITHIN))
        through = bisect.bisect(self._mark_keys, (end, WITHIN if start == end else BEFORE))
        if before == through and not _may_add_loop(new):
            head = self._marked[self._shifted(cut.offset, BEFORE) : start + self._shifts[before]]
            tail = self._marked[end + self._shifts[before] : self._shifted(stop, AFTER)]
            try:
                return self._compile("\n" * cut.lines_before + head + new + tail)
            except Uncompilable:
                pass  # the old marks may not suit the new text
        text = self._source(cut, stop, start, end, new)
        return self._compile(steps.marked(text, steps.marks(text, syntax.parse_once(text))))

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
