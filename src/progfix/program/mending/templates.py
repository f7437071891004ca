"""Every edit of a few tokens that a template allows. templates.toml holds them, and gives their form."""

import functools
import re
import string
import tomllib
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from progfix.program.mending.mend import Mend
from progfix.program.mending.spot import Spot
from progfix.program.mending.tokens import (
    CLOSER,
    HEADS,
    OPENER,
    STATEMENT_WORDS,
    indent_at,
    line_between,
    newline_of,
    row_end,
    row_start,
)

TABLES = tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8"))
LONGEST_SPELLING = 4  # in tokens, as `<!--` is
MARKERS = ("«", "»", "$near")  # they only note a place
# A run has whole brackets, and none of these outside them.
RUNS = {"$a": ",=:;", "$b": ",=:;", "$items": ";", "$text": "'\"", "$prose": ";=(["}
PIECE = re.compile(r"(?P<name>\w+)|(?P<operator>\S)")  # a lost quote turns its row inside out

Holes = dict[str, tuple[int, int]]  # the tokens that each item of a pattern has matched


class Template(NamedTuple):
    items: list[str]
    needs: list[frozenset[str]]  # one of each; a match starts with one of the first
    new: string.Template
    cost: float
    why: str


def mends(spot: Spot, dearest: float) -> Iterator[Mend]:
    line, matcher = spot.line, _Matcher(spot, dearest)
    yield from matcher.mends(_templates("line"))
    # A surplus closing bracket further down can balance the count.
    overrun = [line.enclosing[index + 1][-1].text for index in line.overruns[:1]]
    for opener, count in line.surplus.items():
        if count or opener in overrun:
            section = "unopened" if count < 0 else "unclosed"
            yield from matcher.mends(_templates(section, opener=opener, closer=CLOSER[opener]))
    blamed = [x for x in line.tokens if x.kind == "quote"][:1] or line.tokens[: spot.stop + 1][-2:]
    start, end = row_start(line.text, blamed[0].start), row_end(line.text, blamed[-1].end)
    for quote, other in ("\"'", "'\""):
        if quote in line.text[start:end] and not blamed[0].text.endswith(3 * quote):
            pieces = replace(spot, line=line_between(line.text, start, end, PIECE))
            yield from _Matcher(pieces, dearest).mends(_templates("quoted", quote=quote, other=other))


@functools.cache
def _templates(section: str, **given: str) -> list[Template]:
    found = []
    for why, edits in TABLES[section].items():
        for edit, cost in edits.items():
            left, old, new, right = re.split("[«→»]", _filled(edit, given))
            items = f"{left} « {old} » {right}".split()
            needs = [
                _choices(each) for each in items if each.removesuffix("2") not in (*MARKERS, *RUNS, "...")
            ]
            found.append(Template(items, needs, string.Template(new.strip()), cost, _filled(why, given)))
    return found


def _filled(text: str, given: dict[str, str]) -> str:
    return string.Template(text).safe_substitute(TABLES["words"] | given)


@functools.cache
def _choices(item: str) -> frozenset[str]:
    return frozenset(re.split(r"(?<=[^|])\|(?=[^|])", item.removesuffix("2")))


class _Matcher:
    def __init__(self, spot: Spot, dearest: float) -> None:
        self.spot, self.line, self._dearest = spot, spot.line, dearest
        self._labelled = functools.cache(self._labels)
        self._places = sorted({each + step for each in spot.suspects for step in (0, 1)})
        self._present = {label for at in self._places for label in self._labelled(at)}

    def mends(self, templates: list[Template]) -> Iterator[Mend]:
        line, spot = self.line, self.spot
        newline = newline_of(line.text) + indent_at(line.text, line.start)
        for template in templates:
            if template.cost > self._dearest or any(map(self._present.isdisjoint, template.needs)):
                continue
            for holes in self._matches(template):
                first, stop = holes["«"][0], holes["»"][0]
                old = line.between(first, stop)
                texts = {item[1:]: line.between(*span) for item, span in holes.items()}
                new = template.new.substitute(texts, old=old, newline=newline)
                if new.count("\n") >= old.count("\n"):  # or else rows would be joined, and comments lost
                    cost = template.cost + (spot.distance(holes["$near"][0]) if "$near" in holes else 0)
                    why = template.why.replace("$old", old).replace("$new", new)
                    yield spot.replace(first, stop, new, cost, why)

    def _matches(self, template: Template) -> list[Holes]:
        between = self.line.between
        starts = (at for at in self._places if not template.needs[0].isdisjoint(self._labelled(at)))
        found: list[tuple[int, Holes]] = [(at, {}) for at in starts]
        for item in template.items:
            found = [
                (stop, holes | {item: (at, stop)})
                for at, holes in found
                for stop in self._stops(item, at)
                if item not in holes or between(*holes[item]) == between(at, stop)
            ]
        return [holes for _, holes in found]

    def _stops(self, item: str, at: int) -> Iterable[int]:
        """Where an item that starts at a place may end."""
        if item in MARKERS:
            return (at,)
        if bounds := RUNS.get(item.removesuffix("2")):
            return self._run(at, bounds)
        if item == "...":
            return (each for each in self._places if each >= at)
        labels = self._labelled(at)
        return sorted(map(labels.__getitem__, _choices(item).intersection(labels)))

    def _run(self, at: int, bounds: str) -> Iterator[int]:
        stacks, words = self.line.enclosing, (*self.line.words, ";")
        for stop in range(at, len(stacks)):
            if len(stacks[stop]) == len(stacks[at]):
                yield stop
                if words[stop] in (*bounds, *OPENER):
                    return

    def _labels(self, at: int) -> dict[str, int]:
        """What a pattern may call a place, or the tokens from there on; each with where it ends."""
        line, tokens, stack = self.line, self.line.tokens, self.line.enclosing[at]
        is_touching = 0 < at < len(tokens) and tokens[at - 1].end == tokens[at].start
        places = {
            "$start": at == 0,
            "$end": at == len(tokens),
            "$row_end": at > 0 and line.ends_row(at - 1),
            "$touching" if is_touching else "$spaced": True,
            "$inside" if stack else "$outside": True,
            "$ended": at > 0 and tokens[at - 1].ends_value,
            "$bare": not (is_touching and tokens[at].text in CLOSER),
            "$blamed": abs(at - self.spot.stop) <= 1,
        } | {f"$in{opener.text}": True for opener in stack[-1:]}
        found = {label: at for label, holds in places.items() if holds}
        for stop in range(at + 1, min(at + LONGEST_SPELLING, len(tokens)) + 1):
            found[line.between(at, stop)] = stop
        for token in tokens[at : at + 1]:
            kinds = {
                "$any": True,
                f"${token.kind}": True,
                "$identifier": token.is_identifier,
                "$variable": token.is_identifier and token.text.islower(),
                "$rare": token.is_identifier and not self.spot.vocabulary.knows(token.text),
                "$keyword": token.kind == "name" and not token.is_atom,
                "$head": token.text in HEADS,
                "$statement": token.text in STATEMENT_WORDS,
                "$mark": token.kind in ("operator", "stray") and token.text not in (*CLOSER, *OPENER),
                "$closing": token.text in OPENER,
                "$atom": token.is_atom,
                "$first": token.starts_value,
                "$last" if token.ends_value else "$link": True,
                "$escaped": token.kind == "string" and "\\" in token.text,
                "$format": token.kind == "string" and "%" in token.text,
                "$mode": token.kind == "number" and len(token.text) > 2,
            }
            found |= {label: at + 1 for label, holds in kinds.items() if holds}
        return found
