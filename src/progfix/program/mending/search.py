"""Best-first search for texts that compile: over the mends of one line, and over the faults of a file."""

from __future__ import annotations

import ast
import functools
import heapq
import itertools
import math
import warnings
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace

from progfix.program.mending import (
    blocks,
    conflicts,
    dialects,
    duplicates,
    keywords,
    oddities,
    pasted,
    punctuation,
    quotes,
)
from progfix.program.mending.checks import Checker, Fault, Statement, misfits, parse_line
from progfix.program.mending.mend import GUESS, LIKELY, PLAUSIBLE, POSSIBLE, Mend, Reading
from progfix.program.mending.spot import Spot, Vocabulary
from progfix.program.mending.tokens import OPENER, Line, line_at, tokens_between
from progfix_mutators.code import syntax

Rule = Callable[[Spot], Iterator[Mend]]

LINE_RULES: tuple[Rule, ...] = (
    *pasted.RULES,
    *dialects.RULES,
    *punctuation.RULES,
    *quotes.RULES,
    *keywords.RULES,
)
# These change more than one logical line, so only the whole text can judge them.
WIDE_RULES = (quotes.long_strings, dialects.block_comments, blocks.continuations)

READINGS, RESOLUTIONS = 16, 64
MARGIN = 3.5  # a mend dearer than the best by this much is some thirty times less likely
DEAREST_LINE = 2 * GUESS  # beyond this, a line has been rewritten, not mended
FAULT_COST = POSSIBLE + LIKELY  # above the price of most mends, so that the search finishes one reading first
# Work is counted, not timed, so that the readings are the same on every machine. These are about a second.
LINE_TOKENS = 60_000  # read in the search for one line's mends
FILE_LINES = 400_000  # outlined in the search for a first reading, and a tenth as many for the others
LONGEST_RUN = 200  # rows between a closing bracket and where it should have been opened
LEAST_LINES = 100  # what a text counts for, however short


@functools.lru_cache(maxsize=8)
def readings(text: str, check: Callable[[], object] = lambda: None) -> tuple[Reading, ...]:
    """Distinct programs that a text may have meant, likeliest first. `check` may raise to end this early.

    The syntax of a newer Python is first taken to be meant, and then to be one more mistake.
    """
    checker = Checker(newer=True)
    if resolved := list(conflicts.resolutions(text)):
        with warnings.catch_warnings(action="ignore"):
            return tuple(each for each in resolved if _compiles(each, checker, check))[:RESOLUTIONS]
    found = _ranked(text, checker, check)
    return found + _ranked(text, Checker(newer=False), check) if checker.met_newer else found


def _compiles(reading: Reading, checker: Checker, check: Callable[[], object]) -> bool:
    check()
    return not checker.fault(reading.text)


def _ranked(text: str, checker: Checker, check: Callable[[], object]) -> tuple[Reading, ...]:
    with warnings.catch_warnings(action="ignore"):
        found = sorted(_Search(text, checker, check).run(), key=lambda each: each[0].cost)
    distinct: dict[str, Reading] = {}
    for reading, meaning in found:
        if reading.mends:
            distinct.setdefault(meaning, reading)
    return tuple(distinct.values())[:READINGS]


@dataclass(order=True)
class _Step:
    priority: float
    order: int
    cost: float = field(compare=False)
    text: str = field(compare=False)
    mends: tuple[Mend, ...] = field(compare=False)


class _Search:
    def __init__(self, text: str, checker: Checker, check: Callable[[], object]) -> None:
        self._text, self._check = text, check
        self._checker, self._vocabulary = checker, Vocabulary(text)
        self._order = itertools.count()
        self._mended: dict[str, list[tuple[float, tuple[Mend, ...]]]] = {}
        self._work = 0

    def run(self) -> Iterator[tuple[Reading, str]]:
        """Each reading, with a dump of its syntax tree."""
        queue, seen = [_Step(0.0, 0, 0.0, self._text, ())], {self._text}
        best, limit, count = math.inf, FILE_LINES, 0
        while queue and count < 2 * READINGS:
            step = heapq.heappop(queue)
            if step.cost + LIKELY * (step.priority - step.cost) / FAULT_COST > best + MARGIN:
                continue
            outline = self._checker.outline(step.text)
            unsound = next((each for each in outline if not each.sound), None)
            fault = None if unsound else self._checker.fault(step.text)
            if not unsound and not fault:
                tree = syntax.parse(step.text)
                cost = step.cost + oddities.of_module(step.text, tree)
                yield Reading(step.text, step.mends, cost), ast.dump(tree)
                best, limit, count = (
                    min(best, step.cost),
                    min(limit, self._work + FILE_LINES // 10),
                    count + 1,
                )
                continue
            for cost, mends in (
                self._choices(step.text, outline, unsound, fault) if self._work < limit else ()
            ):
                text = _applied(step.text, mends)
                if text not in seen and step.cost + cost <= best + MARGIN:
                    seen.add(text)
                    faults = self._faults(text, fault)
                    if step.cost + cost + LIKELY * faults > best + MARGIN:
                        continue
                    priority = step.cost + cost + FAULT_COST * faults
                    heapq.heappush(
                        queue, _Step(priority, next(self._order), step.cost + cost, text, step.mends + mends)
                    )
            if self._work >= limit:
                queue = [each for each in queue if each.priority == each.cost]
                heapq.heapify(queue)

    def _faults(self, text: str, before: Fault | None) -> int:
        self._check()
        outline = self._checker.outline(text)
        self._work += max(len(outline), LEAST_LINES)
        count = sum(not each.sound for each in outline) + misfits(outline)
        if count == 0 and before:  # the outline does not show faults such as a `return` outside a function
            self._work += 4 * len(outline)
            return int(self._checker.fault(text) is not None)
        return count

    def _choices(
        self, text: str, outline: list[Statement], unsound: Statement | None, fault: Fault | None
    ) -> Iterator[tuple[float, tuple[Mend, ...]]]:
        if fault:
            found = [*duplicates.mends(text, fault)] or blocks.mends(text, outline, fault)
            yield from ((mend.cost, (mend,)) for mend in found)
        elif unsound:
            line = line_at(text, unsound.start)
            yield from ((mend.cost, (mend,)) for rule in WIDE_RULES for mend in rule(line))
            if run := _run_on(text, outline, unsound):
                yield from self._mend_line(run, (punctuation.unopened_brackets,))
            # Other readings meet the same line again, further along or further back.
            key = text[line.start :]
            if key not in self._mended:
                self._mended[key] = [
                    (cost, _moved(mends, -line.start)) for cost, mends in self._mend_line(line, LINE_RULES)
                ]
            yield from ((cost, _moved(mends, line.start)) for cost, mends in self._mended[key])

    def _mend_line(self, broken: Line, rules: Sequence[Rule]) -> list[tuple[float, tuple[Mend, ...]]]:
        """Ways to make a line parse alone. A mend that only gets the parser further is built upon."""
        found: list[tuple[float, tuple[Mend, ...]]] = []
        fault = parse_line(broken)
        if not isinstance(fault, Fault):
            return found
        # An entry with no mend stands for all the mends of its spot, which are made only when it is reached.
        queue: list[tuple[float, int, Spot, tuple[Mend, ...], Mend | None]]
        queue = [(0.0, 0, Spot(broken, fault, self._vocabulary), (), None)]
        seen, ceiling, work = set(), DEAREST_LINE, 0
        while queue and queue[0][0] <= ceiling and work < LINE_TOKENS:
            cost, _, spot, earlier, mend = heapq.heappop(queue)
            if mend is None:
                # Once something parses, only what takes no choosing is still built upon.
                if found and earlier[-1].cost >= LIKELY and spot.line.defects >= broken.defects:
                    continue
                self._check()
                spent = sum(each.cost + LIKELY * (each.cost > LIKELY) for each in earlier)
                for each in (each for rule in rules for each in rule(spot)):
                    heapq.heappush(queue, (spent + each.cost, next(self._order), spot, earlier, each))
                work += 10 * len(spot.suspects)
                continue
            line = line_at(mend.apply(spot.line.text), broken.start)
            if (key := (line.text[line.start : line.end], len(line.text))) in seen:
                continue
            seen.add(key)
            work += len(line.tokens) + 10
            if line.end < broken.end + len(line.text) - len(broken.text) and rules is not LINE_RULES:
                continue
            removed = mend.start == line.start and spot.line.text.endswith("\n", mend.start, mend.end)
            parsed = ast.Module([], []) if removed or not line.tokens else parse_line(line)
            if not isinstance(parsed, Fault):
                cost += 0 if removed else oddities.of_line(line, parsed, broken, self._vocabulary)
                found.append((max(cost, 0.1), (*earlier, mend)))
                ceiling = min(ceiling, cost + MARGIN)
            elif _advances(spot, mend, line, parsed):
                further = Spot(line, parsed, self._vocabulary)
                heapq.heappush(
                    queue,
                    (
                        cost + LIKELY + min(mend.cost, PLAUSIBLE),
                        next(self._order),
                        further,
                        (*earlier, mend),
                        None,
                    ),
                )
        self._work += work
        return sorted((each for each in found if each[0] <= ceiling), key=lambda each: each[0])[
            : 2 * READINGS
        ]


def _run_on(text: str, outline: list[Statement], unsound: Statement) -> Line | None:
    """The lines that would be one statement, if the bracket that ends them had been opened."""
    at = outline.index(unsound)
    for first in range(at, max(at - LONGEST_RUN, -1), -1):
        head, last = outline[first], first
        if head.header and head.sound:
            break
        for each in outline[first + 1 : first + LONGEST_RUN]:
            closes = each.first in OPENER and each.indent == head.indent
            if len(each.indent) <= len(head.indent) and not closes:
                break
            last += 1
            if each.header or closes:
                break
        if first < last >= at:
            end = outline[last].end
            line = Line(text, head.start, end, tuple(tokens_between(text, head.start, end)))
            if min(line.surplus.values()) < 0:
                return line
    return None


def _advances(before: Spot, mend: Mend, line: Line, fault: Fault) -> bool:
    if mend.cost < LIKELY:
        return True
    if line.defects != before.line.defects:
        return line.defects < before.line.defects
    return len(line.text) - fault.offset < len(before.line.text) - max(before.fault.offset, mend.end)


def _applied(text: str, mends: tuple[Mend, ...]) -> str:
    for mend in mends:
        text = mend.apply(text)
    return text


def _moved(mends: tuple[Mend, ...], by: int) -> tuple[Mend, ...]:
    return tuple(replace(each, start=each.start + by, end=each.end + by) for each in mends)
