"""How much of the expected result the live variables still explain, before and after each line."""

import functools
import math
from collections.abc import Callable, Mapping, Sequence
from itertools import chain, islice
from operator import mul
from typing import Any, NamedTuple

from progfix.core.observation import Observation, Outcome, per_observation
from progfix.core.signal import Clue, Evidence
from progfix.core.variant import Place
from progfix.localise import spectrum
from progfix.localise.flow import liveness
from progfix.localise.spectrum import Step
from progfix.worker.values import UNSET

Column = Sequence[float]
# Given features and targets, the share of the targets' variance that the features leave unexplained.
Model = Callable[[Sequence[Column], Sequence[Column]], float]

CASES_PER_FEATURE = 2  # further features are left out
COLLINEAR = 1e-18  # of a column's squared length: what is left of it is rounding
EXACT = 1e-6  # an unexplained share below this is rounding too
FEWEST_CASES = 5  # for a fit of two features
TELLING_CASES = 12  # with fewer, a loss within noise says nothing of its line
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


@per_observation
def fits(observation: Observation) -> Fits:
    """For each line that enough cases ran. One program's fits take less time than importing NumPy."""
    return fit_by(observation, least_squares, CASES_FITTED)


def fit_by(observation: Observation, model: Model, cases: int) -> Fits:
    if len(outcomes := _sample(observation, cases)) < FEWEST_CASES:
        return {}
    # A line's "after" is mostly the next one's "before".
    columns, unexplained = functools.cache(_columns), functools.cache(model)
    actual = [spectrum.result(each.actual) if each.actual is not UNSET else None for each in outcomes]
    expected = [spectrum.result(each.expected) for each in outcomes]
    rows: dict[Place, dict[int, Step]] = {}
    for index, outcome in enumerate(outcomes):
        for file, step in spectrum.steps(observation, outcome):
            rows.setdefault((file, step.statement.line), {})[index] = step
    found = {}
    for (file, line), steps in islice(rows.items(), LINES_FITTED):
        statement = observation.statements[file][line]
        flow = liveness(observation.variant.texts[file], spectrum.scope_of(statement)).get(line)
        given, wanted = (columns(tuple(map(each.__getitem__, steps))) for each in (actual, expected))
        if flow is None or len(steps) < FEWEST_CASES or not wanted:
            continue
        if not observation.failing and statement.kind != "Return" and flow.after:
            # The result of a program that passes explains everything, so it counts only once it is given.
            given = ()
            if not flow.assigns and statement.kind not in spectrum.DEFINITIONS:
                continue  # it may have given part of the result
        later = [step.after for step in steps.values()]
        earlier = [step.before for step in steps.values()]
        after = [(later, name) for name in sorted((flow.after | flow.assigns) & later[0].keys())]
        # A value that is read for the first time, such as a script's input, was there before too.
        before = [
            (earlier if name in earlier[0] else later, name)
            for name in sorted(flow.before & later[0].keys())
            if name in earlier[0] or name not in statement.writes
        ]
        shares = []
        for live in (after if statement.kind in spectrum.DEFINITIONS else before, after):
            variables = (columns(tuple([state.get(name) for state in states])) for states, name in live)
            shares.append(unexplained((*given, *chain.from_iterable(variables)), wanted))
        found[file, line] = Fit(shares[0], shares[1], len(steps))
    return found


def losses(found: Fits) -> Evidence:
    """From 0 to 1: each line's loss as a share of the largest, where it is beyond noise."""
    largest = max((fit.loss for fit in found.values()), default=0.0)
    reason = "the live variables explain the expected result less well after it"
    return {
        place: Clue(fit.loss / largest * (1 if fit.dips else 0.5), reason if fit.dips else "")
        for place, fit in found.items()
        if fit.dips or (fit.loss > 0 and fit.cases >= TELLING_CASES)
    }


def straight_losses(observation: Observation) -> Evidence:
    return losses(fits(observation)) if is_straight(observation) else {}


def is_straight(observation: Observation) -> bool:
    """Whether no statement repeats. In a loop, a fall in the last round says little about the fault."""
    return all(
        visits == 1 or observation.statements[file][line].kind in spectrum.DEFINITIONS
        for outcome in observation.failing or observation.passing
        for file, trace in outcome.traces.items()
        for line, visits in trace.visits.items()
    )


def _sample(observation: Observation, cases: int) -> list[Outcome]:
    failing = [each for each in observation.failing if spectrum.comparable(each)]
    passing = [each for each in observation.passing if spectrum.comparable(each)]
    failing = failing[: max(cases // 2, cases - len(passing))]
    return failing + passing[: cases - len(failing)] if failing or not observation.failing else []


def _columns(summaries: tuple[Any, ...]) -> tuple[Column, ...]:
    """The features of one variable that differ between cases."""
    columns = zip(*map(spectrum.features, summaries), strict=True)
    return tuple(each for each in columns if min(each) < max(each))


def least_squares(features: Sequence[Column], targets: Sequence[Column]) -> float:
    """1 - adjusted R², averaged over the targets, by Gram-Schmidt."""
    count = len(targets[0])
    basis: list[Column] = [[count**-0.5] * count]
    for column in features:
        if len(basis) <= count / CASES_PER_FEATURE and (unit := _unit(_orthogonal(column, basis), column)):
            basis.append(unit)
    shares = []
    for target in targets:
        centred, rest = _orthogonal(target, basis[:1]), _orthogonal(target, basis)
        shares.append(_dot(rest, rest) / (_dot(centred, centred) or 1) * (count - 1) / (count - len(basis)))
    return min(sum(shares) / len(shares), 1.0)


def _dot(left: Column, right: Column) -> float:
    return float(sum(map(mul, left, right)))


def _unit(rest: Column, original: Column) -> Column | None:
    size = _dot(rest, rest)
    if not size > COLLINEAR * _dot(original, original):
        return None
    scale = size**-0.5
    return [each * scale for each in rest]


def _orthogonal(column: Column, basis: Sequence[Column]) -> Column:
    for unit in basis:
        along = _dot(column, unit)
        column = [each - along * part for each, part in zip(column, unit, strict=True)]
    return column
