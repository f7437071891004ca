"""Mends for what comes along when code is copied from a page, a chat or a console."""

from __future__ import annotations

import html
import unicodedata
from collections.abc import Iterator

from progfix.program.mending.mend import LIKELY, SURE, Mend, joined
from progfix.program.mending.spot import Spot
from progfix.program.mending.tokens import row_end

# By the last word of a character's Unicode name, for those that normalisation leaves alone.
BY_NAME = {"DASH": "-", "HYPHEN": "-", "PRIME": "'", "ACCENT": "'", "APOSTROPHE": "'", "COMMA": ","}
SIGNS = {
    "\N{MINUS SIGN}": "-",
    "\N{MULTIPLICATION SIGN}": "*",
    "\N{MIDDLE DOT}": "*",
    "\N{ASTERISK OPERATOR}": "*",
    "\N{DIVISION SIGN}": "/",
    "\N{LESS-THAN OR EQUAL TO}": "<=",
    "\N{GREATER-THAN OR EQUAL TO}": ">=",
    "\N{NOT EQUAL TO}": "!=",
    "\N{RIGHTWARDS ARROW}": "->",
    "\N{IDEOGRAPHIC FULL STOP}": ".",
    "\N{LEFT BLACK LENTICULAR BRACKET}": "[",
    "\N{RIGHT BLACK LENTICULAR BRACKET}": "]",
    "\N{SUPERSCRIPT TWO}": "**2",
    "\N{SUPERSCRIPT THREE}": "**3",
}


def _plain(character: str) -> str:
    """The ASCII that a character stands for, or the character itself."""
    name = unicodedata.name(character, "")
    if character.isascii() or character in SIGNS:
        return SIGNS.get(character, character)
    if character.isspace():
        return " "
    if unicodedata.category(character) == "Cf":  # invisible, as a zero-width space is
        return ""
    if "QUOTATION MARK" in name:
        return "'" if "SINGLE" in name else '"'
    normal = unicodedata.normalize("NFKC", character)
    return normal if normal.isascii() else BY_NAME.get(name.rpartition(" ")[2], character)


def typography(spot: Spot) -> Iterator[Mend]:
    """Characters inside strings stay as they are, and that includes strings in curly quotes."""
    text, splices, quote = spot.line.text, [], ""
    names: dict[str, None] = {}
    for token in spot.line.tokens:
        for offset in range(token.start, token.end) if token.kind in ("stray", "name", "quote") else ():
            old, new = text[offset], _plain(text[offset])
            in_word = text[offset - 1].isalpha() and text[offset + 1 : offset + 2].isalpha()
            if quote and (new != quote or in_word):
                continue
            if new in ("'", '"'):
                quote = "" if quote else new
            if new != old and not f"_{old}".isidentifier():
                splices.append((offset, offset + 1, new))
                names[unicodedata.name(old, "control character").lower()] = None
    if splices:
        yield joined(text, splices, SURE, f"Python does not take the {' or the '.join(names)}")


def markup(spot: Spot) -> Iterator[Mend]:
    line, text = spot.line, spot.line.text
    start = line.tokens[0].start
    if text.startswith("```", start):
        end = row_end(text, start)
        yield Mend(
            line.start, end + 1 + text.startswith("\r\n", end), "", SURE, "a Markdown fence is not code"
        )
    for prompt in (">>> ", "... "):
        if text.startswith(prompt, start):
            yield Mend(start, start + len(prompt), "", SURE, "the console's prompt is not code")
    for index, token in spot.suspects:
        if token.text == "&" and line.words[index + 2 : index + 3] == (";",):
            entity = line.between(index, index + 3)
            if (new := html.unescape(entity)) != entity:
                yield spot.replace(index, index + 3, new, LIKELY, f"`{entity}` is HTML for `{new}`")


RULES = (typography, markup)
