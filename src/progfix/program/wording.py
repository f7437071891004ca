"""Where an actual text differs from the expected one."""

import difflib
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

LONGEST_TEXT = 3000  # characters; matching is quadratic
TOKEN = re.compile(r"\w+|\W")
FIELD = re.compile(r"\{[^{}]*\}|%(?:\(\w+\))?[-+ #0-9.]*[sdrfgx]")  # a place for a value in a template


class Difference(NamedTuple):
    """The characters start..end of an actual text should be `text`."""

    start: int
    end: int
    text: str


def unequal(expected: Any, actual: Any) -> Iterator[tuple[str, str]]:
    """The pairs of texts that differ, at like places in two values."""
    if isinstance(expected, str) and isinstance(actual, str):
        if expected != actual and max(len(expected), len(actual)) <= LONGEST_TEXT:
            yield expected, actual
    elif isinstance(expected, dict) and isinstance(actual, dict):
        for key in expected:
            yield from unequal(expected[key], actual.get(key))
    elif (
        isinstance(expected, list | tuple)
        and isinstance(actual, list | tuple)
        and len(expected) == len(actual)
    ):
        for pair in zip(expected, actual, strict=True):
            yield from unequal(*pair)


def differences(expected: str, actual: str) -> list[Difference]:
    old, new = TOKEN.findall(actual), TOKEN.findall(expected)
    return [
        Difference(len("".join(old[:start])), len("".join(old[:end])), "".join(new[first:last]))
        for kind, start, end, first, last in difflib.SequenceMatcher(None, old, new, False).get_opcodes()
        if kind != "equal"
    ]
