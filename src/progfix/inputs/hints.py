"""Example values for a type hint, read from its syntax so that none of the program runs."""

import ast
import itertools
from typing import Any

from progfix.inputs.texts import WORDS_AFTER
from progfix_mutators.code import syntax
from progfix_mutators.code.trees import last_word

SCALARS: dict[str, list[Any]] = {
    "int": [0, 1, 2, 3, 7, -1, -20, 12, 60],
    "float": [0.0, 1.0, 0.5, 2.25, -1.5, -7.75, 10.0],
    "str": ["", "a", "abc", "Hello World", "x1, y2", "banana ", "zoo"],
    "bool": [False, True],
    "bytes": [b"", b"a", b"abc", b"\x00\xff"],
    "None": [None],
}
SCALARS |= {"Any": SCALARS["int"], "object": SCALARS["int"], "Number": SCALARS["float"]}
COLLECTIONS: dict[str, type] = {
    **dict.fromkeys(("list", "List", "Sequence", "MutableSequence", "Iterable", "Collection"), list),
    **dict.fromkeys(("set", "Set", "AbstractSet", "MutableSet"), set),
    **dict.fromkeys(("tuple", "Tuple"), tuple),
}
DICTS = {"dict", "Dict", "Mapping", "MutableMapping"}
SIZES = (0, 1, 3, 2, 5, 4)  # in no order, so that no tie to another argument shows


def examples(hint: ast.expr | None) -> list[Any]:
    """Values of the type, spread widely enough to suggest no constraint; none if the type is unknown."""
    if isinstance(hint, ast.Constant) and isinstance(hint.value, str):
        try:
            return examples(syntax.parse_expression(hint.value))
        except (SyntaxError, ValueError):
            return []
    if isinstance(hint, ast.BinOp) and isinstance(hint.op, ast.BitOr):
        return examples(hint.left) + examples(hint.right)
    inner: list[ast.expr] = []
    if isinstance(hint, ast.Subscript):
        inner = hint.slice.elts if isinstance(hint.slice, ast.Tuple) else [hint.slice]
        hint = hint.value
    name = "None" if isinstance(hint, ast.Constant) and hint.value is None else last_word(hint)
    if name == "Literal":
        return [each.value for each in inner if isinstance(each, ast.Constant)] * WORDS_AFTER
    if name in ("Optional", "Union", "Annotated", "Final"):
        members = inner[:1] if name == "Annotated" else inner
        return [value for each in members for value in examples(each)] + [None] * (name == "Optional")
    return SCALARS.get(name) or _collections(name, inner)


def _collections(name: str, inner: list[ast.expr]) -> list[Any]:
    endless = not inner or (isinstance(inner[-1], ast.Constant) and inner[-1].value is Ellipsis)
    parts = [examples(each) for each in (inner[:-1] if endless else inner)]
    if not all(parts):
        return []
    if name in ("tuple", "Tuple") and not endless:
        return [
            tuple(part[(row * (at + 1) + at) % len(part)] for at, part in enumerate(parts))
            for row in range(len(SIZES) + 1)
        ]
    first = parts[0] if parts else SCALARS["str" if name in DICTS else "int"]
    items = itertools.cycle([*first[::-1], first[0], *first])
    groups = [[next(items) for _ in range(size)] for size in SIZES]
    values = itertools.cycle(parts[1] if len(parts) > 1 else SCALARS["int"])
    try:
        if name in DICTS:
            return [{key: next(values) for key in group} for group in groups]
        return [COLLECTIONS[name](group) for group in groups] if name in COLLECTIONS else []
    except TypeError:  # the hint asks for keys that cannot be hashed
        return []
