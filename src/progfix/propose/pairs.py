"""Coupled edits, of which neither half need help alone."""

import heapq
import itertools
from dataclasses import replace

from progfix.core.source import Context, Entry, Stream, Work
from progfix.core.variant import Candidate
from progfix_mutators import Edit

HALVES = 220  # the likeliest edits that are paired; they make about 24,000 pairs
LINES_APART = 10  # edits that depend on each other lie within one short function
START = 6.5  # the cost by which the likely single edits have had their turn
# A pair needs no generating and no survey, so it gets its turn sooner than its cost alone would give it.
COST_SHARE = 0.8


def pairs(context: Context) -> Stream | None:
    stream = Stream(extended_below=0.0)
    stream.put(_paired(context, stream), START)
    return stream if context.unpatched else None


def _paired(context: Context, stream: Stream) -> Work:
    """Every two of the likeliest edits that lie near each other, by their summed cost."""
    singles = heapq.nsmallest(HALVES, (x for x in context.tried if not x.steps), key=lambda each: each.cost)
    for first, second in sorted(itertools.combinations(singles, 2), key=lambda x: x[0].cost + x[1].cost):
        one, other, cost = first.candidate, second.candidate, first.cost + second.cost
        early, late = (one, other) if one.edit.start <= other.edit.start else (other, one)
        is_near = one.file == other.file and abs(one.edit.line - other.edit.line) <= LINES_APART
        if is_near and early.edit.start < late.edit.start >= early.edit.end:
            yield (priority := max(cost * COST_SHARE, START))
            edit = _joined(early.edit, late.edit, context.observation.variant.texts[one.file], other is late)
            stream.put(Entry(cost, Candidate(one.file, edit), (late, early)), priority)


def _joined(early: Edit, late: Edit, text: str, second_varies: bool) -> Edit:
    """One edit that makes both. It keeps the hole of the half that varies from pair to pair."""
    slot, filling = None, ""
    if second_varies and late.slot and early.end <= late.slot.start:
        before = early.text + text[early.end : late.slot.start] + late.slot.before
        slot, filling = late.slot._replace(start=early.start, before=before), late.filling
    elif not second_varies and early.slot and early.slot.end <= late.start:
        after = early.slot.after + text[early.slot.end : late.start] + late.text
        slot, filling = early.slot._replace(end=late.end, after=after), early.filling
    new = early.text + text[early.end : late.start] + late.text
    return replace(early, end=late.end, text=new, slot=slot, filling=filling)
