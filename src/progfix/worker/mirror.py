"""A stand-in for the user's folder, in which code under test may write."""

from __future__ import annotations

import contextlib
import itertools
import os
import stat

ENTRIES_SHOWN = 5000  # of one folder; keeps start-up quick in a crowded one
COPY_BYTES = 2 << 20  # larger files are linked, and copied only when written to
NEVER_COPIED = {".git", ".hg", ".tox", ".nox", "node_modules", "site-packages"}
CACHES = {"__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache", ".hypothesis"}


def remove(path: str) -> None:
    """Delete a path of ours, whatever modes were left on it. Links are not followed."""
    with contextlib.suppress(OSError):
        if stat.S_ISDIR(os.lstat(path).st_mode):
            empty(path)
            os.rmdir(path)
        else:
            os.unlink(path)


def empty(folder: str) -> None:
    os.makedirs(folder, exist_ok=True)
    os.chmod(folder, 0o700)
    for name in os.listdir(folder):
        remove(os.path.join(folder, name))


def beneath(path: str, folder: str) -> bool:
    return path == folder or path.startswith(folder.rstrip(os.sep) + os.sep)


class Mirror:
    """Entries are links to the user's files, or copies of them if `copy` is set.

    A link becomes a copy just before it is written to, so that the original is never touched.
    """

    def __init__(self, origin: str, path: str, copy: bool) -> None:
        self.origin, self.path, self._copy = origin, path, copy

    def lay_out(self) -> None:
        empty(self.path)
        self._fill(self.origin, self.path, self._copy)
        os.chdir(self.path)

    def own(self, path: str, contents: bool) -> None:
        """Replace the links on the way to path, and path itself if its contents will change."""
        parts = os.path.relpath(path, self.path).split(os.sep)
        for depth in range(1, len(parts) + contents):
            ours, theirs = (os.path.join(top, *parts[:depth]) for top in (self.path, self.origin))
            if os.path.islink(ours) and os.readlink(ours) == theirs:
                os.unlink(ours)
                self._duplicate(theirs, ours, deep=False)

    def restore(self, path: str) -> None:
        """Undo whatever was done to one path of the mirror."""
        if path == self.path:
            self.lay_out()
            return
        remove(path)
        theirs = os.path.join(self.origin, os.path.relpath(path, self.path))
        if os.path.lexists(theirs):
            os.makedirs(os.path.dirname(path), exist_ok=True)
            self._show(theirs, path, self._copy)

    def _fill(self, theirs: str, ours: str, deep: bool) -> None:
        with contextlib.suppress(OSError), os.scandir(theirs) as entries:
            for entry in itertools.islice(entries, None if deep else ENTRIES_SHOWN):
                if entry.name not in CACHES:
                    self._show(entry.path, os.path.join(ours, entry.name), deep)

    def _show(self, theirs: str, ours: str, deep: bool) -> None:
        with contextlib.suppress(OSError):  # what cannot be read is as unreadable in the original
            if deep and self._worth_copying(theirs):
                self._duplicate(theirs, ours, deep)
            else:
                os.symlink(theirs, ours)

    def _worth_copying(self, theirs: str) -> bool:
        info = os.lstat(theirs)
        if not stat.S_ISDIR(info.st_mode):
            return stat.S_ISREG(info.st_mode) and info.st_size <= COPY_BYTES
        environment = any(os.path.exists(os.path.join(theirs, mark)) for mark in ("pyvenv.cfg", "conda-meta"))
        return not (environment or os.path.basename(theirs) in NEVER_COPIED or beneath(self.path, theirs))

    def _duplicate(self, theirs: str, ours: str, deep: bool) -> None:
        import shutil

        if os.path.isdir(theirs):
            os.mkdir(ours)
            self._fill(theirs, ours, deep)
        elif os.path.isfile(theirs):
            shutil.copy2(theirs, ours)
