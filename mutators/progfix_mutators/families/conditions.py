"""Conditions that are inverted, too strict or too loose."""

from __future__ import annotations

import itertools
from collections.abc import Iterator

import libcst as cst

from progfix_mutators import code as codes
from progfix_mutators import kinds, material
from progfix_mutators.code import Code
from progfix_mutators.registry import Example, mutator
from progfix_mutators.site import Proposal, Site

LIKELIEST = 24  # of a site's conditions; the rest wait for the last tier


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
    if site.is_value and (site.is_test or site.kind == "bool") and not (simple or inverted):
        if site.text not in ("True", "False"):
            yield site.replace(codes.negated(site.code), 3.4 if site.is_test else 4.2)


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
    right, operator = source[target.comparator], codes.symbol(target.operator)
    if len(node.comparisons) == 2:
        last = source[node.comparisons[1].comparator]
        yield site.splice(left.outer[0], right.outer[0], "", 5.0, "shorten")
        yield site.splice(right.outer[1], last.outer[1], "", 5.0, "shorten")
        return
    if right.code.text in ("[]", "()", "{}", "''", '""', "None", "0") and operator in (
        "==",
        "!=",
        "is",
        "is not",
    ):
        cost = 3.2 if right.text not in ("None", "0") else 5.2
        if operator in ("==", "is"):
            yield site.replace(codes.negated(left.code), cost, "empty")
        elif site.is_test:
            yield site.replace(left.code, cost, "empty")
        elif cost < 5:
            yield site.replace(site.binary(codes.call("len", left.code), ">", Code("0")), cost, "empty")
    parent = site.up.node
    if (
        isinstance(parent, cst.BooleanOperation)
        and site.field == "left"
        and source[parent.right].kind != "bool"
    ):
        other = source[parent.right]
        yield other.replace(site.binary(left.code, operator, other.code), 3.2, "repeat")


def _extensions(site: Site, pieces: list[material.Piece]) -> Iterator[Proposal]:
    for code, _, cost in pieces:
        if code.text not in site.text:
            for operator in ("and", "or"):
                # What guards against an exception has to come first.
                if site.line in site.source.raising:
                    yield site.replace(
                        site.binary(code, operator, site.code), 5.2 + cost, f"first {operator}"
                    )
                else:
                    yield site.replace(site.binary(site.code, operator, code), 5.6 + cost, operator)
            yield site.replace(code, 6.0 + cost + min(len(site.text) / 15, 2), "instead")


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
        yield from (
            site.replace(code, 5.0 + cost, "constant") for code, _, cost in material.conditions(site)[:60]
        )
    elif _is_whole_condition(site):
        yield from _extensions(site, material.conditions(site)[:LIKELIEST])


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
    if _is_whole_condition(site) and site.text not in ("True", "False"):
        yield from _extensions(site, material.conditions(site)[LIKELIEST:])


@mutator(
    (cst.Comparison, cst.Call),
    Example("def f(a, b):\n    return a < 0", "def f(a, b):\n    return a < 0 or b < 0"),
    Example("def f(a, b, c):\n    return a + b == c", "def f(a, b, c):\n    return a + b == c or a + c == b"),
    Example("def f(i):\n    return i % 3 != 0", "def f(i):\n    return i % 3 != 0 and i % 4 == 0"),
    tier=1,
)
def add_parallel_condition(site: Site, node: cst.Comparison | cst.Call) -> Iterator[Proposal]:
    """One of several like conditions left out."""
    if site.kind != "bool" or not site.is_value or "\n" in site.text or len(site.text) > 60:
        return
    parent = site.up.node
    joins = [codes.symbol(parent.operator)] if isinstance(parent, cst.BooleanOperation) else ["and", "or"]
    whole = site.up if isinstance(parent, cst.BooleanOperation) else site
    for text, cost in _parallels(site):
        if text not in whole.text:
            for operator in joins:
                twin = Code(text, site.code.level)
                yield site.replace(
                    site.binary(site.code, operator, twin), 5.8 + cost + 0.5 * (len(joins) - 1)
                )


def _parallels(site: Site) -> Iterator[tuple[str, float]]:
    def rewritten(changes: list[tuple[Site, str]]) -> str:
        text, (start, _) = site.text, site.inner
        for each, new in sorted(changes, key=lambda change: change[0].inner, reverse=True):
            text = text[: each.inner[0] - start] + new + text[each.inner[1] - start :]
        return text

    mentions = material.names_in(site)
    kind_of = {each.text: each.kind for each in mentions}
    for old, (code, kind, cost) in itertools.product(kind_of, material.variables(site)[:8]):
        if code.text != old and kinds.distance(kind_of[old], kind) < 0.5:
            swap = {old: code.text, code.text: old}
            yield rewritten([(each, swap[each.text]) for each in mentions if each.text in swap]), cost
    literals = [each for each in site.descendants() if isinstance(each.node, cst.Integer | cst.SimpleString)]
    for literal in literals[:3]:
        if isinstance(literal.node, cst.Integer):
            value = literal.node.evaluated_value
            others = [
                str(n)
                for n in dict.fromkeys((value + 1, value - 1, value + 2, *material.numbers(site.source)[:4]))
            ]
        else:
            own = material.string_value(literal) or ""
            texts = (own.swapcase(), *material.strings(site.source)[:5], *material.words(site.source)[:8])
            others = [site.source.quoted(text) for text in dict.fromkeys(texts)]
        for other in others:
            text = rewritten([(literal, other)])
            yield text, 1.2
            if " != " in text or " == " in text:
                yield text.replace(" != ", "\0").replace(" == ", " != ").replace("\0", " == "), 1.8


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
    over = site.source[node.for_in.iter]
    end = over.outer[1]
    for clause in node.for_in.ifs:
        start, end = end, site.source[clause.test].outer[1]
        yield site.splice(start, end, "", 5.2, "drop")
    if not node.for_in.ifs and not node.for_in.inner_for_in:
        own = [each.text for each in material.names_in(site.source[node.for_in.target])]
        for code, _, cost in material.conditions(site.children[0])[:60]:
            if any(name in code.text.split() for name in own):
                yield site.splice(end, end, f" if {code.text}", 6.6 + cost, "add")


@mutator(
    cst.BaseExpression,
    Example("x = a if c else b", "x = a"),
    Example("def f(a):\n    n = a[0]", "def f(a):\n    n = a[0] if a else 0"),
    tier=1,
)
def change_choice(site: Site, node: cst.BaseExpression) -> Iterator[Proposal]:
    """A conditional expression, missing or extra."""
    source = site.source
    if isinstance(node, cst.IfExp):
        yield from (site.replace(source[arm].code, 5.6, "drop") for arm in (node.body, node.orelse))
    elif isinstance(site.up.node, cst.Assign | cst.Return) and site.is_value and "\n" not in site.text:
        indexed = [each.children[0] for each in site.descendants() if isinstance(each.node, cst.Subscript)]
        tests = dict.fromkeys(
            each.text for each in (*indexed, *material.names_in(site)) if each.scope is site.scope
        )
        defaults = [(text, 0.0) for text in ("0", "None", "[]", source.quoted(""))]
        defaults += [
            (code.text, 0.6 + cost)
            for code, _, cost in material.expressions(site)
            if code.text.startswith("len(")
        ]
        base = 5.8 if site.line in source.raising else 8.5
        for test, (default, cost) in itertools.product(list(tests)[:4], defaults):
            yield site.replace(
                Code(f"{site.code.at(codes.OR)} if {test} else {default}", codes.CHOICE), base + cost, "add"
            )
