"""Mends for a text whose lines each parse, but do not fit together."""

import bisect
from collections import Counter
from collections.abc import Iterator
from itertools import pairwise

from progfix.program.mending.checks import Fault, Statement
from progfix.program.mending.mend import GUESS, LIKELY, PLAUSIBLE, POSSIBLE, SURE, Mend, Splice, joined
from progfix.program.mending.rows import continuations
from progfix.program.mending.tokens import line_at, line_between, newline_of, row_end

USUAL_STEP = "    "
TAB_WIDTHS = ((4, SURE), (8, LIKELY), (2, PLAUSIBLE))
COLUMN_COST = 0.1  # a line is more often a little out than far out
SIBLINGS = 6  # a shifted run may end after any of its first so many statements
DEFINITIONS = ("def", "class", "async", "@")
UNATTACHED = {"nonlocal": "global", "elif": "if"}


def mends(text: str, outline: list[Statement], fault: Fault) -> Iterator[Mend]:
    if outline:
        at = min(bisect.bisect_right([each.end for each in outline], fault.offset), len(outline) - 1)
        yield from _tabs(text, outline)
        yield from _shifts(text, outline, at)
        yield from _words(text, outline, at)
        yield from continuations(line_at(text, outline[at].start))


def _width(indent: str) -> int:
    return len(indent.expandtabs(len(USUAL_STEP)))


def _step(outline: list[Statement]) -> str:
    """What the file adds for a block."""
    steps = Counter(
        below.indent.removeprefix(above.indent)
        for above, below in pairwise(outline)
        if above.header and below.indent != above.indent and below.indent.startswith(above.indent)
    )
    return max(steps, key=lambda each: (steps[each], each == USUAL_STEP), default=USUAL_STEP)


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
    found = [index]
    for each in range(index - 1, -1, -1):
        if _width(outline[each].indent) < _width(outline[found[-1]].indent):
            found.append(each)
    return found


def _shifts(text: str, outline: list[Statement], at: int) -> Iterator[Mend]:
    step = _step(outline)
    above = _ancestors(outline, at - 1) if at else []
    # The slip is in this line, the one before, or at the top of a block that this line leaves.
    firsts = {at: 0.0} | dict.fromkeys(above[:1], 2 * SURE)
    for each in [*above[1:4], *(each + 1 for each in above[1:3])]:
        firsts.setdefault(each, LIKELY + SURE)
    for first, surcharge in firsts.items():
        old = outline[first].indent
        for new in _levels(outline, first, step):
            cost = LIKELY + surcharge + COLUMN_COST * abs(_width(new) - _width(old))
            cost += PLAUSIBLE * (_width(new) % _width(step) != 0)
            for stop, extra in _ends(outline, first) if new != old else ():
                count = "line is" if stop == first + 1 else "lines are"
                way = "too little" if _width(new) > _width(old) else "too far"
                splices = list(_reindent(text, outline[first].start, outline[stop - 1].end, old, new))
                if splices:
                    yield joined(text, splices, cost + extra, f"the {count} indented {way}")


def _levels(outline: list[Statement], index: int, step: str) -> list[str]:
    """The indentations that a statement could have, given those before it."""
    if index == 0:
        return [""]
    previous = outline[index - 1]
    if not previous.header:
        return [outline[each].indent for each in _ancestors(outline, index - 1)]
    following = [each.indent for each in outline[index + 1 : index + 2]]
    deeper = [each for each in following if _width(each) > _width(previous.indent)]
    return list(dict.fromkeys([previous.indent + step, *deeper]))


def _ends(outline: list[Statement], first: int) -> list[tuple[int, float]]:
    """Where a run that moves with its first statement may stop, and how unusual that is."""
    width = _width(outline[first].indent)
    siblings, stop = [], first + 1
    while stop < len(outline) and _width(outline[stop].indent) >= width:
        siblings += [stop] * (_width(outline[stop].indent) == width)
        stop += 1
    ends = dict.fromkeys(siblings[:SIBLINGS], LIKELY + SURE)
    definitions = [each for each in siblings if outline[each].first in DEFINITIONS]
    ends |= dict.fromkeys([*definitions[:1], stop], LIKELY)
    ends[(*siblings, stop)[0]] = SURE
    ends[first + 1] = 0.0
    return list(ends.items())


def _reindent(text: str, start: int, end: int, old: str, new: str) -> Iterator[Splice]:
    """Comments and continuation rows move too, but the rows of a string are its value."""
    strings = [each for each in line_between(text, start, end).tokens if "\n" in each.text]
    while start < end:
        stop = row_end(text, start)
        if text[start:stop].strip() and text.startswith(old, start):
            if not any(each.start < start < each.end for each in strings):
                yield start, start + len(old), new
        start = stop + 1


def _words(text: str, outline: list[Statement], at: int) -> Iterator[Mend]:
    here, newline = outline[at], newline_of(text)
    functions = [outline[each] for each in _ancestors(outline, at)[1:] if outline[each].first == "def"]
    for start in (each.start + len(each.indent) for each in functions[:1]):
        yield Mend(start, start, "async ", LIKELY, "only an `async` function can wait")
    if new := UNATTACHED.get(old := here.first):
        start = here.start + len(here.indent)
        yield Mend(start, start + len(old), new, POSSIBLE, f"`{old}` has nothing to refer to")
    for each in outline[max(at - 1, 0) : at + 1]:
        if each.header:
            ending = "" if text[each.end - 1] in "\r\n" else newline
            body = f"{ending}{each.indent}{_step(outline)}pass{newline}"
            yield Mend(each.end, each.end, body, GUESS + LIKELY, "a block cannot be empty")
