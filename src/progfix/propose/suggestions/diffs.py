"""Unified diffs as people and language models write them.

Their counts and line numbers are often wrong, which `git apply` and the diff libraries refuse.
Here a hunk is placed by its text, and the number only chooses between equal places.
"""

import re
from typing import NamedTuple

from progfix.program.mending.tokens import newline_of
from progfix.worker.layout import split_lines

OPENINGS = ("diff ", "--- ", "Index: ", "From ")
NO_FILE = "/dev/null"
FUZZ = 2  # context lines that may be ignored at each end of a hunk, as in patch(1)
_HUNK = re.compile(r"@@(?: -(\d{1,9}))?")


class Hunk(NamedTuple):
    near: int
    lines: list[tuple[str, str]]  # a sign, and the text without its line end


class Header(NamedTuple):
    """A file's paths before and after, each empty if the diff does not give it."""

    old: str = ""
    new: str = ""


def is_diff(text: str) -> bool:
    return any(sign != " " for hunks in read(text).values() for hunk in hunks for sign, _ in hunk.lines)


def read(text: str) -> dict[Header, list[Hunk]]:
    found: dict[Header, list[Hunk]] = {}
    rows = [each.rstrip("\r\n") for each in split_lines(text)]
    path, hunk = Header(), None
    for row, following in zip(rows, [*rows[1:], ""], strict=False):
        if (row.startswith("--- ") and following.startswith("+++ ")) or row == "-- ":  # or a mail's signature
            path, hunk = Header(_path(row)), None
        elif row.startswith("+++ ") and hunk is None:
            path = path._replace(new=_path(row))
        elif head := _HUNK.match(row):
            found.setdefault(path, []).append(hunk := Hunk(int(head[1] or 1), []))
        elif hunk is not None and row[:1] in " +-":
            hunk.lines.append((row[:1] or " ", row[1:]))
        elif not row.startswith("\\"):
            hunk = None
    return found


def _path(row: str) -> str:
    return row[4:].partition("\t")[0].strip().strip('"').replace("\\", "/")


def applied(text: str, hunks: list[Hunk]) -> str | None:
    """None if a hunk has no place in the text."""
    newline = newline_of(text)
    rows, shift = split_lines(text), 0
    for hunk in hunks:
        placed = _place([each.strip() for each in rows], hunk, shift)
        if placed is None:
            return None
        at, lines = placed
        for sign, line in lines:
            if sign == "+":
                if at and not rows[at - 1].endswith(("\r", "\n")):
                    rows[at - 1] += newline
                rows.insert(at, line + newline)
            elif sign == "-":
                del rows[at]
            at += sign != "-"
            shift += (sign == "+") - (sign == "-")
    return "".join(rows)


def _place(rows: list[str], hunk: Hunk, shift: int) -> tuple[int, list[tuple[str, str]]] | None:
    lines = list(hunk.lines)
    while lines and lines[-1] == (" ", ""):
        lines.pop()
    for _ in range(FUZZ + 1):
        old = [line.strip() for sign, line in lines if sign != "+"]
        if not old:
            return (min(hunk.near + shift, len(rows)), lines) if lines == hunk.lines else None
        places = [at for at, row in enumerate(rows) if row == old[0] and rows[at : at + len(old)] == old]
        if places:
            return min(places, key=lambda at: abs(at + 1 - hunk.near - shift)), lines
        lines = lines[lines[0][0] == " " : len(lines) - (lines[-1][0] == " ")]
    return None
