"""Further chances, with looser limits, for candidates that were stopped before they failed a case."""

from collections.abc import Iterable

from progfix.core.source import Entry
from progfix.core.suite import Verdict
from progfix.core.variant import Candidate
from progfix.search.lanes import Lane

CHANCE_COSTS = (0.0, 2.5, 7.0, 12.0)  # most of what was stopped is endless, and each chance is dearer
CLEARED_REWARD = 2.2  # per chance, for a candidate that passed some case before it met its limit
# One that mended a failing case and failed none is probably right, and only slower than the fault.
HOPEFUL_SHARE, HOPEFUL_COSTS = 0.5, (0.0, 0.5, 1.5, 4.0)


class Retries:
    def __init__(self) -> None:
        self._hopeful: set[Candidate] = set()

    def add(self, lane: Lane, stopped: Iterable[tuple[Entry, Verdict]]) -> Lane:
        """The lane of the next chance, with these candidates added to it."""
        assert lane.stream is not None
        chance = lane.chance + 1
        lane.stopped.extended_below, lane.stopped.answers = lane.stream.extended_below, lane.stream.answers
        for entry, verdict in stopped:
            priority = entry.cost + CHANCE_COSTS[chance] - CLEARED_REWARD * chance * bool(verdict.cleared)
            if (verdict.cleared and verdict.fixed > 0) or entry.candidate in self._hopeful:
                self._hopeful.add(entry.candidate)
                priority = HOPEFUL_SHARE * entry.cost + HOPEFUL_COSTS[chance]
            lane.stopped.put(entry, priority)
        lane.retries = lane.retries or Lane(lane.node, lane.stopped, chance=chance)
        return lane.retries
