"""Find the layout of standard input: which lines hold single values, a list, or the rows of a table."""

import itertools
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

Lines = list[list[str]]
VALUES, LIST, TABLE = "values", "list", "table"
STEPS_AT_MOST = 12
LONGEST_NUMBER = 19  # digits; a longer word is a string of them
VALUES_AT_MOST = 6  # on one line; more are a list that happens to have one length


class Step(NamedTuple):
    """One line, or the lines of a table."""

    kind: str
    detail: int = 0  # for VALUES, how many; for TABLE, which of the values before it counts its lines
    offset: int = 0  # to that count

    def height(self, values: list[str]) -> int:
        return int(values[self.detail]) + self.offset if self.kind == TABLE else 1


class Layout:
    """Turns each text into a row of values, and a row back into text. Prose is a row of lines."""

    def __init__(self, texts: Sequence[str]) -> None:
        samples = [_lines(text) for text in texts]
        self._end = "\n" if any(text.endswith("\n") for text in texts) else ""
        spaced = all(" ".join(line.split()) == line.rstrip() for text in texts for line in text.splitlines())
        worded = not any(_is_number(word) for lines in samples for line in lines[:1] for word in line)
        prose = worded and len({tuple(map(len, lines)) for lines in samples}) > 1
        steps = _layout(samples) if spaced else []
        self._steps = steps if not prose or any(x.kind == TABLE for x in steps) else []
        self.understood = bool(self._steps) or worded or not spaced
        self._is_even = len(set(map(len, samples))) == 1
        columns = list(zip(*map(self._split, samples), strict=True))
        self._readers = [_reader(column, columns) for column in columns]

    def _split(self, lines: Lines) -> list[Any]:
        row: list[Any] = []
        values: list[str] = []
        for step in self._steps:
            height = step.height(values)
            block, lines = lines[:height], lines[height:]
            if step.kind == VALUES:
                row += block[0]
                values += block[0]
            else:
                row.append(block[0] if step.kind == LIST else block)
        return row

    def row(self, text: str) -> list[Any]:
        """Raises ValueError or IndexError for a text with another layout."""
        if not self._steps:
            return list(text.splitlines()) if self._is_even else [text.splitlines()]
        return [read(part) for read, part in zip(self._readers, self._split(_lines(text)), strict=True)]

    def text(self, row: Sequence[Any]) -> str:
        if not self._steps:
            return "\n".join(row if self._is_even else row[0]) + self._end
        lines: list[Sequence[Any]] = []
        parts = iter(row)
        for step in self._steps:
            if step.kind == VALUES:
                lines.append(list(itertools.islice(parts, step.detail)))
            elif step.kind == LIST:
                lines.append(next(parts))
            else:
                lines += [line if isinstance(line, list | tuple) else [line] for line in next(parts)]
        return "\n".join([" ".join(map(str, line)) for line in lines]) + self._end


def _layout(rests: list[Lines]) -> list[Step]:
    """The steps that take every text to its end. There are none if the likeliest do not."""
    steps: list[Step] = []
    values: list[list[str]] = [[] for _ in rests]
    while any(rests):
        if len(steps) == STEPS_AT_MOST or not (step := next(_steps(rests, values), None)):
            return []
        steps.append(step)
        if step.kind == VALUES:
            values = [each + rest[0] for each, rest in zip(values, rests, strict=True)]
        rests = [rest[step.height(each) :] for each, rest in zip(values, rests, strict=True)]
    return steps


def _steps(rests: list[Lines], values: list[list[str]]) -> Iterator[Step]:
    """What may come next, likeliest first."""
    counts = {
        Step(TABLE, index, offset): [int(word) + offset for word in words]
        for offset in (0, -1, 1)
        for index, words in enumerate(zip(*values, strict=True))
        if all(map(_is_number, words))
    }
    left = [len(rest) for rest in rests]
    # A value that counts tests of several lines each must not be taken for a free one.
    repeats = any(_divides(count, left) for step, count in counts.items() if not step.offset)
    for step, count in sorted(counts.items(), key=lambda each: each[1] != left):
        blocks = [rest[:height] for rest, height in zip(rests, count, strict=True)]
        is_table = [*map(len, blocks)] == count and all(len(set(map(len, each))) < 2 for each in blocks)
        is_varied = len(set(count)) > 1 and len(set(left)) > 1 and not (repeats and step.offset)
        if is_table and (is_varied or (count == left and count[0] > 1 and not step.offset)):
            yield step
    if all(rests) and not repeats:
        lengths = [len(rest[0]) for rest in rests]
        counted = lengths[0] > 1 and any(count == lengths for x, count in counts.items() if not x.offset)
        if len(set(lengths)) == 1:
            yield Step(LIST) if lengths[0] > VALUES_AT_MOST or counted else Step(VALUES, lengths[0])
        elif any(rest[0][:1] != [str(len(rest[0]) - 1)] for rest in rests):  # or its first word counts it
            yield Step(LIST)


def _divides(counts: list[int], heights: list[int]) -> bool:
    return max(counts) > 1 and all(0 < a < b and b % a == 0 for a, b in zip(counts, heights, strict=True))


def _reader(column: Sequence[Any], columns: Sequence[Sequence[Any]]) -> Callable[[Any], Any]:
    """A function from the words in one place to their values."""
    if type(column[0]) is str:
        return _word_type([[word] for word in column], columns)
    if not any(type(item) is list for part in column for item in part):
        read = _word_type(column, ())
        return lambda words: [read(word) for word in words]
    lines = [line for part in column for line in part]
    widths = set(map(len, lines))
    if widths == {1}:
        read = _word_type([[line[0] for line in part] for part in column], columns)
        return lambda part: [read(word) for (word,) in part]
    if len(widths) == 1:
        reads = [_word_type([words], ()) for words in zip(*lines, strict=True)]
        return lambda part: [tuple(read(w) for read, w in zip(reads, line, strict=True)) for line in part]
    return lambda part: [[*map(_word_value, line)] for line in part]


def _word_type(samples: Sequence[Sequence[str]], columns: Sequence[Sequence[Any]]) -> type:
    """Digits are a text if they are bits, or if another word gives their length."""
    words = [word for sample in samples for word in sample]
    if not all(map(_is_number, words)):
        return str
    longest = max(map(len, words), default=0)
    measured = longest > 1 and any(
        all(str(len(word)) == count for sample, count in zip(samples, column, strict=True) for word in sample)
        for column in columns
    )
    return str if measured or (longest > 3 and set("".join(words)) <= {"0", "1"}) else int


def _lines(text: str) -> Lines:
    return [line.split() for line in text.splitlines()]


def _is_number(word: str) -> bool:
    digits = word.removeprefix("-")
    return digits.isascii() and digits.isdigit() and len(digits) <= LONGEST_NUMBER and str(int(word)) == word


def _word_value(word: str) -> int | str:
    return int(word) if _is_number(word) else word


def loose_words(text: str) -> tuple[list[str], list[Any]]:
    """For a text of unknown layout: the pieces that stay, and the words between them that may change.

    What may count other words, or say what they mean, stays: the first word of each line, the first of
    several lines, and any line with fewer words than the next.
    """
    pieces, row = [""], []
    for index, (line, following) in enumerate(itertools.pairwise([*_lines(text), []])):
        heads = len(line) < len(following) or (index == 0 and following)
        kept = len(line) if heads else 1
        pieces[-1] += " ".join(line[:kept])
        for word in line[kept:]:
            pieces[-1] += " "
            pieces.append("")
            row.append(_word_value(word))
        pieces[-1] += "\n"
    return pieces, row
