"""An index or a slice that was left out."""

import itertools
from collections.abc import Iterator

import libcst as cst

from progfix_mutators import Example, Facts, Proposal, Site, ingredients, kinds, mutator
from progfix_mutators.costs import RATES, tags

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
    is_item = isinstance(node, cst.Subscript) and head not in kinds.NUMBERS
    indexable = is_item or head in kinds.SEQUENCES | {"dict"}
    if not site.is_value or written_out or not indexable or (site.up.field == "func" and head != "str"):
        return
    how = tags(untyped=not head, indexed=isinstance(site.up.node, cst.Subscript))
    keys = ingredients.nearby(site, () if head == "dict" else {"int"})
    if head in kinds.SEQUENCES:
        for bounds in ("1:", ":-1", "::-1", ":", "2:"):
            tag = tags(bounds, how, immutable=bounds == ":" and head != "list")
            yield site.extend(f"[{bounds}]", tag=tag)
        for (code, _, cost), form in itertools.product(keys, (":k", "k:")):
            yield site.extend(f"[{form.replace('k', code.text)}]", cost, f"{form},{how}")
    item = kinds.element(site.kind) if head != "tuple" else ""
    strain = RATES["item misfit"] * ingredients.strain(site, item)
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
            parts = [side.extend(f"[{index}]") for side in sides]
            yield site.together(parts, tag=tags(index, untyped=not sides[0].kind))
