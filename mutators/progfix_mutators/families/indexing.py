"""Indexes, slices and what a loop runs over."""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Iterator

import libcst as cst

from progfix_mutators import expressions as codes
from progfix_mutators import ingredients, kinds
from progfix_mutators.costs import RATES, tags
from progfix_mutators.edit import Facts, Proposal
from progfix_mutators.expressions import ONE, Code, symbol
from progfix_mutators.registry import Example, mutator
from progfix_mutators.site import Site

_LIST = Facts(kinds=[(1, "a", "list[int]"), (1, "k", "int")])
_PAIRS = Facts(kinds=[(1, "a", "tuple[int]"), (1, "b", "tuple[int]")])


@mutator(
    cst.BaseExpression,
    Example("def f(a, k):\n    return a", "def f(a, k):\n    return a[1:]", _LIST),
    Example("def f(a, k):\n    return sum(a)", "def f(a, k):\n    return sum(a[:k])", _LIST),
    Example("def f(a, k):\n    return a", "def f(a, k):\n    return a[k]", _LIST),
)
def add_subscript(site: Site, node: cst.BaseExpression) -> Iterator[Proposal]:
    """A missing slice or index."""
    head = site.head
    written_out = isinstance(node, cst.SimpleString | cst.List | cst.Tuple) or head == "range"
    indexable = head in kinds.SEQUENCES | {"dict"} or (
        isinstance(node, cst.Subscript) and head not in kinds.NUMBERS
    )
    if not site.is_value or written_out or not indexable or (site.up.field == "func" and head != "str"):
        return
    how = tags(untyped=not head, indexed=isinstance(site.up.node, cst.Subscript))
    keys = ingredients.nearby(site, () if head == "dict" else {"int"})
    if head in kinds.SEQUENCES:
        for bounds in ("1:", ":-1", "::-1", ":", "2:"):
            yield site.extend(
                f"[{bounds}]", tag=tags(bounds, how, immutable=bounds == ":" and head != "list")
            )
        for (code, _, cost), form in itertools.product(keys, (":k", "k:")):
            yield site.extend(f"[{form.replace('k', code.text)}]", cost, f"{form},{how}")
    strain = RATES["item misfit"] * site.strain(kinds.element(site.kind) if head != "tuple" else "")
    for index in ("0", "-1", "1") if head != "dict" else ():
        yield site.extend(f"[{index}]", strain, f"index,{index},{how}")
    yield from (site.extend(f"[{code.text}]", strain + cost, f"k,{how}") for code, _, cost in keys)


@mutator(
    cst.Comparison, Example("def f(a, b):\n    return a < b", "def f(a, b):\n    return a[1] < b[1]", _PAIRS)
)
def compare_fields(site: Site, node: cst.Comparison) -> Iterator[Proposal]:
    """Whole records compared in place of one field."""
    sides = [site.source[node.left], site.source[node.comparisons[0].comparator]]
    if len(node.comparisons) == 1 and all(side.head in ("tuple", "list", "") for side in sides):
        for index in "012":
            yield site.together(
                [side.extend(f"[{index}]") for side in sides], tag=tags(index, untyped=not sides[0].kind)
            )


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
    source, whole, inside = site.source, site.children[0], node.slice[0].slice
    indexes = [source[each.slice.value] for each in node.slice if isinstance(each.slice, cst.Index)]
    choices: Iterable[tuple[str, float, str]] = ()
    if not site.stored or isinstance(node.value, cst.Name | cst.Subscript | cst.Attribute):
        yield site.replace(whole.code, site.strain(whole.kind), "drop")
    if len(node.slice) > 1:
        if len(indexes) == len(node.slice):
            yield site.exchange(indexes[0], indexes[1], tag="axes")
    elif isinstance(inside, cst.Slice):
        choices = _other_bounds(site, inside)
    elif isinstance(inside, cst.Index):
        index = indexes[0]
        if isinstance(node.value, cst.Subscript) and isinstance(
            first := node.value.slice[0].slice, cst.Index
        ):
            yield site.exchange(source[first.value], index, tag="transpose")
        if site.stored or inside.star:
            return
        for name in ("min", "max", "sum") if index.text in ("0", "-1") and whole.kind != "str" else ():
            yield site.replace(codes.call(name, whole.code), tag="summary")
        yield site.replace(index.code, site.strain(index.kind), "index")
        if whole.head != "dict" and index.code.level > codes.LAMBDA:
            choices = _other_indexes(index)
    for bounds, cost, tag in choices:
        if bounds != ":":
            yield site.replace(codes.suffixed(whole.code, f"[{bounds}]"), cost, tag)


def _other_indexes(index: Site) -> Iterator[tuple[str, float, str]]:
    at, after = index.text, index.binary(index.code, "+", ONE).text
    yield from (
        (f":{at}", 0, "slice"),
        (f"{at}:", 0, "slice"),
        (f":{after}", 0, "through"),
        (f"{after}:", 0, "after"),
    )
    if at == "0":
        yield "-1", 0, "last"
    elif not ingredients.is_number(index):
        yield index.binary(codes.minus(index.code), "-", ONE).text, 0, "mirror"


def _other_bounds(site: Site, node: cst.Slice) -> Iterator[tuple[str, float, str]]:
    lower, upper, step = (
        site.source[each].code.at(codes.CHOICE) if each else ""
        for each in (node.lower, node.upper, node.step)
    )
    tail = f":{step}" if step else ""
    yield f"{upper}:{lower}{tail}", 0, "exchange"
    yield from ((bounds, 0, "open") for bounds in (f":{upper}{tail}", f"{lower}:{tail}", f"{lower}:{upper}"))
    extras = [(code.text, cost, "bound,variable") for code, _, cost in ingredients.nearby(site, {"int"})]
    for text, cost, tag in [("1", 0, "bound"), ("-1", 0, "bound"), *extras]:
        if not lower:
            yield f"{text}:{upper}{tail}", cost, tag
        if not upper:
            yield f"{lower}:{text}{tail}", cost, tag
    yield from ((f"{lower}:{upper}:{text}", 0, "step") for text in ("2", "-1") if not step)
    yield from ((bound, 0, "item") for bound in (lower, upper) if bound and not site.stored)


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
    parent = site.up.node
    joins = isinstance(parent, cst.AugAssign | cst.BinaryOperation) and symbol(parent.operator) == "+"
    whole = isinstance(parent, cst.Return | cst.Assign | cst.Arg)
    if site.is_value and (whole or (joins and (site.raised or site.kind not in kinds.NUMBERS))):
        how = tags(joined=joins, clash=joins and site.raised, passed=isinstance(parent, cst.Arg))
        yield site.replace(Code(f"[{site.code.at(codes.LAMBDA)}]"), tag=f"list,{how}")
        yield site.replace(Code(f"({site.code.at(codes.LAMBDA)},)"), tag=f"tuple,{how}")
