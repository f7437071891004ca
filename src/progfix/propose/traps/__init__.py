"""Python's traps: code that runs, and does not do what it seems to. docs/traps.md lists them."""

from __future__ import annotations

import subprocess
from collections.abc import Iterator

from progfix.core.observation import Observation
from progfix.core.signal import Clue, Evidence
from progfix.core.source import Context, Entry, Stream
from progfix.localise.changed import just_written
from progfix.propose.queue import Deferred

LATE_START = 6.0  # single edits go first in a case file, where they take microseconds, and in a change
FINDING_WEIGHT = 1.5  # log odds for a line of which ruff warns


def traps(context: Context) -> Stream | None:
    if len(context.observation.variant.steps) > context.observation.of_tests:
        return None
    is_first = context.observation.of_tests and not just_written(context.observation)
    return Deferred(_entries, context, 0.0 if is_first else LATE_START)


def findings(observation: Observation) -> Evidence:
    """The lines that failing tests ran, and of which ruff warns."""
    if observation.variant.steps or not observation.of_tests:
        return {}
    from progfix.propose.traps.linter import findings_run

    try:
        return {(each.file, each.line): Clue(FINDING_WEIGHT, each.why) for each in findings_run(observation)}
    except (OSError, subprocess.CalledProcessError):  # the ranking does without; the source reports it
        return {}


def _entries(context: Context) -> Iterator[Entry]:
    from progfix.propose.traps.rules import entries  # an easy repair need not load them

    return entries(context)
