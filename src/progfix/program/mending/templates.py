"""Every edit of a few tokens that a template allows. templates.toml holds them, and gives their form."""

import bisect
import functools
import keyword
import re
import string
import tomllib
from collections.abc import Iterable, Iterator
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from progfix.program.mending import tokens as lexer
from progfix.program.mending.mend import Mend
from progfix.program.mending.tokens import CLOSER, OPENER, Line, Vocabulary

TABLES = tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8"))
REACH = 40  # tokens on each side of a suspect place; a row of a table can hold thousands
# The parser stops at or soon after a slip, so each token between them makes an edit less likely.
DISTANCE_COST, FURTHEST_COST = 0.15, 1.2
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


@functools.cache
def _templates(section: str, **given: str) -> list[Template]:
    found = []
    for why, edits in TABLES[section].items():
        for edit, cost in edits.items():
            left, old, new, right = re.split("[«→»]", _filled(edit, given))
            items = f"{left} « {old} » {right}".split()
            needs = [_choices(x) for x in items if x.removesuffix("2") not in (*MARKERS, *RUNS, "...")]
            found.append(Template(items, needs, string.Template(new.strip()), cost, _filled(why, given)))
    return found


def _filled(text: str, given: dict[str, str]) -> str:
    return string.Template(text).safe_substitute(TABLES["words"] | given)


@functools.cache
def _choices(item: str) -> frozenset[str]:
    return frozenset(re.split(r"(?<=[^|])\|(?=[^|])", item.removesuffix("2")))


class Spot:
    """A logical line that does not parse, and the offset of its fault."""

    def __init__(self, line: Line, fault: int, vocabulary: Vocabulary) -> None:
        self.line, self._fault, self.vocabulary = line, fault, vocabulary
        # The index of the token at which the parser complained.
        self.stop = min(bisect.bisect_right([each.end for each in line.tokens], fault), len(line.tokens) - 1)
        self.suspects = self._suspects()
        self._labelled = functools.cache(self._labels)
        self._places = sorted({each + step for each in self.suspects for step in (0, 1)})

    def _suspects(self) -> list[int]:
        """The tokens of the rows on which the slip may lie."""
        line, tokens, stop = self.line, self.line.tokens, self.stop
        # For a missing comma, Python points at the start of the first of the two values that meet.
        meetings = (
            at
            for at, (one, other) in enumerate(pairwise(tokens[stop:]), stop)
            if one.ends_value and other.is_atom and one.kind != "string"
        )
        places = {0, max(stop - 1, 0), stop, next(meetings, stop), len(tokens) - 1}
        places.update([*line.overruns.values()][:2], map(tokens.index, line.enclosing[stop][-1:]))
        starts = {lexer.row_start(line.text, tokens[each].start) for each in places}
        near = {at for each in places for at in range(max(each - REACH, 0), min(each + REACH, len(tokens)))}
        return [at for at in sorted(near) if lexer.row_start(line.text, tokens[at].start) in starts]

    def mends(self, dearest: float) -> Iterator[Mend]:
        line = self.line
        yield from self._filling(_templates("line"), dearest)
        overrun = [each.text for each in line.overruns][:1]  # a surplus closer below can balance the count
        for opener, count in line.surplus.items():
            if count or opener in overrun:
                section = "unopened" if count < 0 else "unclosed"
                yield from self._filling(_templates(section, opener=opener, closer=CLOSER[opener]), dearest)
        blamed = [x for x in line.tokens if x.kind == "quote"][:1] or line.tokens[: self.stop + 1][-2:]
        start, end = lexer.row_start(line.text, blamed[0].start), lexer.row_end(line.text, blamed[-1].end)
        for quote, other in ("\"'", "'\""):
            if quote in line.text[start:end] and not blamed[0].text.endswith(3 * quote):
                pieces = Spot(lexer.line_between(line.text, start, end, PIECE), self._fault, self.vocabulary)
                yield from pieces._filling(_templates("quoted", quote=quote, other=other), dearest)

    def _filling(self, templates: list[Template], dearest: float) -> Iterator[Mend]:
        line, present = self.line, {label for at in self._places for label in self._labelled(at)}
        newline = lexer.newline_of(line.text) + lexer.indent_at(line.text, line.start)
        for template in templates:
            if template.cost > dearest or any(map(present.isdisjoint, template.needs)):
                continue
            for holes in self._matches(template):
                first, stop = holes["«"][0], holes["»"][0]
                old = line.between(first, stop)
                texts = {item[1:]: line.between(*span) for item, span in holes.items()}
                new = template.new.substitute(texts, old=old, newline=newline)
                if new.count("\n") >= old.count("\n"):  # or else rows would be joined, and comments lost
                    distance = abs(holes["$near"][0] - self.stop) if "$near" in holes else 0
                    cost = template.cost + min(DISTANCE_COST * distance, FURTHEST_COST)
                    why = template.why.replace("$old", old).replace("$new", new)
                    yield self.replace(first, stop, new, cost, why)

    def replace(self, first: int, stop: int, new: str, cost: float, why: str) -> Mend:
        """Replace a run of tokens, keeping words apart and leaving no double or trailing space."""
        line, text, tokens = self.line, self.line.text, self.line.tokens
        end = tokens[stop - 1].end if stop else tokens[0].start
        start = tokens[first].start if first < stop else end
        if not new and text[line.start : line.end].strip() == text[start:end]:
            start, end = line.start, line.end
        elif not new and not line.ends_row(stop - 1):
            if first == 0 or tokens[first - 1].end < start or tokens[first - 1].text in CLOSER:
                end = tokens[stop].start
        elif not new and first and not line.ends_row(first - 1):
            start = tokens[first - 1].end
        return Mend(start, end, _spaced(text[start - 1 : start], new, text[end : end + 1]), cost, why)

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
            "$blamed": abs(at - self.stop) <= 1,
        } | {f"$in{opener.text}": True for opener in stack[-1:]}
        found = {label: at for label, holds in places.items() if holds}
        for stop in range(at + 1, min(at + LONGEST_SPELLING, len(tokens)) + 1):
            found[line.between(at, stop)] = stop
        for token in tokens[at : at + 1]:
            kinds = {
                f"${token.kind}": True,
                "$identifier": token.is_identifier,
                "$rare": token.is_identifier and not self.vocabulary.knows(token.text),
                "$keyword": token.kind == "name" and not token.is_atom,
                "$head": token.text in lexer.HEADS,
                "$statement": token.text in lexer.STATEMENT_WORDS,
                "$mark": token.kind in ("operator", "stray") and token.text not in (*CLOSER, *OPENER),
                "$atom": token.is_atom,
                "$first": token.starts_value,
                "$last" if token.ends_value else "$link": True,
            } | _kinds(token.text)
            found |= {label: at + 1 for label, holds in kinds.items() if holds}
        return found


@functools.lru_cache(maxsize=1024)
def _kinds(word: str) -> dict[str, bool]:
    return {f"${name}": bool(re.fullmatch(form, word, re.DOTALL)) for name, form in TABLES["kinds"].items()}


def _spaced(before: str, new: str, after: str) -> str:
    def merge(left: str, right: str) -> bool:
        return bool(left and right) and f"_{left}{right}".isidentifier()

    if keyword.iskeyword(new):
        return " " * (before not in "([{ \t\r\n") + new + " " * (after not in ":,)]} \t\r\n")
    return " " * merge(before, new[:1] or after) + new + " " * merge(new[-1:], after)
