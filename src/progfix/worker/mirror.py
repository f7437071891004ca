"""A stand-in for the user's folder, in which code under test may write."""

import contextlib
import os
import stat

from . import survey
from .survey import CACHES, COPY_BYTES, CROWD
from .system.resources import FILE_BYTES

DATA_ENTRIES, DATA_BYTES = 2000, 32 << 20  # copied besides the code; about a tenth of a second's work
ENTRIES_ABOVE = 500  # of each folder above a project, which every worker links as it starts
SHARED_BYTES = 16 << 20  # of all the files that are copied for another program to write to
LINKS_FOLLOWED = 40  # as in Linux
WORKER_PREFIX = "progfix-"


def remove(path: str) -> None:
    """Delete a path of ours, however deep, whatever modes were left on it. Links are not followed."""
    waiting, folders = [path], []
    while waiting:
        with contextlib.suppress(OSError):
            if stat.S_ISDIR(os.lstat(path := waiting.pop()).st_mode):
                folders.append(path)
                os.chmod(path, stat.S_IRWXU)
                waiting += _entries(path)
            else:
                _unlink(path)
    for folder in reversed(folders):
        with contextlib.suppress(OSError):
            os.rmdir(folder)


def _unlink(path: str) -> None:
    try:
        os.unlink(path)
    except PermissionError:  # Windows keeps a read-only file
        if not os.path.islink(path):
            os.chmod(path, stat.S_IRWXU)
            os.unlink(path)


def _make_folder(folder: str) -> None:
    if os.path.islink(folder) or os.path.isfile(folder):
        os.unlink(folder)
    os.makedirs(folder, exist_ok=True)
    os.chmod(folder, stat.S_IRWXU)


def empty(folder: str) -> None:
    _make_folder(folder)
    for path in _entries(folder):
        remove(path)


def beneath(path: str, folder: str) -> bool:
    path, folder = os.path.normcase(path), os.path.normcase(folder)
    return path == folder or path.startswith(folder.rstrip(os.sep) + os.sep)


def _entries(folder: str) -> list[str]:
    return [entry.path for entry in survey.listing(folder)]


def _looks(info: os.stat_result) -> tuple[int, int, int]:
    return info.st_mode, info.st_size, info.st_mtime_ns


class Mirror:
    """Entries are links to the user's files. With `copy`, code and a modest amount of data are copies.

    A link becomes a copy just before it is written to, so that the original is never touched.
    `path` stands for `origin`, and `top` for the root of its drive.
    """

    def __init__(self, origin: str, top: str, copy: bool) -> None:
        self.origin, self.top, self._copy = origin, top, copy
        self._anchor = os.path.splitdrive(origin)[0] + os.sep
        self.path = self.stand_in(origin)
        self.copied: list[str] = []  # files that are never links, so that resolving them stays in here
        self.linkless = False  # Windows lets few users make links; `fetch` then makes up for them
        self._wide = copy  # a project's settings and its neighbours may lie above it
        self._entries_left, self._bytes_left = DATA_ENTRIES, DATA_BYTES

    def lay_out(self) -> None:
        """Make the mirror match the original. What still matches is left alone."""
        self._entries_left, self._bytes_left = DATA_ENTRIES, DATA_BYTES
        _make_folder(ours := self.top)
        for name in self._steps(self.path):
            _make_folder(os.path.join(ours, name))
            self._match(ours, self._above(ours), deep=False, spare=name)
            ours = os.path.join(ours, name)
        self._match(self.path, self._listing(self.origin), self._copy)
        for path in self.copied:
            self.own(path, contents=True)
        os.chdir(self.path)

    def widen(self) -> None:
        """Fill the folders above, which few programs look at."""
        if not self._wide:
            self._wide, ours = True, self.path
            while ours != self.top:
                ours = os.path.dirname(ours)
                for entry in self._above(ours):
                    if not os.path.lexists(path := os.path.join(ours, entry.name)):
                        self._show(entry.path, path, deep=False)

    def own(self, path: str, contents: bool, truncated: bool = False) -> None:
        """Replace our links on the way to path, and path itself if its contents will change."""
        ours, waiting, followed = self.top, self._steps(path), 0
        while len(waiting) > (not contents) and followed < LINKS_FOLLOWED:
            ours = os.path.join(ours, waiting.pop(0))
            if theirs := self._original(ours):
                self._replace(theirs, ours, truncated and not waiting)
            elif os.path.islink(ours):
                target = os.path.normpath(os.path.join(os.path.dirname(ours), os.readlink(ours), *waiting))
                if not beneath(target, self.top):
                    return
                ours, waiting, followed = self.top, self._steps(target), followed + 1

    def own_folders(self, folder: str) -> None:
        """Before a folder is listed, because walking a tree skips links to folders."""
        if not self._copy:
            self.own(folder, contents=True)
        if os.path.realpath(folder) == folder:
            for entry in survey.listing(folder):
                if entry.is_symlink() and entry.is_dir() and (theirs := self._original(entry.path)):
                    if not (os.path.islink(theirs) or (self._copy and survey.is_crowded(theirs))):
                        self._replace(theirs, entry.path)

    def own_files(self) -> None:
        """Before another program starts, because the guard cannot see what that one writes."""
        room = SHARED_BYTES
        for ours in [] if self._copy else _entries(self.path):
            with contextlib.suppress(OSError):
                theirs = self._original(ours)
                if os.path.isfile(theirs) and (size := os.path.getsize(theirs)) <= min(room, COPY_BYTES):
                    room -= size
                    self.own(ours, contents=True)

    def fetch(self, path: str) -> None:
        """Where links cannot be made, copy what was left out as it is opened or listed."""
        theirs = self._counterpart(path)
        if not os.path.lexists(path) and os.path.exists(theirs):
            with contextlib.suppress(OSError):
                os.makedirs(os.path.dirname(path), exist_ok=True)
                self._duplicate(theirs, path, deep=False)

    def restore(self, path: str) -> None:
        """Undo whatever was done to one path of the mirror."""
        if beneath(self.path, path):
            self.lay_out()
            return
        folder = os.path.dirname(path)
        if os.path.realpath(folder) != folder:
            return  # a folder on the way is a link again, and beyond it lie the user's own files
        remove(path)
        if os.path.lexists(theirs := self._counterpart(path)):
            os.makedirs(folder, exist_ok=True)
            self._entries_left, self._bytes_left = DATA_ENTRIES, DATA_BYTES
            self._show(theirs, path, self._copy and beneath(path, self.path))
            for copied in self.copied:
                if copied.startswith(path):
                    self.own(copied, contents=True)

    def _steps(self, ours: str) -> list[str]:
        return [name for name in os.path.relpath(ours, self.top).split(os.sep) if name != os.curdir]

    def _counterpart(self, ours: str) -> str:
        return os.path.join(self._anchor, *self._steps(ours))

    def stand_in(self, theirs: str) -> str:
        return os.path.normpath(os.path.join(self.top, os.path.relpath(theirs, self._anchor)))

    def _original(self, ours: str) -> str:
        """The user's file, if this is a link to one that the mirror made, even a renamed link."""
        if not os.path.islink(ours):
            return ""
        target, theirs = os.readlink(ours), self._counterpart(ours)
        if not os.path.isabs(target) or beneath(target, os.path.dirname(self.top)):
            return ""
        if target == theirs or (os.path.islink(theirs) and os.readlink(theirs) == target):
            return theirs
        return target if beneath(os.path.dirname(target), self.origin) else ""

    def _listing(self, theirs: str) -> list[os.DirEntry[str]]:
        entries = survey.listing(theirs, None if self._copy else CROWD)
        return sorted((entry for entry in entries if entry.name not in CACHES), key=lambda entry: entry.name)

    def _above(self, ours: str) -> list[os.DirEntry[str]]:
        if not self._wide:
            return []
        return survey.listing(self._counterpart(ours), ENTRIES_ABOVE if self._copy else CROWD)

    def _match(self, folder: str, wanted: list[os.DirEntry[str]], deep: bool, spare: str = "") -> None:
        present = {entry.name: entry for entry in survey.listing(folder) if entry.name != spare}
        for theirs in wanted:
            ours = present.pop(theirs.name, None)
            if theirs.name != spare and not (ours and self._mend(theirs, ours, deep)):
                if ours:
                    remove(ours.path)
                self._show(theirs.path, os.path.join(folder, theirs.name), deep)
        for ours in present.values():
            remove(ours.path)

    def _mend(self, theirs: os.DirEntry[str], ours: os.DirEntry[str], deep: bool) -> bool:
        """Whether an entry that is already there can stay."""
        with contextlib.suppress(OSError):
            if ours.is_symlink():
                return os.readlink(ours.path) == theirs.path
            if not ours.is_dir():
                return _looks(ours.stat()) == _looks(theirs.stat(follow_symlinks=False))
            if deep and theirs.is_dir(follow_symlinks=False):
                os.chmod(ours.path, stat.S_IRWXU)
                self._match(ours.path, self._listing(theirs.path), deep)
                return True
        return False

    def _show(self, theirs: str, ours: str, deep: bool) -> None:
        with contextlib.suppress(OSError):  # what cannot be read is as unreadable in the original
            if deep and self._worth_copying(theirs):
                self._duplicate(theirs, ours, deep)
                return
            try:
                os.symlink(self._target(theirs), ours, os.name == "nt" and os.path.isdir(theirs))
            except (FileExistsError, FileNotFoundError):
                pass
            except OSError:
                self.linkless, real = True, os.path.realpath(theirs)
                circular = beneath(os.path.dirname(theirs), real)
                if beneath(theirs, self.origin) and not circular and self._worth_copying(real):
                    self._duplicate(theirs, ours, deep)

    def _target(self, theirs: str) -> str:
        """A link of the user's keeps its text, unless that would lead out of the mirror or nowhere."""
        if not (beneath(theirs, self.origin) and os.path.islink(theirs)):
            return theirs
        text = os.readlink(theirs)
        target = os.path.normpath(os.path.join(os.path.dirname(theirs), text))
        if os.path.isabs(text):
            inside = beneath(real := os.path.realpath(target), self.origin)
            return self.stand_in(real) if inside else text
        return text if beneath(target, self.origin) or os.path.exists(self.stand_in(target)) else theirs

    def _worth_copying(self, theirs: str) -> bool:
        info = os.lstat(theirs)
        if stat.S_ISDIR(info.st_mode):
            folder, name = os.path.split(theirs)
            scratch = name.startswith(WORKER_PREFIX) and folder == os.path.dirname(os.path.dirname(self.top))
            if scratch or survey.is_foreign(theirs):
                return False
            code = self._copy and survey.holds_code(theirs)
            return code or survey.fits(theirs, self._entries_left, self._bytes_left)
        if not stat.S_ISREG(info.st_mode) or info.st_size > COPY_BYTES:
            return False
        if self._copy and theirs.endswith(".py"):
            return True
        if self._entries_left <= 0 or info.st_size > self._bytes_left:
            return False
        self._entries_left -= 1
        self._bytes_left -= info.st_size
        return True

    def _replace(self, theirs: str, ours: str, truncated: bool = False) -> None:
        """A file too large to copy stays a link, so that writing to it is denied and reading works."""
        if os.path.isdir(theirs) or (os.path.isfile(theirs) and os.path.getsize(theirs) <= FILE_BYTES):
            os.unlink(ours)
            self._duplicate(theirs, ours, deep=False)
        elif truncated and os.path.isfile(theirs):
            os.unlink(ours)

    def _duplicate(self, theirs: str, ours: str, deep: bool) -> None:
        import shutil

        if os.path.isdir(theirs):
            os.mkdir(ours)
            self._match(ours, self._listing(theirs), deep)
        elif os.path.isfile(theirs):
            shutil.copy2(theirs, ours)
