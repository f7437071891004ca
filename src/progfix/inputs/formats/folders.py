"""A folder of NAME.in and NAME.out files: a script's standard input, and what it should print."""

import fnmatch
import os
import re
from pathlib import Path

from progfix.core import limits
from progfix.core.errors import InputError
from progfix.core.files import read_text
from progfix.inputs.formats.records import Records

INPUT, OUTPUTS = ".in", (".out", ".ans")


def is_case_folder(folder: Path) -> bool:
    """A project may keep such files beside the tests that read them, and then pytest is meant."""
    found = False
    for _, _, names in os.walk(folder):
        if fnmatch.filter(names, "test*.py") or fnmatch.filter(names, "*_test.py"):
            return False
        found = found or any(name.lower().endswith(OUTPUTS) for name in names)
        found = found or (bool(names) and all(name.lower().endswith(INPUT) for name in names))
    return found


def case_files(folder: Path) -> list[Path]:
    """At any depth, with 2 before 10."""
    found = [x for x in folder.rglob("[!.]*") if x.suffix.lower() in (INPUT, *OUTPUTS) and x.is_file()]
    return sorted(found, key=lambda path: _natural(path.relative_to(folder).as_posix()))


def read(folder: Path) -> Records:
    pairs: dict[Path, list[Path]] = {}
    for path in case_files(folder):
        pairs.setdefault(path.with_suffix(""), []).append(path)
    if not pairs:
        raise InputError(f"{folder} holds no NAME.in and NAME.out files")
    if sum(path.stat().st_size for pair in pairs.values() for path in pair) > limits.CASE_FILE_BYTES:
        raise InputError(f"{folder} is larger than the limit of {limits.CASE_FILE_BYTES >> 20} MB")
    for number, (stem, paths) in enumerate(pairs.items(), 1):
        given, *wanted = sorted(paths, key=lambda path: path.suffix.lower() != INPUT)
        if given.suffix.lower() != INPUT:
            raise InputError(f"{given} has no {stem.name}.in beside it; add one, empty if nothing is read")
        if not wanted:
            raise InputError(f"{given} has no {stem.name}.out beside it, with what should be printed")
        if len(wanted) > 1:
            raise InputError(f"{wanted[0]} and {wanted[1].name} both say what should be printed; keep one")
        stdin, stdout = (read_text(path, limits.CASE_CHARACTERS) for path in (given, *wanted))
        yield number, {"stdin": stdin, "stdout": stdout, "name": given.relative_to(folder).as_posix()}, ""


def _natural(name: str) -> list[str | int]:
    return [int(part) if at % 2 else part for at, part in enumerate(re.split(r"([0-9]+)", name))]
