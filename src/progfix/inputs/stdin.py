"""Find the layout of standard input: which lines hold single values, a list, or one row of a table."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

from progfix.inputs.shapes import Section, Tagged

Lines = list[list[str]]
# A kind and its detail: for VALUES how many; for TABLE which value counts its lines, and the offset.
Step = tuple[str, int, int]
VALUES, LIST, COUNTED_LIST, TABLE, REST = "values", "list", "counted list", "table", "rest"

# A test takes so many lines, and as many more as a word of its first line says.
Cut = tuple[int, int | None]
CUTS: tuple[Cut, ...] = ((2, None), (3, None), (4, None), (1, 0), (1, 1))

STEPS_AT_MOST, TRIES_AT_MOST = 12, 200
LONGEST_NUMBER = 19  # digits; a longer word is a string of them
VALUES_AT_MOST = 6  # on one line; more are a list that happens to have one length


class Layout:
    """Turns each text into a row of values, and a row back into text."""

    _steps: list[Step] | None

    def __init__(self, texts: Sequence[str]) -> None:
        samples = [_lines(text) for text in texts]
        self._end = "\n" if any(text.endswith("\n") for text in texts) else ""
        self._tries = TRIES_AT_MOST
        self._section: Layout | None = None
        self._cut = next((cut for cut in CUTS if all(_sections(text, cut) for text in texts)), None)
        if (
            self._cut
            and (sections := [each for text in texts for each in _sections(text, self._cut)])[len(texts) :]
        ):
            section = Layout(sections)
            self._section = section if section._steps is not None and section._section is None else None
        spaced = all(" ".join(line.split()) == line.rstrip() for text in texts for line in text.splitlines())
        worded = not any(_is_number(word) for lines in samples for line in lines[:1] for word in line)
        prose = worded and len({tuple(map(len, lines)) for lines in samples}) > 1
        self._steps = self._search(samples, [[] for _ in samples], []) if spaced else None
        if prose and not any(step[0] == TABLE for step in self._steps or ()):
            self._steps = None
        self._prose = self._steps is None and (worded or not spaced)
        self._lines = len(samples[0]) if len(set(map(len, samples))) == 1 else None
        self._readers: list[Any] = []
        if self._steps is not None:
            columns = list(zip(*(self._split(lines, self._steps) for lines in samples), strict=True))
            self._readers = [_reader(column, columns) for column in columns]

    @property
    def understood(self) -> bool:
        """If not, the lines keep their number and lengths, and only words that count nothing may change."""
        return self._steps is not None or self._prose or self._section is not None

    def _search(self, rests: list[Lines], values: list[list[str]], steps: list[Step]) -> list[Step] | None:
        self._tries -= 1
        if not any(rests):
            return steps
        if self._tries < 0 or len(steps) >= STEPS_AT_MOST:
            return None
        for step in _steps(rests, values):
            kind, detail, offset = step
            taken = [int(each[detail]) + offset if kind == TABLE else 1 for each in values]
            if kind == REST:
                return [*steps, step]
            more = [
                each + rest[0] if kind == VALUES else each for each, rest in zip(values, rests, strict=True)
            ]
            left = [rest[count:] for rest, count in zip(rests, taken, strict=True)]
            if (found := self._search(left, more, [*steps, step])) is not None:
                return found
        return None

    @staticmethod
    def _split(lines: Lines, steps: list[Step]) -> list[Any]:
        row: list[Any] = []
        values: list[str] = []
        at = 0
        for kind, detail, offset in steps:
            if kind in (TABLE, REST):
                count = int(values[detail]) + offset if kind == TABLE else len(lines)
                row.append(lines[at : at + count])
                at += count
                continue
            line, at = lines[at] if at < len(lines) else [], at + 1
            row += line if kind == VALUES else [line] if kind == LIST else [line[0], line[1:]]
            values += line if kind == VALUES else []
        return row

    def row(self, text: str) -> list[Any]:
        """Raises ValueError or IndexError for a text with another layout."""
        if self._section and self._cut:
            return [int(text.split()[0]), [Section(self._section.row(x)) for x in _sections(text, self._cut)]]
        if self._steps is None:
            return list(text.splitlines()) if self._lines is not None else [text.splitlines()]
        parts = self._split(_lines(text), self._steps)
        return [read(part) for read, part in zip(self._readers, parts, strict=True)]

    def text(self, row: Sequence[Any]) -> str:
        if self._section:
            return f"{row[0]}\n" + "".join(map(self._section.text, row[1]))
        if self._steps is None:
            return "\n".join(row if self._lines is not None else row[0]) + self._end
        lines: list[Sequence[Any]] = []
        at = 0
        for kind, detail, _ in self._steps:
            if kind == VALUES:
                lines.append(row[at : at + detail])
            elif kind == COUNTED_LIST:
                lines.append([row[at], *row[at + 1]])
            elif kind == LIST:
                lines.append(row[at])
            else:
                lines += [line if isinstance(line, list | tuple) else [line] for line in row[at]]
            at += detail if kind == VALUES else 1 + (kind == COUNTED_LIST)
        return "\n".join([" ".join(map(str, line)) for line in lines]) + self._end


def _sections(text: str, cut: Cut) -> list[str]:
    """The tests of a text whose first line counts them; none if this way of cutting does not fit."""
    head, *lines = text.splitlines() or [""]
    found = []
    while lines:
        size, position = cut
        if position is not None:
            words = lines[0].split()[position : position + 1]
            size += int(words[0]) if words and _is_number(words[0]) else len(lines)
        if not 0 < size <= len(lines):
            return []
        found.append("\n".join(lines[:size]) + "\n")
        del lines[:size]
    return found if head.strip() == str(len(found)) else []


def _steps(rests: list[Lines], values: list[list[str]]) -> Iterator[Step]:
    """What may come next, likeliest first."""
    counts = {
        (index, offset): [int(word) + offset for word in words]
        for offset in (0, -1, 1)
        for index, words in enumerate(zip(*values, strict=True))
        if all(map(_is_number, words))
    }
    left = [len(rest) for rest in rests]
    tables = [
        key for key, count in counts.items() if all(0 <= a <= b for a, b in zip(count, left, strict=True))
    ]
    tables = [key for key in tables if len(set(counts[key])) > 1 or (counts[key][0] > 1 and not key[1])]
    last = [key for key in tables if counts[key] == left and _is_regular(rests, len(set(left)) > 1)]
    yield from ((TABLE, *key) for key in last)
    if len(set(left)) > 1:
        for key in tables:
            block = [rest[:count] for rest, count in zip(rests, counts[key], strict=True)]
            if key not in last and len(set(counts[key])) > 1 and _is_regular(block, False):
                yield TABLE, *key
    if all(rests):
        lengths = [len(rest[0]) for rest in rests]
        counted = lengths[0] > 1 and any(count == lengths for key, count in counts.items() if not key[1])
        if all(rest[0][:1] == [str(len(rest[0]) - 1)] for rest in rests) and len(set(lengths)) > 1:
            yield COUNTED_LIST, 0, 0
        elif len(set(lengths)) > 1 or lengths[0] > VALUES_AT_MOST or counted:
            yield LIST, 0, 0
        else:
            yield VALUES, lengths[0], 0
    if not values[0] and len({len(line) for rest in rests for line in rest}) == 1:
        yield REST, 0, 0


def _is_regular(blocks: list[Lines], ragged: bool) -> bool:
    """Whether the lines of each block are as long as each other; `ragged` allows a few lengths."""
    return ragged or all(len(set(map(len, block))) < 2 for block in blocks)


def _reader(column: Sequence[Any], columns: Sequence[Sequence[Any]]) -> Any:
    """A function from the words in one place to their values."""
    if type(column[0]) is str:
        return _word_reader([[word] for word in column], columns)
    if not any(type(item) is list for part in column for item in part):
        read = _word_reader(column, ())
        return lambda words: [read(word) for word in words]
    lines = [line for part in column for line in part]
    widths = set(map(len, lines))
    if widths == {1}:
        read = _word_reader([[line[0] for line in part] for part in column], columns)
        return lambda part: [read(word) for (word,) in part]
    if len(widths) == 1:
        reads = [_word_reader([words], ()) for words in zip(*lines, strict=True)]
        return lambda part: [tuple(read(w) for read, w in zip(reads, line, strict=True)) for line in part]
    kind = list if _is_regular(list(column), False) else Tagged
    return lambda part: [kind(map(word_value, line)) for line in part]


def _word_reader(samples: Sequence[Sequence[str]], columns: Sequence[Sequence[Any]]) -> Any:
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


def word_value(word: str) -> int | str:
    return int(word) if _is_number(word) else word


def loose_words(text: str) -> tuple[tuple[str, ...], list[Any]]:
    """For a text of unknown layout: the pieces that stay, and the words between them that may change.

    The first line stays, and so does any line with fewer words than the next, since it may count them.
    """
    lines = _lines(text)
    pieces, row = [""], []
    for index, line in enumerate(lines):
        following = lines[index + 1] if index + 1 < len(lines) else []
        heads = index == 0 or len(line) < len(following) or (len(line) == 1 and bool(following))
        for position, word in enumerate(line):
            pieces[-1] += " " * (position > 0) + word * heads
            if not heads:
                row.append(word_value(word))
                pieces.append("")
        pieces[-1] += "\n"
    return tuple(pieces), row
