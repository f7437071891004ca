"""Facts that hold in failing cases more than in passing ones, and a sentence that tells the two apart."""

import itertools
import math
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from progfix.core.observation import Observation
from progfix.core.results import RankedLine
from progfix.core.signal import Clue, Evidence
from progfix.localise import coverage
from progfix.localise.coverage import suspects
from progfix.worker.layout import Statement
from progfix.worker.values import UNSET

CASES_READ = 100  # failing ones, and as many passing
NAMES_PAIRED = 6  # of one statement
RUNS = "the statement runs"
NUMBERS = (int, float)
SIZED = frozenset({"list", "tuple", "set", "frozenset", "dict", "deque", "range", "Counter", "defaultdict"})
DEPTH = 2
FEWEST_OF_A_KIND = 2  # failing cases, and passing ones


class Predicate(NamedTuple):
    file: str
    line: int
    text: str  # such as "`lo == hi`"
    holds: frozenset[int]  # the cases, by number; the failing ones come first

    def sentence(self, with_file: bool) -> str:
        place = f"{self.file}:{self.line}" if with_file else f"line {self.line}"
        return f"{place} runs" if self.text == RUNS else f"{self.text} at {place}"


class Table(NamedTuple):
    failing: int
    passing: int
    predicates: Sequence[Predicate]


def tabulate(observation: Observation) -> Table:
    """Values are those just after a statement, on its last recorded visit."""
    failing, passing = observation.failing[:CASES_READ], observation.passing[:CASES_READ]
    wanted = set(suspects(observation))
    holds: dict[tuple[str, int, str], set[int]] = {}
    for position, outcome in enumerate(failing + passing):
        for file, trace in outcome.traces.items():
            found = observation.statements[file]
            facts = [(line, RUNS) for line in trace.visits]
            facts += [
                (line, f"the branch to line {target} is taken" if target else "the function is left")
                for line, target in sorted(trace.arcs)
                if found[line].kind in coverage.BRANCHES
            ]
            for line, state in trace.states.items():
                if (file, line) in wanted:
                    facts += [(line, f"`{fact}`") for fact in _facts(found[line], state)]
            for line, fact in facts:
                if (file, line) in wanted:
                    holds.setdefault((file, line, fact), set()).add(position)
    predicates = [Predicate(*key, frozenset(cases)) for key, cases in holds.items()]
    return Table(len(failing), len(passing), predicates)


def correlations(observation: Observation) -> Evidence:
    """From 0 to 1: the Ochiai score of each line's best predicate."""
    failing, passing, predicates = tabulate(observation)
    evidence: dict[tuple[str, int], Clue] = {}
    for each in predicates:
        failed = sum(position < failing for position in each.holds)
        passed = len(each.holds) - failed
        score = coverage.ochiai(coverage.Counts(failed, passed, failing, passing))
        if score > evidence.get((each.file, each.line), Clue(0)).weight:
            counts = f"{failed} of {failing} failing and {passed} of {passing} passing cases"
            is_telling = passed < passing / 2 and each.text != RUNS
            evidence[each.file, each.line] = Clue(score, f"{each.text} in {counts}" if is_telling else "")
    return evidence


def _facts(statement: Statement, state: Sequence[Any]) -> Iterator[str]:
    numbers, others = [], []
    for name, value in zip(statement.watched, state, strict=True):
        if value is UNSET:
            continue
        if value is None or type(value) is bool:
            yield f"{name} is {value}"
        elif type(value) in NUMBERS:
            numbers.append((name, value))
        else:
            others.append((name, value))
            if type(value) is str or value[0] in SIZED:
                numbers.append((f"len({name})", len(value) if type(value) is str else value[1]))
    pairs = itertools.combinations(numbers[:NAMES_PAIRED], 2)
    for (left, a), (right, b) in itertools.chain(((each, ("0", 0)) for each in numbers), pairs):
        if a == a and b == b:  # neither is NaN
            yield f"{left} {'==' if a == b else '<' if a < b else '>'} {right}"
            yield f"{left} {'<=' if a <= b else '!='} {right}"
            yield f"{left} {'>=' if a >= b else '!='} {right}"
    for (left, a), (right, b) in itertools.combinations(others[:NAMES_PAIRED], 2):
        if type(a) is type(b):
            yield f"{left} {'==' if a == b else '!='} {right}"


def explain(observation: Observation, ranking: Sequence[RankedLine], use_tree: bool = True) -> str:
    """Such as "fails when `lo == hi` at line 7", which then holds for every case read; or nothing.

    A single test needs no tree. Two levels need scikit-learn, which takes a second to load.
    """
    if min(len(observation.failing), len(observation.passing)) < FEWEST_OF_A_KIND:
        return ""
    table = tabulate(observation)
    places = {(each.file, each.line): place for place, each in enumerate(ranking)}

    def preference(each: Predicate) -> tuple[float, bool, bool]:
        """Of predicates that hold on the same cases, the plainest one on the most suspicious line is kept."""
        return places.get((each.file, each.line), math.inf), each.text != RUNS, not each.text.startswith("`")

    distinct: dict[frozenset[int], Predicate] = {}
    for each in sorted(table.predicates, key=preference):
        distinct.setdefault(each.holds, each)
    count, failing = table.failing + table.passing, frozenset(range(table.failing))
    with_file = len({each.file for each in table.predicates}) > 1
    # A separation means something only if there are more ways to label the cases than trees to try.
    labellings = math.comb(count, table.failing)
    if failing in distinct and labellings > len(distinct):
        return f"fails when {distinct[failing].sentence(with_file)}"
    if not use_tree or not distinct or labellings < len(distinct) ** (2**DEPTH - 1):
        return ""
    from sklearn.tree import DecisionTreeClassifier

    tests = list(distinct.values())
    rows = [[case in each.holds for each in tests] for case in range(count)]
    labels = [case in failing for case in range(count)]
    tree = DecisionTreeClassifier(max_depth=DEPTH, random_state=0).fit(rows, labels)
    if tree.score(rows, labels) < 1:
        return ""
    words = [each.sentence(with_file) for each in tests]
    return "fails when " + ", or when ".join(map(" and ".join, _failing_paths(tree.tree_, 0, words)))


def _failing_paths(tree: Any, node: int, words: Sequence[str]) -> Iterator[list[str]]:
    if tree.children_left[node] < 0:
        if tree.value[node][0].argmax():
            yield []
        return
    test = words[tree.feature[node]]
    holds = list(_failing_paths(tree, tree.children_right[node], words))
    yield from ([test, *path] for path in holds)
    for path in _failing_paths(tree, tree.children_left[node], words):
        yield path if holds == [[]] else [f"not ({test})", *path]  # A or (not A and B) is A or B
