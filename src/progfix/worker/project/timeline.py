"""Write down a test's way through some functions, with values that can be compared between versions."""

from __future__ import annotations

import contextlib
import itertools
import re
import sys
from collections.abc import Mapping
from types import CodeType, FrameType
from typing import Any

from .. import layout, values
from ..layout import Statement
from ..tracer import Hook
from .failures import ADDRESS
from .messages import EXCEPTION, RESULT, Frame, Report, Timeline, Visit
from .sources import Sources

ITEMS, DEPTH = 12, 3  # of a container
SCRATCH = re.compile(r"progfix-\w+")  # in the path of a worker's folder


class Follower:
    def __init__(self, sources: Sources, statements: Mapping[str, dict[int, Statement]], most: int) -> None:
        self._sources, self._most = sources, most
        self._owners = {name: layout.owners(found) for name, found in statements.items()}
        self._definitions: dict[CodeType, tuple[str, Statement] | None] = {}
        self._frames: list[Frame] = []
        self._visits: list[Visit] = []
        self._open: list[int] = []  # the frames that are running, the innermost last

    def on_call(self, frame: FrameType, event: str, arg: Any) -> Hook | None:
        code = frame.f_code
        if code not in self._definitions:
            self._definitions[code] = self._definition(code)
        if not (found := self._definitions[code]):
            return None
        name, definition = found
        self._frames.append(Frame(self._open[-1] if self._open else None, name, definition.line))
        self._open.append(number := len(self._frames) - 1)
        self._note(number, definition, frame, {})
        return self._follow(number, self._owners[name])

    def _definition(self, code: CodeType) -> tuple[str, Statement] | None:
        """Its code may start above it, at a decorator."""
        name = self._sources.name(code.co_filename)
        if not name or name not in self._owners or code.co_name[0] == "<":
            return None
        lines = range(code.co_firstlineno, max(line or 0 for *_, line in code.co_lines()) + 1)
        first = next(filter(None, map(self._owners[name].get, lines)), None)
        return (name, first) if first and first.kind.endswith("FunctionDef") else None

    def _follow(self, number: int, owners: Mapping[int, Statement]) -> Hook:
        current: Statement | None = None
        outcome: dict[str, str] = {}

        def on_event(frame: FrameType, event: str, arg: Any) -> Hook:
            nonlocal current, outcome
            reached = owners.get(frame.f_lineno) if event == "line" else None
            moves_on = reached and (reached is not current or reached.last_line == reached.line)
            if event == "exception":
                outcome = {EXCEPTION: arg[0].__name__}
            elif event == "return" or moves_on:
                if event == "return" and current and current.kind == "Return" and not outcome:
                    outcome = {RESULT: brief(arg)}
                if current:
                    self._note(number, current, frame, outcome)
                current, outcome = reached, {}
            if event == "return" and number in self._open:
                self._open.remove(number)
            return on_event

        return on_event

    def _note(self, number: int, statement: Statement, frame: FrameType, outcome: dict[str, str]) -> None:
        if len(self._visits) >= self._most:
            sys.settrace(None)
            return
        known, scope = {}, frame.f_locals
        for name in statement.watched:
            with contextlib.suppress(*values.UNREADABLE):
                value = values.watched(name, scope, frame.f_globals)
                if value is not values.UNSET and not issubclass(type(value), values.CODE):
                    known[name] = brief(value)
        self._visits.append(Visit(number, statement.line, known | outcome))

    def add_to(self, report: Report) -> Report:
        return report._replace(timeline=Timeline(self._frames, self._visits))


def brief(value: Any, depth: int = DEPTH) -> str:
    """Built-in data as it is written. Of an object only its class, since a change may add to its fields."""
    cls = type(value)
    if cls in (str, bytes):
        return SCRATCH.sub("", ADDRESS.sub("0x", repr(value[: values.TEXT_KEPT])))
    if cls in values.SCALARS:
        return repr(values.summary(value))
    if not depth or (cls not in values.SEQUENCES and cls not in values.MAPPINGS) or cls is range:
        return f"<{cls.__name__}>"
    if cls in values.MAPPINGS:
        pairs = list(itertools.islice(value.items(), ITEMS))
        items = [f"{brief(key, depth - 1)}: {brief(item, depth - 1)}" for key, item in pairs]
    else:
        items = [brief(item, depth - 1) for item in list(itertools.islice(value, ITEMS))]
    brackets = "[{}]" if cls is list else "({})" if cls is tuple else "{{{}}}"
    return brackets.format(", ".join([*items, f"{len(value) - ITEMS} more"] if len(value) > ITEMS else items))
