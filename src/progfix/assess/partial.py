"""The partial mend that is shown when no patch passes every case."""

from __future__ import annotations

from dataclasses import replace

from progfix.assess.acceptance import GRACE_SECONDS
from progfix.core.errors import OutOfTime
from progfix.core.observation import Observation, Outcome
from progfix.core.results import RepairResult
from progfix.core.variant import Variant
from progfix.program import diff
from progfix.search.loop import Search
from progfix.search.setting import Setting

CHECKED = 3  # of the best mends; each takes a run of every case
SAMPLE, EVERY_CASE = 24, 1 << 30


def with_partial(result: RepairResult, setting: Setting, root: Observation, search: Search) -> RepairResult:
    """With --partial, it must pass in a fresh process all that passed before, and what it claims to mend."""
    files = setting.suite.files
    mends = [each for each in search.mends.best(CHECKED) if diff.fits(files, each)]
    if not setting.options.partial:
        return replace(result, partial=diff.patch(files, mends[0]) if mends else None)
    setting.clock.reserve = -GRACE_SECONDS
    try:
        for variant in mends:
            if left := _left(setting, root, variant):
                names = tuple(_name(setting, each) for each in left)
                return replace(result, partial=diff.patch(files, variant), still_failing=names)
    except OutOfTime:
        return replace(
            result, notes=(*result.notes, "The budget ran out before a partial mend was confirmed.")
        )
    return result


def _left(setting: Setting, root: Observation, variant: Variant) -> list[Outcome]:
    """The cases that still fail; none unless the variant mends some and breaks none."""
    if root.failing[0].test:
        before, left = root, setting.suite.observe(variant, SAMPLE).failing
    else:  # a case file's observation is a sample
        left = setting.suite.observe(variant, EVERY_CASE).failing
        before = setting.suite.observe(root.variant, EVERY_CASE)
    fewer = {each.case for each in left} < {each.case for each in before.failing}
    return left if fewer and setting.suite.confirm(variant, left) else []


def _name(setting: Setting, outcome: Outcome) -> str:
    calls = setting.suite.calls
    return outcome.test.nodeid if outcome.test else calls.describe(outcome).case if calls else "a test"
