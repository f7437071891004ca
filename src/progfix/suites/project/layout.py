"""Which of a project's files are tests, which are source, and which belong to neither."""

import ast
import os
import re
from collections.abc import Callable, Collection, Container, Iterator, Mapping
from pathlib import Path

from progfix.core.files import SourceFile
from progfix.suites.project.outline import outline
from progfix.worker import survey

PYTEST_SETTINGS = ("pytest.toml", ".pytest.toml", "pytest.ini", ".pytest.ini")
SETTINGS = (*PYTEST_SETTINGS, "pyproject.toml", "tox.ini", "setup.cfg", "setup.py")
PACKAGING = ("pyproject.toml", "setup.py")  # these mark a member of a workspace
TEST_STEM = re.compile(r"test_.*|(.*_)?tests?")
TOOL_FILES = {"conftest.py", "setup.py", "noxfile.py", "versioneer.py"}
# At the top of a project these hold no source, unless the user names them.
NOT_SOURCE = {"build", "dist", "doc", "docs", "testing", "unittests"}
DEPENDENCIES = {"vendor", "_vendor", "vendored", "third_party"}
TEST_LIBRARIES = frozenset("pytest unittest mock hypothesis factory faker model_bakery polyfactory".split())
TEST_NAMES = frozenset("factories fixtures fakes mocks stubs testutils testhelpers testing_utils".split())


def is_test_file(name: str) -> bool:
    stem = name.removesuffix(".py")
    return stem == "conftest" or bool(TEST_STEM.fullmatch(stem))


def is_test_folder(name: str) -> bool:
    return name.endswith("testcases") or bool(TEST_STEM.fullmatch(name))


def module_name(path: Path) -> str:
    return path.parent.name if path.stem in ("__init__", "__main__") else path.stem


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


def files(top: Path, skipped: Container[str] = ()) -> Iterator[Path]:
    """Those of any kind beneath a folder, but for hidden folders, caches and environments."""
    for folder, below, names in os.walk(top):
        kept = (name for name in below if not (name in skipped or name in survey.CACHES or name[0] == "."))
        below[:] = sorted(name for name in kept if not survey.is_foreign(os.path.join(folder, name)))
        yield from (Path(folder, name) for name in sorted(names))


def common_folder(paths: list[Path]) -> Path | None:
    """None for paths on different drives."""
    try:
        return Path(os.path.commonpath([path if path.is_dir() else path.parent for path in paths]))
    except ValueError:
        return None


def test_helpers(files: Mapping[str, SourceFile], imported: Collection[str]) -> list[str]:
    """Test code by neither name nor folder: what only the tests import, and looks like a test's.

    A project's own top module is imported by tests alone too, so that is not enough.
    """
    helpers: list[str] = []
    while found := [
        name
        for name in files
        if name in imported and name not in helpers
        if _is_helper(files[name], [file for other, file in files.items() if other not in (name, *helpers)])
    ]:
        helpers += found
    return helpers if any(name in imported and name not in helpers for name in files) else []


def _is_helper(file: SourceFile, others: list[SourceFile]) -> bool:
    stem = file.path.stem
    is_loose = not (file.path.parent / "__init__.py").exists()
    words = TEST_LIBRARIES | ({"assert", "AssertionError"} if is_loose else set())
    if stem == "__init__" or not (stem in TEST_NAMES or any(word in file.text for word in words)):
        return False  # most files are spared a parse
    try:
        shape = outline(file.text)
        checks = is_loose and any(map(_checks, shape.nodes.values()))
        uses_source = any(
            not shape.imported.isdisjoint((each.path.stem, each.path.parent.name)) for each in others
        )
        if not (stem in TEST_NAMES or shape.imported & TEST_LIBRARIES or (checks and uses_source)):
            return False
        return not any(stem in outline(each.text).imported for each in others if stem in each.text)
    except SyntaxError:
        return False


def _checks(statement: ast.AST) -> bool:
    match statement:
        case ast.Assert() | ast.Raise(ast.Name("AssertionError") | ast.Call(ast.Name("AssertionError"))):
            return True
    return False
