"""Comparing nodes of syntax trees. A compound statement counts as its header alone."""

from __future__ import annotations

import ast
import functools
from collections import Counter
from collections.abc import Iterator

from progfix.worker.layout import is_docstring

Statement = ast.stmt | ast.ExceptHandler
Function = ast.FunctionDef | ast.AsyncFunctionDef
Definition = Function | ast.ClassDef
Operator = ast.operator | ast.unaryop | ast.boolop | ast.cmpop
NODES_KEPT = 1 << 16  # those of a few large files


def statements(parent: ast.AST) -> Iterator[Statement]:
    """At any depth, in source order. Docstrings do not count."""
    for field in ("body", "handlers", "cases", "orelse", "finalbody"):
        block = getattr(parent, field, None)
        for node in block if isinstance(block, list) else ():
            if isinstance(node, Statement) and not is_docstring(node):
                yield node
            yield from statements(node)


def children(node: ast.AST) -> list[ast.AST]:
    skipped = (ast.stmt, ast.ExceptHandler, ast.match_case, ast.expr_context, Operator)
    return [child for child in ast.iter_child_nodes(node) if not isinstance(child, skipped)]


@functools.lru_cache(maxsize=NODES_KEPT)
def parts(node: ast.AST) -> tuple[ast.AST, ...]:
    """The node and all below it, each before its own parts."""
    return (node, *(part for child in children(node) for part in parts(child)))


def name_of(node: ast.AST | None) -> str:
    """The identifier that the node itself spells, if any. A string can spell one, as in `__all__`."""
    match node:
        case ast.Name(name) | ast.Attribute(_, name) | ast.arg(name) | ast.keyword(str(name)):
            return name
        case ast.FunctionDef(name) | ast.AsyncFunctionDef(name) | ast.ClassDef(name) | ast.alias(name):
            return name
        case ast.Constant(str(name)) if name.isidentifier():
            return name
    return ""


def label(node: ast.AST) -> str:
    """What the node is, apart from its children."""
    match node:
        case ast.Constant(value):
            return repr(value)
        case ast.BinOp(op=op) | ast.UnaryOp(op=op) | ast.BoolOp(op=op) | ast.AugAssign(op=op):
            detail = type(op).__name__
        case ast.Compare(ops=ops):
            detail = " ".join(type(op).__name__ for op in ops)
        case ast.ImportFrom(module, _, level):
            detail = "." * level + (module or "")
        case ast.alias(name, other):
            detail = f"{name} {other}"
        case ast.Global(names) | ast.Nonlocal(names):
            detail = " ".join(names)
        case ast.Slice(lower, upper):
            detail = f"{bool(lower)} {bool(upper)}"
        case ast.FormattedValue(conversion=conversion):
            detail = str(conversion)
        case ast.arguments():
            detail = f"{len(node.posonlyargs)} {len(node.args)} {bool(node.vararg)} {bool(node.kwarg)}"
        case _:
            detail = name_of(node)
    return f"{type(node).__name__} {detail}"


@functools.lru_cache(maxsize=NODES_KEPT)
def shape(node: ast.AST) -> str:
    """Equal for nodes that differ only in layout, or in whether they are read or written."""
    return f"{label(node)}({','.join(map(shape, children(node)))})"


@functools.lru_cache(maxsize=NODES_KEPT)
def _labels(node: ast.AST) -> Counter[str]:
    return Counter(map(label, parts(node)))


def likeness(one: ast.AST, other: ast.AST) -> float:
    """The share of their parts that two nodes have in common, from 0 to 1."""
    return 2 * (_labels(one) & _labels(other)).total() / (len(parts(one)) + len(parts(other)))


def items(node: ast.AST | None) -> list[ast.AST]:
    """A node's arguments, parameters, elements, keys or imported names, in the order written."""
    found: list[ast.AST | None] = []
    match node:
        case ast.Call(_, args, keywords):
            written: list[ast.expr | ast.keyword] = [*args, *keywords]
            found += sorted(written, key=lambda each: (each.lineno, each.col_offset))
        case ast.FunctionDef(args=taken) | ast.AsyncFunctionDef(args=taken):
            found += [*taken.posonlyargs, *taken.args, taken.vararg, *taken.kwonlyargs, taken.kwarg]
        case ast.List(elements) | ast.Tuple(elements) | ast.Set(elements):
            found += elements
        case ast.Dict(keys, values):
            found += [key or value for key, value in zip(keys, values, strict=True)]
        case ast.Import(names) | ast.ImportFrom(names=names):
            found += names
    return [each for each in found if each]


def targets(statement: ast.AST) -> list[ast.AST]:
    """The nodes by which a statement defines names or attributes."""
    match statement:
        case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef():
            return [statement]
        case ast.AugAssign():
            return []
        case ast.Import(names) | ast.ImportFrom(names=names):
            return [*names]
    named = (part for part in parts(statement) if isinstance(part, ast.Name | ast.Attribute))
    return [part for part in named if isinstance(part.ctx, ast.Store)]
