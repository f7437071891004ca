"""A short burst of edits, as evidence of where the fault is."""

import math
from collections.abc import Iterator, Sequence

from progfix.core.observation import Observation
from progfix.core.results import RankedLine
from progfix.core.source import Entry, Stream
from progfix.core.suite import Verdict
from progfix.core.variant import Candidate
from progfix.search.setting import Setting
from progfix.worker.wire import LIMIT

RETRIED_SHARE = 10  # one candidate in so many may have a second chance
FEWEST = 40  # however slow the cases; fewer would not reach past the first line


def burst(
    setting: Setting, observation: Observation, ranking: Sequence[RankedLine], size: int
) -> list[tuple[Candidate, Verdict]]:
    """Survey the likeliest edits: `size` of them on a small function, fewer where each costs more."""
    suite, context = setting.suite, setting.context(observation, ranking)
    count = max(int(size / suite.effort(observation)), FEWEST)
    streams = [stream for source in setting.sources if (stream := source(context))]
    candidates = [entry.candidate for entry in cheapest(streams, count)]
    verdicts = list(suite.validate(observation, candidates, survey=True))
    stopped = [index for index, verdict in enumerate(verdicts) if verdict.status == LIMIT]
    stopped = sorted(stopped, key=lambda index: not verdicts[index].cleared)[: count // RETRIED_SHARE]
    again = suite.validate(observation, [candidates[index] for index in stopped], survey=True, chance=1)
    for index, verdict in zip(stopped, again, strict=True):
        verdicts[index] = verdict
    return list(zip(candidates, verdicts, strict=True))


def cheapest(streams: Sequence[Stream], count: int) -> Iterator[Entry]:
    """The first entries of several streams together."""
    while count > 0 and (ready := [each for each in streams if each.peek() < math.inf]):
        ready.sort(key=lambda each: each.peek())
        taken = ready[0].take(count, ready[1].peek() if ready[1:] else math.inf)
        count -= len(taken)
        yield from taken
