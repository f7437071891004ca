"""How far a patch can be trusted: a logistic model of the evidence, with weights for each kind of suite."""

from __future__ import annotations

import functools
import json
import math
from collections import Counter
from collections.abc import Iterator, Mapping
from pathlib import Path

from progfix.assess.rivals import Jury, Rival
from progfix.core.observation import Observation
from progfix.core.results import Confidence
from progfix.worker.layout import split_lines
from progfix.worker.values import UNSET

HIGH, MEDIUM, WITHHELD_BELOW = 0.94, 0.75, 0.45
UNDISPUTED = 0.85  # the support that a patch needs to be called high
# The weights for case files are rounded from a fit to the benchmark sets. Those for tests are set by
# judgement, since there are too few real patches for benchmarks/confidence.py to do better yet.
WEIGHTS = Path(__file__).with_name("confidence.json")
# How hard a result is to give by luck, as minus the log of the chance.
ASSERTION, TRIVIAL_RESULT, SHORT_RESULT, LONG_RESULT = 1.5, 0.7, 1.5, 3.0
SHORT_CHARACTERS, COMPARED_CHARACTERS = 5, 200
MOST_STRENGTH = 20  # beyond it, what is left of the doubt is about cases that nobody wrote
SMALL_LINES, LARGE_LINES = 100, 1200  # outside these, more or less code says nothing further
LEAST_SUPPORT, LEAST_LOGIT = 1e-9, -50
# The families whose edits have a reason apart from passing, each with its feature and that reason.
REASONS = {
    "error": ("answers", "It answers what the error says."),
    "traps": ("answers", "It mends a known trap on a line that the failing tests ran."),
    "guarding": ("answers", "It answers what the error says."),
    "syntax": ("answers", "It is another reading of the line that did not parse."),
    "suggestion": ("answers", "It comes from the suggestion that you gave."),
    "diff": ("finishes", "It finishes your uncommitted change."),
    "test": ("asked", "It supplies what the failing test asks for."),
    "neighbours": ("copied", "It does what the code beside it does."),
}


@functools.cache
def _weights() -> dict[str, dict[str, float]]:
    return dict(json.loads(WEIGHTS.read_bytes()))


def kind(jury: Jury) -> str:
    return "tests" if jury.root.of_tests else "cases"


def features(jury: Jury, rival: Rival) -> Mapping[str, float]:
    slips, doubts = rival.slips, sum(doubt.cost for doubt in rival.doubts)
    reasons = Counter(REASONS.get(edit.family, ("slip",))[0] for edit in slips)
    elsewhere = {
        (step.file, step.edit.line) for each in jury.rivals for step in each.finding.variant.steps[:1]
    }
    return {
        "prior": 1.0,
        "cost": rival.score - doubts,
        "cost a slip": rival.finding.cost / len(slips),
        "doubts": doubts,
        "strength": math.log(min(strength(jury.root), MOST_STRENGTH) + 0.5),
        # Without generated inputs, one patch spelt two ways counts as two.
        "support" if jury.trial else "blind support": math.log(max(jury.support(rival), LEAST_SUPPORT)),
        "other lines": math.log(len(elsewhere)),
        "suspects": jury.spread * reasons["slip"] / len(slips),
        "restores" if rival.undoing and rival.undoing.whole else "undoes": float(bool(rival.undoing)),
        "size": _size(jury.root) * _unexplained(jury.root, rival),
        **{name: count / len(slips) for name, count in reasons.items()},
    }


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


def _unexplained(root: Observation, rival: Rival) -> float:
    """The share of the slips that nothing asked for, and that lie outside what the user has just written."""
    texts, steps = root.variant.texts, rival.finding.variant.steps
    fresh = {
        step.edit
        for step in steps
        if step.file in root.committed
        if not {*split_lines(texts[step.file])[step.edit.line - 1 : step.edit.line]}
        <= {*split_lines(root.committed[step.file])}
    }
    reasons = (REASONS.get(edit.family, ("",))[0] for edit in rival.slips if edit not in fresh)
    return sum(reason not in ("answers", "finishes", "asked") for reason in reasons) / len(rival.slips)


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


def odds(jury: Jury, rival: Rival, alone: bool = False) -> float:
    """The estimated probability that a rival is right; with `alone`, if it had no rivals."""
    weights = _weights()[kind(jury)]
    left_out = ("support", "blind support", "other lines") if alone else ()
    logit = sum(
        weights.get(name, 0.0) * value
        for name, value in features(jury, rival).items()
        if name not in left_out
    )
    return 1 / (1 + math.exp(-max(logit, LEAST_LOGIT)))


def level(jury: Jury, rival: Rival) -> Confidence:
    if rival.undoing and rival.undoing.deliberate:
        return "low"
    chance = odds(jury, rival)
    checked = kind(jury) == "tests" or bool(jury.trial and jury.trial.inputs)
    if chance >= HIGH and jury.support(rival) >= UNDISPUTED and checked:
        return "high"
    return "medium" if chance >= MEDIUM else "low"


def evidence(jury: Jury, rival: Rival) -> Iterator[str]:
    yield from dict.fromkeys(REASONS[edit.family][1] for edit in rival.slips if edit.family in REASONS)
    others = [each for each in jury.rivals if each is not rival]
    differing = [each for each in others if each.behaviour != rival.behaviour]
    if jury.trial and (count := len(jury.trial.inputs)):
        if not any(doubt.kind.endswith("crash") for doubt in rival.doubts):
            yield f"It ran on {count} generated inputs without a crash or a hang."
        if others:
            patches = f"{len(others)} other patch{'es' * (len(others) > 1)}"
            verdict = f"{len(differing)} behaved differently" if differing else "none behaved differently"
            yield f"The search found {patches}; on generated inputs, {verdict}."
    elif others:
        yield f"It is the likeliest of {len(others) + 1} passing patches; --top N shows the others."
    if not others:
        yield "The search found no other patch of similar likelihood."
