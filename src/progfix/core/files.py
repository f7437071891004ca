"""A file of the user's: held without loss, and written only on request."""

import contextlib
import io
import os
import shutil
import stat
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from progfix.core import limits
from progfix.core.errors import InputError

ANY_WRITE = stat.S_IWUSR | stat.S_IWGRP | stat.S_IWOTH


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

    def replace(self, text: str, what: str) -> None:
        replace_all([(self, text)], what)


def replace_all(rewrites: Sequence[tuple[SourceFile, str]], what: str = "the patch") -> None:
    """Give every file its new text, or none. Each keeps its mode, attributes and, if allowed, owner."""
    for file, _ in rewrites:
        if read_bytes(file.path, limits.CASE_FILE_BYTES) != file.raw:
            raise InputError(f"{file.name} changed during the search, so {what} was not applied; run again")
        # An administrator may write to any file, but has still marked this one as not to be written.
        if not os.access(file.path, os.W_OK) or not file.path.stat().st_mode & ANY_WRITE:
            raise InputError(f"{file.name} is read-only, so {what} was not applied; no file was changed")
        # A rename would part the file from its other names, and writing in place is not atomic.
        if file.path.stat().st_nlink > 1:
            raise InputError(
                f"{file.name} has hard links, which replacing it would break, so {what} was not applied; "
                "no file was changed. Make the edit by hand"
            )
    with contextlib.ExitStack() as folders, contextlib.ExitStack() as undo:
        try:
            # All that can fill a disk is done first. After it there are only renames, which can be undone.
            drafts = []
            for file, text in rewrites:
                folder = folders.enter_context(tempfile.TemporaryDirectory(".progfix", ".", file.path.parent))
                new = _draft(file, Path(folder, "new"), file.encode(text))
                drafts.append((file, new, _draft(file, Path(folder, "old"), file.raw)))
            for file, new, old in drafts:
                undo.callback(_restore, file, new, old)
                new.replace(file.path)
        except OSError as error:
            cause = f"{file.name} could not be written ({error.strerror})"
            raise InputError(f"{cause}, so {what} was not applied; no file was changed") from None
        undo.pop_all()


def _restore(file: SourceFile, new: Path, old: Path) -> None:
    if not new.exists():
        old.replace(file.path)


def _draft(file: SourceFile, draft: Path, content: bytes) -> Path:
    draft.write_bytes(content)
    if hasattr(os, "chown"):
        with contextlib.suppress(PermissionError):
            os.chown(draft, -1, file.path.stat().st_gid)  # a member of the group may do this much
            os.chown(draft, file.path.stat().st_uid, -1)
    shutil.copystat(file.path, draft)  # access lists are among the extended attributes
    os.utime(draft)
    return draft


def read_text(path: Path, limit: int) -> str:
    """UTF-8, with any kind of line end made a newline."""
    try:
        text = io.TextIOWrapper(io.BytesIO(read_bytes(path, limit)), "utf-8-sig").read()
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise InputError(
            f"{path}:{line}: it is not UTF-8 (perhaps UTF-16 or a Windows code page); save it as UTF-8"
        ) from None
    if "\0" in text:
        raise InputError(f"{path}:1: it is not text, or it is UTF-16; save it as UTF-8")
    return text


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
