"""Candidates from neighbouring code: what a sibling function, another branch or another caller has."""

from __future__ import annotations

from collections.abc import Iterator

from progfix.core.source import Context, Entry, Stream
from progfix.core.variant import Place
from progfix.propose.offers import ByLine, entries
from progfix.propose.queue import Generator

FLOOR = 3.0  # few offers are cheaper
# Reading one statement's neighbours takes as long as a hundred runs of a case file's small function,
# and the search opens hundreds of partial mends.
QUICK_DELAY, STEP_DELAY = 2.0, 4.0


def neighbours(context: Context) -> Stream | None:
    steps = len(context.observation.variant.steps)
    if steps > 1:
        return None
    quick = any(each.test is None for each in context.observation.failing)
    return ByLine(context, _at, FLOOR + QUICK_DELAY * quick + STEP_DELAY * steps)


def _at(place: Place) -> Generator:
    def generate(context: Context) -> Iterator[Entry]:
        from progfix.propose.neighbours.rules import offers

        return entries(context, offers(context, place), lambda _: context.line_costs[place], "neighbours")

    return generate
