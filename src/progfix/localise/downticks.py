"""The method of Johnson's "Software Fault Localisation via Probabilistic Modelling", as published.

Each run splits the cases, fits a model of the expected result to the variables after each line,
and votes for a line where the model's accuracy falls.
"""

import warnings
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from progfix.core.errors import InputError
from progfix.core.observation import Observation
from progfix.core.results import Progress, ProgressPoint
from progfix.core.signal import Clue, Evidence
from progfix.core.variant import Place
from progfix.localise import methods, spectrum
from progfix.worker.values import UNSET

# The paper's constants.
RUNS, TEST_SHARE, SUBSTANTIVE_DROP = 100, 0.1, 0.025
CASES = 50_000

FEWEST_CASES = 4  # a model needs three to learn from, and one to be tested on
CASES_PER_CLASS = 2  # with fewer on average, results are not classes
TINY = 1e-30  # keeps a constant result from dividing by zero
NUMBERS = frozenset({int, float, bool})
Floats = NDArray[np.float64]
Indices = NDArray[np.intp]

SMOOTHING = 1e-9  # scikit-learn's `var_smoothing`
# Multiplications in one product. OpenBLAS spreads a larger one over threads, which crawl on a busy machine.
PRODUCT_SIZE = 1 << 18


class Spectrum(NamedTuple):
    """The tensor of cases by lines by variables. A variable's column is stored once for each change."""

    places: Sequence[Place]  # in the order in which they run
    columns: Floats  # features by cases
    used: Sequence[Sequence[int]]  # for each place, the columns that hold after it
    labels: Indices | None  # None where results do not fall into classes
    targets: Floats  # cases by features of the expected result


def rich_spectrum(observation: Observation, any_kind: bool = False) -> Spectrum:
    """In the paper's setting, which is integer results, only variables that hold numbers count."""
    outcomes = list(filter(spectrum.comparable, observation.outcomes))
    if len(outcomes) < FEWEST_CASES:
        raise InputError(
            f"the downtick methods need {FEWEST_CASES} or more cases with an expected result, "
            f"and there are {len(outcomes)}; give a larger case file, or choose another --method"
        )
    expected = [spectrum.result(outcome.expected) for outcome in outcomes]
    numbers_only = not any_kind and all(type(each.expected) is int for each in outcomes)
    columns: list[Floats] = []
    current: dict[tuple[str, int, str], tuple[list[Any], list[int]]] = {}
    places, used = _in_running_order(observation), []
    for file, line in places:
        statement = observation.statements[file][line]
        states = [trace.states.get(line) if (trace := each.traces.get(file)) else None for each in outcomes]
        for position, name in enumerate(statement.watched):
            key = (file, spectrum.scope_of(statement), name)
            old = current[key][0] if key in current else [UNSET] * len(outcomes)
            new = [state[position] if state else kept for state, kept in zip(states, old, strict=True)]
            if new != old:
                fresh = _columns(new, numbers_only)
                current[key] = new, list(range(len(columns), len(columns) + len(fresh)))
                columns += fresh
        used.append([index for _, indices in current.values() for index in indices])
    classes = {value: label for label, value in enumerate(dict.fromkeys(expected))}
    fit = len(classes) * CASES_PER_CLASS <= len(outcomes)
    labels = np.array([classes[each] for each in expected]) if fit else None
    targets = np.array(_columns(expected, False) or [np.zeros(len(outcomes))]).T
    return Spectrum(places, np.array(columns).reshape(-1, len(outcomes)), used, labels, targets)


def progress_vectors(rich: Spectrum, model: str | None, seed: int) -> Iterator[list[float]]:
    """A vector for each run, from a fresh split that all its lines share."""
    random, count = np.random.default_rng(seed), len(rich.targets)
    while True:
        test = random.random(count) <= TEST_SHARE
        if not 0 < test.sum() <= count - (FEWEST_CASES - 1):
            continue
        learnt, held, distinct = rich.columns[:, ~test], rich.columns[:, test], set(map(tuple, rich.used))
        if model is None and rich.labels is not None:
            bayes, answers = NaiveBayes(learnt, rich.labels[~test]), rich.labels[test]
            scores = {u: (bayes.predict(held, u) == answers).mean() for u in distinct}
        else:
            scores = {u: _score(rich, model or "linear", list(u), test, seed) for u in distinct}
        yield [float(scores[tuple(used)]) for used in rich.used]


def first_downtick(vector: Sequence[float]) -> int | None:
    return next((index for index, rise in enumerate(_rises(vector)) if rise < -SUBSTANTIVE_DROP), None)


def largest_downtick(vector: Sequence[float]) -> int | None:
    return int(_rises(vector).argmin()) if vector else None


RULES = {"first-downtick": first_downtick, "largest-downtick": largest_downtick}


class Runs(NamedTuple):
    places: Sequence[Place]
    vectors: Sequence[Sequence[float]]

    def vote(self, rule: str) -> Evidence:
        votes, runs = Counter(map(RULES[rule], self.vectors)), len(self.vectors)
        return {
            self.places[index]: Clue(count / runs, f"the {rule.replace('-', ' ')} in {count} of {runs} runs")
            for index, count in votes.items()
            if index is not None
        }

    def progress(self) -> Progress:
        means = np.mean(self.vectors, axis=0).tolist()
        points = zip(self.places, means, _rises(means) < -SUBSTANTIVE_DROP, strict=True)
        return Progress(tuple(ProgressPoint(*place, mean, bool(dip)) for place, mean, dip in points))


def _rises(vector: Sequence[float]) -> Floats:
    return np.diff(vector, prepend=0.0)


def _score(rich: Spectrum, model: str, used: list[int], test: Any, seed: int) -> float:
    """Accuracy, or R² against the variance of all cases."""
    rows = np.vstack([rich.columns[used], np.ones(len(test))]).T
    wanted = rich.targets.squeeze() if rich.labels is None else rich.labels
    with warnings.catch_warnings(action="ignore"):
        fitted = methods.estimator(model, rich.labels is not None, seed).fit(rows[~test], wanted[~test])
        predicted = fitted.predict(rows[test])
    if rich.labels is not None:
        return float((predicted == wanted[test]).mean())
    shares = ((predicted - wanted[test]) ** 2).mean(axis=0) / (wanted.var(axis=0) + TINY)
    return max(1 - float(np.mean(shares)), 0.0)


def _columns(summaries: Sequence[Any], numbers_only: bool) -> list[Floats]:
    """A variable's features that differ between cases. One that is not set counts as 0."""
    if numbers_only and NUMBERS.isdisjoint(map(type, summaries)):
        return []
    known = {each: spectrum.features(each) for each in set(summaries)}
    table = np.array([known[each] for each in summaries], float).T
    return [column.copy() for column in table if column.min() < column.max()]


def _in_running_order(observation: Observation) -> list[Place]:
    """By the mean time of the last visit, as a share of the run."""
    times: dict[Place, list[float]] = {}
    for outcome in observation.outcomes[:: max(len(observation.outcomes) // 1000, 1)]:
        for file, trace in outcome.traces.items():
            end = max(trace.last_seen.values())
            for line, time in trace.last_seen.items():
                times.setdefault((file, line), []).append(time / end)
    return sorted(times, key=lambda place: (sum(times[place]) / len(times[place]), place))


class NaiveBayes:
    """It predicts as GaussianNB does. A column is fitted once, however many lines use it."""

    def __init__(self, columns: Floats, labels: Indices) -> None:
        """`columns` has a row for each feature; labels are counted from 0."""
        counts = np.bincount(labels)
        self._classes = np.flatnonzero(counts)
        sizes = np.maximum(counts, 1)
        self._prior = np.log(counts[self._classes])
        self._centres, self._spreads = columns.mean(axis=1), columns.var(axis=1)
        self._means = np.empty((len(columns), len(self._classes)))
        self._variances = np.empty_like(self._means)
        for index, column in enumerate(columns):
            means = np.bincount(labels, column) / sizes
            variances = np.bincount(labels, (column - means[labels]) ** 2) / sizes
            self._means[index] = means[self._classes] - self._centres[index]
            self._variances[index] = variances[self._classes]

    def predict(self, columns: Floats, used: Sequence[int]) -> Indices:
        """Labels for the cases in `columns`, from the used features alone."""
        varying = [index for index in used if self._spreads[index] > 0]
        cases = columns.shape[1]
        if not varying:
            return np.full(cases, self._classes[self._prior.argmax()])
        means = self._means[varying]
        variances = self._variances[varying] + SMOOTHING * self._spreads[varying].max()
        # The log likelihood is a quadratic in each feature, so one product of matrices gives all.
        constant = self._prior - (np.log(variances) + means**2 / variances).sum(axis=0) / 2
        weights = np.vstack([-0.5 / variances, means / variances, constant])
        values = columns[varying].T - self._centres[varying]
        powers = np.hstack([values**2, values, np.ones((cases, 1))])
        size = max(PRODUCT_SIZE // weights.size, 1)
        best = [(powers[start : start + size] @ weights).argmax(axis=1) for start in range(0, cases, size)]
        return self._classes.take(np.concatenate(best))
