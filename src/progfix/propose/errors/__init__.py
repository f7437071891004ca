"""Candidates that answer what an exception or a warning says, read with the live objects around it."""

from __future__ import annotations

from progfix.core.observation import Observation
from progfix.core.signal import Clue, Evidence
from progfix.core.source import Context, Stream
from progfix.propose.queue import Deferred

IMPORT_WEIGHT = 12.0  # log odds that put a line which no case ran level with the one that raised


def errors(context: Context) -> Stream | None:
    observation = context.observation
    faults = any(outcome.errors for outcome in observation.outcomes)
    kinds = (each.kind for found in observation.statements.values() for each in found.values())
    if not faults and "AsyncFunctionDef" not in kinds:
        return None
    from progfix.propose.errors.answering import answers  # a repair without errors need not load it

    return Deferred(answers, context, 0.0)


def missing_imports(observation: Observation) -> Evidence:
    """The places at which an import would supply a name that is not defined."""
    faults = [fault for each in observation.failing for fault in each.errors if fault.kinds[0] == "NameError"]
    if not faults or observation.variant.steps:
        return {}
    from progfix.propose.errors.names import wanted_imports

    mends = wanted_imports(observation, faults)
    return {(each.file, each.line): Clue(IMPORT_WEIGHT, mend.why) for mend in mends for each in mend.splices}
