"""Ask the type checker ty what is wrong now and was not at the base. Each diagnostic is read as an error."""

import builtins
import re
import subprocess
from collections import Counter
from collections.abc import Iterator

from progfix.program.diagnostics import Diagnostic, type_check
from progfix.propose.error import answers, flagged
from progfix.propose.offers import ranked
from progfix.propose.proposer import Proposer
from progfix.propose.symptom import DIAGNOSED, Symptom
from progfix.worker.errors.records import Fault, Frame
from progfix_mutators.code import trees
from progfix_mutators.evidence import Offer

FILES_CHECKED, MOST_DIAGNOSTICS = 12, 6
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


def new_diagnostics(proposer: Proposer, seconds: float) -> list[Diagnostic]:
    texts, old_texts = proposer.project.texts, proposer.ranker.evidence.old_texts
    gone = {trees.name_of(x) for x in proposer.change.removed if isinstance(x, trees.Definition)}
    users = (file for file in proposer.project.files if any(name in texts[file] for name in gone))
    files = list(dict.fromkeys([*proposer.ranker.evidence.related, *users]))[:FILES_CHECKED]
    try:
        now = [each for each in type_check(texts, files, seconds) if each.rule in ERRORS]
        before = type_check({**texts, **old_texts}, {each.file for each in now}, seconds)
    except subprocess.TimeoutExpired:
        return []
    gained = Counter(each[:3] for each in now) - Counter(each[:3] for each in before)
    return [each for each in now if each[:3] in gained]


def _symptoms(proposer: Proposer, seconds: float) -> Iterator[Symptom]:
    for file, rule, message, *places, _ in new_diagnostics(proposer, seconds):
        if ed := proposer.project.editor(file):
            ends = [(row, len(ed.lines[row - 1][: column - 1].encode())) for row, column in places]
            frame = Frame(file, ends[0][0], (*ends[0], *ends[1]), "", {}, {})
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
        found += flagged(symptom, f"since your change, ty says: {symptom.fault.message}")
        found += answers(symptom)
    return ranked(proposer.ranker, found)
