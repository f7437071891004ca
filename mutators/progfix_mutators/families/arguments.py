"""Arguments in the wrong order, missing or extra."""

from __future__ import annotations

import itertools
from collections.abc import Iterator

import libcst as cst

from progfix_mutators import expressions as codes
from progfix_mutators import ingredients, kinds
from progfix_mutators.costs import RATES, tags
from progfix_mutators.edit import Facts, Proposal
from progfix_mutators.expressions import ONE, TWO, ZERO, Code, symbol
from progfix_mutators.families.operands import without
from progfix_mutators.registry import Example, mutator
from progfix_mutators.site import Site

UNARY = frozenset(
    "len abs sorted list set tuple str float bool ord chr bin reversed any all append add input".split()
)
SYMMETRIC = frozenset({"min", "max", "gcd"})
ORDERING = frozenset({"sorted", "sort", "min", "max"})
# By a built-in and the number of its plain arguments: the next one that people most often leave out.
USUAL = {
    ("enumerate", 1): "1", ("pop", 0): "0", ("pop", 1): "None", ("get", 1): "0", ("round", 1): "1 2 3",
    ("int", 1): "2",
}  # fmt: skip
# By the type of the items: what they are often ordered by.
KEYS: dict[str, tuple[str, ...]] = {"": ("lambda x: x[1]", "lambda x: x[0]")}
KEYS |= dict.fromkeys(kinds.CONTAINERS, ("len",)) | dict.fromkeys(kinds.NUMBERS, ("abs",))
KEYS |= dict.fromkeys(("tuple", "list"), (*KEYS[""], "len")) | {"str": ("len", "str.lower", "int")}


def appended(
    site: Site, node: cst.Call, text: str, cost: float = 0.0, tag: str = "", name: str = ""
) -> Proposal:
    """The call with one more argument, after the others of its sort. `name` is its keyword."""
    source, late = site.source, bool(name) or text.startswith("**")
    text = f"{name}={text}" if name else text
    before = [each for each in node.args if late or not (each.keyword or each.star == "**")]
    if name and before and before[-1].star == "**":
        before.pop()
    if not before:
        at = source.span(node.whitespace_before_args)[0]
        return site.splice(at, at, text + ", " * bool(node.args), cost, tag)
    last = source[before[-1].value]
    if last.code.level == codes.BARE and last.outer == last.inner:
        return site.splice(*last.outer, f"({last.text}), {text}", cost, tag)
    return site.splice(last.outer[1], last.outer[1], f", {text}", cost, tag)


@mutator(
    cst.Call, Example("f(a, b)", "f(b, a)"), Example("a.index(b)", "b.index(a)"), Example("max(a, b)", None)
)
def swap_arguments(site: Site, node: cst.Call) -> Iterator[Proposal]:
    """Arguments in the wrong order."""
    values = [site.source[each.value] for each in node.args if not each.star]
    if kinds.callee(node) not in SYMMETRIC or kinds.callee(node) in site.source.outline.functions:
        for one, other in itertools.combinations(values[: ingredients.PAIRED], 2):
            unlike = kinds.distance(one.kind, other.kind) / kinds.UNLIKE
            yield site.exchange(one, other, unlike, tags("pair", several=len(values) > 2))
    if isinstance(node.func, cst.Attribute) and len(values) == 1:
        yield site.exchange(site.source[node.func.value], values[0], tag="receiver")


@mutator(cst.Call, Example("range(1, n)", "range(n)"), Example("sorted(a, reverse=True)", "sorted(a)"))
def drop_argument(site: Site, node: cst.Call) -> Iterator[Proposal]:
    """An argument too many."""
    arguments, name = [site.source[each] for each in node.args], kinds.callee(node)
    for index in range(len(arguments) if len(arguments) > 1 else 0):
        start, end = without(arguments, index)
        if index == len(arguments) - 1:
            start, end = (site.source[node.args[i].value].outer[1] for i in (-2, -1))
        tag = tags("one", start=(name, index) == ("range", 0), keyword=node.args[index].keyword)
        yield site.splice(start, end, "", tag=tag)
    if (len(arguments) == 1 and isinstance(node.func, cst.Attribute)) or name == "print":
        yield site.replace(Code(f"{site.source[node.func].text}()"), tag="all")


@mutator(
    cst.Call,
    Example("x = sorted(a)", "x = sorted(a, reverse=True)"),
    Example("x = max(a)", "x = max(a, key=lambda x: x[1])", Facts(kinds=[(1, "a", "list[tuple[int]]")])),
    Example("print(a)", "print(*a)"),
    Example("x = range(n)", "x = range(1, n + 1)"),
    Example("x = range(n)", "x = range(n - 1, -1, -1)"),
)
def add_usual_argument(site: Site, node: cst.Call) -> Iterator[Proposal]:
    """A missing argument of a built-in."""
    source, name = site.source, kinds.callee(node)
    given = {each.keyword.value for each in node.args if each.keyword}
    plain = [source[each.value] for each in node.args if not each.keyword]
    options: list[tuple[str, str, str]] = []  # a keyword, its value and a tag
    if name in ORDERING and len(plain) <= 1:
        whole = source[node.func.value] if isinstance(node.func, cst.Attribute) else next(iter(plain), site)
        options += [
            ("key", key, f"{key},{name} key") for key in KEYS.get(kinds.head(kinds.element(whole.kind)), ())
        ]
        if name in ("min", "max"):
            options += [("default", value, f"default {value}") for value in ("0", "None")]
        elif "reverse" not in given:
            options += [("key", f"{key}, reverse=True", f"{tag},also reverse") for _, key, tag in options]
            options.append(("reverse", "True", "reverse"))
    elif name == "print":
        options += [
            (key, source.quoted(text), f"print {key}")
            for key, text in (("end", ""), ("end", " "), ("sep", ""))
        ]
        if len(plain) == 1 and not node.args[0].star and plain[0].kind not in kinds.NUMBERS:
            yield site.splice(plain[0].outer[0], plain[0].outer[0], "*", tag="star")
    elif name == "range" and len(plain) in (1, 2) and not any(each.star for each in node.args):
        yield from _ranges(site, plain)
    options += [("", text, f"usual,{name} {text}") for text in USUAL.get((name, len(node.args)), "").split()]
    for keyword, text, tag in options:
        if keyword not in given:
            yield appended(site, node, text, tag=tag, name=keyword)
    for argument in node.args:
        if argument.star == "*":
            yield site.splice(source[argument].inner[0], source[argument.value].outer[0], "", tag="unstar")


def _shifted(bound: Site, step: int) -> Code:
    node, (operator, inverse) = bound.node, ("+", "-") if step > 0 else ("-", "+")
    if isinstance(node, cst.Integer):
        return codes.number(node.evaluated_value + step)
    if isinstance(node, cst.BinaryOperation) and (symbol(node.operator), bound.children[1].text) == (
        inverse,
        "1",
    ):
        return bound.children[0].code
    return bound.binary(bound.code, operator, ONE)


def _ranges(site: Site, bounds: list[Site]) -> Iterator[Proposal]:
    def proposal(tag: str, *arguments: Code, cost: float = 0.0) -> Proposal:
        return site.replace(codes.call("range", *arguments), cost, tag)

    last, stop, back = bounds[-1], bounds[-1].code, codes.number(-1)
    if len(bounds) == 1:
        start, before, after = ZERO, back, ONE
        yield proposal("from 1", ONE, stop)
        for code, _, cost in ingredients.nearby(site, {"int"}):
            for first in (code, site.binary(code, "+", ONE)) if code.text != stop.text else ():
                yield proposal("from", first, stop, cost=cost)
    else:
        start, before, after = bounds[0].code, _shifted(bounds[0], -1), _shifted(bounds[0], 1)
        yield proposal("step -1", start, stop, back)
        if start.text == "1":
            yield proposal("shift,down", _shifted(last, -1))
    yield proposal("shift", after, _shifted(last, 1))
    yield proposal("backwards", _shifted(last, -1), before, back)
    yield proposal("step 2", start, stop, TWO)


@mutator(
    cst.Call,
    Example("def f(a):\n    return g(1)", "def f(a):\n    return g(1, a)"),
    Example("x = g(k=1)", "x = g(0, k=1)"),
    Example("def g(a, b=0): pass\ng(a=1)", "def g(a, b=0): pass\ng(b=1)"),
    tier=1,
)
def add_argument(site: Site, node: cst.Call) -> Iterator[Proposal]:
    """A missing or misnamed argument."""
    source, name = site.source, kinds.callee(node)
    signature = source.outline.signature(name)
    given = [each.keyword for each in node.args if each.keyword]
    for keyword, other in itertools.product(given, signature.names if signature else ()):
        if other not in (each.value for each in given):
            yield site.respell(
                keyword, other, RATES["like keyword"] * ingredients.likeness(keyword.value, other), "keyword"
            )
    if (signature and len(node.args) >= len(signature.names)) or (name in UNARY and node.args):
        return
    how = tags(room=signature or name in SYMMETRIC, refused=signature and site.raised)
    extras = [(code.text, cost, how) for code, _, cost in ingredients.nearby(site)]
    extras += [
        (text, 0, f"{how},constant,{text}") for text in ("0", "1", "-1", "None", "True", source.quoted(" "))
    ]
    for text, cost, tag in extras:
        yield appended(site, node, text, cost, f"last,{tag}")
        if node.args and not node.args[0].keyword and site.raised:
            at = source[node.args[0]].inner[0]
            yield site.splice(at, at, f"{text}, ", cost, f"first,{tag}")
