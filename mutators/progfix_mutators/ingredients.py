"""What edits are made of: the variables and expressions near a site, and tests of them."""

import builtins
import itertools
import math
import re
from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

import libcst as cst

from progfix_mutators import expressions as codes
from progfix_mutators import kinds
from progfix_mutators.code.scopes import function_scopes
from progfix_mutators.costs import SET_COSTS
from progfix_mutators.expressions import Code
from progfix_mutators.memo import per_function, per_place
from progfix_mutators.site import Site

# Each limit bounds the number of edits at one site. What it cuts off is the least likely.
FEW, NEARBY, OFFERED = 4, 10, 24  # pieces: where they multiply with others, for long shots, and at most
PAIRED = 7  # variables that are compared with each other
LENIENT_MISFIT = 0.7  # the most that a kind counts where the line raises, or only truth matters
SHORT = 40  # characters; nobody retypes a longer expression or word by mistake
VALUES_READ, SITES_READ = 400, 3000  # of a large value or function, the start stands for the whole
_COMPOUND = (cst.Call, cst.Subscript, cst.BinaryOperation, cst.Attribute, cst.Comparison, cst.UnaryOperation)
_IDLE = {"+": (0,), "-": (0,), "*": (0, 1), "//": (0, 1), "/": (0,), "**": (0, 1), "%": (0, 1)}
_WITH_NUMBERS = [(op, codes.ZERO) for op in ("==", "<", ">", "<=", ">=", "!=")]
_WITH_NUMBERS += [(op, codes.ONE) for op in ("==", "<=", ">")]
_CHAIN = re.compile(r"\w+(?:\.\w+)+")
COSTS = SET_COSTS["ingredients"]


class Piece(NamedTuple):
    code: Code
    kind: str
    cost: float  # 0 for the likeliest


@per_place
def variables(site: Site) -> list[Piece]:
    """The variables that can have a value here, the nearest first. A whole statement sees its own targets."""
    source, found = site.source, {}
    here = source.starts[site.line] if isinstance(site.node, cst.BaseStatement) else site.inner[0]
    horizon = max(here, site.loops[-1].inner[1] if site.loops else 0)
    chain = site.scope.chain
    running = next(x for x in chain if x.owner is None or isinstance(x.owner.node, cst.BaseStatement))
    for scope in chain:
        for name, bound_from in scope.bound.items():
            if name in found or name == "_" or (scope is running and bound_from > horizon):
                continue
            uses = scope.uses.get(name, [])
            lines_away = min([abs(use.line - site.line) for use in uses], default=1)
            cost = COSTS["variable away"] * math.log1p(lines_away)
            cost += COSTS["set later"] * (scope is running and bound_from > here)
            if scope.owner is None and running.owner is not None:
                cost += COSTS["global"]
            elif all(use.stored for use in uses) and name not in ("self", "cls"):
                cost += COSTS["unread"]  # it was probably meant to be read somewhere
            kind = site.kind_of(name)
            if kind != "function":
                found[name] = Piece(Code(name), kind, cost)
    return cheapest(found.values())[:OFFERED]


def nearby(site: Site, wanted: Collection[str] = ()) -> list[Piece]:
    """The nearest variables, or those of them that may be of these types."""
    pieces = variables(site)[:NEARBY]
    return of_kind(pieces, wanted) if wanted else pieces


def cheapest(pieces: Iterable[Piece]) -> list[Piece]:
    return sorted(pieces, key=lambda piece: piece.cost)


def is_defined(site: Site, name: str) -> bool:
    """Whether a name that the program mentions means something."""
    if is_available(site, name):
        return True
    facts = site.source.facts  # a run knows better than the outline, which misses star imports and the like
    return bool(facts.kinds or facts.errors) and not any(f"'{name}'" in text for _, text in facts.errors)


def is_available(site: Site, name: str) -> bool:
    """Whether an edit can use the name here."""
    return hasattr(builtins, name) or is_bound(site, name)


def is_bound(site: Site, name: str) -> bool:
    """Whether the program gives the name a meaning of its own here."""
    scopes = function_scopes(site.source.text)  # of the whole file, where the sites may be of a part
    return name in site.scope.home_of(name).bound or bool(scopes.get(site.top.line, scopes[0]).owner(name))


@per_place
def expressions(site: Site) -> list[Piece]:
    """Sub-expressions of the same function that can be evaluated here, and lengths of its containers."""
    known = {piece.code.text for piece in variables(site)}
    found: dict[str, Piece] = {}
    for other in _expression_sites(site):
        needed = (name.text for name in other.variables if name.scope is other.scope)
        if other.text not in found and known.issuperset(needed):
            cost = COSTS["expression away"] * math.log1p(abs(other.line - site.line))
            found[other.text] = Piece(other.code, other.kind, cost + COSTS["character"] * len(other.text))
    return cheapest(({each.code.text: each for each in lengths(site)} | found).values())[:OFFERED]


def bulk(site: Site) -> float:
    """What it costs to throw an expression away: the more was written, the less likely it is all wrong."""
    return min(COSTS["discarded character"] * len(site.text), COSTS["discarded"])


def misfit(site: Site, kind: str) -> float:
    """What it costs to put a value of this kind here: infinite if that can only raise."""
    gap = kinds.distance(site.kind, kind)
    if site.raised or site.is_test:
        return min(gap, LENIENT_MISFIT)
    if gap < kinds.UNLIKE or not {site.head, kinds.head(kind)} <= kinds.NUMBERS | kinds.CONTAINERS:
        return gap
    parent = site.up.node
    operator = codes.symbol(parent.operator) if isinstance(parent, cst.BinaryOperation) else "*"
    demanding = isinstance(parent, cst.Subscript | cst.Slice | cst.Attribute) or site.field == "iter"
    return math.inf if demanding or operator not in ("*", "%") else gap


def strain(site: Site, kind: str) -> float:
    """A milder misfit, for an edit whose purpose may be to change the kind."""
    return min(misfit(site, kind), kinds.UNLIKE) / 2


def is_idle(site: Site, value: float) -> bool:
    """Whether this right operand makes an operation pointless. Dropping the operation says it better."""
    parent = site.up.node
    if isinstance(parent, cst.BinaryOperation | cst.AugAssign) and site is site.up.children[-1]:
        return value in _IDLE.get(codes.symbol(parent.operator), ())
    return False


@per_place
def lengths(site: Site) -> list[Piece]:
    """Of the containers here."""
    return [
        Piece(codes.call("len", code), "int", cost + COSTS["length"])
        for code, kind, cost in variables(site)
        if kinds.head(kind) in kinds.CONTAINERS and not is_bound(site, "len")
    ]


@per_function
def _expression_sites(site: Site) -> list[Site]:
    return [
        each
        for each in site.top.subtree[:SITES_READ]
        if isinstance(each.node, _COMPOUND) and each.is_value and len(each.text) <= SHORT
        if not (each.multiline or each.calls("input") or each.find(cst.Await, cst.NamedExpr, cst.Yield))
        and each.kind != "None"
    ]


def of_kind(pieces: list[Piece], wanted: Collection[str]) -> list[Piece]:
    """Pieces of these types, and those of unknown type at a price."""
    return [
        piece if piece.kind else piece._replace(cost=piece.cost + COSTS["untyped"])
        for piece in pieces
        if not piece.kind or kinds.head(piece.kind) in wanted
    ]


@per_place
def results(site: Site) -> list[Piece]:
    """Values that an added return might give: plain ones of the right type, and the variables."""
    source = site.source
    expected = [want for want, _ in source.facts.mismatches if want is not ...]
    own = source.result_of(site.function.line) if site.function else ""
    wanted = {type(want).__name__ for want in expected} | {kinds.head(own)}
    plain = {"bool": ["False", "True"], "int": ["0", "1", "-1"], "float": ["0.0"], "str": [source.quoted("")]}
    plain |= {"list": ["[]"], "tuple": ["()"], "dict": ["{}"], "NoneType": ["None"]}
    unknown = wanted <= {"", "None"}
    shown = {repr(want).replace("'", source.quoted("")[0]) for want in expected}
    found = {
        text: Piece(codes.parsed(text) or Code(text), kind, COSTS["unexpected"] * (text not in shown))
        for kind, texts in plain.items()
        for text in texts
        if kind in wanted or unknown
    }
    for piece in (*variables(site)[:PAIRED], *lengths(site)[:FEW]):
        if unknown or not piece.kind or kinds.head(piece.kind) in wanted:
            found[piece.code.text] = piece._replace(cost=piece.cost + COSTS["result"])
    for value in returned(site):
        if not value.multiline and not value.variables:
            found.setdefault(value.code.text, Piece(value.code, value.kind, COSTS["result"]))
    return cheapest(found.values())[:NEARBY]


def returned(site: Site) -> list[Site]:
    """The values of its function's `return` statements."""
    return [x.children[0] for x in site.top.find(cst.Return) if x.children and x.function is site.function]


@per_place
def conditions(site: Site) -> list[Piece]:
    """Simple tests of the variables and attributes here, the likeliest first."""
    found: list[tuple[Code, float, str]] = []
    attributes = [each for each in expressions(site) if _CHAIN.fullmatch(each.code.text)][:FEW]
    operands = cheapest([*variables(site), *attributes])
    paired = operands[:PAIRED]
    for code, kind, cost in operands[: 2 * PAIRED]:
        found += [(test, cost, tag) for test, tag in _tests(site, code, kinds.head(kind))]
    for first, second in itertools.combinations(paired, 2):
        found += _relations(site, first, second)
    for code, kind, cost in expressions(site)[:NEARBY]:
        if kind == "bool":
            found += [(code, cost, "test"), (codes.negated(code), cost, "not test")]
    for other, length in itertools.product(of_kind(paired, {"int"}), lengths(site)[:FEW]):
        found += _relations(site, other, length)
    return cheapest(Piece(code, "bool", cost + COSTS[tag]) for code, cost, tag in found)


def _tests(site: Site, code: Code, head: str) -> Iterator[tuple[Code, str]]:
    if head in kinds.ARITHMETIC:
        yield from ((site.binary(code, op, limit), f"{op} {limit.text}") for op, limit in _WITH_NUMBERS)
    if head == "int":
        for rest in (codes.ZERO, codes.ONE):
            yield site.binary(site.binary(code, "%", codes.TWO), "==", rest), "parity"
    if head not in ("int", "float"):
        yield from ((codes.negated(code), "false"), (code, "true"))
    if head in kinds.CONTAINERS and not is_bound(site, "len"):
        for op in ("==", "<=", ">"):
            yield site.binary(codes.call("len", code), op, codes.ONE), "single"
    if head not in kinds.NUMBERS | kinds.CONTAINERS or site.raised:
        yield from ((site.binary(code, op, codes.NONE), "is None") for op in ("is", "is not"))


def _relations(site: Site, first: Piece, second: Piece) -> Iterator[tuple[Code, float, str]]:
    cost = first.cost + second.cost
    if kinds.alike(first.kind, second.kind):
        ordered = kinds.head(first.kind) in kinds.ARITHMETIC
        for op in ("==", "!=", "<", "<=", ">", ">=") if ordered else ("==", "!="):
            yield site.binary(first.code, op, second.code), cost, "equal" if op == "==" else "unequal"
    for item, whole in ((first, second), (second, first)):
        if kinds.head(whole.kind) in kinds.CONTAINERS and kinds.alike(kinds.element(whole.kind), item.kind):
            yield from ((site.binary(item.code, op, whole.code), cost, op) for op in ("in", "not in"))
