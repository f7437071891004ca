"""Every source of candidates. Within a round the search draws on them in this order."""

from progfix.core.source import CandidateSource
from progfix.propose import mutators, pairs, synthesis

SOURCES: tuple[CandidateSource, ...] = (
    mutators.SingleEdits,
    pairs.pairs,
    synthesis.synthesis,  # last, since it waits for workers, which the others' candidates keep busy
)
