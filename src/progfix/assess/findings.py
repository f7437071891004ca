"""What a search found, as the fields of a result."""

import contextlib
import itertools
from collections.abc import Mapping
from dataclasses import replace

from progfix.assess import confidence, stale
from progfix.assess.acceptance import GRACE_SECONDS, Decision
from progfix.assess.rivals import PROGRESS_SAMPLE, Rival, Rivals
from progfix.core.errors import OutOfTime
from progfix.core.files import SourceFile
from progfix.core.observation import Observation, Outcome
from progfix.core.results import Patch, RepairResult, Stage
from progfix.core.suite import Suite
from progfix.core.variant import Variant
from progfix.localise.progress import measure
from progfix.program import diff
from progfix.search.loop import MOST_EDITS, Search
from progfix.search.setting import Setting
from progfix_mutators.engine import Engine

ALTERNATIVES = 9  # with the patch, a top ten
MENDS_CHECKED = 3  # of the best partial ones; each takes a run of every case
EVERY_CASE = 1 << 30
TOO_LATE = "That patch was found too late to be confirmed; a larger --budget would allow it."
CUT_SHORT = "The budget cut short the comparison with the reference."
UNCHECKED_MEND = "The budget ran out before a partial mend was confirmed."
UNCOMPARED = "It was not compared with the reference, since no call of the tests could be replayed."

Files = Mapping[str, SourceFile]


def with_findings(
    result: RepairResult, setting: Setting, search: Search, rivals: Rivals, decision: Decision
) -> RepairResult:
    best, files, options = decision.accepted, setting.suite.files, setting.options
    others = [each for each in rivals.ranked if each is not best][:ALTERNATIVES]
    left_out = (f"The mutator {name} was left out: {why}." for name, why in Engine.failures.items())
    patches = tuple(filter(None, (_patch(files, rivals, each, not best) for each in others)))
    result = replace(result, stopped=decision.stopped, effort=search.effort, alternatives=patches)
    result = result.noted(*setting.notes, *left_out)
    shown = best or next(iter(rivals.ranked), None)
    if shown and shown.undoing:
        result = result.noted(stale.note(rivals.root, shown.undoing, options))
    if best is None:
        if decision.unconfirmed:
            result = result.noted(setting.clock.shortfall() or TOO_LATE)
        return _with_partial(result, setting, rivals.root, search)
    level = confidence.level(rivals, best)
    evidence = [confidence.reason(rivals, best), *confidence.evidence(rivals, best)]
    if rivals.root.reference and not rivals.trial:
        evidence.append(UNCOMPARED)
    elif options.reference:
        level = "medium" if CUT_SHORT in result.notes else "high"
        evidence = ["No input was found on which it differs from the reference."]
    elif options.first:
        level = "medium" if level == "high" else level
        evidence = ["No further search was made for rivals (--first)."]
    passed = f"all but the {len(result.set_aside)} set aside" if result.set_aside else "every case"
    evidence.insert(1, f"Its final text passed {passed} in a fresh process.")
    patch = _patch(files, rivals, best, False)
    # Tracing a pytest suite again takes too long.
    if patch and result.progress.measure not in ("reach", "agreement"):
        patch = replace(patch, stages=_stages(setting, best.variant))
    if base := diff.other_base([files[step.file] for step in best.variant.steps]):
        result = result.noted(f"The diff names its files from {base}; apply it there.")
    return replace(result, status="repaired", patch=patch, confidence=level, evidence=tuple(evidence))


def _stages(setting: Setting, patched: Variant) -> tuple[Stage, ...]:
    """The progress after each edit but the last, if there is time to trace them and each leaves a program."""
    variants = list(itertools.accumulate(patched.steps[:-1], Variant.after, initial=setting.original))[1:]
    with contextlib.suppress(OutOfTime, SyntaxError):
        if 0 < len(variants) < MOST_EDITS:
            traced = setting.suite.observe_each(variants, PROGRESS_SAMPLE)
            changed = ({file: each.texts[file] for file in each.files} for each in variants)
            return tuple(map(Stage, map(measure, traced), changed))
    return ()


def _patch(files: Files, rivals: Rivals, rival: Rival, withheld: bool) -> Patch | None:
    doubts = confidence.doubts(rivals, rival)
    if rival.progress and not rival.progress.monotone:
        dip = next(point for point in rival.progress.points if point.dip)
        doubts.append(f"Its runs still stray at line {dip.line}, so it is not monotone.")
    if withheld and confidence.is_withheld(rivals, rival):
        doubts.append(confidence.reason(rivals, rival))
    variant = rival.variant
    if not diff.fits(files, variant):
        return None
    patch = diff.patch(files, variant, rival.progress, tuple(doubts))
    return replace(patch, undoes=bool(rival.undoing and rival.undoing.deliberate))


def _with_partial(result: RepairResult, setting: Setting, root: Observation, search: Search) -> RepairResult:
    """With --partial, it must pass in a fresh process all that passed before, and what it claims to mend."""
    files = setting.suite.files
    mends = [each for each in search.mends.best(MENDS_CHECKED) if diff.fits(files, each)]
    if not setting.options.partial:
        return replace(result, partial=diff.patch(files, mends[0]) if mends else None)
    setting.clock.reserve = -GRACE_SECONDS
    try:
        for variant in mends:
            if left := _left(setting, root, variant):
                names = tuple(name_of(setting.suite, each) for each in left)
                return replace(result, partial=diff.patch(files, variant), still_failing=names)
    except OutOfTime:
        return result.noted(UNCHECKED_MEND)
    return result


def _left(setting: Setting, root: Observation, variant: Variant) -> list[Outcome]:
    """The cases that still fail; none unless the variant mends some and breaks none."""
    if root.of_tests:
        before, left = root, setting.suite.observe(variant, PROGRESS_SAMPLE).failing
    else:  # a case file's observation is a sample
        left = setting.suite.observe(variant, EVERY_CASE).failing
        before = setting.suite.observe(root.variant, EVERY_CASE)
    fewer = {each.case for each in left} < {each.case for each in before.failing}
    return left if fewer and setting.suite.confirm(variant, left) else []


def name_of(suite: Suite, outcome: Outcome) -> str:
    calls = suite.calls
    return outcome.test.nodeid if outcome.test else calls.describe(outcome).case if calls else "a test"
