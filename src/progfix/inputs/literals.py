"""Python literals as users write them, and how deeply a value nests."""

import ast
import re
import sys
from typing import Any

from progfix.core import limits

NESTING = frozenset({list, dict, tuple})
LONG_NUMBER = re.compile(r"(?<![0-9a-fA-F])[0-9a-fA-F]{3500}")  # so many hexadecimal digits near that limit


def python_literal(text: str) -> Any:
    """Like `ast.literal_eval`, but it takes `nan` and `inf`, as Python prints them. Raises ValueError."""
    try:
        try:
            return ast.literal_eval(text.strip())
        except ValueError:
            return ast.literal_eval(_Floats().visit(ast.parse(text.strip(), mode="eval")))
    except (SyntaxError, TypeError, RecursionError, MemoryError) as error:
        raise ValueError(text) from error


def allow_long_integers(text: str) -> None:
    """Python reads and writes no integer of over 4,300 digits. Lift that for cases that may hold one.

    The limit is the whole interpreter's, and any part of a repair may write such a value out.
    """
    if 0 < sys.get_int_max_str_digits() < limits.INTEGER_DIGITS and LONG_NUMBER.search(text):
        sys.set_int_max_str_digits(limits.INTEGER_DIGITS)


class _Floats(ast.NodeTransformer):
    def visit_Name(self, node: ast.Name) -> ast.expr:
        return ast.Constant(float(node.id)) if node.id in ("nan", "inf") else node


def too_deep(value: Any, depth: int = limits.CASE_DEPTH) -> bool:
    level = [value] if type(value) in NESTING else []
    for _ in range(depth):
        contents = (each.values() if type(each) is dict else each for each in level)
        level = [item for each in contents for item in each if type(item) in NESTING]
        if not level:
            return False
    return True
