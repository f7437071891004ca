"""Slips that libraries make about types, None and attributes."""

from __future__ import annotations

from collections.abc import Iterator

import libcst as cst

from progfix_mutators import expressions as codes
from progfix_mutators import ingredients, kinds
from progfix_mutators.edit import Facts, Proposal
from progfix_mutators.expressions import NONE, Code, symbol
from progfix_mutators.families.arguments import appended
from progfix_mutators.ranker import tags
from progfix_mutators.registry import Example, mutator
from progfix_mutators.site import Site

# Types that code which takes one usually has to take as well.
COMPANIONS = (
    "list tuple set frozenset range", "int float Decimal Fraction complex", "str bytes bytearray",
    "date datetime", "str Path PathLike",
)  # fmt: skip


WIDER = {
    "dict": "Mapping",
    "list": "Sequence Iterable",
    "tuple": "Sequence",
    "int": "Integral",
    "float": "Real",
}


def _visible(site: Site, name: str) -> bool:
    return name in site.scope.home_of(name).parameters


def _arguments(site: Site, node: cst.Call, name: str, count: int) -> list[Site]:
    """The arguments of a call of this built-in, if there are so many."""
    fits = isinstance(node.func, cst.Name) and node.func.value == name and len(node.args) == count
    return [site.source[each.value] for each in node.args] if fits else []


@mutator(
    cst.Name,
    Example(
        "class A:\n    def f(self):\n        return A()",
        "class A:\n    def f(self):\n        return type(self)()",
    ),
    Example(
        "class A:\n    def f(cls):\n        return A()", "class A:\n    def f(cls):\n        return cls()"
    ),
    Example(
        "class A:\n    def f(self):\n        return A.n", "class A:\n    def f(self):\n        return self.n"
    ),
    Example("class A: pass\nx = A()", None),
)
def use_own_class(site: Site, node: cst.Name) -> Iterator[Proposal]:
    """A fixed class where a subclass should count."""
    outline = site.source.outline
    if site.stored or node.value not in outline.classes:
        return
    if _visible(site, "cls"):
        yield site.replace("cls", tag="cls")
    elif _visible(site, "self"):
        own = "self.__class__" if "__class__(" in outline.usage.attributes else "type(self)"
        yield site.replace("self" if isinstance(site.up.node, cst.Attribute) else own, tag="self")


@mutator(
    cst.Attribute,
    Example("def f(self, n):\n    return self.n", "def f(self, n):\n    return n"),
    Example(
        "def f(p):\n    return p.n",
        'def f(p):\n    return getattr(p, "n", None)',
        Facts(errors=[(2, "AttributeError")]),
    ),
)
def change_receiver(site: Site, node: cst.Attribute) -> Iterator[Proposal]:
    """An attribute taken from the wrong object, or from one that may lack it."""
    receiver, name = site.children[0], node.attr.value
    if not site.stored and ingredients.is_available(site, name):
        local = receiver.text == "self" and name in site.scope.home_of(name).bound
        yield site.replace(name, tag="local" if local else "bare")
    if site.is_value and "AttributeError" in site.raised:
        yield site.replace(
            codes.call("getattr", receiver.code, Code(site.source.quoted(name)), NONE), tag="default"
        )


@mutator(
    cst.Name,
    Example(
        "def f(self):\n    return size",
        "def f(self):\n    return self.size",
        Facts(kinds=[(1, "self", "Box")], attributes={"Box": ["size"]}),
    ),
    Example("def f(self):\n    return size", None),
)
def add_self(site: Site, node: cst.Name) -> Iterator[Proposal]:
    """A local name where the object's own attribute was meant."""
    if _visible(site, "self") and not isinstance(site.up.node, cst.Param):
        real = (
            site.source.facts.attributes.get(site.kind_of("self"), ())
            or site.source.outline.usage.by_receiver["self"]
        )
        for name in (node.value, f"_{node.value}"):
            if name in real or f"{name}(" in real:
                yield site.replace(
                    f"self.{name}", tag=tags(undefined=not ingredients.is_defined(site, node.value))
                )


@mutator(
    (cst.Call, cst.Subscript),
    Example("if hasattr(x, 'f'):\n    g()", "if getattr(x, 'f', None):\n    g()"),
    Example("if getattr(x, 'f', None):\n    g()", "if hasattr(x, 'f'):\n    g()"),
    Example("y = getattr(x, 'f')", "y = getattr(x, 'f', None)"),
    Example("y = next(it)", "y = next(it, None)"),
    Example("y = d[k]", "y = d.get(k)", Facts(errors=[(1, "KeyError: 1")])),
    Example("del d[k]", "d.pop(k, None)", Facts(errors=[(1, "KeyError: 1")])),
    Example("if d.get(k):\n    g()", "if k in d:\n    g()"),
)
def allow_absence(site: Site, node: cst.Call | cst.Subscript) -> Iterator[Proposal]:
    """Something missing confused with something empty, or not allowed for."""
    source = site.source
    if isinstance(node, cst.Subscript):
        if isinstance(index := node.slice[0].slice, cst.Index) and "KeyError" in site.raised:
            table, key = source[node.value].code.at(codes.ATOM), source[index.value].code
            if isinstance(site.up.node, cst.Del):
                yield Proposal(*site.up.inner, codes.call(f"{table}.pop", key, NONE).text, tag="pop")
            elif site.is_value:
                yield site.replace(codes.call(f"{table}.get", key), tag="get")
                for code, _, cost in (
                    *((each, "", 0) for each in ingredients.empties(site)),
                    *ingredients.nearby(site),
                ):
                    yield site.replace(
                        codes.call(f"{table}.get", key, code), max(cost, 0), "get,with default"
                    )
    elif pair := _arguments(site, node, "hasattr", 2):
        fetched = codes.call("getattr", pair[0].code, pair[1].code, NONE)
        yield site.replace(fetched, tag=tags("getattr", value=not site.is_test))
        yield site.replace(site.binary(fetched, "is not", NONE), tag="not None")
    elif (three := _arguments(site, node, "getattr", 3)) and site.is_test:
        yield site.replace(codes.call("hasattr", three[0].code, three[1].code), tag="hasattr")
    elif _arguments(site, node, "getattr", 2) or _arguments(site, node, "next", 1):
        yield appended(site, node, "None", tag="default")
    elif isinstance(node.func, cst.Attribute) and kinds.callee(node) == "get" and node.args and site.is_test:
        yield site.replace(
            site.binary(source[node.args[0].value].code, "in", source[node.func.value].code), tag="in"
        )


@mutator(
    (cst.Name, cst.Attribute, cst.Subscript, cst.Call, cst.BooleanOperation),
    Example("if n:\n    g()", "if n is not None:\n    g()"),
    Example("if not n:\n    g()", "if n is None:\n    g()"),
    Example("n = n or 10", "n = n if n is not None else 10"),
    Example("if isinstance(n, int):\n    g()", None),
)
def compare_with_none(site: Site, node: cst.BaseExpression) -> Iterator[Proposal]:
    """Zero or an empty value taken for None."""
    if isinstance(node, cst.BooleanOperation):
        left, right = site.children
        if isinstance(node.operator, cst.Or) and not site.is_test and not left.find(cst.Call):
            yield site.replace(
                codes.choice(left.code, site.binary(left.code, "is not", NONE), right.code), tag="or"
            )
    elif site.is_test and site.is_value and site.kind != "bool":
        whole, operator = (
            (site.up, "is") if isinstance(site.up.node, cst.UnaryOperation) else (site, "is not")
        )
        yield whole.replace(
            site.binary(site.code, operator, NONE), tag=tags(operator, call=isinstance(node, cst.Call))
        )


@mutator(
    (cst.Call, cst.Comparison),
    Example("y = isinstance(x, list)", "y = isinstance(x, (list, tuple))"),
    Example("y = isinstance(x, (int, str))", "y = isinstance(x, (int, str, float))"),
    Example("y = isinstance(x, int)", "y = isinstance(x, int) and not isinstance(x, bool)"),
    Example("y = type(x) is int", "y = isinstance(x, int)"),
)
def change_type_test(site: Site, node: cst.Call | cst.Comparison) -> Iterator[Proposal]:
    """A test of type that is too narrow or too wide."""
    source = site.source
    if isinstance(node, cst.Comparison):
        operator = symbol(node.comparisons[0].operator)
        inner = _arguments(site, node.left, "type", 1) if isinstance(node.left, cst.Call) else []
        if inner and operator in ("is", "==", "is not", "!=", "in"):
            test = codes.call("isinstance", inner[0].code, source[node.comparisons[0].comparator].code)
            yield site.replace(codes.negated(test) if operator in ("is not", "!=") else test, tag="subclass")
        return
    if not (pair := _arguments(site, node, "isinstance", 2)):
        return
    value, types = pair
    seen = list(map(kinds.head, source.kinds_seen(value.text, site.line)))
    companions = [name for group in map(str.split, COMPANIONS) if types.parts & set(group) for name in group]
    for name in (*seen, *companions):
        if name not in types.parts and name != "None" and ingredients.is_defined(site, name):
            yield widened(types, name, tags("widen", seen=name in seen, companion=name in companions))
    for name in WIDER.get(types.text, "").split():
        if ingredients.is_defined(site, name):
            yield types.replace(name, tag="abstract")
    if "int" in types.parts:
        unless = codes.negated(codes.call("isinstance", value.code, Code("bool")))
        yield site.replace(site.binary(site.code, "and", unless), tag="bool")
    yield site.replace(site.binary(codes.call("type", value.code), "is", types.code), tag="exact")


def widened(types: Site, name: str, tag: str = "widen", cost: float = 0.0) -> Proposal:
    """A type, or a tuple of them, with one more."""
    if isinstance(types.node, cst.Tuple) and types.node.elements:
        end = types.source[types.node.elements[-1].value].outer[1]
        return types.splice(end, end, f", {name}", cost, tag)
    return types.replace(Code(f"({types.text}, {name})"), cost, tag)
