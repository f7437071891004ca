"""Where an expression needs brackets."""

import ast

from progfix_mutators.code import syntax
from progfix_mutators.code.editing import Editor, Splice

PRIMARY = (ast.Name, ast.Attribute, ast.Subscript, ast.Call, ast.List, ast.Dict, ast.Set, ast.JoinedStr)
BRACKETED = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)
_TAKE_BARE_TUPLES = (ast.Assign, ast.AugAssign, ast.Return, ast.Expr, ast.For, ast.AsyncFor, ast.Delete)

# Ranks: an expression of a larger one binds more tightly.
BARE, _CHOICE, _OR, _AND, _NOT, _COMPARISON, _BIT_OR, _BIT_XOR = range(8)
_BIT_AND, _SHIFT, _SUM, _PRODUCT, _UNARY, _POWER, _AWAIT, ATOM = range(8, 16)
_RANKS: dict[type, int] = {
    ast.NamedExpr: BARE, ast.IfExp: _CHOICE, ast.Lambda: _CHOICE,
    ast.Or: _OR, ast.And: _AND, ast.Not: _NOT, ast.Compare: _COMPARISON, ast.BitOr: _BIT_OR,
    ast.BitXor: _BIT_XOR, ast.BitAnd: _BIT_AND, ast.LShift: _SHIFT, ast.RShift: _SHIFT, ast.Add: _SUM,
    ast.Sub: _SUM, ast.Mult: _PRODUCT, ast.MatMult: _PRODUCT, ast.Div: _PRODUCT, ast.FloorDiv: _PRODUCT,
    ast.Mod: _PRODUCT, ast.UAdd: _UNARY, ast.USub: _UNARY, ast.Invert: _UNARY, ast.Pow: _POWER,
    ast.Await: _AWAIT,
}  # fmt: skip


def put(ed: Editor, node: ast.AST, code: str) -> Splice:
    """Like `Editor.replace`, with the brackets that the code needs there."""
    parent, (start, end) = ed.parents[node], ed.span(node)
    in_call = isinstance(parent, ast.Call)
    if in_call and isinstance(node, ast.GeneratorExp) and ed.span(parent)[1] == end:
        return ed.replace(node, f"({code})")  # the generator's brackets were also those of the call
    has_brackets = not in_call and ed.text[start - 1 : start] + ed.text[end : end + 1] == "()"
    return ed.replace(node, code if has_brackets else bracketed(ed, node, code))


def bracketed(ed: Editor, node: ast.AST, code: str) -> str:
    """The code, in brackets if it needs them to play the node's part in its parent."""
    if not isinstance(node, ast.expr):
        return code
    try:
        new = syntax.parse_expression(code)
    except SyntaxError:
        return f"({code})" if "\n" in code else code
    parent = ed.parents[node]
    if isinstance(new, ast.Tuple):
        is_index = isinstance(parent, ast.Subscript) and node is parent.slice
        needed = not (code.startswith("(") or is_index or isinstance(parent, _TAKE_BARE_TUPLES))
    elif isinstance(new, ast.Yield | ast.YieldFrom):
        needed = not code.startswith("(") and not isinstance(parent, ast.Expr | ast.Assign)
    else:
        has_brackets = (new.lineno, new.col_offset) != (1, 0)
        needed = not has_brackets and rank(new) < least_rank(parent, node)
    return f"({code})" if needed else code


def operand(ed: Editor, node: ast.AST) -> str:
    """The node's text, fit to stand before a dot or a bracket."""
    text = isinstance(node, ast.Constant) and isinstance(node.value, str | bytes)
    whole = isinstance(node, PRIMARY + BRACKETED) or (
        text and vars(node)["lineno"] == vars(node)["end_lineno"]
    )
    return ed.source(node) if whole else f"({ed.source(node)})"


def argument(ed: Editor, node: ast.AST) -> str:
    """The node's text, fit to stand alone between the brackets of a call."""
    text = ed.source(node)
    if (
        isinstance(node, ast.Tuple)
        and node.elts
        and not (text[0] == "(" and ed.span(node)[0] < ed.span(node.elts[0])[0])
    ):
        return f"({text})"
    return text[1:-1] if isinstance(node, ast.GeneratorExp) else text


def least_rank(parent: ast.AST, node: ast.AST) -> int:
    """Of the expressions that can stand in the node's place without brackets."""
    match parent:
        case ast.BinOp(left, ast.Pow()):
            return _AWAIT if node is left else _UNARY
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
            return _BIT_OR
        case ast.comprehension():
            return _OR
    return _CHOICE


def written_rank(ed: Editor, node: ast.AST) -> int:
    """That of the node's own text, which may rely on brackets that are not part of it."""
    if isinstance(node, ast.Tuple):
        return ATOM if not node.elts or ed.span(node)[0] < ed.span(node.elts[0])[0] else BARE
    is_broken = vars(node)["lineno"] < vars(node)["end_lineno"] and not isinstance(node, PRIMARY + BRACKETED)
    return BARE if is_broken or isinstance(node, ast.Yield | ast.YieldFrom) else rank(node)


def rank(node: ast.AST) -> int:
    if isinstance(node, ast.Constant) and type(node.value) is int:
        return _AWAIT  # a dot after it would be read as a decimal point
    return _RANKS.get(type(getattr(node, "op", node)), ATOM)
