"""The shape of one source file: what can be compiled alone, and what each statement names."""

import ast
import bisect
import functools
import itertools
from collections.abc import Iterator
from typing import NamedTuple

from progfix.program.source import statements_of
from progfix.worker import layout
from progfix.worker.syntax import Span, cuts, touched
from progfix_mutators.code import syntax, trees


class Unit(NamedTuple):
    """A function at the top of a module or a class, with all that is nested in it."""

    span: Span
    name: str
    first_line: int
    last_line: int


class Outline:
    def __init__(self, text: str) -> None:
        self._text, self.tree = text, syntax.parse(text)
        self.lines = layout.split_lines(text)
        self._offsets = [0, *itertools.accumulate(map(len, self.lines))]
        self.units = list(self._units(self.tree, ()))

    @functools.cached_property
    def statements(self) -> dict[int, layout.Statement]:
        return statements_of(self._text)

    @functools.cached_property
    def owners(self) -> dict[int, layout.Statement]:
        return layout.owners(self.statements)

    @functools.cached_property
    def cuts(self) -> list[Span]:
        return cuts(self._text, self.tree)

    @functools.cached_property
    def nodes(self) -> dict[int, trees.Statement]:
        """The outermost statement that starts on each line."""
        return {each.lineno: each for each in reversed([*trees.statements(self.tree)])}

    @functools.cached_property
    def imported(self) -> set[str]:
        """The names of the modules and members in its imports."""
        found = [each for each in self.nodes.values() if isinstance(each, ast.Import | ast.ImportFrom)]
        paths = (path for each in found for path in (getattr(each, "module", ""), *layout.names(each)))
        return {name for path in paths if path for name in path.split(".")}

    def reach(self, start: int, end: int) -> tuple[list[Unit], Span | None]:
        """The functions that an edit touches, and the text to compile for it, if it touches any."""
        low = bisect.bisect_left(self.units, start, key=lambda unit: unit.span.end)
        high = bisect.bisect_right(self.units, end, key=lambda unit: unit.span.start)
        units = self.units[low:high]
        for unit in reversed(units):
            if unit.span.start <= start and end <= unit.span.end:
                return [unit], unit.span
        return units, touched(self.cuts, start, end)[1] if units else None

    def at(self, line: int) -> Unit | None:
        position = bisect.bisect_right(self.units, line, key=lambda unit: unit.first_line) - 1
        return self.units[position] if position >= 0 and line <= self.units[position].last_line else None

    def source(self, unit: Unit) -> str:
        return self._text[unit.span.start : unit.span.end]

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
        head += [f"{self.lines[each.lineno - 1][: each.col_offset]}class {each.name}:\n" for each in classes]
        name = ".".join(each.name for each in (*classes, node))
        span = Span(self._offsets[first - 1], self._offsets[last], "".join(head), first - 1 - len(head))
        return Unit(span, name, first, last)


@functools.lru_cache(maxsize=256)
def outline(text: str) -> Outline:
    return Outline(text)
