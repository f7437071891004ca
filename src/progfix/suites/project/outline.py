"""The shape of one source file: what can be compiled alone, and what each statement names."""

from __future__ import annotations

import ast
import bisect
import functools
import itertools
import warnings
from collections.abc import Iterator
from typing import NamedTuple

from progfix.worker import layout

PIECE_CHARACTERS = 600  # a piece of a module costs about as much to start as a short line to compile


class Unit(NamedTuple):
    """A function at the top of a module or a class, with all that is nested in it."""

    start: int
    end: int
    head: str  # class lines that let its text compile alone, with the same name mangling
    blank_lines: int  # before the head, so that line numbers stay the same
    name: str
    first_line: int
    last_line: int
    body: tuple[int, str]  # offset and indentation of a line where a statement can go, or (0, "")


class Outline:
    def __init__(self, text: str) -> None:
        with warnings.catch_warnings(action="ignore"):
            self.tree = ast.parse(text)
        self.lines = layout.split_lines(text)
        self._offsets = [0, *itertools.accumulate(map(len, self.lines))]
        self.units = list(self._units(self.tree, ()))

    @functools.cached_property
    def statements(self) -> dict[int, layout.Statement]:
        return layout.statements(self.tree)

    @functools.cached_property
    def owners(self) -> dict[int, layout.Statement]:
        return layout.owners(self.statements)

    @functools.cached_property
    def cuts(self) -> list[tuple[int, int]]:
        """Where the module can be split into pieces: an offset, and the lines before it."""
        cuts = [(0, 0)]
        for before, node in itertools.pairwise(self.tree.body):
            line = layout.first_line(node) - 1
            alone = line >= (before.end_lineno or 0) and not node.col_offset and not layout.is_docstring(node)
            if alone and self._offsets[line] - cuts[-1][0] >= PIECE_CHARACTERS:
                cuts.append((self._offsets[line], line))
        return cuts

    def around(self, start: int, end: int) -> Unit | None:
        position = bisect.bisect_right(self.units, start, key=lambda unit: unit.start) - 1
        return self.units[position] if position >= 0 and end <= self.units[position].end else None

    def at(self, line: int) -> Unit | None:
        position = bisect.bisect_right(self.units, line, key=lambda unit: unit.first_line) - 1
        return self.units[position] if position >= 0 and line <= self.units[position].last_line else None

    def text(self, statement: layout.Statement) -> str:
        return "".join(self.lines[statement.line - 1 : statement.last_line])

    def _units(self, parent: ast.AST, classes: tuple[ast.ClassDef, ...]) -> Iterator[Unit]:
        for node in ast.iter_child_nodes(parent):
            if isinstance(node, layout.FUNCTIONS):
                yield self._unit(node, classes)
            elif isinstance(node, ast.ClassDef):
                yield from self._units(node, (*classes, node))
            elif isinstance(node, ast.stmt | ast.ExceptHandler | ast.match_case):
                yield from self._units(node, classes)

    def _unit(self, node: ast.FunctionDef | ast.AsyncFunctionDef, classes: tuple[ast.ClassDef, ...]) -> Unit:
        first, last = layout.first_line(node), node.end_lineno or node.lineno
        head = ["if 1:\n"] if (classes[0] if classes else node).col_offset else []
        head += [f"{self._indentation(each)}class {each.name}:\n" for each in classes]
        name = ".".join(each.name for each in (*classes, node))
        indentation = self._indentation(node.body[0])
        own_line = indentation.isspace() and node.body[0].lineno > node.lineno
        body = (self._offsets[layout.first_line(node.body[0]) - 1], indentation) if own_line else (0, "")
        span = self._offsets[first - 1], self._offsets[last]
        return Unit(*span, "".join(head), first - 1 - len(head), name, first, last, body)

    def _indentation(self, node: ast.stmt) -> str:
        return self.lines[node.lineno - 1][: node.col_offset]


@functools.lru_cache(maxsize=256)
def outline(text: str) -> Outline:
    return Outline(text)
