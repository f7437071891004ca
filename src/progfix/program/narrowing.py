"""Which lines --lines and --since leave open to edits."""

import difflib
import re
from collections.abc import Mapping
from pathlib import Path

from progfix.core.errors import InputError
from progfix.core.files import SourceFile
from progfix.core.options import Options
from progfix.program import git
from progfix.program.source import statements_of
from progfix.worker.layout import owners, split_lines

RANGE = re.compile(r"(?:(?P<file>.+):)?(?P<first>[0-9]{1,9})(?:-(?P<last>[0-9]{1,9}))?")
LINES_FORM = "write it as 10-20,35 or pkg/a.py:10-20"


def allowed_lines(files: Mapping[str, SourceFile], options: Options) -> dict[str, set[int]] | None:
    """The lines that may be edited, for the files that have any. None means every line."""
    limits = []
    if options.lines is not None:
        limits.append(_listed(files, options.lines, options))
    if options.since is not None:
        limits.append(_changed(files, options.since))
    if not limits:
        return None
    common = {name: set.intersection(*(limit.get(name, set()) for limit in limits)) for name in files}
    if not any(common.values()):
        raise InputError(f"none of the lines in --lines changed since {options.since}; widen one of the two")
    return {name: _with_starts(files[name].text, lines) for name, lines in common.items() if lines}


def _with_starts(text: str, lines: set[int]) -> set[int]:
    """A statement goes by its first line, and is open if any of its lines is."""
    owner = owners(statements_of(text))
    return lines | {owner[line].line for line in lines if line in owner}


def _listed(files: Mapping[str, SourceFile], listing: str, options: Options) -> dict[str, set[int]]:
    """A range with no file belongs to the file before it, or to the only one."""
    allowed: dict[str, set[int]] = {}
    file = next(iter(files.values())) if len(files) == 1 else None
    for part in listing.split(","):
        found = RANGE.fullmatch(part.strip())
        if not found:
            raise InputError(f"--lines: {part.strip()!r} is not a line or a range; {LINES_FORM}")
        file = _file(files, options.at(found["file"])) if found["file"] else file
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


def _file(files: Mapping[str, SourceFile], name: Path) -> SourceFile:
    path = name.resolve()
    for file in files.values():
        if file.path == path:
            return file
    raise InputError(f"--lines: {name} is not a file that may be edited; give its path from this folder")


def _changed(files: Mapping[str, SourceFile], ref: str) -> dict[str, set[int]]:
    try:
        old = git.changed(files, ref)
    except git.GitError as error:
        raise InputError(
            f"--since {ref}: {error}; give a branch, a tag, a hash or HEAD~1, or use --lines"
        ) from None
    changed = {
        name: _differing((raw or b"").splitlines(), files[name].raw.splitlines()) for name, raw in old.items()
    }
    if not any(changed.values()):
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
