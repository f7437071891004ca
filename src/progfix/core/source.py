"""The seam through which candidates reach the search."""

from __future__ import annotations

import heapq
import itertools
import math
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar, cast

from progfix.core.clock import Clock
from progfix.core.observation import Observation
from progfix.core.options import Options
from progfix.core.suite import Suite
from progfix.core.variant import Candidate, Place

T = TypeVar("T")
EXTENDED_BELOW = 8.5  # scoring a partial mend takes several cases, which a long shot does not repay


@dataclass(frozen=True, slots=True)
class Entry:
    """A candidate in a queue. A cost is roughly minus the log of the chance that it is the mend."""

    cost: float  # the edit's own, and its line's
    candidate: Candidate
    steps: tuple[Candidate, ...] = ()  # the separate edits, if the candidate joins several
    features: Mapping[str, float] | None = field(default=None, compare=False)  # by which the ranker priced it


def joined(texts: Mapping[str, str], edits: Iterable[Candidate], cost: float) -> Entry | None:
    """One entry for edits that were each made to these texts, in any files. None if two overlap."""
    ordered = sorted(edits, key=lambda each: (each.file, each.edit.start, each.edit.end))
    if len(ordered) < 2:
        return Entry(cost, ordered[0]) if ordered else None
    spans = []
    for file, steps in itertools.groupby(ordered, lambda each: each.file):
        span, *rest = (step.edit for step in steps)
        for edit in rest:
            if edit.start < span.end:
                return None
            text = span.text + texts[file][span.end : edit.start] + edit.text
            span = replace(span, end=edit.end, text=text, slot=None)
        spans.append(Candidate(file, span))
    # From the last to the first, so that no step moves the text of the next.
    return Entry(cost, replace(spans[0], others=tuple(spans[1:])), tuple(reversed(ordered)))


@dataclass(eq=False)
class Context:
    """What a source may know of the variant that it edits. No part of it depends on a clock."""

    observation: Observation
    line_costs: Mapping[Place, float]  # minus the log of each suspect's score, the likeliest first
    suite: Suite
    options: Options
    clock: Clock  # only to `check` during long work
    allowed: Mapping[str, set[int]] | None = None  # the lines open to edits, if not all are
    reference: str = ""  # a right program, if it may be borrowed from
    tried: list[Entry] = field(default_factory=list)  # of the unpatched program only
    notes: list[str] = field(default_factory=list)  # for the user, such as a file that was skipped
    ruled_out: int = 0  # edits that a source dropped unrun, for being sure to fail
    is_futile: bool = False  # a source has seen a failure that no edit of these files can mend
    _made: dict[object, Any] = field(default_factory=dict)

    @property
    def unpatched(self) -> bool:
        return not self.observation.variant.steps

    def once(self, make: Callable[[Context], T]) -> T:
        """Work that several sources share, done for the first that asks."""
        if make not in self._made:
            self._made[make] = make(self)
        return cast(T, self._made[make])


# It queues entries, and yields each time the cost that the search must reach for it to go on.
Work = Iterator[float]


@dataclass(eq=False)
class Stream:
    """Candidates, cheapest first, made only as far as they are asked for."""

    extended_below: float = EXTENDED_BELOW  # cheaper entries are built on if they help
    answers: bool = False  # its entries answer an error, so they go first where the edit before did so too
    waits: bool = False  # its work waits for other processes, so a slice does only one piece of it
    admits: Callable[[Candidate], bool] = lambda _: True  # asked when an entry's turn comes
    _heap: list[tuple[float, int, Entry | Work]] = field(default_factory=list)
    _order: Iterator[int] = field(default_factory=itertools.count)

    def put(self, item: Entry | Work, priority: float) -> None:
        if priority < math.inf:
            heapq.heappush(self._heap, (priority, next(self._order), item))

    def peek(self) -> float:
        """No entry to come is cheaper than this; infinite when there is none."""
        return self._heap[0][0] if self._heap else math.inf

    def take(self, count: int, ceiling: float = math.inf) -> list[Entry]:
        """The next entries, none dearer than the ceiling."""
        taken, has_begun = list[Entry](), False
        while self._heap and len(taken) < count and self.peek() <= ceiling:
            if self.waits and has_begun and not isinstance(self._heap[0][2], Entry):
                break
            item, has_begun = heapq.heappop(self._heap)[2], True
            if not isinstance(item, Entry):
                self.put(item, next(item, math.inf))
            elif self.admits(item.candidate):
                taken.append(item)
        return taken


# It gives the candidates for one variant, and must be quick: anything slow belongs in a stream's work.
CandidateSource = Callable[[Context], Stream | None]
