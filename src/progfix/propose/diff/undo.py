"""Taking back a part of the user's change: the last resort, and a thing to own up to."""

import ast
import difflib
from collections.abc import Iterator

from progfix.core.source import Context
from progfix.core.variant import UNDO
from progfix.propose.change import Change
from progfix.propose.offers import Offers
from progfix.propose.proposer import proposer_of
from progfix_mutators.code.editing import Splice
from progfix_mutators.code.names import is_placed
from progfix_mutators.code.precedence import put
from progfix_mutators.evidence import Offer
from progfix_mutators.ranker import cost

WHY = "this undoes a part of your change"
# If an old value passes, the test may be stale, and no code should be bent to it. So that is tried early.
VALUE, PART = {"undoes a value": 1.0}, {"undoes": 1.0}
MOST_UNDOINGS = 40


def add_to(stream: Offers, context: Context) -> None:
    def offers(is_value: bool) -> list[Offer]:
        found = undoings(proposer_of(context.observation).change)
        return [each for each in found if (each.features is VALUE) == is_value][:MOST_UNDOINGS]

    stream.add(lambda: offers(True), cost(VALUE))
    stream.add(lambda: offers(False), cost(PART))


def undoings(change: Change) -> Iterator[Offer]:
    files = [each for each in change.files if each.revision.hunks and each.old.text]
    for ed, old, revision in files:
        for before, after, *_ in revision.differences:
            if isinstance(before, ast.expr) and isinstance(after, ast.expr):
                if is_placed(ed, after) and is_placed(old, before):
                    is_value = isinstance(before, ast.Constant) and isinstance(after, ast.Constant)
                    splice = put(ed, after, old.source(before))
                    yield Offer(UNDO, WHY, [splice], (), VALUE if is_value else PART, UNDO)
    for ed, old, _ in files:
        olds, news = ([line.rstrip("\r\n") for line in each.lines] for each in (old, ed))
        for kind, i, j, k, m in difflib.SequenceMatcher(None, olds, news).get_opcodes():
            if kind != "equal" and any(line.strip() for line in (*olds[i:j], *news[k:m])):
                start = sum(map(len, ed.lines[:k]))
                text = "".join(line + ed.newline for line in olds[i:j])
                splice = Splice(ed.file, start, start + sum(map(len, ed.lines[k:m])), text, k + 1)
                yield Offer(UNDO, WHY, [splice], (), PART, UNDO)
