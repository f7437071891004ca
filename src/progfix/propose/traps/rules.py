"""Put each node of the suspect statements to each trap, and make entries of the mends."""

from __future__ import annotations

import ast
import itertools
from collections.abc import Callable, Iterator

from progfix.core.source import Context, Entry
from progfix.propose import editing
from progfix.propose.editing import Editor
from progfix.propose.errors.incident import LIKELY, Mend, enclosing_function, lines_run
from progfix.propose.errors.project import Project
from progfix.propose.traps import calls, expressions, library, linter, sharing
from progfix.worker.errors import places

Trap = Callable[[Editor, ast.AST], Iterator[Mend]]

FAMILY = "traps"
LINES_READ = 150  # of the ranking
LINE_SHARE = 0.3  # of a line's cost: a trap is evidence in itself, so its line's rank matters less
UNRANKED_COST = 5.0  # of a statement that ran at import, in a file that a failing case ran
TRAPS: tuple[Trap, ...] = (*sharing.TRAPS, *expressions.TRAPS, *calls.TRAPS)


def entries(context: Context) -> Iterator[Entry]:
    texts = context.observation.variant.texts
    for line_cost, mend in _mends(context):
        cost = mend.cost + LINE_SHARE * line_cost
        if entry := editing.entry(texts, mend.splices, cost, mend.why, FAMILY, tied=len(mend.splices) > 1):
            yield entry


def _mends(context: Context) -> Iterator[tuple[float, Mend]]:
    observation = context.observation
    project, usages = Project(observation.variant.texts), library.by_name(observation)
    costs = dict(itertools.islice(context.line_costs.items(), LINES_READ))
    ran = lines_run(observation)
    for ed in filter(None, map(project.editor, dict.fromkeys(file for file, _ in costs))):
        for statement in (node for node in ed.parents if isinstance(node, ast.stmt)):
            line_cost = costs.get((ed.file, statement.lineno))
            if line_cost is None and _makes_data(ed, statement) and ed.file in ran:
                line_cost = UNRANKED_COST
            if line_cost is not None:
                context.clock.check()
                for node in places.parts(statement):
                    yield from ((line_cost, mend) for trap in TRAPS for mend in trap(ed, node))
                    yield from ((line_cost, mend) for mend in library.other_usages(ed, node, usages))
    for finding in linter.findings_run(observation):
        line_cost = context.line_costs.get((finding.file, finding.line), UNRANKED_COST)
        yield line_cost, Mend(LIKELY, finding.why, finding.fix)


def _makes_data(ed: Editor, statement: ast.stmt) -> bool:
    return isinstance(statement, ast.Assign | ast.AnnAssign) and not enclosing_function(ed, statement)
