"""Put a symptom to each reader of what it wants."""

from __future__ import annotations

from collections.abc import Callable, Iterator

from progfix.propose.error import (
    absent,
    arguments,
    classes,
    coroutines,
    keys,
    members,
    messages,
    modules,
    names,
    texts,
    values,
)
from progfix.propose.offers import in_order
from progfix.propose.symptom import Symptom
from progfix.worker.errors.records import WARNED
from progfix_mutators.evidence import Offer

Reader = Callable[[Symptom], Iterator[Offer]]
FAMILY = "error"
# These read the message alone, so they serve for warnings, and for errors raised far from the program.
BY_MESSAGE: tuple[Reader, ...] = (
    messages.advice,
    coroutines.unawaited,
    classes.incomplete_class,
    values.by_template,
)
BY_PLACE: tuple[Reader, ...] = (
    names.undefined_name,
    modules.failed_import,
    members.missing_attribute,
    absent.absent_helper,
    keys.missing_key,
    arguments.misfitting_call,
    classes.misdeclared,
    values.by_member,
    values.nothing_returned,
    texts.unparsed_time,
)


def answers(symptom: Symptom) -> Iterator[Offer]:
    is_placed = symptom.locations and symptom.fault.how != WARNED
    for read in BY_MESSAGE + (BY_PLACE if is_placed else ()):
        yield from in_order(read(symptom), FAMILY, by_rule=bool(symptom.change.files))
