"""Every source of candidates, by the name that `--without` knows. A round draws on them in this order."""

from progfix.core.source import CandidateSource
from progfix.localise.ranking import Weighted
from progfix.propose import changes, expectations, guarding, mutators, neighbours, pairs, synthesis

SOURCES: dict[str, CandidateSource] = {
    "guarding": guarding.guards,
    "diff": changes.finish,
    "mutators": mutators.SingleEdits,
    "test": expectations.expectations,
    "neighbours": neighbours.neighbours,
    "pairs": pairs.pairs,
    "synthesis": synthesis.synthesis,  # last, since it waits for workers, which the others keep busy
}
# What the sources can say of lines.
SIGNALS: tuple[Weighted, ...] = (Weighted(changes.missed_places, widens=True),)
