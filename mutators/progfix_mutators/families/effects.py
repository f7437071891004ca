"""A result that is thrown away, or taken from a call that gives none."""

from __future__ import annotations

from collections.abc import Iterator

import libcst as cst

from progfix_mutators import blocks, kinds, material
from progfix_mutators import code as codes
from progfix_mutators.code import Code
from progfix_mutators.edit import Facts
from progfix_mutators.registry import Example, mutator
from progfix_mutators.site import Proposal, Site

MODULES = (
    "math re itertools functools collections heapq bisect string operator sys os json random copy "
    "statistics fractions decimal datetime hashlib typing"
).split()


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
    source, value, inner = site.source, site.children[0], node.value
    if site.function and isinstance(inner, cst.Call) and kinds.callee(inner) == "print":
        if len(inner.args) == 1 and not inner.args[0].star:
            yield Proposal(
                *site.inner, f"return {source[inner.args[0].value].code.at(codes.TUPLE)}", 3.4, "print"
            )
        return
    if value.kind == "None":
        return
    if site.function:
        yield Proposal(site.inner[0], site.inner[0], "return ", 3.8, "return")
    if isinstance(inner, cst.Comparison) and isinstance(inner.left, cst.Name | cst.Subscript | cst.Attribute):
        if len(inner.comparisons) == 1 and source[inner.left].text not in ("True", "False", "None"):
            yield Proposal(*source.span(inner.comparisons[0].operator), "=", 2.0, "assign")
    elif isinstance(inner, cst.BinaryOperation) and isinstance(
        inner.left, cst.Name | cst.Subscript | cst.Attribute
    ):
        if value.outer == value.inner:
            yield Proposal(*source.span(inner.operator), f"{codes.symbol(inner.operator)}=", 2.2, "augment")
    mentioned = {each.text for each in material.names_in(value)}
    for code, _, cost in material.variables(site)[:8]:
        yield Proposal(
            site.inner[0],
            site.inner[0],
            f"{code.text} = ",
            3.4 if code.text in mentioned else 6 + cost,
            "store",
        )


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
    if (
        not isinstance(call, cst.Call)
        or not isinstance(call.func, cst.Attribute)
        or source[call].kind != "None"
    ):
        return
    value, receiver = source[call], source[call.func.value]
    if kinds.callee(call) == "sort":
        yield value.replace(
            codes.call("sorted", receiver.code, *(Code(_argument(source[each])) for each in call.args)), 2.4
        )
    elif kinds.callee(call) == "reverse":
        yield value.replace(codes.suffixed(receiver.code, "[::-1]"), 2.4)
    head = source.text[site.inner[0] : value.outer[0]]
    if isinstance(node, cst.Assign):
        yield Proposal(
            *site.inner, value.text, 2.0 if head.partition("=")[0].strip() == receiver.text else 4.0
        )
    if lines := blocks.lines_of(site):
        yield Proposal(*site.inner, f"{value.text}{source.newline}{lines.indent}{head}{receiver.text}", 3.0)


def _argument(site: Site) -> str:
    return site.source.text[site.inner[0] : site.children[0].outer[1]]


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
            yield Proposal(*site.inner, word, 5.4, word)
        for code, _, cost in material.results(site) if not node.value else ():
            yield Proposal(*site.inner, f"return {code.text}", 3.0 + cost, "value")
        return
    value = source[node.value]
    target = source[node.targets[0].target if isinstance(node, cst.Assign) else node.target]
    earlier = {kinds.head(kind) for _, name, kind in source.facts.kinds if name == target.text}
    if "list" in earlier and target.scope.bound.get(target.text, 0) < site.inner[1]:
        cost = 2.8 if site.line in source.raising or len(earlier) > 1 else 4.8
        yield Proposal(*site.inner, codes.call(f"{target.text}.append", value.code).text, cost, "append")
    lines = blocks.lines_of(site)
    if site.function and isinstance(node, cst.Assign) and lines and lines is lines.siblings()[-1]:
        yield Proposal(site.inner[0], value.outer[0], "return ", 5.4, "return")


@mutator(
    cst.Name,
    Example("x = math.pi", "import math\nx = math.pi"),
    Example('"""Doc."""\nx = sqrt(2)', '"""Doc."""\nfrom math import sqrt\nx = sqrt(2)'),
    Example("import math\nx = sqrt(2)", "import math\nx = math.sqrt(2)"),
    Example("x = len(a)", None),
)
def add_import(site: Site, node: cst.Name) -> Iterator[Proposal]:
    """A missing import."""
    name, source = node.value, site.source
    if site.stored or len(name) < 2 or material.is_defined(site, name):
        return
    import importlib
    import sys

    at = source.starts[source.outline.preamble]
    if name in sys.stdlib_module_names and isinstance(site.up.node, cst.Attribute):
        yield Proposal(at, at, f"import {name}{source.newline}", 1.5, "module")
    elif site.field == "func" or name in ("pi", "inf") or "_" in name:
        for module in MODULES:
            if hasattr(importlib.import_module(module), name):
                if module in source.outline.imports:
                    yield site.replace(f"{module}.{name}", 1.8, "qualify")
                yield Proposal(at, at, f"from {module} import {name}{source.newline}", 2.2, "name")
                break


@mutator(
    (cst.AugAssign, cst.Assign),
    Example(
        "def f(a):\n    for x in a:\n        n += x",
        "def f(a):\n    n = 0\n    for x in a:\n        n += x",
        Facts(errors=[(3, "UnboundLocalError: cannot access local variable 'n'")]),
    ),
    Example(
        "n = 0\ndef f():\n    n += 1",
        "n = 0\ndef f():\n    global n\n    n += 1",
        Facts(errors=[(3, "UnboundLocalError: cannot access local variable 'n'")]),
    ),
)
def initialise(site: Site, node: cst.AugAssign | cst.Assign) -> Iterator[Proposal]:
    """A variable that is used before it has a value."""
    unset = {
        text.split("'")[1]
        for _, text in site.source.facts.errors
        if "'" in text and text.startswith(("Unbound", "NameE"))
    }
    body = blocks.body_of(site.function) if site.function else blocks.block(site.source.root)
    first = next((each for each in body if not each.inert), None)
    for name in sorted(unset & {each.text for each in material.names_in(site)}) if first else ():
        assert first is not None
        for value, cost in (
            ("0", 3.0),
            ("[]", 3.6),
            (site.source.quoted(""), 3.8),
            ("1", 4.0),
            ("None", 4.2),
            ("-1", 4.2),
        ):
            yield first.gap(after=False).add(f"{name} = {value}", cost)
        home = site.scope.outer.home_of(name) if site.scope.outer else None
        if home and name in home.bound:
            yield first.gap(after=False).add(
                f"{'nonlocal' if home.outer else 'global'} {name}", 2.5, "declare"
            )
