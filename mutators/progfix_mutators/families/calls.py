"""The wrong function or method, and a call too many or too few."""

import itertools
from collections.abc import Iterator

import libcst as cst

from progfix_mutators import Example, Facts, Proposal, Site, ingredients, kinds, mutator
from progfix_mutators import expressions as codes
from progfix_mutators.code.precedence import BARE
from progfix_mutators.costs import RATES, tags
from progfix_mutators.expressions import Code
from progfix_mutators.ingredients import FEW, NEARBY
from progfix_mutators.source import CONSTANTS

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
_TEXT = Facts(kinds=[(1, "s", "str")])
# By the type of a value: the functions that it may have needed to go through, and the methods.
_ON_ITERABLES = "sorted list set len reversed tuple sum max min"
_WRAPPERS = dict.fromkeys(kinds.ITERABLES, _ON_ITERABLES) | {
    "int": "abs str range chr bin", "float": "abs int round str", "bool": "int str",
    "str": f"int float ord {_ON_ITERABLES}", "": "abs int round str sorted list set len",
}  # fmt: skip
_GIVES = kinds.RESULTS | {"sum": "int", "max": "", "min": "", "sorted": "list", "reversed": "list"}
_METHODS = {
    "str": "lower upper strip split rstrip encode", "list": "copy", "set": "copy",
    "dict": "values items keys copy",
}  # fmt: skip


def _siblings(name: str, groups: tuple[str, ...]) -> Iterator[tuple[str, float]]:
    for group in map(str.split, groups):
        if name in group:
            yield from ((other, RATES["sibling"] * len(group)) for other in group if other != name)


@mutator(cst.Name, Example("x = min(a)", "x = max(a)"))
def swap_function(site: Site, node: cst.Name) -> Iterator[Proposal]:
    """The wrong function."""
    if site.field != "func" and (site.variables or not isinstance(site.up.node, cst.Arg)):
        return
    for name, cost in _siblings(node.value, SIBLING_FUNCTIONS):
        if ingredients.is_available(site, name) or site.source.outline.star_import:
            yield site.replace(name, cost, "sibling")


@mutator(
    cst.Attribute,
    Example("x = s.lower()", "x = s.upper()"),
    Example("x = p.left + p.left\ny = p.right", "x = p.left + p.right\ny = p.right"),
)
def swap_attribute(site: Site, node: cst.Attribute) -> Iterator[Proposal]:
    """The wrong method or attribute."""
    source, receiver, called = site.source, site.children[0], site.field == "func"
    real = {name.removesuffix("(") for name in source.facts.attributes.get(receiver.head, ())}
    for name, cost in _siblings(node.attr.value, SIBLING_METHODS):
        if name in real or not real:
            yield site.respell(node.attr, name, cost, "sibling")
    for other in site.top.find(cst.Attribute):
        if other.children[0].text == receiver.text and (other.field == "func") == called:
            name = cst.ensure_type(other.node, cst.Attribute).attr.value
            yield site.respell(node.attr, name, kinds.distance(site.kind, other.kind), "used")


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
    plain = [site.source[each.value] for each in node.args if not each.star and not each.keyword]
    for position, argument in enumerate(plain[:FEW]):
        tag = tags("argument", among=len(node.args) > 1, later=position)
        code = Code(f"({argument.text})") if argument.code.level == BARE else argument.code
        yield site.replace(code, ingredients.strain(site, argument.kind), tag)
    if isinstance(node.func, cst.Attribute):
        receiver = site.source[node.func.value]
        yield site.replace(receiver.code, ingredients.strain(site, receiver.kind), "receiver")


@mutator(
    cst.BaseExpression,
    Example("x = a - b", "x = abs(a - b)"),
    Example("x = len(s)", "x = len(s.lower())", _TEXT),
    Example("def f(a):\n    return a\nx = f(1)", "def f(a):\n    return a\nx = f(f(1))"),
    Example("x = zip(a, b)", "x = dict(zip(a, b))"),
)
def add_call(site: Site, node: cst.BaseExpression) -> Iterator[Proposal]:
    """A missing call."""
    literal = isinstance(node, cst.Integer | cst.Float | cst.SimpleString | cst.Lambda)
    if not site.is_value or literal or site.is_test or site.text in CONSTANTS:
        return
    yield from (site.replace(*each) for each in _wrapped(site))
    unary = (each for each in site.source.outline.functions.items() if len(each[1].required) == 1)
    for name, signature in itertools.islice(unary, NEARBY):
        if ingredients.is_available(site, name):
            takes = kinds.merged(site.source.kinds_seen(signature.required[0], signature.line))
            yield site.replace(codes.call(name, site.code), kinds.distance(site.kind, takes), "own")


def _wrapped(site: Site) -> Iterator[tuple[Code, float, str]]:
    head, inner = site.head, kinds.callee(site.node)
    outer = kinds.callee(site.up.up.node) if isinstance(site.up.node, cst.Arg) else ""
    of = ",of bool" if head == "bool" else "" if head else ",untyped"
    holds_pairs = head != "dict" and kinds.head(kinds.element(site.kind)) == "tuple"
    for name in [*_WRAPPERS.get(head, "").split(), *(["dict"] if holds_pairs else [])]:
        if name not in (inner, outer) and not ingredients.is_bound(site, name):
            result = (site.kind or "int") if name == "abs" else _GIVES.get(name, name)
            cost = 0 if site.raised else RATES["wrapped misfit"] * ingredients.misfit(site, result)
            yield codes.call(name, site.code), cost, name + of
    for name in _METHODS.get(head, "").split():
        if name != inner:
            yield codes.suffixed(site.code, f".{name}()"), 0, tags(f"{name}()", raising=site.raised)
    if head in kinds.ITERABLES - {"str"} and kinds.element(site.kind) in ("str", ""):
        for glue in ("", " "):
            yield codes.call(f"{site.source.quoted(glue)}.join", site.code), 0, "join"


@mutator(cst.Name, Example("def f(a): pass\na = f", "def f(a): pass\na = f(a)"))
def mend_brackets(site: Site, node: cst.Name) -> Iterator[Proposal]:
    """A function that is named and not called."""
    signature = site.source.outline.functions.get(node.value)
    if signature and site.is_value and all(ingredients.is_available(site, x) for x in signature.required):
        yield site.extend(f"({', '.join(signature.required)})", tag="function")
