"""How far a patch can be trusted, and why."""

from __future__ import annotations

from collections.abc import Iterator

from progfix.assess.merits import lone_merits, merits
from progfix.assess.review import REASONS, is_within, problems_of
from progfix.assess.rivals import Rival, Rivals
from progfix.core.results import Confidence

HIGH, MEDIUM, LOW = 0.93, 0.8, 0.55  # the least chance for each level
UNDISPUTED = 0.85  # the support that a patch needs to be called high
COMMON_SLIP = 5.0  # the cost under which an edit is called one
FEW_FAILING = 2


def chance(rivals: Rivals, rival: Rival) -> float:
    """That a rival is right."""
    return rivals.model.chance(merits(rivals, rival))


def lone_chance(rivals: Rivals, score: float) -> float:
    """That a patch with this score is right, if nothing else speaks against it."""
    return rivals.model.chance(lone_merits(rivals.root, score))


def is_withheld(rivals: Rivals, rival: Rival) -> bool:
    return chance(rivals, rival) < LOW


def level(rivals: Rivals, rival: Rival) -> Confidence:
    if rival.undoing and rival.undoing.deliberate:
        return "low"
    estimate = chance(rivals, rival)
    is_checked = rivals.root.of_tests or bool(rival.outcomes)
    if estimate >= HIGH and rivals.support(rival) >= UNDISPUTED and is_checked:
        return "high"
    return "medium" if estimate >= MEDIUM else "low"


def reason(rivals: Rivals, rival: Rival) -> str:
    """One sentence: what speaks most for the patch and, unless the confidence is high, most against it."""
    good = list(_for(rivals, rival)) or ["it passes"]
    if level(rivals, rival) == "high":
        sentence = ", and ".join(good[:2])
    else:
        sentence = f"{good[0]}, but {next(_against(rivals, rival))}"
    return f"{sentence[0].upper()}{sentence[1:]}."


def _for(rivals: Rivals, rival: Rival) -> Iterator[str]:
    slips, kinds = rival.variant.slips, {each.kind for each in rival.signs}
    yield from [REASONS[edit.family][1] for edit in slips if edit.family in REASONS][:1]
    if is_within(rivals.root, rival.variant):
        yield "it mends a line of your change"
    if "type error gone" in kinds:
        yield "it clears an error that the type checker reports"
    if all(edit.cost < COMMON_SLIP for edit in slips):
        yield "it undoes a common slip"
    if len(rivals.ranked) == 1:
        yield "no other edit passed"
    elif rivals.support(rival) >= UNDISPUTED:
        yield "the other edits that passed do the same, or are far less likely"


def _against(rivals: Rivals, rival: Rival) -> Iterator[str]:
    if rival.undoing and rival.undoing.deliberate:
        yield "it takes back a change that you may have meant"
    others = [each.variant.steps[0] for each in rivals.ranked if not each.is_like(rival)]
    if others and rivals.support(rival) < UNDISPUTED:
        yield f"another edit passes too, at {others[0].file}:{others[0].edit.line}"
    for doubt in doubts(rivals, rival):
        yield doubt[0].lower() + doubt[1:].removesuffix(".")
    if rival.bypassed:
        yield "the failing cases now skip code that they ran before"
    if problems_of(rivals.root, rival.variant) < len(rival.variant.slips):
        yield "it takes several edits"
    if any(edit.cost >= COMMON_SLIP for edit in rival.variant.slips):
        yield "it is an unusual edit"
    if len(rivals.root.failing) <= FEW_FAILING:
        yield f"so few failing {'tests' if rivals.root.of_tests else 'cases'} could pass by luck"
    yield "other edits may pass as well"


def doubts(rivals: Rivals, rival: Rival) -> list[str]:
    """The weightiest first."""
    signs = sorted(rival.signs, key=lambda each: -rivals.model.cost([each]))
    return [each.sentence for each in signs if each.sentence]


def evidence(rivals: Rivals, rival: Rival) -> Iterator[str]:
    others = [each for each in rivals.ranked if each is not rival]
    differing = [each for each in others if each.behaviour != rival.behaviour]
    if rivals.trial and (count := len(rivals.trial.inputs)):
        if not any(sign.kind.endswith("crash") for sign in rival.run):
            yield f"It ran on {count} generated inputs without a crash or a hang."
        if others:
            patches = "1 other patch" if len(others) == 1 else f"{len(others)} other patches"
            verdict = f"{len(differing) or 'none'} behaved differently"
            yield f"The search found {patches}; on generated inputs, {verdict}."
    elif others:
        yield f"It is the likeliest of {len(others) + 1} passing patches; --top N shows the others."
    if not others:
        yield "The search found no other patch of similar likelihood."
