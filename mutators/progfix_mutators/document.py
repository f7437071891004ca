"""A file's text, libcst's one parse of it, its habits of style, and what its runs showed."""

import itertools
from collections import Counter
from collections.abc import Collection, Mapping
from functools import cached_property
from typing import Any, Generic, TypeVar, cast

import libcst as cst
from libcst.metadata import CodeRange, MetadataWrapper, PositionProvider

from progfix_mutators import kinds
from progfix_mutators.code.syntax import LINE
from progfix_mutators.code.writing import in_quotes, usual_quote
from progfix_mutators.edit import Facts
from progfix_mutators.outline import Unparsable, outline_of

S = TypeVar("S")  # a site


class Document(Generic[S]):
    root: S

    def __init__(self, text: str, facts: Facts | None, lines: Collection[int] | None) -> None:
        self.text, self.facts, self.outline = text, facts or Facts(), outline_of(text)
        self.lines: list[str] = LINE.findall(text)
        self.starts = [0, *itertools.accumulate(map(len, self.lines))]
        excerpt, deep = self.outline.excerpt(self.lines, lines)
        self._numbers = [0, *excerpt, len(self.lines) + 1]  # from libcst's lines to the file's
        try:
            self.tree = cst.parse_module("".join(excerpt.values()))
            self._positions = _positions(self.tree)
        except (cst.ParserSyntaxError, cst.CSTValidationError, RecursionError) as error:
            raise Unparsable(str(error).partition("\n")[0]) from None
        self.newline, self.indent = self.tree.default_newline, self.tree.default_indent
        self.skipped = dict.fromkeys(deep, "it nests too deeply")  # why a statement gets no edits
        # Positions come from libcst's own printing, so they are wrong where that differs from the file.
        for (line, ours), theirs in zip(excerpt.items(), LINE.findall(self.tree.code), strict=False):
            if ours.rstrip() != theirs.rstrip():
                self.skipped[line] = "libcst misreads it"
        self.raised: dict[int, set[str]] = {}  # by line, the classes of its exceptions
        for line, error_text in self.facts.errors:
            self.raised.setdefault(line, set()).add(error_text.partition(":")[0])
        self.seen: dict[str, dict[int, list[str]]] = {}  # by name and line, the kinds of its values
        for line, name, kind in self.facts.kinds:
            self.seen.setdefault(name, {}).setdefault(line, []).append(kind)
        self.by_node: dict[cst.CSTNode, S] = {}
        self.by_line: dict[int, list[S]] = {}
        self.memo: dict[Any, Any] = {}  # for mutators' helpers

    def __getitem__(self, node: cst.CSTNode) -> S:
        return self.by_node[node]

    @cached_property
    def gap(self) -> str:
        """What the file puts around an operator."""
        operations = (x for x in self.by_node if type(x) in (cst.BinaryOperation, cst.ComparisonTarget))
        spaced = Counter(not each.operator.whitespace_before.empty for each in operations)  # type: ignore[attr-defined]
        return "" if spaced[False] > spaced[True] else " "

    def quoted(self, value: str, quote: str = "") -> str:
        """A string literal in the given quotes, or the file's own."""
        return in_quotes(value, quote or usual_quote(self.text))

    def span(self, node: cst.CSTNode) -> tuple[int, int]:
        start, end = self._positions[node].start, self._positions[node].end
        return self._offset(start.line, start.column), self._offset(end.line, end.column)

    def _offset(self, line: int, column: int) -> int:
        return min(self.starts[self._line(line) - 1] + column, len(self.text))

    def _line(self, parsed_line: int) -> int:
        return self._numbers[min(parsed_line, len(self._numbers) - 1)]

    def first_line(self, node: cst.CSTNode) -> int:
        return self._line(self._positions[node].start.line)

    def line_range(self, node: cst.CSTNode) -> tuple[int, int]:
        """The first and last line of a node, with its decorators."""
        first = next(iter(getattr(node, "decorators", ())), node)
        return self.first_line(first), self._line(self._positions[node].end.line)

    def kinds_seen(self, name: str, line: int | None = None) -> list[str]:
        """Of a name or an attribute chain, on one line or anywhere."""
        seen = self.seen.get(name, {})
        return list(itertools.chain(*seen.values())) if line is None else seen.get(line, [])

    def result_of(self, line: int) -> str:
        """The kind that the function defined on this line returned."""
        return kinds.merged(self.kinds_seen("return", line))


def _positions(tree: cst.Module) -> Mapping[cst.CSTNode, CodeRange]:
    try:
        # `resolve` would do this, and then walk the whole tree again for nothing.
        found = PositionProvider()._gen(MetadataWrapper(tree, unsafe_skip_copy=True))
    except KeyError as error:  # libcst's clean-up raises this over whatever cut it short, such as Ctrl-C
        cause: BaseException = error
        while isinstance(cause, KeyError) and cause.__context__:
            cause = cause.__context__
        raise cause from None
    return cast("Mapping[cst.CSTNode, CodeRange]", found)
