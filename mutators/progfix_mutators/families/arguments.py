"""Arguments in the wrong order, missing or extra."""

from __future__ import annotations

import itertools
from collections.abc import Iterator

import libcst as cst

from progfix_mutators import code as codes
from progfix_mutators import kinds, material
from progfix_mutators.code import Code
from progfix_mutators.edit import Facts
from progfix_mutators.families.operands import without
from progfix_mutators.registry import Example, mutator
from progfix_mutators.site import Proposal, Site

UNARY = frozenset(
    "len abs sorted list set tuple str float bool ord chr bin reversed any all append add input".split()
)
SYMMETRIC = frozenset({"min", "max", "gcd"})
ORDERING = frozenset({"sorted", "sort", "min", "max"})


def appended(site: Site, node: cst.Call, text: str, cost: float, tag: str = "") -> Proposal:
    """The call with one more argument, after the others of its sort."""
    source = site.source
    before = [
        each for each in node.args if "=" in text.partition("(")[0] or not (each.keyword or each.star == "**")
    ]
    if not before:
        at = source.text.index("(", source[node.func].outer[1]) + 1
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
        for one, other in itertools.combinations(values[:6], 2):
            yield site.exchange(one, other, 3.4 + len(values) / 5 + kinds.distance(one.kind, other.kind) / 3)
    if isinstance(node.func, cst.Attribute) and len(values) == 1:
        yield site.exchange(site.source[node.func.value], values[0], 5.5, "receiver")


@mutator(cst.Call, Example("range(1, n)", "range(n)"), Example("sorted(a, reverse=True)", "sorted(a)"))
def drop_argument(site: Site, node: cst.Call) -> Iterator[Proposal]:
    """An argument too many."""
    arguments = [site.source[each] for each in node.args]
    for index in range(len(arguments) if len(arguments) > 1 else 0):
        start, end = without(arguments, index)
        if index == len(arguments) - 1:
            start, end = (site.source[node.args[i].value].outer[1] for i in (-2, -1))
        yield site.splice(start, end, "", 3.8 if index == 0 and kinds.callee(node) == "range" else 4.4)
    if (len(arguments) == 1 and isinstance(node.func, cst.Attribute)) or kinds.callee(node) == "print":
        yield site.replace(Code(f"{site.source[node.func].text}()"), 5.2, "all")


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
    options: list[tuple[str, float]] = []
    if name in ORDERING and len(plain) <= 1:
        whole = source[node.func.value] if isinstance(node.func, cst.Attribute) else next(iter(plain), site)
        item = kinds.head(kinds.element(whole.kind))
        keys = [("lambda x: x[1]", 4.8), ("lambda x: x[0]", 6.0)] if item in ("tuple", "list", "") else []
        keys += (
            [("len", 5.4)] if item in kinds.CONTAINERS else [("abs", 6.0)] if item in kinds.NUMBERS else []
        )
        keys += [("str.lower", 6.4), ("int", 6.8)] if item == "str" else []
        options += [(f"key={key}", cost) for key, cost in keys if "key" not in given]
        if name.startswith("sort") and "reverse" not in given:
            options += [(f"{key}, reverse=True", cost + 1.6) for key, cost in options] + [
                ("reverse=True", 3.8)
            ]
        elif not name.startswith("sort") and "default" not in given:
            options += [("default=0", 5.5), ("default=None", 6.0)]
    elif name == "print":
        options += [
            (f"{key}={source.quoted(text)}", 5.2)
            for key, text in (("end", ""), ("end", " "), ("sep", ""))
            if key not in given
        ]
        if len(plain) == 1 and not node.args[0].star and plain[0].kind not in kinds.NUMBERS:
            yield site.splice(plain[0].outer[0], plain[0].outer[0], "*", 3.8, "star")
    elif name == "range" and len(plain) in (1, 2) and not any(each.star for each in node.args):
        yield from _ranges(site, plain)
    elif (name, len(node.args)) in (
        ("enumerate", 1),
        ("pop", 0),
        ("get", 1),
        ("pop", 1),
        ("round", 1),
        ("int", 1),
    ):
        usual = {"enumerate": ["1"], "pop": ["None"] if node.args else ["0"], "get": ["0"], "int": ["2"]}
        options += [(text, 4.4 + 2 * (name == "int")) for text in usual.get(name, ["1", "2", "3"])]
    for text, cost in options:
        yield appended(site, node, text, cost, f"{name} {text.partition('=')[0]}")
    for argument in node.args:
        if argument.star == "*":
            yield site.splice(source[argument].inner[0], source[argument.value].outer[0], "", 5.0, "unstar")


def _ranges(site: Site, bounds: list[Site]) -> Iterator[Proposal]:
    start, stop = (Code("0") if len(bounds) == 1 else bounds[0].code), bounds[-1].code

    def shifted(code: Code, step: int) -> Code:
        if code.text.isdigit():
            return codes.number(int(code.text) + step)
        undone = code.text.removesuffix("1").rstrip()
        if code.level == codes.SUM and undone.endswith("-" if step > 0 else "+"):
            return codes.parsed(undone[:-1].rstrip()) or code
        return site.binary(code, "+" if step > 0 else "-", Code("1"))

    if len(bounds) == 1:
        yield site.replace(codes.call("range", Code("1"), stop), 3.8, "from 1")
        for code, _, cost in material.of_kind(material.variables(site)[:6], {"int"}):
            if code.text != stop.text:
                yield site.replace(codes.call("range", code, stop), 5.6 + cost, "from")
                yield site.replace(codes.call("range", shifted(code, 1), stop), 5.6 + cost, "from")
    elif start.text == "1":
        yield site.replace(codes.call("range", shifted(stop, -1)), 5.0, "shift")
    yield site.replace(codes.call("range", shifted(start, 1), shifted(stop, 1)), 4.6, "shift")
    yield site.replace(
        codes.call("range", shifted(stop, -1), shifted(start, -1), Code("-1")), 5.4, "backwards"
    )
    yield site.replace(codes.call("range", start, stop, Code("2")), 6.2, "step")
    if len(bounds) == 2:
        yield site.replace(codes.call("range", start, stop, Code("-1")), 5.4, "step")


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
    signature = source.outline.functions.get(name) or source.outline.methods.get(name)
    if signature:
        given = [each.keyword for each in node.args if each.keyword]
        for keyword, other in itertools.product(given, signature.parameters):
            if other not in (each.value for each in given):
                yield site.splice(
                    *source.span(keyword), other, 6.0 - 2 * material.likeness(keyword.value, other), "keyword"
                )
    if (signature and len(node.args) >= len(signature.parameters)) or (name in UNARY and node.args):
        return
    base = (
        4.6 if site.line in source.raising and signature else 5.8 if signature or name in SYMMETRIC else 7.0
    )
    extras = [(piece.code.text, piece.cost) for piece in material.variables(site)[:10]]
    extras += [(text, 0.8) for text in ("0", "1", "-1", "None", "True", source.quoted(" "))]
    for text, cost in extras:
        yield appended(site, node, text, base + cost, "last")
        if (
            node.args
            and not node.args[0].keyword
            and (signature or name == "insert")
            and site.line in source.raising
        ):
            at = source[node.args[0]].inner[0]
            yield site.splice(at, at, f"{text}, ", base + cost + 0.5, "first")
