"""Best-first search for texts that compile: over the mends of one line, and over the faults of a file."""

import ast
import functools
import heapq
import itertools
import math
import warnings
from collections.abc import Callable, Iterator
from dataclasses import replace

from progfix.program.mending import conflicts, oddities, spelling, wide
from progfix.program.mending.checks import Checker, Statement, misfits, parse_line
from progfix.program.mending.mend import GUESS, LIKELY, PLAUSIBLE, POSSIBLE, SURE, Mend, Reading
from progfix.program.mending.templates import Spot
from progfix.program.mending.tokens import OPENER, Line, Vocabulary, line_at, line_between
from progfix_mutators.code import syntax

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
            return tuple(each for each in resolved if checker.fault(each.text) is None)[:RESOLUTIONS]
        found = _Search(text, checker).ranked()
        return found + _Search(text, Checker(check, newer=False)).ranked() if checker.met_newer else found


class _Search:
    def __init__(self, text: str, checker: Checker) -> None:
        self._text, self._checker, self._order, self._work = text, checker, itertools.count(), 0
        whole = line_between(text, 0, len(text))
        self._vocabulary = Vocabulary([*whole.words, *whole.phrases])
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
            unsound = next((each for each in outline if not each.sound), None)
            if unsound:
                further = self._of_line(reading, outline, unsound)
            elif (fault := self._checker.fault(reading.text)) is not None:
                further = map(reading.after, wide.of_blocks(reading.text, outline, fault) if outline else ())
            else:
                yield replace(reading, cost=reading.cost + oddities.of_module(reading.text))
                ceiling = min(ceiling, reading.cost + MARGIN)
                limit = min(limit, self._work + FILE_LINES // 10)
                continue
            for each in further if self._work < limit else ():
                if each.text not in seen and each.cost <= ceiling:
                    seen.add(each.text)
                    faults = self._faults(each.text, compiling=not unsound)
                    heapq.heappush(queue, (each.cost + FAULT_COST * faults, next(self._order), faults, each))

    def _faults(self, text: str, compiling: bool) -> int:
        """The outline does not show faults such as a `return` outside a function. `compiling` does."""
        outline = self._checker.outline(text)
        self._work += max(len(outline), LEAST_LINES)
        count = sum(not each.sound for each in outline) + misfits(outline)
        if compiling and count == 0:
            self._work += 4 * len(outline)
            return int(self._checker.fault(text) is not None)
        return count

    def _of_line(self, reading: Reading, outline: list[Statement], unsound: Statement) -> Iterator[Reading]:
        text, own = reading.text, line_at(reading.text, unsound.start)
        yield from map(reading.after, wide.of_line(own))
        for start, end in filter(None, (_run_on(outline, unsound), (own.start, own.end))):
            for each in self._mended(text[start:], end - start):
                mends = (replace(x, start=x.start + start, end=x.end + start) for x in each.mends)
                yield Reading(text[:start] + each.text, (*reading.mends, *mends), reading.cost + each.cost)

    def _mend_line(self, text: str, end: int) -> list[Reading]:
        """Ways to make the start of a text parse alone. A mend that gets the parser further is built upon."""
        broken, found = line_between(text, 0, end), list[Reading]()
        if not isinstance(fault := parse_line(broken), int):
            return found
        # Rows that have to become one line must all stay in it.
        most_left = len(text) - end if line_at(text, 0).end < end else math.inf
        # An entry with no mend stands for all the mends of its line, which are made only when it is reached.
        queue: list[tuple[float, int, Line, int, tuple[Mend, ...], Mend | None]]
        queue = [(0.0, 0, broken, fault, (), None)]
        seen, ceiling, limit = {(text[:end], len(text) - end)}, DEAREST_LINE, self._work + LINE_TOKENS
        while queue and queue[0][0] <= ceiling and self._work < limit:
            cost, _, old, fault, earlier, mend = heapq.heappop(queue)
            if mend is None:
                # Once something parses, the more choosing a mend took, the less is built upon it.
                doubt = earlier[-1].cost if found else 0
                if doubt >= LIKELY and old.defects >= broken.defects:
                    continue
                self._checker.check()
                spot = Spot(old, fault, self._vocabulary)
                spent = sum(each.cost + LIKELY * (each.cost > LIKELY) for each in earlier)
                dearest = SURE if doubt >= PLAUSIBLE else ceiling - spent
                for each in (*spelling.pasted(old), *spot.mends(dearest), *spelling.names(spot)):
                    if each.cost <= dearest:
                        heapq.heappush(
                            queue, (spent + each.cost, next(self._order), old, fault, earlier, each)
                        )
                self._work += MATCHING * len(spot.suspects)
                continue
            if (key := (mend.apply(old.text[: old.end]), len(old.text) - old.end)) in seen:
                continue
            seen.add(key)
            line, mends = line_at(mend.apply(old.text), 0), (*earlier, mend)
            if len(line.text) - line.end > most_left:
                continue
            self._work += len(line.tokens) + 10
            parsed = parse_line(line) if line.tokens and key[0] else None
            if not isinstance(parsed, int):
                oddity = oddities.of_line(line, parsed, broken, self._vocabulary) if parsed else 0
                if cost + oddity <= DEAREST_LINE:
                    found.append(Reading(line.text, mends, max(cost + oddity, 0.1)))
                    # Most of what is odd in one reading of a line is in the others too.
                    ceiling = min(ceiling, cost + min(oddity, LIKELY) + MARGIN)
            elif mend.cost < LIKELY or _unread(line, parsed) < _unread(old, max(fault, mend.end)):
                cost += LIKELY + min(mend.cost, PLAUSIBLE)
                heapq.heappush(queue, (cost, next(self._order), line, parsed, mends, None))
        found.sort(key=lambda each: each.cost)
        return [each for each in found[: 2 * READINGS] if each.cost <= found[0].cost + MARGIN]


def _unread(line: Line, fault: int) -> tuple[int, int]:
    """It falls as a line comes nearer to parsing."""
    return line.defects, len(line.text) - fault


def _run_on(outline: list[Statement], unsound: Statement) -> tuple[int, int] | None:
    """The lines that would be one statement, if the bracket that ends them had been opened."""
    for first in range(outline.index(unsound), -1, -1)[:LONGEST_RUN]:
        head, below = outline[first], outline[first + 1 : first + LONGEST_RUN]
        if head.header and head.sound:
            break
        stop = next((at for at, each in enumerate(below) if each.width <= head.width), len(below))
        run = below[:stop] + [
            x for x in below[stop : stop + 1] if x.first in OPENER and x.width == head.width
        ]
        if (end := max((each.end for each in run if each.closes), default=0)) > unsound.start:
            return head.start, end
    return None
