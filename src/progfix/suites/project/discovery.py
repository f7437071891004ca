"""Work out from the user's paths what the project is: its root, source, tests and interpreter."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from progfix.core.errors import InputError
from progfix.core.files import SourceFile
from progfix.core.options import Options
from progfix.program.source import read_source
from progfix.suites import pool
from progfix.worker import mirror

SETTINGS = ("pyproject.toml", "setup.cfg", "setup.py", "tox.ini", "pytest.ini", ".pytest.ini", "pytest.toml")
TOOL_FILES = {"conftest.py", "setup.py", "noxfile.py", "versioneer.py"}
# At the top of a project these hold no source, unless the user names them.
NOT_SOURCE = {"build", "dist", "doc", "docs", "testing", "unittests"}
DEPENDENCIES = {"vendor", "_vendor", "vendored", "third_party"}
SOURCE_FOLDERS = ("src", "lib")
LOCAL_ENVIRONMENTS = (".venv", "venv", "env")
COPY = "<progfix copy>"  # stands for the worker's copy of the root in pytest's arguments


@dataclass(frozen=True)
class Project:
    root: Path  # what the workers copy
    folder: Path  # where pytest starts
    files: Mapping[str, SourceFile]
    args: tuple[str, ...]
    python: str
    notes: tuple[str, ...]

    def import_roots(self) -> tuple[list[str], list[str]]:
        """Relative folders for the front of `sys.path`, and those of loose modules, for its end."""
        front: dict[Path, None] = {}
        loose: dict[Path, None] = {}
        for file in self.files.values():
            top = file.path
            while top.parent != self.root and (top.parent / "__init__.py").exists():
                top = top.parent
            home = next((each for each in top.parents if each.name in SOURCE_FOLDERS), self.root)
            if home.is_relative_to(self.root) and (home == top.parent or home != self.root):
                front[home] = None
            elif top != file.path and top.name not in sys.stdlib_module_names:
                front[top.parent] = None
            else:
                loose[top.parent] = None
        return [os.path.relpath(p, self.root) for p in front], [os.path.relpath(p, self.root) for p in loose]


def discover(
    program: str | Path | None,
    cases: Sequence[str | Path],
    options: Options,
    check: Callable[[], None] = lambda: None,
) -> Project:
    for flag in ("function", "result", "reference"):
        if getattr(options, flag) is not None:
            raise InputError(
                f"--{flag} is for a case file; with pytest, narrow the search with --lines or --since"
            )
    tests = [str(each) for each in cases]
    if program is not None and _names_tests(str(program), options):
        program, tests = None, [str(program), *tests]
    for given in (program, *map(_path_of, tests)):
        if given is not None and not options.at(given).exists():
            raise InputError(f"{given}: there is no such file or folder")
    here = options.folder
    named = None if program is None else options.at(program).resolve()
    test_paths = [options.at(_path_of(each)).resolve() for each in tests]
    root = _root(here, [*test_paths, *([named] if named else [])])
    if named and named.is_file() and named.suffix != ".py":
        raise InputError(f"{program} is not a Python file or a folder; name the source first, then its tests")
    paths = [named] if named and named.is_file() else sorted(_walk(named or root, root))
    files, notes = _read(paths, options, check)
    if not files:
        cause = notes[0] if notes else "it holds no Python source besides tests"
        raise InputError(f"{program or root}: {cause}; name the package or file to repair, then its tests")
    args = [
        os.path.join(COPY, os.path.relpath(path, root)) + "".join(each.partition("::")[1:])
        for path, each in zip(test_paths, tests, strict=True)
    ]
    args += [arg.replace(f"{root}{os.sep}", f"{COPY}{os.sep}") for arg in options.pytest_args]
    folder = here if here.is_relative_to(root) else root
    return Project(root, folder, files, tuple(args), _interpreter(options, folder, root), tuple(notes))


def _path_of(test: str) -> Path:
    return Path(test.partition("::")[0])


def _is_test_file(name: str) -> bool:
    stem = name.removesuffix(".py")
    return (
        stem in ("test", "tests", "conftest")
        or stem.startswith("test_")
        or stem.endswith(("_test", "_tests"))
    )


def _is_test_folder(name: str) -> bool:
    return (
        name in ("test", "tests")
        or name.endswith(("_tests", "_test", "testcases"))
        or name.startswith("test_")
    )


def _names_tests(given: str, options: Options) -> bool:
    path = options.at(_path_of(given)).resolve()
    if "::" in given or path.suffix in (".rst", ".md", ".txt"):
        return True
    inside = path.relative_to(options.folder).parts if path.is_relative_to(options.folder) else (path.name,)
    if path.is_dir():
        return any(_is_test_folder(part) for part in inside) or inside == ("testing",)
    return _is_test_file(path.name)


def _root(here: Path, paths: list[Path]) -> Path:
    """The nearest folder with project settings, from the current one or else from the paths."""
    vast = (Path.home().resolve(), Path(here.anchor))
    start = here
    if paths and (here in vast or not all(path.is_relative_to(here) for path in paths)):
        start = Path(os.path.commonpath([path if path.is_dir() else path.parent for path in paths]))
    for folder in (start, *start.parents):
        if folder not in vast and any((folder / name).exists() for name in (*SETTINGS, ".git")):
            return folder
    while (start / "__init__.py").exists() or (
        paths == [] and _is_test_folder(start.name) and _is_bare(start)
    ):
        start = start.parent
    if start in vast:
        raise InputError(f"{start} is too wide to be one project; run progfix in the project's own folder")
    return start


def _is_bare(folder: Path) -> bool:
    return not any(_walk(folder, folder))


def _walk(top: Path, root: Path) -> Iterator[Path]:
    for folder, below, names in os.walk(top):
        skipped = (
            mirror.NEVER_COPIED
            | mirror.CACHES
            | DEPENDENCIES
            | (NOT_SOURCE if Path(folder) == root else set())
        )
        below[:] = [
            name
            for name in below
            if name not in skipped
            and not name.startswith(".")
            and not _is_test_folder(name)
            and not any(
                os.path.exists(os.path.join(folder, name, mark)) for mark in ("pyvenv.cfg", "conda-meta")
            )
        ]
        for name in names:
            path = Path(folder, name)
            wanted = (
                name.endswith(".py")
                and not _is_test_file(name)
                and not (name in TOOL_FILES and path.parent == root)
            )
            if wanted and not path.is_symlink() and path.is_file():
                yield path


def _read(
    paths: list[Path], options: Options, check: Callable[[], None]
) -> tuple[dict[str, SourceFile], list[str]]:
    files, notes = {}, []
    for path in paths:
        check()
        try:
            file = read_source(options.at(os.path.relpath(path, options.folder)), options.folder)
        except InputError as error:
            if len(paths) == 1:
                raise
            notes.append(f"Skipped {error}.")
        else:
            files[file.name] = file
    return files, notes


def _interpreter(options: Options, folder: Path, root: Path) -> str:
    """The one given, else the active environment's, else one in the project, else our own."""
    if options.python is not None:
        given = options.at(options.python)
        return pool.interpreter(given if given.exists() else options.python)  # else it is a command
    if active := os.environ.get("VIRTUAL_ENV"):
        choices = [Path(active)]
    else:
        choices = [place / name for place in (folder, root) for name in LOCAL_ENVIRONMENTS]
    for choice in choices:
        if (choice / "pyvenv.cfg").exists():
            return pool.interpreter(choice)
    return pool.interpreter(
        os.environ.get("CONDA_PREFIX") if os.environ.get("CONDA_DEFAULT_ENV") != "base" else None
    )
