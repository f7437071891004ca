"""Candidates that give what an exception or a warning wants, read with the live objects around it."""

import functools
import itertools
from collections import Counter
from collections.abc import Iterator, Mapping

from progfix.core.observation import Observation
from progfix.core.signal import Clue, Evidence
from progfix.core.source import Context, Stream
from progfix.core.variant import Place
from progfix.propose.error import arguments, coroutines, keys, members, messages, modules, names, values
from progfix.propose.error.renames import MISSPELT
from progfix.propose.offers import Offers, in_order, ranked
from progfix.propose.proposer import proposer_of
from progfix.propose.symptom import Symptom
from progfix.worker.errors.records import CAUGHT, RAISED, WARNED, Fault
from progfix_mutators.code import trees
from progfix_mutators.code.spelling import nearest
from progfix_mutators.evidence import Offer
from progfix_mutators.naturalness import tokens
from progfix_mutators.templates import library
from progfix_mutators.templates.engine import editable

FAMILY = "error"
FAULTS_ANSWERED, MOST_FLAGGED = 8, 120
FLAGGED_START = 3.5  # few such edits are cheaper, and most errors have been answered by then
SLIPS = {"NameError", "AttributeError", "TypeError"}  # programs seldom raise and catch these on purpose
DODGING = frozenset("if or and try suppress return continue pass None get getattr setdefault default".split())
IMPORT_WEIGHT = 12.0  # log odds that put a line which no case ran level with the one that raised

# These read the message alone, so they serve for warnings, and for errors raised far from the program.
BY_MESSAGE = (messages.advice, members.misspelt_method, values.by_template)
BY_PLACE = (
    names.undefined_name,
    modules.failed_import,
    members.missing_attribute,
    names.stray_receiver,
    keys.missing_key,
    arguments.misfitting_call,
    coroutines.plain_statement,
)


def errors(context: Context) -> Stream | None:
    observation, stream = context.observation, Offers(context, FAMILY)
    is_script = bool(context.options.script)
    for fault in _faults(observation):
        stream.add(functools.partial(_weighed, observation, fault, is_script))
        if observation.old_texts and context.unpatched and not (is_script or SLIPS.isdisjoint(fault.kinds)):
            stream.add(functools.partial(_failed, observation, fault), FLAGGED_START)
    if any(each.kind == "AsyncFunctionDef" for x in observation.statements.values() for each in x.values()):
        stream.add(functools.partial(_awaits, observation))
    return stream


def answers(symptom: Symptom) -> Iterator[Offer]:
    is_placed = symptom.locations and symptom.fault.how != WARNED
    for read in BY_MESSAGE + (BY_PLACE if is_placed else ()):
        yield from in_order(read(symptom), FAMILY, by_rule=bool(symptom.change.files))


def flagged(symptom: Symptom, why: str) -> list[Offer]:
    """The likeliest edits of the expression at fault, whatever the message says of it."""
    ed, focus = symptom.at.ed, symptom.at.focus
    engine, parts = symptom.proposer.engine(ed), {*trees.parts(focus), ed.parents[focus]}
    nodes = (each for each in editable(ed, symptom.at.statement, None) if each in parts)
    offers = engine.offers(engine.drafts(nodes, library.general(), {"flagged": 1.0}))
    return [each._replace(why=why) for each in itertools.islice(offers, MOST_FLAGGED)]


def _failed(observation: Observation, fault: Fault) -> list[Offer]:
    symptom = Symptom(fault, proposer_of(observation))
    is_placed = symptom.locations and symptom.at.ed.file
    return flagged(symptom, f"it raised {fault.kinds[0]}") if is_placed else []


def _weighed(observation: Observation, fault: Fault, is_script: bool) -> list[Offer]:
    proposer = proposer_of(observation)
    # The ranker knows only a type checker's errors. One that ended a case is more surely why it fails, and a
    # warning or one that the program caught is less so.
    doubts = {
        "raised": fault.how == RAISED,
        "not raised": fault.how != RAISED,
        "handled": fault.how == CAUGHT and SLIPS.isdisjoint(fault.kinds),
    }
    found = ranked(proposer.ranker, (each.having(doubts) for each in answers(Symptom(fault, proposer))))
    if is_script:
        return [each for each in found if fault.how == RAISED and _is_pointed(each, proposer.project.texts)]
    return found


def _is_pointed(offer: Offer, texts: Mapping[str, str]) -> bool:
    """Where passing means only not to crash: no guess, and nothing that dodges or drops the work."""
    old = Counter(x for each in offer.splices for x in tokens(texts[each.file][each.start : each.end]))
    new = Counter(x for each in offer.splices for x in tokens(each.text))
    gone, added = ([each for each in part if each.isidentifier()] for part in (old - new, new - old))
    if offer.features.get("guess") or offer.features.get("sets a variable") or DODGING.intersection(added):
        return False
    is_told = offer.features.get("is advised") or offer.features.get("the change renames it so")
    return bool(is_told) or all(nearest(each, added, MISSPELT) for each in gone)


def _awaits(observation: Observation) -> list[Offer]:
    proposer = proposer_of(observation)
    return ranked(proposer.ranker, in_order(coroutines.forgotten_awaits(proposer), FAMILY))


def _faults(observation: Observation) -> list[Fault]:
    """The distinct ones, the most telling first."""
    found = [fault for outcome in (*observation.failing, *observation.passing) for fault in outcome.errors]
    distinct: dict[object, Fault] = {}
    for fault in sorted(found, key=lambda each: (RAISED, CAUGHT, WARNED).index(each.how)):
        place = [frame[:3] for frame in fault.frames if frame.file][-1:]
        distinct.setdefault((fault.kinds[0], *place, fault.missing if place else fault.message), fault)
    return list(distinct.values())[:FAULTS_ANSWERED]


def missing_imports(observation: Observation) -> Evidence:
    """The places at which an import would supply a name that is not defined."""
    clues: dict[Place, Clue] = {}
    for fault in (fault for each in observation.failing for fault in each.errors):
        if fault.kinds[0] == "NameError" and fault.missing and not observation.variant.steps:
            symptom = Symptom(fault, proposer_of(observation))
            if symptom.locations and symptom.at.ed.file:
                for offer in itertools.islice(names.imported(symptom, fault.missing), 1):
                    clues |= {
                        (each.file, each.line): Clue(IMPORT_WEIGHT, offer.why) for each in offer.splices
                    }
    return clues
