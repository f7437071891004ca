"""Readings of a text in which a merge has left its markers: for each conflict either side, or both."""

import difflib
import heapq
import itertools
import re
from collections import Counter
from collections.abc import Iterator

from progfix.program.mending.mend import GUESS, POSSIBLE, SURE, Mend, Reading

LINES = r"(?:[^\r\n]*(?:\r\n?+|\n))*?"
REST = r"(?: [^\r\n]*)?(?:\r\n?+|\n|\Z)"  # of a marker's line
CONFLICT = re.compile(
    rf"(?<![^\r\n])<{{7}}{REST}(?P<ours>{LINES})(?:\|{{7}}{REST}(?P<base>{LINES}))?"
    rf"={{7}}{REST}(?P<theirs>{LINES})>{{7}}{REST}"
)
WORD = re.compile(r"""\w+|"[^"\r\n]*"|'[^'\r\n]*'|[=!<>]=|\s+|.""")
SOLID = re.compile(r"\w+|\S")
MOST_PLACES = 5  # at which two sides differ; each doubles the ways to blend them
MOST_READINGS = 200
ALIKE = 0.6  # two sides with this share of their words in common are versions of one piece of code
# Each of these is a guess. They lie so close that any two which pass cast doubt on each other.
BLEND, DROPPED_PART, ONE_SIDE = POSSIBLE, 0.2, POSSIBLE + 0.8
EXIT = re.compile(r"([ \t]*)(?:return|raise|break|continue)\b")


def resolutions(text: str) -> list[Reading]:
    """The likeliest first. They need not compile."""
    found = [Reading(text)]
    for conflict in reversed(list(CONFLICT.finditer(text))):  # so that no mend moves the next
        ways: dict[str, Mend] = {}
        for cost, code, why in sorted(_ways(*conflict.group("ours", "base", "theirs")), key=lambda x: x[0]):
            ways.setdefault(code, Mend(*conflict.span(), code, cost, f"resolve the conflict with {why}"))
        longer = (reading.after(way) for reading in found for way in ways.values())
        found = heapq.nsmallest(MOST_READINGS, longer, key=lambda each: each.cost)
    return [each for each in found if each.mends]


def _ways(ours: str, base: str | None, theirs: str) -> Iterator[tuple[float, str, str]]:
    yield ONE_SIDE, ours, "the upper side"
    yield ONE_SIDE, theirs, "the lower side"
    first, second = WORD.findall(ours), WORD.findall(theirs)
    matcher = difflib.SequenceMatcher(None, first, second, autojunk=False)
    likeness = difflib.SequenceMatcher(None, SOLID.findall(ours), SOLID.findall(theirs)).ratio()
    joined = SURE if base == "" else BLEND if base is None and likeness < ALIKE else GUESS
    for cost, upper, lower in ((joined, ours, theirs), (joined + SURE, theirs, ours)):
        if upper and lower and not _cuts_off(upper, lower):
            yield cost, upper + lower, "both sides"
    both = Counter(first) + Counter(second) - Counter(WORD.findall(base or ""))
    choices = []
    for kind, i, j, k, m in matcher.get_opcodes():
        one, other = "".join(first[i:j]), "".join(second[k:m])
        is_listed = "".join(first[:i]).rstrip().endswith(",") and one.strip() and other.strip()
        choices.append([one] if kind == "equal" else [one, other, *[f"{one}, {other}"] * bool(is_listed)])
    if sum(len(each) > 1 for each in choices) <= MOST_PLACES:
        for parts in itertools.product(*choices):
            # Code is more often added than taken out, so the longer part is the likelier edit.
            dropped = sum(len(x) < max(map(len, each[:2])) for x, each in zip(parts, choices, strict=True))
            code = "".join(parts)
            if base and Counter(WORD.findall(code)) == both:
                yield SURE, code, "the edits of both sides"
            elif code not in (ours, theirs):
                yield BLEND + DROPPED_PART * min(dropped, 3), code, "parts of both sides"


def _cuts_off(upper: str, lower: str) -> bool:
    """Whether the lower code could never run below the upper."""
    found = EXIT.match(upper.splitlines()[-1])
    return bool(found and lower.startswith(found[1]))
