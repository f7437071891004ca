"""How far a patch can be trusted, and why."""

import math
from collections import Counter
from collections.abc import Iterator

from progfix.assess.review import REASONS, is_within, problems_of
from progfix.assess.rivals import Rival, Rivals
from progfix.core.observation import Observation, per_observation
from progfix.core.results import Confidence
from progfix.core.variant import Variant
from progfix.localise.changed import just_written
from progfix.worker.values import UNSET

HIGH, MEDIUM, LOW = 0.93, 0.8, 0.55  # the least chance for each level
UNDISPUTED = 0.85  # the support that a patch needs to be called high
COMMON_SLIP = 5.0  # the cost under which an edit is called one
FEW_FAILING = 2
# How hard a result is to give by luck, as minus the log of the chance.
ASSERTION, TRIVIAL_RESULT, SHORT_RESULT, LONG_RESULT = 1.5, 0.7, 1.5, 3.0
SHORT_CHARACTERS, COMPARED_CHARACTERS = 5, 200
MOST_STRENGTH = 20  # beyond it, what is left of the doubt is about cases that nobody wrote
SMALL_LINES, LARGE_LINES = 100, 1200  # outside these, more or less code says nothing further
LEAST_SUPPORT = 1e-9
RIVALS_WITHIN = 2.5  # of a patch's score; the search always looks so far, so the count does not hang on it
CALLED_FOR = ("answers", "finishes", "asked")


def merits(rivals: Rivals, rival: Rival) -> dict[str, float]:
    """A patch's standing, as numbers. Each is larger where it speaks more for the patch."""
    root, variant, count = rivals.root, rival.variant, len(rival.variant.slips)
    problems = problems_of(root, variant)  # each multiplies the patches that pass
    near = [x for x in rivals.ranked if x.score < rival.score + RIVALS_WITHIN and not x.is_like(rival)]
    unrelated = [each for each in near if each.variant.places.isdisjoint(variant.places)]
    return lone_merits(root, rival.score) | {
        "further cost": rival.finding.cost * (1 - 1 / count),
        "edits": problems - count,
        "within": float(is_within(root, variant)),
        "size": -_size(root) * _unexplained(root, variant),
        "bypassed": -math.log1p(_bypassed(rival)),
        "progress": -float(bool(rival.progress and not rival.progress.monotone)),
        "support": math.log(max(rivals.support(rival), LEAST_SUPPORT)),
        "rivals": -math.log1p(len(near)) / problems,
        "unrelated": -math.log1p(len(unrelated)) / problems,
    }


def _bypassed(rival: Rival) -> int:
    return 0 if rival.finishes else rival.bypassed or 0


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
    if _bypassed(rival):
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
