"""See an input of any form as a row of values, and turn a row back into an input."""

from __future__ import annotations

import ast
from collections.abc import Hashable, Sequence
from typing import Any

from progfix.core.case import Case, literal
from progfix.inputs.stdin import Layout, loose_words
from progfix_mutators.code import syntax

Key = tuple[Hashable, ...]  # equal for inputs whose rows mean the same


class Forms:
    def __init__(self, cases: Sequence[Case]) -> None:
        texts = [case.payload for case in cases if case.form == "stdin"]
        self._layout = Layout(texts) if texts else None

    def split(self, case: Case) -> tuple[Key, list[Any]]:
        """Raises ValueError or IndexError for a text that does not fit the layout of the given ones."""
        if case.form == "args":
            args, kwargs = case.payload
            return (case.form, case.target, len(args), *kwargs), [*args, *kwargs.values()]
        if case.form == "bind":
            return (case.form, case.target, *case.payload), list(case.payload.values())
        if case.form == "call":
            pieces, row = _literals(case.target)
            return (case.form, *pieces), row
        if self._layout and self._layout.understood:
            return (case.form,), self._layout.row(case.payload)
        pieces, row = loose_words(case.payload)
        return (case.form, *pieces), row

    def join(self, like: Case, key: Any, row: Sequence[Any]) -> Case:
        """An input with the key and the form of another."""
        target = like.target
        payload: Any = None
        if like.form == "args":
            payload = list(row[: key[2]]), dict(zip(key[3:], row[key[2] :], strict=True))
        elif like.form == "bind":
            payload = dict(zip(key[2:], row, strict=True))
        elif like.form == "call":
            target = _filled(key[1:], [*map(literal, row)])
        elif self._layout and self._layout.understood:
            payload = self._layout.text(row)
        else:
            payload = _filled(key[1:], [*map(str, row)])
        return Case(0, like.form, target, payload, "nothing", None, "", like.function)


def identity(case: Case) -> str:
    """Equal for equal inputs."""
    return f"{case.target}{literal(case.payload)}"


def _filled(pieces: Sequence[str], words: Sequence[str]) -> str:
    return "".join([piece + word for piece, word in zip(pieces, [*words, ""], strict=True)])


def _literals(expression: str) -> tuple[tuple[str, ...], list[Any]]:
    """The literal arguments of the calls in an expression, and the text around them."""
    root = syntax.parse_expression(expression)
    if root.end_lineno != 1:  # offsets count from the start of a line
        root = syntax.parse_expression(expression := ast.unparse(root))
    source, found = expression.encode(), []
    stack: list[tuple[ast.AST, bool]] = [(root, False)]
    while stack:
        node, is_argument = stack.pop()
        if is_argument and isinstance(node, ast.expr):
            try:
                found.append((node.col_offset, node.end_col_offset, ast.literal_eval(node)))
                continue
            except (ValueError, TypeError):
                pass
        if isinstance(node, ast.Call):
            stack += [
                (node.func, False),
                *((x, True) for x in (*node.args, *(k.value for k in node.keywords))),
            ]
        elif not isinstance(node, ast.Lambda | ast.JoinedStr | ast.Name):
            passes_on = is_argument and isinstance(node, ast.List | ast.Tuple | ast.Starred)
            stack += [(child, passes_on) for child in ast.iter_child_nodes(node)]
    found.sort(key=lambda each: each[0])
    starts, ends = [*(each[0] for each in found), len(source)], [0, *(each[1] for each in found)]
    pieces = [source[end:start].decode() for end, start in zip(ends, starts, strict=True)]
    return tuple(", " if piece.strip() == "," else piece for piece in pieces), [each[2] for each in found]
