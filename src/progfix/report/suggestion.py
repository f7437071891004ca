"""A diff as a suggestion in a review: some lines of one file, and what should stand in their place."""

from __future__ import annotations

from typing import NamedTuple


class Suggestion(NamedTuple):
    path: str  # as the diff names it
    first: int
    last: int
    text: str


def of_diff(diff: str) -> Suggestion | None:
    """None unless the diff has one hunk, since a comment is tied to one run of lines."""
    lines = diff.removesuffix("\n").split("\n")
    if sum(each.startswith("@@") for each in lines) != 1 or not lines[0].startswith("--- a/"):
        return None
    rows = [each.removesuffix("\r") for each in lines[3:] if not each.startswith("\\")]
    changed = [index for index, each in enumerate(rows) if each[:1] in ("+", "-")]
    start, end = changed[0], changed[-1] + 1
    if all(each.startswith("+") for each in rows[start:end]):  # it must take the place of some line
        start, end = (start - 1, end) if start else (start, end + 1)
    first = int(lines[2].split()[1].partition(",")[0].removeprefix("-")) + start
    old = [each for each in rows[start:end] if not each.startswith("+")]
    new = "".join(f"{each[1:]}\n" for each in rows[start:end] if not each.startswith("-"))
    path = lines[0].removeprefix("--- a/").removesuffix("\t")
    return Suggestion(path, first, first + len(old) - 1, new) if old else None
