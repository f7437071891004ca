"""What a bug is made of, and the bugs of a benchmark."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from progfix.core.errors import InputError
from progfix.inputs.read import CASE_SUFFIXES

PROGRAM, CASES, HIDDEN, FIXED, SETTINGS = "prog.py", "cases.jsonl", "hidden.jsonl", "fixed.py", "bug.toml"
HIDDEN_FOLDER, FIXED_FOLDER = "hidden/", "fixed/"  # a project's, whose files stand at their paths in it
CASE_NAMES = tuple(f"cases{suffix}" for suffix in (*CASE_SUFFIXES, ""))
NOISE = frozenset({"__pycache__", "__MACOSX", "Thumbs.db", "desktop.ini", "node_modules"})


@dataclass(frozen=True, slots=True)
class Bug:
    id: str
    program: str  # relative to the batch folder, as its patch names it; for a project, its folder
    root: Path  # the batch folder
    kind: Literal["folder", "file", "project"]
    helpers: tuple[str, ...] | None = None  # the files of its folder that go with it, if not all
    problem: str = ""  # why it cannot be run

    def files(self, program: str = PROGRAM) -> dict[str, Path]:
        """Its files, by the names that they have while it is repaired."""
        path = self.root / self.program
        if self.kind == "project":
            return {each.relative_to(path).as_posix(): each for each in walk(path, dotted=True)}
        others = walk(path.parent) if self.helpers is None else (path.parent / each for each in self.helpers)
        named = {each.relative_to(path.parent).as_posix(): each for each in others if each != path}
        return named | {program: path}


@dataclass(frozen=True)
class Found:
    bugs: list[Bug]
    left_out: dict[str, str]  # why, by path in the batch folder


def entries(folder: Path, ignored: list[Path]) -> list[Path]:
    if not folder.is_dir():
        raise InputError(f"{folder} is not a folder" if folder.exists() else f"{folder} does not exist")
    paths = (folder / name for name in sorted(filter(_visible, os.listdir(folder))))
    return [path for path in paths if not among(path, ignored)]


def find_bugs(folder: Path, ignored: list[Path]) -> Found:
    """Folders with a prog.py and its cases, or with tests of their own."""
    if (folder / PROGRAM).exists() and (folder / CASES).exists():
        advice = "name the folder above it, or use progfix repair"
        raise InputError(f"{folder} holds no bug folders, but is one itself; {advice}")
    found = Found([], {})
    for path in entries(folder, ignored):
        has_program, has_cases = (path / PROGRAM).exists(), any((path / name).exists() for name in CASE_NAMES)
        if not (has_program and has_cases) and ((path / SETTINGS).exists() or any(map(is_test, walk(path)))):
            found.bugs.append(Bug(path.name, path.name, folder, "project"))
        elif has_program or has_cases:
            found.bugs.append(Bug(path.name, f"{path.name}/{PROGRAM}", folder, "folder"))
        else:
            why = f"it has no {PROGRAM} and no tests" if path.is_dir() else "it is no folder"
            found.left_out[path.name] = why
    if not found.bugs:
        raise InputError(
            f"{folder} holds no bug folders, each with {PROGRAM} and {CASES} or with tests of its own; "
            "for a folder of programs, add --cases FILE or --tests FILE"
        )
    return found


def is_test(path: Path) -> bool:
    return any(map(path.match, ("test.py", "tests.py", "test_*.py", "*_test.py")))


def among(path: Path, others: list[Path]) -> bool:
    """Whether the path is one of the others or lies in one. A link to one of them is not."""
    return bool(others) and any(map(placed(path).is_relative_to, others))


def placed(path: Path) -> Path:
    """Resolved, but for a link at its very end."""
    return path.parent.resolve() / path.name if path.is_symlink() else path.resolve()


def walk(folder: Path, dotted: bool = False) -> Iterator[Path]:
    """`dotted` takes in files such as `.coveragerc`, but no folders such as `.git`."""
    for parent, folders, names in os.walk(folder):
        if "pyvenv.cfg" in names or "conda-meta" in folders:  # an environment is nobody's work
            folders.clear()
            continue
        folders[:] = sorted(filter(_visible, folders))
        kept = (name for name in sorted(names) if _visible(name) or (dotted and name != ".git"))
        yield from filter(Path.is_file, (Path(parent, name) for name in kept))


def _visible(name: str) -> bool:
    return not name.startswith(".") and name not in NOISE
