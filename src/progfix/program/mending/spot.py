"""A logical line that does not parse, with what the rules for mending it need to know."""

import bisect
import builtins
import keyword
from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

from progfix.program.mending.checks import Fault
from progfix.program.mending.mend import Mend
from progfix.program.mending.tokens import CLOSER, Line, line_between, row_start

REACH = 40  # tokens on each side of a suspect place; a row of a table can hold thousands
# The parser stops at or soon after a slip, so each token between them makes an edit less likely.
DISTANCE_COST, FURTHEST_COST = 0.15, 1.2


class Vocabulary:
    """The words and phrases of a file, which tell what its author would write."""

    def __init__(self, text: str) -> None:
        words = line_between(text, 0, len(text)).words
        self._counts = Counter(words)
        self.phrases = set(zip(words, words[1:], words[2:], strict=False))

    def knows(self, word: str, besides: int = 1) -> bool:
        """Whether it is Python's, or the file has it more than so many times."""
        return self._counts[word] > besides or keyword.iskeyword(word) or hasattr(builtins, word)


@dataclass(frozen=True)
class Spot:
    line: Line
    fault: Fault
    vocabulary: Vocabulary

    @cached_property
    def stop(self) -> int:
        """The index of the token at which the parser complained."""
        ends = [each.end for each in self.line.tokens]
        return min(bisect.bisect_right(ends, self.fault.offset), len(ends) - 1)

    @cached_property
    def suspects(self) -> list[int]:
        """The tokens of the rows on which the slip may lie."""
        line, tokens, stop = self.line, self.line.tokens, self.stop
        # For a missing comma, Python points at the start of the first of the two values that meet.
        meetings = (
            at
            for at, (one, other) in enumerate(pairwise(tokens[stop:]), stop)
            if one.ends_value and other.is_atom and one.kind != "string"
        )
        places = {0, max(stop - 1, 0), stop, next(meetings, stop), len(tokens) - 1, *line.overruns[:2]}
        places |= {tokens.index(opener) for opener in line.enclosing[stop][-1:]}
        rows = {row_start(line.text, tokens[each].start) for each in places}
        near = {at for each in places for at in range(max(each - REACH, 0), min(each + REACH, len(tokens)))}
        return [at for at in sorted(near) if row_start(line.text, tokens[at].start) in rows]

    def distance(self, index: int) -> float:
        return min(DISTANCE_COST * abs(index - self.stop), FURTHEST_COST)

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


def _spaced(before: str, new: str, after: str) -> str:
    def merge(left: str, right: str) -> bool:
        return bool(left and right) and f"_{left}{right}".isidentifier()

    if keyword.iskeyword(new):
        return " " * (before not in "([{ \t\r\n") + new + " " * (after not in ":,)]} \t\r\n")
    return " " * merge(before, new[:1] or after) + new + " " * merge(new[-1:], after)
