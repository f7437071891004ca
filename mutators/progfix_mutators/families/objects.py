"""Slips that libraries make about types, None and attributes."""

from __future__ import annotations

import difflib
import re
from collections.abc import Iterator

import libcst as cst

from progfix_mutators import code as codes
from progfix_mutators import kinds, material
from progfix_mutators.code import Code
from progfix_mutators.edit import Facts
from progfix_mutators.families.arguments import appended
from progfix_mutators.registry import Example, mutator
from progfix_mutators.site import Proposal, Site

# Types that code which takes one usually has to take as well.
COMPANIONS = (
    "list tuple set frozenset range", "int float Decimal Fraction complex", "str bytes bytearray",
    "date datetime", "str Path PathLike",
)  # fmt: skip
MISSPELT_LIKENESS = 0.8
WIDER = {
    "dict": "Mapping",
    "list": "Sequence Iterable",
    "tuple": "Sequence",
    "int": "Integral",
    "float": "Real Number",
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
    if site.stored or node.value not in site.source.outline.classes:
        return
    if _visible(site, "cls"):
        yield site.replace("cls", 3.0, "cls")
    elif _visible(site, "self"):
        attribute = isinstance(site.up.node, cst.Attribute)
        own = "self.__class__" if "self.__class__(" in site.source.text else "type(self)"
        yield site.replace("self" if attribute else own, 3.2, "self")


@mutator(
    cst.Attribute,
    Example(
        "def f(d):\n    return date.isoformat()",
        "def f(d):\n    return d.isoformat()",
        Facts(kinds=[(1, "d", "date")]),
    ),
    Example("def f(self, n):\n    return self.n", "def f(self, n):\n    return n"),
    Example(
        "def f(p):\n    return p.n",
        'def f(p):\n    return getattr(p, "n", None)',
        Facts(errors=[(2, "AttributeError")]),
    ),
)
def change_receiver(site: Site, node: cst.Attribute) -> Iterator[Proposal]:
    """An attribute taken from the wrong object, or from one that may lack it."""
    source, receiver, name = site.source, site.source[node.value], node.attr.value
    for code, kind, cost in material.variables(site):
        if code.text != receiver.text and kinds.head(kind) == receiver.text.rpartition(".")[2]:
            yield receiver.replace(code, 2.6 + max(cost, 0), "instance")
        elif code.text == name and receiver.text == "self" and site.is_value:
            yield site.replace(code, 3.8, "local")
    missed = any(line == site.line and "AttributeError" in text for line, text in source.facts.errors)
    if missed and site.is_value:
        default = [Code(source.quoted(name)), Code("None")]
        yield site.replace(codes.call("getattr", receiver.code, *default), 5.0, "default")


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
        real = site.source.facts.attributes.get(site.source.kind_of("self", site), ())
        for name in (node.value, f"_{node.value}"):
            if name in real or f"{name}(" in real:
                yield site.replace(f"self.{name}", 4.8 if material.is_defined(site, node.value) else 2.5)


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
    source, none = site.source, Code("None")
    if isinstance(node, cst.Subscript):
        index = node.slice[0].slice
        if isinstance(index, cst.Index) and any(
            at == site.line and "KeyError" in text for at, text in source.facts.errors
        ):
            table, key = source[node.value].code.at(codes.ATOM), source[index.value].code
            if isinstance(site.up.node, cst.Del):
                yield Proposal(*site.up.inner, codes.call(f"{table}.pop", key, none).text, 3.4, "pop")
            elif site.is_value:
                yield site.replace(codes.call(f"{table}.get", key), 3.6, "get")
                for default in (key, Code("0"), Code(source.quoted("")), Code("[]")):
                    yield site.replace(codes.call(f"{table}.get", key, default), 4.8, "get")
    elif pair := _arguments(site, node, "hasattr", 2):
        fetched = codes.call("getattr", pair[0].code, pair[1].code, none)
        yield site.replace(fetched, 3.6 if site.is_test else 6.0, "getattr")
        yield site.replace(site.binary(fetched, "is not", none), 4.0, "getattr")
    elif (three := _arguments(site, node, "getattr", 3)) and site.is_test:
        yield site.replace(codes.call("hasattr", three[0].code, three[1].code), 3.8, "hasattr")
    elif _arguments(site, node, "getattr", 2) or _arguments(site, node, "next", 1):
        yield appended(site, node, "None", 3.6, "default")
    elif isinstance(node.func, cst.Attribute) and kinds.callee(node) == "get" and node.args and site.is_test:
        yield site.replace(
            site.binary(source[node.args[0].value].code, "in", source[node.func.value].code), 4.0, "in"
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
    none = Code("None")
    if isinstance(node, cst.BooleanOperation):
        left, right = site.source[node.left], site.source[node.right]
        if isinstance(node.operator, cst.Or) and not site.is_test and "(" not in left.text:
            test = site.binary(left.code, "is not", none).text
            choice = f"{left.code.at(codes.OR)} if {test} else {right.code.at(codes.CHOICE)}"
            yield site.replace(Code(choice, codes.CHOICE), 3.4, "or")
    elif site.is_test and site.is_value and site.kind != "bool" and site.text not in ("True", "False"):
        cost = 3.4 + 1.2 * isinstance(node, cst.Call)
        if isinstance(site.up.node, cst.UnaryOperation):
            yield site.up.replace(site.binary(site.code, "is", none), cost, "is")
        else:
            yield site.replace(site.binary(site.code, "is not", none), cost, "is not")


@mutator(
    (cst.Call, cst.Comparison),
    Example("y = isinstance(x, list)", "y = isinstance(x, (list, tuple))"),
    Example("y = isinstance(x, (int, str))", "y = isinstance(x, (int, str, float))"),
    Example("y = isinstance(x, int)", "y = isinstance(x, int) and not isinstance(x, bool)"),
    Example("y = isinstance(x, float)", "y = int(x) != x"),
    Example("y = type(x) is int", "y = isinstance(x, int)"),
)
def change_type_test(site: Site, node: cst.Call | cst.Comparison) -> Iterator[Proposal]:
    """A test of type that is too narrow or too wide."""
    source = site.source
    if isinstance(node, cst.Comparison):
        operator = codes.symbol(node.comparisons[0].operator)
        inner = _arguments(site, node.left, "type", 1) if isinstance(node.left, cst.Call) else []
        if inner and operator in ("is", "==", "is not", "!=", "in"):
            test = codes.call("isinstance", inner[0].code, source[node.comparisons[0].comparator].code)
            yield site.replace(codes.negated(test) if operator in ("is not", "!=") else test, 3.4, "subclass")
        return
    if not (pair := _arguments(site, node, "isinstance", 2)):
        return
    value, types = pair
    given = re.findall(r"[\w.]+", types.text)
    seen = [
        kinds.head(kind) for line, name, kind in source.facts.kinds if (line, name) == (site.line, value.text)
    ]
    options = [(name, 3.6) for name in seen]
    options += [
        (name, 4.2) for group in map(str.split, COMPANIONS) if set(group) & set(given) for name in group
    ]
    for name, cost in options:
        if name not in given and name != "None" and material.is_defined(site, name):
            yield widened(types, name, cost - 0.6 * (name in seen and (name, 4.2) in options))
    for name in WIDER.get(types.text, "").split():
        if material.is_defined(site, name):
            yield types.replace(name, 3.8, "abstract")
    if "int" in given:
        unless = codes.negated(codes.call("isinstance", value.code, Code("bool")))
        yield site.replace(site.binary(site.code, "and", unless), 4.6, "bool")
    if types.text in ("int", "float"):  # what matters may be whether the number is whole
        whole = codes.call("int", value.code)
        yield site.replace(
            site.binary(whole, "==" if types.text == "int" else "!=", value.code), 4.8, "whole"
        )
    yield site.replace(site.binary(codes.call("type", value.code), "is", types.code), 5.8, "exact")


def widened(types: Site, name: str, cost: float) -> Proposal:
    """A type, or a tuple of them, with one more."""
    if isinstance(types.node, cst.Tuple) and types.node.elements:
        end = types.source[types.node.elements[-1].value].outer[1]
        return types.splice(end, end, f", {name}", cost, "widen")
    return types.replace(Code(f"({types.text}, {name})"), cost, "widen")


@mutator(
    cst.Assign,
    Example("a[i] = min(b[j], 1)", "b[j] = min(b[j], 1)"),
    Example("def f(self):\n    n = self.n + 1", "def f(self):\n    self.n = self.n + 1"),
    Example("a = b + 1", None),
)
def change_target(site: Site, node: cst.Assign) -> Iterator[Proposal]:
    """An updated value stored somewhere other than where it came from."""
    target = site.source[node.targets[0].target]
    for place in site.source[node.value].descendants():
        usable = isinstance(place.node, cst.Subscript | cst.Attribute) and place.is_value
        if usable and place.scope is site.scope and "\n" not in place.text and place.text != target.text:
            cost = 4.4 if type(place.node) is type(target.node) else 6.4
            yield Proposal(*target.outer, place.text, cost)


@mutator(
    cst.Attribute,
    Example(
        "a = s.uper()\nb = t.uper()",
        "a = s.upper()\nb = t.upper()",
        Facts(
            errors=[(1, "AttributeError: 'str' object has no attribute 'uper'")],
            attributes={"str": ["upper("]},
        ),
    ),
    Example("a = s.uper()", None, Facts(attributes={"str": ["upper("]})),
)
def respell_attribute(site: Site, node: cst.Attribute) -> Iterator[Proposal]:
    """A misspelt attribute, wherever it stands."""
    source, old = site.source, node.attr.value
    for line, text in source.facts.errors:
        lacking = re.search(rf"'(\w+)' object has no attribute '{old}'", text)
        if lacking and line == site.line and not re.search(rf"\bdef {old}\b|\b{old} *=[^=]", source.text):
            real = [name.removesuffix("(") for name in source.facts.attributes.get(lacking[1], ())]
            spans = [found.span(1) for found in re.finditer(rf"[\w)\]]\.({old})\b", source.text)]
            for name in difflib.get_close_matches(old, real, 2, MISSPELT_LIKENESS) if spans else ():
                cost = 6 * (1 - material.likeness(old, name))
                yield site.together([Proposal(*span, name, 0) for span in spans], cost)
