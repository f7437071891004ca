"""What a search found, as the fields of a result."""

from __future__ import annotations

import contextlib
import itertools
from collections.abc import Mapping
from dataclasses import replace

from progfix.assess import confidence, stale
from progfix.assess.acceptance import Decision
from progfix.assess.partial import with_partial
from progfix.assess.rivals import PROGRESS_SAMPLE, Rival, Rivals
from progfix.core.errors import OutOfTime
from progfix.core.files import SourceFile
from progfix.core.results import Patch, RepairResult, Stage
from progfix.core.variant import Variant
from progfix.localise.progress import measure
from progfix.program import diff
from progfix.search.loop import MOST_EDITS, Search
from progfix.search.setting import Setting
from progfix_mutators.engine import Engine

ALTERNATIVES = 9  # with the patch, a top ten
TOO_LATE = "That patch was found too late to be confirmed; a larger --budget would allow it."
CUT_SHORT = "The budget cut short the comparison with the reference."
UNCOMPARED = "It was not compared with the reference, since no call of the tests could be replayed."

Files = Mapping[str, SourceFile]


def with_findings(
    result: RepairResult, setting: Setting, search: Search, rivals: Rivals, decision: Decision
) -> RepairResult:
    best, files, options = decision.accepted, setting.suite.files, setting.options
    others = [each for each in rivals.ranked if each is not best][:ALTERNATIVES]
    left_out = (f"The mutator {name} was left out: {why}." for name, why in Engine.failures.items())
    result = replace(
        result,
        stopped=decision.stopped,
        effort=search.effort,
        alternatives=tuple(filter(None, (_patch(files, rivals, each, not best) for each in others))),
        notes=tuple(dict.fromkeys((*result.notes, *setting.notes, *left_out))),
    )
    shown = best or next(iter(rivals.ranked), None)
    if shown and shown.undoing:
        result = replace(result, notes=(*result.notes, stale.note(rivals.root, shown.undoing, options)))
    if best is None:
        if decision.unconfirmed:
            result = replace(result, notes=(*result.notes, setting.clock.shortfall() or TOO_LATE))
        return with_partial(result, setting, rivals.root, search)
    level, evidence = (
        confidence.level(rivals, best),
        [confidence.reason(rivals, best), *confidence.evidence(rivals, best)],
    )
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
    if patch and result.progress.measure not in (
        "reach",
        "agreement",
    ):  # tracing a pytest suite again takes too long
        patch = replace(patch, stages=_stages(setting, best.variant))
    if base := diff.other_base([files[step.file] for step in best.variant.steps]):
        result = replace(
            result, notes=(*result.notes, f"The diff names its files from {base}; apply it there.")
        )
    return replace(result, status="repaired", patch=patch, confidence=level, evidence=tuple(evidence))


def _stages(setting: Setting, patched: Variant) -> tuple[Stage, ...]:
    """The progress after each edit but the last, if there is time to trace them and each leaves a program."""
    variants = list(itertools.accumulate(patched.steps[:-1], Variant.after, initial=setting.original))[1:]
    with contextlib.suppress(OutOfTime, SyntaxError):
        if 0 < len(variants) < MOST_EDITS:
            return tuple(
                Stage(
                    measure(each), {step.file: each.variant.texts[step.file] for step in each.variant.steps}
                )
                for each in setting.suite.observe_each(variants, PROGRESS_SAMPLE)
            )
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
