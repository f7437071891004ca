"""Evidence from a statement's own shape, from its neighbours', and from the function that it stands in."""

import ast
import functools
import itertools
import math
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from progfix.core.observation import Observation, per_observation
from progfix.core.signal import Clue, Evidence
from progfix.core.variant import Place
from progfix.localise.coverage import suspects
from progfix.localise.spectrum import scope_of
from progfix.worker.layout import split_lines
from progfix_mutators.code import syntax
from progfix_mutators.code.trees import NODES_KEPT, last_word

LARGEST, DEEPEST = 80, 4  # nodes and levels; a longer table is no likelier to be wrong
BLOCKS = (ast.stmt, ast.ExceptHandler, ast.match_case)
WORD = re.compile(r"\w+")
FEWEST_COPIES = 3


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
    header = (each for each in ast.iter_child_nodes(node) if not isinstance(each, BLOCKS))
    parts = [part for each in header for part in ast.walk(each)]
    names = [last_word(each) or getattr(each, "arg", "") for each in parts] + [getattr(node, "name", "")]
    strings = (each.value for each in parts if isinstance(each, ast.Constant) and isinstance(each.value, str))
    return Shape(len(parts), depth, frozenset(filter(None, names)) - {"self"}, tuple(strings))


@per_observation
def shapes(observation: Observation) -> dict[Place, Shape]:
    """Those of the suspects."""
    nodes = {file: _nodes(observation.variant.texts[file]) for file in observation.statements}
    places = [(file, line) for file, line in suspects(observation) if line in nodes.get(file, ())]
    return {(file, line): _shape(*nodes[file][line]) for file, line in places}


@per_observation
def functions(observation: Observation) -> dict[Place, Place]:
    """For each suspect, the def that it belongs to, or else itself."""
    statements = observation.statements
    places = [(file, line) for file, line in suspects(observation) if line in statements.get(file, ())]
    return {(file, line): (file, scope_of(statements[file][line]) or line) for file, line in places}


def below_best(weights: Mapping[Place, float], reason: str = "") -> Evidence:
    """The best line gets 0, as a line does that the signal knows nothing of."""
    best, least = max(weights.values(), default=0.0), min(weights.values(), default=0.0)
    return {place: Clue(weight - best, reason if weight > least else "") for place, weight in weights.items()}


def size(observation: Observation) -> Evidence:
    """A statement with more in it has more to get wrong."""
    return below_best({at: math.log1p(min(each.size, LARGEST)) for at, each in shapes(observation).items()})


def depth(observation: Observation) -> Evidence:
    """A special case is wrong more often than the main path is."""
    return below_best({place: min(each.depth, DEEPEST) for place, each in shapes(observation).items()})


def leftovers(observation: Observation) -> Evidence:
    """1 for a line that looks pasted from one above, with a word unchanged that the other copies change.

    Where an edit of either would mend it, the copy is likelier at fault than its source.
    """
    evidence: dict[Place, Clue] = {}
    for file, statements in observation.statements.items():
        lines = split_lines(observation.variant.texts[file])
        code = {at: lines[at - 1].partition("#")[0].rstrip() for at in sorted(statements) if at <= len(lines)}
        for _, copies in itertools.groupby(code.items(), lambda line: WORD.sub("_", line[1])):
            for line, word, source in _repeats(list(copies)):
                reason = f"it looks copied from line {source}, with `{word}` unchanged"
                evidence[file, line] = Clue(1.0, reason)
    return evidence


def _repeats(copies: Sequence[tuple[int, str]]) -> Iterator[tuple[int, str, int]]:
    if len(copies) >= FEWEST_COPIES:
        for words in zip(*(WORD.findall(text) for _, text in copies), strict=True):
            if len(set(words)) == len(words) - 1:
                word = max(words, key=words.count)
                source, copy = (line for (line, _), own in zip(copies, words, strict=True) if own == word)
                yield copy, word, source
