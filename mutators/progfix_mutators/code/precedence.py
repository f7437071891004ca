"""Where an expression needs brackets."""

import ast

from progfix_mutators.code import syntax
from progfix_mutators.code.editing import Editor, Splice
from progfix_mutators.code.names import position

# Ranks: an expression of a larger one binds more tightly. A NUMBER cannot stand before a dot.
BARE, TUPLE, LAMBDA, CHOICE, OR, AND, NOT, COMPARISON, BIT_OR, BIT_XOR = range(10)
BIT_AND, SHIFT, SUM, PRODUCT, UNARY, POWER, AWAIT, NUMBER, ATOM = range(10, 19)
_RANKS: dict[type, int] = {
    ast.NamedExpr: BARE, ast.Yield: BARE, ast.YieldFrom: BARE, ast.Lambda: LAMBDA, ast.IfExp: CHOICE,
    ast.Or: OR, ast.And: AND, ast.Not: NOT, ast.Compare: COMPARISON, ast.BitOr: BIT_OR, ast.BitXor: BIT_XOR,
    ast.BitAnd: BIT_AND, ast.LShift: SHIFT, ast.RShift: SHIFT, ast.Add: SUM, ast.Sub: SUM, ast.Mult: PRODUCT,
    ast.MatMult: PRODUCT, ast.Div: PRODUCT, ast.FloorDiv: PRODUCT, ast.Mod: PRODUCT, ast.UAdd: UNARY,
    ast.USub: UNARY, ast.Invert: UNARY, ast.Pow: POWER, ast.Await: AWAIT,
}  # fmt: skip
_TAKE_BARE_TUPLES = (ast.Assign, ast.AugAssign, ast.Return, ast.Expr, ast.For, ast.AsyncFor, ast.Delete)


def put(ed: Editor, node: ast.AST, code: str) -> Splice:
    """Like `Editor.replace`, with the brackets that the code needs there."""
    parent, (start, end) = ed.parents[node], ed.span(node)
    in_call = isinstance(parent, ast.Call)
    if in_call and isinstance(node, ast.GeneratorExp) and ed.span(parent)[1] == end:
        return ed.replace(node, f"({code})")  # the generator's brackets were also those of the call
    has_brackets = not in_call and ed.text[start - 1 : start] + ed.text[end : end + 1] == "()"
    if has_brackets or not isinstance(node, ast.expr):
        return ed.replace(node, code)
    least = BARE if isinstance(parent, ast.Expr | ast.Assign) else least_rank(parent, node)  # for `yield`
    own = rank_of(code)
    is_loose = "\n" in code if own is None else own < least
    return ed.replace(node, f"({code})" if is_loose else code)


def operand(ed: Editor, node: ast.expr) -> str:
    """The node's text, fit to stand before a dot or a bracket."""
    return ed.source(node) if written_rank(node) == ATOM else f"({ed.source(node)})"


def least_rank(parent: ast.AST, node: ast.AST) -> int:
    """Of the expressions that can stand in the node's place without brackets."""
    match parent:
        case ast.BinOp(left, ast.Pow()):
            return AWAIT if node is left else UNARY
        case ast.BinOp(right=right):
            return rank(parent) + (node is right)
        case ast.BoolOp() | ast.UnaryOp():
            return rank(parent)
        case ast.Compare() | ast.IfExp():
            return rank(parent) + 1
        case ast.Attribute(head) | ast.Subscript(head) | ast.Call(head) if node is head:
            return ATOM
        case ast.Starred() | ast.Await():
            return ATOM
        case ast.Dict(keys, values) if node in values and keys[values.index(node)] is None:
            return BIT_OR
        case ast.comprehension():
            return OR
    return TUPLE if isinstance(parent, (*_TAKE_BARE_TUPLES, ast.Subscript)) else LAMBDA


def written_rank(node: ast.expr) -> int:
    """That of the node's own text, whose line breaks may rely on brackets that are not part of it."""
    is_closed = rank(node) == ATOM and not isinstance(node, ast.Constant | ast.JoinedStr)
    return rank(node) if is_closed or node.lineno == node.end_lineno else BARE


def rank_of(code: str) -> int | None:
    """None if the code is no expression."""
    try:
        node = syntax.parse_expression(code)
    except (SyntaxError, ValueError, RecursionError):
        return None
    return rank(node) if position(node) == (1, 0) else ATOM


def rank(node: ast.AST) -> int:
    if isinstance(node, ast.Constant) and type(node.value) is int:
        return NUMBER
    if isinstance(node, ast.Tuple) and node.elts and position(node) == position(node.elts[0]):
        return TUPLE
    return _RANKS.get(type(getattr(node, "op", node)), ATOM)
