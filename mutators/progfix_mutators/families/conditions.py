"""Conditions that are inverted, too strict or too loose."""

from __future__ import annotations

import itertools
from collections.abc import Iterator

import libcst as cst

from progfix_mutators import constants, ingredients, predicates
from progfix_mutators import expressions as codes
from progfix_mutators.costs import tags
from progfix_mutators.edit import Proposal
from progfix_mutators.expressions import ZERO, Code, symbol
from progfix_mutators.ingredients import FEW, NEARBY, OFFERED, SHORT
from progfix_mutators.registry import Example, mutator
from progfix_mutators.site import Site
from progfix_mutators.source import CONSTANTS

CONDITIONS_TRIED = 60  # where each makes one edit; the rest relate far variables


def _is_whole_condition(site: Site) -> bool:
    parent = site.up.node
    if isinstance(parent, cst.BooleanOperation | cst.UnaryOperation) or not site.is_value:
        return False
    return site.is_test or (site.kind == "bool" and not isinstance(site.node, cst.Name))


@mutator(cst.BaseExpression, Example("if a:\n    f()", "if not a:\n    f()"), Example("x = a + 1", None))
def negate(site: Site, node: cst.BaseExpression) -> Iterator[Proposal]:
    """An inverted condition."""
    simple = isinstance(node, cst.Comparison) and len(node.comparisons) == 1  # flipping its operator does it
    inverted = isinstance(node, cst.UnaryOperation) or isinstance(site.up.node, cst.UnaryOperation)
    if (
        site.is_value
        and (site.is_test or site.kind == "bool")
        and not (simple or inverted or site.text in CONSTANTS)
    ):
        yield site.replace(codes.negated(site.code), tag=tags(value=not site.is_test))


@mutator(
    cst.Comparison,
    Example("x = a == 1 or 2", "x = a == 1 or a == 2"),
    Example("x = 0 < a < n", "x = a < n"),
    Example("x = a == []", "x = not a"),
    Example("x = a != ()", "x = len(a) > 0"),
)
def restate_comparison(site: Site, node: cst.Comparison) -> Iterator[Proposal]:
    """A comparison that does not say what was meant."""
    source, left, target = site.source, site.source[node.left], node.comparisons[0]
    right, operator = source[target.comparator], symbol(target.operator)
    if len(node.comparisons) == 2:
        yield site.splice(left.outer[0], right.outer[0], "", tag="shorten")
        yield site.splice(right.outer[1], source[node.comparisons[1].comparator].outer[1], "", tag="shorten")
        return
    empty = right.code.text in ("[]", "()", "{}", "''", '""')
    if (empty or right.text in ("None", "0")) and operator in ("==", "!=", "is", "is not"):
        tag = "empty" if empty else "falsy"
        if operator in ("==", "is"):
            yield site.replace(codes.negated(left.code), tag=tag)
        elif site.is_test:
            yield site.replace(left.code, tag=tag)
        elif empty:
            yield site.replace(site.binary(codes.call("len", left.code), ">", ZERO), tag=tag)
    if isinstance(site.up.node, cst.BooleanOperation) and site.field == "left":
        if (other := site.up.children[1]).kind != "bool":
            yield other.replace(site.binary(left.code, operator, other.code), tag="repeat")


def _extensions(site: Site, pieces: list[ingredients.Piece]) -> Iterator[Proposal]:
    for code, _, cost in pieces:
        if code.text not in site.parts:
            for operator in ("and", "or"):
                if site.raised:  # what guards against an exception has to come first
                    yield site.replace(site.binary(code, operator, site.code), cost, "first")
                else:
                    yield site.replace(site.binary(site.code, operator, code), cost, operator)
            yield site.replace(code, cost + ingredients.bulk(site), "instead")


@mutator(
    cst.BaseExpression,
    Example("def f(a, n):\n    if n < 0:\n        g()", "def f(a, n):\n    if n < 0 or not a:\n        g()"),
    Example("def f(a):\n    while True:\n        g()", "def f(a):\n    while a:\n        g()"),
    Example("def f(n):\n    return True", "def f(n):\n    return n == 0"),
    tier=1,
)
def extend_condition(site: Site, node: cst.BaseExpression) -> Iterator[Proposal]:
    """A condition that is too strict or too loose."""
    if site.text in ("True", "False") and site.is_value:
        for code, _, cost in predicates.conditions(site)[:CONDITIONS_TRIED]:
            yield site.replace(code, cost, "constant")
    elif _is_whole_condition(site):
        yield from _extensions(site, predicates.conditions(site)[:OFFERED])


@mutator(
    cst.BaseExpression,
    Example(
        "def f(a, b, c):\n    if a:\n        g(b, c)",
        "def f(a, b, c):\n    if a and b >= c:\n        g(b, c)",
    ),
    tier=2,
)
def extend_condition_further(site: Site, node: cst.BaseExpression) -> Iterator[Proposal]:
    """A condition that is too strict or too loose."""
    if _is_whole_condition(site) and site.text not in CONSTANTS:
        yield from _extensions(site, predicates.conditions(site)[OFFERED:])


@mutator(
    (cst.Comparison, cst.Call),
    Example("def f(a, b):\n    return a < 0", "def f(a, b):\n    return a < 0 or b < 0"),
    Example("def f(a, b, c):\n    return a + b == c", "def f(a, b, c):\n    return a + b == c or a + c == b"),
    Example("def f(i):\n    return i % 3 != 0", "def f(i):\n    return i % 3 != 0 and i % 4 != 0"),
    tier=1,
)
def add_parallel_condition(site: Site, node: cst.Comparison | cst.Call) -> Iterator[Proposal]:
    """One of several like conditions left out."""
    if site.kind != "bool" or not site.is_value or site.multiline or len(site.text) > 2 * SHORT:
        return
    parent = site.up.node
    joins = [symbol(parent.operator)] if isinstance(parent, cst.BooleanOperation) else ["and", "or"]
    for (text, cost, tag), operator in itertools.product(_parallels(site), joins):
        if text not in site.up.parts if len(joins) == 1 else text != site.text:
            joined = site.binary(site.code, operator, Code(text, site.code.level))
            yield site.replace(joined, cost, tags(tag, alone=len(joins) > 1))


def _parallels(site: Site) -> Iterator[tuple[str, float, str]]:
    source, mentions = site.source, ingredients.names_in(site)
    for old, new, cost in ingredients.renamings(site):
        swap = {old: new, new: old}
        yield site.rewritten((each, swap[each.text]) for each in mentions if each.text in swap), cost, "name"
    for literal in site.find(cst.Integer, cst.SimpleString)[:FEW]:
        if isinstance(literal.node, cst.Integer):
            value = literal.node.evaluated_value
            others = list(map(str, (value + 1, value - 1, value + 2, *constants.numbers(source)[:FEW])))
        else:
            own = constants.string_value(literal) or ""
            texts = (own.swapcase(), *constants.strings(source)[:FEW], *constants.words(source)[:NEARBY])
            others = list(map(source.quoted, texts))
        yield from ((site.rewritten([(literal, other)]), 0, "literal") for other in dict.fromkeys(others))


@mutator(
    (cst.ListComp, cst.GeneratorExp, cst.SetComp, cst.DictComp),
    Example("x = [i for i in a if i]", "x = [i for i in a]"),
    Example("x = [i for i in a]", "x = [i for i in a if i > 0]"),
    tier=1,
)
def change_filter(
    site: Site, node: cst.ListComp | cst.GeneratorExp | cst.SetComp | cst.DictComp
) -> Iterator[Proposal]:
    """A comprehension's filter, missing or extra."""
    end = site.source[node.for_in.iter].outer[1]
    for clause in node.for_in.ifs:
        start, end = end, site.source[clause.test].outer[1]
        yield site.splice(start, end, "", tag="drop")
    if not node.for_in.ifs and not node.for_in.inner_for_in:
        own = {each.text for each in ingredients.names_in(site.source[node.for_in.target])}
        for code, _, cost in predicates.conditions(site.children[0])[:CONDITIONS_TRIED]:
            if own & code.names:
                yield site.splice(end, end, f" if {code.text}", cost, "add")


@mutator(
    cst.BaseExpression,
    Example("x = a if c else b", "x = a"),
    Example("def f(a):\n    n = a[0]", "def f(a):\n    n = a[0] if a else 0"),
    tier=1,
)
def change_choice(site: Site, node: cst.BaseExpression) -> Iterator[Proposal]:
    """A conditional expression, missing or extra."""
    if isinstance(node, cst.IfExp):
        yield from (site.replace(site.source[arm].code, tag="drop") for arm in (node.body, node.orelse))
    elif isinstance(site.up.node, cst.Assign | cst.Return) and site.is_value and not site.multiline:
        indexed = [each.children[0] for each in site.find(cst.Subscript)]
        tests = dict.fromkeys(
            each.code for each in (*indexed, *ingredients.names_in(site)) if each.scope is site.scope
        )
        tag = tags("add", raising=site.raised)
        for test in list(tests)[:FEW]:
            yield from (
                site.replace(codes.choice(site.code, test, each), tag=tag)
                for each in ingredients.empties(site)
            )
            for code, _, cost in ingredients.results(site)[:FEW] if site.raised else ():
                yield site.replace(codes.choice(site.code, test, code), max(cost, 0), f"{tag},result")
