"""See an input of any form as a row of values, and turn a row back into an input."""

import ast
import contextlib
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from progfix.core.case import Case, literal
from progfix.inputs.stdin import Layout, loose_words
from progfix_mutators.code import syntax


class Split(NamedTuple):
    key: tuple[object, ...]  # equal for inputs whose rows mean the same
    row: list[Any]
    join: Callable[[Sequence[Any]], Case]  # makes the input that has another row


def split(case: Case, layout: Layout | None = None) -> Split:
    """Raises ValueError or IndexError for a text that does not fit the layout."""
    if case.form == "args":
        args, kwargs = case.payload

        def call(row: Sequence[Any]) -> Case:
            keywords = dict(zip(kwargs, row[len(args) :], strict=True))
            return case.asking(case.target, (list(row[: len(args)]), keywords))

        return Split((case.target, len(args), *kwargs), [*args, *kwargs.values()], call)
    if case.form == "bind":
        names, values = list(case.payload), list(case.payload.values())
        key = case.form, case.target, *names
        return Split(key, values, lambda row: case.asking(case.target, dict(zip(names, row, strict=True))))
    if case.form == "call":
        pieces, values = _literals(case.target)
        return Split(tuple(pieces), values, lambda row: case.asking(_filled(pieces, row, literal), None))
    if layout and layout.understood:
        return Split((case.form,), layout.row(case.payload), lambda row: case.asking("", layout.text(row)))
    pieces, values = loose_words(case.payload)
    return Split(tuple(pieces), values, lambda row: case.asking("", _filled(pieces, row, str)))


def identity(case: Case) -> str:
    """Equal for equal inputs."""
    return f"{case.target}{literal(case.payload)}"


def _filled(pieces: list[str], row: Sequence[Any], spell: Callable[[Any], str]) -> str:
    return "".join([piece + word for piece, word in zip(pieces, [*map(spell, row), ""], strict=True)])


def _literals(expression: str) -> tuple[list[str], list[Any]]:
    """The text around the literal arguments of the calls in an expression, and their values."""
    root = syntax.parse_expression(expression)
    if root.end_lineno != 1:  # offsets count from the start of a line
        root = syntax.parse_expression(expression := ast.unparse(root))
    source, found = expression.encode(), sorted(_arguments(root, False), key=lambda each: each[0].col_offset)
    starts, ends = [node.col_offset for node, _ in found], [node.end_col_offset for node, _ in found]
    pieces = [source[end:start].decode() for end, start in zip([0, *ends], [*starts, None], strict=True)]
    return [", " if piece.strip() == "," else piece for piece in pieces], [value for _, value in found]


def _arguments(node: ast.AST, is_argument: bool) -> list[tuple[ast.expr, Any]]:
    if is_argument and isinstance(node, ast.expr):
        with contextlib.suppress(ValueError, TypeError):
            return [(node, ast.literal_eval(node))]
    if isinstance(node, ast.Call):
        given = [*node.args, *(each.value for each in node.keywords)]
        return _arguments(node.func, False) + [found for each in given for found in _arguments(each, True)]
    if isinstance(node, ast.Lambda | ast.JoinedStr):
        return []
    passes_on = is_argument and isinstance(node, ast.List | ast.Tuple | ast.Starred)
    return [found for child in ast.iter_child_nodes(node) for found in _arguments(child, passes_on)]
