"""JSON cases: one on each line, or all in one array, which may stand under a key."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from typing import Any

from progfix.core import limits
from progfix.inputs.formats import records
from progfix.inputs.formats.records import QUOTED, Fault, Records
from progfix.inputs.literals import too_deep

OBJECTS = re.compile(r"\[\s*(\{|\]\s*$)")  # a pair starts with two brackets instead
SPELLING = json.JSONDecoder(parse_float=str)
FILLED = re.compile(r"\S")
# What stands where the JSON breaks off, and the mend.
SLIPS = (
    (r"'", "JSON needs double quotes, not single ones"),
    (r"[\u201c\u201d\u2018\u2019]", "JSON needs straight double quotes, not curly ones"),
    (r"(True|False|None)\b", "JSON spells True, False and None as true, false and null"),
    (r"\(", 'JSON has no tuples: use [...], or a Python literal in "output_py" or "call"'),
    (r"#|//", 'JSON has no comments: delete it, or give the case a "name"'),
    (r",?\s*[]}]", "a comma before a closing bracket is not allowed"),
    (r",", "put one case on each line, with no comma after it"),
)


def read(text: str, one_document: bool) -> Records:
    """`one_document` says that the file's name promises no JSON lines."""
    reader = _Reader(text)
    start, function = reader.container(one_document)
    line, counted = 1, 0
    for at, name, record in reader.members(start):
        line, counted = line + text.count("\n", counted, at), at
        yield line, records.completed(record, name, function), reader.written(at)


class _Reader:
    def __init__(self, text: str) -> None:
        self._text, self._padded = text, bool(records.PADDED.search(text))
        self._decoder = json.JSONDecoder(object_pairs_hook=_without_repeats)

    def container(self, one_document: bool) -> tuple[int | None, object]:
        """Where the array or the object that holds the cases opens, if one does; and the file's function."""
        start = self._skip(0)
        if OBJECTS.match(self._text, start):
            return start, None
        if start == len(self._text):
            return None, None
        first, end = self.value(start)
        if self._skip(end) < len(self._text) or records.is_case_object(first):
            return None, None
        if type(first) is dict:
            if key := records.key_of_cases(first):
                return next(at for at, name, _ in self.members(start) if name == key), first.get("function")
        elif records.is_case(first) and records.holds_cases(first):
            if not one_document and "\n" not in self._text[start:end]:
                raise Fault(
                    "this may be one case or an array of two; for two, name the file .json, "
                    'and for one, write {"args": ..., "output": ...}',
                    self._line(start),
                )
        return start if records.holds_cases(first) else None, None

    def members(self, start: int | None) -> Iterator[tuple[int, str | None, Any]]:
        """The offset, key and value of each member of a container, or else of each value in the text."""
        text, at = self._text, 0 if start is None else start + 1
        closer = "" if start is None else {"[": "]", "{": "}"}[text[start]]
        while (at := self._skip(at)) < len(text):
            if text[at] == closer:
                if start != self._skip(0):
                    return
                closer, at = "", at + 1  # lines may have been added after the array
                continue
            key = None
            if closer == "}":
                key, colon = self.value(at)
                at = self._skip(self._skip(colon) + 1)
            value, end = self.value(at)
            if end - at > limits.CASE_CHARACTERS and not (key and records.holds_cases(value)):
                limit = limits.CASE_CHARACTERS >> 20
                raise Fault(f"the case is larger than the limit of {limit} MB", self._line(at))
            if end - at > 2 * limits.CASE_DEPTH and too_deep(value):
                raise Fault(records.TOO_DEEP, self._line(at))
            yield at, key, value
            at = self._skip(end)
            at += bool(closer) and text.startswith(",", at)
        if closer:
            raise Fault("the array of cases is never closed; the file may be cut short", self._line(at))

    def value(self, at: int) -> tuple[Any, int]:
        try:
            return self._decoder.raw_decode(self._text, at)
        except json.JSONDecodeError as error:
            raise _slip(self._line(at), error) from None
        except RecursionError:
            raise Fault(records.TOO_DEEP, self._line(at)) from None
        except ValueError:
            raise Fault(records.TOO_LONG, self._line(at)) from None
        except Fault as fault:
            raise Fault(str(fault), self._line(at)) from None

    def written(self, at: int) -> str:
        """The expected result of the case at this offset, with its floats as the file spells them."""
        record = SPELLING.raw_decode(self._text, at)[0] if self._padded else None
        return str(records.expected_of(record)) if records.is_case(record) else ""

    def _skip(self, at: int) -> int:
        found = FILLED.search(self._text, at)
        return found.start() if found else len(self._text)

    def _line(self, at: int) -> int:
        return self._text.count("\n", 0, at) + 1


def _slip(line: int, error: json.JSONDecodeError) -> Fault:
    for pattern, mend in SLIPS:
        if re.match(pattern, error.doc[error.pos : error.pos + QUOTED]):
            return Fault(f"not valid JSON at column {error.colno}: {mend}", error.lineno)
    where = f"column {error.colno}" if error.lineno == line else f"line {error.lineno}; is a bracket missing?"
    return Fault(f"not valid JSON: {error.msg.removesuffix(' at')} at {where}", line)


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    record = dict(pairs)
    if len(record) < len(pairs):
        ((repeated, _),) = Counter(key for key, _ in pairs).most_common(1)
        raise Fault(f'the key "{repeated}" appears twice; keep one')
    return record
