"""The reports on rows: an HTML file that needs no network, and a CSV file that a spreadsheet opens safely.

assets/page.js draws the page from the data written here.
"""

import ast
import base64
import contextlib
import csv
import hashlib
import html
import itertools
import json
import re
from collections.abc import Iterable, Iterator
from importlib import resources
from pathlib import Path
from string import Template
from typing import Any

from progfix.core.results import RepairResult
from progfix.report.data import Json, repair_record, rewritten
from progfix.report.text import printable, shortened
from progfix.worker.layout import split_lines
from progfix_mutators.code import syntax

SCRIPTS = ("dom.js", "charts.js", "detail.js", "page.js")
# These keep the page small however large the programs are.
WHOLE_FILE_LINES, EXCERPTS, CONTEXT_LINES, FILES = 150, 20, 3, 5
LINE_CHARACTERS, TEXT_CHARACTERS, ALTERNATIVES, CURVE_POINTS = 400, 20_000, 3, 300
HEAD_LINES = 8
COLLECTIONS = (ast.List, ast.Tuple, ast.Set, ast.Dict)
SUSPECTS = 3  # lines that a reader is sent to
COPIED = (
    *("id", "status", "correct", "confidence", "seconds", "cases", "failing", "fault_rank", "fault_lines"),
    *("same_as", "error", "first_failure", "evidence", "question", "stopped", "candidates", "notes"),
    *("hidden_failure", "groups", "mistakes", "explanation", "exam"),
)
COLUMNS = (
    *("id", "status", "correct", "confidence", "seconds", "cases", "failing", "fault_rank"),
    *("families", "changes", "stopped", "same_as", "error", "mistakes", "exam"),
)
CELL_CHARACTERS = 2000
# Some locales split cells at semicolons or tabs, so a formula may start after those too.
_FORMULA = re.compile(r"(?:^|(?<=[;\t\n]))(?=[\s\"]*[=+\-@\uff1d\uff0b\uff0d\uff20])")


def save_repair(path: Path, name: str, result: RepairResult) -> None:
    name = Path(name).resolve().name if Path(name).name in ("", "..") else name  # as in `progfix repair .`
    save_batch(path, name, [{**repair_record(result), "id": name, "sources": result.sources}])


def save_batch(path: Path, name: str, rows: Iterable[Json], bugs: int = 0, left: Iterable[str] = ()) -> None:
    """Rows are written as they are read. There are fewer than `bugs` if the batch is unfinished."""
    left_out = ", ".join(left)
    style, script = _asset("page.css"), "\n".join(map(_asset, SCRIPTS))
    fields = {
        "title": html.escape(printable(name)),
        "bugs": bugs or "",
        "left_out": html.escape(printable(f"Left out: {left_out}")) if left_out else "",
        "style": style,
        "script": script,
        "policy": f"default-src 'none'; style-src {_allowed(style)}; script-src {_allowed(script)}",
    }
    before, after = (Template(part).substitute(fields) for part in _asset("page.html").split("$rows"))
    with path.open("w", encoding="utf-8", newline="") as file:
        file.write(before)
        for index, row in enumerate(rows):
            # Characters that would hide or reorder code are spelt out.
            entry = rewritten(_entry(row), lambda text: printable(shortened(text, TEXT_CHARACTERS)))
            # With no "<" in it, no text of the user's can end the element that holds it.
            text = json.dumps(entry, separators=(",", ":")).replace("<", "\\u003c")
            file.write(f"{',' * bool(index)}\n{text}")
        file.write(after)


def _entry(row: Json) -> Json:
    return {key: row[key] for key in COPIED if row.get(key) is not None} | {
        "patch": _patch(row.get("patch")),
        "partial": _patch(row.get("partial")),
        "alternatives": [_patch(each) for each in row.get("alternatives", [])[:ALTERNATIVES]],
        "before": _curve(row.get("progress", [])),
        "after": _curve(row["patch"]["progress"] if row.get("patch") else []),
        "names": _names(row),
        "listings": _listings(row),
        "suspects": [[each["file"], each["line"]] for each in suspects(row)[:SUSPECTS]],
    }


def _names(row: Json) -> list[str]:
    """Where a student's name may stand but in the id: their file's name, and the comments that head it."""
    program = row.get("program", "")
    head = split_lines(row.get("sources", {}).get(program, ""))[:HEAD_LINES]
    heading = itertools.takewhile(lambda line: not line.startswith(("def ", "class ")), head)
    return [program, *(shortened(line, LINE_CHARACTERS) for line in heading)]


def _patch(patch: Json | None) -> Json | None:
    if not patch:
        return None
    diff = patch.get("code_diff", patch["diff"])
    return {"diff": diff, "changes": patch["changes"], "doubts": patch["doubts"]}


def suspects(row: Json) -> list[Json]:
    """The ranking less lines of plain data, such as a table that came with an exercise.

    Every failing case runs those, so they rank high, but nobody learns anything from being sent there.
    """
    ranking, changed = row.get("ranking", []), {(each["file"], each["line"]) for each in changes_of(row)}
    data = {
        (file, lines[0])
        for file, text in row.get("sources", {}).items()
        for lines in _tables(text)
        if changed.isdisjoint((file, line) for line in lines)
    }
    return [each for each in ranking if (each["file"], each["line"]) not in data] or list(ranking)


def changes_of(row: Json) -> list[Json]:
    return row["patch"]["changes"] if row.get("patch") else []


def _tables(text: str) -> Iterator[range]:
    with contextlib.suppress(SyntaxError, ValueError):
        for node in syntax.parse(text).body:
            if isinstance(node, ast.Assign) and isinstance(node.value, COLLECTIONS):
                if not any(isinstance(each, ast.Name) for each in ast.walk(node.value)):
                    yield range(node.lineno, (node.end_lineno or 0) + 1)


def _curve(points: list[Json]) -> list[list[Any]]:
    step = len(points) // CURVE_POINTS + 1
    kept = [each for index, each in enumerate(points) if each["dip"] or index % step == 0]
    return [[each["file"], each["line"], round(each["value"], 3), each["dip"]] for each in kept]


def _listings(row: Json) -> list[Json]:
    """Short files whole, long ones in excerpts. A line is [number, text, score, reason]."""
    sources, ranking = row.get("sources", {}), suspects(row)
    notable = [*changes_of(row), *ranking[:EXCERPTS]]
    listings = []
    for file in list(dict.fromkeys(each["file"] for each in notable) or sources)[:FILES]:
        lines = split_lines(sources.get(file, ""))
        faults = row.get("faults") or [{"file": file, "line": line} for line in row.get("fault_lines") or []]
        faulty = [each["line"] for each in faults if each["file"] == file]
        centres = [each["line"] for each in notable if each["file"] == file] + faulty
        near = {line + step for line in centres for step in range(-CONTEXT_LINES, CONTEXT_LINES + 1)}
        if len(lines) <= WHOLE_FILE_LINES or not near:
            near = set(range(1, WHOLE_FILE_LINES + 1))
        scores = {x["line"]: [round(x["score"], 3), x["reason"]] for x in ranking if x["file"] == file}
        shown = [
            [number, shortened(lines[number - 1].rstrip("\r\n"), LINE_CHARACTERS), *scores.get(number, [])]
            for number in sorted(near)
            if 0 < number <= len(lines)
        ]
        listings.append({"file": file, "length": len(lines), "lines": shown, "faulty": faulty})
    return listings


def _asset(name: str) -> str:
    return (resources.files("progfix.report") / "assets" / name).read_text(encoding="utf-8")


def _allowed(text: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"


def save_table(path: Path, rows: Iterable[Json]) -> None:
    with path.open("w", encoding="utf-8-sig", newline="") as file:  # Excel needs the mark to see UTF-8
        writer = csv.writer(file)
        writer.writerow(COLUMNS)
        for row in rows:
            changes = changes_of(row)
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
