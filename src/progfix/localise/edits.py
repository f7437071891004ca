"""Evidence from a burst of edits: a line is suspicious if a likely edit of it mends failing cases."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from progfix.localise.evidence import Clue, Evidence, Place
from progfix.suites.protocol import Candidate, Variant, Verdict
from progfix.worker.wire import PASSED

# Log odds that an edit is on the faulty line, against one of equal cost that passes every case.
PARTIAL, NEARER = -9.0, -11.0  # for one that mends some cases, and one that only brings results nearer
SLOPE = 5.0  # is added to those in proportion to the share of the failures that the edit undoes
FLOOR = -16.0  # for a line on which no edit helps
FURTHER_EDIT = 2.0  # the cost of each further edit that a patch needs
QUOTED = 40  # characters; a longer edit is named by its kind


class Trial(NamedTuple):
    """An edit that helped."""

    place: Place
    cost: float
    passed: bool
    fixed: float  # the share of the failing cases that it mends
    gain: float  # in fitness, for each failing case
    change: str


def of_burst(results: Sequence[tuple[Candidate, Verdict]], variant: Variant, failing: int) -> Iterator[Trial]:
    """`failing` counts the failing cases that were surveyed."""
    failing = max([failing, 1, *(verdict.fixed for _, verdict in results)])
    for candidate, verdict in results:
        if (passed := verdict.status == PASSED) or verdict.fixed > 0 or verdict.gain > 0:
            place, change = (candidate.file, candidate.edit.line), _change(candidate, variant)
            yield Trial(
                place, candidate.edit.cost, passed, verdict.fixed / failing, verdict.gain / failing, change
            )


def of_patch(patched: Variant, cost: float, original: Variant) -> Iterator[Trial]:
    """Each edit of a passing patch, as long as its line number is still the original's."""
    variant, count = original, len(patched.steps)
    for step in patched.steps:
        if variant.texts[step.file].count("\n") == original.texts[step.file].count("\n"):
            change = _change(step, variant) + (f", among {count} edits" if count > 1 else "")
            own_cost = (cost / count + step.edit.cost) / 2 + FURTHER_EDIT * (count - 1)
            yield Trial((step.file, step.edit.line), own_cost, True, 1.0, 1.0, change)
        variant = variant.after(step)


def effects(trials: Iterable[Trial]) -> Evidence:
    """Log odds above a line on which no edit helps."""
    by_place: dict[Place, list[Trial]] = {}
    for trial in trials:
        by_place.setdefault(trial.place, []).append(trial)
    evidence = {}
    for place, helpful in by_place.items():
        best = max(helpful, key=lambda trial: (trial.passed, _log_odds(trial)))
        effect = (
            "every case passes"
            if best.passed
            else "more cases pass"
            if best.fixed > 0
            else "results come nearer"
        )
        weight = math.log1p(sum(math.exp(_log_odds(trial)) for trial in helpful))
        evidence[place] = Clue(weight, f"{effect} with {best.change}")
    return evidence


def _log_odds(trial: Trial) -> float:
    shortfall = PARTIAL + SLOPE * trial.fixed if trial.fixed > 0 else NEARER + SLOPE * trial.gain
    return (0.0 if trial.passed else shortfall) - trial.cost - FLOOR


def _change(candidate: Candidate, variant: Variant) -> str:
    edit = candidate.edit
    old, new = variant.texts[candidate.file][edit.start : edit.end].strip(), edit.text.strip()
    if "\n" in old + new or max(len(old), len(new)) > QUOTED or old == new:
        return f"an edit for {edit.why}"
    return f"`{new}` in place of `{old}`" if old and new else f"`{new}` added" if new else f"`{old}` deleted"
