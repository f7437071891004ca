"""The values in a table's column, where nothing marks a cell as text or as a number."""

import json
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from progfix.inputs.formats.records import QUOTED, TOO_DEEP, Fault
from progfix.inputs.literals import python_literal, too_deep

BLANK, TEXT = object(), object()
SPREADSHEET_WORDS = {"TRUE": True, "FALSE": False, "NULL": None}
DECIMAL_COMMA = re.compile(r"-?(0,[0-9]+|[0-9]+,([0-9]{1,2}|[0-9]{4,}))")  # 1,234 may be a thousand
# A number as a spreadsheet may show it: in groups, with another mark for the point, or with a unit's sign.
FORMATTED = re.compile(
    r"[-\u2212(]?[$\u20ac\u00a3]? ?-?[0-9]+([,.'\u00a0\u202f ][0-9]{3})*([,.][0-9]+)? ?[%$\u20ac\u00a3]?\)?"
)


class Cell(NamedTuple):
    line: int
    text: str


def value_of(text: str, decimal_comma: bool = False) -> Any:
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


def column_values(heading: str, cells: Sequence[Cell], is_text: bool, decimal_comma: bool) -> list[Any]:
    """A blank cell is BLANK, unless the column is one of text. `is_text` says that it is declared so."""
    if is_text:
        return [cell.text for cell in cells]
    found = [value_of(cell.text, decimal_comma) for cell in cells]
    pairs = list(zip(cells, found, strict=True))
    for cell, value in pairs:
        if too_deep(value):
            raise Fault(TOO_DEEP, cell.line)
    texts = [cell for cell, value in pairs if value is TEXT]
    if not texts:
        return found
    as_text = f'if the column is all text, head it "{heading}:str"'
    if all(FORMATTED.fullmatch(cell.text.strip()) for cell in texts):
        raise Fault(
            f'{texts[0].text[:QUOTED]} in column "{heading}" may be a number or text; '
            f"write numbers plainly, as in 1234.5, or {as_text}",
            texts[0].line,
        )
    for cell, value in pairs:
        if not (value is TEXT or value is BLANK or value is None or type(value) is str):
            raise Fault(
                f'column "{heading}" has both text ({texts[0].text[:QUOTED]}) and, on line {cell.line}, '
                f"{cell.text[:QUOTED]}; put each text in 'quotes', or {as_text}",
                texts[0].line,
            )
    return [cell.text if value is TEXT or value is BLANK else value for cell, value in pairs]
