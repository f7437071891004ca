"""Mends that only the whole text can judge: of indentation, and of what spans rows."""

import bisect
import re
import statistics
from collections.abc import Iterator
from itertools import pairwise

from progfix.program.mending.checks import Statement, parse_line
from progfix.program.mending.mend import GUESS, LIKELY, PLAUSIBLE, POSSIBLE, SURE, Mend, joined
from progfix.program.mending.tokens import (
    HEADS,
    Line,
    indent_at,
    line_at,
    line_between,
    newline_of,
    row_end,
    row_start,
)
from progfix_mutators.code.syntax import split_lines

USUAL_STEP = "    "
TAB_WIDTHS = ((4, SURE), (8, LIKELY), (2, PLAUSIBLE))
COLUMN_COST = 0.1  # a line is more often a little out than far out
SIBLINGS = 6  # a shifted run may end after any of its first so many statements
DEFINITIONS = ("def", "class", "async", "@")
DOCSTRING_ROWS = 60  # within which an unclosed string is looked for its end
SHORT_OPENING = re.compile(r"""(['"])\1?+(?!\1)""")
BLOCK_COMMENT = re.compile(r"/\* *(.*?) *\*/", re.DOTALL)
UNATTACHED = {"nonlocal": "global", "elif": "if"}


def of_line(line: Line) -> Iterator[Mend]:
    """For a line that does not parse."""
    return (mend for rule in (_long_strings, _block_comments, _continuations) for mend in rule(line))


def of_blocks(text: str, outline: list[Statement], fault: int) -> Iterator[Mend]:
    """For a text whose lines each parse, but do not fit together."""
    at = min(bisect.bisect_right([each.end for each in outline], fault), len(outline) - 1)
    blocks = [(a.indent, b.indent) for a, b in pairwise(outline) if a.header and a.width < b.width]
    step = statistics.mode([inner.removeprefix(outer) for outer, inner in blocks] or [USUAL_STEP])
    yield from _tabs(text, outline)
    yield from _shifts(text, outline, at, step)
    yield from _words(text, outline, at, step)
    yield from _continuations(line_at(text, outline[at].start))


def _tabs(text: str, outline: list[Statement]) -> Iterator[Mend]:
    tabbed = [each for each in outline if "\t" in each.indent]
    spaced = [each for each in outline if " " in each.indent]
    for width, cost in TAB_WIDTHS if tabbed and spaced else ():
        if len(tabbed) <= len(spaced):
            changed = [(each, each.indent.expandtabs(width)) for each in tabbed]
        else:
            changed = [(each, "\t" * round(len(each.indent.expandtabs(width)) / width)) for each in spaced]
        splices = [(each.start, each.start + len(each.indent), new) for each, new in changed]
        yield joined(text, splices, cost, "the indentation mixes tabs and spaces")


def _ancestors(outline: list[Statement], index: int) -> list[int]:
    """A statement, and each earlier one that is indented less than all between."""
    found: list[int] = []
    for each in range(index, -1, -1):
        if not found or outline[each].width < outline[found[-1]].width:
            found.append(each)
    return found


def _shifts(text: str, outline: list[Statement], at: int, step: str) -> Iterator[Mend]:
    """The slip is in this line, the one before, or at the top of a block that this line leaves."""
    above = _ancestors(outline, at - 1)
    firsts = {at: 0.0} | dict.fromkeys(above[:1], 2 * SURE)
    for first in dict.fromkeys([*firsts, *above[1:4], *(each + 1 for each in above[1:3])]):
        head = outline[first]
        levels = [outline[each].indent for each in _ancestors(outline, first - 1)] or [""]
        if first and outline[first - 1].header:
            following = [each.indent for each in outline[first + 1 : first + 2]]
            levels = [levels[0] + step, *(each for each in following if len(each) > len(levels[0]))]
        for new in (each for each in dict.fromkeys(levels) if each != head.indent):
            shift = len(new.expandtabs(4)) - head.width
            cost = LIKELY + firsts.get(first, LIKELY + SURE) + COLUMN_COST * abs(shift)
            cost += PLAUSIBLE * (len(new) % len(step) != 0)
            for stop, extra in _ends(outline, first).items():
                count = "line is" if stop == first + 1 else "lines are"
                why = f"the {count} indented {'too little' if shift > 0 else 'too far'}"
                yield joined(text, _reindent(text, head, outline[stop - 1].end, new), cost + extra, why)


def _ends(outline: list[Statement], first: int) -> dict[int, float]:
    """Where a run that moves with its first statement may stop, and how unusual that is."""
    width, later = outline[first].width, range(first + 1, len(outline))
    stop = next((each for each in later if outline[each].width < width), len(outline))
    siblings = [each for each in range(first + 1, stop) if outline[each].width == width]
    definitions = [each for each in siblings if outline[each].first in DEFINITIONS]
    ends = dict.fromkeys(siblings[:SIBLINGS], LIKELY + SURE) | dict.fromkeys([*definitions[:1], stop], LIKELY)
    return ends | {min(siblings, default=stop): SURE, first + 1: 0.0}


def _reindent(text: str, head: Statement, end: int, new: str) -> list[tuple[int, int, str]]:
    """Comments and continuation rows move too, but the rows of a string are its value."""
    strings = [each for each in line_between(text, head.start, end).tokens if "\n" in each.text]
    margins = re.compile(rf"(?<![^\r\n]){head.indent}(?=[^\r\n]*\S)").finditer(text, head.start, end)
    return [(*x.span(), new) for x in margins if not any(s.start < x.start() < s.end for s in strings)]


def _words(text: str, outline: list[Statement], at: int, step: str) -> Iterator[Mend]:
    functions = [outline[each] for each in _ancestors(outline, at)[1:] if outline[each].first == "def"]
    for start in (each.start + len(each.indent) for each in functions[:1]):
        yield Mend(start, start, "async ", LIKELY, "only an `async` function can wait")
    if new := UNATTACHED.get(old := outline[at].first):
        start = outline[at].start + len(outline[at].indent)
        yield Mend(start, start + len(old), new, POSSIBLE, f"`{old}` has nothing to refer to")
    for each in (each for each in outline[max(at - 1, 0) : at + 1] if each.header):
        end, body = len(text[: each.end].rstrip("\r\n")), f"{newline_of(text)}{each.indent}{step}pass"
        yield Mend(end, end, body, GUESS + LIKELY, "a block cannot be empty")


def _long_strings(line: Line) -> Iterator[Mend]:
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
    is_simple = words[1] in ("=", "(", ".", "[", ",") and not isinstance(parse_line(line), int)
    return is_simple or words[0] in ("return", "import", "@")


def _block_comments(line: Line) -> Iterator[Mend]:
    """`/* ... */` holds either a comment, or code that was meant to run. The cases will tell."""
    text = line.text
    for found in filter(None, (BLOCK_COMMENT.match(text, each.start) for each in line.tokens)):
        start, end = found.span()
        if found[1]:
            yield Mend(start, end, found[1], PLAUSIBLE, "`/*` and `*/` mean nothing in Python")
        if not text[end : row_end(text, end)].strip():
            margin = rf"(?m)(?<=\n)[ \t]{{0,{start - row_start(text, start)}}}(?=.*\S)"
            comment = "#" + re.sub(margin, r"\g<0># ", found[0][2:-2].rstrip())
            cost = POSSIBLE if "\n" in comment else LIKELY
            yield Mend(start, end, comment, cost, "a comment starts with `#`")


def _continuations(line: Line) -> Iterator[Mend]:
    """A row that is indented further may be the rest of the statement above it."""
    text, last = line.text, line.tokens[-1]
    breaks = [] if line.tokens[0].starts_value else [(line.start, PLAUSIBLE)]
    if not last.ends_value and last.text not in (*HEADS, ":", ";", "(", "[", "{"):
        breaks.append((line.end, LIKELY))
    for start, cost in breaks:
        end = len(text[:start].rstrip(" \t\r\n\\"))
        if end and (len(indent_at(text, start)) > len(indent_at(text, end)) or "\\" in text[end:start]):
            yield Mend(end, row_end(text, end), " \\", cost, "the statement goes on in the next line")
