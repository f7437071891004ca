"""Evidence from what a failing test says: a test and the code that it is about use the same words."""

import ast
import functools
import itertools
import math
import re
from collections import Counter
from collections.abc import Mapping, Set
from pathlib import PurePath

from progfix.core.observation import Observation
from progfix.core.signal import Clue, Evidence
from progfix.core.variant import Place
from progfix.localise.shapes import Shape, below_best, functions, shapes
from progfix.program import wording
from progfix.program.expectation import Expectation, expectations
from progfix.worker.errors.records import MODULE, RAISED
from progfix_mutators.code import syntax
from progfix_mutators.code.trees import NODES_KEPT

PART = re.compile(r"[A-Z]?[a-z]{3,}|[A-Z]{3,}(?![a-z])")
STEM = 5  # letters, so that "escape" meets "escaped"
EMPTY = frozenset({"test", "tests", "self", "the", "and", "for", "with", "not", "none", "true", "false"})
EMPTY |= {"asser", "equal", "get", "set", "def", "retur"}
# A word that only one suspect has counts 1. Beyond these sums, more words say no more.
MOST_SHARED, MOST_NAMED = 3.0, 2.0
TEXT_READ, STRINGS_READ, PAIRS_READ, DIFFERENCES_READ = 4000, 300, 2, 6


def stems(text: str) -> frozenset[str]:
    return frozenset(each.lower()[:STEM] for each in PART.findall(text[:TEXT_READ])) - EMPTY


@functools.lru_cache(maxsize=NODES_KEPT)
def _stems(shape: Shape) -> frozenset[str]:
    return stems(" ".join([*sorted(shape.names), *shape.strings]))


def _title(test: Expectation) -> str:
    return test.outcome.test.nodeid.partition("[")[0] if test.outcome.test else ""


def _shared(said: list[frozenset[str]], own: Mapping[Place, Set[str]], most: float) -> dict[Place, float]:
    """For each place, how rare the words are that it shares with a test, on average over the tests."""
    users, places = Counter(itertools.chain.from_iterable(own.values())), len(own)
    rarity = {word: math.log((places + 1) / (n + 1)) / math.log(places + 2) for word, n in users.items()}
    found = dict.fromkeys(own, 0.0)
    for words in said:
        for place, has in own.items():
            found[place] += min(math.fsum(rarity[word] for word in words & has), most) / len(said)
    return found


def words(observation: Observation) -> Evidence:
    own = {place: _stems(shape) for place, shape in shapes(observation).items()}
    said = [stems(ast.unparse(test.function) if test.function else "") for test in expectations(observation)]
    return below_best(_shared(said, own, MOST_SHARED), "it shares words with the failing test")


def title(observation: Observation) -> Evidence:
    """The test's name, against all the words of a line's function."""
    owners, own = functions(observation), dict[Place, set[str]]()
    for place, shape in shapes(observation).items():
        own.setdefault(owners[place], set()).update(_stems(shape))
    said = [stems(_title(test).rpartition("::")[2]) for test in expectations(observation)]
    found = _shared(said, own, MOST_NAMED)
    weights = {place: found.get(owner, 0.0) for place, owner in owners.items()}
    return below_best(weights, "its function has words of the failing test's name")


def namesake(observation: Observation) -> Evidence:
    tests = expectations(observation)
    titles = [stems(PurePath(_title(each)).name) for each in tests]
    shares = {
        file: sum(not stems(PurePath(file).stem).isdisjoint(each) for each in titles) / max(len(tests), 1)
        for file in observation.statements
    }
    return below_best({place: shares[place[0]] for place in functions(observation)})


def lacking(observation: Observation) -> Evidence:
    """The top level of a module that does not have a name which a failing test asks it for."""
    return {
        (file, line): Clue(1.0, f"its module has no `{fault.missing}`, which the test asks for")
        for outcome in observation.failing
        for fault in outcome.errors
        if fault.how == RAISED and fault.missing and not any(frame.file for frame in fault.frames)
        if fault.owner and fault.owner.role == MODULE
        for file, _ in fault.owner.defined
        if file in observation.statements
        for line in (each.lineno for each in syntax.parse(observation.variant.texts[file]).body)
        if line in observation.statements[file]
    }


def texts(observation: Observation) -> Evidence:
    """A string of the statement's is in the actual text, just where that differs from the expected."""
    tests, found = expectations(observation), shapes(observation)
    shares = dict.fromkeys(found, 0.0)
    for test in tests:
        pairs = itertools.islice(wording.unequal(test.outcome.expected, test.outcome.actual), PAIRS_READ)
        wrong = [(pair[1], each) for pair in pairs for each in wording.differences(*pair)[:DIFFERENCES_READ]]
        for place, shape in found.items() if wrong else ():
            pieces = (
                piece for each in shape.strings[:STRINGS_READ] for piece in wording.FIELD.split(each) if piece
            )
            if any(
                piece in actual[max(each.start - len(piece), 0) : each.end + len(piece)]
                for piece in pieces
                for actual, each in wrong
            ):
                shares[place] += 1 / len(tests)
    return below_best(shares, "its text is where the result goes wrong")
