"""Coupled edits, of which neither half need help alone."""

from __future__ import annotations

import heapq
import math
from dataclasses import replace

from progfix.core.source import Context, Entry, Stream
from progfix.core.variant import Candidate
from progfix_mutators import Edit

HALVES = 220  # the likeliest edits that are paired; they make about 24,000 pairs
LINES_APART = 10  # edits that depend on each other lie within one short function
START = 6.5  # the cost by which the likely single edits have had their turn
# A pair needs no generating and no survey, so it gets its turn sooner than its cost alone would give it.
COST_SHARE = 0.8


def pairs(context: Context) -> Pairs | None:
    return Pairs(context) if context.unpatched else None


class Pairs(Stream):
    """Every two of the likeliest edits that lie near each other, by their summed cost."""

    extended_below = 0.0

    def __init__(self, context: Context) -> None:
        self._context, self._texts = context, context.observation.variant.texts
        self._singles: list[Entry] = []
        self._next: list[tuple[float, int, int]] | None = None

    def _place(self, first: int, second: int) -> tuple[float, int, int]:
        return self._singles[first].cost + self._singles[second].cost, first, second

    def peek(self) -> float:
        if self._next is None:
            return START
        return max(self._next[0][0] * COST_SHARE, START) if self._next else math.inf

    def take(self, count: int, ceiling: float = math.inf) -> list[Entry]:
        if self._next is None:
            singles = (each for each in self._context.tried if not each.steps)
            self._singles = heapq.nsmallest(HALVES, singles, key=lambda each: each.cost)
            self._next = sorted(self._place(first, first + 1) for first in range(len(self._singles) - 1))
        taken: list[Entry] = []
        while self._next and len(taken) < count and self.peek() <= ceiling:
            cost, first, second = heapq.heappop(self._next)
            if second + 1 < len(self._singles):
                heapq.heappush(self._next, self._place(first, second + 1))
            one, other = self._singles[first].candidate, self._singles[second].candidate
            early, late = (one, other) if one.edit.start <= other.edit.start else (other, one)
            apart = (
                early.edit.start < late.edit.start >= early.edit.end
                and abs(one.edit.line - other.edit.line) <= LINES_APART
            )
            if apart and one.file == other.file:
                joined = _joined(early.edit, late.edit, self._texts[one.file], second_varies=other is late)
                taken.append(Entry(cost, Candidate(one.file, joined), (late, early)))
        return taken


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
