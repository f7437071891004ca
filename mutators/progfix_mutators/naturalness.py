"""How natural an edit's code is in this project, by counts of the runs of tokens in its own source.

A slip leaves code that the project would not write, and its mend is mostly like code that it has written.
"""

import functools
import math
import re
from collections import Counter
from collections.abc import Iterable, Sequence

TOKEN = re.compile(r"""#.*|\w+|[=!<>]=|[^\s,'"\w]|,(?!\s*[)\]}])""")
PASSED_ON = re.compile(r"\b(\w+) ?= ?\1(?=[,)\r\n]|$)")
ORDER = 4  # tokens in the longest run that is counted
LONGER_SHARE = 0.5  # of a token's chance, for the longest context that has been seen
REACH = 60  # characters on each side of an edit, which hold its context
TEXTS_KEPT = 64
MOST_GAIN = 8.0  # a larger one only says that the edit is long

Gram = tuple[str, ...]


def tokens(text: str) -> list[str]:
    """Quotes, comments, layout and trailing commas are a matter of style."""
    return [each for each in TOKEN.findall(text) if each[0] != "#"]


def _words(text: str) -> list[str]:
    """`self.size = size` and `f(key=key)` are one idiom, whatever the name."""
    return tokens(PASSED_ON.sub(r"\1 = ITSELF", text))


def _count(words: Sequence[str]) -> Counter[Gram]:
    counts: Counter[Gram] = Counter({(): len(words)})
    for length in range(1, ORDER + 1):
        counts.update(zip(*(words[start:] for start in range(length)), strict=False))
    return counts


@functools.lru_cache(maxsize=TEXTS_KEPT)
def _counts(text: str) -> Counter[Gram]:
    return _count(_words(text))


class Naturalness:
    """Judges the edits of one statement, which is itself left out of the counts."""

    def __init__(self, text: str, start: int, end: int, others: Iterable[str]) -> None:
        self._text, self._corpus = text, [_counts(each) for each in (text, *others)]
        before, after = _words(text[max(start - REACH, 0) : start]), _words(text[end : end + REACH])
        own = [*before[1 - ORDER :], *_words(text[start:end]), *after[: ORDER - 1]]
        self._own = _count(own)
        self._seen = functools.cache(self._count)
        self._surprise = functools.cache(self._find_surprise)

    def gain(self, start: int, end: int, new: str) -> float:
        """The log odds that the code gains with `new` in place of start..end."""
        text = self._text
        head, tail = text[max(start - REACH, 0) : start], text[end : end + REACH]
        gain = self._total(_words(head + text[start:end] + tail)) - self._total(_words(head + new + tail))
        return min(max(gain, -MOST_GAIN), MOST_GAIN)

    def _total(self, words: list[str]) -> float:
        return sum(map(self._surprise, zip(*(words[start:] for start in range(ORDER)), strict=False)))

    def _count(self, gram: Gram) -> int:
        return max(sum(each.get(gram, 0) for each in self._corpus) - self._own.get(gram, 0), 0)

    def _find_surprise(self, gram: Gram) -> float:
        chance = (self._seen(gram[-1:]) + 1) / (self._seen(()) + 1)
        for start in reversed(range(ORDER - 1)):
            if not (context := self._seen(gram[start:-1])):
                break
            chance += LONGER_SHARE * (min(self._seen(gram[start:]) / context, 1) - chance)
        return -math.log(chance)
