"""How alike two names are, as a slip of the hand or a rename would leave them."""

from __future__ import annotations

import difflib
import re

ABBREVIATION = 0.72  # a slip of one letter in four counts for slightly more
SPELLING_SHARE = 0.05  # the letters order names that are otherwise level
WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+|[^\W\da-zA-Z_]+")


def words(name: str) -> list[str]:
    return [word.lower() for word in WORD.findall(name)]


def are_related(one: str, other: str) -> bool:
    """Names with a word in common, such as `rows` and `new_rows`, tend to hold the same kind of thing."""
    return bool({*words(one)} & {*words(other)})


def shortens(short: str, long: str) -> bool:
    """Whether one name is the other with letters left out, as `np` is."""
    letters = iter(long)
    return short[0] == long[0] and all(letter in letters for letter in short)


def resemblance(one: str, other: str) -> float:
    """By their letters alone, from 0 to 1."""
    return difflib.SequenceMatcher(None, "".join(words(one)), "".join(words(other))).ratio()


def likeness(old: str, new: str) -> float:
    """By their letters, their words, or one being short for the other, from 0 to 1."""
    first, second = words(old), words(new)
    a, b = "".join(first), "".join(second)
    if a == b or not a or not b:
        return float(a == b)
    short, long = sorted((a, b), key=len)
    abbreviates = len(short) > 1 and shortens(short, long)
    shared = 2 * len(set(first) & set(second)) / (len(first) + len(second))
    spelt = resemblance(old, new)
    best = max(spelt, shared, ABBREVIATION * (abbreviates or sorted(a) == sorted(b)))
    return (1 - SPELLING_SHARE) * best + SPELLING_SHARE * spelt
