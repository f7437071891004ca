"""When the only mend takes back a change, it may be the test that is out of date."""

import ast
import os
from dataclasses import dataclass

from progfix.core.observation import Observation
from progfix.core.options import Options
from progfix.core.variant import Place, Variant
from progfix.worker.values import UNSET, shown
from progfix.worker.wire import WRONG
from progfix_mutators.code import syntax


@dataclass(frozen=True)
class Undoing:
    places: list[Place]
    # Nothing suggests a slip: only data changed and no error came of it, or no slip's mend does this.
    deliberate: bool
    whole: bool  # those files are as at the base again, so the change was nothing but this
    data: bool  # it changes only the values of literals


def undoing(root: Observation, patched: Variant) -> Undoing | None:
    if not root.old_texts:
        return None
    from progfix.program.undoing import undone

    texts = root.variant.texts
    if not (places := undone(root.old_texts, texts, patched.texts)):
        return None
    data = all(_skeleton(texts[file]) == _skeleton(patched.texts[file]) for file, _ in places)
    deliberate = patched.puts_back or (data and all(each.status == WRONG for each in root.failing))
    whole = all(patched.texts[file].split() == root.old_texts[file].split() for file, _ in places)
    return Undoing(places, deliberate, whole, data)


def _skeleton(text: str) -> list[object]:
    """The program without the values of its literals."""
    nodes = ast.walk(syntax.parse(text))
    return [(type(node), getattr(node, "id", None), getattr(node, "attr", None)) for node in nodes]


def note(root: Observation, undo: Undoing, options: Options) -> str:
    where = ", ".join(f"{file}:{line}" for file, line in undo.places)
    said = f"The mend that was found undoes your {'uncommitted ' * root.uncommitted}change at {where}."
    outcome = root.failing[0]
    if not outcome.test or outcome.status != WRONG:
        return said
    path, line = outcome.test.helper or (outcome.test.path, outcome.test.failed_at or outcome.test.line)
    said += " If you meant that change, it is the test that is out of date: "
    said += f"see {outcome.test.nodeid} at {os.path.relpath(path, options.folder)}:{line}"
    if outcome.expected is UNSET or outcome.actual is UNSET:
        return f"{said}."
    return f"{said}, which would expect {shown(outcome.actual)} in place of {shown(outcome.expected)}."
