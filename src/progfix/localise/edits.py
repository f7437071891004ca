"""Evidence from a burst of edits: a line is suspicious if a likely edit of it mends failing cases."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from progfix.core.signal import Clue, Evidence
from progfix.core.suite import Verdict
from progfix.core.variant import Candidate, Place, Variant
from progfix.worker.layout import split_lines
from progfix.worker.wire import LIMIT

# Log odds that an edit is on the faulty line, against one of equal cost that passes every case.
PARTIAL, NEARER = -9.0, -11.0  # for one that mends some cases, and one that only brings results nearer
SLOPE = 5.0  # is added to those in proportion to the share of the failures that the edit undoes
UNREFUTED = 3.0  # and this if it failed no case, but was stopped on a slow one
FLOOR = -18.0  # for a line on which no edit helps
FURTHER_SHARE = 0.5  # of its odds, for each helpful edit of a line but the best: many are one edit respelt
QUOTED = 40  # characters; a longer edit is named by its kind


class Trial(NamedTuple):
    """An edit that helped."""

    file: str
    lines: tuple[int, ...]  # the first of these that is a suspect takes the blame
    passed: bool
    log_odds: float
    reason: str


def of_burst(results: Sequence[tuple[Candidate, Verdict]], variant: Variant, failing: int) -> Iterator[Trial]:
    """The edits as partial mends; `of_patch` speaks for those that pass. `failing` cases were surveyed."""
    failing = max([failing, 1, *(verdict.fixed for _, verdict in results)])
    for candidate, verdict in results:
        if verdict.fixed > 0:
            effect, odds = "more cases pass", PARTIAL + SLOPE * verdict.fixed / failing
        elif verdict.gain > 0:
            effect, odds = "results come nearer", NEARER + SLOPE * verdict.gain / failing
        else:
            continue
        odds += UNREFUTED * (verdict.status == LIMIT) - candidate.edit.cost
        reason = f"{effect} with {_change(candidate, variant)}"
        yield Trial(candidate.file, _blamed(candidate, variant), False, odds, reason)


def of_patch(patched: Variant, cost: float, original: Variant) -> Iterator[Trial]:
    """Each edit of a passing patch, as long as its line number is still the original's."""
    variant, among = original, f", among {len(patched.steps)} edits" if patched.steps[1:] else ""
    for step in patched.steps:
        if variant.texts[step.file].count("\n") == original.texts[step.file].count("\n"):
            reason = f"every case passes with {_change(step, variant)}{among}"
            yield Trial(step.file, _blamed(step, variant), True, -cost, reason)
        variant = variant.after(step)


def effects(trials: Iterable[Trial], suspects: Iterable[Place]) -> Evidence:
    """Log odds above a line on which no edit helps."""
    by_place: dict[Place, list[Trial]] = {place: [] for place in suspects}
    for trial in trials:
        if line := next((line for line in trial.lines if (trial.file, line) in by_place), None):
            by_place[trial.file, line].append(trial)
    evidence = {}
    for place, helpful in by_place.items():
        if helpful:
            odds = sorted((math.exp(trial.log_odds - FLOOR) for trial in helpful), reverse=True)
            weight = math.log1p(sum(each * FURTHER_SHARE**index for index, each in enumerate(odds)))
            evidence[place] = Clue(weight, max(helpful, key=lambda x: (x.passed, x.log_odds)).reason)
    return evidence


def in_functions(trials: Iterable[Trial], owners: Mapping[Place, Place]) -> Evidence:
    """1 for each line of a function in which an edit passes. `owners` gives each line's function."""
    mended = {owners.get((trial.file, line)) for trial in trials if trial.passed for line in trial.lines[:1]}
    return {place: Clue(1.0) for place, owner in owners.items() if owner in mended}


def _blamed(candidate: Candidate, variant: Variant) -> tuple[int, ...]:
    """A missing statement is blamed on its neighbours, not on a distant header that it was proposed for."""
    edit = candidate.edit
    if edit.start == edit.end and edit.text.endswith("\n"):
        before = len(split_lines(variant.texts[candidate.file][: edit.start]))
        if edit.line not in (before, before + 1):
            return before, before + 1, before + 2, edit.line
    return (edit.line,)


def _change(candidate: Candidate, variant: Variant) -> str:
    edit = candidate.edit
    old, new = variant.texts[candidate.file][edit.start : edit.end].strip(), edit.text.strip()
    if "\n" in old + new or max(len(old), len(new)) > QUOTED or old == new:
        return f"an edit for {edit.why}"
    return f"`{new}` in place of `{old}`" if old and new else f"`{new}` added" if new else f"`{old}` deleted"
