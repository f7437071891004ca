"""Texts like the given ones: words of a vocabulary, a fixed pattern or free text."""

import collections
import re
from collections.abc import Sequence
from typing import Any

from progfix.inputs.numbers import Number
from progfix.inputs.random import WITHIN, Choice, Constants, Lengths, Random, Shape, edited, styled

LOWER, DIGITS = "abcdefghijklmnopqrstuvwxyz", "0123456789"
CLASSES = (LOWER, LOWER.upper(), DIGITS)
FIELD = r"((?:^-)?[0-9]{1,18}|[A-Za-z]+)"
PATTERN_SHARE = 0.6  # cases for a validator hold some texts that break its pattern
CHARACTERS_READ = 120  # of each text
# Texts are a vocabulary if they are words, and there are enough of them, each so many times over.
LONGEST_WORD, WORDS_AFTER, REPEATS = 12, 6, 3
LONGEST_NUMERAL = 4  # a longer string of digits is more often a code than a number
WHOLE_CLASS_AFTER = 9  # so many letters or digits stand for them all
BROKEN_SHARE = 0.3  # of changes break the pattern, where some given texts do
RELATED_SHARE = 0.25  # of texts derive from another of the same input, so that searches find something
CUT_SHARE = 0.5  # of texts are cut to their length; the rest keep the program's constants whole
# Where one roll picks a piece: a constant, a character as often as seen, or a stranger; else any.
CONSTANT_BELOW, COMMON_BELOW, STRANGER_ABOVE = 0.2, 0.7, 0.85


def learn_text(values: Sequence[str], constants: Constants, nested: bool) -> Shape:
    """`nested` says that the values are items of a collection, where a repeat is no case written twice."""
    distinct = list(dict.fromkeys(values))
    if words := _vocabulary(values, distinct, constants, nested):
        return Choice(words)
    if any(" " in each for each in distinct) and (sentence := _sentence(distinct, constants)):
        return sentence
    return _pattern(distinct, constants) or Free(distinct, constants)


def _vocabulary(values: Sequence[str], distinct: list[str], constants: Constants, nested: bool) -> list[str]:
    seen = set(distinct)
    known = [each for each in distinct if each in constants.texts]
    siblings = [each for table in constants.tables if len(seen.intersection(table)) > 0 for each in table]
    named = 3 * len(known) >= 2 * len(distinct) and len(known) > (not siblings)
    signs = nested and all(0 < len(each) < 3 and not each.isalnum() for each in distinct)
    short = max(map(len, distinct)) <= LONGEST_WORD
    repeated = short and len(values) >= max(WORDS_AFTER, REPEATS * len(distinct))
    return list(dict.fromkeys(distinct + siblings)) if named or signs or repeated else []


def _sentence(distinct: list[str], constants: Constants) -> Shape | None:
    """Free text has spaces like any other character, so only words with a shape of their own count."""
    split = [each[: 4 * CHARACTERS_READ].split(" ") if each else [] for each in distinct]
    words = [word for each in split for word in each]
    if "" in words:
        return None
    word = learn_text(words, constants, nested=True)
    return None if isinstance(word, Free) else Sentence(word, Lengths([len(each) for each in split]))


class Sentence(Shape):
    def __init__(self, word: Shape, lengths: Lengths) -> None:
        self._word, self._lengths = word, lengths

    def draw(self, rng: Random) -> str:
        return " ".join([self._word.draw(rng) for _ in range(self._lengths.draw(rng))])

    def vary(self, value: str, rng: Random) -> str:
        return " ".join(edited(value.split(), self._word.draw(rng), rng))

    def allows(self, value: Any, reach: int) -> bool:
        if type(value) is not str:
            return False
        words = value.split(" ") if value else []
        return self._lengths.allows(len(words), reach) and all(self._word.allows(w, reach) for w in words)


def _skeleton(parts: list[str]) -> tuple[Any, ...]:
    return (*parts[::2], *(field.isalpha() for field in parts[1::2]))


def _pattern(distinct: list[str], constants: Constants) -> Shape | None:
    if all(each.isalpha() or not each for each in distinct):
        return None
    groups: dict[tuple[Any, ...], list[list[str]]] = {}
    for text in distinct:
        parts = re.split(FIELD, text[:CHARACTERS_READ])
        groups.setdefault(_skeleton(parts), []).append(parts)
    rows = max(groups.values(), key=len)
    fields = rows[0][1::2]
    if len(rows) < PATTERN_SHARE * len(distinct) or (all(map(str.isalpha, fields)) and len(rows) < 3):
        return None
    if not fields or (len(fields) == 1 and not any(rows[0][::2]) and not _numerals(rows)):
        return None
    return Pattern(rows, constants, None if len(rows) == len(distinct) else Free(distinct, constants))


def _numerals(rows: list[list[str]]) -> bool:
    """Whether texts of one field are numbers, and not strings of digits such as bits."""
    texts = [row[1] for row in rows]
    plain = all(not text.isalpha() and str(int(text)) == text for text in texts)
    return plain and max(map(len, texts)) <= LONGEST_NUMERAL and not set("".join(texts)) <= {"0", "1"}


class Pattern(Shape):
    """Fields of digits or letters between fixed marks, as in a date. `other` is for texts that break it."""

    def __init__(self, rows: list[list[str]], constants: Constants, other: Shape | None) -> None:
        self._parts, self._other = rows[0], other
        self._fields: list[tuple[Shape, int]] = []
        for column in list(zip(*rows, strict=True))[1::2]:
            if column[0].isalpha():
                same = len(set(column)) == 1 < len(column)
                self._fields.append((Choice(column) if same else learn_text(column, constants, True), 0))
                continue
            padded = [len(each) for each in column if each[0] == "0" and len(each) > 1]
            even = len(set(map(len, column))) == 1 and len(column) > 2
            width = max(padded, default=len(column[0]) if even else 0)
            self._fields.append((Number([int(each) for each in column], constants), width))

    def _field(self, index: int, rng: Random) -> str:
        shape, width = self._fields[index]
        return str(shape.draw(rng)).zfill(width)

    def draw(self, rng: Random) -> str:
        parts = self._parts.copy()
        parts[1::2] = [self._field(index, rng) for index in range(len(self._fields))]
        return "".join(parts)

    def vary(self, value: str, rng: Random) -> Any:
        parts = re.split(FIELD, value)
        if self._other and rng.chance(BROKEN_SHARE):
            return self._other.vary(value, rng)
        if _skeleton(parts) != _skeleton(self._parts):
            return self.draw(rng)
        index = rng.index(self._fields)
        parts[2 * index + 1] = self._field(index, rng)
        return "".join(parts)

    def allows(self, value: Any, reach: int) -> bool:
        if type(value) is not str:
            return False
        parts = re.split(FIELD, value)
        if _skeleton(parts) != _skeleton(self._parts):
            return self._other is not None and self._other.allows(value, reach)
        return self._other is not None or all(
            len(text) >= width and shape.allows(text if text.isalpha() else int(text), reach)
            for text, (shape, width) in zip(parts[1::2], self._fields, strict=True)
        )


class Free(Shape):
    """Any text over an alphabet."""

    def __init__(self, distinct: list[str], constants: Constants) -> None:
        self._lengths = Lengths([len(each) for each in distinct])
        self._common = "".join([each[:CHARACTERS_READ] for each in distinct]) or "ab"
        counts = collections.Counter(self._common)
        alphabet = set(counts)
        for members in CLASSES:
            present = [each for each in members if each in counts]
            # Characters seen just once show that more are to come.
            if len(present) > WHOLE_CLASS_AFTER or any(counts[each] == 1 for each in present):
                alphabet.update(members)
        self._alphabet, self._allowed = sorted(alphabet), frozenset(alphabet)
        pieces = [each for each in constants.texts if each.isprintable()]
        pieces += [character for each in pieces if len(each) > 3 for character in each]
        self._pieces = [each for each in pieces if alphabet.issuperset(each)]
        # A word of standard input must stay one word.
        spaced = " " in alphabet
        self._strangers = [each for each in pieces if spaced or " " not in each] + self._alphabet
        if len(alphabet) > len(LOWER) - 1:
            self._strangers += "aeAEzZ09.-_"
        self._trimmed = all(each == each.strip() and "  " not in each for each in distinct)

    def _piece(self, rng: Random) -> str:
        roll = rng.random()
        if roll < CONSTANT_BELOW and self._pieces:
            return rng.pick(self._pieces)
        if roll > STRANGER_ABOVE and rng.reach != WITHIN:
            return rng.pick(self._strangers)
        return rng.pick(self._common if roll < COMMON_BELOW else self._alphabet)

    def draw(self, rng: Random) -> str:
        if rng.texts and rng.chance(RELATED_SHARE):
            text = self._related(rng.pick(rng.texts), rng)
        else:
            length = self._lengths.draw(rng)
            text = "".join(styled([self._piece(rng) for _ in range(length)], rng))
            text = text[:length] if self._lengths.fixed or rng.chance(CUT_SHARE) else text
        if not self.allows(text, rng.reach):
            text = self.resized(text if self._allowed.issuperset(text) else "", self._lengths.draw(rng), rng)
        rng.texts.append(text)
        return text

    def _related(self, text: str, rng: Random) -> str:
        """Part of another text of this input, or a rearrangement of it."""
        start = rng.between(0, len(text) - 1)
        part = text[start : rng.between(start + 1, len(text))]
        turned = text[start:] + text[:start]
        return rng.pick((text, part, part, turned, part[1:] + part[:1], text[::-1], self.vary(text, rng)))

    def vary(self, value: str, rng: Random) -> str:
        return "".join(edited(value, self._piece(rng), rng))

    def resized(self, value: str, length: int, rng: Random) -> str:
        text = value[:length] + "".join([rng.pick(self._common) for _ in range(length - len(value))])
        return re.sub(r"^\s|\s$|(?<= ) ", self._common[0], text) if self._trimmed and " " in text else text

    def allows(self, value: Any, reach: int) -> bool:
        if type(value) is not str or not self._lengths.allows(len(value), reach):
            return False
        if reach != WITHIN:
            return True
        tidy = not self._trimmed or (value == value.strip() and "  " not in value)
        return tidy and self._allowed.issuperset(value)
