"""How far a patch can be trusted, and why: a logistic model of its merits."""

from __future__ import annotations

import functools
import json
import math
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from progfix.assess.merits import OF_RIVALS, REASONS, merits
from progfix.assess.rivals import Jury, Rival
from progfix.core.results import Confidence

# By kind. Under pytest, no estimate comes near certainty, so "high" starts where 95% of the
# undisputed patches were right; and the lucky patches of real projects crowd just under the bar for "low".
HIGH = {"cases": 0.93, "tests": 0.87, "change": 0.9}
LOW = {"cases": 0.6, "tests": 0.7, "change": 0.5}  # a change is a reason in itself
MEDIUM = 0.8
UNDISPUTED = 0.85  # the support that a patch needs to be called high
MODEL = Path(__file__).with_name("confidence.json")  # benchmarks/confidence.py fits it
LEAST_LOGIT = -50
WORTH_SAYING = 0.1  # in log odds
# What is said of a merit that is above the usual, and of one that is below.
FOR = {
    "edit": "it undoes a common slip",
    "line": "it is on a line that was suspect already",
    "strength": "the failing cases are hard to pass by luck",
    "support": "no likely rival behaves differently",
    "rivals": "few other edits pass",
    "unrelated": "no unrelated edit passes",
    "adds": "it takes nothing away",
}
AGAINST = {
    "edit": "it is an unusual edit",
    "line": "its line was not a likely suspect",
    "edits": "it takes several edits",
    "doubts": "there are doubts about it",
    "strength": "the failing cases are easy to pass by luck",
    "support": "other patches pass, and may behave differently",
    "rivals": "other edits pass as well",
    "unrelated": "unrelated edits on other lines pass as well",
    "size": "in so much code some edits pass by luck",
    "bypassed": "the failing cases now skip code that they ran before",
    "progress": "its progress dips",
    "undoes": "it takes back a part of your change",
}


class Model(NamedTuple):
    """The fit as it applies to one kind of suite."""

    usual: Mapping[str, float]  # the mean of each merit
    weights: Mapping[str, float]
    logit: float  # of a patch whose merits are all usual

    def shares(self, found: Mapping[str, float]) -> dict[str, float]:
        """What each merit adds to the log odds."""
        return {name: weight * (found[name] - self.usual[name]) for name, weight in self.weights.items()}


def kind(jury: Jury, rival: Rival) -> str:
    """Under pytest, a patch within the lines that were just written has the change as its reason."""
    if not jury.root.of_tests:
        return "cases"
    return "change" if rival.within else "tests"


@functools.cache
def model(suite_kind: str) -> Model:
    return Model(**json.loads(MODEL.read_bytes())[suite_kind])


def odds(jury: Jury, rival: Rival, alone: bool = False) -> float:
    """The estimated probability that a rival is right; with `alone`, if it had no rivals."""
    fitted, found = (
        model(kind(jury, rival)),
        merits(jury, rival) | dict.fromkeys(OF_RIVALS if alone else (), 0.0),
    )
    return 1 / (1 + math.exp(-max(fitted.logit + sum(fitted.shares(found).values()), LEAST_LOGIT)))


def is_withheld(jury: Jury, rival: Rival) -> bool:
    return odds(jury, rival) < LOW[kind(jury, rival)]


def level(jury: Jury, rival: Rival, chance: float | None = None) -> Confidence:
    if rival.undoing and rival.undoing.deliberate:
        return "low"
    chance = odds(jury, rival) if chance is None else chance
    checked = jury.root.of_tests or bool(jury.trial and jury.trial.inputs)
    if chance >= HIGH[kind(jury, rival)] and jury.support(rival) >= UNDISPUTED and checked:
        return "high"
    return "medium" if chance >= MEDIUM else "low"


def reason(jury: Jury, rival: Rival) -> str:
    """One sentence: what speaks most for the patch and, unless the confidence is high, most against it."""
    shares = model(kind(jury, rival)).shares(merits(jury, rival))
    ranked = sorted(shares, key=shares.__getitem__)
    good = [REASONS[edit.family][1] for edit in rival.slips if edit.family in REASONS][:1]
    good += [FOR[name] for name in reversed(ranked) if name in FOR and shares[name] > WORTH_SAYING]
    bad = [AGAINST[name] for name in ranked if name in AGAINST and shares[name] < -WORTH_SAYING]
    if rival.undoing and rival.undoing.deliberate:
        bad.insert(0, "it takes back a change that you may have meant")
    elif jury.support(rival) < UNDISPUTED:
        bad.append(AGAINST["support"])
    good = good or [FOR["support"] if jury.support(rival) >= UNDISPUTED else "it passes"]
    doubted = bad and level(jury, rival) != "high"
    sentence = f"{good[0]}, but {bad[0]}" if doubted else ", and ".join(good[:2])
    return f"{sentence[0].upper()}{sentence[1:]}."


def evidence(jury: Jury, rival: Rival) -> Iterator[str]:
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
