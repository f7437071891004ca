"""What edits are made of: the variables, constants, expressions and conditions near a site."""

from __future__ import annotations

import builtins
import difflib
import functools
import itertools
import math
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple, TypeVar

import libcst as cst

from progfix_mutators import code as codes
from progfix_mutators import kinds
from progfix_mutators.code import Code
from progfix_mutators.site import Site
from progfix_mutators.source import Source

VARIABLES_OFFERED, VARIABLES_PAIRED = 24, 7
EXPRESSIONS_OFFERED, EXPRESSION_CHARACTERS = 24, 40
VALUES_READ = 400
UNREAD_BONUS = 1.2  # a variable that nothing reads was probably meant to be read somewhere
_COMPOUND = (cst.Call, cst.Subscript, cst.BinaryOperation, cst.Attribute, cst.Comparison, cst.UnaryOperation)

T = TypeVar("T")


class Piece(NamedTuple):
    code: Code
    kind: str
    cost: float  # 0 for the likeliest


def _per_place(function: Callable[[Site], T]) -> Callable[[Site], T]:
    """Sites of one statement and scope share their material."""

    @functools.wraps(function)
    def cached(site: Site) -> T:
        key = (function, site.line, site.scope, isinstance(site.node, cst.BaseStatement))
        if key not in site.source.memo:
            site.source.memo[key] = function(site)
        result: T = site.source.memo[key]
        return result

    return cached


def _per_source(function: Callable[[Source], T]) -> Callable[[Source], T]:
    @functools.wraps(function)
    def cached(source: Source) -> T:
        if function not in source.memo:
            source.memo[function] = function(source)
        result: T = source.memo[function]
        return result

    return cached


@_per_place
def variables(site: Site) -> list[Piece]:
    """The variables that can have a value here, the nearest first. A whole statement sees its own targets."""
    source, found = site.source, {}
    here = source.starts[site.line] if isinstance(site.node, cst.BaseStatement) else site.inner[0]
    horizon = max(here, site.loops[-1].inner[1] if site.loops else 0)
    chain = site.scope.chain()
    running = next(
        each for each in chain if each.owner is None or isinstance(each.owner.node, cst.BaseStatement)
    )
    for scope in chain:
        for name, bound_from in scope.bound.items():
            if name in found or name == "_" or (scope is running and bound_from > horizon):
                continue
            uses = scope.uses.get(name, [])
            lines_away = min([abs(use.line - site.line) for use in uses], default=1)
            cost = 0.35 * math.log1p(lines_away) + 0.7 * (scope is running and bound_from > here)
            if scope.owner is None and running.owner is not None:
                cost += 1.0
            elif all(use.stored for use in uses) and name not in ("self", "cls"):
                cost -= UNREAD_BONUS
            kind = source.kind_of(name, site)
            if kind != "function":
                found[name] = Piece(Code(name), kind, cost)
    return sorted(found.values(), key=lambda piece: piece.cost)[:VARIABLES_OFFERED]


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


@_per_place
def expressions(site: Site) -> list[Piece]:
    """Sub-expressions of the same function that can be evaluated here, and lengths of its containers."""
    known = {piece.code.text for piece in variables(site)}
    found: dict[str, Piece] = {}
    for other in _expression_sites(site.function or site.source.root):
        if other.text not in found and all(name in known for name in _variables_in(other)):
            cost = 0.3 * math.log1p(abs(other.line - site.line)) + len(other.text) / 25
            found[other.text] = Piece(other.code, other.kind, cost)
    for code, kind, cost in variables(site):
        if kinds.head(kind) in kinds.CONTAINERS and is_builtin(site, "len"):
            length = codes.call("len", code)
            found.setdefault(length.text, Piece(length, "int", cost + 0.4))
    return sorted(found.values(), key=lambda piece: piece.cost)[:EXPRESSIONS_OFFERED]


def _expression_sites(top: Site) -> list[Site]:
    key = (_expression_sites, top)
    if key not in top.source.memo:
        top.source.memo[key] = [
            each
            for each in itertools.islice(top.descendants(), 3000)
            if isinstance(each.node, _COMPOUND) and each.is_value and len(each.text) <= EXPRESSION_CHARACTERS
            if not any(mark in each.text for mark in ("\n", "input", "await", ":=", "yield"))
            and each.kind != "None"
        ]
    sites: list[Site] = top.source.memo[key]
    return sites


def names_in(site: Site) -> list[Site]:
    """The mentions of variables in an expression, or in a statement's own line."""
    return [
        each
        for each in site.descendants()
        if isinstance(each.node, cst.Name) and each.line == site.line
        if each.text in each.scope.home_of(each.text).bound
    ]


def _variables_in(site: Site) -> list[str]:
    key = (_variables_in, site)
    if key not in site.source.memo:
        site.source.memo[key] = [each.text for each in names_in(site) if each.scope is site.scope]
    names: list[str] = site.source.memo[key]
    return names


@_per_source
def numbers(source: Source) -> list[float]:
    """The program's own numbers, the commonest first."""
    found = [site.node.evaluated_value for site in source.sites(cst.Integer, cst.Float)]  # type: ignore[attr-defined]
    return sorted(
        dict.fromkeys(each for each in found[:VALUES_READ] if each < math.inf), key=lambda n: -found.count(n)
    )[:12]


@_per_source
def strings(source: Source) -> list[str]:
    found = (string_value(site) for site in itertools.islice(source.sites(cst.SimpleString), VALUES_READ))
    return list(dict.fromkeys(each for each in found if each is not None))


def string_value(site: Site) -> str | None:
    node = site.node
    if not isinstance(node, cst.SimpleString) or "b" in node.prefix:
        return None
    return node.raw_value if "r" in node.prefix or "\\" not in node.value else str(node.evaluated_value)


def scalars(value: Any) -> Iterator[Any]:
    """The numbers and strings inside any built-in value."""
    if isinstance(value, dict):
        value = list(value.items())
    if isinstance(value, set | frozenset):
        value = sorted(value, key=repr)
    if isinstance(value, list | tuple):
        for item in value[:VALUES_READ]:
            yield from scalars(item)
    elif isinstance(value, int | float | str):
        yield value


@_per_source
def words(source: Source) -> list[str]:
    """Strings, and the words in them, from the failing cases: expected results first, then inputs."""
    values = [[want for want, _ in source.facts.mismatches], list(source.facts.material)]
    texts = [each for each in itertools.islice(scalars(values), VALUES_READ) if isinstance(each, str)]
    found = [part for text in texts for part in (text, *text[:200].split()) if len(part) <= 40]
    return list(dict.fromkeys(found))[:60]


@functools.lru_cache(maxsize=20_000)
def likeness(one: str, other: str) -> float:
    """From 0 to 1, how much two names or words look alike."""
    return difflib.SequenceMatcher(None, one.lower(), other.lower()).ratio()


def of_kind(pieces: list[Piece], wanted: frozenset[str] | set[str]) -> list[Piece]:
    """Pieces of these types, and those of unknown type at a price."""
    return [
        piece if piece.kind else piece._replace(cost=piece.cost + 0.5)
        for piece in pieces
        if not piece.kind or kinds.head(piece.kind) in wanted
    ]


@_per_place
def conditions(site: Site) -> list[Piece]:
    """Simple tests of the variables here, the likeliest first."""
    found: list[tuple[Code, float]] = []
    nearby = variables(site)[: 2 * VARIABLES_PAIRED]
    zero, one, two = map(codes.number, (0, 1, 2))
    for code, kind, cost in nearby:
        head = kinds.head(kind)
        if head in ("int", "float", ""):
            tests = (
                ("==", zero, 0),
                ("<", zero, 0.6),
                (">", zero, 0.6),
                ("<=", zero, 0.9),
                (">=", zero, 0.9),
            )
            more = (("!=", zero, 1), ("==", one, 0.9), ("<=", one, 1.3), (">", one, 1.3))
            found += [(site.binary(code, op, limit), cost + extra + 0.3) for op, limit, extra in tests + more]
        if head == "int":
            found += [
                (site.binary(site.binary(code, "%", two), "==", rest), cost + 2) for rest in (zero, one)
            ]
        if head not in ("int", "float"):
            found += [(codes.negated(code), cost), (code, cost + 0.4)]
        if head in kinds.CONTAINERS and is_builtin(site, "len"):
            length = codes.call("len", code)
            found += [(site.binary(length, op, one), cost + 1.4) for op in ("==", "<=", ">")]
        if head not in kinds.NUMBERS | kinds.CONTAINERS or site.line in site.source.raising:
            found += [(site.binary(code, op, Code("None")), cost + 0.8) for op in ("is", "is not")]
    for first, second in itertools.combinations(nearby[:VARIABLES_PAIRED], 2):
        found += _relations(site, first, second)
    for piece in expressions(site)[:10]:
        if piece.kind == "bool":
            found += [(piece.code, piece.cost + 1.5), (codes.negated(piece.code), piece.cost + 1.8)]
        elif piece.code.text.startswith("len("):
            for other in of_kind(nearby[:VARIABLES_PAIRED], {"int"}):
                found += _relations(site, other, piece)
    return sorted((Piece(code, "bool", cost) for code, cost in found), key=lambda piece: piece.cost)


def _relations(site: Site, first: Piece, second: Piece) -> Iterator[tuple[Code, float]]:
    cost = first.cost + second.cost + 1.2
    if kinds.distance(first.kind, second.kind) < 0.5:
        ordered = kinds.head(first.kind) in ("int", "float", "")
        for operator in ("==", "!=", "<", "<=", ">", ">=") if ordered else ("==", "!="):
            yield site.binary(first.code, operator, second.code), cost + 0.3 * (operator != "==")
    for item, whole in ((first, second), (second, first)):
        if (
            kinds.head(whole.kind) in kinds.CONTAINERS
            and kinds.distance(kinds.element(whole.kind), item.kind) < 0.5
        ):
            yield site.binary(item.code, "in", whole.code), cost
            yield site.binary(item.code, "not in", whole.code), cost - 0.3


@_per_place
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
        text: Piece(codes.parsed(text) or Code(text), kind, 0.0 if text in shown else 1.2)
        for kind, texts in plain.items()
        for text in texts
        if kind in wanted or unknown
    }
    lengths = [each for each in expressions(site) if each.code.text.startswith("len(")]
    for piece in (*variables(site)[:VARIABLES_PAIRED], *lengths[:3]):
        if unknown or not piece.kind or kinds.head(piece.kind) in wanted:
            found[piece.code.text] = piece._replace(cost=piece.cost + 0.8)
    for other in (site.function or source.root).descendants() if site.function else ():
        if isinstance(other.node, cst.Return) and other.node.value and not names_in(other):
            value = source[other.node.value]
            if "\n" not in value.text:
                found.setdefault(value.code.text, Piece(value.code, value.kind, 0.8))
    return sorted(found.values(), key=lambda piece: piece.cost)[:10]
