"""How alike two names are, as a slip of the hand or a rename would leave them."""

from __future__ import annotations

import difflib
import re
from collections.abc import Iterable

from progfix.propose.errors.incident import SURE

ALIKE = 0.5  # less alike than this, a name is no likelier than any other
UNLIKE_COST = 5.0  # of a name with nothing in common, beyond that of the same name
ABBREVIATION = 0.72  # a slip of one letter in four counts for slightly more
SPELLING_SHARE = 0.05  # the letters order names that are otherwise level
PRIVATE_COST = 0.5  # of a private name for a public one
NAMES_OFFERED = 4
WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+|[^\W\da-zA-Z_]+")


def words(name: str) -> list[str]:
    return [word.lower() for word in WORD.findall(name)]


def likeness(old: str, new: str) -> float:
    """From 0 to 1."""
    first, second = words(old), words(new)
    a, b = "".join(first), "".join(second)
    if a == b or not a or not b:
        return float(a == b)
    short, long = sorted((a, b), key=len)
    letters = iter(long)
    abbreviates = short[0] == long[0] and short[1:] and all(letter in letters for letter in short)
    shared = 2 * len(set(first) & set(second)) / (len(first) + len(second))
    spelt = difflib.SequenceMatcher(None, a, b).ratio()
    best = max(spelt, shared, ABBREVIATION * bool(abbreviates or sorted(a) == sorted(b)))
    return (1 - SPELLING_SHARE) * best + SPELLING_SHARE * spelt


def spelling_cost(old: str, new: str) -> float:
    return SURE + UNLIKE_COST * (1 - likeness(old, new)) + PRIVATE_COST * (old[:1] != "_" and new[:1] == "_")


def nearest(old: str, names: Iterable[str], least: float = ALIKE) -> list[tuple[float, str]]:
    """The few names that are most like the old one, each with what it costs to prefer it."""
    costs = sorted((spelling_cost(old, name), name) for name in set(names) if name != old)
    return [(cost, name) for cost, name in costs[:NAMES_OFFERED] if likeness(old, name) >= least]
