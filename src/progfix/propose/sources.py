"""Every source of candidates, by the name that `--without` knows. A round draws on them in this order."""

from progfix.core.source import CandidateSource
from progfix.localise.ranking import Weighted
from progfix.propose import (
    borrowing,
    diff,
    error,
    guarding,
    mutators,
    neighbours,
    pairs,
    readings,
    suggestions,
    synthesis,
    templates,
    test,
    traps,
)

SOURCES: dict[str, CandidateSource] = {
    "suggestion": suggestions.suggestions,
    "syntax": readings.other_readings,
    "guarding": guarding.guards,
    "diff": diff.finish,
    "error": error.errors,
    "traps": traps.traps,
    "mutators": mutators.SingleEdits,
    "templates": templates.templates,
    "borrowing": borrowing.borrowing,
    "test": test.asked_for,
    "neighbours": neighbours.neighbours,
    "pairs": pairs.pairs,
    "synthesis": synthesis.synthesis,  # last, since it waits for workers, which the others keep busy
}
# What the sources can say of lines.
SIGNALS = (
    Weighted(diff.missed_places, widens=True),
    Weighted(error.missing_imports, widens=True),
    Weighted(traps.findings),
)
