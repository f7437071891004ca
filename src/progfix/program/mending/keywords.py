"""Mends for keywords that are misspelt, missing, misplaced or used as names."""

from __future__ import annotations

import difflib
import functools
import keyword
from collections.abc import Iterator

from progfix.program.mending.mend import GUESS, LIKELY, PLAUSIBLE, POSSIBLE, SURE, Mend
from progfix.program.mending.spot import Spot
from progfix.program.mending.tokens import HEADS

LIKENESS = 0.5  # `fi` is this like `if`
SPELLINGS = 3
NEAR = 3  # tokens from where the parser stopped


@functools.lru_cache(maxsize=1024)
def _spellings(word: str) -> list[tuple[str, float]]:
    return [
        (
            new,
            SURE
            if sorted(word) == sorted(new)
            else GUESS * (1 - difflib.SequenceMatcher(None, word, new).ratio()),
        )
        for new in difflib.get_close_matches(word, keyword.kwlist, SPELLINGS, LIKENESS)
    ]


def misspelt(spot: Spot) -> Iterator[Mend]:
    for index, token in spot.suspects:
        if token.kind != "name" or (index and abs(index - spot.stop) > NEAR):
            continue
        word = token.text.lower()
        # A name that the file uses elsewhere is seldom a typing error.
        base = POSSIBLE if spot.vocabulary.knows(token.text) and word == token.text else SURE
        for new, cost in _spellings(word):
            yield spot.replace(index, index + 1, new, base + cost, f"`{new}` is misspelt")
        for new in keyword.kwlist:
            if token.text.startswith(new) and spot.vocabulary.knows(token.text[len(new) :], 0):
                cut = token.start + len(new)
                yield Mend(cut, cut, " ", base + LIKELY, f"a space is missing after `{new}`")


def missing(spot: Spot) -> Iterator[Mend]:
    line = spot.line
    if line.words[0] not in HEADS and line.words[-1] == ":":
        for word, cost in (("def", PLAUSIBLE), ("for", PLAUSIBLE), ("if", POSSIBLE), ("class", POSSIBLE)):
            yield spot.insert(line.tokens[0].start, f"{word} ", cost, f"`{word}` is missing")
        for word in ("while", "with", "elif"):
            yield spot.insert(line.tokens[0].start, f"{word} ", GUESS, f"`{word}` is missing")
    for index, token, following in spot.gaps():
        before = line.words[: index + 1]
        if token.ends_value and (following.starts_value or following.text == "not"):
            expected = {
                "in": "for" in before,
                "import": before[0] == "from",
                "as": before[0] in ("with", "except", "import", "from"),
                "else": "if" in before[1:],
                "and": False,
                "or": False,
            }
            for word, fits in expected.items():
                cost = (LIKELY + SURE if fits else GUESS) + spot.distance(index)
                yield spot.insert(token.end, f" {word}", cost, f"`{word}` is missing")


def misplaced(spot: Spot) -> Iterator[Mend]:
    line, words = spot.line, spot.line.words
    if words[0] == "else" and words[1:2] not in ((":",), ("if",), ()):
        yield spot.replace(0, 1, "elif", LIKELY, "`else` takes no condition")
    if words == ("elif", ":"):
        yield spot.replace(0, 1, "else", LIKELY, "`elif` needs a condition")
    if words[0] == "import" and "from" in words[2:-1]:
        place = words.index("from")
        new = f"from {line.between(place + 1, len(words))} {line.between(0, place)}"
        yield spot.replace(0, len(words), new, SURE, "`from` comes before `import`")
    for index, token, following in spot.gaps():
        pair = (token.text, following.text)
        if pair in (("not", "is"), ("in", "not"), ("def", "async")):
            yield spot.replace(
                index, index + 2, " ".join(pair[::-1]), LIKELY, "these words are in the wrong order"
            )
        if pair == ("is", "in") or (
            token.text == "is" and following.text in ("==", "!=", "<", ">", "<=", ">=")
        ):
            yield spot.replace(index, index + 1, "", LIKELY, f"`{following.text}` needs no `is`")
        if pair in (("not", "="), ("not", "==")):
            yield spot.replace(index, index + 2, "!=", LIKELY, "Python writes `!=`")


def reserved(spot: Spot) -> Iterator[Mend]:
    for index, token, following in spot.gaps():
        if token.kind == "name" and not token.is_atom and abs(index - spot.stop) <= 1:
            cost = PLAUSIBLE if following.text in ("=", ",", ")", ".") else GUESS
            yield Mend(
                token.end, token.end, "_", cost, f"`{token.text}` is a keyword, so it cannot be a name"
            )


RULES = (misspelt, missing, misplaced, reserved)
