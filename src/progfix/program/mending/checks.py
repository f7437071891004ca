"""The compiler's word on one logical line, and an outline of a text from which its faults are counted.

Lines are judged alone because Python names one error a file, and not always the first.
"""

import ast
import io
from collections.abc import Callable
from typing import NamedTuple

from progfix.program.mending.tokens import Line, indent_at, line_at, row_end
from progfix_mutators.code import syntax

# What must stand before and after a clause for it to be a whole statement.
BEFORE = {"elif": "if 0:pass\n", "else": "if 0:pass\n", "except": "try:pass\n", "finally": "try:pass\n"}
AFTER = {"try": "\nfinally:pass", "@": "\ndef f():pass"}


class Fault(NamedTuple):
    offset: int
    message: str


def _fault(error: SyntaxError, text: str) -> Fault:
    rows = io.StringIO(text, newline="").readlines()[: (error.lineno or 1) - 1]
    return Fault(sum(map(len, rows)) + max(error.offset or 1, 1) - 1, error.msg)


def framed(line: Line) -> tuple[str, str]:
    """What to put before and after a line's code to parse it alone."""
    first, header = line.words[0], line.words[-1] == ":"
    if first == "case" and ":" in line.words and (header or line.words[1] not in (":", "=", ".", "[", "(")):
        return "match 0:\n ", "\n  pass" * header
    body = "\n case 0:pass" if first == "match" else "\n pass"
    return BEFORE.get(first, ""), body * header + AFTER.get(first, "")


def parse_line(line: Line) -> ast.Module | Fault:
    before, after = framed(line)
    source = before + line.code + after
    try:
        return ast.parse(source)
    except SyntaxError as error:
        offset, message = _fault(error, source)
        return Fault(line.tokens[0].start + min(max(offset - len(before), 0), len(line.code)), message)
    except (ValueError, RecursionError, MemoryError) as error:
        return Fault(line.start, str(error))


def _is_newer_syntax(source: str) -> bool:
    try:
        syntax.parse(source)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return False
    return True


class Statement(NamedTuple):
    start: int
    end: int
    indent: str
    first: str  # token
    header: bool  # a block must follow
    sound: bool  # it parses alone


class Checker:
    """Remembers each line that it has judged, since the texts of one search share nearly all."""

    def __init__(self, check: Callable[[], object], newer: bool) -> None:
        self.check = check  # it raises when the time is up
        self._known: dict[str, dict[str, Statement]] = {}  # by first row, then by whole text
        self._newer = newer  # whether the syntax of a newer Python counts as sound
        self.met_newer = False

    def outline(self, text: str) -> list[Statement]:
        self.check()
        found, start = [], 0
        while start < len(text):
            known = self._known.setdefault(text[start : row_end(text, start)], {})
            for source, statement in known.items():  # noqa: B007
                if text.startswith(source, start):
                    break
            else:
                line = line_at(text, start)
                source, statement = text[start : line.end], self._judge(line)
                # Where an open bracket or quote stops depends on what follows it.
                if source.endswith("\n") and not line.defects:
                    known[source] = statement
            if statement.first:
                found.append(Statement(start, start + len(source), *statement[2:]))
            start += len(source)
        return found

    def _judge(self, line: Line) -> Statement:
        if not line.tokens:
            return Statement(0, 0, "", "", False, True)
        sound = not isinstance(parse_line(line), Fault)
        # Python 3.14 takes `except A, B:`, but with a variable for B it is Python 2.
        old = line.words[0] == "except" and line.words[-2:][0].islower()
        if self._newer and not (sound or old or line.defects):
            sound = _is_newer_syntax(line.code.join(framed(line)) + "\n")
            self.met_newer |= sound
        return Statement(0, 0, indent_at(line.text, line.start), line.words[0], line.words[-1] == ":", sound)

    def fault(self, text: str) -> Fault | None:
        """The compiler's first complaint about a whole text."""
        self.check()
        try:
            compile(text, "", "exec", dont_inherit=True)
        except SyntaxError as error:
            return None if self.met_newer and _is_newer_syntax(text) else _fault(error, text)
        except (ValueError, RecursionError, MemoryError) as error:
            return Fault(0, str(error))
        return None


def misfits(outline: list[Statement]) -> int:
    """How many lines are not indented as the lines before them allow."""
    count, levels = 0, [""]
    opens: bool | None = False  # unknown after a line that does not parse
    for each in outline:
        deeper = each.indent != levels[-1] and each.indent.startswith(levels[-1])
        if deeper:
            levels.append(each.indent)
        while not each.indent.startswith(levels[-1]):
            levels.pop()
        between = each.indent != levels[-1]
        if between:
            levels.append(each.indent)
        count += between or (opens is not None and deeper != opens)
        opens = each.header if each.sound else None
    return count + bool(opens)
