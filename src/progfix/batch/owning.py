"""The files of an output folder that a batch wrote. It replaces and deletes no others."""

from __future__ import annotations

import hashlib
import os
from collections.abc import Callable, Iterable
from pathlib import Path

from progfix.core.errors import InputError

RECORD, DRAFT = ".progfix-written", ".progfix-draft"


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
