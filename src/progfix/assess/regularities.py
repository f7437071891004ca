"""What holds of every expected result, and so probably of right results on other inputs too."""

from __future__ import annotations

import ast
import itertools
from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any

from progfix.core.case import Case
from progfix_mutators.code.syntax import parse_expression

CASES_READ = 60
WITNESSES = 3  # distinct cases in which a regularity could have failed
FIELDS = 4  # of a row; a wider one is seldom sorted by a later field
_SEQUENCES = (list, tuple)

# A test gives None where it does not apply, or could not fail.
Test = Callable[[Any, Any], bool | None]


def _ordered(reverse: bool, field: int | None) -> Test:
    def test(result: Any, _: Any) -> bool | None:
        if not isinstance(result, _SEQUENCES) or len(result) < 3:
            return None
        keys = [item if field is None else item[field] for item in result]
        return keys == sorted(keys, reverse=reverse)

    return test


def _of_items(holds: Callable[[list[str], list[str]], bool | None]) -> Test:
    def test(result: Any, given: Any) -> bool | None:
        if not (isinstance(result, _SEQUENCES) and isinstance(given, _SEQUENCES) and len(given) > 1):
            return None
        return holds([repr(item) for item in result], [repr(item) for item in given])

    return test


def _in_order(result: list[str], given: list[str]) -> bool:
    rest = iter(given)
    return all(item in rest for item in result)


def _once_each(items: list[str]) -> bool:
    return len(set(items)) == len(items)


def _within(result: Any, given: Any) -> bool | None:
    """An index or a count."""
    return 0 <= result <= len(given) if type(result) is int and isinstance(given, _SEQUENCES) else None


def _as_long(result: Any, given: Any) -> bool | None:
    size = len(given) if isinstance(given, _SEQUENCES) else given
    return len(result) == size if isinstance(result, _SEQUENCES) and type(size) is int and size > 1 else None


# The usual invariants of sequences: order, size, membership and uniqueness.
OF_RESULTS: dict[str, Test] = {
    f"is in {order} order{'' if field is None else f' of field {field}'}": _ordered(order == "falling", field)
    for order, field in itertools.product(("rising", "falling"), (None, *range(FIELDS)))
}
OF_ARGUMENTS: dict[str, Test] = {
    "takes its items from an argument": _of_items(lambda result, given: not Counter(result) - Counter(given)),
    "has each item of an argument": _of_items(lambda result, given: set(given) <= set(result)),
    "keeps an argument's order": _of_items(_in_order),
    "has no repeats": _of_items(lambda result, given: None if _once_each(given) else _once_each(result)),
    "has the size of an argument": _as_long,
    "lies within an argument's length": _within,
}


class Regularities:
    """Those of the cases of one function."""

    def __init__(self, cases: Sequence[Case]) -> None:
        rows = [(case.want, _arguments(case)) for case in cases[:CASES_READ] if case.expects != "raises"]
        rows = list({repr(row): row for row in rows}.values())
        count = min((len(arguments) for _, arguments in rows), default=0)
        candidates = [(name, test, -1) for name, test in OF_RESULTS.items()]
        candidates += [
            (name, test, at) for (name, test), at in itertools.product(OF_ARGUMENTS.items(), range(count))
        ]
        self._held = []
        for name, test, at in candidates:
            seen = Counter(_apply(test, at, *row) for row in rows)
            if seen[True] >= WITNESSES and not seen[False]:
                self._held.append((name, test, at))

    def broken_by(self, case: Case, result: Any) -> str | None:
        arguments = _arguments(case) if self._held else []
        return next(
            (name for name, test, at in self._held if _apply(test, at, result, arguments) is False), None
        )


def _apply(test: Test, at: int, result: Any, arguments: list[Any]) -> bool | None:
    try:
        return test(result, arguments[at] if at >= 0 else None)
    except (TypeError, LookupError):
        return None


def _arguments(case: Case) -> list[Any]:
    if case.form == "call":
        call = parse_expression(case.target)
        return [_literal(argument) for argument in getattr(call, "args", ())]
    return list(
        case.payload[0] if case.form == "args" else case.payload.values() if case.form == "bind" else ()
    )


def _literal(node: ast.expr) -> Any:
    try:
        return ast.literal_eval(node)
    except (ValueError, TypeError):
        return None
