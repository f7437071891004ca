"""Tell a project's code from its data and its environments, without reading all of either."""

import collections
import itertools
import os

ENVIRONMENT_MARKS = {"pyvenv.cfg", "conda-meta"}
NEVER_COPIED = {".git", ".hg", ".tox", ".nox", "node_modules", "site-packages"}
CACHES = {"__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache", ".hypothesis"}
CROWD = 5000  # entries; a folder with more holds data, unless it is a package
FOLDERS_SEARCHED = 1000  # beneath a folder, nearest first, before it is taken to hold no code
COPY_BYTES = 2 << 20  # larger files are linked, and copied only when written to


def listing(folder: str, most: int | None = None) -> list[os.DirEntry[str]]:
    try:
        with os.scandir(folder) as entries:
            return list(itertools.islice(entries, most))
    except OSError:
        return []


def is_foreign(folder: str) -> bool:
    """Whether a folder belongs to a tool or an environment."""
    return os.path.basename(folder) in NEVER_COPIED or any(
        os.path.exists(os.path.join(folder, mark)) for mark in ENVIRONMENT_MARKS
    )


def is_crowded(folder: str) -> bool:
    return len(listing(folder, CROWD + 1)) > CROWD


def holds_code(top: str) -> bool:
    waiting = collections.deque([top])
    for _ in range(FOLDERS_SEARCHED):
        if not waiting:
            break
        if os.path.exists(os.path.join(folder := waiting.popleft(), "__init__.py")):
            return True
        if len(entries := listing(folder, CROWD + 1)) <= CROWD and not is_foreign(folder):
            if any(entry.name.endswith(".py") for entry in entries):
                return True
            waiting += sorted(entry.path for entry in entries if entry.is_dir(follow_symlinks=False))
    return False


def fits(top: str, entries: int, size: int) -> bool:
    """Whether a copy of a folder would stay within these bounds. Large files are only linked."""
    waiting = [top]
    while waiting:
        for entry in listing(waiting.pop(), max(entries, 0) + 1):
            if entry.is_dir(follow_symlinks=False):
                waiting.append(entry.path)
            elif (length := entry.stat(follow_symlinks=False).st_size) <= COPY_BYTES:
                size -= length
            if (entries := entries - 1) < 0 or size < 0:
                return False
    return True
