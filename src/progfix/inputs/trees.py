"""Questions about a program's syntax tree that several ways of reading its inputs share."""

from __future__ import annotations

import ast
import pickle
from typing import TypeVar

Node = TypeVar("Node", bound=ast.AST)


def copied(node: Node) -> Node:
    """A tree that may be changed. `copy.deepcopy` runs out of stack within the limit on depth."""
    copy: Node = pickle.loads(pickle.dumps(node))
    return copy


def last_name(node: ast.AST | None) -> str:
    """`c` for `c` and for `a.b.c`; empty for anything else."""
    return node.id if isinstance(node, ast.Name) else node.attr if isinstance(node, ast.Attribute) else ""


def is_main_guard(node: ast.stmt) -> bool:
    return isinstance(node, ast.If) and "__name__" in map(last_name, ast.walk(node.test))


def has_star_import(tree: ast.Module) -> bool:
    return any(isinstance(node, ast.alias) and node.name == "*" for node in ast.walk(tree))


def reads_stdin(tree: ast.AST) -> bool:
    for node in ast.walk(tree):
        match node:
            case ast.Call(ast.Name("input")) | ast.Call(ast.Name("open"), [ast.Constant(0), *_]):
                return True
            case ast.Name("stdin") | ast.Attribute(attr="stdin"):
                return True
    return False
