"""The wrong function or method, and a call too many or too few."""

from __future__ import annotations

import difflib
from collections.abc import Iterator

import libcst as cst

from progfix_mutators import code as codes
from progfix_mutators import kinds, material
from progfix_mutators.code import Code
from progfix_mutators.edit import Facts
from progfix_mutators.registry import Example, mutator
from progfix_mutators.site import Proposal, Site

SIBLING_FUNCTIONS = (
    "min max", "any all", "min max sum len", "int float round abs", "int str", "list set tuple sorted",
    "sorted reversed", "ord chr", "bin oct hex", "floor ceil round int", "bisect_left bisect_right bisect",
    "heappush heappushpop", "gcd lcm", "sin cos tan", "log log2 log10", "map filter", "str repr",
    "permutations combinations combinations_with_replacement", "copy deepcopy", "nlargest nsmallest",
    "sqrt isqrt",
)  # fmt: skip
SIBLING_METHODS = (
    "lower upper", "lower upper title capitalize swapcase", "islower isupper", "startswith endswith",
    "isalpha isdigit isalnum isspace islower isupper istitle", "strip lstrip rstrip",
    "find rfind index count",
    "append extend", "append appendleft", "append add", "append remove", "pop popleft", "pop remove",
    "sort reverse", "keys values items", "add remove discard update", "union intersection difference",
    "issubset issuperset", "split rsplit", "ljust rjust center zfill", "match search fullmatch",
    "get pop setdefault", "partition rpartition", *SIBLING_FUNCTIONS,
)  # fmt: skip
# By the type of a value: what it may have needed to go through, with the cost and the result's type.
_WRAPPERS: dict[str, list[tuple[str, float, str]]] = {
    "int": [
        ("abs", 4.4, "int"),
        ("str", 5.4, "str"),
        ("range", 5.8, "range"),
        ("chr", 7, "str"),
        ("bin", 7, "str"),
    ],
    "float": [("abs", 4.4, "float"), ("int", 4.2, "int"), ("round", 4.8, "int"), ("str", 5.8, "str")],
    "bool": [("int", 6.5, "int"), ("str", 7, "str")],
    "str": [
        ("int", 4.4, "int"),
        ("float", 5.8, "float"),
        ("len", 5.4, "int"),
        ("set", 5.6, "set"),
        ("ord", 6.4, "int"),
    ],
}
_ON_ITERABLES = [("sorted", 4.6, "list"), ("list", 4.8, "list"), ("set", 5.2, "set"), ("len", 5.0, "int")]
_ON_ITERABLES += [
    ("reversed", 5.6, "list"),
    ("tuple", 5.8, "tuple"),
    ("sum", 5.6, "int"),
    ("max", 5.8, ""),
    ("min", 5.8, ""),
]
_METHODS = {
    "str": {"lower()": 5.0, "upper()": 5.6, "strip()": 5.4, "split()": 6.2, "rstrip()": 6.4, "encode()": 6.8},
    "list": {"copy()": 5.8},
    "dict": {"values()": 5.0, "items()": 5.0, "keys()": 6.5, "copy()": 6.2},
    "set": {"copy()": 6.2},
}
_TEXT = Facts(kinds=[(1, "s", "str")], attributes={"str": ["lower(", "upper(", "zfill(", "split("]})


def _siblings(name: str, groups: tuple[str, ...]) -> Iterator[tuple[str, float]]:
    for group in map(str.split, groups):
        if name in group:
            yield from ((other, 2.6 + 0.35 * len(group)) for other in group if other != name)


@mutator(
    cst.Name,
    Example("x = min(a)", "x = max(a)"),
    Example("def f(a): pass\ndef g(a): pass\nx = f(1)", "def f(a): pass\ndef g(a): pass\nx = g(1)"),
)
def swap_function(site: Site, node: cst.Name) -> Iterator[Proposal]:
    """The wrong function."""
    outline, parent = site.source.outline, site.up.node
    if site.field != "func" and (
        not isinstance(parent, cst.Arg) or node.value in site.scope.home_of(node.value).bound
    ):
        return
    for name, cost in _siblings(node.value, SIBLING_FUNCTIONS):
        if material.is_available(site, name) or outline.star_import:
            was, now = kinds.RESULTS.get(node.value), kinds.RESULTS.get(name)
            if name in ("min", "max") and isinstance(parent, cst.Call) and len(parent.args) == 1:
                now = kinds.element(site.source[parent.args[0].value].kind)
            yield site.replace(name, cost + (kinds.distance(was, now) / 1.5 if was and now else 0), "sibling")
    if isinstance(parent, cst.Call) and node.value in outline.functions:
        fitting = [
            name
            for name, each in outline.functions.items()
            if each.required <= len(parent.args) <= len(each.parameters)
        ]
        for name in sorted(fitting, key=lambda name: -material.likeness(name, node.value))[:10]:
            if material.is_available(site, name):
                yield site.replace(name, 5.5 - 2 * material.likeness(name, node.value), "own")


@mutator(
    cst.Attribute,
    Example("x = s.lower()", "x = s.upper()"),
    Example("x = s.splt()", "x = s.split()", _TEXT),
    Example("x = p.left + p.left\ny = p.right", "x = p.left + p.right\ny = p.right"),
)
def swap_attribute(site: Site, node: cst.Attribute) -> Iterator[Proposal]:
    """The wrong method or attribute."""
    source, old, receiver = site.source, node.attr.value, site.source[node.value]
    called = site.field == "func"
    real = source.facts.attributes.get(kinds.head(receiver.kind), ())
    names = {name.removesuffix("(") for name in real}
    missing = bool(real) and old not in names and site.line in source.raising
    choices = [
        (name, cost, "sibling") for name, cost in _siblings(old, SIBLING_METHODS) if name in names or not real
    ]
    fitting = sorted(name.removesuffix("(") for name in real if name.endswith("(") == called)
    for name in difflib.get_close_matches(old, fitting, 12, 0.0 if len(fitting) < 60 else 0.4):
        plain = kinds.head(receiver.kind) in kinds.CONTAINERS
        cost = 4.6 if missing else 7.8 if plain else 6.2
        choices.append((name, cost - 2.6 * material.likeness(old, name), "real"))
    for other in (site.function or source.root).descendants():
        if isinstance(other.node, cst.Attribute) and (other.field == "func") == called:
            if source[other.node.value].text == receiver.text:
                choices.append((other.node.attr.value, 4.4 + kinds.distance(site.kind, other.kind), "used"))
    for name, cost, tag in choices:
        yield site.splice(*source.span(node.attr), name, cost, tag)


@mutator(
    cst.Call,
    Example("x = abs(a - b) * 2", "x = (a - b) * 2"),
    Example("x = s.lower()", "x = s"),
    Example("x = sum(i for i in a)", "x = (i for i in a)"),
)
def drop_call(site: Site, node: cst.Call) -> Iterator[Proposal]:
    """A call too many."""
    if isinstance(site.up.node, cst.Expr):
        return
    source = site.source
    plain = [source[each.value] for each in node.args if not each.star and not each.keyword]
    for position, argument in enumerate(plain[:3]):
        cost = (3.8 if len(node.args) == 1 else 5.0 + 0.3 * position) + min(site.misfit(argument.kind), 3) / 2
        code = argument.code
        yield site.replace(Code(f"({code.text})") if code.level == codes.BARE else code, cost, "argument")
    if isinstance(node.func, cst.Attribute):
        receiver = source[node.func.value]
        yield site.replace(receiver.code, 4.2 + min(site.misfit(receiver.kind), 3) / 2, "receiver")


@mutator(
    cst.BaseExpression,
    Example("x = a - b", "x = abs(a - b)"),
    Example("x = len(s)", "x = len(s.lower())", _TEXT),
    Example("def f(a):\n    return a\nx = f(1)", "def f(a):\n    return a\nx = f(f(1))"),
    Example("x = a == b", "x = set(a) == set(b)"),
)
def add_call(site: Site, node: cst.BaseExpression) -> Iterator[Proposal]:
    """A missing call."""
    literal = isinstance(node, cst.Integer | cst.Float | cst.SimpleString | cst.Lambda)
    if isinstance(node, cst.Comparison) and len(node.comparisons) == 1:
        yield from _on_both_sides(site, site.source[node.left], site.source[node.comparisons[0].comparator])
    if not site.is_value or literal or site.is_test or site.text in ("True", "False", "None"):
        return
    for code, cost, tag in _wrapped(site):
        yield site.replace(code, cost, tag)
    for name, signature in list(site.source.outline.functions.items())[:8]:
        if signature.required == 1 and material.is_available(site, name):
            takes = kinds.merged(
                kind
                for line, each, kind in site.source.facts.kinds
                if (line, each) == (signature.line, signature.parameters[0])
            )
            yield site.replace(codes.call(name, site.code), 6.2 + kinds.distance(site.kind, takes), "own")


def _wrapped(site: Site) -> Iterator[tuple[Code, float, str]]:
    head, raising = kinds.head(site.kind), site.line in site.source.raising
    iterable = head in kinds.CONTAINERS or head == "iterator"
    wrappers = _WRAPPERS.get(head, []) + (_ON_ITERABLES if iterable else [])
    if not head:
        wrappers = [(name, cost + 0.8, kind) for name, cost, kind in _WRAPPERS["float"] + _ON_ITERABLES[:4]]
    outer = kinds.callee(site.up.up.node) if isinstance(site.up.node, cst.Arg) else ""
    for name, cost, result in wrappers:
        if name not in (kinds.callee(site.node), outer) and material.is_builtin(site, name):
            misfit = site.misfit(result)
            yield codes.call(name, site.code), cost + (misfit / 2 if not raising else 0), name
    for method, cost in _METHODS.get(head, {}).items():
        if kinds.callee(site.node) != method[:-2]:
            yield codes.suffixed(site.code, f".{method}"), cost - 1.0 * raising, method
    if iterable and kinds.element(site.kind) in ("str", "") and head != "str":
        for glue in ("", " "):
            yield codes.call(f"{site.source.quoted(glue)}.join", site.code), 6.4, "join"


def _on_both_sides(site: Site, left: Site, right: Site) -> Iterator[Proposal]:
    if isinstance(right.node, cst.Integer | cst.SimpleString) or isinstance(left.node, cst.Integer):
        return
    ours, theirs = ({tag: (code, cost) for code, cost, tag in _wrapped(side)} for side in (left, right))
    for tag in ours:
        if tag in theirs:
            parts = [left.replace(ours[tag][0], 0), right.replace(theirs[tag][0], 0)]
            yield site.together(parts, min(ours[tag][1], 6.0) + 0.5, "both")


@mutator(
    cst.BaseExpression,
    Example("def f(best, n):\n    best = n + 1", "def f(best, n):\n    best = max(best, n + 1)"),
    Example("x = a - b", "x = max(0, a - b)"),
    tier=1,
)
def clamp(site: Site, node: cst.BaseExpression) -> Iterator[Proposal]:
    """A missing `max` or `min`."""
    if (
        not site.is_value
        or site.is_test
        or site.kind not in ("int", "float", "")
        or isinstance(node, cst.Integer)
    ):
        return
    parent = site.up.node
    base = 6.0 if isinstance(parent, cst.Assign | cst.Return | cst.Arg | cst.AugAssign) else 7.6
    bounds = [(Code("0"), 0.0), (Code("1"), 1.2)]
    bounds += [
        (code, cost + 0.8) for code, _, cost in material.of_kind(material.variables(site)[:8], kinds.NUMBERS)
    ]
    if isinstance(parent, cst.Assign) and not isinstance(parent.targets[0].target, cst.Tuple):
        bounds.append((site.source[parent.targets[0].target].code, -1.2))
    for name in ("max", "min"):
        for bound, cost in bounds if material.is_builtin(site, name) else ():
            if bound.text != site.text:
                yield site.replace(
                    codes.call(name, bound, site.code),
                    base + cost + (name == "min") * (bound.text in "01"),
                    name,
                )


@mutator(
    (cst.Attribute, cst.Name, cst.Subscript, cst.Call),
    Example("x = s.lower", "x = s.lower()", _TEXT),
    Example("s.pop[0]", "s.pop(0)", Facts(errors=[(1, "TypeError")])),
    Example("x = a(0)", "x = a[0]", Facts(errors=[(1, "TypeError")])),
    Example("x = p.size()", "x = p.size", Facts(errors=[(1, "TypeError")])),
    Example("x = s.len()", "x = len(s)", Facts(errors=[(1, "AttributeError")])),
)
def mend_brackets(site: Site, node: cst.BaseExpression) -> Iterator[Proposal]:
    """A call written as something else, or the reverse."""
    source, raising = site.source, site.line in site.source.raising
    if site.stored or site.field == "func":
        return
    if isinstance(node, cst.Attribute):
        real = source.facts.attributes.get(kinds.head(source[node.value].kind), ())
        if f"{node.attr.value}(" in real and not isinstance(site.up.node, cst.Subscript):
            yield site.replace(codes.suffixed(site.code, "()"), 2.5)
    elif isinstance(node, cst.Name) and node.value in source.outline.functions and site.is_value:
        signature = source.outline.functions[node.value]
        if all(material.is_available(site, name) for name in signature.parameters[: signature.required]):
            yield site.replace(f"{node.value}({', '.join(signature.parameters[: signature.required])})", 4.5)
    elif isinstance(node, cst.Subscript) and raising and isinstance(node.slice[0].slice, cst.Index):
        yield site.replace(
            codes.call(source[node.value].code.at(codes.ATOM), source[node.slice[0].slice.value].code), 4.0
        )
    elif isinstance(node, cst.Call) and raising and not any(each.star or each.keyword for each in node.args):
        function, arguments = source[node.func], [source[each.value].code for each in node.args]
        if len(arguments) == 1 and arguments[0].level > codes.BARE:
            yield site.replace(codes.suffixed(function.code, f"[{arguments[0].text}]"), 4.4)
        if not arguments:
            yield site.replace(function.code, 4.4)
        if isinstance(node.func, cst.Attribute):
            name = {"length": "len", "size": "len"}.get(node.func.attr.value, node.func.attr.value)
            if material.is_available(site, name):
                yield site.replace(codes.call(name, source[node.func.value].code, *arguments), 3.5)
        elif arguments and not material.is_available(site, function.text):
            yield site.replace(
                codes.call(f"{arguments[0].at(codes.ATOM)}.{function.text}", *arguments[1:]), 3.5
            )


@mutator(cst.Attribute, Example("x = s.split()", None, _TEXT), Example("x = p.a.b", "x = p.b"), tier=1)
def drop_attribute(site: Site, node: cst.Attribute) -> Iterator[Proposal]:
    """An attribute too many."""
    if not site.stored and site.field != "func":
        yield site.replace(site.source[node.value].code, 5.6)


@mutator(
    (cst.Name, cst.Attribute),
    Example("x = p", "x = p.size", Facts(kinds=[(1, "p", "Box")], attributes={"Box": ["size", "open("]})),
    Example("x = p", "x = p.open()", Facts(kinds=[(1, "p", "Box")], attributes={"Box": ["size", "open("]})),
    tier=1,
)
def add_attribute(site: Site, node: cst.Name | cst.Attribute) -> Iterator[Proposal]:
    """A missing attribute or method call."""
    head = kinds.head(site.kind)
    if (
        site.is_value
        and head not in kinds.NUMBERS | kinds.CONTAINERS
        and not head.startswith(("module ", "class "))
    ):
        names = site.source.facts.attributes.get(head, ())
        for name in sorted(names, key=lambda name: f".{name}" not in site.source.text)[:30]:
            cost = 6.0 + 1.0 * name.endswith("(") + 1.2 * (f".{name}" not in site.source.text)
            yield site.replace(codes.suffixed(site.code, f".{name}{')' * name.endswith('(')}"), cost)
