"""Taking back a part of the user's change: the last resort, and a thing to own up to."""

from __future__ import annotations

import ast
import difflib
from collections.abc import Iterator

from progfix.propose.changes import rewriting
from progfix.propose.changes.change import Change, Proposal, propose
from progfix.propose.changes.costs import LIKELY, STEP, UNDO_COST
from progfix_mutators.code.editing import Splice
from progfix_mutators.code.precedence import put

VALUE_COST = LIKELY  # if an old value passes, the test may be stale, and no code should be bent to it
WHY = "this undoes a part of your change"


def undo(change: Change) -> Iterator[Proposal]:
    for ed, old, revision in change.files:
        if not revision.hunks or not old.text:
            continue
        for each in revision.differences:
            if isinstance(each.old, ast.expr) and isinstance(each.new, ast.expr):
                is_value = isinstance(each.old, ast.Constant) and isinstance(each.new, ast.Constant)
                cost = VALUE_COST if is_value else UNDO_COST
                if rewriting.is_placed(ed, each.new) and rewriting.is_placed(old, each.old):
                    yield propose([put(ed, each.new, old.source(each.old))], cost, WHY)
        before, after = ([line.rstrip("\r\n") for line in each.lines] for each in (old, ed))
        for kind, i, j, k, m in difflib.SequenceMatcher(None, before, after).get_opcodes():
            if kind != "equal" and any(line.strip() for line in (*before[i:j], *after[k:m])):
                start = sum(map(len, ed.lines[:k]))
                text = "".join(line + ed.newline for line in before[i:j])
                splice = Splice(ed.file, start, start + sum(map(len, ed.lines[k:m])), text, k + 1)
                yield propose([splice], UNDO_COST + STEP, WHY)
