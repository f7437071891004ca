"""Put each fault of an observation to each way of answering one, and make entries of the mends."""

from __future__ import annotations

from collections.abc import Callable, Iterator

from progfix.core.observation import Observation
from progfix.core.source import Context, Entry
from progfix.propose import joining
from progfix.propose.errors import (
    absent,
    arguments,
    attributes,
    callees,
    calls,
    classes,
    coroutines,
    fields,
    idioms,
    keys,
    kinds,
    messages,
    misuse,
    modules,
    names,
    representations,
    texts,
)
from progfix.propose.errors.incident import Incident
from progfix.propose.mends import Mend
from progfix.worker.errors.records import CAUGHT, RAISED, WARNED, Fault
from progfix_mutators.code.editing import Splice
from progfix_mutators.code.project import Project

Answer = Callable[[Incident], Iterator[Mend]]

FAMILY = "error"
FAULTS_ANSWERED = 8
# These read the message alone, so they serve for warnings, and for errors raised far from the program.
BY_MESSAGE: tuple[Answer, ...] = (
    messages.advice,
    coroutines.unawaited,
    classes.incomplete_class,
    fields.named_field,
    idioms.changed_copy,
)
BY_PLACE: tuple[Answer, ...] = (
    names.undefined_name,
    modules.failed_import,
    attributes.missing_attribute,
    absent.absent_helper,
    classes.never_set,
    classes.own_property,
    keys.missing_key,
    arguments.misfitting_call,
    calls.twin_function,
    calls.switch,
    callees.misfitting_def,
    kinds.wrong_kind,
    misuse.not_called,
    misuse.not_callable,
    misuse.not_subscriptable,
    misuse.nothing_made,
    coroutines.wrongly_asynchronous,
    representations.naive_time,
    representations.text_or_bytes,
    representations.not_serialisable,
    idioms.unordered,
    idioms.changed_while_looping,
    idioms.ambiguous_truth,
    idioms.wrong_shape,
    idioms.stray_comma,
    idioms.unhandled,
    texts.unparsed_number,
    texts.unparsed_time,
    texts.refused_option,
)
# An error that the program caught, or a warning, is less surely why a case fails.
DOUBTS = {RAISED: 0.0, CAUGHT: 0.8, WARNED: 1.2}
HANDLED_COST = 2.0  # more for a caught error of a kind that programs raise and catch on purpose
SLIPS = ("NameError", "AttributeError", "TypeError")
ALONE_COST = 2.0  # of mending one place and leaving its twins, in case one of those was no twin


def answers(context: Context) -> Iterator[Entry]:
    files, cheapest = context.observation.variant.texts, dict[frozenset[Splice], Entry]()
    for mend in _mends(context):
        whole = list(dict.fromkeys([*mend.splices, *mend.elsewhere]))
        forms = [(whole, mend.cost), (list(mend.splices), mend.cost + ALONE_COST)]
        for splices, cost in forms if mend.splices else ():
            # A splice without a file is to a test, which is never edited.
            changes = all(each.file for each in splices) and any(
                files[f][a:b] != new for f, a, b, new, _ in splices
            )
            known = cheapest.get(key := frozenset(splices))
            if changes and (known is None or cost < known.cost):
                if entry := joining.entry(
                    files, splices, max(cost, 0), mend.why, FAMILY, tied=len(splices) > 1
                ):
                    cheapest[key] = entry
    return iter(cheapest.values())


def _mends(context: Context) -> Iterator[Mend]:
    observation = context.observation
    project = Project(observation.variant.texts)
    yield from coroutines.forgotten_awaits(observation, project)
    for fault in _faults(observation):
        incident, doubt = Incident(fault, observation, project), DOUBTS[fault.how]
        doubt += HANDLED_COST * (fault.how == CAUGHT and not incident.is_a(*SLIPS))
        for answer in BY_MESSAGE + (BY_PLACE if incident.sites and fault.how != WARNED else ()):
            context.clock.check()
            yield from (mend._replace(cost=mend.cost + doubt) for mend in answer(incident))


def _faults(observation: Observation) -> list[Fault]:
    """The distinct ones, the most telling first."""
    found = [fault for outcome in (*observation.failing, *observation.passing) for fault in outcome.errors]
    distinct: dict[object, Fault] = {}
    for fault in sorted(found, key=lambda each: DOUBTS[each.how]):
        place = [frame[:3] for frame in fault.frames if frame.file][-1:]
        distinct.setdefault((fault.kinds[0], *place, fault.missing if place else fault.message), fault)
    return list(distinct.values())[:FAULTS_ANSWERED]
