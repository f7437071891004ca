"""An operand too many, too few or on the wrong side."""

from __future__ import annotations

import itertools
from collections.abc import Iterator

import libcst as cst

from progfix_mutators import code as codes
from progfix_mutators import kinds, material
from progfix_mutators.code import Code, symbol
from progfix_mutators.edit import Facts
from progfix_mutators.registry import Example, mutator
from progfix_mutators.site import Proposal, Site

ONE, TWO = codes.number(1), codes.number(2)
_INTS = Facts(kinds=[(1, "a", "int"), (1, "b", "int")])


def _is_term(site: Site) -> bool:
    """Part of a sum, where adding to the whole comes to the same."""
    parent = site.up.node
    return (
        isinstance(parent, cst.BinaryOperation)
        and symbol(parent.operator) in "+-"
        and site.outer == site.inner
    )


def _is_arithmetic(site: Site) -> bool:
    return (
        site.is_value and not site.is_test and site.kind in ("int", "float", "") and site.up.field != "func"
    )


@mutator(
    (cst.Name, cst.Call, cst.Subscript, cst.Attribute, cst.BinaryOperation, cst.UnaryOperation),
    Example("x = range(n)", "x = range(n + 1)"),
    Example("x = a*b", "x = (a-1)*b"),
)
def add_one(site: Site, node: cst.BaseExpression) -> Iterator[Proposal]:
    """A missing +1 or -1."""
    if not _is_arithmetic(site) or _is_term(site) or site.text.lstrip("-").isdigit():
        return
    if (
        isinstance(node, cst.BinaryOperation)
        and symbol(node.operator) in "+-"
        and isinstance(node.right, cst.Integer)
    ):
        return  # changing that number does it
    parent = site.up
    bound = isinstance(parent.node, cst.Slice | cst.Index) or (
        parent.parent and kinds.callee(parent.up.node) == "range"
    )
    cost = (3.0 if bound else 4.2) + 0.8 * (site.kind != "int")
    yield site.replace(site.binary(site.code, "+", ONE), cost, "+")
    yield site.replace(site.binary(site.code, "-", ONE), cost + 0.2, "-")


@mutator(
    (cst.BinaryOperation, cst.BooleanOperation),
    Example("x = n + 1", "x = n"),
    Example("x = (a + b) * c", "x = a * c"),
    Example("x = a and b", "x = b"),
)
def drop_operand(site: Site, node: cst.BinaryOperation | cst.BooleanOperation) -> Iterator[Proposal]:
    """An operand too many."""
    left, right = site.source[node.left], site.source[node.right]
    for kept, dropped in ((left, right), (right, left)):
        cost = 3.0 if dropped.text == "1" else 4.0 + min(len(dropped.text) / 20, 1.5)
        cost += 1.5 * isinstance(kept.node, cst.Integer) + 0.3 * (kept is right)
        yield site.replace(kept.code, cost, f"{symbol(node.operator)} {dropped.field}")


@mutator(
    (cst.BinaryOperation, cst.Comparison, cst.IfExp),
    Example("x = a - b", "x = b - a"),
    Example("x = a if c else b", "x = b if c else a"),
    Example("x = a in b", "x = b in a"),
)
def swap_operands(site: Site, node: cst.BinaryOperation | cst.Comparison | cst.IfExp) -> Iterator[Proposal]:
    """Operands in the wrong order."""
    source = site.source
    if isinstance(node, cst.IfExp):
        yield site.exchange(source[node.body], source[node.orelse], 3.6)
    elif isinstance(node, cst.Comparison):
        if "in" in symbol(node.comparisons[0].operator) or len(node.comparisons) > 1:
            yield site.exchange(source[node.left], source[node.comparisons[-1].comparator], 4.5)
    elif symbol(node.operator) not in ("+", "*", "&", "|", "^") or site.kind not in kinds.NUMBERS:
        yield site.exchange(source[node.left], source[node.right], 3.6, symbol(node.operator))


@mutator(
    (cst.Tuple, cst.List, cst.Set),
    Example("a, b = x", "b, a = x"),
    Example("x = [1, 2, 3]", "x = [1, 3]"),
    Example("def f(n):\n    return []", "def f(n):\n    return [n]"),
    Example("x = []", "x = [[]]"),
    Example("x = (1, 2)", "x = [1, 2]"),
)
def change_elements(site: Site, node: cst.Tuple | cst.List | cst.Set) -> Iterator[Proposal]:
    """An element missing, extra or out of place."""
    source = site.source
    if any(isinstance(each, cst.StarredElement) for each in node.elements):
        return
    items = [source[each.value] for each in node.elements]
    pairs = itertools.combinations(items, 2) if len(items) <= 4 else itertools.pairwise(items[:30])
    for one, other in pairs:
        yield site.exchange(one, other, 3.6 + len(items) / 4, "swap")
    if site.stored:
        return
    if len(items) > 2 or (len(items) == 2 and not isinstance(node, cst.Tuple)):
        for index in range(min(len(items), 30)):
            yield site.splice(*without(items, index), "", 4.8, "drop")
    if not items:
        for text in ("[]", "0", "None", "()", source.quoted("")):
            yield site.replace(Code(text), 5.0 + 0.5 * (text not in "[]0"), "empty")
    elif len(items) == 1:
        yield site.replace(items[0].code, 5.0, "unwrap")
    elif isinstance(node, cst.Tuple | cst.List) and "\n" not in site.text:
        inside = ", ".join(each.code.at(codes.LAMBDA) for each in items)
        yield site.replace(
            Code(f"[{inside}]" if isinstance(node, cst.Tuple) else f"({inside})"), 5.5, "brackets"
        )
    extras = [(piece.code.text, piece.cost) for piece in material.variables(site)[:8]]
    extras += [(text, 0.5) for text in ("0", "1", *(() if items else ("[]", "()")))]
    for text, cost in extras:
        if not items:
            yield site.replace(
                Code(f"[{text}]" if isinstance(node, cst.List) else f"({text},)"), 4.8 + cost, "fill"
            )
        elif len(items) < 5:
            yield site.splice(items[-1].outer[1], items[-1].outer[1], f", {text}", 7.0 + cost, "add")


def without(items: list[Site], index: int) -> tuple[int, int]:
    """The span to delete so as to drop one of several comma-separated items."""
    if index + 1 < len(items):
        return items[index].outer[0], items[index + 1].outer[0]
    return items[index - 1].outer[1], items[index].outer[1]


@mutator(
    cst.BaseExpression,
    Example("def f(a, b):\n    return a", "def f(a, b):\n    return a - b"),
    Example("def f(a, b):\n    return a", "def f(a, b):\n    return a ** 2", _INTS),
    Example("def f(a, b):\n    return [a]", "def f(a, b):\n    return b + [a]"),
    tier=1,
)
def add_operand(site: Site, node: cst.BaseExpression) -> Iterator[Proposal]:
    """A missing operand."""
    if not site.is_value or site.is_test or site.up.field == "func":
        return
    own, head = site.code, kinds.head(site.kind)
    nearby = material.variables(site)[:12]
    if head in kinds.SEQUENCES:
        for code, _, cost in material.of_kind(nearby, {head}):
            yield site.replace(site.binary(own, "+", code), 6.6 + cost, "append")
            yield site.replace(site.binary(code, "+", own), 6.6 + cost, "prepend")
        if head == "str":
            for text in dict.fromkeys((" ", *material.strings(site.source)[:4])):
                yield site.replace(site.binary(own, "+", Code(site.source.quoted(text))), 7.6, "text")
                yield site.replace(site.binary(Code(site.source.quoted(text)), "+", own), 7.8, "text")
    elif _is_arithmetic(site):
        base = 6.2 + 1.2 * isinstance(node, cst.Integer) + 0.6 * (not head)
        for code, _, cost in material.of_kind(nearby, kinds.NUMBERS):
            for operator, extra in (("+", 0.0), ("-", 0.0), ("*", 0.7), ("//", 1.6), ("%", 1.3)):
                if extra or not _is_term(site):
                    yield site.replace(site.binary(own, operator, code), base + cost + extra, operator)
            if not _is_term(site):
                yield site.replace(site.binary(code, "-", own), base + cost + 1, "from")
        if not isinstance(node, cst.Integer):
            for operator in ("*", "//", "**", "+", "-", "/", "%"):
                yield site.replace(
                    site.binary(own, operator, TWO), base + 0.3 + (operator in "/%"), f"{operator} 2"
                )


@mutator(
    cst.BaseExpression,
    Example("def f(a, b):\n    c = b[0]\n    return a", "def f(a, b):\n    c = b[0]\n    return a + b[0]"),
    tier=2,
)
def add_term(site: Site, node: cst.BaseExpression) -> Iterator[Proposal]:
    """A missing term."""
    if _is_arithmetic(site) and not _is_term(site) and not isinstance(node, cst.Integer):
        constants = [
            material.Piece(codes.number(n), "int", 0.5) for n in material.numbers(site.source) if n > 2
        ]
        for code, _, cost in material.of_kind(material.expressions(site)[:12], kinds.NUMBERS) + constants[:5]:
            for operator, extra in (("+", 0.0), ("-", 0.0), ("*", 0.8), ("%", 1.0), ("//", 1.4)):
                yield site.replace(site.binary(site.code, operator, code), 7.8 + cost + extra, operator)


@mutator(
    (cst.BinaryOperation, cst.Call),
    Example("x = a // b + 1", "x = (a + b - 1) // b"),
    Example("x = int(a / b)", "x = (a + b - 1) // b"),
    Example("x = int(a / b)", "x = a // b"),
    Example("x = round(a)", "x = int(a + 0.5)"),
)
def mend_rounding(site: Site, node: cst.BinaryOperation | cst.Call) -> Iterator[Proposal]:
    """Rounding in the wrong direction."""
    source, quotient = site.source, site
    if isinstance(node, cst.BinaryOperation) and symbol(node.operator) == "+":
        sides = [source[node.left], source[node.right]]
        quotient = sides[sides[0].text == "1"] if "1" in (sides[0].text, sides[1].text) else site
    inner = quotient.node
    if (
        isinstance(inner, cst.Call)
        and kinds.callee(inner) in ("int", "round", "floor")
        and len(inner.args) == 1
    ):
        argument = source[inner.args[0].value]
        if quotient is site:
            yield site.replace(
                codes.call("int", site.binary(argument.code, "+", codes.number(0.5))), 5.5, "half up"
            )
        inner = argument.node
    if isinstance(inner, cst.BinaryOperation) and symbol(inner.operator) in ("/", "//"):
        top, bottom = source[inner.left].code, source[inner.right].code
        raised = site.binary(site.binary(top, "+", bottom), "-", ONE)
        if bottom.text.isdigit():
            raised = site.binary(top, "+", codes.number(int(bottom.text) - 1))
        yield site.replace(site.binary(raised, "//", bottom), 4.6, "up")
        yield site.replace(site.binary(top, "//", bottom), 4.8, "down")
        half = (
            codes.number(int(bottom.text) // 2) if bottom.text.isdigit() else site.binary(bottom, "//", TWO)
        )
        yield site.replace(site.binary(site.binary(top, "+", half), "//", bottom), 6.5, "nearest")
