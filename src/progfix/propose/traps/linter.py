"""Ask ruff what it finds in the files that failing cases ran, and what it would change."""

from __future__ import annotations

import functools
import json
import os
import subprocess
from collections.abc import Iterator
from typing import Any, NamedTuple

from ruff.__main__ import find_ruff_bin  # type: ignore[import-untyped]  # older ones have it only there

from progfix.core.observation import Observation
from progfix.propose.proposer import proposer_of
from progfix.worker.errors import places
from progfix_mutators.code.editing import Editor, Splice

FILES_CHECKED = 6  # those that a failing case left last
# Rules about what code does rather than how it looks, whose fix is a candidate.
FIXED = """B004 B006 E711 E712 F601 F632 F901 NPY001 NPY003 NPY201 PLE1141 PLE2510 PLE4703 PLW0120 PLW0133
    PLW0245 PLW1507 PLW1514 RUF024 RUF026 RUF027 RUF032 RUF033 RUF039 RUF064""".split()
# These have no fix, or one that keeps the behaviour, so they are only evidence.
NOTED = """B002 B005 B008 B012 B015 B016 B018 B020 B023 B025 B031 B032 B034 B035 B909 COM818 F507 F634 F811
    F841 ISC004 PLE1205 PLE1206 PLE1310 PLR0124 PLR0133 PLW0127 PLW0177 PLW0711 RUF034 RUF048 RUF066 RUF074
    SIM222 SIM223""".split()


# Whole families are asked for, since ruff refuses a code that its version lacks.
SELECTED = ",".join(sorted({code.rstrip("0123456789") for code in FIXED + NOTED}))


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
            yield from (each for each in _findings(ed) if each.line in ran[file])


@functools.lru_cache(maxsize=4 * FILES_CHECKED)
def _findings(ed: Editor) -> list[Finding]:
    # The project's own settings and `noqa` marks say what its authors like, not what fails.
    options = "check --isolated --no-cache --preview --ignore-noqa --exit-zero --output-format json".split()
    command = [find_ruff_bin(), *options, "--select", SELECTED, "-"]
    # Its variables outrank its flags, and one of them names a file to overwrite.
    environment = {name: value for name, value in os.environ.items() if not name.startswith("RUFF_")}
    text = ed.text.encode(errors="replace")
    run = subprocess.run(command, input=text, env=environment, capture_output=True, check=True)
    found = []
    for each in (each for each in json.loads(run.stdout) if each["code"] in FIXED + NOTED):
        if statement := places.statement_at(ed.tree, each["location"]["row"]):
            edits = each["fix"]["edits"] if each["fix"] and each["code"] in FIXED else ()
            spans = [(_offset(ed, edit["location"]), _offset(ed, edit["end_location"])) for edit in edits]
            fix = [
                ed.splice(*span, edit["content"] or "", statement)
                for span, edit in zip(spans, edits, strict=True)
            ]
            found.append(
                Finding(ed.file, statement.lineno, f"ruff's {each['code']}: {each['message']}", tuple(fix))
            )
    return found


def _offset(ed: Editor, place: Any) -> int:
    """ruff counts characters, from 1."""
    return (
        ed.offset(place["row"], 0) + int(place["column"]) - 1
        if place["row"] <= len(ed.lines)
        else len(ed.text)
    )
