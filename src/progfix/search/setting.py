"""What stays the same throughout one run."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache

from progfix.core.clock import Clock
from progfix.core.observation import Observation
from progfix.core.options import Options
from progfix.core.results import RankedLine
from progfix.core.signal import Ranker
from progfix.core.source import CandidateSource, Context
from progfix.core.suite import Suite
from progfix.core.variant import Candidate, Variant
from progfix.localise.changed import just_written
from progfix.program.narrowing import allowed_lines

LEAST_SCORE = 1e-6  # so that a line which is ranked at all has a finite cost
# The lines that were just written go first, whatever else is suspect. Among them, a line's rank says only so
# much of where the slip is; benchmarks/line_weights.py fits that.
WITHIN_CHANGE = 0.5


@dataclass
class Setting:
    suite: Suite
    sources: Sequence[CandidateSource]
    rank: Ranker
    options: Options
    clock: Clock
    reference: str = ""  # a right program, if it may be borrowed from
    refuses: Callable[[Variant, Candidate], bool] = lambda *_: False  # an edit that no patch may hold
    notes: list[str] = field(default_factory=list)  # for the user, from any part of the run

    def __post_init__(self) -> None:
        self.ranking = lru_cache(maxsize=1)(self.rank)  # the diagnosis and the search start from the same one
        self.allowed: Mapping[str, set[int]] | None = allowed_lines(self.suite.files, self.options)

    @cached_property
    def original(self) -> Variant:
        return Variant({name: file.text for name, file in self.suite.files.items()})

    def allows(self, file: str, line: int) -> bool:
        return self.allowed is None or line in self.allowed.get(file, ())

    def context(self, observation: Observation, ranking: Sequence[RankedLine] | None = None) -> Context:
        costs = {
            (each.file, each.line): -math.log(max(each.score, LEAST_SCORE))
            for each in (self.ranking(observation) if ranking is None else ranking)
            if self.allows(each.file, each.line)
        }
        if written := just_written(observation) & costs.keys():
            least = min(costs[place] for place in written)
            costs |= {place: WITHIN_CHANGE * (costs[place] - least) for place in written}
            costs = dict(sorted(costs.items(), key=lambda each: each[1]))
        context = Context(
            observation, costs, self.suite, self.options, self.clock, self.allowed, self.reference
        )
        if context.unpatched:
            context.notes = self.notes
        return context
