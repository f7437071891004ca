"""Lines that look pasted from one above, with a word left unchanged that the other copies all change."""

from __future__ import annotations

import itertools
import re
from collections.abc import Iterator, Sequence

from progfix.core.observation import Observation
from progfix.core.signal import Clue, Evidence
from progfix.core.variant import Place
from progfix.worker.layout import split_lines

WORD = re.compile(r"\w+")
FEWEST_COPIES = 3


def leftovers(observation: Observation) -> Evidence:
    """0 or 1. Where an edit of either would mend it, the copy is likelier at fault than its source."""
    evidence: dict[Place, Clue] = {}
    for file, statements in observation.statements.items():
        lines = split_lines(observation.variant.texts[file])
        code = {at: lines[at - 1].partition("#")[0].rstrip() for at in sorted(statements) if at <= len(lines)}
        for _, copies in itertools.groupby(code.items(), lambda line: WORD.sub("_", line[1])):
            for line, word, source in _repeats(list(copies)):
                evidence[file, line] = Clue(
                    1.0, f"it looks copied from line {source}, with `{word}` unchanged"
                )
    return evidence


def _repeats(copies: Sequence[tuple[int, str]]) -> Iterator[tuple[int, str, int]]:
    if len(copies) >= FEWEST_COPIES:
        for words in zip(*(WORD.findall(text) for _, text in copies), strict=True):
            if len(set(words)) == len(words) - 1:
                first: dict[str, int] = {}
                for (line, _), word in zip(copies, words, strict=True):
                    if first.setdefault(word, line) != line:
                        yield line, word, first[word]
