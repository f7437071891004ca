"""Mends for strings. A lost quote turns the rest of its row inside out, so these work on characters."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import pairwise

from progfix.program.mending.checks import Fault, parse_line
from progfix.program.mending.mend import LIKELY, PLAUSIBLE, POSSIBLE, SURE, Mend, joined
from progfix.program.mending.spot import Spot
from progfix.program.mending.tokens import (
    CLOSER,
    HEADS,
    Line,
    indent_at,
    line_at,
    row_end,
    row_start,
    tokens_between,
)

OTHER = {"'": '"', '"': "'"}
TRIPLES = ("'''", '"""')
_EDGE = re.compile(r"(?<!\w)|(?!\w)")  # anywhere but inside a word
_APOSTROPHE = re.compile(r"(?<=\w)'(s|t|d|m|re|ve|ll)\b")
ROW_CHARACTERS = 300
DOCSTRING_ROWS = 60  # within which an unclosed string is looked for its end


def _suspect_rows(spot: Spot) -> list[tuple[int, int]]:
    line = spot.line
    offsets = [each.start for each in line.tokens if each.kind == "quote"][:1] or [spot.fault.offset]
    rows = [(row_start(line.text, each), row_end(line.text, each)) for each in offsets]
    return [(start, end) for start, end in rows if end - start < ROW_CHARACTERS]


def unpaired(spot: Spot) -> Iterator[Mend]:
    text, why = spot.line.text, "a quote has no partner"
    if any(each.kind == "quote" and each.text.endswith(TRIPLES) for each in spot.line.tokens):
        return
    for start, end in _suspect_rows(spot):
        marks = [offset for offset in range(start, end) if text[offset] in OTHER]
        for offset in marks:
            mark = text[offset]
            yield Mend(offset, offset + 1, "", LIKELY + 2 * SURE, why)
            if text.count(OTHER[mark], start, end) % 2:
                yield Mend(
                    offset,
                    offset + 1,
                    OTHER[mark],
                    LIKELY + SURE * (offset == marks[0]),
                    "the quotes do not match",
                )
            if text[offset - 1] == "\\":
                yield Mend(offset, offset, "\\", LIKELY, "a backslash hid the closing quote")
            else:
                cost = SURE if _APOSTROPHE.match(text, offset) else POSSIBLE
                yield Mend(offset, offset, "\\", cost, "a quote inside a string needs a backslash")
        for mark in sorted({text[offset] for offset in marks}):
            inner = [offset for offset in marks if text[offset] == mark]
            for first, second in pairwise(inner[1:-1]):
                swaps = [(each, each + 1, OTHER[mark]) for each in (first, second)]
                if text[first - 1] in "[(":  # as in an f-string, where it is not text
                    yield joined(text, swaps, LIKELY, "quotes inside a string must be of the other kind")
                escapes = [(each, each, "\\") for each in (first, second)]
                yield joined(text, escapes, PLAUSIBLE, "a quote inside a string needs a backslash")
            for edge in _EDGE.finditer(text, start, end):
                before, after = text[edge.start() - 1 : edge.start()], text[edge.start() : edge.start() + 1]
                closes = after in ",)]}:\r\n" and before not in " ,"
                opens = before in " ([{=" and after not in " ,"
                yield Mend(
                    edge.start(), edge.start(), mark, LIKELY + SURE if closes or opens else POSSIBLE, why
                )


def contents(spot: Spot) -> Iterator[Mend]:
    """The string ends well, but what it holds is not allowed."""
    text = spot.line.text
    hidden = [opener for opener, count in spot.line.surplus.items() if count]
    for _, token in spot.suspects:
        if token.kind != "string":
            continue
        prefix = token.text[: min(token.text.find(mark) % len(token.text) for mark in OTHER)].lower()
        if not prefix and any(token.text.count(each) != token.text.count(CLOSER[each]) for each in hidden):
            bare = [(token.start, token.start + 1, ""), (token.end - 1, token.end, "")]
            yield joined(text, bare, LIKELY, "these quotes hide a bracket")
        if "\\" in token.text and "r" not in prefix:
            yield Mend(token.start, token.start, "r", LIKELY, "these backslashes are no escapes")
        if "f" in prefix and len(token.text) < ROW_CHARACTERS:
            why = "the braces of an f-string do not match"
            for edge in _EDGE.finditer(text, token.start + len(prefix) + 1, token.end - 1):
                offset = edge.start()
                if text[offset] in "{}":
                    yield Mend(offset, offset + 1, "", PLAUSIBLE, why)
                    yield Mend(offset, offset, text[offset], PLAUSIBLE + SURE, why)
                for mark in "})]" if text[offset - 1] != " " else "":
                    yield Mend(offset, offset, mark, PLAUSIBLE if text[offset] in ".([" else LIKELY, why)
                yield Mend(offset, offset, "{", LIKELY if text[offset].isalpha() else POSSIBLE, why)


def long_strings(line: Line) -> Iterator[Mend]:
    """An unclosed `\"\"\"` pairs with the next one, so the error may show far below the slip."""
    text, why = line.text, "a triple-quoted string was never closed"
    long = [
        each
        for each in tokens_between(text, 0, line.end)
        if each.kind in ("string", "quote") and each.text.endswith(TRIPLES)
    ]
    for token in [each for each in long if each.kind == "quote" or "\n" in each.text][-2:]:
        marks = token.text[-3:]
        opening = text.index(marks, token.start)
        limit = token.end - 3 if token.kind == "string" else len(text)
        if alone := text[row_start(text, opening) : row_end(text, opening)].strip() == marks:
            yield Mend(row_start(text, opening), _next_row(text, opening), "", POSSIBLE, why)
        else:
            yield Mend(opening, opening + 3, "", POSSIBLE, why)
            yield Mend(opening, opening + 3, marks[0], POSSIBLE, why)
        start = opening + 3
        for number in range(DOCSTRING_ROWS):
            end = row_end(text, start)
            indent = None if alone and number == 1 else indent_at(text, opening)
            if end > limit or start > limit or (number and _is_code(text, start, indent)):
                break
            row = text[start:end].rstrip()
            bare = row.rstrip("'\"")
            if row != bare:
                yield Mend(start + len(bare), start + len(row), marks, LIKELY, why)
            elif row:
                yield Mend(start + len(row), start + len(row), marks, PLAUSIBLE, why)
            start = _next_row(text, end)
    first = line.tokens[0]
    if short := len(first.text) - len(first.text.lstrip("'\"")):
        for mark in OTHER if short < 3 else ():
            if first.text.startswith(mark):
                yield Mend(
                    first.start,
                    first.start + short,
                    mark * 3,
                    LIKELY,
                    "a long string opens with three quotes",
                )


def _next_row(text: str, offset: int) -> int:
    end = row_end(text, offset)
    return end + 1 + text.startswith("\r\n", end)


def _is_code(text: str, start: int, indent: str | None) -> bool:
    """Whether a row is a statement beside or outside the string's own, which the string must not swallow."""
    line = line_at(text, start)
    if len(line.words) < 2 or (indent is not None and len(indent_at(text, start)) > len(indent)):
        return False
    header = line.words[0] in HEADS and ":" in line.words and (line.words[-1] == ":" or "(" in line.words)
    return (
        header
        or (not isinstance(parse_line(line), Fault) and line.words[1] in ("=", "(", ".", "[", ","))
        or line.words[0] in ("return", "import", "@")
    )


RULES = (unpaired, contents)
