"""What it costs to take one name for a misspelling of another."""

from __future__ import annotations

from collections.abc import Iterable

from progfix.propose.mends import SURE
from progfix_mutators.code.spelling import likeness

ALIKE = 0.5  # less alike than this, a name is no likelier than any other
UNLIKE_COST = 5.0  # of a name with nothing in common, beyond that of the same name
PRIVATE_COST = 0.5  # of a private name for a public one
NAMES_OFFERED = 4
FUNCTIONS_OFFERED = 2  # fewer, where the name may never have been meant for one of them


def spelling_cost(old: str, new: str) -> float:
    return SURE + UNLIKE_COST * (1 - likeness(old, new)) + PRIVATE_COST * (old[:1] != "_" and new[:1] == "_")


def nearest(
    old: str, names: Iterable[str], least: float = ALIKE, most: int = NAMES_OFFERED
) -> list[tuple[float, str]]:
    """The few names that are most like the old one, each with what it costs to prefer it."""
    costs = sorted((spelling_cost(old, name), name) for name in set(names) if name != old)
    return [(cost, name) for cost, name in costs[:most] if likeness(old, name) >= least]
