"""The quick ranking, from one observation. It orders the search."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

from progfix.core.observation import Observation
from progfix.core.results import RankedLine
from progfix.core.signal import Clue, Evidence, Signal
from progfix.localise import coverage, pastes, regression, residual, stalls, uncommitted
from progfix.localise.fusion import fuse, suspects

SPAN = 12.0  # the most that a line costs, so that the search reaches every line in the end
# Log odds for statements with little in them to get wrong.
PLAIN = {"Import": -2.0, "ImportFrom": -2.0, "ClassDef": -2.0, "Try": -2.0, "Global": -1.0, "Nonlocal": -1.0}
PLAIN |= {"FunctionDef": -2.0, "AsyncFunctionDef": -2.0, "Pass": -0.5}


class Weighted(NamedTuple):
    signal: Signal
    factor: float = 1.0  # turns its weights into log odds; edits' costs differ by about 10
    widens: bool = False  # it may suspect lines that no failing case ran


def plainness(observation: Observation) -> Evidence:
    return {
        (file, line): Clue(PLAIN[statement.kind])
        for file, found in observation.statements.items()
        for line, statement in found.items()
        if statement.kind in PLAIN
    }


def hints(observation: Observation) -> Evidence:
    return {place: Clue(hint, "the failing tests point to it") for place, hint in observation.hints.items()}


PROGRESS_SIGNALS = (
    Weighted(stalls.stalls, 2.0),
    Weighted(stalls.orphans, 1.5),
    Weighted(regression.straight_losses),
    Weighted(residual.explainers),
)
OTHER_SIGNALS = (
    Weighted(coverage.likelihood),
    Weighted(plainness),
    Weighted(coverage.endings, 0.8),
    Weighted(hints, 2.5),
    Weighted(pastes.leftovers, 0.7),
    Weighted(uncommitted.changed_lines),
)
SIGNALS = OTHER_SIGNALS + PROGRESS_SIGNALS


def rank(
    observation: Observation,
    signals: Iterable[Weighted] = SIGNALS,
    known: Iterable[tuple[float, Evidence]] = (),
) -> list[RankedLine]:
    """Every statement that a failing case ran. Scores are relative probabilities, and the top is 1."""
    places, evidence = set(suspects(observation)), list(known)
    for signal, factor, widens in signals:
        evidence.append((factor, clues := signal(observation)))
        if widens:
            places.update(place for place, clue in clues.items() if clue.weight > 0)
    return fuse(sorted(places), evidence, SPAN)
