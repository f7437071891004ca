"""Arguments in the wrong order, missing or extra."""

import itertools
from collections.abc import Iterator

import libcst as cst

from progfix_mutators import Example, Facts, Proposal, Site, ingredients, kinds, mutator
from progfix_mutators import expressions as codes
from progfix_mutators.code.precedence import BARE
from progfix_mutators.costs import tags
from progfix_mutators.expressions import ONE, Code, symbol
from progfix_mutators.families.operands import without

SYMMETRIC = frozenset({"min", "max", "gcd"})
ORDERING = frozenset({"sorted", "sort", "min", "max"})
# By the type of the items: what they are often ordered by.
KEYS: dict[str, tuple[str, ...]] = {"": ("lambda x: x[1]", "lambda x: x[0]")}
KEYS |= dict.fromkeys(kinds.CONTAINERS, ("len",)) | dict.fromkeys(kinds.NUMBERS, ("abs",))
KEYS |= dict.fromkeys(("tuple", "list"), (*KEYS[""], "len")) | {"str": ("len", "str.lower", "int")}


def _appended(site: Site, node: cst.Call, text: str, tag: str, cost: float = 0.0) -> Proposal:
    if not node.args:
        return site.splice(site.inner[1] - 1, site.inner[1] - 1, text, cost, tag)
    last = site.source[node.args[-1].value]
    if last.code.level == BARE and last.outer == last.inner:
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
    Example("x = range(n)", "x = range(1, n + 1)"),
    Example("x = range(n)", "x = range(n - 1, -1, -1)"),
)
def add_usual_argument(site: Site, node: cst.Call) -> Iterator[Proposal]:
    """A missing argument of a built-in."""
    source, name = site.source, kinds.callee(node)
    given = {each.keyword.value for each in node.args if each.keyword}
    plain = [source[each.value] for each in node.args if not each.keyword]
    if any(each.star for each in node.args):
        return
    if name in ORDERING and len(plain) <= 1:
        whole = source[node.func.value] if isinstance(node.func, cst.Attribute) else next(iter(plain), site)
        reverses = name in ("sorted", "sort") and "reverse" not in given
        if reverses:
            yield _appended(site, node, "reverse=True", "reverse")
        for key in KEYS.get(kinds.head(kinds.element(whole.kind)), ()) if "key" not in given else ():
            yield _appended(site, node, f"key={key}", tags(key, f"{name} key"))
            if reverses:
                yield _appended(site, node, f"key={key}, reverse=True", tags(key, "also reverse"))
    elif name == "range" and len(plain) in (1, 2):
        for tag, bounds in _ranges(plain):
            yield site.replace(codes.call("range", *bounds), tag=tag)


def _shifted(bound: Site, step: int) -> Code:
    node, (operator, inverse) = bound.node, ("+", "-") if step > 0 else ("-", "+")
    if isinstance(node, cst.Integer):
        return codes.number(node.evaluated_value + step)
    if isinstance(node, cst.BinaryOperation) and symbol(node.operator) == inverse:
        if bound.children[1].text == "1":
            return bound.children[0].code
    return bound.binary(bound.code, operator, ONE)


def _ranges(bounds: list[Site]) -> Iterator[tuple[str, list[Code]]]:
    stop, back = bounds[-1], codes.number(-1)
    before, after = (_shifted(bounds[0], step) for step in (-1, 1)) if len(bounds) == 2 else (back, ONE)
    if len(bounds) == 1:
        yield "from 1", [ONE, stop.code]
    elif bounds[0].text == "1":
        yield "shift,down", [_shifted(stop, -1)]
    yield "shift", [after, _shifted(stop, 1)]
    yield "backwards", [_shifted(stop, -1), before, back]
