"""Put each node of the suspect statements to each trap, and make entries of the mends."""

from __future__ import annotations

import ast
import functools
import itertools
from collections.abc import Callable, Iterator

from progfix.core.source import Context, Entry
from progfix.propose import joining
from progfix.propose.mends import FAIR, LIKELY, PLAUSIBLE, Mend
from progfix.propose.traps import calls, expressions, linter, sharing
from progfix.propose.traps.library import Library
from progfix.worker.errors import places
from progfix_mutators.code.editing import Editor
from progfix_mutators.code.project import Project

Trap = Callable[[Editor, ast.AST], Iterator[Mend]]

FOUND, GUESSED = "traps", "library"  # the families: a trap is a reason for a patch, and a guess is none
LINES_READ = 150  # of the ranking
LINE_SHARE = 0.3  # of a line's cost: a clear trap is evidence in itself
UNRANKED_COST = 5.0  # of a statement that ran at import, in a file that a failing case ran
TRAPS: tuple[Trap, ...] = (*sharing.TRAPS, *expressions.TRAPS, *calls.TRAPS)


def entries(context: Context) -> Iterator[Entry]:
    texts = context.observation.variant.texts
    for line_cost, mend, family in _mends(context):
        cost = mend.cost + line_cost * (LINE_SHARE if family == FOUND and mend.cost < FAIR else 1)
        if entry := joining.entry(texts, mend.splices, cost, mend.why, family, tied=len(mend.splices) > 1):
            yield entry


def _mends(context: Context) -> Iterator[tuple[float, Mend, str]]:
    observation = context.observation
    project, library = Project(observation.variant.texts), Library(observation)
    costs = dict(itertools.islice(context.line_costs.items(), LINES_READ))
    ran = observation.lines_run
    for ed in filter(None, map(project.editor, dict.fromkeys(file for file, _ in costs))):
        data = {name for _, name, kind in observation.kinds.get(ed.file, ()) if kind != "function"}
        traps: tuple[Trap, ...] = (*TRAPS, functools.partial(expressions.uncalled, data=data))
        for statement in (node for node in ed.parents if isinstance(node, ast.stmt)):
            line_cost = costs.get((ed.file, statement.lineno))
            if line_cost is None and _makes_data(ed, statement) and ed.file in ran:
                line_cost = UNRANKED_COST
            if line_cost is None:
                continue
            context.clock.check()
            for node in places.parts(statement):
                yield from ((line_cost, mend, GUESSED) for mend in library.guesses(ed, node))
                for mend in (mend for trap in traps for mend in trap(ed, node)):
                    yield line_cost, mend, FOUND if mend.cost < PLAUSIBLE else GUESSED
    for finding in linter.findings_run(observation):
        line_cost = context.line_costs.get((finding.file, finding.line), UNRANKED_COST)
        yield line_cost, Mend(LIKELY, finding.why, finding.fix), FOUND


def _makes_data(ed: Editor, statement: ast.stmt) -> bool:
    return isinstance(statement, ast.Assign | ast.AnnAssign) and not ed.function_of(statement)
