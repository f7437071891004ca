"""A patch's standing, as numbers. Each is larger where it speaks more for the patch."""

from __future__ import annotations

import math
from collections import Counter

from progfix.assess.review import REASONS, is_within, problems_of
from progfix.assess.rivals import Rival, Rivals
from progfix.core.memo import per_observation
from progfix.core.observation import Observation
from progfix.core.variant import Variant
from progfix.localise.changed import just_written
from progfix.worker.values import UNSET

# How hard a result is to give by luck, as minus the log of the chance.
ASSERTION, TRIVIAL_RESULT, SHORT_RESULT, LONG_RESULT = 1.5, 0.7, 1.5, 3.0
SHORT_CHARACTERS, COMPARED_CHARACTERS = 5, 200
MOST_STRENGTH = 20  # beyond it, what is left of the doubt is about cases that nobody wrote
SMALL_LINES, LARGE_LINES = 100, 1200  # outside these, more or less code says nothing further
LEAST_SUPPORT = 1e-9
RIVALS_WITHIN = 2.5  # of a patch's score; the search always looks so far, so the count does not hang on it
CALLED_FOR = ("answers", "finishes", "asked")


def merits(rivals: Rivals, rival: Rival) -> dict[str, float]:
    root, variant, count = rivals.root, rival.variant, len(rival.variant.slips)
    problems = problems_of(root, variant)  # each multiplies the patches that pass
    near = [x for x in rivals.ranked if x.score < rival.score + RIVALS_WITHIN and not x.is_like(rival)]
    unrelated = [each for each in near if each.variant.places.isdisjoint(variant.places)]
    return lone_merits(root, rival.score) | {
        "further cost": rival.finding.cost * (1 - 1 / count),
        "edits": problems - count,
        "within": float(is_within(root, variant)),
        "size": -_size(root) * _unexplained(root, variant),
        "bypassed": -math.log1p(rival.bypassed or 0),
        "progress": -float(bool(rival.progress and not rival.progress.monotone)),
        "support": math.log(max(rivals.support(rival), LEAST_SUPPORT)),
        "rivals": -math.log1p(len(near)) / problems,
        "unrelated": -math.log1p(len(unrelated)) / problems,
    }


def lone_merits(root: Observation, score: float) -> dict[str, float]:
    """Of one edit with no rival, and with nothing else against it."""
    return {
        "base": 1.0,
        "score": -score,
        "strength": math.log(min(strength(root), MOST_STRENGTH) + 0.5),
        "within": float(bool(root.old_texts)),
    }


@per_observation
def strength(root: Observation) -> float:
    """How hard it is to mend the failing cases by luck: a right boolean says less than a right list."""
    wanted = Counter(repr(each.expected)[:COMPARED_CHARACTERS] for each in root.outcomes)
    distinct = {
        (each.checksum, repr(each.expected)[:COMPARED_CHARACTERS], each.steps): each.expected
        for each in root.failing
    }
    return sum(
        ASSERTION
        if expected is UNSET
        else min(_surprise(expected), math.log((wanted.total() + 2) / wanted[key[1]]))
        for key, expected in distinct.items()
    )


def _surprise(expected: object) -> float:
    if isinstance(expected, bool) or not expected:
        return TRIVIAL_RESULT
    return SHORT_RESULT if len(repr(expected)) <= SHORT_CHARACTERS else LONG_RESULT


@per_observation
def _size(root: Observation) -> float:
    """The more code the failing tests run through, the more edits there are that pass by luck."""
    files = {
        file
        for outcome in root.failing
        for file, trace in outcome.traces.items()
        if any(root.statements[file][line].function for line in trace.visits)
    }
    lines = sum(root.variant.texts[file].count("\n") for file in files)
    return math.log(min(max(lines, SMALL_LINES), LARGE_LINES) / SMALL_LINES)


def _unexplained(root: Observation, variant: Variant) -> float:
    """The share of the slips that nothing asked for, and that lie outside what the user has just written."""
    fresh = {step.edit for step in variant.steps if (step.file, step.edit.line) in just_written(root)}
    reasons = (REASONS.get(edit.family, ("",))[0] for edit in variant.slips if edit not in fresh)
    return sum(reason not in CALLED_FOR for reason in reasons) / len(variant.slips)
