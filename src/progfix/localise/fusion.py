"""How signals become one ranking."""

from __future__ import annotations

import math
from collections.abc import Iterable

from progfix.core.observation import Observation
from progfix.core.results import RankedLine
from progfix.core.signal import Clue, Evidence
from progfix.core.variant import Place


def suspects(observation: Observation) -> list[Place]:
    """Every statement that a failing case ran or may have run, in source order."""
    places = set(observation.hints)
    for outcome in observation.failing:
        places.update((file, line) for file, trace in outcome.traces.items() for line in trace.visits)
    if not places or any(outcome.partial for outcome in observation.failing):
        places.update((file, line) for file, found in observation.statements.items() for line in found)
    return sorted(places)


def fuse(places: Iterable[Place], signals: Iterable[tuple[float, Evidence]], span: float) -> list[RankedLine]:
    """Add up weighted signals as log odds. No line falls more than about `span` below the top.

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
    return _ordered(
        RankedLine(
            *place, math.exp(span * math.tanh((total - top) / span)), reasons.get(place, Clue(0)).reason
        )
        for place, total in totals.items()
    )


def scaled(places: Iterable[Place], evidence: Evidence) -> list[RankedLine]:
    """The ranking by one signal whose weights run from 0 to 1."""
    return _ordered(RankedLine(*place, *evidence.get(place, Clue(0.0))) for place in places)


def _ordered(lines: Iterable[RankedLine]) -> list[RankedLine]:
    return sorted(lines, key=lambda each: (-each.score, each.file, each.line))
