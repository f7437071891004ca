"""Slips within the text of a literal or a pattern. The rules are data, in texts.toml."""

import ast
import functools
import itertools
import math
import re
import string
import tomllib
import warnings
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

import libcst as cst

from progfix_mutators import Example, Facts, Proposal, Site, constants, registry
from progfix_mutators.families.literals import editable, respelt
from progfix_mutators.ingredients import NEARBY, OFFERED, SHORT

TAKES_PATTERN = re.compile(r"re(?:gex)?\.(?:compile|(?:full)?match|search|subn?|split|find\w+)\(\s*$")
LOOKS_LIKE_PATTERN = re.compile(r"\\[dwsbDWSAZ]|\(\?[:iPxms=!<]|\[[^\]]+\][+*{]|^\^|[^\\]\$$|\(\w+\|")
FORMAT = re.compile(r"""\{[^{}]*:([^{}:\])'"]*)\}|%(?:\(\w+\))?([-+0-9.]*[dfsxeg])""")
HOLE = re.compile(r"\$(\d|[a-z]+)")
USUAL_FORMATS = (".2f", ".1f", "02d", ",", ",.2f")
MOST_LETTERS, MOST_SIGNS = 40, 6  # of the failing values, that may be typed in

Rewrite = Callable[[str], Iterable[tuple[str, float, str]]]  # new texts, each with a cost and a tag


def _fillings(site: Site, hole: str, old: str) -> Iterable[str]:
    words = constants.words(site)
    if hole == "near":
        return [str(each) for each in (int(old) + 1, int(old) - 1) if each >= 0]
    if hole == "letter":
        seen = Counter("".join(words + constants.strings(site)[:OFFERED])).most_common(MOST_LETTERS)
        return dict.fromkeys([*dict(seen), *",-_\n0"])
    if hole == "sign":
        return map(re.escape, sorted(dict.fromkeys("".join(words)), key=str.isalnum)[:MOST_SIGNS])
    if hole == "word":
        return list(dict.fromkeys(re.findall(r"\w+", " ".join(words))))[:NEARBY]
    if hole == "value":
        values = [*dict.fromkeys(constants.scalars(list(site.source.facts.material)))][:NEARBY]
        return [site.source.quoted(x[:SHORT]) if isinstance(x, str) else repr(x) for x in values]
    return {"digit": string.digits, "case": [old.swapcase()]}[hole]


def _rewritten(site: Site, entry: dict[str, Any], text: str) -> Iterator[tuple[str, float, str]]:
    """A rule's chance is shared among its matches."""
    if len(text) > entry.get("longest", math.inf):
        return
    for tag, find, *puts in entry["rules"]:
        either = re.finditer(f"(?:{find})(?P<hit>)|{entry.get('skip', '(?!)')}", text)
        matches = [each for each in either if each["hit"] is not None]
        for found, put in itertools.product(matches, puts):
            holes = [each for each in HOLE.findall(put) if not each.isdigit()]
            for filling in _fillings(site, holes[0], found[0]) if holes else [""]:
                new = HOLE.sub(functools.partial(_filled, found, filling), put)
                yield text[: found.start()] + new + text[found.end() :], math.log(len(matches)), tag


def _filled(found: re.Match[str], filling: str, hole: re.Match[str]) -> str:
    return found[int(hole[1])] if hole[1].isdigit() else filling


def _is_valid(check: Callable[[str], object], text: str) -> bool:
    try:
        with warnings.catch_warnings(action="ignore"):
            check(text)
    except (SyntaxError, ValueError, re.error, OverflowError, RecursionError):
        return False
    return True


def _in_regex(site: Site, rewrite: Rewrite) -> Iterator[Proposal]:
    text, start = constants.string_value(site), site.inner[0]
    is_taken = TAKES_PATTERN.search(site.source.text, max(start - SHORT, 0), start)
    if text and (is_taken or LOOKS_LIKE_PATTERN.search(text)):
        yield from (respelt(site, *x, raw=True) for x in rewrite(text) if _is_valid(re.compile, x[0]))


def _in_string(site: Site, rewrite: Rewrite) -> Iterator[Proposal]:
    if (text := editable(site)) is not None:
        yield from (respelt(site, *each) for each in rewrite(text))


def _in_number(site: Site, rewrite: Rewrite) -> Iterator[Proposal]:
    if site.text.replace(".", "").isdigit():
        yield from (site.replace(*x) for x in rewrite(site.text) if _is_valid(ast.literal_eval, x[0]))


def _in_format(site: Site, rewrite: Rewrite) -> Iterator[Proposal]:
    start, end = site.inner
    if isinstance(site.node, cst.FormattedStringExpression) and site.node.format_spec is None:
        yield from (Proposal(end - 1, end - 1, f":{each}", tag="missing") for each in USUAL_FORMATS)
    for field in FORMAT.finditer(site.text):
        first, last = field.span(field.lastindex or 0)
        yield from (Proposal(start + first, start + last, *each) for each in rewrite(site.text[first:last]))


def _in_case(site: Site, rewrite: Rewrite) -> Iterator[Proposal]:
    def check(header: str) -> None:  # one that takes everything may only come last
        compile(f"match x:\n case {header}: pass\n case _: pass", "", "exec")

    header = [each for each in site.children if each.field != "body"]
    start, end = min(each.outer[0] for each in header), max(each.outer[1] for each in header)
    yield from (
        Proposal(start, end, *x) for x in rewrite(site.source.text[start:end]) if _is_valid(check, x[0])
    )


SUBJECTS = {
    "regex": (_in_regex, (cst.SimpleString,)),
    "string": (_in_string, (cst.SimpleString, cst.FormattedStringText)),
    "number": (_in_number, (cst.Integer, cst.Float)),
    "format": (_in_format, (cst.FormattedStringExpression, cst.SimpleString)),
    "case": (_in_case, (cst.MatchCase,)),
}


def _register(name: str, entry: dict[str, Any]) -> None:
    within, on = SUBJECTS[entry["on"]]

    def propose(site: Site, _: object) -> Iterator[Proposal]:
        return within(site, functools.partial(_rewritten, site, entry))

    examples = [Example(old, new or None, Facts(material=given)) for old, new, *given in entry["examples"]]
    registry.add(
        registry.Mutator(propose, on, entry["tier"], examples, name, entry["family"], entry["why"], True)
    )


for each in tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8")).items():
    _register(*each)
