"""How well the calls of a statement suit their callees, before and after an edit.

People name an argument much as the parameter is named, as DeepBugs (Pradel and Sen) found.
"""

from __future__ import annotations

import ast

from progfix_mutators.code import calls, spelling, syntax, trees
from progfix_mutators.code.editing import Editor, Splice
from progfix_mutators.code.project import Project
from progfix_mutators.evidence import Features


class Bindings:
    def __init__(self, project: Project, ed: Editor, line: int) -> None:
        statement = ed.by_line.get(line)
        found = (each for each in (trees.parts(statement) if statement else ()) if isinstance(each, ast.Call))
        self._ed = ed
        self._calls = [(call, calls.signature_at(project, ed, call)) for call in found][::-1]

    def gains(self, splice: Splice) -> Features:
        """For the innermost call among whose arguments the splice lies."""
        ed = self._ed
        for call, taken in self._calls:
            start, end = ed.span(call.func)[1], ed.span(call)[1]
            if start < splice.start and splice.end < end:
                if not taken or calls.unpacks(call):
                    break
                text = f"f{ed.text[start : splice.start]}{splice.text}{ed.text[splice.end : end]}"
                try:
                    new = syntax.parse_expression(text)
                except SyntaxError:
                    break
                if isinstance(new, ast.Call):
                    return {
                        "fits its callee": taken.fits(new) - taken.fits(call),
                        "named as its parameters": _likeness(taken, new) - _likeness(taken, call),
                    }
        return {}


def _likeness(taken: calls.Signature, call: ast.Call) -> float:
    given = ((name, x.value if isinstance(x, ast.keyword) else x) for name, x in taken.bind(call).items())
    return sum(spelling.overlap(name, trees.last_name(value)) for name, value in given)
