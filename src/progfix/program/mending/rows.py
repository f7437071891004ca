"""Mends for what spans rows: long strings, block comments and continued statements."""

import re
from collections.abc import Iterator

from progfix.program.mending.checks import Fault, parse_line
from progfix.program.mending.mend import LIKELY, PLAUSIBLE, POSSIBLE, Mend
from progfix.program.mending.tokens import HEADS, Line, indent_at, line_at, line_between, row_end, row_start
from progfix_mutators.code.syntax import split_lines

DOCSTRING_ROWS = 60  # within which an unclosed string is looked for its end
SHORT_OPENING = re.compile(r"""(['"])\1?+(?!\1)""")
BLOCK_COMMENT = re.compile(r"/\* *(.*?) *\*/", re.DOTALL)


def long_strings(line: Line) -> Iterator[Mend]:
    """An unclosed triple quote pairs with the next one, so the error may show far below the slip."""
    text, why = line.text, "a triple-quoted string was never closed"
    long = [each for each in line_between(text, 0, line.end).tokens if each.text.endswith(("'''", '"""'))]
    for token in [each for each in long if each.kind == "quote" or "\n" in each.text][-2:]:
        marks = token.text[-3:]
        if token.end <= line.start and text.count(marks) % 2 == 0:
            continue
        opening = text.index(marks, token.start)
        start, limit = opening + 3, token.end - 3 if token.kind == "string" else len(text)
        if alone := text[row_start(text, opening) : row_end(text, opening)].strip() == marks:
            yield Mend(row_start(text, opening), line_at(text, start).end, "", POSSIBLE, why)
        else:
            yield from (Mend(opening, start, new, POSSIBLE, why) for new in ("", marks[0]))
        for number, row in enumerate(split_lines(text[start:])[:DOCSTRING_ROWS]):
            is_inside = len(indent_at(text, start)) > len(indent_at(text, opening))
            may_be_code = number > 0 and (not is_inside or (alone and number == 1))
            end = start + len(row.rstrip())
            if end > limit or (may_be_code and _is_code(line_at(text, start))):
                break
            if row.strip():
                bare = start + len(row.rstrip().rstrip("'\""))
                yield Mend(bare, end, marks, LIKELY if bare < end else PLAUSIBLE, why)
            start += len(row)
    if short := SHORT_OPENING.match(text, line.tokens[0].start):
        yield Mend(*short.span(), 3 * short[1], LIKELY, "a long string opens with three quotes")


def _is_code(line: Line) -> bool:
    """Whether a row is a statement, which a string must not swallow."""
    words = line.words
    if len(words) < 2:
        return False
    if words[0] in HEADS and ":" in words and (words[-1] == ":" or "(" in words):
        return True
    is_simple = words[1] in ("=", "(", ".", "[", ",") and not isinstance(parse_line(line), Fault)
    return is_simple or words[0] in ("return", "import", "@")


def block_comments(line: Line) -> Iterator[Mend]:
    """`/* ... */` holds either a comment, or code that was meant to run. The cases will tell."""
    text = line.text
    for found in filter(None, (BLOCK_COMMENT.match(text, each.start) for each in line.tokens)):
        start, end = found.span()
        if found[1]:
            yield Mend(start, end, found[1], PLAUSIBLE, "`/*` and `*/` mean nothing in Python")
        if not text[end : row_end(text, end)].strip():
            margin = rf"(?m)(?<=\n)[ \t]{{0,{start - row_start(text, start)}}}(?=.*\S)"
            comment = "#" + re.sub(margin, r"\g<0># ", found[0][2:-2].rstrip())
            yield Mend(
                start, end, comment, POSSIBLE if "\n" in comment else LIKELY, "a comment starts with `#`"
            )


def continuations(line: Line) -> Iterator[Mend]:
    """A row that is indented further may be the rest of the statement above it."""
    text, last = line.text, line.tokens[-1]
    breaks = [] if line.tokens[0].starts_value else [(line.start, PLAUSIBLE)]
    if not last.ends_value and last.text not in (*HEADS, ":", ";", "(", "[", "{"):
        breaks.append((line.end, LIKELY))
    for start, cost in breaks:
        end = len(text[:start].rstrip(" \t\r\n\\"))
        if end and (len(indent_at(text, start)) > len(indent_at(text, end)) or "\\" in text[end:start]):
            yield Mend(end, row_end(text, end), " \\", cost, "the statement goes on in the next line")
