"""Turn a case file or folder into cases, or say which line is wrong and how to mend it."""

import builtins
import contextlib
import itertools
import marshal
import warnings
from collections.abc import Iterator
from pathlib import Path

from progfix.core import limits
from progfix.core.case import Case
from progfix.core.errors import InputError
from progfix.core.files import read_text
from progfix.inputs.entry import Program
from progfix.inputs.formats import folders, json_cases
from progfix.inputs.formats.records import Fault, Records, case_of
from progfix.inputs.literals import allow_long_integers
from progfix.worker.compare import Matcher

YAML_SUFFIXES, TABLE_SUFFIXES = (".yaml", ".yml"), (".csv", ".tsv")
CASE_SUFFIXES = (".jsonl", ".json", ".ndjson", *YAML_SUFFIXES, *TABLE_SUFFIXES)
SPREADSHEET_SUFFIXES = (".xlsx", ".xls", ".ods", ".numbers")
READINGS, ROWS_TRIED = 15, 50  # every choice among four columns, on enough rows to rule out luck
EXAMPLE = '{"args": [3, 4], "output": 7}'


def read_cases(path: Path, program: Program | None = None) -> list[Case]:
    """The columns of a table are matched to the program's parameters. Without one, they go in order."""
    if path.is_dir():
        return _cases(folders.read(path), path)
    if path.suffix.lower() in SPREADSHEET_SUFFIXES:
        raise InputError(f"{path} is a spreadsheet; save it as CSV (UTF-8)")
    return cases_in(read_text(path, limits.CASE_FILE_BYTES), path, program)


def cases_in(text: str, path: Path, program: Program | None = None) -> list[Case]:
    """The cases of a text, in the format that the path's suffix names."""
    allow_long_integers(text)
    suffix = path.suffix.lower()
    if suffix in YAML_SUFFIXES:
        from progfix.inputs.formats import yaml_cases

        return _cases(yaml_cases.read(text), path)
    if suffix in TABLE_SUFFIXES:
        from progfix.inputs.formats import tables

        return _cases(tables.read(text, program), path)
    return _cases(json_cases.read(text, suffix == ".json"), path)


def other_readings(path: Path, program: Program) -> Iterator[tuple[tuple[str, ...], list[Case]]]:
    """Some columns of a table's digits, such as postcodes, and its cases with those taken for text."""
    if path.suffix.lower() not in TABLE_SUFFIXES or path.is_dir():
        return
    from progfix.inputs.formats import tables

    text, doubtful = read_text(path, limits.CASE_FILE_BYTES), list[str]()
    next(tables.read(text, program, doubtful=doubtful))
    sizes = dict.fromkeys((1, len(doubtful), *range(2, len(doubtful))))
    choices = (some for size in sizes if size for some in itertools.combinations(doubtful, size))
    for some in itertools.islice(choices, READINGS):
        with contextlib.suppress(InputError):
            records = itertools.islice(tables.read(text, program, some), ROWS_TRIED)
            yield some, program.resolve(_cases(records, path), path)


def _cases(records: Records, path: Path) -> list[Case]:
    cases, line = [], 1
    try:
        with warnings.catch_warnings(action="ignore"):  # such as about an odd escape in a "call"
            for line, record, written in records:
                cases.append(case_of(line, record, written))
    except Fault as fault:
        raise InputError(f"{path}:{fault.line or line}: {fault}") from None
    if not cases:
        example = "a,b,expected and then 3,4,7" if path.suffix in TABLE_SUFFIXES else EXAMPLE
        raise InputError(f"{path} holds no cases; write one on each line, such as {example}")
    return cases


def check_consistent(cases: list[Case], path: Path, tolerance: float | None = None) -> None:
    """No program can pass two cases that want different results from one input."""
    first: dict[int, Case] = {}  # by hash, so that the inputs are not held twice
    matcher = Matcher(tolerance, sets_as_arrays=True, slack=2)  # a result may lie between the two
    for case in cases:
        other = first.setdefault(hash(_input_of(case)), case)
        is_twin = other is not case and _input_of(other) == _input_of(case)
        if is_twin and not _compatible(other, case, matcher):
            both = f"{other.name} and {case.name}" if path.is_dir() else f"lines {other.line} and {case.line}"
            raise InputError(
                f"{path}: {both} have the same input but expect "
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
    matcher.places = {**(one.places or {}), **(other.places or {})}
    return any(matcher.same(a.want, b.want, b.expects == "json") for a, b in ((one, other), (other, one)))
