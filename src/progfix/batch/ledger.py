"""The output folder: results.jsonl and the patches, kept whole through a kill at any moment."""

from __future__ import annotations

import contextlib
import itertools
import os
from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path, PurePath
from typing import BinaryIO

import filelock

from progfix.batch import feedback, rows
from progfix.batch.owning import Owned
from progfix.batch.rows import Row
from progfix.core.errors import InputError
from progfix.report.table import COLUMNS

# What each report has in it, for a folder that has no record of what was written there.
REPORTS = {
    "index.html": b'<span class="brand">progfix</span>',
    "results.csv": ",".join(COLUMNS).encode() + b"\r\n",
    "run.json": b'  "progfix": ',
}
ROW_START = b'{"schema_version": '


def patch_name(bug: str) -> str:
    return f"patches/{bug}.diff"


def page_name(bug: str) -> str:
    return f"feedback/{bug}.md"


class Ledger:
    """Rows stay on disk. In memory there are only ids, offsets and counts."""

    def __init__(self, folder: Path) -> None:
        self.path, self.owned = folder / "results.jsonl", Owned(folder)
        self.done: set[str] = set()
        self.counts: Counter[str] = Counter()  # by status, and "correct" and "wrong"
        self._offsets: dict[str, int] = {}  # of a row with each fingerprint

    @classmethod
    @contextlib.contextmanager
    def opened(cls, folder: Path, fingerprints: Mapping[str, str | None], pages: bool) -> Iterator[Ledger]:
        """Lock the folder, and keep those of its rows that are still true of the bugs, given by id."""
        if folder.exists() and not folder.is_dir():
            raise InputError(f"--out: {folder} is a file; name a folder")
        for name in (".lock", "results.jsonl"):  # these two are opened in place
            path = folder / name
            if (
                path.is_symlink()
                or path.is_dir()
                or (name == ".lock" and path.exists() and path.stat().st_size)
            ):
                raise InputError(f"--out: progfix did not write {path}; move it, or choose another --out")
        (folder / "patches").mkdir(parents=True, exist_ok=True)
        try:
            lock = filelock.FileLock(folder / ".lock").acquire(timeout=0)
        except filelock.Timeout:
            raise InputError(
                f"another batch is writing to {folder}; let it end, or choose another --out"
            ) from None
        with lock:
            ledger = cls(folder)
            ledger._resume(fingerprints, pages)
            yield ledger

    def add(self, row: Row) -> None:
        with self.path.open("ab") as file:
            self._write(file, row, rows.encode(row))

    def find(self, fingerprint: str) -> Row | None:
        if fingerprint not in self._offsets:
            return None
        with self.path.open("rb") as file:
            file.seek(self._offsets[fingerprint])
            return rows.decode(file.readline(), str(self.path))

    def __iter__(self) -> Iterator[Row]:
        return (row for _, row in self._lines() if row)

    def _lines(self) -> Iterator[tuple[bytes, Row | None]]:
        with contextlib.suppress(FileNotFoundError), self.path.open("rb") as file:
            for number, line in enumerate(file, 1):
                yield line, rows.decode(line, f"{self.path}:{number}")

    def _resume(self, fingerprints: Mapping[str, str | None], pages: bool) -> None:
        ids, foreign = set(), False
        for line, row in self._lines():
            ids |= {row["id"]} if row else set()
            start = line.strip(b"\0 \r\n")[: len(ROW_START)]  # a kill or a power cut leaves part of a row
            foreign |= not row and not ROW_START.startswith(start)
        if foreign or (ids and ids.isdisjoint(fingerprints)):
            raise InputError(f"{self.path} is not about these bugs; choose another --out, or delete it")
        if ids and not self.owned.recorded:
            self.owned.adopt(self._recognised(fingerprints.keys() - ids))
        self.owned.check(
            [*REPORTS, *map(patch_name, fingerprints), *map(page_name, fingerprints if pages else ())]
        )
        draft = self.path.with_name(".results.draft")
        outdated = set()
        with draft.open("wb") as file:
            for line, row in self._lines():
                unchanged = row and row["fingerprint"] and row["fingerprint"] == fingerprints.get(row["id"])
                if row and unchanged and not row["retry"] and row["id"] not in self.done:
                    self._write(file, row, line.rstrip() + b"\n")
                elif row and not row["retry"]:
                    outdated.add(row["id"])
            file.flush()
            os.fsync(file.fileno())  # or a power cut could replace hours of rows with an empty file
        if outdated:
            names = (f"earlier/{number}.jsonl" for number in itertools.count(1))
            name = next(name for name in names if not os.path.lexists(self.path.parent / name))
            self.owned.save(name, lambda path: self._copy(outdated, path))
        for stale in ids - self.done:
            self.owned.discard(patch_name(stale))
            self.owned.discard(page_name(stale))
        draft.replace(self.path)

    def _copy(self, ids: Collection[str], path: Path) -> None:
        """A mistyped option must not cost hours of rows."""
        with path.open("wb") as file:
            file.writelines(line.rstrip() + b"\n" for line, row in self._lines() if row and row["id"] in ids)

    def _recognised(self, rowless: Collection[str]) -> Iterator[str]:
        """The files that the rows account for. A kill may have left a patch without its row."""

        def content(name: str) -> bytes:
            path = self.path.parent / name
            inside = not PurePath(name).anchor and ".." not in PurePath(name).parts
            return path.read_bytes() if inside and path.is_file() else b""

        yield from (name for name, mark in REPORTS.items() if mark in content(name))
        yield from (name for name in map(patch_name, rowless) if content(name).startswith(b"--- a/"))
        for row in self:
            if content(name := patch_name(row["id"])) == rows.patch_of(row):
                yield name
            if (page := content(name := page_name(row["id"]))) and feedback.is_page(page, row):
                yield name

    def _write(self, file: BinaryIO, row: Row, line: bytes) -> None:
        """The patch goes first, so that a row vouches for it."""
        if patch := rows.patch_of(row):
            self.owned.write(patch_name(row["id"]), patch)
        else:
            self.owned.discard(patch_name(row["id"]))
        if row["fingerprint"]:
            self._offsets.setdefault(row["fingerprint"], file.tell())
        file.write(line)
        self.done.add(row["id"])
        self.counts[row["status"]] += 1
        if row["correct"] is not None:
            self.counts["correct" if row["correct"] else "wrong"] += 1
