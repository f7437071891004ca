"""The one parse of each text, and its lines."""

import ast
import functools
import pickle
import re
import warnings
from typing import TypeVar, cast
from weakref import WeakValueDictionary

Node = TypeVar("Node", bound=ast.AST)
LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+")  # unlike str.splitlines, ignores form feeds
TEXTS_KEPT = 512  # a project's files, and the variants that a search has open

# A text keeps its tree for as long as any other cache holds on to that.
_alive: WeakValueDictionary[str, ast.Module] = WeakValueDictionary()


@functools.lru_cache(maxsize=TEXTS_KEPT)
def parse(text: str) -> ast.Module:
    """Every caller gets the same tree, so none may change it. Raises SyntaxError.

    Syntax of a newer Python is taken too, so a tree is no proof that the text compiles.
    """
    if (tree := _alive.get(text)) is None:
        with warnings.catch_warnings(action="ignore"):
            try:
                tree = ast.parse(text)
            except SyntaxError:
                from progfix_mutators.code.newer import lowered

                tree = ast.parse(lowered(text))
        _alive[text] = tree
    return tree


def tree_of(text: str) -> ast.Module | None:
    """None if the text does not parse."""
    try:
        return parse(text)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None


def parse_expression(text: str) -> ast.expr:
    match parse(text.strip()).body:
        case [ast.Expr(value)]:
            return value
    raise SyntaxError("it is not one expression")


def copied(node: Node) -> Node:
    """A tree that may be changed. `copy.deepcopy` is slower, and runs out of stack sooner."""
    return cast(Node, pickle.loads(pickle.dumps(node)))


def split_lines(text: str) -> list[str]:
    return LINE.findall(text)
