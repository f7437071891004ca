"""Tell the repair of a script's crash in the script's own terms, since no user wrote its test."""

import shlex
from collections.abc import Sequence
from dataclasses import replace

from progfix.core.results import Failure, RepairResult

WEAK = "It answers what the error says, but nothing checks what the script now gives."
RAN = "With its final text, the script ran to its end in a fresh process."
NO_CRASH = (
    "{} ran to its end. If its output is wrong, give a test or a case file that says what it should be."
)


def of_script(result: RepairResult, script: str, args: Sequence[str]) -> RepairResult:
    command = shlex.join(["python", script, *args])
    if result.status == "already_passing":
        return replace(result, notes=(*result.notes, NO_CRASH.format(f"`{command}`")))
    first = result.first_failure
    first = first and Failure(script, command, "no crash", first.actual, first.advice)
    result = replace(result, first_failure=first, causes=(), question=None)
    if result.confidence in ("high", "medium"):
        return replace(result, confidence="medium", evidence=(WEAK, RAN))
    return result
