"""Evidence from which cases ran which statements and took which branches."""

import math
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from progfix.core.observation import Observation, Outcome
from progfix.core.signal import Clue, Evidence
from progfix.core.variant import Place
from progfix.worker.wire import LIMIT

BRANCHES = frozenset({"If", "While", "For", "AsyncFor", "Match"})
SHARPNESS = 4.0  # a line with half the Ochiai score is 2 ** 4 times less likely
BRANCH_DISCOUNT = 0.3  # a telling branch blames its body a little more than its condition
UNSEEN = 0.3  # of a run: the credit for a statement that a cut-off trace may have missed
CALLER_SHARE = 0.5  # each frame further from an exception gets this share of the blame
LOOP_VISITS = 50  # a statement run so often by a case that never ended is in the endless loop


class Counts(NamedTuple):
    """Failing and passing cases that ran something, and how many there are in all."""

    failed: float
    passed: float
    failing: int
    passing: int

    def sentence(self) -> str:
        runs = f"run by {int(self.failed)} of {self.failing} failing"
        if self.passing:
            runs += f" and {int(self.passed)} of {self.passing} passing"
        return f"{runs} cases"


def ochiai(c: Counts) -> float:
    return c.failed and c.failed / math.sqrt(c.failing * (c.failed + c.passed))


def tarantula(c: Counts) -> float:
    return c.failed and 1 / (1 + c.passed / max(c.passing, 1) * c.failing / c.failed)


def dstar(c: Counts) -> float:
    """D* with the exponent 2, mapped by x / (1 + x) so that its infinity is 1."""
    return c.failed and c.failed**2 / (c.failed**2 + c.passed + c.failing - c.failed)


def op2(c: Counts) -> float:
    return c.failed and max(c.failed - c.passed / (c.passing + 1), 0) / c.failing


def jaccard(c: Counts) -> float:
    return c.failed and c.failed / (c.failing + c.passed)


FORMULAS = {each.__name__: each for each in (ochiai, tarantula, dstar, op2, jaccard)}


def suspects(observation: Observation) -> list[Place]:
    """Every statement that a failing case ran or may have run, in source order."""
    places = set(observation.hints)
    places.update((file, line) for file, lines in observation.lines_run.items() for line in lines)
    if not places or any(outcome.partial for outcome in observation.failing):
        places.update((file, line) for file, found in observation.statements.items() for line in found)
    return sorted(places)


def count(observation: Observation) -> dict[Place, Counts]:
    failing, passing = observation.failing, observation.passing
    failed, passed = _runs(failing), _runs(passing)
    cut_off = [outcome for outcome in failing if outcome.partial]
    seen = _runs(cut_off)
    credit = {place: failed[place] + UNSEEN * (len(cut_off) - seen[place]) for place in suspects(observation)}
    return {place: Counts(each, passed[place], len(failing), len(passing)) for place, each in credit.items()}


def by_formula(observation: Observation, name: str) -> Evidence:
    return {place: Clue(FORMULAS[name](c), c.sentence()) for place, c in count(observation).items()}


def likelihood(observation: Observation) -> Evidence:
    """Log odds from coverage, against a line that no case ran.

    A condition shares the suspicion of its most telling branch.
    """
    evidence = {place: Clue(_log_odds(c), c.sentence()) for place, c in count(observation).items()}
    failing, passing = observation.failing, observation.passing
    passed = _arcs(passing)
    for (file, line, target), failed in _arcs(failing).items():
        if (file, line) in evidence and observation.statements[file][line].kind in BRANCHES:
            c = Counts(failed, passed[file, line, target], len(failing), len(passing))
            if (weight := _log_odds(c) - BRANCH_DISCOUNT) > evidence[file, line].weight:
                evidence[file, line] = Clue(weight, f"one of its branches is {c.sentence()}")
    return evidence


def endings(observation: Observation) -> Evidence:
    """From 0 to 1: how many failing cases raise on a line, or go round it without end."""
    evidence: dict[Place, Clue] = {}
    for outcome in observation.failing:
        blamed: dict[Place, Clue] = {}
        for depth, (file, line) in enumerate(reversed(outcome.stack)):
            name = outcome.shown.partition(":")[0]
            reason = f"the way to the {name} leads through it" if depth else f"{name} is raised here"
            blamed.setdefault(statement_at(observation, file, line), Clue(CALLER_SHARE**depth, reason))
        if outcome.status == LIMIT:
            for file, trace in outcome.traces.items():
                looping = [line for line, visits in trace.visits.items() if visits >= LOOP_VISITS]
                blamed |= {(file, line): Clue(1.0, "it repeats in a run that never ends") for line in looping}
        for place, clue in blamed.items():
            weight, reason = evidence.get(place, (0.0, clue.reason))
            evidence[place] = Clue(weight + clue.weight / len(observation.failing), reason)
    return evidence


def _log_odds(c: Counts) -> float:
    """A multiple of the log of Ochiai's score, over that of a line which no case was seen to run."""
    failed = c.failed or UNSEEN
    return SHARPNESS * math.log(failed / math.sqrt(UNSEEN * (failed + c.passed)))


def statement_at(observation: Observation, file: str, line: int) -> Place:
    found = observation.statements.get(file, {})
    return file, next((start for start in range(line, 0, -1) if start in found), line)


def _runs(outcomes: Sequence[Outcome]) -> Counter[Place]:
    return Counter(place for each in outcomes for place in ran(each))


def ran(outcome: Outcome) -> list[Place]:
    return [(file, line) for file, trace in outcome.traces.items() for line in trace.visits]


def _arcs(outcomes: Sequence[Outcome]) -> Counter[tuple[str, int, int]]:
    return Counter((file, *arc) for x in outcomes for file, trace in x.traces.items() for arc in trace.arcs)
