"""The findings as SARIF 2.1.0, which code scanning services and editors read."""

import difflib
import io
import os
from collections.abc import Iterator
from importlib.metadata import version
from pathlib import Path
from urllib.parse import quote

from progfix.core.results import Patch, RepairResult
from progfix.report import text
from progfix.report.data import Json

SCHEMA = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
BASE = "SRCROOT"
RULES = {
    "patch": "A small edit makes the failing cases pass.",
    "suspect": "The failing cases point to this line.",
}
SUSPECTS = 3  # each becomes an alert, and those further down are seldom the fault


def log(result: RepairResult, folder: Path) -> Json:
    """`folder` is where the result names its files from."""
    places = _Places(folder.resolve())
    rules = [{"id": name, "shortDescription": {"text": about}} for name, about in RULES.items()]
    run = {
        "tool": {"driver": {"name": "progfix", "version": version("progfix"), "rules": rules}},
        "originalUriBaseIds": {BASE: {"uri": places.top.as_uri().removesuffix("/") + "/"}},
        "columnKind": "unicodeCodePoints",
        "invocations": [{"executionSuccessful": result.stopped != "interrupted"}],
        "results": [_patched(result, result.patch, places)] if result.patch else _suspects(result, places),
    }
    return {"$schema": SCHEMA, "version": "2.1.0", "runs": [run]}


class _Places:
    """Names files from the top of the repository, as code scanning expects."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self.top = next((each for each in (folder, *folder.parents) if (each / ".git").exists()), folder)

    def file(self, name: str) -> Json:
        path = Path(os.path.normpath(self._folder / name))
        if not path.is_relative_to(self.top):
            return {"uri": path.as_uri()}
        return {"uri": quote(os.fsencode(path.relative_to(self.top).as_posix())), "uriBaseId": BASE}

    def line(self, name: str, line: int) -> Json:
        return {"physicalLocation": {"artifactLocation": self.file(name), "region": {"startLine": line}}}


def _patched(result: RepairResult, patch: Patch, places: _Places) -> Json:
    edits = [str(each) for each in patch.changes]
    doubts = [f"Doubt: {doubt}" for doubt in patch.doubts]
    changes = [
        {"artifactLocation": places.file(file.name), "replacements": list(_replacements(file.text, new))}
        for file, new in patch._rewrites
    ]
    first, *others = dict.fromkeys((each.file, each.line) for each in patch.changes)
    return {
        "ruleId": "patch",
        "level": "error",
        "message": _message(*edits, f"Confidence: {result.confidence}.", *doubts, *text.failure(result)),
        "locations": [places.line(*first)],
        "relatedLocations": [places.line(*each) for each in others],
        "fixes": [{"description": _message(*edits), "artifactChanges": changes}],
    }


def _suspects(result: RepairResult, places: _Places) -> list[Json]:
    return [
        {
            "ruleId": "suspect",
            "level": "warning" if place == 1 else "note",
            "rank": round(100 * each.score, 1),
            "message": _message(f"Suspect {place}: {each.reason or RULES['suspect']}", *text.failure(result)),
            "locations": [places.line(each.file, each.line)],
        }
        for place, each in enumerate(result.ranking[:SUSPECTS], 1)
    ]


def _message(*lines: str) -> Json:
    """SARIF reads braces as placeholders, and `[text](target)` as a link."""
    plain = text.printable("\n".join(lines)).replace("{", "{{").replace("}", "}}")
    if "](" in plain:
        plain = plain.replace("\\", "\\\\").replace("[", "\\[").replace("]", "\\]")
    return {"text": plain}


def _replacements(old: str, new: str) -> Iterator[Json]:
    before, after = (io.StringIO(each, newline="\n").readlines() for each in (old, new))

    def start_of(index: int) -> tuple[int, int]:
        if index == len(before) and before and not before[-1].endswith("\n"):
            return index, len(before[-1]) + 1
        return index + 1, 1

    for kind, first, last, start, end in difflib.SequenceMatcher(None, before, after).get_opcodes():
        if kind != "equal":
            keys = ("startLine", "startColumn", "endLine", "endColumn")
            region = dict(zip(keys, (*start_of(first), *start_of(last)), strict=True))
            yield {"deletedRegion": region, "insertedContent": {"text": "".join(after[start:end])}}
