"""Make a test of a script that has none: it passes if the script runs to its end."""

import ast
import contextlib
import importlib.util
import itertools
import os
from collections.abc import Sequence
from pathlib import Path

from progfix.core.errors import InputError
from progfix.program.source import parse, read_source
from progfix.suites.project import layout

TEST, SETTINGS = "progfix_runs_the_script.py", "progfix_runs_the_script.ini"
HARNESS = """\
import io, os, runpy, sys

def test_script(monkeypatch):
    monkeypatch.setattr(sys, "argv", {command!r})
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO()))
    monkeypatch.setattr(sys, "path", [each for each in sys.path if each not in {spare!r}])
    monkeypatch.syspath_prepend(os.path.dirname(os.path.abspath(sys.argv[0])))
    try:
        runpy.run_path(os.path.abspath(sys.argv[0]), run_name="__main__")
    except SystemExit as stop:
        assert not stop.code, "the script gave up, with no traceback"
"""
PASSIVE = (ast.Import, ast.ImportFrom, ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
MOST_FILES = 2000  # that are searched for a test; with more, the project surely has its own


def is_script(path: Path, root: Path, args: Sequence[str]) -> bool:
    """Whether the file does something when it is run, and no test could be running it."""
    if not (path.suffix == ".py" and path.is_file()) or layout.is_test_file(path.name):
        return False
    with contextlib.suppress(InputError):  # its syntax may yet be mended
        body = parse(read_source(path)).body
        statements = (each for each in body if not isinstance(each, PASSIVE))
        acts = any(isinstance(node, ast.Call) for each in statements for node in ast.walk(each))
        has_tests = any(getattr(each, "name", "").lower().startswith("test") for each in body)
        if not acts or has_tests:
            return False
    found = (each for each in layout.files(root) if each.suffix == ".py" and each.is_file())
    others = list(itertools.islice(found, MOST_FILES + 1))
    if any(each.startswith("--doctest") for each in args) or len(others) > MOST_FILES:
        return False
    is_tested = any(layout.is_test_file(each.name) for each in others)
    word = os.fsencode(layout.module_name(path))
    return not (is_tested and any(word in each.read_bytes() for each in others if each != path))


def harness(script: str, args: Sequence[str]) -> dict[str, bytes]:
    return {
        TEST: HARNESS.format(command=[script, *args], spare=own_libraries()).encode(),
        SETTINGS: b"[pytest]\n",
    }


def pytest_args(root: str) -> list[str]:
    """The project's own settings and fixtures have no say in how a script runs."""
    return [os.path.join(root, TEST), "-c", os.path.join(root, SETTINGS), "--noconftest"]


def own_libraries() -> list[str]:
    """Where progfix's pytest is, since the environment of a script may well have none.

    It ends in a separator, so that the harness can tell it from the script's own folders, and hide it again.
    """
    spec = importlib.util.find_spec("pytest")
    return [f"{Path(spec.origin).parents[1]}{os.sep}"] if spec and spec.origin else []
