"""Pick out the code that a message speaks of: names, values, keywords and calls."""

from __future__ import annotations

import ast
import re
from typing import NamedTuple

from progfix_mutators.code import syntax

NAME = r"[^\W\d]\w*"
PHRASE = re.compile(
    rf"""(?P<code>@?\.?{NAME}(?:\.{NAME})*(?:\((?:[^()\n]|\([^()\n]*\))*\)|=(?:'[^'\n]*'|"[^"\n]*"|[\w.]+))?)
    | (?<!\w)(?P<quote>['"`])(?P<text>[^\s'"`()]{{1,40}})(?P=quote)(?!\w)""",
    re.VERBOSE,
)
# How English introduces what to write instead.
CUE = re.compile(
    r"\b(?:use|using|try|call|pass|set|specify|prefer|mean|say|as|to|by|with|favou?r of|one of|in an?)\b"
    r"(?: (?:the|an?|new|built-?in|method|function|keyword|argument|parameter))*[\s:(\[`]*$",
    re.IGNORECASE,
)
CUE_CHARACTERS = 60  # before a phrase, which hold the longest cue
ADVISES = re.compile(
    r"deprecat|remov|renam|\bmoved\b|replac|instead|no longer|did you mean|should be|must be|\buse\b|one of"
    r"|\bpass\b|\bset\b|specify|\btry\b",
    re.IGNORECASE,
)
NOISE = re.compile(r"https?://\S+|\w+(?:Error|Exception)\(")  # links, and the head of a quoted exception


class Phrase(NamedTuple):
    text: str
    node: ast.expr | ast.keyword | None  # None if it is no Python, such as the name of a distribution
    cued: bool  # it comes after such words as "use" or "renamed to"
    quoted: bool


def phrases(message: str) -> list[Phrase]:
    """In the order written. A plain English word counts only between a cue and "instead"."""
    found, message = [], NOISE.sub(" ", message)
    for match in PHRASE.finditer(message):
        text = (match["code"] or match["text"]).lstrip("@.")
        before, after = message[: match.start()], message[match.end() :]
        cued = bool(CUE.search(before[-CUE_CHARACTERS:]))
        english = text.isalpha() and (
            text[1:].islower() or text in ("a", "A", "I") or (text.isupper() and text[3:])
        )
        if (
            match["quote"]
            or not english
            or before.endswith("`")
            or (cued and after.startswith((" instead", "?")))
        ):
            found.append(Phrase(text, _parsed(text), cued, bool(match["quote"])))
    return found


def _parsed(text: str) -> ast.expr | ast.keyword | None:
    try:
        call = syntax.parse_expression(f"f({text})")
    except (SyntaxError, ValueError):
        return (
            _parsed(text.partition("(")[0] + "(...)") if text.endswith(")") and "(...)" not in text else None
        )
    parts: list[ast.expr | ast.keyword] = [*call.args, *call.keywords] if isinstance(call, ast.Call) else []
    return parts[0] if len(parts) == 1 and not isinstance(parts[0], ast.BinOp) else None
