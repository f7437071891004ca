"""The compiler's word on one logical line, and an outline of a text from which its faults are counted.

Lines are judged alone because Python names one error a file, and not always the first.
"""

import ast
from collections.abc import Callable
from typing import Any, NamedTuple

from progfix.program.mending.tokens import Line, indent_at, line_at
from progfix_mutators.code.syntax import split_lines

# What must stand before and after a clause for it to be a whole statement.
BEFORE = {"elif": "if 0:pass\n", "else": "if 0:pass\n", "except": "try:pass\n", "finally": "try:pass\n"}
AFTER = {"try": "\nfinally:pass", "@": "\ndef f():pass"}
KEY_CHARACTERS = 80  # by which a line is looked up, before its end is known


def _compiled(source: str, flags: int = ast.PyCF_ONLY_AST) -> Any:
    """What the compiler makes of a text, or else the offset at which it complains."""
    try:
        return compile(source, "", "exec", flags, dont_inherit=True)
    except SyntaxError as error:
        return sum(map(len, split_lines(source)[: (error.lineno or 1) - 1])) + max(error.offset or 1, 1) - 1
    except (ValueError, RecursionError, MemoryError):
        return 0


def _framed(line: Line) -> tuple[str, str]:
    """What must come before a line's code for it to parse alone, and the code with what must follow."""
    code, first, header = line.between(0, len(line.tokens)), line.words[0], line.words[-1] == ":"
    if first == "case" and ":" in line.words and (header or line.words[1] not in (":", "=", ".", "[", "(")):
        return "match 0:\n ", code + "\n  pass" * header
    body = "\n case 0:pass" if first == "match" else "\n pass"
    return BEFORE.get(first, ""), code + body * header + AFTER.get(first, "")


def parse_line(line: Line) -> ast.Module | int:
    """Its tree, or else the offset of its fault."""
    before, code = _framed(line)
    found = _compiled(before + code)
    return line.tokens[0].start + max(found - len(before), 0) if isinstance(found, int) else found


def _is_newer_syntax(source: str) -> bool:
    from progfix_mutators.code.newer import lowered

    return not isinstance(_compiled(lowered(source)), int)


class Statement(NamedTuple):
    start: int
    end: int
    indent: str
    width: int  # of the indentation
    first: str  # token
    header: bool  # a block must follow
    sound: bool  # it parses alone
    closes: bool  # a bracket that it did not open


class Checker:
    """Remembers each line that it has judged, since the texts of one search share nearly all."""

    def __init__(self, check: Callable[[], object], newer: bool) -> None:
        self.check = check  # it raises when the time is up
        self._known: dict[str, tuple[str, tuple[Any, ...]]] = {}
        self._newer = newer  # whether the syntax of a newer Python counts as sound
        self.met_newer = False

    def outline(self, text: str) -> list[Statement]:
        self.check()
        found, start = [], 0
        while start < len(text):
            source, facts = self._known.get(key := text[start : start + KEY_CHARACTERS], ("", ()))
            if not (source.endswith("\n") and text.startswith(source, start)):
                line = line_at(text, start)
                source, facts = text[start : line.end], self._facts(line) if line.tokens else ()
                if not line.defects:  # where an open bracket or quote stops depends on what follows it
                    self._known[key] = source, facts
            if facts:
                found.append(Statement(start, start + len(source), *facts))
            start += len(source)
        return found

    def _facts(self, line: Line) -> tuple[str, int, str, bool, bool, bool]:
        """The fields of a Statement that are the same wherever it stands."""
        sound, indent = not isinstance(parse_line(line), int), indent_at(line.text, line.start)
        # Python 3.14 takes `except A, B:`, but with a variable for B it is Python 2.
        old = line.words[0] == "except" and line.words[-2:][0].islower()
        if self._newer and not (sound or old or line.defects):
            sound = _is_newer_syntax("".join(_framed(line)) + "\n")
            self.met_newer |= sound
        closes = min(line.surplus.values()) < 0
        return indent, len(indent.expandtabs(4)), line.words[0], line.words[-1] == ":", sound, closes

    def fault(self, text: str) -> int | None:
        """The offset of the compiler's first complaint about a whole text."""
        self.check()
        found = _compiled(text, flags=0)
        return found if isinstance(found, int) and not (self.met_newer and _is_newer_syntax(text)) else None


def misfits(outline: list[Statement]) -> int:
    """How many lines are not indented as the lines before them allow."""
    count, levels = 0, [""]
    opens: bool | None = False  # unknown after a line that does not parse
    for each in outline:
        last = levels[-1]
        while not each.indent.startswith(levels[-1]):
            levels.pop()
        if is_new := each.indent != levels[-1]:
            levels.append(each.indent)
        count += (is_new and not each.indent.startswith(last)) or opens not in (None, is_new)
        opens = each.header if each.sound else None
    return count + bool(opens)
