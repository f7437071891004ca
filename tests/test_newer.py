"""Syntax that is newer than the controller's own Python."""

import ast

import pytest

from progfix.program.source import statements_of
from progfix_mutators.code.newer import lowered
from progfix_mutators.code.scopes import module_scope

NEWER = [
    "def first[T](items: list[T]) -> T:\n    return items[wanted]\n",
    "def first[\n    T: (int, str),\n    *Ts,\n](items):\n    return items[wanted]\n",
    "class Box[T]:\n    size = wanted\n",
    "class Box[T = int](Base):\n    size = wanted\n",
    "type Pair[T] = tuple[T, T]\nprint(wanted)\n",
    "if True:\n    type Name = str\n    print(wanted)\n",
    'row = {}\nprint(f"é {row["a"]!r:>{wanted}} " "of" f"{f"{row}"}")\n',
    'print(f"{\n    wanted\n}", t"{wanted}")\n',
    "try:\n    pass\nexcept KeyError, OSError:\n    print(wanted)\n",
]


@pytest.mark.parametrize("text", NEWER)
def test_every_name_keeps_its_place(text):
    tree, lines = ast.parse(lowered(text)), text.encode().splitlines()
    assert [len(line) for line in lowered(text).encode().splitlines()] == [len(line) for line in lines]
    wanted = [node for node in ast.walk(tree) if getattr(node, "id", "") == "wanted"]
    assert len(wanted) == text.count("wanted")
    assert all(lines[each.lineno - 1][each.col_offset : each.end_col_offset] == b"wanted" for each in wanted)
    assert "wanted" in module_scope(text).unbound
    assert any("wanted" in each.reads for each in statements_of(text).values())


def test_a_real_error_is_still_one():
    with pytest.raises(SyntaxError):
        statements_of("def f[T](x)\n    return x\n")
