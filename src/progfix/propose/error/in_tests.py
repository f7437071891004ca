"""An error in a test's own code, for using a library as an older version of it allowed."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from progfix.core.files import SourceFile
from progfix.core.observation import Observation
from progfix.core.variant import Variant
from progfix.program.outdated import checks
from progfix.program.source import read_source
from progfix.propose.error import answers
from progfix.propose.offers import ranked
from progfix.propose.proposer import Proposer
from progfix.propose.symptom import Symptom
from progfix.propose.traps import linter
from progfix.worker.errors.records import INSTANCE, RAISED, Fault
from progfix_mutators.code.editing import applied
from progfix_mutators.code.imports import module_name
from progfix_mutators.evidence import Offer

# These put the library's new spelling in place of its old one, and do nothing else.
RESPELLING = ("ruff", "follow advice", "import", "rename the uses", "rename a keyword", "call a function")


def faults(observation: Observation, folder: Path) -> Iterator[tuple[SourceFile, Fault]]:
    """Each with the file that it was raised in, as that is on disk."""
    for outcome in observation.failing:
        for fault in outcome.errors[:1]:
            if outcome.test and _is_about_a_library(fault, observation):
                path = outcome.test.helper[0] if outcome.test.helper else outcome.test.path
                yield read_source(Path(path), folder), fault


def mend(observation: Observation, file: SourceFile, fault: Fault) -> Offer | None:
    """The likeliest that leaves every assertion as it is."""
    proposer = Proposer(
        replace(observation, variant=Variant({**observation.variant.texts, file.name: file.text})), ()
    )
    symptom = Symptom(fault._replace(frames=(fault.frames[-1]._replace(file=file.name),)), proposer)
    if not symptom.locations:
        return None
    found = (each for each in linter.findings(symptom.at.ed) if each.line == symptom.at.statement.lineno)
    fixes = [Offer("ruff", each.why, each.fix) for each in found if each.fix and "NPY" in each.why]
    for offer in (*fixes, *ranked(proposer.ranker, answers(symptom))):
        splices = [each for each in offer.splices if each.file == file.name]
        if splices and offer.rule in RESPELLING and not offer.features.get("guess"):
            if checks(applied(file.text, splices)) == checks(file.text):
                return offer._replace(splices=splices)
    return None


def _is_about_a_library(fault: Fault, observation: Observation) -> bool:
    """If the test fails on what the source gave it, or lacks, then it is the source that is at fault."""
    if fault.how != RAISED or not fault.frames or fault.frames[-1].file or "NameError" in fault.kinds:
        return False
    texts, owner = observation.variant.texts, fault.owner
    home = owner.name if owner else str(fault.missing) if "ImportError" in fault.kinds else ""
    packages = {"builtins", *(module_name(file, texts).partition(".")[0] for file in texts)}
    if home.partition(".")[0] in packages or any(each and each.defined for each in (owner, fault.callee)):
        return False
    is_of_an_object = "AttributeError" in fault.kinds and owner is not None and owner.role == INSTANCE
    return fault.extinct or not is_of_an_object
