"""The default progress measure, which the search uses to accept a patch."""

from __future__ import annotations

from progfix.core.observation import Observation
from progfix.core.results import Progress, ProgressPoint
from progfix.core.variant import Place
from progfix.localise import regression, stalls

DEAD_SHARE = 0.5  # what is left of a line's progress if nothing reads its value


def measure(observation: Observation, fits: regression.Fits | None = None) -> Progress:
    """For each line run, how well the live variables and the actual result explain the expected one.

    It dips where that falls beyond sampling noise, and where a line's work is never read. A program
    that passes every case explains its results fully, so only wasted work can make it dip. A line
    with too few cases for a fit gets the mean fitness of those that ran it.
    """
    fits = regression.fits(observation) if fits is None else fits
    dead = stalls.dead_values(observation)
    fitnesses: dict[Place, list[float]] = {}
    for outcome in observation.outcomes:
        for file, trace in outcome.traces.items():
            for line in trace.visits:
                fitnesses.setdefault((file, line), []).append(1.0 if outcome.passed else outcome.fitness)
    points = []
    for place in sorted(fits or fitnesses):
        fit = fits.get(place)
        value = fit.progress if fit else sum(fitnesses[place]) / len(fitnesses[place])
        if place in dead:
            value *= DEAD_SHARE
        points.append(ProgressPoint(*place, value, place in dead or bool(fit and fit.dips)))
    return Progress(tuple(points))
