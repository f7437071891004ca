"""Which of a project's files are tests, which are source, and which belong to neither."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator
from pathlib import Path

from progfix.worker import survey

PYTEST_SETTINGS = ("pytest.toml", ".pytest.toml", "pytest.ini", ".pytest.ini")
SETTINGS = (*PYTEST_SETTINGS, "pyproject.toml", "tox.ini", "setup.cfg", "setup.py")
PACKAGING = ("pyproject.toml", "setup.py")  # these mark a member of a workspace
TOOL_FILES = {"conftest.py", "setup.py", "noxfile.py", "versioneer.py"}
# At the top of a project these hold no source, unless the user names them.
NOT_SOURCE = {"build", "dist", "doc", "docs", "testing", "unittests"}
DEPENDENCIES = {"vendor", "_vendor", "vendored", "third_party"}


def is_test_file(name: str) -> bool:
    stem = name.removesuffix(".py")
    return (
        stem in ("test", "tests", "conftest")
        or stem.startswith("test_")
        or stem.endswith(("_test", "_tests"))
    )


def is_test_folder(name: str) -> bool:
    return (
        name in ("test", "tests")
        or name.endswith(("_tests", "_test", "testcases"))
        or name.startswith("test_")
    )


def is_vast(folder: Path) -> bool:
    return folder in (Path.home().resolve(), Path(folder.anchor))


def upwards(start: Path) -> Iterator[Path]:
    """A folder and those above it, as far as the top of its repository."""
    for folder in (start, *start.parents):
        if is_vast(folder):
            return
        yield folder
        if (folder / ".git").exists():
            return


def sources(top: Path, root: Path, check: Callable[[], None] = lambda: None) -> Iterator[Path]:
    """Links are not followed: the file that one leads to is found under its own name."""
    waiting = [top]
    while waiting:
        check()
        entries = survey.listing(str(folder := waiting.pop()))
        is_top = folder == root or any(entry.name in PACKAGING for entry in entries)
        is_top &= folder == root or not (folder / "__init__.py").exists()
        skipped = survey.CACHES | DEPENDENCIES | (NOT_SOURCE if is_top else set())
        for entry in entries:
            name = entry.name
            if entry.is_dir(follow_symlinks=False):
                if not (name in skipped or name.startswith(".") or is_test_folder(name)):
                    if not survey.is_foreign(entry.path) and survey.holds_code(entry.path):
                        waiting.append(Path(entry.path))
            elif name.endswith(".py") and not is_test_file(name) and not (is_top and name in TOOL_FILES):
                if entry.is_file(follow_symlinks=False):
                    yield Path(entry.path)


def common_folder(paths: list[Path]) -> Path | None:
    """None for paths on different drives."""
    try:
        return Path(os.path.commonpath([path if path.is_dir() else path.parent for path in paths]))
    except ValueError:
        return None
