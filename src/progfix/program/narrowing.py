"""Which lines --lines and --since leave open to edits."""

from __future__ import annotations

import difflib
import os
import re
import subprocess
from collections.abc import Mapping
from pathlib import Path

from progfix.core.errors import InputError
from progfix.core.files import SourceFile
from progfix.core.options import Options
from progfix.worker.layout import split_lines

RANGE = re.compile(r"(?:(?P<file>.+):)?(?P<first>[0-9]{1,9})(?:-(?P<last>[0-9]{1,9}))?")
LINES_FORM = "write it as 10-20,35 or pkg/a.py:10-20"


def allowed_lines(files: Mapping[str, SourceFile], options: Options) -> dict[str, set[int]] | None:
    """The lines that may be edited, for the files that have any. None means every line."""
    limits = []
    if options.lines is not None:
        limits.append(_listed(files, options.lines))
    if options.since is not None:
        limits.append(_changed(files, options.since))
    if not limits:
        return None
    common = {name: set.intersection(*(limit.get(name, set()) for limit in limits)) for name in files}
    if not any(common.values()):
        raise InputError(f"none of the lines in --lines changed since {options.since}; widen one of the two")
    return {name: lines for name, lines in common.items() if lines}


def _listed(files: Mapping[str, SourceFile], listing: str) -> dict[str, set[int]]:
    """A range with no file belongs to the file before it, or to the only one."""
    allowed: dict[str, set[int]] = {}
    file = next(iter(files.values())) if len(files) == 1 else None
    for part in listing.split(","):
        found = RANGE.fullmatch(part.strip())
        if not found:
            raise InputError(f"--lines: {part.strip()!r} is not a line or a range; {LINES_FORM}")
        file = _file(files, found["file"]) if found["file"] else file
        if file is None:
            raise InputError(
                f"--lines: several files may be edited, so name one, as in {min(files)}:{found[0]}"
            )
        first, last = int(found["first"]), int(found["last"] or found["first"])
        length = len(split_lines(file.text))
        if not 0 < first <= last:
            raise InputError(
                f"--lines: {found[0]} holds no line; lines count from 1, and the lower comes first"
            )
        if first > length:
            raise InputError(f"--lines: {file.name} ends at line {length}, before line {first}")
        allowed.setdefault(file.name, set()).update(range(first, min(last, length) + 1))
    return allowed


def _file(files: Mapping[str, SourceFile], name: str) -> SourceFile:
    path = Path(name).resolve()
    for file in files.values():
        if file.path == path:
            return file
    raise InputError(f"--lines: {name} is not a file that may be edited; give its path from this folder")


def _changed(files: Mapping[str, SourceFile], ref: str) -> dict[str, set[int]]:
    folder = os.path.commonpath([file.path.parent for file in files.values()])
    top = _git(folder, "rev-parse", "--show-toplevel")
    if top is None:
        raise InputError(f"--since: {folder} is not in a git repository; use --lines instead")
    root = os.fsdecode(top.rstrip(b"\r\n"))
    found = _git(root, "rev-parse", "--verify", "--end-of-options", f"{ref}^{{commit}}")
    if found is None:
        raise InputError(f"--since: git knows no commit {ref!r}; give a branch, a tag, a hash or HEAD~1")
    commit = found.decode().strip()
    # Blobs are compared here, since `git diff` may run the repository's filters and rewrite its index.
    changed = {}
    for name, file in files.items():
        old = _git(root, "cat-file", "blob", f"{commit}:{Path(os.path.relpath(file.path, root)).as_posix()}")
        if lines := _differing((old or b"").splitlines(), file.raw.splitlines()):
            changed[name] = lines
    if not changed:
        raise InputError(
            f"--since: no line that may be edited has changed since {ref}; name an earlier commit"
        )
    return changed


def _differing(old: list[bytes], new: list[bytes]) -> set[int]:
    """New and altered lines, and the two neighbours of each deletion."""
    lines: set[int] = set()
    if old != new:
        for kind, _, _, start, end in difflib.SequenceMatcher(None, old, new, autojunk=False).get_opcodes():
            if kind != "equal":
                lines.update(range(start + 1, end + 1) if end > start else (start, start + 1))
    return {line for line in lines if 0 < line <= len(new)}


def _git(folder: str, *args: str) -> bytes | None:
    try:
        run = subprocess.run(["git", "-C", folder, *args], capture_output=True, stdin=subprocess.DEVNULL)
    except FileNotFoundError:
        raise InputError("--since needs git, which is not on the PATH; use --lines instead") from None
    return None if run.returncode else run.stdout
