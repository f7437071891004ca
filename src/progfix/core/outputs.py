"""Keep what progfix writes off what it reads, whatever path leads there."""

from __future__ import annotations

import contextlib
import os
import sys
from collections.abc import Iterable, Mapping
from pathlib import Path

from progfix.core.errors import InputError

REPORT_SUFFIXES = frozenset({".html", ".htm", ".svg", ".png", ".md", ".sarif"})
CODE_SUFFIXES = frozenset({".py", ".pyi", ".ipynb", ".toml", ".cfg", ".ini"})
SIGNATURE, HEAD_BYTES = b"progfix", 2048  # each kind of report names its maker near its start


def check_apart(outputs: Iterable[tuple[str, Path]], inputs: Iterable[Path]) -> None:
    """Refuse an output, given with its option, that is one of these files or is another output."""
    written: dict[object, tuple[str, Path]] = {}
    for option, path in outputs:
        if (other := written.setdefault(_identity(path), (option, path))) != (option, path):
            if path.is_file() or not path.exists():  # two may share a terminal or the null device
                raise InputError(f"{other[0]} and {option} would both write {path}; give each its own file")
    for path in inputs:
        if clash := written.get(_identity(path)):
            option, output = clash
            same = "" if output == path else f" is {path}, which"
            raise InputError(
                f"{option}: {output}{same} is an input, and would be overwritten; choose another name"
            )


def check_outputs(outputs: Mapping[str, Path | None], inputs: Iterable[str | Path | None]) -> None:
    """Check a command's reports before the search, not after it. Inputs are files or whole folders.

    The code under test may read any file, and which ones is not known yet. So a file that holds
    anything is overwritten only if progfix wrote it, or if it is a report outside those folders.
    """
    chosen = [(option, path) for option, path in outputs.items() if path]
    paths = [Path(str(each).partition("::")[0]) for each in inputs if each]
    for option, path in chosen:
        if path.is_dir() or not Path(os.path.realpath(path)).parent.is_dir():
            cause = "it is a folder" if path.is_dir() else "its folder does not exist"
            raise InputError(f"{option}: {path} cannot be written: {cause}")
        if not os.access(path if path.exists() else path.parent, os.W_OK):
            raise InputError(f"{option}: {path} cannot be written: it or its folder is read-only")
    check_apart(chosen, paths)
    for option, path in chosen:
        if path.is_file() and _may_be_input(path.resolve(), [each.resolve() for each in paths]):
            raise InputError(
                f"{option}: {path} may be an input, and progfix did not write it; "
                "choose another name, or delete it"
            )


def check_not_redirected(inputs: Iterable[Path | None]) -> None:
    """Standard output may have been sent to an input. With `>>`, no harm is done yet."""
    with contextlib.suppress(OSError, ValueError):  # it may be closed, or no file
        status = os.fstat(sys.stdout.fileno())
        for path in filter(None, inputs):
            if _identity(path) == (status.st_dev, status.st_ino):
                raise InputError(
                    f"standard output goes to {path}, which is an input; send it to another file"
                )


def _may_be_input(path: Path, inputs: Iterable[Path]) -> bool:
    suffix = path.suffix.lower()
    if suffix in CODE_SUFFIXES or path.stat().st_nlink > 1:
        return True
    with path.open("rb") as file:
        head = file.read(HEAD_BYTES)
    if not head or SIGNATURE in head:
        return False
    return suffix not in REPORT_SUFFIXES or any(map(path.is_relative_to, inputs))


def _identity(path: Path) -> object:
    """Equal for all paths to one file, hard links included, whether or not it exists yet."""
    try:
        status = path.stat()
    except OSError:
        return os.path.normcase(os.path.realpath(path))
    return status.st_dev, status.st_ino
