"""What edits are made of: the variables and expressions near a site."""

from __future__ import annotations

import builtins
import difflib
import functools
import itertools
import math
from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

import libcst as cst

from progfix_mutators import expressions as codes
from progfix_mutators import kinds
from progfix_mutators.costs import SET_COSTS
from progfix_mutators.expressions import Code
from progfix_mutators.memo import once, per_place
from progfix_mutators.site import Site

# Each limit bounds the number of edits at one site. What it cuts off is the least likely.
FEW, NEARBY, OFFERED = 4, 10, 24  # pieces: where they multiply with others, for long shots, and at most
PAIRED = 7  # variables that are compared with each other
SHORT = 40  # characters; nobody retypes a longer expression or word by mistake
VALUES_READ, SITES_READ = 400, 3000  # of a large value or function, the start stands for the whole
_COMPOUND = (cst.Call, cst.Subscript, cst.BinaryOperation, cst.Attribute, cst.Comparison, cst.UnaryOperation)
_IDLE = {"+": (0,), "-": (0,), "*": (0, 1), "//": (0, 1), "/": (0,), "**": (0, 1), "%": (0, 1)}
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
    running = next(
        each for each in chain if each.owner is None or isinstance(each.owner.node, cst.BaseStatement)
    )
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
    home, outline = site.scope.home_of(name), site.source.outline
    return name in home.bound or name in home.definitions or outline.defines(name) or hasattr(builtins, name)


def is_builtin(site: Site, name: str) -> bool:
    """Whether the name still means the built-in here."""
    return name not in site.scope.home_of(name).bound and not site.source.outline.defines(name)


@per_place
def expressions(site: Site) -> list[Piece]:
    """Sub-expressions of the same function that can be evaluated here, and lengths of its containers."""
    known = {piece.code.text for piece in variables(site)}
    found: dict[str, Piece] = {}
    for other in _expression_sites(site.function or site.source.root):
        if other.text not in found and all(
            name.text in known for name in names_in(other) if name.scope is other.scope
        ):
            cost = COSTS["expression away"] * math.log1p(abs(other.line - site.line))
            found[other.text] = Piece(other.code, other.kind, cost + COSTS["character"] * len(other.text))
    return cheapest(({each.code.text: each for each in lengths(site)} | found).values())[:OFFERED]


@once
def attributes(top: Site) -> dict[str, list[Site]]:
    """Those in it, by the text of the receiver."""
    found: dict[str, list[Site]] = {}
    for each in top.find(cst.Attribute):
        found.setdefault(each.children[0].text, []).append(each)
    return found


def places(site: Site) -> list[Piece]:
    """Those of the expressions that can be assigned to."""
    top = site.function or site.source.root
    texts = {
        each.text for each in _expression_sites(top) if isinstance(each.node, cst.Attribute | cst.Subscript)
    }
    return [piece for piece in expressions(site) if piece.code.text in texts]


def bulk(site: Site) -> float:
    """What it costs to throw an expression away: the more was written, the less likely it is all wrong."""
    return min(COSTS["discarded character"] * len(site.text), COSTS["discarded"])


def is_idle(site: Site, value: float) -> bool:
    """Whether this right operand makes an operation pointless. Dropping the operation says it better."""
    parent = site.up.node
    if isinstance(parent, cst.BinaryOperation | cst.AugAssign) and site is site.up.children[-1]:
        return value in _IDLE.get(codes.symbol(parent.operator), ())
    return False


def is_number(site: Site) -> bool:
    node = site.node
    return isinstance(
        node.expression if isinstance(node, cst.UnaryOperation) else node, cst.Integer | cst.Float
    )


@per_place
def lengths(site: Site) -> list[Piece]:
    """Of the containers here."""
    return [
        Piece(codes.call("len", code), "int", cost + COSTS["length"])
        for code, kind, cost in variables(site)
        if kinds.head(kind) in kinds.CONTAINERS and is_builtin(site, "len")
    ]


@once
def _expression_sites(top: Site) -> list[Site]:
    return [
        each
        for each in itertools.islice(top.descendants(), SITES_READ)
        if isinstance(each.node, _COMPOUND) and each.is_value and len(each.text) <= SHORT
        if not (each.multiline or each.calls("input") or each.find(cst.Await, cst.NamedExpr, cst.Yield))
        and each.kind != "None"
    ]


@once
def names_in(site: Site) -> list[Site]:
    """The mentions of variables in an expression, or in a statement's own line."""
    return [
        each
        for each in site.find(cst.Name)
        if each.line == site.line and each.text in each.scope.home_of(each.text).bound
    ]


def renamings(site: Site) -> Iterator[tuple[str, str, float]]:
    """Each variable that it mentions, with one of the same kind that might stand in, and a cost."""
    mentioned = {each.text: each.kind for each in names_in(site)}
    for old, (code, kind, cost) in itertools.product(mentioned, nearby(site)):
        if code.text != old and kinds.alike(mentioned[old], kind):
            yield old, code.text, cost


@functools.lru_cache(maxsize=20_000)
def likeness(one: str, other: str) -> float:
    """From 0 to 1, how much two names or words look alike."""
    return difflib.SequenceMatcher(None, one.lower(), other.lower()).ratio()


def of_kind(pieces: list[Piece], wanted: Collection[str]) -> list[Piece]:
    """Pieces of these types, and those of unknown type at a price."""
    return [
        piece if piece.kind else piece._replace(cost=piece.cost + COSTS["untyped"])
        for piece in pieces
        if not piece.kind or kinds.head(piece.kind) in wanted
    ]


def empties(site: Site) -> list[Code]:
    """What usually stands in for a missing value."""
    return [codes.ZERO, codes.NONE, Code("[]"), Code(site.source.quoted(""))]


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
    for value in returned(site.function) if site.function else ():
        if not value.multiline and not names_in(value):
            found.setdefault(value.code.text, Piece(value.code, value.kind, COSTS["result"]))
    return cheapest(found.values())[:NEARBY]


@once
def returned(function: Site) -> list[Site]:
    """The values of a function's own `return` statements."""
    return [
        each.children[0] for each in function.find(cst.Return) if each.children and each.function is function
    ]
