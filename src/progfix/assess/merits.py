"""The evidence about a patch that passes, as numbers. Each is larger where it speaks more for the patch."""

from __future__ import annotations

import math
from collections import Counter

from progfix.assess.luck import tokens_changed
from progfix.assess.rivals import Jury, Rival
from progfix.core.memo import per_observation
from progfix.core.observation import Observation
from progfix.localise.causes import causes
from progfix.worker.layout import split_lines
from progfix.worker.values import UNSET

# How hard a result is to give by luck, as minus the log of the chance.
ASSERTION, TRIVIAL_RESULT, SHORT_RESULT, LONG_RESULT = 1.5, 0.7, 1.5, 3.0
SHORT_CHARACTERS, COMPARED_CHARACTERS = 5, 200
MOST_STRENGTH = 20  # beyond it, what is left of the doubt is about cases that nobody wrote
SMALL_LINES, LARGE_LINES = 100, 1200  # outside these, more or less code says nothing further
LEAST_SUPPORT = 1e-9
RIVALS_WITHIN = 2.5  # of a patch's score; the search always looks so far, so the count does not hang on it
# The families whose edits have a reason apart from passing, each with its merit and that reason.
REASONS = {
    "error": ("answers", "it answers what the error says"),
    "traps": ("answers", "it mends a known trap on a line that the failing tests ran"),
    "guarding": ("answers", "it answers what the error says"),
    "syntax": ("answers", "it is another reading of the line that did not parse"),
    "suggestion": ("answers", "it comes from the suggestion that you gave"),
    "diff": ("finishes", "it finishes your change"),
    "test": ("asked", "it supplies what the failing test asks for"),
    "neighbours": ("copied", "it does what the code beside it does"),
}
CALLED_FOR = ("answers", "finishes", "asked")
OF_RIVALS = ("support", "rivals", "unrelated")


def merits(jury: Jury, rival: Rival) -> dict[str, float]:
    slips, root = rival.slips, jury.root
    own = sum(edit.cost for edit in slips)
    reasons = Counter(REASONS[edit.family][0] for edit in slips if edit.family in REASONS)
    # Each unrelated failure calls for an edit of its own, and multiplies the patches that pass.
    problems = min(len(causes(root)), len(slips)) or 1
    near = [each for each in jury.rivals if each.score < rival.score + RIVALS_WITHIN]
    unrelated = [
        each for each in near if each.places.isdisjoint(rival.places) and not jury.alike(each, rival)
    ]
    return {
        "edit": -own / len(slips),
        "line": -max(rival.finding.cost - own, 0) / len(slips),
        "edits": problems - len(slips),
        "doubts": -sum(doubt.cost for doubt in rival.doubts),
        "strength": math.log(min(strength(root), MOST_STRENGTH) + 0.5),
        "support": math.log(max(jury.support(rival), LEAST_SUPPORT)),
        "rivals": -math.log(len(near)) / problems,
        "unrelated": -math.log1p(len(unrelated)) / problems,
        "size": -_size(root) * _unexplained(root, rival),
        "bypassed": -math.log1p(rival.bypassed or 0),
        # What a person wrote is mostly there for a reason, though no test may check it.
        "adds": float(not tokens_changed(root, rival.finding.variant)[0]),
        "progress": -float(bool(rival.progress and not rival.progress.monotone)),
        "undoes": -float(bool(rival.undoing and not rival.undoing.whole)),
        **{name: reasons[name] / len(slips) for name, _ in REASONS.values()},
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


def _unexplained(root: Observation, rival: Rival) -> float:
    """The share of the slips that nothing asked for, and that lie outside what the user has just written."""
    texts, steps = root.variant.texts, rival.finding.variant.steps
    fresh = {
        step.edit
        for step in steps
        if step.file in root.old_texts
        if not {*split_lines(texts[step.file])[step.edit.line - 1 : step.edit.line]}
        <= {*split_lines(root.old_texts[step.file])}
    }
    reasons = (REASONS.get(edit.family, ("",))[0] for edit in rival.slips if edit not in fresh)
    return sum(reason not in CALLED_FOR for reason in reasons) / len(rival.slips)
