"""A text that could not be parsed. The message quotes it, so each way to read it is tried here first."""

from __future__ import annotations

import ast
import itertools
import re
from collections.abc import Iterator
from datetime import datetime

from progfix.propose.errors.incident import Incident
from progfix.propose.errors.origins import origins
from progfix.propose.mends import FAIR, LIKELY, NEXT, PLAUSIBLE, Mend
from progfix_mutators.code.precedence import argument, operand
from progfix_mutators.code.writing import literal, quoted

DIRECTIVE = re.compile(r"%[A-Za-z]")
TWINS = {"%y": "%Y", "%Y": "%y", "%I": "%H", "%H": "%I", "%b": "%B", "%B": "%b", "%m": "%b", "%M": "%m"}
ENDINGS = ("", ":%S", ".%f", "%z", ".%f%z", " %p", " %H:%M", " %H:%M:%S", "T%H:%M:%S")
DATE_FIELDS = 3  # year, month and day
FORMATS_OFFERED = 4
SHORT_OPTION = 3  # characters, as in a file's mode


def unparsed_number(incident: Incident) -> Iterator[Mend]:
    if not (refused := incident.says(r"(?:invalid literal for int|could not convert string).*: '(.+)'")):
        return
    ed, text = incident.site.ed, refused[1]
    for call in (each for each in incident.site.suspects(ast.Call) if len(each.args) == 1):
        function, given = ed.source(call.func), call.args[0]
        forms = [(form.format(argument(ed, given)), text) for form in ("float({})", "int(float({}))")]
        for mark in sorted(set(text) - set("0123456789.-")):
            for other in ("", ".") if mark == "," else ("",):
                pair = ", ".join(literal(ed, each, call) for each in (mark, other))
                forms.append((f"{function}({operand(ed, given)}.replace({pair}))", text.replace(mark, other)))
        for rank, code in enumerate(code for code, read in forms if re.fullmatch(r"-?\d+(\.\d+)?", read)):
            why = f"write {quoted(code)}, which can read `{text}`"
            yield Mend(FAIR + NEXT * rank, why, [ed.replace(call, code)])


def unparsed_time(incident: Incident) -> Iterator[Mend]:
    site = incident.site
    for call in site.suspects(ast.Call) if incident.says("does not match format|unconverted data") else ():
        given = site.value(call.args[0]) if len(call.args) == 2 else None
        text = said[1] if (said := incident.says("time data '(.+)' does")) else given.text if given else ""
        for ed, node, _ in origins(incident, site, call.args[-1]) if text else ():
            if isinstance(node, ast.Constant) and isinstance(node.value, str):
                fitting = (each for each in dict.fromkeys(_formats(node.value, text)) if _reads(each, text))
                for rank, each in enumerate(itertools.islice(fitting, FORMATS_OFFERED)):
                    why = f"use the format `{each}`, which can read `{text}`"
                    yield Mend(LIKELY + NEXT * rank, why, [ed.replace(node, literal(ed, each, node))])


def _formats(old: str, text: str) -> Iterator[str]:
    """The format with the text's separators, the date in any order, a twin directive or a longer end."""
    parts = DIRECTIVE.findall(old)
    gaps = re.split(r"\d+|[A-Za-z]{3,}", text)[: len(parts)]
    orders = [[*date, *parts[DATE_FIELDS:]] for date in itertools.permutations(parts[:DATE_FIELDS])]
    orders[1:1] = [
        [*parts[:at], TWINS[each], *parts[at + 1 :]] for at, each in enumerate(parts) if each in TWINS
    ]
    for ending, order in itertools.product(ENDINGS, orders):
        yield "".join(itertools.chain(*zip(gaps, order, strict=False))) + ending


def _reads(pattern: str, text: str) -> bool:
    try:
        return bool(datetime.strptime(text, pattern))
    except (ValueError, re.error):
        return False


def refused_option(incident: Incident) -> Iterator[Mend]:
    """A short string that the message quotes, such as a mode, may be wrong by its case or by one letter."""
    site = incident.site
    for node in site.parts(ast.Constant) if incident.is_a("ValueError", "LookupError") else ():
        if isinstance(old := node.value, str) and repr(old) in incident.fault.message:
            shorter = (
                [old[:at] + old[at + 1 :] for at in reversed(range(len(old)))]
                if 1 < len(old) <= SHORT_OPTION
                else []
            )
            for new in dict.fromkeys([old.lower(), old.upper(), *shorter]):
                yield Mend(
                    PLAUSIBLE,
                    f"write `{new}`, since `{old}` was refused",
                    [site.ed.replace(node, literal(site.ed, new, node))],
                )
