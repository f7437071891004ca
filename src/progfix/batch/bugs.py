"""Find the bugs in a batch folder."""

from __future__ import annotations

import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from progfix.core.errors import InputError

PROGRAM, CASES, HIDDEN, FIXED = "prog.py", "cases.jsonl", "hidden.jsonl", "fixed.py"


@dataclass(frozen=True, slots=True)
class Bug:
    id: str
    program: str  # relative to the batch folder, as its patch names it
    root: Path  # the batch folder
    has_folder: bool  # or else it is a lone file

    def files(self) -> dict[str, Path]:
        """Its files, by the names that they have while it is repaired."""
        program = self.root / self.program
        others = _walk(program.parent) if self.has_folder else ()
        return {PROGRAM: program} | {path.relative_to(program.parent).as_posix(): path for path in others}


def find_bugs(folder: Path, shared_cases: bool, reference: str | Path | None) -> list[Bug]:
    """Folders with a prog.py; and if all share their cases, every other Python file but the reference."""
    if not folder.is_dir():
        raise InputError(f"{folder} is not a folder" if folder.exists() else f"{folder} does not exist")
    bugs: dict[str, Bug] = {}
    for entry in sorted(filter(_visible, os.listdir(folder))):
        for bug in _bugs_in(folder, entry, shared_cases):
            if reference and not bug.has_folder and (folder / bug.program).samefile(reference):
                continue
            if (other := bugs.setdefault(bug.id, bug)) is not bug:
                raise InputError(
                    f"{folder}: {other.program} and {bug.program} would both be called {bug.id}; rename one"
                )
    if not bugs:
        raise InputError(f"{folder} holds no {'Python files' if shared_cases else _what_is_missing(folder)}")
    return list(bugs.values())


def _bugs_in(folder: Path, entry: str, shared_cases: bool) -> Iterator[Bug]:
    path = folder / entry
    if os.path.exists(path / PROGRAM) or (not shared_cases and os.path.exists(path / CASES)):
        yield Bug(entry, f"{entry}/{PROGRAM}", folder, has_folder=True)
    elif shared_cases:
        for file in _walk(path) if path.is_dir() else [path]:
            if file.suffix == ".py" and file.is_file():
                name = file.relative_to(folder).as_posix()
                yield Bug(name.removesuffix(".py"), name, folder, has_folder=False)


def _what_is_missing(folder: Path) -> str:
    if (folder / PROGRAM).exists() and (folder / CASES).exists():
        return "bug folders, but is one itself; name the folder above it, or use progfix repair"
    return f"bug folders, each with {PROGRAM} and {CASES}; for a folder of programs, add --cases FILE"


def _walk(folder: Path) -> Iterator[Path]:
    for parent, folders, names in os.walk(folder):
        if "pyvenv.cfg" in names:  # a virtual environment is nobody's submission
            folders.clear()
            continue
        folders[:] = sorted(filter(_visible, folders))
        yield from filter(Path.is_file, (Path(parent, name) for name in sorted(filter(_visible, names))))


def _visible(name: str) -> bool:
    return not name.startswith(".") and name not in ("__pycache__", "__MACOSX")
