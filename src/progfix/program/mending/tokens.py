"""Tokens and logical lines of any text. Python's own tokenizer gives up at the first error."""

import builtins
import keyword
import re
import tokenize
from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

CLOSER = {"(": ")", "[": "]", "{": "}"}
OPENER = {closer: opener for opener, closer in CLOSER.items()}
HEADS = frozenset("if elif else for while try except finally with def class async match case".split())
# No expression holds these, so a line that starts with one is outside any bracket left open.
STATEMENT_WORDS = frozenset(
    "def class return while try except finally elif import raise with pass break continue del global "
    "nonlocal assert".split()
)
VALUE_WORDS = frozenset(("True", "False", "None"))

_PREFIX = r"(?i:[rbuft]|[bft]r|r[bft])?"
_STRINGS = [rf"{q * 3}(?:[^\\]|\\.)*?{q * 3}|(?!{q * 3}){q}(?:[^\\{q}\r\n]|\\\r\n|\\.)*{q}" for q in "'\""]
_TOKEN = re.compile(
    r"(?:[ \t\f]|\\(?:\r\n?|\n))*+(?:"
    r"(?P<newline>\r\n?|\n|\Z)|(?P<comment>#[^\r\n]*)"
    rf"|(?P<string>{_PREFIX}(?:{'|'.join(_STRINGS)}))"
    rf"|(?P<quote>{_PREFIX}(?:'''|\"\"\"|'|\"))"
    rf"|(?P<number>{tokenize.Number})|(?P<name>[^\W\d]\w*)"
    rf"|(?P<operator>{'|'.join(map(re.escape, sorted(tokenize.EXACT_TOKEN_TYPES, reverse=True)))})"
    r"|(?P<stray>.))",
    re.DOTALL,
)
_ROW_END = re.compile(r"[\r\n]|\Z")


class Token(NamedTuple):
    kind: str  # name, number, string, operator; quote, if it opens a string that never ends; or stray
    start: int
    end: int
    text: str

    @property
    def is_identifier(self) -> bool:
        return self.kind == "name" and not keyword.iskeyword(self.text)

    @property
    def is_atom(self) -> bool:
        return self.is_identifier or self.kind in ("number", "string") or self.text in VALUE_WORDS

    @property
    def ends_value(self) -> bool:
        return self.is_atom or self.text in OPENER

    @property
    def starts_value(self) -> bool:
        return self.is_atom or self.text in CLOSER


def row_start(text: str, offset: int) -> int:
    """Where the physical line that holds an offset starts."""
    start = text.rfind("\n", 0, offset) + 1
    return max(start, text.rfind("\r", start, offset) + 1)


def row_end(text: str, offset: int) -> int:
    found = _ROW_END.search(text, offset)
    return found.start() if found else len(text)


def indent_at(text: str, offset: int) -> str:
    row = text[row_start(text, offset) : row_end(text, offset)]
    return row[: len(row) - len(row.lstrip(" \t"))]


def newline_of(text: str) -> str:
    end = row_end(text, 0)
    return "\r\n" if text.startswith("\r\n", end) else text[end : end + 1] or "\n"


@dataclass(frozen=True)
class Line:
    """A logical line. It has no tokens if it is blank or a comment."""

    text: str  # of the whole file
    start: int
    end: int  # where the next one starts
    tokens: tuple[Token, ...]

    @cached_property
    def words(self) -> tuple[str, ...]:
        return tuple(each.text for each in self.tokens)

    @cached_property
    def phrases(self) -> set[tuple[str, str, str]]:
        return set(zip(self.words, self.words[1:], self.words[2:], strict=False))

    def between(self, first: int, stop: int) -> str:
        return self.text[self.tokens[first].start : self.tokens[stop - 1].end] if first < stop else ""

    def ends_row(self, index: int) -> bool:
        following = self.tokens[index + 1 : index + 2]
        return not following or row_end(self.text, self.tokens[index].end) < following[0].start

    @cached_property
    def enclosing(self) -> list[tuple[Token, ...]]:
        """The brackets that are open before each token, and last those that are open at the end."""
        stacks: list[tuple[Token, ...]] = [()]
        for each in self.tokens:
            stack = stacks[-1][:-1] if each.text in OPENER else stacks[-1]
            stacks.append((*stack, each) if each.text in CLOSER else stack)
        return stacks

    @cached_property
    def surplus(self) -> dict[str, int]:
        """For each opening bracket, how many more there are than of its closing one."""
        return {each: self.words.count(each) - self.words.count(CLOSER[each]) for each in CLOSER}

    @cached_property
    def defects(self) -> int:
        """How many tokens are wrong whatever the grammar says."""
        strays = sum(each.kind in ("quote", "stray") for each in self.tokens)
        return strays + sum(map(abs, self.surplus.values()))

    @cached_property
    def overruns(self) -> dict[Token, int]:
        """The open brackets that have ended by the layout, each with the last token of its last row."""
        found: dict[Token, int] = {}
        for index, following in enumerate(self.tokens[1:]):
            if (stack := self.enclosing[index + 1]) and self.ends_row(index):
                room = len(indent_at(self.text, following.start)) - len(indent_at(self.text, stack[-1].start))
                header = self.words[index] == ":" and self.words[0] in HEADS and stack[-1].text != "{"
                if header or room < 0 or (room == 0 and following.text not in OPENER):
                    found.setdefault(stack[-1], index)
        return found


def line_at(text: str, start: int) -> Line:
    """The logical line that starts at an offset. An open bracket or quote swallows as little as it can."""
    tokens: list[Token] = []
    depth, row, unquoted = 0, None, False
    for found in _TOKEN.finditer(text, start):
        kind = found.lastgroup or ""
        if kind == "newline":
            if depth <= 0 or unquoted:
                return Line(text, start, found.end(), tuple(tokens))
            row = found.end() if row is None else row
        elif kind != "comment":
            word = found[kind]
            if row is not None and word in STATEMENT_WORDS:
                return Line(text, start, row, tuple(tokens))
            tokens.append(Token(kind, *found.span(kind), word))
            depth += (word in CLOSER) - (word in OPENER)
            row, unquoted = None, unquoted or kind == "quote"
    return Line(text, start, len(text), tuple(tokens))


def line_between(text: str, start: int, end: int, pattern: re.Pattern[str] = _TOKEN) -> Line:
    """Any stretch of a text, taken for one line."""
    found = ((each.lastgroup or "", each) for each in pattern.finditer(text, start, end))
    tokens = (Token(kind, *x.span(kind), x[kind]) for kind, x in found if kind not in ("newline", "comment"))
    return Line(text, start, end, tuple(tokens))


class Vocabulary(Counter[object]):
    """The words and phrases of a file, which tell what its author would write."""

    def knows(self, word: str, besides: int = 1) -> bool:
        """Whether it is Python's, or the file has it more than so many times."""
        return self[word] > besides or keyword.iskeyword(word) or hasattr(builtins, word)
