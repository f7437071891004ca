"""How well the calls of a statement suit their callees, before and after an edit.

People name an argument much as the parameter is named, as DeepBugs (Pradel and Sen) found.
"""

import ast
import contextlib
import functools
import itertools
import warnings

from progfix_mutators.code import calls, spelling, trees
from progfix_mutators.code.editing import Editor, Splice
from progfix_mutators.code.project import Project
from progfix_mutators.evidence import Features

FITS = "fits its callee"  # -1 for an edit that breaks a call


class Bindings:
    def __init__(self, project: Project, ed: Editor, line: int) -> None:
        statement = ed.by_line.get(line)
        found = (each for each in (trees.parts(statement) if statement else ()) if isinstance(each, ast.Call))
        self._text = ed.text
        self._calls = [(ed.span(call.func)[1], ed.span(call)[1], call) for call in found][::-1]
        self._signature = functools.cache(functools.partial(calls.signature_at, project, ed))

    def gains(self, splice: Splice) -> Features:
        """For the innermost call among whose arguments the splice lies."""
        around = (each for each in self._calls if each[0] < splice.start and splice.end < each[1])
        for start, end, call in itertools.islice(around, 1):
            if (taken := self._signature(call)) and not calls.unpacks(call):
                text = f"f{self._text[start : splice.start]}{splice.text}{self._text[splice.end : end]}"
                with contextlib.suppress(SyntaxError), warnings.catch_warnings(action="ignore"):
                    if isinstance(new := ast.parse(text, mode="eval").body, ast.Call):
                        return {
                            FITS: taken.fits(new) - taken.fits(call),
                            "named as its parameters": _likeness(taken, new) - _likeness(taken, call),
                        }
        return {}


def _likeness(taken: calls.Signature, call: ast.Call) -> float:
    given = ((name, x.value if isinstance(x, ast.keyword) else x) for name, x in taken.bind(call).items())
    return sum(spelling.overlap(name, trees.last_name(value)) for name, value in given)
