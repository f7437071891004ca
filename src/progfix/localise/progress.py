"""The progress vector, by the best measure that a suite's cases allow."""

import statistics

from progfix.core.observation import Observation
from progfix.core.results import Measure, Progress, ProgressPoint
from progfix.core.variant import Place
from progfix.localise import coverage, regression
from progfix.localise.agreement import agreement


def measure(observation: Observation, fits: regression.Fits | None = None) -> Progress:
    """For each line run, how well the live variables and the actual result explain the expected one.

    It dips where that falls beyond sampling noise. With too few cases for a fit, a line gets the mean
    fitness of those that ran it: how near a result comes, or how far a test gets before it fails. Where there
    is a green run, agreement with that is the measure.
    """
    if shares := (agreed := agreement(observation)).shares:
        dips = {(each.file, each.line) for each in agreed.partings}
        points = [ProgressPoint(*place, shares[place], place in dips) for place in sorted(shares)]
        return Progress(tuple(points), "agreement")
    fits = regression.fits(observation) if fits is None else fits
    if fits:
        # A program that passes has lost nothing, so in its loops a fall is only the snapshot's doing.
        counts = bool(observation.failing) or regression.is_straight(observation)
        points = [ProgressPoint(*at, fit.progress, counts and fit.dips) for at, fit in sorted(fits.items())]
        return Progress(tuple(points), "fit")
    ran: dict[Place, list[float]] = {}
    for outcome in observation.outcomes:
        for place in coverage.ran(outcome):
            ran.setdefault(place, []).append(1.0 if outcome.passed else outcome.fitness)
    name: Measure = "reach" if observation.of_tests else "nearness"
    return Progress(tuple(ProgressPoint(*place, statistics.fmean(ran[place])) for place in sorted(ran)), name)
