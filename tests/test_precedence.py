"""Code that is put in place of an expression keeps its own meaning and that of its surroundings."""

import ast

import pytest

from progfix_mutators.code.editing import Editor
from progfix_mutators.code.precedence import put

PLACES = [
    *("X", "y = X", "return X", "f(X)", "f(k=X)", "f(*X)", "[X, y]", "{**X}", "X.y", "X[y]", "X()", "(X).y"),
    *("X - y", "y - X", "y * X", "X ** y", "y ** X", "-X", "~X", "not X", "await X", "X < y", "y | X"),
    *("X if y else z", "y if X else z", "[y for y in X]", "[y for y in z if X]"),
]
CODES = [
    *("a", "1", "a.b", "a, b", "(a, b)", "a + b", "(a + b)", "(a) + (b)", "a * b", "a ** b", "-a", "not a"),
    *("a < b", "a or b", "a and b", "a if b else c", "lambda: a", "await a", "yield a", "(a := b)"),
]


def replaced(text, kind, code):
    ed = Editor("a.py", text)
    node = next(each for each in ed.parents if isinstance(each, kind) and "X" in ed.source(each))
    splice = put(ed, node, code)
    return text[: splice.start] + splice.text + text[splice.end :]


@pytest.mark.parametrize("place", PLACES)
def test_the_meaning_is_that_of_the_code_in_brackets(place):
    for code in CODES:
        wanted = ast.parse(place.replace("X", f"({code})"))
        assert ast.dump(ast.parse(replaced(place, ast.Name, code))) == ast.dump(wanted), code


@pytest.mark.parametrize(
    ("place", "code"),
    [("X + y", "a - b"), ("y < X", "a + b"), ("(X).y", "a + b"), ("X.y", "(a + b)"), ("y = X", "yield a")],
)
def test_no_needless_brackets_are_added(place, code):
    assert replaced(place, ast.Name, code) == place.replace("X", code)


def test_a_call_keeps_the_brackets_that_it_shared_with_a_generator():
    assert replaced("y = f(a for a in X) + 1", ast.GeneratorExp, "rows") == "y = f(rows) + 1"
