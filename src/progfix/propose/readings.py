"""Candidates for a file whose syntax was mended: the other ways in which its text could be read."""

from __future__ import annotations

import math
from dataclasses import replace
from typing import TYPE_CHECKING

from progfix.core.source import Context, Entry, Stream
from progfix.core.variant import Candidate
from progfix_mutators import Edit
from progfix_mutators.code import editing

if TYPE_CHECKING:
    from progfix.program.mending import Reading

FAMILY = "syntax"
LEAST_COST = 2.0  # that of a common slip, for a reading which is as likely as the one in use


def difference(used: Reading, other: Reading) -> Edit:
    """The edit of whole lines that turns one reading into another."""
    old, new = used.text, other.text
    start, end, text = editing.difference(old, new, whole_lines=True)
    cost = LEAST_COST + max(other.cost - used.cost, 0)
    line = old.count("\n", 0, start) + 1
    why = "the syntax error reads better this way"
    return Edit(start, end, text, line, cost, why, FAMILY)


def other_readings(context: Context) -> Stream | None:
    """They are offered on top of other edits too, since a second fault can hide which reading is right."""
    stream, variant = Stream(), context.observation.variant
    for name in context.observation.statements:
        file = context.suite.files[name]
        if file.encode(file.text) == file.raw:
            continue
        from progfix.program.mending import readings

        found = readings(file.raw.decode(file.encoding), context.clock.check)
        text = variant.texts[name]
        for used in (each for each in found if each.text == file.text):
            for edit in (difference(used, other) for other in found if other is not used):
                old = file.text[edit.start : edit.end]
                start = edit.start if text.startswith(old, edit.start) else text.find(old)
                if start >= 0:
                    moved = replace(edit, start=start, end=start + len(old))
                    stream.put(Entry(edit.cost, Candidate(name, moved)), edit.cost)
    return stream if stream.peek() < math.inf else None
