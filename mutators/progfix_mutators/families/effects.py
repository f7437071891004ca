"""A result that is thrown away, or taken from a call that gives none."""

from collections.abc import Iterator

import libcst as cst

from progfix_mutators import Example, Proposal, Site, kinds, mutator
from progfix_mutators import expressions as codes
from progfix_mutators.code.precedence import TUPLE
from progfix_mutators.expressions import Code, symbol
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
    match inner:
        case cst.Call(cst.Name("print"), [cst.Arg(shown, star="")]) if site.function:
            yield Proposal(*site.inner, f"return {source[shown].code.at(TUPLE)}", tag="print")
    if value.kind == "None":
        return
    if site.function:
        yield Proposal(start, start, "return ", tag="return")
    if value.outer == value.inner and value.children and value.children[0].text not in CONSTANTS:
        match inner:
            case cst.BinaryOperation(cst.Name() | cst.Subscript() | cst.Attribute(), operator):
                yield Proposal(*source.span(operator), f"{symbol(operator)}=", tag="augment")
            case cst.Comparison(cst.Name() | cst.Subscript() | cst.Attribute(), [only]):
                yield Proposal(*source.span(only.operator), "=", tag="assign")
    for name in dict.fromkeys(each.text for each in value.variables):
        yield Proposal(start, start, f"{name} = ", tag="store")


@mutator(
    (cst.Assign, cst.Return),
    Example("a = a.append(1)", "a.append(1)"),
    Example("def f(a):\n    return a.sort(key=g)", "def f(a):\n    return sorted(a, key=g)"),
    Example("b = a.reverse()", "b = a[::-1]"),
)
def mend_in_place_call(site: Site, node: cst.Assign | cst.Return) -> Iterator[Proposal]:
    """The result of a method that works in place, and returns None."""
    call, source = node.value, site.source
    if not isinstance(call, cst.Call) or not isinstance(call.func, cst.Attribute):
        return
    value, receiver = source[call], source[call.func.value]
    if kinds.callee(call) == "sort":
        given = [Code(source.text[source[each].inner[0] : source[each.value].outer[1]]) for each in call.args]
        yield value.replace(codes.call("sorted", receiver.code, *given), tag="copy")
    elif kinds.callee(call) == "reverse":
        yield value.replace(codes.suffixed(receiver.code, "[::-1]"), tag="copy")
    if isinstance(node, cst.Assign) and value.kind == "None":
        same = source[node.targets[0].target].text == receiver.text
        yield Proposal(*site.inner, value.text, tag="same" if same else "other")
