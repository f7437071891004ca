"""Best-first search for texts that compile: over the mends of one line, and over the faults of a file."""

import ast
import functools
import heapq
import itertools
import math
import warnings
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace

from progfix.program.mending import blocks, conflicts, oddities, rows, spelling, templates
from progfix.program.mending.checks import Checker, Fault, Statement, misfits, parse_line
from progfix.program.mending.mend import GUESS, LIKELY, PLAUSIBLE, POSSIBLE, SURE, Mend, Reading, Splice
from progfix.program.mending.spot import Spot, Vocabulary
from progfix.program.mending.tokens import OPENER, Line, line_at, line_between
from progfix_mutators.code import syntax

# These change more than one logical line, so only the whole text can judge them.
WIDE_RULES = (rows.long_strings, rows.block_comments, rows.continuations)

READINGS, RESOLUTIONS = 16, 64
MARGIN = 3.5  # a mend dearer than the best by this much is some thirty times less likely
DEAREST_LINE = 2 * GUESS  # beyond this, a line has been rewritten, not mended
FAULT_COST = POSSIBLE + LIKELY  # above the price of most mends, so that the search finishes one reading first
# Work is counted, not timed, so that the readings are the same on every machine. These are about a second.
LINE_TOKENS = 60_000  # read in the search for one line's mends
FILE_LINES = 400_000  # outlined in the search for a first reading, and a tenth as many for the others
MATCHING = 30  # the work of trying the templates at a token, where reading it is 1
LONGEST_RUN = 200  # rows between a closing bracket and where it should have been opened
LEAST_LINES = 100  # what a text counts for, however short


@functools.lru_cache(maxsize=8)
def readings(text: str, check: Callable[[], object] = lambda: None) -> tuple[Reading, ...]:
    """Distinct programs that a text may have meant, likeliest first. `check` may raise to end this early.

    The syntax of a newer Python is first taken to be meant, and then to be one more mistake.
    """
    checker = Checker(check, newer=True)
    with warnings.catch_warnings(action="ignore"):
        if resolved := conflicts.resolutions(text):
            return tuple(each for each in resolved if not checker.fault(each.text))[:RESOLUTIONS]
        found = _Search(text, checker).ranked()
        return found + _Search(text, Checker(check, newer=False)).ranked() if checker.met_newer else found


class _Search:
    def __init__(self, text: str, checker: Checker) -> None:
        self._text, self._checker, self._vocabulary = text, checker, Vocabulary(text)
        self._order = itertools.count()
        self._work = 0
        # Other readings meet the same line again, further along or further back.
        self._mended = functools.cache(self._mend_line)

    def ranked(self) -> tuple[Reading, ...]:
        distinct: dict[str, Reading] = {}
        for reading in sorted(itertools.islice(self._compiling(), 2 * READINGS), key=lambda each: each.cost):
            if reading.mends:
                distinct.setdefault(ast.dump(syntax.parse(reading.text)), reading)
        return tuple(distinct.values())[:READINGS]

    def _compiling(self) -> Iterator[Reading]:
        queue, seen = [(0.0, 0, 0, Reading(self._text))], {self._text}
        ceiling, limit = math.inf, FILE_LINES
        while queue:
            _, _, faults, reading = heapq.heappop(queue)
            if reading.cost + LIKELY * faults > ceiling or (faults and self._work >= limit):
                continue
            outline = self._checker.outline(reading.text)
            fault = next((each for each in outline if not each.sound), None)
            if not (cause := fault or self._checker.fault(reading.text)):
                yield replace(reading, cost=reading.cost + oddities.of_module(reading.text))
                ceiling = min(ceiling, reading.cost + MARGIN)
                limit = min(limit, self._work + FILE_LINES // 10)
            elif self._work < limit:
                for each in self._further(reading, outline, cause):
                    if each.text not in seen and each.cost <= ceiling:
                        seen.add(each.text)
                        faults = self._faults(each.text, cause)
                        heapq.heappush(
                            queue, (each.cost + FAULT_COST * faults, next(self._order), faults, each)
                        )

    def _faults(self, text: str, before: Statement | Fault) -> int:
        outline = self._checker.outline(text)
        self._work += max(len(outline), LEAST_LINES)
        count = sum(not each.sound for each in outline) + misfits(outline)
        # The outline does not show faults such as a `return` outside a function.
        if count == 0 and isinstance(before, Fault):
            self._work += 4 * len(outline)
            return int(self._checker.fault(text) is not None)
        return count

    def _further(
        self, reading: Reading, outline: list[Statement], cause: Statement | Fault
    ) -> Iterator[Reading]:
        """Ways to mend a line that does not parse, or else the compiler's complaint of the whole."""
        text = reading.text
        if isinstance(cause, Fault):
            yield from map(reading.after, blocks.mends(text, outline, cause))
            return
        unsound = line_at(text, cause.start)
        yield from (reading.after(mend) for rule in WIDE_RULES for mend in rule(unsound))
        for line in filter(None, (_run_on(text, outline, cause), unsound)):
            for each in self._mended(text[line.start :], line.end - line.start):
                mends = (replace(x, start=x.start + line.start, end=x.end + line.start) for x in each.mends)
                yield Reading(
                    text[: line.start] + each.text, (*reading.mends, *mends), reading.cost + each.cost
                )

    def _mend_line(self, text: str, end: int) -> list[Reading]:
        """Ways to make the start of a text parse alone. A mend that gets the parser further is built upon."""
        broken, found = line_between(text, 0, end), list[Reading]()
        if not isinstance(fault := parse_line(broken), Fault):
            return found
        # Rows that have to become one line must all stay in it.
        most_left = len(text) - end if line_at(text, 0).end < end else math.inf
        # An entry with no mend stands for all the mends of its spot, which are made only when it is reached.
        queue: list[tuple[float, int, Spot, tuple[Mend, ...], Mend | None]]
        queue = [(0.0, 0, Spot(broken, fault, self._vocabulary), (), None)]
        seen, ceiling, limit = {(text[:end], len(text))}, DEAREST_LINE, self._work + LINE_TOKENS
        while queue and queue[0][0] <= ceiling and self._work < limit:
            cost, _, spot, earlier, mend = heapq.heappop(queue)
            if mend is None:
                # Once something parses, the more choosing a mend took, the less is built upon it.
                doubt = earlier[-1].cost if found else 0
                if doubt >= LIKELY and spot.line.defects >= broken.defects:
                    continue
                self._checker.check()
                spent = sum(each.cost + LIKELY * (each.cost > LIKELY) for each in earlier)
                for each in _mends(spot, SURE if doubt >= PLAUSIBLE else ceiling - spent):
                    heapq.heappush(queue, (spent + each.cost, next(self._order), spot, earlier, each))
                self._work += MATCHING * len(spot.suspects)
                continue
            line, mends = line_at(mend.apply(spot.line.text), 0), (*earlier, mend)
            key = line.text[: line.end], len(line.text)
            if key in seen or len(line.text) - line.end > most_left:
                continue
            seen.add(key)
            self._work += len(line.tokens) + 10
            is_gone = not line.tokens or (mend.start, mend.end, mend.text) == (0, spot.line.end, "")
            parsed = None if is_gone else parse_line(line)
            if not isinstance(parsed, Fault):
                oddity = oddities.of_line(line, parsed, broken, self._vocabulary) if parsed else 0
                if cost + oddity <= DEAREST_LINE:
                    found.append(Reading(line.text, mends, max(cost + oddity, 0.1)))
                    # Most of what is odd in one reading of a line is in the others too.
                    ceiling = min(ceiling, cost + min(oddity, LIKELY) + MARGIN)
            elif _advances(spot, mend, line, parsed):
                cost += LIKELY + min(mend.cost, PLAUSIBLE)
                further = replace(spot, line=line, fault=parsed)
                heapq.heappush(queue, (cost, next(self._order), further, mends, None))
        found.sort(key=lambda each: each.cost)
        return [each for each in found[: 2 * READINGS] if each.cost <= found[0].cost + MARGIN]


def _mends(spot: Spot, dearest: float) -> Iterable[Mend]:
    """Each edit once, at its lowest cost."""
    found: dict[Splice, Mend] = {}
    every = (*spelling.pasted(spot), *templates.mends(spot, dearest), *spelling.names(spot))
    for each in sorted((each for each in every if each.cost <= dearest), key=lambda each: each.cost):
        found.setdefault((each.start, each.end, each.text), each)
    return found.values()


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
            line = line_between(text, head.start, outline[last].end)
            if min(line.surplus.values()) < 0:
                return line
    return None


def _advances(before: Spot, mend: Mend, line: Line, fault: Fault) -> bool:
    if mend.cost < LIKELY:
        return True
    if line.defects != before.line.defects:
        return line.defects < before.line.defects
    return len(line.text) - fault.offset < len(before.line.text) - max(before.fault.offset, mend.end)
