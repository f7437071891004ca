"""CSV and TSV cases: a row for each case, with a column for each parameter and one for the result."""

import contextlib
import csv
import io
import itertools
import json
import math
import re
from collections.abc import Collection, Iterator, Sequence
from typing import Any, NamedTuple

from progfix.core import limits
from progfix.core.case import is_json, literal
from progfix.core.errors import InputError
from progfix.inputs.entry import Entry, Program
from progfix.inputs.formats.records import QUOTED, TEXT_KEYS, TOO_DEEP, Fault, Records
from progfix.inputs.literals import python_literal, too_deep
from progfix_mutators.code.trees import last_word

DELIMITERS = "\t;,"
ROWS_SAMPLED = 30  # to find the delimiter and the header, under any title
# What a heading makes of its column, unless the function has a parameter of that name.
RESULTS = "expected output result answer want returns expected_output expected_result expected_value"
LABELS = "name id case test label title description note notes comment comments remark remarks"
TOTALS = ("total", "totals", "sum", "grand_total")
ROLES = dict.fromkeys(RESULTS.split(), "output") | dict.fromkeys(LABELS.split(), "name")
ROLES |= {key: key for key in (*TEXT_KEYS, "args", "kwargs", "input")}
MAY_BE_EMPTY = ("stdin", "stdout", "input", "output")
RESULT_ROLES = frozenset({"output", "output_py", "stdout"})
BLANK, TEXT = object(), object()
SPREADSHEET_WORDS = {"TRUE": True, "FALSE": False, "NULL": None}
DECIMAL_COMMA = re.compile(r"-?(0,[0-9]+|[0-9]+,([0-9]{1,2}|[0-9]{4,}))")  # 1,234 may be a thousand
# A number as a spreadsheet may show it: in groups, with another mark for the point, or with a unit's sign.
FORMATTED = re.compile(
    r"[-\u2212(]?[$\u20ac\u00a3]? ?-?[0-9]+([,.'\u00a0\u202f ][0-9]{3})*([,.][0-9]+)? ?[%$\u20ac\u00a3]?\)?"
)


class Row(NamedTuple):
    line: int
    cells: list[str]


class Column(NamedTuple):
    heading: str
    role: str  # a key of a record, or "argument"
    values: list[Any]


def read(
    text: str, program: Program | None, as_text: Collection[str] = (), doubtful: list[str] | None = None
) -> Records:
    """`doubtful` gains the headings of columns that read as numbers but may be text, as `as_text` are."""
    delimiter, rows = _rows(text)
    if not rows:
        return
    entry = _entry(program, "")
    hints = {_key(each.arg): last_word(each.annotation) for each in entry.named} if entry else {}
    parameters = {*map(_key, program.free_names)} if program and not entry else {*hints}
    headings, rows = _header(rows, parameters)
    roles = _roles(headings, parameters, bool(program and program.takes_stdin), rows[0].line if rows else 1)
    hints["return"], columns = last_word(entry.node.returns if entry else None), []
    positions = iter(_key(each.arg) for each in entry.parameters) if entry else iter(())
    for at, (heading, role) in enumerate(zip(headings, roles, strict=True)):
        name, _, declared = heading.partition(":")
        placed = next(positions, "") if role in ("argument", "input") else "return"
        hint = declared.strip() or hints.get(_key(name) if _key(name) in parameters else placed)
        hint = "str" if heading in as_text else hint
        is_text = role in TEXT_KEYS or role == "name" or (hint == "str" and role not in ("args", "kwargs"))
        cells = {row.line: row.cells[at] for row in rows}
        values = [*cells.values()] if is_text else _column_values(name.strip(), cells, delimiter == ";")
        columns.append(Column(name.strip(), role, values))
        if doubtful is not None and not hint and {int, float, bool} & {*map(type, values)}:
            doubtful.append(heading)
    if len(rows) > 2 and _key(rows[-1].cells[0]) in TOTALS and any(_ends_in_sum(x.values) for x in columns):
        raise Fault("this row adds up the others, and is no case; delete it", rows[-1].line)
    for at, row in enumerate(rows):
        written = row.cells[roles.index("output")] if "output" in roles else ""
        written = written.replace(",", ".") if DECIMAL_COMMA.fullmatch(written.strip()) else written
        try:
            yield row.line, _record([(column, column.values[at]) for column in columns], program), written
        except Fault as fault:
            raise Fault(str(fault), row.line) from None


def _ends_in_sum(values: list[Any]) -> bool:
    with contextlib.suppress(TypeError, OverflowError):
        return math.isclose(sum(values[:-1]), values[-1])
    return False


def _rows(text: str) -> tuple[str, list[Row]]:
    """The rows that are not empty, less the columns that are. Spreadsheets choose the delimiter by locale."""
    text = re.sub(r'\A"?sep=."?\n', "\n", text)

    def even_rows(delimiter: str) -> int:
        try:
            widths = [len(row.cells) for row in itertools.islice(_split(text, delimiter), ROWS_SAMPLED)]
        except Fault:
            return 0
        return max((widths.count(each) for each in widths if each > 1), default=0)

    delimiter = max(DELIMITERS, key=even_rows) if any(map(even_rows, DELIMITERS)) else ","
    rows = list(_split(text, delimiter))
    used = sorted({at for row in rows for at, cell in enumerate(row.cells) if cell.strip()})
    return delimiter, [Row(row.line, [row.cells[at] for at in used if at < len(row.cells)]) for row in rows]


def _split(text: str, delimiter: str) -> Iterator[Row]:
    csv.field_size_limit(max(csv.field_size_limit(), limits.CASE_CHARACTERS))
    # Spaces may be part of a text, unless the header too has one after each delimiter.
    spaced = f"{delimiter} " in text.lstrip().partition("\n")[0]
    reader, line = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=spaced, strict=True), 1
    try:
        for cells in reader:
            if any(map(str.strip, cells)):
                yield Row(line, cells)
            line = reader.line_num + 1
    except csv.Error as error:
        raise Fault(f"not a valid table: {error}; is a double quote unmatched?", line) from None


def _header(rows: list[Row], parameters: Collection[str]) -> tuple[list[str], list[Row]]:
    """The headings, made up if there are none, and the rows below them. Rows above are a title."""

    def filled(row: Row) -> list[str]:
        return [cell for cell in row.cells if cell.strip()]

    def worded(row: Row) -> bool:
        return all(_value_of(cell, decimal_comma=True) is TEXT for cell in filled(row))

    def known(row: Row) -> int:
        return sum(_key(cell) in parameters or _key(cell) in ROLES for cell in row.cells) * worded(row)

    wide = [at for at, row in enumerate(rows[:ROWS_SAMPLED]) if len(filled(row)) > 1] or [0]
    named = [at for at in wide if known(rows[at]) and all(map(worded, (rows[x] for x in wide if x < at)))]
    start = max(named, key=lambda at: len(filled(rows[at])), default=wide[0])
    first, below = rows[start], rows[start + 1 :]
    if named or (worded(first) and not all(map(worded, below))):
        headings = first.cells
    elif worded(first):
        raise Fault(
            'it is unclear whether this row is a header; head the result\'s column "expected"', first.line
        )
    else:
        headings, below = [*map(str, range(1, len(first.cells))), "expected"], rows[start:]
    for row in below:
        if len(row.cells) > len(headings) and any(map(str.strip, row.cells[len(headings) :])):
            problem = f"the row has {len(row.cells)} cells for {len(headings)} columns"
            raise Fault(f"{problem}; put double quotes round a cell that holds the delimiter", row.line)
        if row.cells == headings:
            raise Fault("the header comes again; delete this row", row.line)
    return headings, [Row(row.line, row.cells + [""] * (len(headings) - len(row.cells))) for row in below]


def _roles(headings: Sequence[str], parameters: Collection[str], stdin: bool, line: int) -> list[str]:
    keys = [*map(_key, headings)]
    if repeated := [key for key in keys if key and keys.count(key) > 1]:
        raise Fault(f'two columns are headed "{repeated[0]}"; keep one', line - 1)
    # A column with no heading is the row number that pandas writes, or a remark.
    roles = [
        "argument" if key in parameters else ROLES.get(key, "argument") if key else "name" for key in keys
    ]
    results = [heading for heading, role in zip(headings, roles, strict=True) if role in RESULT_ROLES]
    if len(results) > 1:
        raise Fault(f'"{results[0]}" and "{results[1]}" may each be the expected result; keep one', line - 1)
    spare = [at for at, role in enumerate(roles) if role == "argument"][-1:]
    if not results and spare and keys[spare[0]] not in parameters:
        roles[spare[0]] = "output"
    if not {"argument", "input", "args", "kwargs", "call", "stdin"} & {*roles} and "name" in keys:
        roles[keys.index("name")] = "argument"
    if "stdin" in roles or (stdin and sum(role in ("argument", "input") for role in roles) == 1):
        return [{"argument": "stdin", "input": "stdin", "output": "stdout"}.get(role, role) for role in roles]
    return ["argument" if role == "input" and "argument" in roles else role for role in roles]


def _record(cells: Sequence[tuple[Column, Any]], program: Program | None) -> dict[str, Any]:
    record = {each.role: value for each, value in cells if each.role != "argument" and value is not BLANK}
    record["name"] = next((value for column, value in cells if column.role == "name" and column.heading), "")
    record = {key: value for key, value in record.items() if value != "" or key in MAY_BE_EMPTY}
    if "raises" in record:
        record = {key: value for key, value in record.items() if key not in RESULT_ROLES or value != ""}
    elif RESULT_ROLES.isdisjoint(record):
        raise Fault(
            'the row has no expected result; fill in the column headed "expected", with None for none'
        )
    if not is_json(record.get("output")):
        record["output_py"] = literal(record.pop("output"))
    if type(record.get("args")) is tuple:
        record["args"] = list(record["args"])
    given = {column.heading: value for column, value in cells if column.role == "argument"}
    if not given:
        return record
    if program and program.is_script and "function" not in record:
        names = {_key(name): name for name in program.free_names}
        bound = {names.get(_key(heading), heading): value for heading, value in _filled(given).items()}
        return record | {"input": bound if len(bound) > 1 else bound.popitem()[1]}
    args, kwargs = _arguments(given, _entry(program, record.get("function", "")))
    return record | {"args": args, "kwargs": kwargs}


def _arguments(given: dict[str, Any], entry: Entry | None) -> tuple[list[Any], dict[str, Any]]:
    """By name if the headings are the parameters', and else in order."""
    if entry is None:
        return list(_filled(given).values()), {}
    order = [each.arg for each in entry.parameters]
    names = {_key(each.arg): each.arg for each in entry.named}
    named = {names[_key(heading)]: value for heading, value in given.items() if _key(heading) in names}
    is_strange = any(_key(head) not in names and value not in (BLANK, "") for head, value in given.items())
    required = order[: entry.required]
    if named and not is_strange and named.keys() >= {*required}:
        _filled({name: named[name] for name in required})
        named = {name: value for name, value in named.items() if value is not BLANK}
        count = next((at for at, name in enumerate(order) if name not in named), len(order))
        return [named.pop(name) for name in order[:count]], named
    values = list(given.items())
    while len(values) > entry.required and values[-1][1] is BLANK:
        values.pop()
    headed = [names.get(_key(heading)) for heading, _ in values]
    placed = all(name in (None, *order[at : at + 1]) for at, name in enumerate(headed))
    if not placed or not entry.takes(len(values)):
        raise Fault(
            f"the columns {', '.join(given)} do not fit {entry.name}({', '.join(names.values())}); "
            'head each with its parameter\'s name, and a column of remarks with "note"'
        )
    return list(_filled(dict(values)).values()), {}


def _filled(given: dict[str, Any]) -> dict[str, Any]:
    for heading, value in given.items():
        if value is BLANK:
            raise Fault(f"column \"{heading}\" is blank; write its value, such as 0, None or ''")
    return given


def _entry(program: Program | None, function: str) -> Entry | None:
    """None where the parameters cannot be seen. `Program.resolve` says why, if that is a fault."""
    if program and not (program.takes_stdin or program.is_script):
        with contextlib.suppress(InputError):
            return program.called(function)
    return None


def _key(heading: str) -> str:
    """People write `Unit price` for `unit_price`."""
    return "_".join(heading.partition(":")[0].lower().replace("-", " ").split())


def _value_of(text: str, decimal_comma: bool = False) -> Any:
    """What a cell spells in JSON, in Python or as a spreadsheet would; else BLANK or TEXT."""
    text = text.strip()
    if not text or text in SPREADSHEET_WORDS:
        return SPREADSHEET_WORDS.get(text, BLANK)
    if decimal_comma and DECIMAL_COMMA.fullmatch(text):
        return float(text.replace(",", "."))
    for read in (json.loads, python_literal):
        try:
            value = read(text)
        except (ValueError, RecursionError):
            continue
        # Python would also take `1,234` for a tuple, `(5)` for 5 and `1 # of 2` for 1.
        is_commented = "#" in text and text[0] not in "'\"[({"
        is_plain = (type(value) is tuple) == text.startswith("(") and value is not ... and not is_commented
        return value if is_plain else TEXT
    return TEXT


def _column_values(heading: str, cells: dict[int, str], decimal_comma: bool) -> list[Any]:
    """Nothing marks a cell, given by its line, as text or as a number. Among texts, a blank is one too."""
    found = {line: _value_of(text, decimal_comma) for line, text in cells.items()}
    if deep := [line for line, value in found.items() if too_deep(value)]:
        raise Fault(TOO_DEEP, deep[0])
    if not (texts := [line for line, value in found.items() if value is TEXT]):
        return list(found.values())
    first, as_text = cells[texts[0]][:QUOTED], f'if the column is all text, head it "{heading}:str"'
    if all(FORMATTED.fullmatch(cells[line].strip()) for line in texts):
        problem = f'{first} in column "{heading}" may be a number or text'
        raise Fault(f"{problem}; write numbers plainly, as in 1234.5, or {as_text}", texts[0])
    for line, value in found.items():
        if not (value is TEXT or value is BLANK or value is None or type(value) is str):
            problem = (
                f'column "{heading}" has both text ({first}) and, on line {line}, {cells[line][:QUOTED]}'
            )
            raise Fault(f"{problem}; put each text in 'quotes', or {as_text}", texts[0])
    return [cells[line] if value is TEXT or value is BLANK else value for line, value in found.items()]
