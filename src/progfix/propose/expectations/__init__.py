"""Candidates from the failing test's own text: what it asks for, put where the code should supply it."""

from __future__ import annotations

from collections.abc import Iterator

from progfix.core.source import Context, Entry, Stream
from progfix.propose.offers import entries
from progfix.propose.queue import Deferred

START, CASE_FILE_START = 1.0, 4.0  # a case says less than a test, and an easy repair is over by then
# The test says much of where its mend belongs, so the ranking counts for less than it does elsewhere.
LINE_SHARE, DEAREST_LINE = 0.5, 6.0


def expectations(context: Context) -> Stream | None:
    if context.observation.of_tests:
        return Deferred(_entries, context, START)
    return Deferred(_entries, context, CASE_FILE_START) if context.unpatched else None


def _entries(context: Context) -> Iterator[Entry]:
    from progfix.propose.expectations.rules import offers

    def line_cost(place: tuple[str, int]) -> float:
        return LINE_SHARE * min(context.line_costs.get(place, DEAREST_LINE), DEAREST_LINE)

    return entries(context, offers(context), line_cost, "test")
