"""How far a patch can be trusted, given its cost, its rivals and the strength of the cases."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterator

from progfix.assess.rivals import Jury, Rival
from progfix.core.observation import Observation
from progfix.core.results import Confidence
from progfix.worker.values import UNSET

HIGH, MEDIUM, WITHHELD_BELOW = 0.94, 0.75, 0.45
UNDISPUTED = 0.85  # the support that a patch needs to be called high
# Log odds that the best passing patch is right, rounded from a logistic fit to the benchmark sets.
# benchmarks/repairs.py measures the result.
PRIOR, PER_COST, PER_DOUBT, PER_EVIDENCE, PER_SUPPORT = 3.3, 0.33, 0.3, 1.4, 1.5
ASSERTION = 1.5  # the strength of a test whose expected value is not known
PER_BLIND_SUPPORT = 0.8  # without generated inputs, one patch spelt two ways counts as two


def strength(root: Observation) -> float:
    """How hard it is to mend the failing cases by luck: a right boolean says less than a right list."""
    wanted = Counter(repr(each.expected)[:200] for each in root.outcomes)
    distinct = {
        (each.checksum, repr(each.expected)[:200], each.steps): each.expected for each in root.failing
    }
    return sum(
        ASSERTION
        if expected is UNSET
        else min(_surprise(expected), math.log((wanted.total() + 2) / wanted[key[1]]))
        for key, expected in distinct.items()
    )


def _surprise(expected: object) -> float:
    if isinstance(expected, bool) or not expected:
        return 0.7
    return 1.5 if len(repr(expected)) <= 5 else 3.0


def odds(jury: Jury, rival: Rival, alone: bool = False) -> float:
    """The estimated probability that a rival is right; with `alone`, if it had no rivals."""
    doubts = sum(doubt.cost for doubt in rival.doubts)
    logit = PRIOR - PER_COST * (rival.score - doubts) - PER_DOUBT * doubts
    logit += PER_EVIDENCE * math.log(min(strength(jury.root), 20) + 0.5)
    if not alone:
        logit += (PER_SUPPORT if jury.trial else PER_BLIND_SUPPORT) * math.log(max(jury.support(rival), 1e-9))
    return 1 / (1 + math.exp(-max(logit, -50)))


def level(jury: Jury, rival: Rival) -> Confidence:
    chance = odds(jury, rival)
    if chance >= HIGH and jury.support(rival) >= UNDISPUTED and jury.trial and jury.trial.inputs:
        return "high"
    return "medium" if chance >= MEDIUM else "low"


def evidence(jury: Jury, rival: Rival) -> Iterator[str]:
    others = [each for each in jury.rivals if each is not rival]
    differing = [each for each in others if each.behaviour != rival.behaviour]
    if jury.trial and (count := len(jury.trial.inputs)):
        if not any(doubt.kind.endswith("crash") for doubt in rival.doubts):
            yield f"It ran on {count} generated inputs without a crash or a hang."
        if others:
            patches = f"{len(others)} other patch{'es' * (len(others) > 1)}"
            verdict = f"{len(differing)} behaved differently" if differing else "none behaved differently"
            yield f"The search found {patches}; on those inputs, {verdict}."
    elif others:
        yield f"It is the likeliest of {len(others) + 1} passing patches; --top N shows the others."
    if not others:
        yield "The search found no other patch of similar likelihood."
