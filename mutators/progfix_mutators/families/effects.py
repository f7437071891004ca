"""A result that is thrown away, or taken from a call that gives none."""

from __future__ import annotations

from collections.abc import Iterator

import libcst as cst

from progfix_mutators import blocks, ingredients, kinds
from progfix_mutators import expressions as codes
from progfix_mutators.costs import tags
from progfix_mutators.edit import Facts, Proposal
from progfix_mutators.expressions import Code, symbol
from progfix_mutators.registry import Example, mutator
from progfix_mutators.site import Site
from progfix_mutators.source import CONSTANTS


@mutator(
    cst.Expr,
    Example("def f(a):\n    g(a)", "def f(a):\n    return g(a)"),
    Example("def f(a):\n    print(a)", "def f(a):\n    return a"),
    Example("a = 1\nsorted(a)", "a = 1\na = sorted(a)"),
    Example("k = 1\nk - 1", "k = 1\nk -= 1"),
    Example("k == 1", "k = 1"),
)
def keep_result(site: Site, node: cst.Expr) -> Iterator[Proposal]:
    """A result that is computed and dropped."""
    if not site.children or isinstance(node.value, cst.Yield | cst.Ellipsis):
        return
    source, value, inner, start = site.source, site.children[0], node.value, site.inner[0]
    if site.function and isinstance(inner, cst.Call) and kinds.callee(inner) == "print":
        if len(inner.args) == 1 and not inner.args[0].star:
            yield Proposal(
                *site.inner, f"return {source[inner.args[0].value].code.at(codes.TUPLE)}", tag="print"
            )
    if value.kind == "None":
        return
    if site.function:
        yield Proposal(start, start, "return ", tag="return")
    if isinstance(inner, cst.Comparison | cst.BinaryOperation) and value.outer == value.inner:
        if (
            isinstance(inner.left, cst.Name | cst.Subscript | cst.Attribute)
            and value.children[0].text not in CONSTANTS
        ):
            if isinstance(inner, cst.BinaryOperation):
                yield Proposal(*source.span(inner.operator), f"{symbol(inner.operator)}=", tag="augment")
            elif len(inner.comparisons) == 1:
                yield Proposal(*source.span(inner.comparisons[0].operator), "=", tag="assign")
    for code, _, cost in ingredients.nearby(site):
        price = (0, "store") if code.text in value.parts else (cost, "elsewhere")
        yield Proposal(start, start, f"{code.text} = ", *price)


@mutator(
    (cst.Assign, cst.Return),
    Example("a = a.append(1)", "a.append(1)"),
    Example("def f(a):\n    return a.sort(key=g)", "def f(a):\n    return sorted(a, key=g)"),
    Example("def f(a):\n    return a.append(1)", "def f(a):\n    a.append(1)\n    return a"),
    Example("b = a.reverse()", "b = a[::-1]"),
)
def mend_in_place_call(site: Site, node: cst.Assign | cst.Return) -> Iterator[Proposal]:
    """The result of a method that works in place, and returns None."""
    call, source = node.value, site.source
    if not (
        isinstance(call, cst.Call) and isinstance(call.func, cst.Attribute) and source[call].kind == "None"
    ):
        return
    value, receiver = source[call], source[call.func.value]
    if kinds.callee(call) == "sort":
        given = [Code(source.text[source[each].inner[0] : source[each.value].outer[1]]) for each in call.args]
        yield value.replace(codes.call("sorted", receiver.code, *given), tag="copy")
    elif kinds.callee(call) == "reverse":
        yield value.replace(codes.suffixed(receiver.code, "[::-1]"), tag="copy")
    if isinstance(node, cst.Assign):
        same = source[node.targets[0].target].text == receiver.text
        yield Proposal(*site.inner, value.text, tag="same" if same else "other")
    if lines := blocks.lines_of(site):
        head = source.text[site.inner[0] : value.outer[0]]
        yield Proposal(
            *site.inner, f"{value.text}{source.newline}{lines.indent}{head}{receiver.text}", tag="then"
        )


@mutator(
    (cst.Assign, cst.AugAssign, cst.Return),
    Example("a = [1]\na = 2", "a = [1]\na.append(2)", Facts(kinds=[(1, "a", "list")])),
    Example("def f(a):\n    b = a + 1", "def f(a):\n    return a + 1"),
    Example("def f(a):\n    for x in a:\n        return x", "def f(a):\n    for x in a:\n        break"),
    Example("def f(a):\n    return", "def f(a):\n    return a"),
)
def swap_statement(site: Site, node: cst.Assign | cst.AugAssign | cst.Return) -> Iterator[Proposal]:
    """The wrong sort of statement."""
    source = site.source
    if isinstance(node, cst.Return):
        for word in ("break", "continue") if site.loops else ():
            yield Proposal(*site.inner, word, tag=word)
        for code, _, cost in ingredients.results(site) if not node.value else ():
            yield Proposal(*site.inner, f"return {code.text}", cost, "value")
        return
    value = source[node.value]
    target = source[node.targets[0].target if isinstance(node, cst.Assign) else node.target]
    seen = set(map(kinds.head, source.kinds_seen(target.text)))
    if "list" in seen and target.scope.bound.get(target.text, 0) < site.inner[1]:
        call = codes.call(f"{target.text}.append", value.code)
        yield Proposal(*site.inner, call.text, tag=tags("append", clash=site.raised or len(seen) > 1))
    if site.function and isinstance(node, cst.Assign) and (lines := blocks.lines_of(site)) and lines.is_last:
        yield Proposal(site.inner[0], value.outer[0], "return ", tag="return")
