"""The rows of results.jsonl. docs/researchers.md has the fields, which may be added to, never changed."""

import json
import re
import statistics
from collections.abc import Iterable, Iterator
from importlib.metadata import version
from typing import Any

from progfix.batch.bugs import PROGRAM, Bug
from progfix.core.errors import InputError
from progfix.program import diff
from progfix.report import data

Row = dict[str, Any]
VERSION = version("progfix")
STATUSES = ("repaired", "not_repaired", "already_passing", "error", "located")
TOPS = (1, 3, 5, 10)
NAMING = ("file", "error", "notes", "actual")  # the fields in which a file may be named


def new_row(record: Row) -> Row:
    """Around the object that `repair --json` prints. Until `issue`, it is about a nameless prog.py."""
    head = {"schema_version": data.SCHEMA_VERSION, "id": None, "status": None, "program": PROGRAM}
    grades = {"correct": None, "confidence": None, "fault_rank": None, "fault_lines": None, "seconds": 0.0}
    origin = {"fingerprint": None, "same_as": None, "progfix": VERSION, "retry": False}
    return head | grades | origin | {"sources": {}} | record


def error_row(message: str, retry: bool = False) -> Row:
    """With `retry`, the fault may not be the bug's, so the next run tries it again."""
    return new_row(data.error_record(message) | {"retry": retry})


def issue(row: Row, bug: Bug, fingerprint: str | None) -> Row:
    """The row for this bug, from that of any bug with the same fingerprint."""
    old, new = row["program"], bug.program
    if bug.kind == "project":
        files = {*row["sources"], *(each["file"] for each in _places(row))}
        names = {name: f"{new}/{name.removeprefix(f'{old}/')}" for name in files}
    else:
        names = {old: new}
    mention = re.compile(rf"(?<![\w./-])({'|'.join(map(re.escape, names)) or '(?!)'})(?![\w/-])")

    def renamed(text: str) -> str:
        return mention.sub(lambda match: names[match[0]], text)

    def headed(text: str) -> str:
        for name, other in names.items():
            text = ("\n" + text).replace("\n" + _header(name), "\n" + _header(other))[1:]
        return text

    own = {"id": bug.id, "program": new, "fingerprint": fingerprint, "same_as": row["same_as"] or row["id"]}
    sources = {names.get(name, name): text for name, text in row["sources"].items()}
    row = data.rewritten(row, renamed, NAMING)
    return {**data.rewritten(row, headed, ("diff", "code_diff")), **own, "sources": sources}


def _places(row: Row) -> Iterator[Row]:
    yield from (each for key in ("ranking", "progress", "faults") for each in row.get(key, []))
    for patch in filter(None, (row.get("patch"), row.get("partial"), *row.get("alternatives", []))):
        yield from patch["changes"]


def decode(line: bytes, place: str) -> Row | None:
    """None for a line that a kill cut short, or that is no row for another reason."""
    try:
        row = json.loads(line)
    except (ValueError, RecursionError):
        return None
    if not isinstance(row, dict) or type(row.get("schema_version")) is not int:
        return None
    if row["schema_version"] > data.SCHEMA_VERSION:
        raise InputError(f"{place} was written by a later progfix; upgrade, or choose another --out")
    return new_row(row) if isinstance(row.get("id"), str) and row.get("status") in STATUSES else None


def patch_of(row: Row) -> bytes | None:
    return row["patch"]["diff"].encode(errors="surrogateescape") if row.get("patch") else None


def _header(name: str) -> str:
    return diff.unified(name, b"", b"\n").decode(errors="surrogateescape").partition("\n@@")[0] + "\n"


def groups(row: Row) -> list[str]:
    """A row's kinds of mistake. Without a patch, programs are grouped by the first test that they fail."""
    if row["status"] == "not_repaired" and row.get("first_failure"):
        return [f"Not repaired; first fails {row['first_failure']['case']}"]
    return list(dict.fromkeys(each["kind"] for each in row.get("mistakes", [])))


def by_mistake(rows: Iterable[Row]) -> dict[str, list[str]]:
    """The ids under each kind, the commonest first."""
    found: dict[str, list[str]] = {}
    for kind, bug in sorted((kind, row["id"]) for row in rows for kind in row.get("groups", [])):
        found.setdefault(kind, []).append(bug)
    return dict(sorted(found.items(), key=lambda each: -len(each[1])))


def localisation(rows: Iterable[Row]) -> dict[str, float]:
    """How well the lines were ranked, for the failing bugs whose faults are known."""
    known = [(x["fault_rank"], x.get("exam")) for x in rows if x.get("fault_lines") and x.get("failing")]
    tops = {f"top_{top}": sum(rank is not None and rank <= top for rank, _ in known) for top in TOPS}
    found: dict[str, float] = {"bugs": len(known), **tops} if known else {}
    if exams := [exam for _, exam in known if exam is not None]:
        found["exam"] = round(statistics.fmean(exams), 4)
    return found
