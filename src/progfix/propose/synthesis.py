"""Expressions that no template offers, built by workers from the values seen at a site."""

import itertools
from collections.abc import Iterator
from typing import NamedTuple

from progfix.core.source import EXTENDED_BELOW, Context, Entry, Stream, Work
from progfix.core.suite import Calls
from progfix.core.variant import Candidate
from progfix.propose.mutators import Engines
from progfix_mutators.openings import Opening, openings

START = 8.0  # a site takes as long as a thousand candidates, so the mutators' likely edits go first
SITES_PER_SLICE = 4  # enough to keep the workers busy
LINES = 30  # of the ranking; no budget reaches further
DEPTH_COSTS = (0.0, 3.0)  # a site is searched twice: briefly, and much later at length
EXTENDED_FURTHER = 4.0  # its entries are dear, but few and aimed at the failing cases
HEAD_START = 1.0  # for an expression that only comes near the values needed, as its search is paid for


class Turn(NamedTuple):
    priority: float
    depth: int
    line_cost: float
    opening: Opening


def synthesis(context: Context) -> Stream:
    stream = Stream(EXTENDED_BELOW + EXTENDED_FURTHER, waits=True)
    if calls := context.suite.calls:
        stream.put(_asked(context, calls, stream), START)
    return stream


def _turns(context: Context, calls: Calls) -> Iterator[Turn]:
    for (file, line), line_cost in itertools.islice(context.line_costs.items(), LINES):
        if file == calls.file.name and (engine := context.once(Engines).at(file, line)):
            for opening in openings(engine.source, line):
                for depth, extra in enumerate(DEPTH_COSTS):
                    yield Turn(START + line_cost + opening.rarity + extra, depth, line_cost, opening)


def _asked(context: Context, calls: Calls, stream: Stream) -> Work:
    turns = sorted(_turns(context, calls), key=lambda each: each.priority)
    for first in range(0, len(turns), SITES_PER_SLICE):
        due = turns[first : first + SITES_PER_SLICE]
        yield due[0].priority
        found = calls.synthesise(context.observation, [(x.depth, *x.opening.request()) for x in due])
        for turn, expressions in zip(due, found, strict=True):
            for text, cost, sure in expressions:
                if edit := turn.opening.edit(text, cost):
                    entry = Entry(turn.line_cost + edit.cost, Candidate(calls.file.name, edit))
                    stream.put(entry, turn.priority if sure else max(turn.priority, entry.cost - HEAD_START))
