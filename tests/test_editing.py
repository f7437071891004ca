"""Edits placed by the syntax tree keep the file's layout, line ends and meaning."""

import ast

import pytest

from progfix_mutators.code.editing import Editor, applied


def edited(text, kind, act):
    file = Editor("a.py", text)
    splice = act(file, next(node for node in ast.walk(file.tree) if isinstance(node, kind)))
    return applied(text, [splice])


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize(
    ("text", "kind", "code", "expected"),
    [
        ("f('é', (a))\n", ast.Call, "b", "f('é', (a), b)\n"),
        ("f()\n", ast.Call, "b", "f(b)\n"),
        ("f(a, k=1)\n", ast.Call, "b", "f(a, b, k=1)\n"),
        ("f(a, **k)\n", ast.Call, "b=1", "f(a, b=1, **k)\n"),
        ("f(x for x in y)\n", ast.Call, "b", "f((x for x in y), b)\n"),
        ("f(\n    a,\n)\n", ast.Call, "b", "f(\n    a,\n    b,\n)\n"),
        ("[\n    a,  # one\n]\n", ast.List, "b", "[\n    a,  # one\n    b,\n]\n"),
        ("x = ()\n", ast.Tuple, "b", "x = (b,)\n"),
        ("x = {1: (2), **c}\n", ast.Dict, "3: 4", "x = {1: (2), **c, 3: 4}\n"),
        ("def f(a=(1), **k): pass\n", ast.FunctionDef, "b=2", "def f(a=(1), b=2, **k): pass\n"),
        ("def f(): pass\n", ast.FunctionDef, "b", "def f(b): pass\n"),
        ("from m import a\n", ast.ImportFrom, "b", "from m import a, b\n"),
    ],
)
def test_an_item_is_laid_out_as_its_siblings_are(text, kind, code, expected, newline):
    result = edited(text.replace("\n", newline), kind, lambda file, node: file.add(node, code))
    assert result == expected.replace("\n", newline)


@pytest.mark.parametrize(
    ("text", "kind", "index", "expected"),
    [
        ("f(a, b)", ast.Call, 0, "f(b)"),
        ("f(a, k=b)", ast.Call, 1, "f(a)"),
        ("f(a,)", ast.Call, 0, "f()"),
        ("x = (a, b)", ast.Tuple, 1, "x = (a,)"),
        ("x = (\n    a,\n    b,\n)", ast.Tuple, 1, "x = (\n    a,\n)"),
    ],
)
def test_an_item_goes_with_its_comma(text, kind, index, expected):
    assert edited(text, kind, lambda file, node: file.drop(node, index)) == expected


def test_statements_take_the_indentation_and_line_ends():
    text = "def f():\r\n\t# why\r\n\treturn 1  # one"
    before = edited(text, ast.Return, lambda file, node: file.insert_before(node, "if a:\n\tb()"))
    assert before == "def f():\r\n\tif a:\r\n\t\tb()\r\n\t# why\r\n\treturn 1  # one"
    assert edited(text, ast.Return, lambda file, node: file.insert_after(node, "b()")) == text + "\r\n\tb()"
    assert edited(text, ast.Return, Editor.remove) == "def f():\r\n\t# why\r\n\tpass\r\n"
