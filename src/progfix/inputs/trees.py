"""Questions about a program's syntax tree that several ways of reading its inputs share."""

import ast
import pickle
from typing import TypeVar

Node = TypeVar("Node", bound=ast.AST)


def copied(node: Node) -> Node:
    """A tree that may be changed. `copy.deepcopy` is slower, and runs out of stack sooner."""
    copy: Node = pickle.loads(pickle.dumps(node))
    return copy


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
