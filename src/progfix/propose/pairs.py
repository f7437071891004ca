"""Coupled edits, of which neither half need help alone."""

import heapq
import itertools

from progfix.core.source import Context, Stream, Work, joined

HALVES = 220  # the likeliest edits that are paired; they make about 24,000 pairs
LINES_APART = 10  # edits that depend on each other lie within one short function
START = 6.5  # the cost by which the likely single edits have had their turn
# A pair needs no generating and no survey, so it gets its turn sooner than its cost alone would give it.
# Not under pytest, where the pairs that this lets in are too dear to be proposed.
COST_SHARE = 0.8


def pairs(context: Context) -> Stream | None:
    stream = Stream(extended_below=0.0)
    stream.put(_paired(context, stream), START)
    return stream if context.unpatched else None


def _paired(context: Context, stream: Stream) -> Work:
    """Every two of the likeliest edits that lie near each other, by their summed cost."""
    texts, share = context.observation.variant.texts, 1.0 if context.observation.of_tests else COST_SHARE
    singles = heapq.nsmallest(HALVES, (x for x in context.tried if not x.steps), key=lambda each: each.cost)
    for first, second in sorted(itertools.combinations(singles, 2), key=lambda x: x[0].cost + x[1].cost):
        one, other, cost = first.candidate, second.candidate, first.cost + second.cost
        if one.file == other.file and abs(one.edit.line - other.edit.line) <= LINES_APART:
            if one.edit.start != other.edit.start and (pair := joined(texts, (one, other), cost)):
                yield (priority := max(cost * share, START))
                stream.put(pair, priority)
