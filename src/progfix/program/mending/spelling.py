"""Mends within tokens: misspelt keywords, names that are split or run together, and pasted characters."""

import difflib
import functools
import keyword
import unicodedata
from collections.abc import Iterator

from progfix.program.mending.mend import GUESS, LIKELY, PLAUSIBLE, POSSIBLE, SURE, Mend, joined
from progfix.program.mending.templates import TABLES, Spot
from progfix.program.mending.tokens import Line

LIKENESS = 0.5  # `fi` is this like `if`
SPELLINGS = 3
NEAR = 3  # tokens from where the parser stopped
SHORT_NAME = 2  # characters; so short a name is inside many words by chance
# By the last word of a character's Unicode name, for those that normalisation leaves alone.
BY_NAME = {"DASH": "-", "HYPHEN": "-", "PRIME": "'", "ACCENT": "'", "APOSTROPHE": "'", "COMMA": ","}


def names(spot: Spot) -> Iterator[Mend]:
    line, knows = spot.line, spot.vocabulary.knows
    for at in (each for each in spot.suspects if line.tokens[each].kind == "name"):
        word, start = line.words[at], line.tokens[at].start
        # A name that the file uses elsewhere is seldom a typing error.
        base = POSSIBLE if knows(word) and word.islower() else SURE
        for new, cost in _keywords_like(word.lower()) if at == 0 or abs(at - spot.stop) <= NEAR else ():
            yield spot.replace(at, at + 1, new, base + cost, f"`{new}` is misspelt")
        if not line.ends_row(at) and line.tokens[at + 1].kind == "name":
            for name in (word + line.words[at + 1], f"{word}_{line.words[at + 1]}"):
                cost = LIKELY if knows(name, 0) else GUESS
                yield spot.replace(at, at + 2, name, cost, "a name cannot hold a space")
        for cut in range(1, 0 if knows(word) else len(word)):
            known = [each for each in (word[:cut], word[cut:]) if knows(each, 0)]
            if len(known) == 2 and keyword.iskeyword(known[0]):
                yield Mend(start + cut, start + cut, " ", SURE + LIKELY, f"a space must follow `{known[0]}`")
            for opener in (each for each, count in line.surplus.items() if known and count < 0):
                cost = SURE if len(known) == 2 or len(known[0]) > SHORT_NAME else PLAUSIBLE
                yield Mend(start + cut, start + cut, opener, cost, f"a `{opener}` is missing")


@functools.lru_cache(maxsize=1024)
def _keywords_like(word: str) -> list[tuple[str, float]]:
    found = []
    for new in difflib.get_close_matches(word, keyword.kwlist, SPELLINGS, LIKENESS):
        unlike = 1 - difflib.SequenceMatcher(None, word, new).ratio()
        found.append((new, SURE if sorted(word) == sorted(new) else GUESS * unlike))
    return found


def pasted(line: Line) -> Iterator[Mend]:
    """Characters inside strings stay as they are, and that includes strings in curly quotes."""
    text, start = line.text, line.tokens[0].start
    if text.startswith((">>> ", "... "), start):
        yield Mend(start, start + len(">>> "), "", SURE, "the console's prompt is not code")
    splices, quote = [], ""
    for token in (each for each in line.tokens if each.kind in ("stray", "name", "quote")):
        for offset, old in enumerate(token.text, token.start):
            new = _plain(old)
            in_word = text[offset - 1].isalpha() and text[offset + 1 : offset + 2].isalpha()
            if quote and (new != quote or in_word):
                continue
            if new in ("'", '"'):
                quote = "" if quote else new
            if new != old and not f"_{old}".isidentifier():
                splices.append((offset, offset + 1, new))
    if splices:
        told = dict.fromkeys(unicodedata.name(text[at], "control character").lower() for at, *_ in splices)
        yield joined(text, splices, SURE, f"Python does not take the {' or the '.join(told)}")


def _plain(character: str) -> str:
    """The ASCII that a character stands for, or the character itself."""
    if character.isascii() or character in TABLES["characters"]:
        return str(TABLES["characters"].get(character, character))
    name = unicodedata.name(character, "")
    if unicodedata.category(character) == "Cf":  # invisible, as a zero-width space is
        return ""
    if "QUOTATION MARK" in name:
        return "'" if "SINGLE" in name else '"'
    normal = unicodedata.normalize("NFKC", character)
    return normal if normal.isascii() else BY_NAME.get(name.rpartition(" ")[2], character)
