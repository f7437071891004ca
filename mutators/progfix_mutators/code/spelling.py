"""How alike two names are, as a slip of the hand or a rename would leave them."""

import difflib
import functools
import re
from collections.abc import Iterable

ALIKE = 0.5  # less alike than this, a name is no likelier than any other
NAMES_KEPT = 1 << 14
ABBREVIATION = 0.72  # a slip of one letter in four counts for slightly more
SPELLING_SHARE = 0.05  # the letters order names that are otherwise level
WORD_LETTERS = 4  # more than a slip of the hand adds or drops
NUMBER = re.compile(r"\d+")
WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+|[^\W\da-zA-Z_]+")


@functools.lru_cache(maxsize=NAMES_KEPT)
def words(name: str) -> tuple[str, ...]:
    return tuple(word.lower() for word in WORD.findall(name))


@functools.lru_cache(maxsize=NAMES_KEPT)
def _pairs(name: str) -> frozenset[str]:
    letters = f" {' '.join(words(name))} "
    return frozenset(map(str.__add__, letters, letters[1:]))


def overlap(one: str, other: str) -> float:
    """The share of their pairs of letters that two names have in common. It is quick, and rough."""
    first, second = _pairs(one), _pairs(other)
    return 2 * len(first & second) / (len(first) + len(second)) if one and other else 0.0


def nearest(old: str, names: Iterable[str], least: float = ALIKE, most: int = 4) -> list[str]:
    """The few names that are most like the old one. A private one stands for a public one last."""
    scores = {name: likeness(old, name) for name in sorted(set(names) - {old})}
    alike = [name for name, score in scores.items() if score >= least]
    return sorted(alike, key=lambda name: (name[:1] == "_" != old[:1], -scores[name]))[:most]


def are_numbered(one: str, other: str) -> bool:
    """Whether they differ only in a number, as `PY312` and `PY313` do. Such names stand for two things."""
    return one != other and NUMBER.sub("0", one) == NUMBER.sub("0", other)


def differ_by_a_word(one: str, other: str) -> bool:
    """Where words run together, as in `getitem`, only the length shows it."""
    return len(words(one)) != len(words(other)) or abs(len(one) - len(other)) >= WORD_LETTERS


def shortens(short: str, long: str) -> bool:
    """Whether one name is the other with letters left out, as `np` is."""
    letters = iter(long)
    return short[0] == long[0] and all(letter in letters for letter in short)


@functools.lru_cache(maxsize=NAMES_KEPT)
def resemblance(one: str, other: str) -> float:
    """By their characters alone, from 0 to 1."""
    return difflib.SequenceMatcher(None, one.lower(), other.lower()).ratio()


def likeness(old: str, new: str) -> float:
    """By their letters, their words, or one being short for the other, from 0 to 1."""
    first, second = words(old), words(new)
    a, b = "".join(first), "".join(second)
    if a == b or not a or not b:
        return float(a == b)
    short, long = sorted((a, b), key=len)
    abbreviates = len(short) > 1 and shortens(short, long)
    shared = 2 * len(set(first) & set(second)) / (len(first) + len(second))
    spelt = resemblance(a, b)
    best = max(spelt, shared, ABBREVIATION * (abbreviates or sorted(a) == sorted(b)))
    return (1 - SPELLING_SHARE) * best + SPELLING_SHARE * spelt
