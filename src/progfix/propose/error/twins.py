"""The calls that are sure to fail like the one that did."""

from __future__ import annotations

import ast
import sys
from collections.abc import Iterable

from progfix.propose.symptom import Symptom
from progfix_mutators.code import trees
from progfix_mutators.code.editing import Editor
from progfix_mutators.code.imports import imports


def same_calls(
    symptom: Symptom, call: ast.Call, siblings: Iterable[str] = (), alike: bool = False
) -> list[tuple[Editor, ast.Call]]:
    """The call, and others of its function or of these siblings. With `alike`, of its very form too."""
    project, home, own = symptom.project, symptom.at.ed, trees.callee(call)
    is_unique = len(project.nodes(own, ast.stmt)) == 1
    found = [(home, call)]
    for name in dict.fromkeys([own, *siblings]):
        for ed, other in project.calls(name):
            if dotted := project.dotted(home, call.func):
                is_sure = project.dotted(ed, other.func) == f"{dotted.rpartition('.')[0]}.{name}"
            else:
                is_sure = _receiver(other) == _receiver(call) and (
                    ed is home or bool(_libraries(ed) & _libraries(home))
                )
            if other is not call and (is_sure or (is_unique and name == own)):
                found += [(ed, other)] if not alike or _form(other) == _form(call) else []
    return found


def _receiver(call: ast.Call) -> str:
    return trees.spelling(getattr(call.func, "value", call.func))


def _form(call: ast.Call) -> tuple[object, ...]:
    return len(call.args), *(each.arg for each in call.keywords)


def _libraries(ed: Editor) -> set[str]:
    return {each.module.partition(".")[0] for each in imports(ed)} - sys.stdlib_module_names - {""}
