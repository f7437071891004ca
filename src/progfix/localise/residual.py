"""A fit can say what is missing: where one variable explains the error, its lines are suspect."""

from __future__ import annotations

import statistics

from progfix.core.observation import Observation
from progfix.core.signal import Clue, Evidence
from progfix.core.variant import Place
from progfix.localise import linear, spectrum
from progfix.localise.regression import FEWEST_CASES

CASES_READ = 16  # no variable explains so many errors by chance
READER_SHARE = 0.5  # the variable may be made wrongly, or used wrongly by any of its readers


def explainers(observation: Observation) -> Evidence:
    """From 0 to 1, for the lines that set or read a number to which the error is proportional."""
    errors: list[float] = []
    states: list[dict[tuple[str, int, str], object]] = []
    for outcome in filter(spectrum.comparable, observation.failing[:CASES_READ]):
        expected, actual = map(spectrum.result, (outcome.expected, outcome.actual))
        if type(expected) in (int, float) and type(actual) in (int, float):
            errors.append(spectrum.features(expected)[0] - spectrum.features(actual)[0])
            states.append(
                {
                    (file, step.statement.line, name): step.after.get(name)
                    for file, trace in outcome.traces.items()
                    for step in spectrum.replay(trace, observation.statements[file])
                    for name in step.statement.writes
                }
            )
    evidence: dict[Place, Clue] = {}
    for file, line, name in states[0] if len(set(errors)) >= FEWEST_CASES else ():
        column = [spectrum.features(state.get((file, line, name)))[0] for state in states]
        if linear.least_squares([column], [errors]) < linear.EXACT:
            slope = statistics.linear_regression(column, errors).slope
            reason = f"the error changes by {slope:.4g} for each unit of `{name}`"
            found = observation.statements[file]
            readers = [each.line for each in found.values() if name in each.reads and each.line > line]
            evidence |= {(file, each): Clue(READER_SHARE, reason) for each in readers}
            evidence[file, line] = Clue(1.0, reason)
    return evidence
