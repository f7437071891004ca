"""Facts about values and branches that hold in failing cases more than in passing ones."""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from progfix.core.observation import Observation, Outcome
from progfix.core.signal import Clue, Evidence
from progfix.localise import coverage
from progfix.localise.fusion import suspects
from progfix.worker.layout import Statement
from progfix.worker.values import UNSET

CASES_READ = 100  # failing ones, and as many passing
NAMES_PAIRED = 6  # of one statement
RUNS = "the statement runs"
NUMBERS = (int, float)
SIZED = frozenset({"list", "tuple", "set", "frozenset", "dict", "deque", "range", "Counter", "defaultdict"})


class Predicate(NamedTuple):
    file: str
    line: int
    text: str  # such as "`lo == hi`"
    holds: frozenset[int]  # positions in `Table.outcomes`

    def sentence(self, with_file: bool) -> str:
        place = f"{self.file}:{self.line}" if with_file else f"line {self.line}"
        return f"{place} runs" if self.text == RUNS else f"{self.text} at {place}"


class Table(NamedTuple):
    outcomes: Sequence[Outcome]  # the failing ones come first
    failing: int
    predicates: Sequence[Predicate]


def tabulate(observation: Observation) -> Table:
    """Values are those just after a statement, on its last recorded visit."""
    failing = observation.failing[:CASES_READ]
    outcomes = [*failing, *observation.passing[:CASES_READ]]
    wanted = set(suspects(observation))
    holds: dict[tuple[str, int, str], set[int]] = {}
    for position, outcome in enumerate(outcomes):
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
    return Table(outcomes, len(failing), [Predicate(*key, frozenset(cases)) for key, cases in holds.items()])


def correlations(observation: Observation) -> Evidence:
    """From 0 to 1: the Ochiai score of each line's best predicate."""
    table = tabulate(observation)
    evidence: dict[tuple[str, int], Clue] = {}
    passing = len(table.outcomes) - table.failing
    for each in table.predicates:
        failed = sum(position < table.failing for position in each.holds)
        passed = len(each.holds) - failed
        score = coverage.ochiai(coverage.Counts(failed, passed, table.failing, passing))
        if score > evidence.get((each.file, each.line), Clue(0)).weight:
            reason = (
                f"{each.text} in {failed} of {table.failing} failing and {passed} of {passing} passing cases"
            )
            evidence[each.file, each.line] = Clue(
                score, reason if passed < passing / 2 and each.text != RUNS else ""
            )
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
