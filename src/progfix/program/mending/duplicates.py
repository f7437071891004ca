"""Mends for a parameter or a keyword that is given twice. Such a text parses, and does not compile."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator

from progfix.program.mending.checks import Fault
from progfix.program.mending.mend import LIKELY, PLAUSIBLE, POSSIBLE, Mend
from progfix_mutators.code import names, trees
from progfix_mutators.code.editing import editor
from progfix_mutators.code.writing import renamed


def mends(text: str, fault: Fault) -> Iterator[Mend]:
    if not (found := re.match(r"(?:duplicate argument '|keyword argument repeated: )(\w+)", fault.message)):
        return
    ed, name = editor("", text), found[1]
    for node in (each for each in names.spelt(ed, name) if isinstance(each, ast.arg | ast.keyword)):
        holder = ed.parents[node] if isinstance(node, ast.keyword) else ed.parents[ed.parents[node]]
        twins = [
            each for each in trees.items(holder) if type(each) is type(node) and trees.name_of(each) == name
        ]
        if len(twins) > 1:
            why = f"`{name}` is given twice"
            lacking = names.inside(ed, holder).unbound - names.GIVEN if isinstance(node, ast.arg) else ()
            for other in sorted(lacking):
                yield Mend(*renamed(ed, node, other)[1:4], LIKELY, why)
            if splice := ed.take_out(node.value if isinstance(node, ast.keyword) else node):
                is_same = len({*map(ast.dump, twins)}) == 1
                yield Mend(*splice[1:4], PLAUSIBLE if is_same else POSSIBLE, why)
