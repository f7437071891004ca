"""Find the modules that are test code, though neither their names nor their folders say so."""

from __future__ import annotations

import ast
from collections.abc import Collection, Mapping

from progfix.core.files import SourceFile
from progfix.suites.project.outline import outline

TEST_LIBRARIES = frozenset("pytest unittest mock hypothesis factory faker model_bakery polyfactory".split())
TEST_NAMES = frozenset("factories fixtures fakes mocks stubs testutils testhelpers testing_utils".split())


def test_helpers(files: Mapping[str, SourceFile], imported: Collection[str]) -> list[str]:
    """Those that the tests import, that no other source does, and that look like a test's.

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
