"""A worker's one way to parse and to compile, whole or in pieces. The grammar is the user's interpreter's."""

from __future__ import annotations
import __future__

import ast
import bisect
import functools
import itertools
from collections.abc import Iterator, Sequence
from types import CodeType
from typing import NamedTuple

from . import layout

TEXTS_KEPT = 64
FUTURE_FLAGS = __future__.annotations.compiler_flag
REJECTIONS = (SyntaxError, ValueError, RecursionError, MemoryError, OverflowError)
PIECE_CHARACTERS = 300  # a piece costs about as much to start as a short line does to compile
Splice = tuple[int, int, str]  # a start, an end, and the text to put there
Mark = tuple[int, int, str]  # an offset, its order among those there, and the text to insert


class Uncompilable(Exception):
    """Python rejects a text. A type of its own keeps a fault of ours from passing for this."""


def parse_once(text: str, mode: str = "exec") -> ast.AST:
    """A tree that is not kept, and that the caller may change."""
    try:
        return ast.parse(text, mode=mode)
    except REJECTIONS as error:
        raise Uncompilable from error


@functools.lru_cache(maxsize=TEXTS_KEPT)
def parse(text: str) -> ast.Module:
    """Every caller gets the same tree. A text that does not parse has no statements."""
    try:
        tree = parse_once(text)
    except Uncompilable:
        return ast.Module([], [])
    assert isinstance(tree, ast.Module)
    return tree


def compiled(text: str | ast.Module, filename: str, mode: str = "exec", flags: int = 0) -> CodeType:
    try:
        code: CodeType = compile(text, filename, mode, flags & FUTURE_FLAGS, dont_inherit=True)
    except REJECTIONS as error:
        raise Uncompilable from error
    return code


def nested(code: CodeType) -> Iterator[CodeType]:
    """A code object, and all that are within it."""
    yield code
    for constant in code.co_consts:
        if type(constant) is CodeType:
            yield from nested(constant)


def names_in(code: CodeType) -> set[str]:
    return {name for each in nested(code) for name in each.co_names}


class Span(NamedTuple):
    """A part of a file that compiles apart from the rest."""

    start: int
    end: int
    head: str  # class lines, for the same name mangling
    blank_lines: int  # before the head, so that line numbers stay the same

    def source(self, text: str, edit: Splice | None = None) -> str:
        start, end, new = edit or (self.end, self.end, "")
        return "\n" * self.blank_lines + self.head + text[self.start : start] + new + text[end : self.end]


def marked(text: str, marks: Sequence[Mark], start: int = 0, end: int | None = None) -> str:
    """A part of the text, with the marks inserted. They are in order."""
    parts: list[str] = []
    for offset, _, insertion in marks:
        parts += text[start:offset], insertion
        start = offset
    return "".join(parts) + text[start:end]


def cuts(text: str, tree: ast.Module) -> list[Span]:
    offsets = [0, *itertools.accumulate(map(len, layout.split_lines(text)))]
    lines = [0]  # before each piece
    for before, node in itertools.pairwise(tree.body):
        line = layout.first_line(node) - 1
        alone = line >= (before.end_lineno or 0) and not node.col_offset and not layout.is_docstring(node)
        if alone and offsets[line] - offsets[lines[-1]] >= PIECE_CHARACTERS:
            lines.append(line)
    return [Span(offsets[line], offsets[stop], "", line) for line, stop in itertools.pairwise([*lines, -1])]


def touched(spans: Sequence[Span], start: int, end: int) -> tuple[slice, Span]:
    """The pieces that an edit could change, and all of them as one."""
    first, stop = max(bisect.bisect_left(spans, (start,)) - 1, 0), bisect.bisect_left(spans, (end + 1,))
    return slice(first, stop), Span(spans[first].start, spans[stop - 1].end, "", spans[first].blank_lines)


class Pieces:
    """A module, compiled once in runs of statements, and then only in the run that an edit touches.

    Both `codes` and what `edited` returns are run in order, in one namespace.
    """

    def __init__(self, text: str, filename: str, spans: Sequence[Span]) -> None:
        self.text, self._filename, self._spans = text, filename, spans
        self._flags = 0
        self.codes: list[CodeType] = []
        for span in spans:
            self.codes.append(self._piece(span, (span.start, span.start, "")))
            self._flags |= self.codes[-1].co_flags  # imports from __future__ hold for later pieces

    def edited(self, start: int, end: int, new: str) -> list[CodeType]:
        """The module with new in place of start..end. Raises Uncompilable."""
        where, span = touched(self._spans, start, end)
        return [*self.codes[: where.start], self._piece(span, (start, end, new)), *self.codes[where.stop :]]

    def _piece(self, span: Span, edit: Splice) -> CodeType:
        return self._compile(span.source(self.text, edit))

    def _compile(self, text: str) -> CodeType:
        return compiled(text, self._filename, flags=self._flags)
