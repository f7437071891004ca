"""Turn a case file into cases, or say which line is wrong and how to mend it."""

from __future__ import annotations

import builtins
import difflib
import json
import marshal
import re
import warnings
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from progfix.core import limits
from progfix.core.case import Case, Expects, Form
from progfix.core.errors import InputError
from progfix.core.files import read_bytes
from progfix.core.options import Options
from progfix.inputs.literals import python_literal, too_deep
from progfix.worker.compare import Matcher, tidy

INPUT_KEYS = ("args", "input", "call", "stdin")
OUTPUT_KEYS: dict[str, Expects] = {
    "output": "json",
    "expected": "json",
    "output_py": "python",
    "stdout": "stdout",
    "raises": "raises",
}
KEY_TYPES = dict.fromkeys(
    ("call", "stdin", "output_py", "stdout", "raises", "function"), (str, "a string")
) | {
    "args": (list, "an array"),
    "kwargs": (dict, "an object"),
}
KEYS = (*INPUT_KEYS, *OUTPUT_KEYS, "kwargs", "name", "function")
ARRAY = re.compile(r"\s*\[(?=\s*(\{|\]\s*$))")  # a pair starts with two brackets instead
LONG_INTEGER = (
    'an integer has more digits than Python\'s limit of 4,300; in a "call", compare it with an expression'
)
QUOTED = 40  # characters of a bad value: enough to find it by
SPACE = re.compile(r"\s*")
# What stands where the JSON breaks off, and the mend.
SLIPS = (
    (r"'", "JSON needs double quotes, not single ones"),
    (r"[\u201c\u201d\u2018\u2019]", "JSON needs straight double quotes, not curly ones"),
    (r"(True|False|None)\b", "JSON spells True, False and None as true, false and null"),
    (r"\(", 'JSON has no tuples: use [...], or a Python literal in "output_py" or "call"'),
    (r"#|//", 'JSON has no comments: delete it, or give the case a "name"'),
    (r",?\s*[]}]", "a comma before a closing bracket is not allowed"),
    (r",", "put one case on each line, with no comma after it"),
    (r"\x00", "the file looks like UTF-16: save it as UTF-8"),
)


class _Fault(Exception):
    """Something wrong with the case being read."""


def read_cases(path: Path, check: Callable[[], object] = lambda: None) -> list[Case]:
    """`check` is called for each case, and may raise to stop a long read."""
    try:
        text = read_bytes(path, limits.CASE_FILE_BYTES).decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise InputError(
            f"{path}:{line}: it is not UTF-8 (perhaps UTF-16 or a Windows code page); save it as UTF-8"
        ) from None
    cases = []
    with warnings.catch_warnings(action="ignore"):  # such as about an odd escape in a "call"
        for line, record in _records(text, path):
            check()
            try:
                cases.append(_case(line, record))
            except _Fault as fault:
                raise InputError(f"{path}:{line}: {fault}") from None
    if not cases:
        raise InputError(
            f'{path} holds no cases; write one on each line, such as {{"args": [3, 4], "output": 7}}'
        )
    return cases


def check_consistent(
    cases: list[Case],
    path: Path,
    tolerance: float = Options.tolerance,
    check: Callable[[], object] = lambda: None,
) -> None:
    """No program can pass two cases that want different results from one input."""
    first: dict[int, Case] = {}  # by hash, so that the inputs are not held twice
    matcher = Matcher(2 * tolerance, sets_as_arrays=True)  # a result may lie between the two
    for case in cases:
        check()
        other = first.setdefault(hash(_input_of(case)), case)
        if (
            other is not case
            and _input_of(other) == _input_of(case)
            and not _compatible(other, case, matcher)
        ):
            raise InputError(
                f"{path}: lines {other.line} and {case.line} have the same input but expect "
                f"{other.shown_want()} and {case.shown_want()}; correct or delete one of them"
            )


def _input_of(case: Case) -> tuple[str, bytes]:
    payload = case.payload
    if case.form == "args" and len(payload[1]) > 1:
        payload = payload[0], sorted(payload[1].items())
    elif case.form == "bind":
        payload = sorted(payload.items())
    return case.target, marshal.dumps(payload, 2)  # later formats depend on which objects are shared


def _compatible(one: Case, other: Case, matcher: Matcher) -> bool:
    if one.expects == other.expects == "raises":
        kinds = [getattr(builtins, each.want, None) for each in (one, other)]
        if isinstance(kinds[0], type) and isinstance(kinds[1], type):
            return issubclass(kinds[0], kinds[1]) or issubclass(kinds[1], kinds[0])
        return True  # one may derive from the other
    if "raises" in (one.expects, other.expects):
        return False
    return any(matcher.same(a.want, b.want, b.expects == "json") for a, b in ((one, other), (other, one)))


def _records(text: str, path: Path) -> Iterator[tuple[int, Any]]:
    """Each JSON value with its line. One array of objects stands for its elements."""
    decoder = json.JSONDecoder(object_pairs_hook=_without_repeats)
    array = ARRAY.match(text)
    at, line, counted = array.end() if array else 0, 1, 0

    def skip(offset: int) -> int:
        space = SPACE.match(text, offset)
        assert space is not None
        return space.end()

    while (at := skip(at)) < len(text):
        line, counted = line + text.count("\n", counted, at), at
        if array and text[at] == "]":
            array, at = None, at + 1
            continue
        try:
            record, end = decoder.raw_decode(text, at)
            if end - at > limits.CASE_CHARACTERS:
                raise _Fault(f"the case is larger than the limit of {limits.CASE_CHARACTERS >> 20} MB")
            if end - at > 2 * limits.CASE_DEPTH and too_deep(record):
                raise RecursionError
        except json.JSONDecodeError as error:
            raise InputError(_syntax_message(path, line, error)) from None
        except RecursionError:
            raise InputError(
                f"{path}:{line}: the case nests deeper than {limits.CASE_DEPTH} levels"
            ) from None
        except _Fault as fault:
            raise InputError(f"{path}:{line}: {fault}") from None
        except ValueError:
            raise InputError(f"{path}:{line}: {LONG_INTEGER}") from None
        yield line, record
        at = skip(end)
        at += bool(array) and text.startswith(",", at)
    if array:
        raise InputError(f"{path}:{line}: the array of cases is never closed; the file may be cut short")


def _syntax_message(path: Path, line: int, error: json.JSONDecodeError) -> str:
    rest = error.doc[error.pos : error.pos + QUOTED]
    for pattern, mend in SLIPS:
        if re.match(pattern, rest):
            return f"{path}:{error.lineno}: not valid JSON at column {error.colno}: {mend}"
    where = f"column {error.colno}" if error.lineno == line else f"line {error.lineno}; is a bracket missing?"
    return f"{path}:{line}: not valid JSON: {error.msg.removesuffix(' at')} at {where}"


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    record = dict(pairs)
    if len(record) < len(pairs):
        ((repeated, _),) = Counter(key for key, _ in pairs).most_common(1)
        raise _Fault(f'the key "{repeated}" appears twice; keep one')
    return record


def _case(line: int, record: Any) -> Case:
    if type(record) is list and len(record) == 2 and type(record[0]) is list:
        return Case(line, "args", "", (record[0], {}), "json", record[1])
    if type(record) is not dict:
        raise _Fault(
            'a case is an object such as {"args": [3, 4], "output": 7}, or a pair such as [[3, 4], 7]'
        )
    for key, value in record.items():
        if key not in KEYS:
            close = difflib.get_close_matches(key.strip().lower(), KEYS, 1)
            mend = f'did you mean "{close[0]}"?' if close else f"the keys are {', '.join(KEYS)}"
            raise _Fault(f'unknown key "{key}"; {mend}')
        if key in KEY_TYPES and type(value) is not KEY_TYPES[key][0]:
            raise _Fault(f'"{key}" must be {KEY_TYPES[key][1]}, not {json.dumps(value)[:QUOTED]}')
    given = _one_of(
        record if record.keys() & INPUT_KEYS or "kwargs" not in record else {"args": []}, INPUT_KEYS, "input"
    )
    if "kwargs" in record and given != "args":
        raise _Fault(f'"kwargs" goes with "args", not with "{given}"')
    wanted = _one_of(record, tuple(OUTPUT_KEYS), "expected result")
    if wanted != "raises" and (given == "stdin") != (wanted == "stdout"):
        raise _Fault(f'"{given}" does not go with "{wanted}": "stdin" and "stdout" go together')
    if wanted == "raises" and not all(map(str.isidentifier, record["raises"].split("."))):
        raise _Fault(
            f'"raises" must be the name of an exception alone, not {json.dumps(record["raises"])[:QUOTED]}'
        )
    function = record.get("function", "")
    form: Form
    if given == "args":
        form, target, payload = "args", function, (record.get("args", []), record.get("kwargs", {}))
    elif given == "call":
        form, target, payload = "call", _expression(record["call"]), None
    elif given == "input":
        form, target, payload = "input", function, record["input"]
    else:
        form, target, payload = "stdin", "", record["stdin"]
    want = record[wanted]
    want = _literal(want) if wanted == "output_py" else tidy(want) if wanted == "stdout" else want
    return Case(line, form, target, payload, OUTPUT_KEYS[wanted], want, str(record.get("name", "")), function)


def _one_of(record: dict[str, Any], keys: tuple[str, ...], what: str) -> str:
    present = [key for key in keys if key in record]
    if not present:
        raise _Fault(f"the case has no {what}; add one of {', '.join(keys)}")
    if len(present) > 1:
        raise _Fault(f'"{present[0]}" and "{present[1]}" both give the {what}; keep one')
    return present[0]


def _expression(text: str) -> str:
    try:
        compile(text.strip(), "<case>", "eval")
    except (RecursionError, MemoryError):
        raise _Fault('"call" nests too deeply for Python') from None
    except (SyntaxError, ValueError) as error:
        raise _Fault(f'"call" is not a Python expression: {getattr(error, "msg", error)}') from None
    return text.strip()


def _literal(text: str) -> Any:
    try:
        value = python_literal(text)
    except ValueError:
        raise _Fault(
            f'"output_py" is not a Python literal: {text[:QUOTED]}; text needs quotes of its own'
        ) from None
    if too_deep(value):
        raise _Fault(f"the case nests deeper than {limits.CASE_DEPTH} levels")
    return value
