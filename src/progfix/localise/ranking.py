"""The quick ranking, from one observation, and how signals become one. It orders the search."""

import math
from collections.abc import Iterable
from typing import NamedTuple

from progfix.core.observation import Observation
from progfix.core.results import RankedLine
from progfix.core.signal import Clue, Evidence, Signal
from progfix.core.variant import Place
from progfix.localise import agreement, changed, coverage, reading, regression, shapes, stalls

SPAN = 12.0  # the most that a line costs, so that the search reaches every line in the end
# Signals for pytest alone were fitted on libraries, with this many suspects or more. Among fewer they count
# for less, since a fresh slip is as likely in a helper as in the function that the test names.
CROWDED = 80
# Log odds for statements with little in them to get wrong.
PLAIN = {"Import": -2.0, "ImportFrom": -2.0, "ClassDef": -2.0, "Try": -2.0, "Global": -1.0, "Nonlocal": -1.0}
PLAIN |= {"FunctionDef": -2.0, "AsyncFunctionDef": -2.0, "Pass": -0.5}


class Weighted(NamedTuple):
    signal: Signal
    factor: float = 1.0  # turns its weights into log odds; edits' costs differ by about 10
    widens: bool = False  # it may suspect lines that no failing case ran
    pytest: float | None = None  # its factor under pytest, if that differs; see benchmarks/line_weights.py

    def under(self, pytest: bool) -> float:
        return self.pytest if pytest and self.pytest is not None else self.factor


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
    Weighted(stalls.stalls, 2.0, pytest=0.3),
    Weighted(stalls.orphans, 1.5),
    Weighted(regression.straight_losses),
    Weighted(agreement.partings, pytest=0.5),
)
OTHER_SIGNALS = (
    Weighted(coverage.likelihood, pytest=0.6),
    Weighted(plainness, pytest=0.5),
    Weighted(coverage.endings, 0.8, pytest=0.5),
    Weighted(hints, 2.5, pytest=2.1),
    Weighted(shapes.leftovers, 0.7),
    Weighted(changed.changed_lines),
    Weighted(changed.rarity, pytest=1.0),
    Weighted(reading.lacking, 3.0, widens=True),
    # A project has hundreds of suspects that coverage cannot tell apart. These are not for case files.
    Weighted(reading.words, 0.0, pytest=1.0),
    Weighted(reading.title, 0.0, pytest=1.1),
    Weighted(reading.namesake, 0.0, pytest=1.9),
    Weighted(reading.texts, 0.0, pytest=1.0),
    Weighted(shapes.size, 0.0, pytest=0.2),
    Weighted(shapes.depth, 0.0, pytest=0.3),
)
SIGNALS = OTHER_SIGNALS + PROGRESS_SIGNALS


def rank(
    observation: Observation,
    signals: Iterable[Weighted] = SIGNALS,
    known: Iterable[tuple[float, Evidence]] = (),
) -> list[RankedLine]:
    """Every statement that a failing case ran. Scores are relative probabilities, and the top is 1."""
    places, evidence = set(coverage.suspects(observation)), list(known)
    crowding = min(math.sqrt(len(places) / CROWDED), 1.0)
    for each in signals:
        if not (factor := each.under(observation.of_tests)):
            continue
        factor *= 1.0 if each.factor else crowding
        evidence.append((factor, clues := each.signal(observation)))
        if each.widens:
            places.update(place for place, clue in clues.items() if clue.weight > 0)
    return fuse(sorted(places), evidence)


def fuse(places: Iterable[Place], signals: Iterable[tuple[float, Evidence]]) -> list[RankedLine]:
    """Add up weighted signals as log odds. No line falls more than about SPAN below the top.

    A line's reason is that of the signal that lifts it furthest above the signal's lowest line.
    """
    totals = dict.fromkeys(places, 0.0)
    reasons: dict[Place, Clue] = {}
    for factor, evidence in signals:
        lowest = min((evidence[place].weight if place in evidence else 0.0 for place in totals), default=0.0)
        for place, (weight, reason) in evidence.items():
            if place in totals:
                totals[place] += factor * weight
                lift = Clue(factor * (weight - lowest), reason)
                if reason and (place not in reasons or lift > reasons[place]):
                    reasons[place] = lift
    top = max(totals.values(), default=0.0)
    # tanh bounds the scores and, unlike a cut-off, keeps their order.
    scores = {place: math.exp(SPAN * math.tanh((total - top) / SPAN)) for place, total in totals.items()}
    return scaled(scores, {at: Clue(score, reasons.get(at, Clue(0)).reason) for at, score in scores.items()})


def scaled(places: Iterable[Place], evidence: Evidence) -> list[RankedLine]:
    """The ranking by one signal whose weights run from 0 to 1."""
    lines = (RankedLine(*place, *evidence.get(place, Clue(0.0))) for place in places)
    return sorted(lines, key=lambda each: (-each.score, each.file, each.line))
