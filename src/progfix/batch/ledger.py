"""The output folder, kept whole through a kill at any moment. A batch replaces only what it wrote there."""

import contextlib
import hashlib
import itertools
import json
import os
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from pathlib import Path, PurePath
from typing import BinaryIO

import filelock

from progfix.batch import feedback, rows
from progfix.batch.rows import Row
from progfix.core.errors import InputError
from progfix.report.page import COLUMNS

# What each report has in it, for a folder that has no record of what was written there.
REPORTS = {
    "index.html": b'<span class="brand">progfix</span>',
    "results.csv": ",".join(COLUMNS).encode() + b"\r\n",
    "run.json": b'  "progfix": ',
}
ROW_START = b'{"schema_version": '
RECORD, DRAFT = ".progfix-written", ".progfix-draft"


def patch_name(bug: str) -> str:
    return f"patches/{bug}.diff"


def page_name(bug: str) -> str:
    return f"feedback/{bug}.md"


class Ledger:
    """Rows stay on disk. In memory there are only ids and counts."""

    def __init__(self, folder: Path) -> None:
        self._folder, self.path = folder, folder / "results.jsonl"
        self.done: set[str] = set()
        self.counts: Counter[str] = Counter()  # by status, and "correct" and "wrong"

    @contextlib.contextmanager
    def opened(self, fingerprints: Mapping[str, str | None], pages: bool) -> Iterator[None]:
        """Lock the folder, and keep those of its rows that are still true of the bugs, given by id."""
        folder, lock = self._folder, self._folder / ".lock"
        if folder.exists() and not folder.is_dir():
            raise InputError(f"--out: {folder} is a file; name a folder")
        for path in (lock, self.path):  # these two are opened in place
            if path.is_symlink() or path.is_dir() or (path == lock and path.exists() and path.stat().st_size):
                raise InputError(f"--out: progfix did not write {path}; move it, or choose another --out")
        (folder / "patches").mkdir(parents=True, exist_ok=True)
        try:
            held = filelock.FileLock(lock).acquire(timeout=0)
        except filelock.Timeout:
            advice = "let it end, or choose another --out"
            raise InputError(f"another batch is writing to {folder}; {advice}") from None
        with held:
            self.owned = Owned(folder)
            self._resume(fingerprints, pages)
            yield

    def add(self, row: Row) -> None:
        with self.path.open("ab") as file:
            self._write(file, row, json.dumps(row).encode() + b"\n")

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
        self.owned.check([*REPORTS, *map(patch_name, fingerprints)])
        if pages:
            self.owned.check(map(page_name, fingerprints))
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
            name = next(name for name in names if not os.path.lexists(self._folder / name))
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
            path = self._folder / name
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
        file.write(line)
        self.done.add(row["id"])
        self.counts[row["status"]] += 1
        if row["correct"] is not None:
            self.counts["correct" if row["correct"] else "wrong"] += 1


class Owned:
    """A file is ours for as long as it has the name and the bytes that we gave it."""

    def __init__(self, folder: Path) -> None:
        self._folder, self._record = folder, folder / RECORD
        self.recorded = self._record.exists()
        self._marks = set(self._record.read_bytes().split()) if self.recorded else set()

    def check(self, names: Iterable[str]) -> None:
        for name in names:
            if os.path.lexists(path := self._folder / name) and not self._owns(name):
                raise InputError(
                    f"--out: {path} would be overwritten, but progfix did not write it, or it was edited "
                    "since; move it, or choose another --out"
                )

    def adopt(self, names: Iterable[str]) -> None:
        """Take these for ours as they are."""
        self._note([_mark(name, self._folder / name) for name in names])

    def write(self, name: str, content: bytes) -> None:
        path = self._folder / name
        if not (path.is_file() and path.read_bytes() == content):
            self.save(name, lambda draft: draft.write_bytes(content))

    def save(self, name: str, writer: Callable[[Path], object]) -> None:
        """The record goes first, so that after a kill at any moment the file is still known."""
        self.check([name])
        path, draft = self._folder / name, self._folder / DRAFT
        draft.unlink(missing_ok=True)
        writer(draft)
        self._note([_mark(name, draft)])
        path.parent.mkdir(parents=True, exist_ok=True)
        draft.replace(path)

    def discard(self, name: str) -> None:
        if self._owns(name):
            (self._folder / name).unlink()

    def _owns(self, name: str) -> bool:
        path = self._folder / name
        return path.is_file() and not path.is_symlink() and _mark(name, path) in self._marks

    def _note(self, marks: list[bytes]) -> None:
        with self._record.open("ab") as file:
            file.write(b"".join(b"\n" + mark for mark in marks if mark not in self._marks))
        self._marks.update(marks)


def _mark(name: str, path: Path) -> bytes:
    with path.open("rb") as file:
        return hashlib.file_digest(file, lambda: hashlib.sha256(os.fsencode(name))).hexdigest().encode()
