"""Indexes, slices and what a loop runs over."""

from __future__ import annotations

from collections.abc import Iterator

import libcst as cst

from progfix_mutators import code as codes
from progfix_mutators import kinds, material
from progfix_mutators.code import Code
from progfix_mutators.edit import Facts
from progfix_mutators.registry import Example, mutator
from progfix_mutators.site import Proposal, Site

_LIST = Facts(kinds=[(1, "a", "list[int]"), (1, "k", "int")])
_PAIRS = Facts(kinds=[(1, "a", "tuple[int]"), (1, "b", "tuple[int]")])


def _counters(site: Site) -> list[material.Piece]:
    return material.of_kind(material.variables(site)[:10], {"int"})


@mutator(
    cst.BaseExpression,
    Example("def f(a, k):\n    return a", "def f(a, k):\n    return a[1:]", _LIST),
    Example("def f(a, k):\n    return sum(a)", "def f(a, k):\n    return sum(a[:k])", _LIST),
    Example("def f(a, k):\n    return a", "def f(a, k):\n    return a[k]", _LIST),
)
def add_subscript(site: Site, node: cst.BaseExpression) -> Iterator[Proposal]:
    """A missing slice or index."""
    head = kinds.head(site.kind)
    written_out = isinstance(node, cst.SimpleString | cst.List | cst.Tuple) or head == "range"
    if (
        not site.is_value
        or written_out
        or (head not in kinds.SEQUENCES | {"dict"} and not isinstance(node, cst.Subscript))
    ):
        return
    if head in kinds.NUMBERS or (site.up.field == "func" and site.kind != "str"):
        return
    base = 1.0 * (not head) + 1.5 * (site.field == "value" and isinstance(site.up.node, cst.Subscript))
    if head in kinds.SEQUENCES:
        for bounds, cost in (
            ("1:", 5.0),
            (":-1", 5.2),
            ("::-1", 5.0),
            (":", 5.4 + 3 * (head != "list")),
            ("2:", 7.0),
        ):
            yield site.replace(codes.suffixed(site.code, f"[{bounds}]"), base + cost, bounds)
        for code, _, cost in _counters(site):
            yield site.replace(codes.suffixed(site.code, f"[:{code.text}]"), base + 5.8 + cost, ":k")
            yield site.replace(codes.suffixed(site.code, f"[{code.text}:]"), base + 6.0 + cost, "k:")
    base += min(site.misfit(kinds.element(site.kind) if head != "tuple" else ""), 3) / 3
    for index, cost in (("0", 5.2), ("-1", 5.6), ("1", 5.6)) if head != "dict" else ():
        yield site.replace(codes.suffixed(site.code, f"[{index}]"), base + cost, "index")
    for code, _, cost in _counters(site) if head != "dict" else material.variables(site)[:8]:
        yield site.replace(codes.suffixed(site.code, f"[{code.text}]"), base + 5.6 + cost, "k")


@mutator(
    cst.Comparison, Example("def f(a, b):\n    return a < b", "def f(a, b):\n    return a[1] < b[1]", _PAIRS)
)
def compare_fields(site: Site, node: cst.Comparison) -> Iterator[Proposal]:
    """Whole records compared in place of one field."""
    sides = [site.source[node.left], site.source[node.comparisons[0].comparator]]
    if len(node.comparisons) == 1 and all(kinds.head(side.kind) in ("tuple", "list", "") for side in sides):
        for index in (0, 1, 2):
            parts = [side.replace(codes.suffixed(side.code, f"[{index}]"), 0) for side in sides]
            yield site.together(parts, 4.8 + index // 2 + 2 * (not sides[0].kind))


@mutator(
    cst.Subscript,
    Example("x = a[1:]", "x = a"),
    Example("x = a[i]", "x = i"),
    Example("x = a[-1]", "x = max(a)"),
    Example("x = a[i]", "x = a[:i]"),
    Example("x = a[i:]", "x = a[:i]"),
    Example("x = a[1:n]", "x = a[1:]"),
    Example("x = a[i][j]", "x = a[j][i]"),
    Example("x = a[i]", "x = a[-i - 1]"),
)
def reshape_subscript(site: Site, node: cst.Subscript) -> Iterator[Proposal]:
    """The wrong sort of index or slice."""
    source, whole, inside = site.source, site.source[node.value], node.slice[0].slice

    def with_bounds(bounds: str, cost: float, tag: str) -> Proposal:
        return site.replace(codes.suffixed(whole.code, f"[{bounds}]"), cost, tag)

    if not site.stored or isinstance(node.value, cst.Name | cst.Subscript | cst.Attribute):
        yield site.replace(whole.code, 4.2 + min(site.misfit(whole.kind), 3) / 2, "drop")
    if len(node.slice) > 1:
        if all(isinstance(each.slice, cst.Index) for each in node.slice):
            yield site.exchange(*(site.source[each.slice].children[0] for each in node.slice[:2]), 4.2)  # type: ignore[call-arg,arg-type]
        return
    if isinstance(inside, cst.Index):
        index = source[inside.value]
        if isinstance(node.value, cst.Subscript) and isinstance(
            first := node.value.slice[0].slice, cst.Index
        ):
            yield site.exchange(source[first.value], index, 4.0, "transpose")
        if site.stored or inside.star:
            return
        for name in ("min", "max", "sum") if index.text in ("0", "-1") and whole.kind != "str" else ():
            yield site.replace(codes.call(name, whole.code), 5.8, "summary")
        yield site.replace(index.code, 5.0 + min(site.misfit(index.kind), 3) / 2, "index")
        if kinds.head(whole.kind) != "dict" and index.code.level > codes.LAMBDA:
            after = site.binary(index.code, "+", Code("1")).text
            for bounds, cost in (
                (f":{index.text}", 5.8),
                (f"{index.text}:", 5.8),
                (f":{after}", 6.2),
                (f"{after}:", 6.8),
            ):
                yield with_bounds(bounds, cost, "slice")
            if not index.text.lstrip("-").isdigit():
                mirrored = site.binary(Code(f"-{index.code.at(codes.UNARY)}", codes.UNARY), "-", Code("1"))
                yield with_bounds(mirrored.text, 6.2, "mirror")
            elif index.text == "0":
                yield with_bounds("-1", 3.8, "last")
        elif kinds.head(whole.kind) == "dict" and site.line in source.raising:
            for default in ("", ", 0"):
                yield site.replace(
                    codes.suffixed(whole.code, f".get({index.code.at(codes.LAMBDA)}{default})"), 4.2, "get"
                )
    elif isinstance(inside, cst.Slice):
        lower, upper, step = (
            source[each].code.at(codes.CHOICE) if each else ""
            for each in (inside.lower, inside.upper, inside.step)
        )
        tail = f":{step}" if step else ""
        choices = [
            (f"{upper}:{lower}{tail}", 4.6),
            (f":{upper}{tail}", 4.4),
            (f"{lower}:{tail}", 4.4),
            (f"{lower}:{upper}", 4.4),
        ]
        extras = [("1", 0.0), ("-1", 0.0), *((code.text, 0.6 + cost) for code, _, cost in _counters(site))]
        choices += [(f"{text}:{upper}{tail}", 5.0 + cost) for text, cost in extras if not lower]
        choices += [(f"{lower}:{text}{tail}", 5.0 + cost) for text, cost in extras if not upper]
        choices += [(f"{lower}:{upper}:{text}", 6.2) for text in ("2", "-1") if not step]
        choices += [(bound, 5.6) for bound in (lower, upper) if bound and not site.stored]
        for bounds, cost in choices:
            if bounds != ":":
                yield with_bounds(bounds, cost, "bounds")


@mutator(
    (cst.For, cst.CompFor),
    Example("for i in range(len(a)):\n    f(i)", "for i in a:\n    f(i)"),
    Example("for i in a:\n    f(i)", "for i in range(len(a)):\n    f(i)"),
    Example("for i, x in enumerate(a):\n    f(x)", "for x in a:\n    f(x)"),
    Example("for i, x in a:\n    f(x)", "for i, x in enumerate(a):\n    f(x)"),
)
def change_iteration(site: Site, node: cst.For | cst.CompFor) -> Iterator[Proposal]:
    """Positions and items confused."""
    source, over, target = site.source, site.source[node.iter], site.source[node.target]
    name, pair = (
        kinds.callee(node.iter),
        isinstance(node.target, cst.Tuple) and len(node.target.elements) == 2,
    )
    if not isinstance(node.iter, cst.Call) or name not in ("range", "enumerate"):
        if pair:
            yield over.replace(codes.call("enumerate", over.code), 4.4, "enumerate")
        elif over.kind != "int":
            yield over.replace(codes.call("range", codes.call("len", over.code)), 4.4, "positions")
        else:
            yield over.replace(codes.call("range", over.code), 2.5, "range")
    elif node.iter.args:
        argument = source[node.iter.args[0].value]
        if name == "range" and isinstance(argument.node, cst.Call) and kinds.callee(argument.node) == "len":
            yield over.replace(argument.children[-1].children[0].code, 4.4, "items")
        elif name == "enumerate" and pair:
            item = target.children[1].children[0]
            yield site.together([target.replace(item.code, 0), over.replace(argument.code, 0)], 5.5, "items")


@mutator(
    (cst.Name, cst.Call, cst.Subscript, cst.BinaryOperation),
    Example("def f(a, k):\n    a += k", "def f(a, k):\n    a += [k]", Facts(errors=[(2, "TypeError")])),
    Example("def f(a, k):\n    return k", "def f(a, k):\n    return [k]"),
    Example(
        "def f(a, k):\n    b = a + k", "def f(a, k):\n    b = a + (k,)", Facts(errors=[(2, "TypeError")])
    ),
)
def enclose(site: Site, node: cst.BaseExpression) -> Iterator[Proposal]:
    """An item where a list of it belongs."""
    parent, raising = site.up.node, site.line in site.source.raising
    joins = isinstance(parent, cst.AugAssign | cst.BinaryOperation) and codes.symbol(parent.operator) == "+"
    if site.is_value and (
        (joins and (raising or site.kind not in kinds.NUMBERS)) or isinstance(parent, cst.Return | cst.Assign)
    ):
        cost = 3.4 if joins and raising else 5.0 if joins else 6.4
        yield site.replace(Code(f"[{site.code.at(codes.LAMBDA)}]"), cost, "list")
        yield site.replace(Code(f"({site.code.at(codes.LAMBDA)},)"), cost + 0.6, "tuple")
