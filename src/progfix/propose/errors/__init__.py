"""Candidates that answer what an exception or a warning says, read with the live objects around it."""

from __future__ import annotations

from collections.abc import Iterator

from progfix.core.source import Context, Entry
from progfix.propose.queue import source


@source()
def errors(context: Context) -> Iterator[Entry]:
    observation = context.observation
    faults = any(outcome.errors for outcome in observation.outcomes)
    if faults or any("async" in observation.variant.texts[file] for file in observation.statements):
        from progfix.propose.errors.answering import answers  # a repair without errors need not load it

        yield from answers(context)
