"""The quick ranking, from one observation. It orders the search."""

from __future__ import annotations

from progfix.core.observation import Observation
from progfix.core.results import RankedLine
from progfix.core.signal import Clue, Evidence
from progfix.localise import coverage, pastes, regression, stalls
from progfix.localise.fusion import fuse, suspects

# The most that each signal adds to a line's log odds. Edits' costs differ by about 10.
ENDING, HINT, PASTE, STALL, ORPHAN, LOSS = 0.8, 2.5, 0.7, 2.0, 1.5, 1.0
SPAN = 12.0  # so that the search reaches every line in the end
# Statements with little in them to get wrong.
PLAIN = {"Import": -2.0, "ImportFrom": -2.0, "ClassDef": -2.0, "Try": -2.0, "Global": -1.0, "Nonlocal": -1.0}
PLAIN |= {"FunctionDef": -2.0, "AsyncFunctionDef": -2.0, "Pass": -0.5}


def rank(observation: Observation, use_progress: bool = True) -> list[RankedLine]:
    """Every statement that a failing case ran. Scores are relative probabilities, and the top is 1."""
    signals = coverage_signals(observation) + (progress_signals(observation) if use_progress else [])
    return fuse(suspects(observation), signals, SPAN)


def coverage_signals(observation: Observation) -> list[tuple[float, Evidence]]:
    plain = {
        (file, line): Clue(PLAIN[statement.kind])
        for file, found in observation.statements.items()
        for line, statement in found.items()
        if statement.kind in PLAIN
    }
    hints = {place: Clue(hint, "the failing tests point to it") for place, hint in observation.hints.items()}
    return [
        (1.0, coverage.likelihood(observation)),
        (1.0, plain),
        (ENDING, coverage.endings(observation)),
        (HINT, hints),
        (PASTE, pastes.leftovers(observation)),
    ]


def progress_signals(
    observation: Observation, fits: regression.Fits | None = None
) -> list[tuple[float, Evidence]]:
    signals = [(STALL, stalls.stalls(observation)), (ORPHAN, stalls.orphans(observation))]
    if _is_straight(observation):
        signals.append((LOSS, regression.losses(regression.fits(observation) if fits is None else fits)))
    return signals


def _is_straight(observation: Observation) -> bool:
    """Whether no statement repeats. In loops, a snapshot of the last round says little about the fault."""
    return all(
        visits == 1 or observation.statements[file][line].kind.endswith("FunctionDef")
        for outcome in observation.failing
        for file, trace in outcome.traces.items()
        for line, visits in trace.visits.items()
    )
