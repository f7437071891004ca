"""How much of the expected result the live variables still explain, before and after each line."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from progfix.core.observation import Observation, Outcome
from progfix.core.signal import Clue, Evidence
from progfix.core.variant import Place
from progfix.localise import spectrum
from progfix.localise.flow import liveness
from progfix.localise.linear import CASES_PER_FEATURE, EXACT, Column, least_squares
from progfix.localise.spectrum import State, Step
from progfix.worker.values import UNSET

# From feature columns and target columns to the share of the targets' variance left unexplained.
Model = Callable[[Sequence[Column], Sequence[Column]], float]

FEWEST_CASES = 12
CASES_FITTED = 48  # enough for a dozen features, and a fit stays under a millisecond
NOISE_DEVIATIONS = 3.0
SMALLEST_DIP = math.log(1.25)
LINES_FITTED = 150  # a bound on the time spent


class Fit(NamedTuple):
    before: float  # the unexplained share
    after: float
    cases: int

    @property
    def progress(self) -> float:
        """From 0 to 1. Half is R², and half its nines: a slip often spoils only a result's last digits."""
        return (1 - self.after + max(math.log(self.after + EXACT) / math.log(EXACT), 0.0)) / 2

    @property
    def loss(self) -> float:
        return math.log((self.after + EXACT) / (self.before + EXACT))

    @property
    def dips(self) -> bool:
        """An F test for one lost feature, at the fewest degrees of freedom that a fit can have."""
        freedom = self.cases - self.cases / CASES_PER_FEATURE
        return self.loss > max(math.log1p(NOISE_DEVIATIONS**2 / freedom), SMALLEST_DIP)


Fits = Mapping[Place, Fit]


def fits(observation: Observation, model: Model = least_squares, cases: int = CASES_FITTED) -> Fits:
    """For each line that enough cases ran, failing ones among them."""
    outcomes = _sample(observation, cases)
    if len(outcomes) < FEWEST_CASES:
        return {}
    rows: dict[Place, list[tuple[int, Step]]] = {}
    for index, outcome in enumerate(outcomes):
        for file, trace in outcome.traces.items():
            for step in spectrum.replay(trace, observation.statements[file]):
                rows.setdefault((file, step.statement.line), []).append((index, step))
    expected = [spectrum.result(outcome.expected) for outcome in outcomes]
    actual = [
        spectrum.result(outcome.actual) if outcome.actual is not UNSET else None for outcome in outcomes
    ]
    known: dict[tuple[Any, ...], float] = {}  # one line's "after" is mostly the next one's "before"

    def unexplained(indices: Sequence[int], states: Sequence[State], live: frozenset[str]) -> float:
        columns = _columns([actual[index] for index in indices])
        for name in sorted(live.intersection(states[0])):
            columns += _columns([state.get(name) for state in states])
        key = (tuple(indices), *columns)
        if key not in known:
            targets = _columns([expected[index] for index in indices])
            known[key] = model(columns, targets) if targets else 1.0
        return known[key]

    found = {}
    for (file, line), steps in list(rows.items())[:LINES_FITTED]:
        statement, indices = steps[0][1].statement, [index for index, _ in steps]
        flow = liveness(observation.variant.texts[file], spectrum.scope_of(statement)).get(line)
        if flow is None or len(steps) < FEWEST_CASES:
            continue
        # A value that is read for the first time, such as a script's input, was there before too.
        earlier = [
            {k: v for k, v in s.after.items() if k not in statement.writes} | s.before for _, s in steps
        ]
        kept = flow.after | flow.assigns
        after = unexplained(indices, [step.after for _, step in steps], kept)
        before = (
            after if statement.kind in spectrum.DEFINITIONS else unexplained(indices, earlier, flow.before)
        )
        found[file, line] = Fit(before, after, len(steps))
    return found


def losses(found: Fits) -> Evidence:
    """From 0 to 1: each line's loss as a share of the largest, where it is beyond noise."""
    largest = max((fit.loss for fit in found.values()), default=0.0)
    reason = "the live variables explain the expected result less well after it"
    return {
        place: Clue(fit.loss / largest * (1 if fit.dips else 0.5), reason if fit.dips else "")
        for place, fit in found.items()
        if fit.loss > 0
    }


def straight_losses(observation: Observation) -> Evidence:
    """The losses, if no statement repeats. In a loop, the last round says little about the fault."""
    straight = all(
        visits == 1 or observation.statements[file][line].kind in spectrum.DEFINITIONS
        for outcome in observation.failing
        for file, trace in outcome.traces.items()
        for line, visits in trace.visits.items()
    )
    return losses(fits(observation)) if straight else {}


def _sample(observation: Observation, cases: int) -> list[Outcome]:
    failing = [each for each in observation.failing if spectrum.comparable(each)]
    passing = [each for each in observation.passing if spectrum.comparable(each)]
    failing = failing[: max(cases // 2, cases - len(passing))]
    return failing + passing[: cases - len(failing)] if failing else []


def _columns(summaries: Sequence[Any]) -> list[Column]:
    """The features of one variable that differ between cases."""
    return [each for each in zip(*map(spectrum.features, summaries), strict=True) if min(each) < max(each)]
