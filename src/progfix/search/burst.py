"""A short burst of edits, as evidence of where the fault is."""

from __future__ import annotations

from collections.abc import Sequence

from progfix.core.observation import Observation
from progfix.core.results import RankedLine
from progfix.core.suite import Suite, Verdict
from progfix.core.variant import Candidate
from progfix.propose.mutators import Supply
from progfix.worker.wire import LIMIT

RETRIED_SHARE = 10  # one candidate in so many may have a second chance


def burst(
    suite: Suite, observation: Observation, ranking: Sequence[RankedLine], size: int
) -> list[tuple[Candidate, Verdict]]:
    """Survey the likeliest edits: `size` of them on a small function, fewer where each costs more."""
    count = max(int(size / suite.effort(observation)), 40)
    candidates = [entry.candidate for entry in Supply(observation, ranking).take(count)]
    verdicts = list(suite.validate(observation, candidates, survey=True))
    stopped = [index for index, verdict in enumerate(verdicts) if verdict.status == LIMIT]
    stopped = sorted(stopped, key=lambda index: not verdicts[index].cleared)[: count // RETRIED_SHARE]
    again = suite.validate(observation, [candidates[index] for index in stopped], survey=True, chance=1)
    for index, verdict in zip(stopped, again, strict=True):
        verdicts[index] = verdict
    return list(zip(candidates, verdicts, strict=True))
