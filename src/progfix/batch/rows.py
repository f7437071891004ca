"""The rows of results.jsonl. docs/batch.md describes the fields; they may be added to, never changed."""

from __future__ import annotations

import functools
import json
import re
from importlib.metadata import version
from typing import Any

from progfix.batch.bugs import PROGRAM, Bug
from progfix.core.errors import InputError
from progfix.program import diff
from progfix.report import data

Row = dict[str, Any]
STATUSES = ("repaired", "not_repaired", "already_passing", "error")


def new_row(record: Row) -> Row:
    """Around the object that `repair --json` prints. Until `issue`, it is about a nameless prog.py."""
    head = {"schema_version": data.SCHEMA_VERSION, "id": None, "status": None, "program": PROGRAM}
    grades = {"correct": None, "confidence": None, "fault_rank": None, "fault_lines": None, "seconds": 0.0}
    origin = {"fingerprint": None, "same_as": None, "progfix": _version(), "retry": False}
    return head | grades | origin | {"sources": {}} | record


def error_row(message: str, retry: bool = False) -> Row:
    """With `retry`, the fault may not be the bug's, so the next run tries it again."""
    return new_row(data.error_record(message) | {"retry": retry})


def issue(row: Row, bug: Bug, fingerprint: str | None) -> Row:
    """The row for this bug, from that of any bug with the same fingerprint."""
    old, new = row["program"], bug.program
    mention = re.compile(rf"(?<![\w./-]){re.escape(old)}(?![\w/-])")

    def renamed(key: str, value: Any) -> Any:
        if isinstance(value, dict):
            return {name: renamed(name, each) for name, each in value.items()}
        if isinstance(value, list | tuple):
            return [renamed(key, each) for each in value]
        if key == "diff":
            return _header(new) + value.split("\n", 2)[2] if value else value
        return mention.sub(lambda _: new, value) if key in ("file", "error", "notes") else value

    own = {"id": bug.id, "program": new, "fingerprint": fingerprint, "same_as": row["same_as"] or row["id"]}
    return {
        **renamed("", row),
        **own,
        "sources": dict.fromkeys([new], row["sources"][old]) if row["sources"] else {},
    }


def encode(row: Row) -> bytes:
    return json.dumps(row).encode() + b"\n"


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


@functools.cache
def _version() -> str:
    return version("progfix")
