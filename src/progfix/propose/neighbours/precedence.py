"""Where an expression needs brackets."""

from __future__ import annotations

import ast

from progfix.propose.editing import Editor, Splice

_OPERATOR_RANKS = {ast.Or: 1, ast.And: 2, ast.Not: 3, ast.BitOr: 5, ast.BitXor: 6, ast.BitAnd: 7}
_OPERATOR_RANKS |= {ast.LShift: 8, ast.RShift: 8, ast.Add: 9, ast.Sub: 9, ast.USub: 11, ast.Pow: 12}
_COMPARISON, _PRODUCT, _AWAIT, _ATOM = 4, 10, 13, 14


def replacing(editor: Editor, node: ast.expr, code: str, tree: ast.expr) -> Splice:
    """Put code, whose tree is given, in place of an expression, in brackets if it needs them."""
    return editor.replace(node, f"({code})" if _needs_brackets(editor, node, tree) else code)


def _needs_brackets(editor: Editor, node: ast.expr, new: ast.expr) -> bool:
    start, end = editor.span(node)
    parent, own = editor.parents[node], _rank(new)
    if (
        not isinstance(parent, ast.Call)
        and editor.text[start - 1 : start] + editor.text[end : end + 1] == "()"
    ):
        return False
    if isinstance(parent, ast.BinOp) and node is parent.right:
        return own <= _rank(parent)
    if isinstance(parent, ast.BinOp | ast.BoolOp | ast.UnaryOp | ast.Await):
        return own < _rank(parent)
    if isinstance(parent, ast.Compare | ast.IfExp):
        return own <= _rank(parent)
    if isinstance(parent, ast.Attribute | ast.Subscript | ast.Starred) and node is parent.value:
        return own < _ATOM
    if isinstance(parent, ast.Call) and node is parent.func:
        return own < _ATOM
    return own < (1 if isinstance(parent, ast.comprehension) else 0)


def _rank(node: ast.AST) -> int:
    """Larger for an expression that binds more tightly."""
    match node:
        case ast.BinOp(op=op) | ast.BoolOp(op=op) | ast.UnaryOp(op=op):
            return _OPERATOR_RANKS.get(type(op), _PRODUCT)
        case ast.Compare():
            return _COMPARISON
        case ast.Await():
            return _AWAIT
        case ast.IfExp() | ast.Lambda():
            return 0
        case ast.NamedExpr() | ast.Yield() | ast.YieldFrom():
            return -1
    return _ATOM
