"""Candidates from the failing test's own text: what it asks for, put where the code should supply it."""

from __future__ import annotations

from collections.abc import Iterator

from progfix.core.source import Context, Entry
from progfix.propose.offers import entries
from progfix.propose.queue import source

START = 2.0  # an easy repair is over before the search comes so far
# The test says much of where its mend belongs, so the ranking counts for less than it does elsewhere.
LINE_SHARE, DEAREST_LINE = 0.5, 6.0


@source(START)
def expectations(context: Context) -> Iterator[Entry]:
    from progfix.propose.expectations.rules import offers

    def line_cost(place: tuple[str, int]) -> float:
        return LINE_SHARE * min(context.line_costs.get(place, DEAREST_LINE), DEAREST_LINE)

    return entries(context, offers(context), line_cost, "test")
