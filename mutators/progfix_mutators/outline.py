"""What a whole file defines, and which parts of it are worth parsing with libcst, which is slow."""

import ast
import functools
from collections.abc import Collection, Iterator, Sequence

from progfix_mutators.code import calls, syntax, trees

WHOLE_FILE_LINES = 120  # of a longer file, only the top-level statements and methods in question are parsed
WHOLE_FUNCTION_LINES = 400  # and so for the statements of a longer function
STATEMENT_LINES = 2500  # libcst takes seconds over a longer statement
NEIGHBOURS = 12  # one-line statements kept on each side of those in question, as ingredients
EXPRESSION_DEPTH = 150  # libcst recurses several frames for each level


class Unparsable(Exception):
    """libcst cannot read a file that Python can."""


class Outline:
    def __init__(self, text: str) -> None:
        try:
            self._tree = syntax.parse(text)
        except (SyntaxError, ValueError, RecursionError) as error:
            raise Unparsable(str(error)) from None
        self._statements = list(trees.statements(self._tree))
        members = {x for each in self._statements if isinstance(each, ast.ClassDef) for x in each.body}
        self.functions: dict[str, calls.Signature] = {}  # callable by their bare name somewhere
        self.methods: dict[str, calls.Signature] = {}
        for each in (each for each in self._statements if isinstance(each, trees.Function)):
            is_bound = any(first.arg in trees.RECEIVERS for first in each.args.args[:1])
            (self.methods if each in members else self.functions)[each.name] = calls.signature(each, is_bound)
        sources = [each for each in self._statements if isinstance(each, ast.ImportFrom)]
        self.star_import = any(each.names[0].name == "*" for each in sources)
        self.relative_import = any(each.level for each in sources)

    def excerpt(self, lines: list[str], wanted: Collection[int] | None) -> tuple[dict[int, str], list[int]]:
        """By number, the lines that make a program with these statements; and those that nest too deeply."""
        numbers: Collection[int] = range(1, len(lines) + 1)
        if wanted is not None and len(lines) > WHOLE_FILE_LINES:
            numbers = dict.fromkeys(line for span in _needed(self._tree.body, wanted) for line in span)
        lines, deep = lines.copy(), []
        for statement in (each for each in self._statements if each.lineno in numbers):
            for part in filter(_is_deep, trees.children(statement)):
                _mask(lines, part)
                deep.append(statement.lineno)
        return {line: lines[line - 1] for line in numbers}, deep


outline_of = functools.lru_cache(maxsize=8)(Outline)


def _needed(body: Sequence[ast.stmt], wanted: Collection[int]) -> Iterator[range]:
    spans = [range(trees.first_line(each), (each.end_lineno or 0) + 1) for each in body]
    hits = {index for index, span in enumerate(spans) if any(line in span for line in wanted)}
    near = {index + step for index in hits for step in range(-NEIGHBOURS, NEIGHBOURS + 1)}
    for index, (node, span) in enumerate(zip(body, spans, strict=True)):
        is_divisible = isinstance(node, ast.ClassDef) or len(span) > WHOLE_FUNCTION_LINES
        if index in hits and isinstance(node, trees.Definition) and is_divisible:
            first = trees.first_line(node.body[0])
            yield range(span.start, first)
            yield from _needed(node.body, [line for line in wanted if first <= line < span.stop] or [first])
        elif index in hits and len(span) > STATEMENT_LINES:
            raise Unparsable(f"the statement on line {span.start} is longer than {STATEMENT_LINES:,} lines")
        elif index in hits or (index in near and len(span) == 1):
            yield span


def _is_deep(node: ast.AST) -> bool:
    depth, level = 0, [node]
    while level and depth <= EXPRESSION_DEPTH:
        depth, level = depth + 1, [child for each in level for child in ast.iter_child_nodes(each)]
    return bool(level) and isinstance(node, ast.expr)


def _mask(lines: list[str], node: ast.AST) -> None:
    """Put `(0   )` in an expression's place, so that nothing else moves."""
    top, bottom = vars(node)["lineno"] - 1, vars(node)["end_lineno"] - 1
    head = lines[top].encode()[: vars(node)["col_offset"]].decode()
    tail = lines[bottom].encode()[vars(node)["end_col_offset"] :].decode()
    opening = f"{head}(0\n" + "\n" * (bottom - top - 1) if bottom > top else ""
    closing = ("" if opening else f"{head}(0").ljust(len(lines[bottom]) - len(tail) - 1) + ")" + tail
    lines[top : bottom + 1] = [*opening.splitlines(keepends=True), closing]
