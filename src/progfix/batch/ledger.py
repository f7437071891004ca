"""The output folder: results.jsonl and the patches, kept whole through a kill at any moment."""

from __future__ import annotations

import contextlib
import os
from collections import Counter
from collections.abc import Iterator, Mapping
from pathlib import Path, PurePath
from typing import BinaryIO

import filelock

from progfix.batch import rows
from progfix.batch.rows import Row
from progfix.core.errors import InputError


class Ledger:
    """Rows stay on disk. In memory there are only ids, offsets and counts."""

    def __init__(self, folder: Path) -> None:
        self.path, self._patches = folder / "results.jsonl", folder / "patches"
        self.done: set[str] = set()
        self.counts: Counter[str] = Counter()  # by status, and "correct" and "wrong"
        self._offsets: dict[str, int] = {}  # of a row with each fingerprint

    @classmethod
    @contextlib.contextmanager
    def opened(cls, folder: Path, fingerprints: Mapping[str, str | None]) -> Iterator[Ledger]:
        """Lock the folder, and keep those of its rows that are still true of the bugs, given by id."""
        if folder.exists() and not folder.is_dir():
            raise InputError(f"--out: {folder} is a file; name a folder")
        (folder / "patches").mkdir(parents=True, exist_ok=True)
        try:
            lock = filelock.FileLock(folder / ".lock").acquire(timeout=0)
        except filelock.Timeout:
            raise InputError(
                f"another batch is writing to {folder}; let it end, or choose another --out"
            ) from None
        with lock:
            ledger = cls(folder)
            ledger._resume(fingerprints)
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
        with self.path.open("rb") as file:
            for number, line in enumerate(file, 1):
                yield line, rows.decode(line, f"{self.path}:{number}")

    def _resume(self, fingerprints: Mapping[str, str | None]) -> None:
        self.path.touch()
        earlier = {row and row["id"] for line, row in self._lines() if line.strip() and line.endswith(b"\n")}
        ids = {each for each in earlier if isinstance(each, str)}
        if earlier and ids.isdisjoint(fingerprints):
            raise InputError(f"{self.path} is not about these bugs; choose another --out, or delete it")
        draft = self.path.with_name(".results.draft")
        with draft.open("wb") as file:
            for line, row in self._lines():
                unchanged = row and row["fingerprint"] and row["fingerprint"] == fingerprints.get(row["id"])
                if row and unchanged and not row["retry"] and row["id"] not in self.done:
                    self._write(file, row, line.rstrip() + b"\n")
            file.flush()
            os.fsync(file.fileno())  # or a power cut could replace hours of rows with an empty file
        for stale in ids - self.done:
            if not PurePath(stale).anchor and ".." not in PurePath(stale).parts:
                self._patch_path(stale).unlink(missing_ok=True)
                (self.path.parent / "feedback" / f"{stale}.md").unlink(missing_ok=True)
        draft.replace(self.path)

    def _write(self, file: BinaryIO, row: Row, line: bytes) -> None:
        """The patch goes first, so that a row vouches for it."""
        path, patch = self._patch_path(row["id"]), rows.patch_of(row)
        if patch is None:
            path.unlink(missing_ok=True)
        elif not path.exists() or path.read_bytes() != patch:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(patch)
        if row["fingerprint"]:
            self._offsets.setdefault(row["fingerprint"], file.tell())
        file.write(line)
        self.done.add(row["id"])
        self.counts[row["status"]] += 1
        if row["correct"] is not None:
            self.counts["correct" if row["correct"] else "wrong"] += 1

    def _patch_path(self, bug: str) -> Path:
        return self._patches / f"{bug}.diff"
