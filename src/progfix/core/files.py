"""A file of the user's: held without loss, and written only on request."""

from __future__ import annotations

import contextlib
import os
import shutil
import tempfile
from dataclasses import dataclass
from pathlib import Path

from progfix.core import limits
from progfix.core.errors import InputError


@dataclass(frozen=True)
class SourceFile:
    name: str  # relative to the current folder, with links resolved, as a diff must name it
    path: Path
    text: str  # with its own line ends
    encoding: str
    raw: bytes

    def encode(self, text: str) -> bytes:
        return text.encode(self.encoding)

    def can_hold(self, text: str) -> bool:
        try:
            self.encode(text)
        except UnicodeEncodeError:
            return False
        return True

    def check_unchanged(self) -> None:
        if read_bytes(self.path, limits.PROGRAM_BYTES) != self.raw:
            raise InputError(
                f"{self.name} changed during the search, so the patch was not applied; run again"
            )

    def replace(self, text: str) -> None:
        """Write atomically, keeping the mode and, where that is allowed, the owner."""
        if not os.access(self.path, os.W_OK):
            raise InputError(f"{self.name} is read-only, so the patch was not applied")
        try:
            with tempfile.TemporaryDirectory(dir=self.path.parent, prefix=".progfix-") as folder:
                draft = Path(folder, self.path.name)
                draft.write_bytes(self.encode(text))
                _take_over(self.path, draft)
                draft.replace(self.path)
        except OSError as error:
            raise InputError(f"{self.name}: the patch could not be written: {error.strerror}") from None


def _take_over(original: Path, draft: Path) -> None:
    if hasattr(os, "chown"):
        with contextlib.suppress(PermissionError):
            os.chown(draft, original.stat().st_uid, original.stat().st_gid)
    shutil.copymode(original, draft)


def read_bytes(path: Path, limit: int) -> bytes:
    try:
        with path.open("rb") as file:
            too_big = os.fstat(file.fileno()).st_size > limit
            raw = b"" if too_big else file.read(limit + 1)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    if too_big or len(raw) > limit:
        raise InputError(f"{path} is larger than the limit of {limit >> 20} MB")
    return raw
