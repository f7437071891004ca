"""Evidence from which cases ran which statements and took which branches."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Callable, Sequence
from typing import NamedTuple

from progfix.core.observation import Observation, Outcome
from progfix.core.signal import Clue, Evidence
from progfix.core.variant import Place
from progfix.localise.fusion import suspects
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
        ran = f"run by {int(self.failed)} of {self.failing} failing"
        return (
            f"{ran} and {int(self.passed)} of {self.passing} passing cases"
            if self.passing
            else f"{ran} cases"
        )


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


FORMULAS: dict[str, Callable[[Counts], float]] = {
    each.__name__: each for each in (ochiai, tarantula, dstar, op2, jaccard)
}


def count(observation: Observation) -> dict[Place, Counts]:
    failing, passing = observation.failing, observation.passing
    failed, passed = _runs(failing), _runs(passing)
    cut_off = [outcome for outcome in failing if outcome.partial]
    seen = _runs(cut_off)
    return {
        place: Counts(
            failed[place] + UNSEEN * (len(cut_off) - seen[place]), passed[place], len(failing), len(passing)
        )
        for place in suspects(observation)
    }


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
    weights: dict[Place, float] = {}
    reasons: dict[Place, str] = {}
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
            weights[place] = weights.get(place, 0.0) + clue.weight / len(observation.failing)
            reasons.setdefault(place, clue.reason)
    return {place: Clue(weight, reasons[place]) for place, weight in weights.items()}


def _log_odds(c: Counts) -> float:
    """A multiple of the log of Ochiai's score, over that of a line which no case was seen to run."""
    failed = c.failed or UNSEEN
    return SHARPNESS * math.log(failed / math.sqrt(UNSEEN * (failed + c.passed)))


def statement_at(observation: Observation, file: str, line: int) -> Place:
    found = observation.statements.get(file, {})
    return file, next((start for start in range(line, 0, -1) if start in found), line)


def _runs(outcomes: Sequence[Outcome]) -> Counter[Place]:
    return Counter(
        (file, line) for each in outcomes for file, trace in each.traces.items() for line in trace.visits
    )


def _arcs(outcomes: Sequence[Outcome]) -> Counter[tuple[str, int, int]]:
    return Counter(
        (file, *arc) for each in outcomes for file, trace in each.traces.items() for arc in trace.arcs
    )
