"""Find known values in a text, even where it holds them cut short, escaped or encoded."""

import binascii
import json
import re
from collections.abc import Iterable, Iterator
from urllib.parse import quote, quote_plus

MASK = "***"
GRAM = 4  # a text is looked up so many characters at a time, which finds each piece of twice that
PIECE = 2 * GRAM  # a shorter part of a value is met by chance, and says little of it
PLACES_KEPT = 16  # of one gram; this bounds the work for a value that repeats itself
ELLIPSES = ("...", "\N{HORIZONTAL ELLIPSIS}")
UNLIKE_WORDS = re.compile(r"\d|[a-z][A-Z]|[A-Z]{2}[a-z]")

Span = tuple[int, int]


class Mask:
    def __init__(self, values: Iterable[str]) -> None:
        spellings = sorted({each for value in values for each in _spellings(value)})
        self._places: dict[str, list[tuple[str, int]]] = {}
        for spelling in spellings:
            for at in range(len(spelling) - GRAM + 1):
                if len(places := self._places.setdefault(spelling[at : at + GRAM], [])) < PLACES_KEPT:
                    places.append((spelling, at))
        self._short = [each for each in spellings if len(each) < PIECE]
        self._heads = {each[:length] for each in spellings for length in range(GRAM, PIECE)}
        self._tails = {each[-length:] for each in spellings for length in range(GRAM, PIECE)}

    def __bool__(self) -> bool:
        return bool(self._heads)

    def __call__(self, text: str) -> str:
        """Lines keep their numbers."""
        parts, done = [], 0
        for start, end in self.spans(text):
            parts += [text[done:start], re.sub("[^\r\n]+", MASK, text[start:end])]
            done = end
        return "".join([*parts, text[done:]])

    def spans(self, text: str) -> list[Span]:
        """In order, and apart from each other."""
        merged: list[Span] = []
        if self and len(text) >= GRAM:
            for start, end in sorted([*self._pieces(text), *self._whole_words(text), *self._stubs(text)]):
                if merged and start <= merged[-1][1]:
                    first, last = merged.pop()
                    start, end = first, max(last, end)
                merged.append((start, end))
        return merged

    def _pieces(self, text: str) -> Iterator[Span]:
        reached = 0
        for at in range(0, len(text), GRAM):
            if (gram := text[at : at + GRAM]) in self._places and at + GRAM > reached:
                for spelling, offset in self._places[gram]:
                    start, end = _shared(text, at, spelling, offset)
                    cut = text.endswith(ELLIPSES, 0, start) or text.startswith(ELLIPSES, end)
                    # A word that a long value happens to hold is the text's own.
                    telling = (
                        cut or 2 * (end - start) > len(spelling) or UNLIKE_WORDS.search(text, start, end)
                    )
                    if end - start >= PIECE and telling:
                        reached = max(reached, end)
                        yield start, end

    def _whole_words(self, text: str) -> Iterator[Span]:
        for value in (each for each in self._short if each in text):
            pattern = rf"(?:(?<![^\W_])|(?<=\\[nrt])){re.escape(value)}(?![^\W_])"
            yield from (each.span() for each in re.finditer(pattern, text))

    def _stubs(self, text: str) -> Iterator[Span]:
        """The first or last few characters, which a shortened repr leaves beside its dots."""
        for mark in (each for each in ELLIPSES if each in text):
            for found in re.finditer(re.escape(mark), text):
                start, end = found.span()
                for length in range(GRAM, PIECE):
                    if length <= start and text[start - length : start] in self._heads:
                        yield start - length, start
                    if end + length <= len(text) and text[end : end + length] in self._tails:
                        yield end, end + length


def _shared(text: str, at: int, spelling: str, offset: int) -> Span:
    """How far the two agree on either side of these positions."""
    start, end, shift = at, at + GRAM, offset - at
    while min(start, start + shift) > 0 and text[start - 1] == spelling[start - 1 + shift]:
        start -= 1
    while end < len(text) and end + shift < len(spelling) and text[end] == spelling[end + shift]:
        end += 1
    return start, end


def _spellings(value: str) -> set[str]:
    raw = value.encode(errors="replace")
    once = _escaped(value)
    found = {value, *once, *(each for text in once for each in _escaped(text))}  # a repr may quote a repr
    found |= {quote(raw), quote(raw, safe=""), quote_plus(raw)}
    if len(value) >= PIECE:
        found |= {value.upper(), value.lower()} if UNLIKE_WORDS.search(value) else set()
        for skipped in range(3):  # as in an Authorization header, where it may start at any byte
            whole = raw[skipped : len(raw) - (len(raw) - skipped) % 3]
            found.add(binascii.b2a_base64(whole, newline=False).decode())
    return found


def _escaped(text: str) -> set[str]:
    """A repr escapes a quote only if the text around the value holds the other kind."""
    reprs = {repr(text)[1:-1], repr(f'{text}"')[1:-2], ascii(text)[1:-1], json.dumps(text)[1:-1]}
    return reprs | {repr(text.encode(errors="replace") + end)[2 : -1 - len(end)] for end in (b"", b'"')}
