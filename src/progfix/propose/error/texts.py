"""A time that could not be parsed. The message quotes it, so each format is tried here first."""

from __future__ import annotations

import ast
import itertools
import re
from collections.abc import Iterator
from datetime import datetime

from progfix.propose.origins import origins
from progfix.propose.symptom import Symptom
from progfix_mutators.code.writing import literal
from progfix_mutators.evidence import Offer

DIRECTIVE = re.compile(r"%[A-Za-z]")
TWINS = {"%y": "%Y", "%Y": "%y", "%I": "%H", "%H": "%I", "%b": "%B", "%B": "%b", "%m": "%b", "%M": "%m"}
ENDINGS = ("", ":%S", ".%f", "%z", ".%f%z", " %p", " %H:%M", " %H:%M:%S", "T%H:%M:%S")
DATE_FIELDS = 3  # year, month and day
FORMATS_OFFERED = 4


def unparsed_time(symptom: Symptom) -> Iterator[Offer]:
    at = symptom.at
    for call in at.suspects(ast.Call) if symptom.says("does not match format|unconverted data") else ():
        given = at.value(call.args[0]) if len(call.args) == 2 else None
        text = said[1] if (said := symptom.says("time data '(.+)' does")) else given.text if given else ""
        for ed, node, _ in origins(symptom, at, call.args[-1]) if text and call.args else ():
            if isinstance(node, ast.Constant) and isinstance(node.value, str):
                fitting = (each for each in dict.fromkeys(_formats(node.value, text)) if _reads(each, text))
                for each in itertools.islice(fitting, FORMATS_OFFERED):
                    why = f"use the format `{each}`, which can read `{text}`"
                    yield Offer("read a time", why, [ed.replace(node, literal(ed, each, node))])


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
