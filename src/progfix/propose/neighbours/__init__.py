"""Candidates from neighbouring code: what a sibling function, another branch or another caller has."""

from __future__ import annotations

from collections.abc import Iterator

from progfix.core.source import Context, Entry, Stream
from progfix.core.variant import Place
from progfix.propose.offers import ByLine, entries
from progfix.propose.queue import Generator

FLOOR = 3.0  # few offers are cheaper, and an easy repair is over by then


def neighbours(context: Context) -> Stream:
    return ByLine(context, _at, FLOOR)


def _at(place: Place) -> Generator:
    def generate(context: Context) -> Iterator[Entry]:
        from progfix.propose.neighbours.rules import offers

        return entries(context, offers(context, place), lambda _: context.line_costs[place], "neighbours")

    return generate
