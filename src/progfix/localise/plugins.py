"""Signals that other packages add through an entry point."""

import functools
import math
from importlib.metadata import EntryPoint

from progfix.core.observation import Observation
from progfix.core.signal import Clue, Evidence
from progfix.localise.ranking import Weighted
from progfix_mutators.registry import installed_entry_points

GROUP = "progfix.signals"


def signals(notes: list[str]) -> tuple[Weighted, ...]:
    """One that fails is left out, and named in the notes."""
    entries = sorted(installed_entry_points().select(group=GROUP), key=lambda each: each.name)
    return tuple(Weighted(functools.partial(_evidence, each, notes), widens=True) for each in entries)


def _evidence(entry: EntryPoint, notes: list[str], observation: Observation) -> Evidence:
    try:
        return {
            (file, line): Clue(float(weight), str(reason))
            for (file, line), (weight, reason) in entry.load()(observation).items()
            if math.isfinite(float(weight)) and line in observation.statements.get(file, ())
        }
    except Exception as error:
        notes.append(f"The signal {entry.value} was left out: {type(error).__name__}: {error}")
        return {}
