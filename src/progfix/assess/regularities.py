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

Regularity = tuple[str, str, int | None]  # in the user's words; its function; the argument that it speaks of


def regularities(cases: Sequence[Case]) -> set[Regularity]:
    distinct = {case.shown_input(): case for case in cases[:CASES_READ] if case.expects != "raises"}
    seen = Counter(each for case in distinct.values() for each in tested(case, case.want))
    return {each for (each, _), count in seen.items() if count >= WITNESSES and not seen[each, False]}


def tested(case: Case, result: Any) -> Iterator[tuple[Regularity, bool]]:
    """The usual invariants of sequences that apply and could fail, and whether each holds."""
    if not isinstance(result, list | tuple) or case.form == "stdin":
        return
    for order, field in itertools.product(("rising", "falling") * (len(result) > 2), (None, *range(FIELDS))):
        with contextlib.suppress(TypeError, LookupError):
            keys = [item if field is None else item[field] for item in result]
            name = f"is in {order} order{'' if field is None else f' of field {field}'}"
            yield (name, case.callee, None), keys == sorted(keys, reverse=order == "falling")
    for at, given in enumerate(split(case).row):
        if isinstance(given, list | tuple) and len(given) > 1:
            found = _of_argument([*map(repr, result)], [*map(repr, given)])
            yield from (((name, case.callee, at), holds) for name, holds in found)


def _of_argument(result: list[str], given: list[str]) -> Iterator[tuple[str, bool]]:
    yield "takes its items from an argument", Counter(result) <= Counter(given)
    yield "has each item of an argument", set(given) <= set(result)
    rest = iter(given)
    yield "keeps an argument's order", all(item in rest for item in result)
    if len(set(given)) < len(given):
        yield "has no repeats", len(set(result)) == len(result)
    yield "has the size of an argument", len(result) == len(given)
