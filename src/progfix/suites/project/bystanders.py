"""The tests, templates and settings files that still use what a change renamed or moved."""

import contextlib
import itertools
import os
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from progfix.core.errors import InputError
from progfix.core.files import SourceFile
from progfix.core.options import Options
from progfix.program import git, outdated
from progfix.program.history import History
from progfix.program.renames import Renames
from progfix.program.source import read_source
from progfix.suites.project import layout
from progfix.suites.project.discovery import Project

SKIPPED = layout.DEPENDENCIES | {"build", "dist", "migrations"}


def updated(project: Project, options: Options) -> dict[str, SourceFile]:
    """By name, each with its new text."""
    *_, base = None, *History(project.files, options.base).bases()
    if base is None:
        return {}
    old_texts = dict(base.texts)
    with contextlib.suppress(git.GitError):
        for path, raw in git.deleted(project.root, base.revision).items():
            old_texts[Path(os.path.relpath(path, options.folder)).as_posix()] = raw.decode(errors="replace")
    if not (renames := Renames({name: each.text for name, each in project.files.items()}, old_texts)):
        return {}
    words = [*renames.names, *(part for each in renames.paths for part in each.split(".")[-1:])]
    found = {}
    for path, is_test in _files(project.root):
        with contextlib.suppress(InputError, SyntaxError, ValueError):  # it is not text, or not Python
            file = read_source(path, options.folder)
            if any(word in file.text for word in words):
                text = outdated.updated(file.name, file.text, renames, is_test)
                weakened = is_test and outdated.checks(text) != outdated.checks(file.text)
                if text != file.text and not weakened:
                    found[file.name] = replace(file, text=text)
    return found


def _files(root: Path) -> Iterator[tuple[Path, bool]]:
    """Each with whether it is a test's. Data among the tests may be what they expect, so it is left out."""
    for path in itertools.filterfalse(Path.is_symlink, layout.files(root, SKIPPED)):
        inside = path.relative_to(root)
        among_tests = any(map(layout.is_test_folder, inside.parent.parts))
        if path.suffix == ".py":
            yield path, among_tests or layout.is_test_file(path.name)
        elif not among_tests and (
            path.suffix in outdated.SETTINGS or outdated.is_template(inside.as_posix())
        ):
            yield path, False
