"""Work out from the user's paths what the project is: its root, source, tests and interpreter."""

import functools
import glob
import os
import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

from progfix.core.errors import InputError
from progfix.core.files import SourceFile
from progfix.core.options import Options
from progfix.program.source import parse, read_source
from progfix.suites.project import crashes, django, environments, layout
from progfix.worker.project.messages import COPY

TEXT_SUFFIXES = (".rst", ".txt", ".md", ".markdown", ".doctest", ".rest", ".text")  # files of doctests
COLLECTED_UNASKED = (".rst", ".txt")  # by pytest, when they are named
USUAL_DOCTESTS = "test*.txt"  # pytest forgets this pattern when it is given another
SOURCE_FOLDERS = ("src", "lib")


@dataclass(frozen=True)
class Project:
    root: Path  # what the workers copy
    folder: Path  # where pytest starts
    files: Mapping[str, SourceFile]
    args: Sequence[str]
    python: str
    notes: Sequence[str]
    reference: Mapping[str, str]  # right texts of some of the files
    overlay: Mapping[str, bytes]  # files that only the copy holds so, by their paths from the root
    edits_tests: bool

    def import_roots(self) -> tuple[list[str], list[str]]:
        """Relative folders for the front of `sys.path`, and those of loose modules, for its end."""
        front: dict[Path, None] = {}
        loose: dict[Path, None] = {}

        @functools.cache
        def member_of(folder: Path) -> Path:
            if folder == self.root or not folder.is_relative_to(self.root):
                return self.root
            marked = any((folder / name).exists() for name in layout.PACKAGING)
            return folder if marked and folder.name not in SOURCE_FOLDERS else member_of(folder.parent)

        for file in self.files.values():
            top = file.path
            while top.parent != self.root and (top.parent / "__init__.py").exists():
                top = top.parent
            base = member_of(top.parent)
            home = next((each for each in top.parents if each.name in SOURCE_FOLDERS), base)
            if home.is_relative_to(base) and (home == top.parent or home != base):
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
    for flag in ("function", "result"):
        if getattr(options, flag) is not None:
            raise InputError(
                f"--{flag} is for a case file; with pytest, narrow the search with --lines or --since"
            )
    tests = [str(each) for each in cases]
    if program is not None and _names_tests(str(program), options):
        program, tests = None, [str(program), *tests]
    for path in (program, *map(_path_of, tests)):
        if path is not None and not options.at(path).exists():
            raise InputError(f"{path}: there is no such file or folder")
    here = options.folder
    named = None if program is None else options.at(program).resolve()
    test_paths = [options.at(_path_of(each)).resolve() for each in tests]
    member = root_of(here, [*test_paths, *([named] if named else [])])
    if named and named.is_file() and named.suffix != ".py":
        raise InputError(f"{program} is not a Python file or a folder; name the source first, then its tests")
    folder = here if here.is_relative_to(member) else member
    python, origin = environments.interpreter(options, folder, member)
    tops = [named] if named and not options.script else [member, *environments.siblings(member, python)]
    root = layout.common_folder([member, *tops]) or member
    found = ([top] if top.is_file() else sorted(layout.sources(top, member, check)) for top in tops)
    right = options.at(options.reference) if options.reference else None
    paths = (path for path in chain(*found) if not (right and path.is_relative_to(right.resolve())))
    manage = django.manage_script(folder, member)
    editable = [path for path in dict.fromkeys(paths) if not (manage and django.is_generated(path))]
    if named and options.script and named not in editable:
        editable.append(named)
    files, notes = _read(editable, options, check)
    if not files:
        cause = notes[0] if notes else "it holds no Python source besides tests"
        raise InputError(f"{program or root}: {cause}; name the package or file to repair, then its tests")
    args = [
        os.path.join(COPY, os.path.relpath(path, root)) + "".join(each.partition("::")[1:])
        for path, each in zip(test_paths, tests, strict=True)
    ]
    args += _doctest_options(test_paths)
    given = [arg.replace(f"{root}{os.sep}", f"{COPY}{os.sep}") for arg in options.pytest_args]
    overlay: dict[str, bytes] = {}
    if named and options.script:
        overlay = crashes.harness(os.path.relpath(named, folder), options.pytest_args)
        args = crashes.pytest_args(COPY)
    else:
        args += (for_django := django.pytest_args(manage, member, given) if manage else [])
        if not tests and (for_django or _has_only_unittest_files(member)):
            args += _unittest_options(member)
        args += given
    notes += [origin] if origin else []
    reference = reference_texts(right, files) if right else {}
    return Project(root, folder, files, args, python, notes, reference, overlay, options.edit_tests)


def _path_of(test: str) -> Path:
    return Path(test.partition("::")[0])


def _doctest_options(tests: list[Path]) -> list[str]:
    texts = [path for path in tests if path.suffix in TEXT_SUFFIXES and path.suffix not in COLLECTED_UNASKED]
    patterns = [glob.escape(path.name) for path in texts]
    return [f"--doctest-glob={each}" for each in (*patterns, USUAL_DOCTESTS)] if patterns else []


def _has_only_unittest_files(root: Path) -> bool:
    """Such as `tests.py`, which unittest finds and pytest does not."""
    paths = [path for pattern in ("test*.py", "*/test*.py") for path in root.glob(pattern)]
    has_folder = any(each.is_dir() and layout.is_test_folder(each.name) for each in root.iterdir())
    return bool(paths) and not has_folder and not any(each.name.startswith("test_") for each in paths)


def _unittest_options(root: Path) -> list[str]:
    is_set = "python_files" in environments.pytest_settings(root)[1]
    return [] if is_set else ["-o", "python_files=test*.py *_test.py *_tests.py"]


def _names_tests(given: str, options: Options) -> bool:
    path = options.at(_path_of(given)).resolve()
    if "::" in given or path.suffix in TEXT_SUFFIXES:
        return True
    inside = path.relative_to(options.folder).parts if path.is_relative_to(options.folder) else (path.name,)
    if path.is_dir():
        return any(layout.is_test_folder(part) for part in inside) or inside == ("testing",)
    return layout.is_test_file(path.name)


def root_of(here: Path, paths: list[Path]) -> Path:
    """The nearest folder with project settings, from the current one or else from the paths."""
    start = here
    if paths and (layout.is_vast(here) or not all(path.is_relative_to(here) for path in paths)):
        if (common := layout.common_folder(paths)) is None:
            raise InputError("the source and its tests are on different drives; put them in one project")
        start = common
    for folder in layout.upwards(start):
        if any((folder / name).exists() for name in (*layout.SETTINGS, ".git")):
            return folder
    while (start / "__init__.py").exists() or (
        paths == [] and layout.is_test_folder(start.name) and not any(layout.sources(start, start))
    ):
        start = start.parent
    if layout.is_vast(start):
        raise InputError(f"{start} is too wide to be one project; run progfix in the project's own folder")
    return start


def _read(
    paths: list[Path], options: Options, check: Callable[[], None]
) -> tuple[dict[str, SourceFile], list[str]]:
    files, notes = {}, []
    for path in paths:
        check()
        near = path.is_relative_to(options.folder)  # messages then name it briefly
        try:
            file = read_source(options.at(path.relative_to(options.folder)) if near else path, options.folder)
        except InputError as error:
            if len(paths) == 1:
                raise
            notes.append(f"Skipped {error}.")
        else:
            files[file.name] = file
    return files, notes


def reference_texts(reference: Path, files: Mapping[str, SourceFile]) -> dict[str, str]:
    """A right version of a file or a folder, by the name of the project's file that each stands for."""
    if not reference.exists():
        raise InputError(f"--reference: there is no file or folder {reference}")
    if reference.is_file():
        pairs = {_namesake(reference, files): reference}
    else:
        pairs = {name: path for name, file in files.items() if (path := _counterpart(file.path, reference))}
    if not pairs:
        raise InputError(f"--reference: {reference} holds no file with the path of one that may be edited")
    found = {name: read_source(path) for name, path in pairs.items()}
    for each in found.values():
        try:
            parse(each)
        except InputError as error:  # it is not the user's file that needs mending
            raise InputError(f"--reference: {error}") from None
    return {name: each.text for name, each in found.items()}


def _namesake(reference: Path, files: Mapping[str, SourceFile]) -> str:
    names = [name for name, file in files.items() if file.path.name == reference.name or len(files) == 1]
    if len(names) != 1:
        raise InputError(
            f"--reference: it is not clear which file {reference} stands for; "
            "name that file as the program, or give a folder that is laid out as the project is"
        )
    return names[0]


def _counterpart(path: Path, folder: Path) -> Path | None:
    """The folder may stand for the project or for a package in it, so the longest end of the path counts."""
    ends = (folder.joinpath(*path.parts[start:]) for start in range(1, len(path.parts)))
    return next((each for each in ends if each.is_file()), None)
