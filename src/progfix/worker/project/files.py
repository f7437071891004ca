"""Put back the files that a fork of a paused test has changed: those it has open, and those it has made."""

from __future__ import annotations

import contextlib
import os
import stat
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from .. import mirror

DESCRIPTORS = "/proc/self/fd"
SAVED_BYTES, SAVED_PATHS = 4 << 20, 300  # putting more back would cost what the fork saves
PLAIN_KINDS = (stat.S_IFREG, stat.S_IFCHR, stat.S_IFDIR)


class CannotSave(Exception):
    """The files are too many or too large."""


class OpenFile(NamedTuple):
    offset: int
    links: int
    contents: bytes | None  # None if it is open only for reading


class SavedFiles:
    def __init__(self, written: Collection[str], shared: str) -> None:
        """`written` are the paths that the test has changed so far. The file `shared` is left alone."""
        self._roots = [
            path for path in written if not any(path.startswith(each + os.sep) for each in written)
        ]
        self._room = SAVED_BYTES
        self._paths: dict[str, bytes | None] = {}  # None for a folder or a link
        for path in self._walk():
            if len(self._paths) == SAVED_PATHS:
                raise CannotSave
            self._paths[path] = self._read(path) if stat.S_ISREG(os.lstat(path).st_mode) else None
        self._open = {
            fd: self._save(fd, about)
            for fd, about in _descriptors().items()
            if stat.S_ISREG(about.st_mode) and os.readlink(f"{DESCRIPTORS}/{fd}") != shared
        }

    def put_back(self, written: Iterable[str]) -> bool:
        """`written` are the paths that the fork changed. False if something could not be undone."""
        for path in [path for path in self._walk() if path not in self._paths]:
            mirror.remove(path)
        for path, contents in self._paths.items():
            if not os.path.lexists(path):
                return False
            if contents is not None and Path(path).read_bytes() != contents:
                Path(path).write_bytes(contents)
        for fd, (offset, links, contents) in self._open.items():
            if os.fstat(fd).st_nlink != links:
                return False
            if contents is not None and Path(DESCRIPTORS, str(fd)).read_bytes() != contents:
                Path(DESCRIPTORS, str(fd)).write_bytes(contents)
            os.lseek(fd, offset, os.SEEK_SET)
        return all(any(mirror.beneath(path, root) for root in self._roots) for path in written)

    def _walk(self) -> Iterator[str]:
        for root in filter(os.path.lexists, self._roots):
            yield root
            for folder, folders, files in os.walk(root):
                yield from (os.path.join(folder, name) for name in (*folders, *files))

    def _save(self, fd: int, about: os.stat_result) -> OpenFile:
        import fcntl

        is_written = fcntl.fcntl(fd, fcntl.F_GETFL) & os.O_ACCMODE != os.O_RDONLY
        contents = self._read(f"{DESCRIPTORS}/{fd}") if is_written else None
        return OpenFile(os.lseek(fd, 0, os.SEEK_CUR), about.st_nlink, contents)

    def _read(self, path: str) -> bytes:
        self._room -= os.stat(path).st_size
        if self._room < 0:
            raise CannotSave
        return Path(path).read_bytes()


def unforkable() -> set[tuple[int, int]]:
    """The open descriptors that a fork cannot have to itself: sockets, pipes and locked files."""
    return {
        (fd, about.st_ino)
        for fd, about in _descriptors().items()
        if stat.S_IFMT(about.st_mode) not in PLAIN_KINDS
        or (stat.S_ISREG(about.st_mode) and b"\nlock:" in Path(f"{DESCRIPTORS}info", str(fd)).read_bytes())
    }


def _descriptors() -> dict[int, os.stat_result]:
    found = {}
    for fd in map(int, os.listdir(DESCRIPTORS)):
        with contextlib.suppress(OSError):  # the listing's own
            found[fd] = os.fstat(fd)
    return found
