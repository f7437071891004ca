"""Coupled edits, of which neither half need help alone."""

import heapq
import itertools
from dataclasses import replace

from progfix.core.source import Context, Entry, Stream, Work
from progfix.core.variant import Candidate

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
            between = context.observation.variant.texts[one.file][early.edit.end : late.edit.start]
            text = early.edit.text + between + late.edit.text
            edit = replace(early.edit, end=late.edit.end, text=text, slot=None, filling="")
            stream.put(Entry(cost, Candidate(one.file, edit), (late, early)), priority)
