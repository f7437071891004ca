"""Half of a move: code that was cut and not pasted, or copied and not cut."""

from __future__ import annotations

import ast
import math
from collections.abc import Iterator

from progfix.propose.change import ChangedFile
from progfix.propose.neighbours import LONGEST, is_portable
from progfix.propose.proposer import Proposer
from progfix_mutators.code import names, trees
from progfix_mutators.code.editing import Editor, Splice
from progfix_mutators.code.imports import drop_import, orphaned_imports
from progfix_mutators.code.writing import quoted
from progfix_mutators.evidence import Offer

MOST_MOVED, MOST_PLACES = 6, 10  # statements of one file; places for one


def moves(proposer: Proposer) -> Iterator[Offer]:
    for file in proposer.change.files:
        yield from _pasted(proposer, file)
        yield from _left_behind(proposer, file)
        for held in orphaned_imports(file.old, file.new):
            why = f"since your change, nothing needs `{held}`"
            yield Offer("drop an orphaned import", why, [drop_import(file.new, held)])


def _clause(statement: ast.AST) -> str:
    """Equal for equal code. An `if` counts without its `elif` and `else`."""
    parts = [statement.test, *statement.body] if isinstance(statement, ast.If) else [statement]
    return "".join(map(ast.dump, parts))


def _pasted(proposer: Proposer, file: ChangedFile) -> Iterator[Offer]:
    ed, old, revision = file
    gone = set(revision.removed)
    branches = [old.parents[each] for each in revision.removed]
    cut = [each for each in branches if isinstance(each, ast.If) and gone.issuperset(each.body)]
    cut += [each for each in revision.removed if old.parents[each] not in (*gone, *cut)]  # type: ignore[misc]
    for statement in list(dict.fromkeys(cut))[:MOST_MOVED]:
        was = old.function_of(statement)
        function = revision.now.get(was) if was else None
        if was and function and _clause(statement) not in map(_clause, trees.statements(function)):
            line = function.lineno + statement.lineno - was.lineno
            places = (each for each in trees.own_statements(function) if proposer.reached(ed, each))
            for place in sorted(places, key=lambda each: abs(each.lineno - line))[:MOST_PLACES]:
                if names.fits(
                    ed, place, ast.Module(statement.body, []) if isinstance(statement, ast.If) else statement
                ):
                    for splice in _placings(old, statement, ed, place):
                        why = f"your change cuts {quoted(old.source(statement))}; put it here"
                        features = {"lines moved": math.log1p(abs(place.lineno - line))}
                        yield Offer("paste what was cut", why, [splice], (), features)


def _placings(old: Editor, statement: ast.stmt, ed: Editor, place: ast.stmt) -> Iterator[Splice]:
    if not isinstance(statement, ast.If):
        if is_portable(statement) and not ed.is_elif(place):
            yield ed.insert_before(place, old.source(statement))
            if ed.block(place)[-1] is place and not isinstance(place, trees.EXITS):
                yield ed.insert_after(place, old.source(statement))
        return
    code = old.excerpt((old.span(statement)[0], old.span(statement.body[-1])[1]), statement).removeprefix(
        "el"
    )
    if code.count("\n") < LONGEST:
        if isinstance(place, ast.If) and place.orelse:  # as the next branch
            last = ed.insert_after(place.body[-1], "")
            yield last._replace(text=f"\nel{code}".replace("\n", ed.newline + ed.indentation(place)))
        if not ed.is_elif(place):
            yield ed.insert_before(place, code)


def _left_behind(proposer: Proposer, file: ChangedFile) -> Iterator[Offer]:
    ed, _, revision = file
    added = {
        trees.shape(each): each for each in revision.added if isinstance(each, ast.stmt) and is_portable(each)
    }
    for statement in proposer.untouched(ed) if added else ():
        twin = added.get(trees.shape(statement))
        if twin and isinstance(statement, ast.stmt) and ast.dump(twin) == ast.dump(statement):
            if not ed.is_elif(statement):
                features = {
                    "moved within a function": float(ed.function_of(twin) is ed.function_of(statement))
                }
                why = f"your change has this at {ed.file}:{twin.lineno} now; take it out here"
                yield Offer("cut what was copied", why, [ed.remove(statement)], (), features)
