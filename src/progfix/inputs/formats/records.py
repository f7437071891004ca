"""Turn a record of any format into a case, or say what is wrong with it."""

import difflib
import json
import re
from collections.abc import Iterator
from typing import Any

from progfix.core import limits
from progfix.core.case import Case, Expects, Form
from progfix.inputs.literals import python_literal, too_deep
from progfix.worker import values
from progfix.worker.compare import last_place, tidy

Records = Iterator[tuple[int, Any, str]]  # each with its line, and its expected numbers as they are written

INPUT_KEYS = ("args", "input", "call", "stdin")
OUTPUT_KEYS: dict[str, Expects] = {
    "output": "json",
    "expected": "json",
    "output_py": "python",
    "stdout": "stdout",
    "raises": "raises",
}
TEXT_KEYS = ("call", "stdin", "output_py", "stdout", "raises", "function")
KEY_TYPES: dict[str, type] = dict.fromkeys(TEXT_KEYS, str) | {"args": list, "kwargs": dict}
TYPE_NAMES: dict[type, str] = {str: "a string", list: "an array", dict: "an object"}
KEYS = (*INPUT_KEYS, *OUTPUT_KEYS, "kwargs", "name", "function")
# A float with a last zero or an exponent, whose value does not show how many digits it was given to.
PADDED = re.compile(
    r"(?<![\w.])(?:(?:[0-9]++\.?[0-9]*+|\.[0-9]+)[eE][-+]?[0-9]{1,3}|[0-9]*\.[0-9]+0)(?![\w.])"
)
QUOTED = 40  # characters of a bad value: enough to find it by
TOO_DEEP = f"the case nests deeper than {limits.CASE_DEPTH} levels"
TOO_LONG = f"an integer has more digits than the limit of {limits.INTEGER_DIGITS:,}"


class Fault(Exception):
    """Something wrong in a case file. Without a line, it is in the case being read."""

    def __init__(self, message: str, line: int = 0) -> None:
        super().__init__(message)
        self.line = line


def is_case(record: Any) -> bool:
    """Whether it is meant as one. It may yet have faults."""
    if type(record) is dict:
        return not record.keys().isdisjoint((*INPUT_KEYS, *OUTPUT_KEYS, "kwargs"))
    return type(record) is list and len(record) == 2 and type(record[0]) is list


def holds_cases(value: Any) -> bool:
    """Whether it is a list of cases, or a mapping from their names to them."""
    items = list(value.values()) if type(value) is dict else value if type(value) is list else []
    return bool(items) and 2 * sum(map(is_case, items)) > len(items)


def key_of_cases(document: dict[Any, Any]) -> str | None:
    """The key under which a file's one object has its cases. None if they are its own values."""
    keys = [key for key, value in document.items() if not is_case_object(value) and holds_cases(value)]
    if len(keys) > 1:
        raise Fault(
            f'"{keys[0]}" and "{keys[1]}" both hold cases; make them one list, '
            'and give each case a "function" if they call different ones',
            line=1,
        )
    return keys[0] if keys else None


def is_case_object(record: Any) -> bool:
    return type(record) is dict and is_case(record)


def completed(record: Any, name: object, function: object) -> Any:
    """The record with what the file says around it: the key that it is under, and the file's function."""
    around = {key: value for key, value in (("name", name), ("function", function)) if type(value) is str}
    if around and type(record) is list and is_case(record):
        record = {"args": record[0], "output": record[1]}
    return around | record if around and type(record) is dict else record


def expected_of(record: Any) -> Any:
    return record.get("output", record.get("expected")) if type(record) is dict else record[-1]


def _places(written: str) -> dict[float, int] | None:
    numbers = sorted(PADDED.findall(written), key=last_place, reverse=True)  # the strictest spelling wins
    return {float(number): last_place(number) for number in numbers} or None


def case_of(line: int, record: Any, written: str = "") -> Case:
    if type(record) is list and is_case(record):
        return Case(line, "args", "", (record[0], {}), "json", record[1], places=_places(written))
    if type(record) is not dict:
        raise Fault(
            'a case is an object such as {"args": [3, 4], "output": 7}, or a pair such as [[3, 4], 7]'
        )
    for key, value in record.items():
        if key not in KEYS:
            close = difflib.get_close_matches(str(key).strip().lower(), KEYS, 1)
            mend = f'did you mean "{close[0]}"?' if close else f"the keys are {', '.join(KEYS)}"
            raise Fault(f'unknown key "{key}"; {mend}')
        if key in KEY_TYPES and type(value) is not KEY_TYPES[key]:
            raise Fault(f'"{key}" must be {TYPE_NAMES[KEY_TYPES[key]]}, not {values.shown(value)[:QUOTED]}')
    if "kwargs" in record and record.keys().isdisjoint(INPUT_KEYS):
        record = {"args": [], **record}
    given = _one_of(record, INPUT_KEYS, "input")
    if "kwargs" in record and given != "args":
        raise Fault(f'"kwargs" goes with "args", not with "{given}"')
    wanted = _one_of(record, tuple(OUTPUT_KEYS), "expected result")
    if wanted != "raises" and (given == "stdin") != (wanted == "stdout"):
        raise Fault(f'"{given}" does not go with "{wanted}": "stdin" and "stdout" go together')
    if wanted == "raises" and not all(map(str.isidentifier, record["raises"].split("."))):
        raise Fault(
            f'"raises" must be the name of an exception alone, not {json.dumps(record["raises"])[:QUOTED]}'
        )
    function = record.get("function", "")
    form: Form
    if given == "args":
        form, target, payload = "args", function, (record["args"], record.get("kwargs", {}))
    elif given == "call":
        form, target, payload = "call", _expression(record["call"]), None
    elif given == "input":
        form, target, payload = "input", function, record["input"]
    else:
        form, target, payload = "stdin", "", record["stdin"]
    want = record[wanted]
    places = _places(want if wanted == "output_py" else written)
    want = _literal(want) if wanted == "output_py" else tidy(want) if wanted == "stdout" else want
    name = str(record.get("name", ""))
    return Case(line, form, target, payload, OUTPUT_KEYS[wanted], want, name, function, places)


def _one_of(record: dict[str, Any], keys: tuple[str, ...], what: str) -> str:
    present = [key for key in keys if key in record]
    if not present:
        raise Fault(f"the case has no {what}; add one of {', '.join(keys)}")
    if len(present) > 1:
        raise Fault(f'"{present[0]}" and "{present[1]}" both give the {what}; keep one')
    return present[0]


def _expression(text: str) -> str:
    try:
        compile(text.strip(), "<case>", "eval")
    except (RecursionError, MemoryError):
        raise Fault('"call" nests too deeply for Python') from None
    except (SyntaxError, ValueError) as error:
        raise Fault(f'"call" is not a Python expression: {getattr(error, "msg", error)}') from None
    return text.strip()


def _literal(text: str) -> Any:
    try:
        value = python_literal(text)
    except ValueError:
        raise Fault(
            f'"output_py" is not a Python literal: {text[:QUOTED]}; text needs quotes of its own'
        ) from None
    if too_deep(value):
        raise Fault(TOO_DEEP)
    try:
        repr(value)
    except ValueError:  # it was written in hexadecimal
        raise Fault(TOO_LONG) from None
    return value
