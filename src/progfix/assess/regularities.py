"""What holds of every expected result, and so probably of right results on other inputs too."""

import contextlib
import itertools
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

from progfix.core.case import Case
from progfix.inputs.forms import split

CASES_READ = 60
WITNESSES = 3  # distinct cases in which a regularity could have failed
FIELDS = 4  # of a row; a wider one is seldom sorted by a later field

Regularity = tuple[str, int | None]  # in the user's words, and the argument that it speaks of


def regularities(cases: Sequence[Case]) -> set[Regularity]:
    """Those of the cases of one function."""
    rows = [(case.want, _arguments(case)) for case in cases[:CASES_READ] if case.expects != "raises"]
    seen = Counter(each for row in {repr(row): row for row in rows}.values() for each in _tested(*row))
    held = {each for (each, holds), count in seen.items() if holds and count >= WITNESSES}
    return {each for each in held if not seen[each, False]}


def broken(held: set[Regularity], case: Case, result: Any) -> str:
    tested = _tested(result, _arguments(case)) if held else ()
    return next((each[0] for each, holds in tested if each in held and not holds), "")


def _arguments(case: Case) -> list[Any]:
    return [] if case.form == "stdin" else split(case).row


def _tested(result: Any, arguments: list[Any]) -> Iterator[tuple[Regularity, bool]]:
    """The usual invariants of sequences that apply and could fail, and whether each holds."""
    if isinstance(result, list | tuple) and len(result) > 2:
        for order, field in itertools.product(("rising", "falling"), (None, *range(FIELDS))):
            with contextlib.suppress(TypeError, LookupError):
                keys = [item if field is None else item[field] for item in result]
                name = f"is in {order} order{'' if field is None else f' of field {field}'}"
                yield (name, None), keys == sorted(keys, reverse=order == "falling")
    for at, given in enumerate(arguments):
        yield from (((name, at), holds) for name, holds in _of_argument(result, given))


def _of_argument(result: Any, given: Any) -> Iterator[tuple[str, bool]]:
    is_sequence = isinstance(given, list | tuple)
    if type(result) is int and is_sequence:
        yield "lies within an argument's length", 0 <= result <= len(given)
    size = len(given) if is_sequence else given
    if not (isinstance(result, list | tuple) and type(size) is int and size > 1):
        return
    if is_sequence:
        ours, theirs = [*map(repr, result)], [*map(repr, given)]
        yield "takes its items from an argument", Counter(ours) <= Counter(theirs)
        yield "has each item of an argument", set(theirs) <= set(ours)
        rest = iter(theirs)
        yield "keeps an argument's order", all(item in rest for item in ours)
        if len(set(theirs)) < size:
            yield "has no repeats", len(set(ours)) == len(ours)
    yield "has the size of an argument", len(result) == size
