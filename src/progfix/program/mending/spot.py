"""A logical line that does not parse, with what the rules for mending it need to know."""

from __future__ import annotations

import bisect
import builtins
import keyword
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from progfix.program.mending.checks import Fault
from progfix.program.mending.mend import Mend
from progfix.program.mending.tokens import CLOSER, Line, Token, row_start, tokens_between

REACH = 40  # tokens on each side of a suspect place; a row of a table can hold thousands
# The parser stops at or soon after a slip, so each token between them makes an edit less likely.
DISTANCE_COST, FURTHEST_COST = 0.15, 1.2


class Vocabulary:
    """The words and phrases of a file, which tell what its author would write."""

    def __init__(self, text: str) -> None:
        words = [each.text for each in tokens_between(text, 0, len(text))]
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
    def suspects(self) -> list[tuple[int, Token]]:
        """The tokens of the rows on which the slip may lie."""
        line, last = self.line, len(self.line.tokens) - 1
        places = {0, max(self.stop - 1, 0), self.stop, self._next_gap(), last, *line.overruns[:2]}
        rows = {row_start(line.text, line.tokens[each].start) for each in places}
        return [
            (index, each)
            for index, each in enumerate(line.tokens)
            if any(abs(index - place) <= REACH for place in places)
            and row_start(line.text, each.start) in rows
        ]

    def _next_gap(self) -> int:
        """Where two values meet. For a missing comma, Python points at the start of the first."""
        tokens = self.line.tokens
        gaps = (
            index
            for index in range(self.stop, len(tokens) - 1)
            if tokens[index].ends_value and tokens[index + 1].is_atom and tokens[index].kind != "string"
        )
        return next(gaps, self.stop)

    def gaps(self) -> Iterator[tuple[int, Token, Token]]:
        """Each suspect token with the one after it, which is empty at the end."""
        end = self.line.tokens[-1].end
        tokens = (*self.line.tokens, Token("end", end, end, ""))
        return ((index, each, tokens[index + 1]) for index, each in self.suspects)

    def distance(self, index: int) -> float:
        return min(DISTANCE_COST * abs(index - self.stop), FURTHEST_COST)

    def replace(self, first: int, stop: int, new: str, cost: float, why: str) -> Mend:
        """Replace a run of tokens, keeping words apart and leaving no double or trailing space."""
        text, tokens = self.line.text, self.line.tokens
        start, end = tokens[first].start, tokens[stop - 1].end
        if not new and stop < len(tokens) and not self.line.ends_row(stop - 1):
            if first == 0 or tokens[first - 1].end < start or tokens[first - 1].text in CLOSER:
                end = tokens[stop].start
        elif not new and first and not self.line.ends_row(first - 1):
            start = tokens[first - 1].end
        return Mend(start, end, _spaced(text[start - 1 : start], new, text[end : end + 1]), cost, why)

    def insert(self, offset: int, new: str, cost: float, why: str) -> Mend:
        text = self.line.text
        return Mend(
            offset, offset, _spaced(text[offset - 1 : offset], new, text[offset : offset + 1]), cost, why
        )


def _spaced(before: str, new: str, after: str) -> str:
    def merge(left: str, right: str) -> bool:
        return bool(left and right) and f"_{left}{right}".isidentifier()

    if new.isalpha() and keyword.iskeyword(new):
        return " " * (before not in "([{ \t\r\n") + new + " " * (after not in ":,)]} \t\r\n")
    return " " * merge(before, new[:1] or after) + new + " " * merge(new[-1:], after)
