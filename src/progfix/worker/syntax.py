"""A worker's one parse and one way to compile. The grammar is that of the user's interpreter."""

from __future__ import annotations
import __future__

import ast
import functools
from collections.abc import Iterator
from types import CodeType

TEXTS_KEPT = 64
FUTURE_FLAGS = __future__.annotations.compiler_flag
REJECTIONS = (SyntaxError, ValueError, RecursionError, MemoryError, OverflowError)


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
