"""A batch's rows as a CSV file that a spreadsheet opens safely."""

from __future__ import annotations

import csv
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from progfix.report.text import printable

COLUMNS = (
    *("id", "status", "correct", "confidence", "seconds", "cases", "failing", "fault_rank"),
    *("families", "changes", "stopped", "same_as", "error", "mistakes", "exam"),
)
CELL_CHARACTERS = 2000
# Some locales split cells at semicolons or tabs, so a formula may start after those too.
_FORMULA = re.compile(r"(?:^|(?<=[;\t\n]))(?=[\s\"]*[=+\-@\uff1d\uff0b\uff0d\uff20])")


def save_table(path: Path, rows: Iterable[Mapping[str, Any]]) -> None:
    with path.open("w", encoding="utf-8-sig", newline="") as file:  # Excel needs the mark to see UTF-8
        writer = csv.writer(file)
        writer.writerow(COLUMNS)
        for row in rows:
            changes = row["patch"]["changes"] if row.get("patch") else []
            cells = {
                **row,
                "mistakes": " | ".join(row.get("groups", [])),
                "families": " ".join(dict.fromkeys(each["family"] for each in changes)),
                "changes": " | ".join(f"line {each['line']}: {each['description']}" for each in changes),
            }
            writer.writerow(_cell(cells.get(column)) for column in COLUMNS)


def _cell(value: object) -> object:
    if isinstance(value, bool):
        return str(value).lower()
    return _FORMULA.sub("'", printable(value[:CELL_CHARACTERS])) if isinstance(value, str) else value
