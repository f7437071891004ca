"""A stand-in for the user's folder, in which code under test may write."""

from __future__ import annotations

import contextlib
import itertools
import os
import stat

ENTRIES_SHOWN = 5000  # of one folder; keeps start-up quick in a crowded one
COPY_BYTES = 2 << 20  # larger files are linked, and copied only when written to
SHARED_BYTES = 16 << 20  # of all the files that are copied for another program to write to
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
    if os.path.islink(folder) or os.path.isfile(folder):
        os.unlink(folder)
    os.makedirs(folder, exist_ok=True)
    os.chmod(folder, stat.S_IRWXU)
    for name in os.listdir(folder):
        remove(os.path.join(folder, name))


def beneath(path: str, folder: str) -> bool:
    return path == folder or path.startswith(folder.rstrip(os.sep) + os.sep)


def _entries(folder: str) -> list[str]:
    try:
        return [os.path.join(folder, name) for name in os.listdir(folder)]
    except OSError:
        return []


class Mirror:
    """Entries are links to the user's files, or copies of them if `copy` is set.

    A link becomes a copy just before it is written to, so that the original is never touched.
    `path` stands for `origin`. A mirror of links has the folders above it too, up to `top`.
    """

    def __init__(self, origin: str, top: str, copy: bool) -> None:
        self.origin, self.top, self._copy = origin, top, copy
        self._anchor = origin if copy else os.path.splitdrive(origin)[0] + os.sep  # what top stands for
        self.path = os.path.normpath(os.path.join(top, os.path.relpath(origin, self._anchor)))
        self.copied: list[str] = []  # files that are never links, so that resolving them stays in here
        self._wide = False

    def lay_out(self) -> None:
        empty(self.top)
        os.makedirs(self.path, exist_ok=True)
        self._fill(self.origin, self.path, self._copy)
        if self._wide:
            self._fill_above()
        for path in self.copied:
            self.own(path, contents=True)
        os.chdir(self.path)

    def widen(self) -> None:
        """Fill the folders above, which few programs look at."""
        if not self._wide:
            self._wide = True
            self._fill_above()

    def own(self, path: str, contents: bool) -> None:
        """Replace the links on the way to path, and path itself if its contents will change."""
        parts = os.path.relpath(path, self.top).split(os.sep)
        for depth in range(1, len(parts) + contents):
            ours = os.path.join(self.top, *parts[:depth])
            if theirs := self._original(ours):
                os.unlink(ours)
                self._duplicate(theirs, ours, deep=False)

    def own_folders(self, folder: str) -> None:
        """Before a folder is listed, because walking a tree skips links to folders."""
        if not self._copy:
            self.own(folder, contents=True)
            for ours in _entries(folder):
                if (theirs := self._original(ours)) and os.path.isdir(theirs) and not os.path.islink(theirs):
                    self.own(ours, contents=True)

    def own_files(self) -> None:
        """Before another program starts, because the guard cannot see what that one writes."""
        room = SHARED_BYTES
        for ours in [] if self._copy else _entries(self.path):
            with contextlib.suppress(OSError):
                theirs = self._original(ours)
                if (
                    theirs
                    and os.path.isfile(theirs)
                    and (size := os.path.getsize(theirs)) <= min(room, COPY_BYTES)
                ):
                    room -= size
                    self.own(ours, contents=True)

    def restore(self, path: str) -> None:
        """Undo whatever was done to one path of the mirror."""
        if beneath(self.path, path) or any(beneath(copied, path) for copied in self.copied):
            self.lay_out()
            return
        folder = os.path.dirname(path)
        if os.path.realpath(folder) != folder:
            return  # a folder on the way is a link again, and beyond it lie the user's own files
        remove(path)
        theirs = self._counterpart(path)
        if os.path.lexists(theirs):
            os.makedirs(folder, exist_ok=True)
            self._show(theirs, path, self._copy)

    def _counterpart(self, ours: str) -> str:
        return os.path.normpath(os.path.join(self._anchor, os.path.relpath(ours, self.top)))

    def _original(self, ours: str) -> str:
        """The user's file, if this is one of our links, even a renamed one."""
        if not os.path.islink(ours):
            return ""
        theirs = os.readlink(ours)
        return theirs if theirs == self._counterpart(ours) or self._inside_origin(theirs) else ""

    def _inside_origin(self, path: str) -> bool:
        return beneath(os.path.dirname(path), self.origin) and not beneath(path, os.path.dirname(self.top))

    def _fill_above(self) -> None:
        ours = self.path
        while ours != self.top:
            ours = os.path.dirname(ours)
            self._fill(self._counterpart(ours), ours, deep=False)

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
                self._link(theirs, ours)

    def _link(self, theirs: str, ours: str) -> None:
        try:
            os.symlink(theirs, ours)
        except FileExistsError:
            pass
        except OSError:  # Windows lets few users make links
            if self._worth_copying(theirs):
                self._duplicate(theirs, ours, deep=beneath(theirs, self.origin))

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
