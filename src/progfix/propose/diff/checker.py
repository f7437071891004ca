"""Ask the type checker ty what is wrong now and was not at the base. Each diagnostic is read as an error."""

from __future__ import annotations

import builtins
import itertools
import json
import os
import re
import subprocess
import tempfile
from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from ty import find_ty_bin

from progfix.propose.error.answers import answers
from progfix.propose.offers import ranked
from progfix.propose.proposer import Proposer
from progfix.propose.symptom import DIAGNOSED, Symptom
from progfix.worker.errors.records import Fault, Frame
from progfix_mutators.code import trees
from progfix_mutators.evidence import Offer
from progfix_mutators.templates import library
from progfix_mutators.templates.engine import editable

FILES_CHECKED, MOST_DIAGNOSTICS, MOST_EDITS = 12, 6, 20
LONGEST_WAIT = 10.0  # seconds; it mostly takes a tenth of one
SETTINGS = """
analysis.respect-type-ignore-comments = false
rules.possibly-unresolved-reference = "warn"
"""
# The exception that each of its rules foretells. Its other rules are about annotations alone.
ERRORS = {
    "unresolved-reference": "NameError",
    "possibly-unresolved-reference": "UnboundLocalError",
    "missing-module-member": "ImportError",
    "missing-attribute": "AttributeError",
    **dict.fromkeys(
        "unknown-argument missing-argument too-many-positional-arguments parameter-already-assigned "
        "invalid-argument-type no-matching-overload unsupported-operator not-iterable not-subscriptable "
        "not-callable invalid-await invalid-return-type".split(),
        "TypeError",
    ),
}


class Diagnostic(NamedTuple):
    file: str
    rule: str
    message: str
    start: tuple[int, int]  # line and character, from 1
    end: tuple[int, int]


def check(texts: Mapping[str, str], files: Collection[str], seconds: float) -> list[Diagnostic]:
    """It sees only these texts: no settings of the project's, and no environment."""
    if not files:
        return []
    with tempfile.TemporaryDirectory(prefix="progfix-") as name:
        folder = Path(name).resolve()
        inside = {
            file: text for file, text in texts.items() if (folder / file).resolve().is_relative_to(folder)
        }
        for file, text in inside.items():
            (folder / file).parent.mkdir(parents=True, exist_ok=True)
            (folder / file).write_text(text, encoding="utf-8", errors="replace", newline="")
        if not (checked := [file for file in files if file in inside]):
            return []
        (folder / "ty.toml").write_text(SETTINGS)
        options = (
            "check --config-file ty.toml --output-format gitlab --exit-zero --python-version 3.13 --".split()
        )
        environment = {key: value for key, value in os.environ.items() if key == "SYSTEMROOT"}
        command = [find_ty_bin(), *options, *checked]
        run = subprocess.run(
            command, cwd=folder, env=environment, capture_output=True, check=True, timeout=seconds
        )
    found = []
    for each in json.loads(run.stdout):
        place, rule = each["location"], each["check_name"]
        start, end = ((at["line"], at["column"]) for at in map(place["positions"].get, ("begin", "end")))
        message = each["description"].removeprefix(f"{rule}: ")
        found.append(Diagnostic(Path(place["path"]).as_posix(), rule, message, start, end))
    return [each for each in found if each.rule in ERRORS]


def new_diagnostics(proposer: Proposer, seconds: float) -> list[Diagnostic]:
    texts, old_texts = proposer.project.texts, proposer.ranker.evidence.old_texts
    gone = {trees.name_of(x) for x in proposer.change.removed if isinstance(x, trees.Definition)}
    users = (file for file in proposer.project.files if any(name in texts[file] for name in gone))
    files = list(dict.fromkeys([*proposer.ranker.evidence.related, *users]))[:FILES_CHECKED]
    try:
        now = check(texts, files, min(seconds, LONGEST_WAIT))
        before = check({**texts, **old_texts}, {each.file for each in now}, min(seconds, LONGEST_WAIT))
    except subprocess.TimeoutExpired:
        return []
    gained = Counter(each[:3] for each in now) - Counter(each[:3] for each in before)
    return [each for each in now if each[:3] in gained]


def _symptoms(proposer: Proposer, seconds: float) -> Iterator[Symptom]:
    for file, rule, message, *places in new_diagnostics(proposer, seconds):
        if ed := proposer.project.editor(file):
            (line, start), (last, end) = (
                (row, len(ed.lines[row - 1][: at - 1].encode())) for row, at in places
            )
            frame = Frame(file, line, (line, start, last, end), "", {}, {})
            missing = "".join(re.findall(r"`(\w+)`", message)[-1:]) if ERRORS[rule] != "TypeError" else None
            kinds = tuple(each.__name__ for each in getattr(builtins, ERRORS[rule]).mro())
            symptom = Symptom(Fault(DIAGNOSED, kinds, message, (frame,), missing=missing), proposer)
            if symptom.locations and proposer.reached(ed, symptom.at.statement):
                yield symptom


def diagnosed(proposer: Proposer, seconds: float) -> list[Offer]:
    """What each diagnostic wants, and the likeliest edits of the code that it flags."""
    found: list[Offer] = []
    distinct = {(each.fault.message, each.at.ed): each for each in reversed([*_symptoms(proposer, seconds)])}
    for symptom in [*distinct.values()][::-1][:MOST_DIAGNOSTICS]:
        ed, focus = symptom.at.ed, symptom.at.focus
        engine, flagged = proposer.engine(ed), {*trees.parts(focus), ed.parents[focus]}
        nodes = (each for each in editable(ed, symptom.at.statement) if each in flagged)
        edits = engine.offers(engine.drafts(nodes, library.general(), {"flagged": 1.0}))
        why = f"since your change, ty says: {symptom.fault.message}"
        found += (each._replace(why=why) for each in itertools.islice(edits, MOST_EDITS))
        found += answers(symptom)
    return ranked(proposer.ranker, found)
