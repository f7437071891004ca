"""Separate two rivals by symbolic execution, which needs the optional extra `symbolic`."""

import contextlib
import importlib.util
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from progfix.core.case import Case
from progfix.core.clock import Clock
from progfix.core.errors import InputError, OutOfTime
from progfix.core.options import Options
from progfix.core.suite import Calls
from progfix.inputs.domain import Domain, Signature
from progfix.inputs.random import LARGER
from progfix.suites import pool
from progfix.suites.pool import Died, Pool
from progfix.worker.symbolic.host import SEPARATE, Rivals, Target
from progfix.worker.wire import LIMIT, RAISED
from progfix_mutators.code import syntax

LARGEST_NUMBER, LONGEST_TEXT, MOST_ITEMS = 10**9, 8, 4
FUNCTIONS_SEARCHED = 4
ROWS_WANTED = 4  # some will break a constraint between arguments, or not hold up in a real run
START_SECONDS = 5.0  # to load CrossHair and its solver, on top of the time for the search
CHECK_STEPS = 200_000
BOUNDS = (
    f"numbers up to {LARGEST_NUMBER:,} in size, texts of up to {LONGEST_TEXT} characters "
    f"and lists of up to {MOST_ITEMS} items, unless the cases fix a length"
)


@dataclass(frozen=True)
class Separation:
    case: Case | None  # an input on which the two differ, confirmed by running them
    note: str  # the bounds that were searched, or why there was no search


def require() -> None:
    if importlib.util.find_spec("crosshair") is None:
        raise InputError("--symbolic needs CrossHair; install it with: pip install 'progfix[symbolic]'")


def separate(calls: Calls, first: str, second: str, options: Options, seconds: float) -> Separation:
    """Search for so long, once CrossHair has loaded, for an input on which two texts differ."""
    domain = Domain(calls.cases, syntax.parse(first), options.seed)
    signatures = [each for each in domain.signatures.values() if each.like.form != "stdin"]
    del signatures[FUNCTIONS_SEARCHED:]
    if not signatures:
        return _none("needs arguments or variables; it does not apply to these cases")
    context = pool.common_context("symbolic", options.folder, False, options, str(calls.file.path))
    rivals = Rivals((first, second), seconds / len(signatures), ROWS_WANTED)
    clock = Clock(seconds + START_SECONDS)
    paths, complete = 0, True
    workers = Pool(pool.interpreter(options.python), context, {"PYTHONHASHSEED": "0"}, 1, clock)
    with contextlib.closing(workers):
        for signature in signatures:
            try:
                (reply,) = workers.run(SEPARATE, rivals, [[_request(signature)]])
            except OutOfTime:
                reply = Died("ran out of time")
            if reply is None:
                return _none("was skipped: the --python interpreter lacks crosshair-tool")
            if isinstance(reply, Died):
                return _none(f"gave no answer: CrossHair {reply.cause}")
            rows, tried, exhausted, error = reply
            domain.rng.start(1.0, LARGER)
            if case := _confirmed(calls, first, second, [signature.fitted(row, domain.rng) for row in rows]):
                return Separation(case, f"Symbolic search found this input among {BOUNDS}.")
            if error:
                return _none(f"gave no answer: CrossHair stopped with {error}")
            paths, complete = paths + tried, complete and exhausted and not rows
    extent = f"all {paths:,} paths" if complete else f"{paths:,} paths, not all that there are,"
    return _none(f"found no difference on {extent} for {BOUNDS}")


def _none(why: str) -> Separation:
    return Separation(None, f"Symbolic search {why}.")


def _confirmed(calls: Calls, first: str, second: str, inputs: Sequence[Case | None]) -> Case | None:
    """The solver's floats are not quite Python's, and its results ignore the tolerance."""
    cases = [case for case in inputs if case]
    ours, theirs = (list(calls.probe(text, cases, CHECK_STEPS)) for text in (first, second))
    for case, one, other in zip(cases, ours, theirs, strict=True):
        if LIMIT in (one.status, other.status) or one.status == other.status == RAISED:
            continue
        if one.status != other.status:
            return case
        if one.checksum != other.checksum and one.actual is not ...:
            (again,) = calls.probe(second, [case.answered(one.actual)], CHECK_STEPS)
            if not again.passed:
                return case
    return None


class _Part(int):
    """Stands in a call's text for one value of the row."""

    def __repr__(self) -> str:
        return f"__row__[{int(self)}]"


def _request(signature: Signature) -> Target:
    bounds = ("record", False, [bounds_of(column) for column in zip(*signature.rows, strict=True)])
    case = signature.case([*map(_Part, range(len(signature.rows[0])))])
    if case.form == "bind":
        return Target(list(case.payload), case.target, bounds)
    return Target([], case.target if case.form == "call" else case.as_call(repr), bounds)


def bounds_of(values: Sequence[Any]) -> tuple[Any, ...]:
    """A kind and its details. A value of any other kind keeps its first given value.

    int, float  the least and the greatest
    str         the least and the greatest length
    record      whether it is a tuple; the bounds of each part
    items       whether it is a tuple; the bounds of an item; the least and most items; whether they ascend
    """
    kinds = set(map(type, values or [0]))
    if kinds == {bool}:
        return ("bool",)
    if kinds <= {int, float}:
        low = min(values, default=0)
        least = min(low, 1) if low >= 0 else -LARGEST_NUMBER
        return "float" if float in kinds else "int", least, LARGEST_NUMBER
    if not kinds <= {list, tuple} and kinds != {str}:
        return "fixed", values[0]
    lengths = set(map(len, values))
    if kinds == {str}:
        return "str", min(*lengths, 1), max(LONGEST_TEXT, *(lengths if len(lengths) == 1 else [0]))
    if len(lengths) == 1 and len(values) > 2 and values[0]:
        return "record", kinds == {tuple}, [bounds_of(column) for column in zip(*values, strict=True)]
    item = bounds_of([item for value in values for item in value])
    ascending = item[0] in ("int", "float") and sum(len(each) > 2 for each in values) > 1
    ascending = ascending and all(list(each) == sorted(each) for each in values)
    return "items", kinds == {tuple}, item, min(*lengths, 1), MOST_ITEMS, ascending
