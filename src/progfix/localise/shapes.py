"""Evidence from a statement's own shape, and from the function that it stands in."""

from __future__ import annotations

import ast
import functools
import math
from collections import Counter
from collections.abc import Mapping
from typing import NamedTuple

from progfix.core.memo import per_observation
from progfix.core.observation import Observation
from progfix.core.signal import Clue, Evidence
from progfix.core.variant import Place
from progfix.localise.fusion import suspects
from progfix.localise.spectrum import scope_of
from progfix_mutators.code import syntax
from progfix_mutators.code.trees import NODES_KEPT, last_word

LARGEST, DEEPEST = 80, 4  # nodes and levels; a longer table is no likelier to be wrong
BLOCKS = (ast.stmt, ast.ExceptHandler, ast.match_case)


class Shape(NamedTuple):
    size: int
    depth: int  # of blocks, within its function
    names: frozenset[str]  # with attributes and keywords
    strings: tuple[str, ...]


@functools.lru_cache(maxsize=syntax.TEXTS_KEPT)
def _nodes(text: str) -> dict[int, tuple[ast.AST, int]]:
    found: dict[int, tuple[ast.AST, int]] = {}

    def visit(parent: ast.AST, depth: int) -> None:
        for node in ast.iter_child_nodes(parent):
            if isinstance(node, BLOCKS):
                is_scope = isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef)
                is_elif = getattr(node, "col_offset", None) == getattr(parent, "col_offset", -1)
                own = 0 if is_scope else depth - is_elif
                found.setdefault(getattr(node, "lineno", 0), (node, own))
                visit(node, own + 1)

    visit(syntax.parse(text), 0)
    return found


@functools.lru_cache(maxsize=NODES_KEPT)
def _shape(node: ast.AST, depth: int) -> Shape:
    parts = [
        each for own in ast.iter_child_nodes(node) if not isinstance(own, BLOCKS) for each in ast.walk(own)
    ]
    names = [last_word(each) or getattr(each, "arg", "") for each in parts] + [getattr(node, "name", "")]
    strings = (each.value for each in parts if isinstance(each, ast.Constant) and isinstance(each.value, str))
    return Shape(len(parts), depth, frozenset(filter(None, names)) - {"self"}, tuple(strings))


@per_observation
def shapes(observation: Observation) -> dict[Place, Shape]:
    """Those of the suspects."""
    texts = observation.variant.texts
    nodes = {file: _nodes(texts[file]) for file in observation.statements}
    return {
        (file, line): _shape(*nodes[file][line])
        for file, line in suspects(observation)
        if line in nodes.get(file, ())
    }


@per_observation
def functions(observation: Observation) -> dict[Place, Place]:
    """For each suspect, the def that it belongs to, or else itself."""
    statements = observation.statements
    return {
        (file, line): (file, scope_of(statements[file][line]) or line)
        for file, line in suspects(observation)
        if line in statements.get(file, ())
    }


def below_best(weights: Mapping[Place, float], reason: str = "") -> Evidence:
    """The best line gets 0, as a line does that the signal knows nothing of."""
    best, least = max(weights.values(), default=0.0), min(weights.values(), default=0.0)
    return {place: Clue(weight - best, reason if weight > least else "") for place, weight in weights.items()}


def size(observation: Observation) -> Evidence:
    """A statement with more in it has more to get wrong."""
    return below_best(
        {place: math.log1p(min(each.size, LARGEST)) for place, each in shapes(observation).items()}
    )


def depth(observation: Observation) -> Evidence:
    """A special case is wrong more often than the main path is."""
    return below_best({place: min(each.depth, DEEPEST) for place, each in shapes(observation).items()})


def brevity(observation: Observation) -> Evidence:
    """The lines of a long function share its suspicion."""
    lengths = Counter(
        (file, each.function) for file, found in observation.statements.items() for each in found.values()
    )
    return below_best({place: -math.log1p(lengths[owner]) for place, owner in functions(observation).items()})


def exits(observation: Observation) -> Evidence:
    """The last statement that a failing case ran in a function, where its result is made."""
    owners = functions(observation)
    shares = dict.fromkeys(owners, 0.0)
    for outcome in observation.failing:
        ran = sorted(
            (seen, (file, line))
            for file, trace in outcome.traces.items()
            for line, seen in trace.last_seen.items()
        )
        for owner, place in {owners[place]: place for seen, place in ran if seen and place in owners}.items():
            shares[place] += (place != owner) / len(observation.failing)
    return below_best(shares)
