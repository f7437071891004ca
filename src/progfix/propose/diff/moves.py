"""Half of a move: code that was copied and not cut, or named and still spelt out."""

import ast
import math
from collections.abc import Iterator

from progfix.propose.change import ChangedFile
from progfix.propose.neighbours import is_portable
from progfix.propose.proposer import Proposer
from progfix_mutators.code import names, trees
from progfix_mutators.code.editing import Editor
from progfix_mutators.code.imports import drop_import, orphaned_imports
from progfix_mutators.code.writing import quoted
from progfix_mutators.evidence import Offer
from progfix_mutators.templates.engine import editable

MOST_USES = 12  # of one new name


def moves(proposer: Proposer) -> Iterator[Offer]:
    for file in proposer.change.files:
        yield from _left_behind(proposer, file)
        for statement in (x for x in file.revision.added if isinstance(x, ast.Assign | ast.AnnAssign)):
            target = next(iter(trees.targets(statement)), None)
            if statement.value and target and (isinstance(target, ast.Name) or trees.is_own(target)):
                yield from _uses(proposer, file.new, target, statement.value)
        for held in orphaned_imports(file.old, file.new):
            why = f"since your change, nothing needs `{held}`"
            yield Offer("drop an orphaned import", why, [drop_import(file.new, held)])


def _left_behind(proposer: Proposer, file: ChangedFile) -> Iterator[Offer]:
    ed, _, revision = file
    added = {trees.shape(x): x for x in revision.added if isinstance(x, ast.stmt) and is_portable(x)}
    for statement in proposer.untouched(ed) if added else ():
        twin = added.get(trees.shape(statement))
        if twin and isinstance(statement, ast.stmt) and ast.dump(twin) == ast.dump(statement):
            features = {"moved within a function": float(ed.function_of(twin) is ed.function_of(statement))}
            why = f"your change has this at {ed.file}:{twin.lineno} now; take it out here"
            if not ed.is_elif(statement):
                yield Offer("cut what was copied", why, [ed.remove(statement)], (), features)


def _uses(proposer: Proposer, ed: Editor, target: ast.AST, value: ast.expr) -> Iterator[Offer]:
    """The name may stand for its whole value, or for what that was made from."""
    name, line = trees.spelling(target), ed.line(value)
    inner = (each for each in trees.parts(value) if not isinstance(each, ast.Constant))
    shares = {trees.shape(x): len(trees.parts(x)) / len(trees.parts(value)) for x in (*inner, value)}
    scope = ed.enclosing(target, ast.ClassDef) if trees.is_own(target) else names.runs_in(ed, target)
    reached = (each for each in trees.statements(scope or ed.tree) if proposer.reached(ed, each))
    later = (x for x in reached if x.lineno > line or ed.function_of(x) is not ed.function_of(target))
    same = (node for each in later for node in editable(ed, each) if trees.shape(node) in shares)
    old = (x for x in same if x not in proposer.change.fresh and trees.spelling(x) != name)
    found = [x for x in old if not names.call_of(ed, x) and names.is_known(ed, x, name.partition(".")[0])]
    found.sort(key=lambda each: -shares[trees.shape(each)])
    for node in found[:MOST_USES]:
        features = {
            "share of the value": shares[trees.shape(node)],
            "places for the name": math.log(len(found)),
        }
        why = f"your change makes `{name}` from {quoted(node)} at {ed.file}:{line}; use it here"
        yield Offer("use a new name", why, [ed.replace(node, name)], (), features)
