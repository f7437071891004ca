"""Ask ruff what it finds in the files that failing cases ran, and what it would change."""

from collections.abc import Iterator
from typing import NamedTuple

from progfix.core.observation import Observation
from progfix.program.diagnostics import lint
from progfix.propose.proposer import proposer_of
from progfix.worker.errors import places
from progfix_mutators.code.editing import Editor, Splice

FILES_CHECKED = 6  # those that a failing case left last
# Rules about what code does rather than how it looks, whose fix is a candidate.
FIXED = """B004 B006 E711 E712 F601 F632 F901 NPY001 NPY003 NPY201 PLE1141 PLE2510 PLE4703 PLW0120 PLW0133
    PLW0245 PLW1507 PLW1514 RUF024 RUF026 RUF032 RUF033 RUF039 RUF064""".split()
# These have no fix, or one that keeps the behaviour, so they are only evidence.
NOTED = """B002 B005 B008 B012 B015 B016 B018 B020 B023 B025 B031 B032 B034 B035 B909 COM818 F507 F634 F811
    F841 ISC004 PLE1205 PLE1206 PLE1310 PLR0124 PLR0133 PLW0127 PLW0177 PLW0711 RUF027 RUF034 RUF048 RUF066
    RUF074 SIM222 SIM223""".split()


class Finding(NamedTuple):
    file: str
    line: int  # the first of its statement
    why: str
    fix: tuple[Splice, ...]


def findings_run(observation: Observation) -> Iterator[Finding]:
    project, ran = proposer_of(observation).project, observation.lines_run
    traces = [pair for each in observation.failing for pair in each.traces.items()]
    traces.sort(key=lambda pair: -max(pair[1].last_seen.values(), default=0))
    for file in list(dict(traces))[:FILES_CHECKED]:
        if ed := project.editor(file):
            yield from (each for each in findings(ed) if each.line in ran[file])


def findings(ed: Editor) -> Iterator[Finding]:
    for each in lint(ed.text, (*FIXED, *NOTED)):
        if statement := places.statement_at(ed.tree, each.start[0]):
            fix = each.splices(ed, statement.lineno) if each.rule in FIXED else []
            yield Finding(ed.file, statement.lineno, f"ruff's {each.rule}: {each.message}", tuple(fix))
