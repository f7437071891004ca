"""Record one run: the statements it reached, the values after each, and the types it saw."""

from __future__ import annotations

import functools
import sys
from collections.abc import Callable, Mapping
from types import FrameType
from typing import Any, NamedTuple

from . import layout, values
from .layout import Statement

EVENTS_TRACED = 6000  # a longer run goes on at full speed, and its trace is marked partial
VISITS_RECORDED = 12  # in a loop, the state after this visit stands for the last
DECORATOR_LINES = 50  # how far below a code object's first line its def is looked for
ELSEWHERE = 0  # where a branch goes when it leaves the function

Hook = Callable[[FrameType, str, Any], Any]


class Trace(NamedTuple):
    """What one case did in one file. Lines are the first lines of statements."""

    visits: dict[int, int]
    last_seen: dict[int, int]  # larger is later, across the files of one case
    states: dict[int, tuple[Any, ...]]  # `values.state` of each of `Statement.watched`, after it
    arcs: set[tuple[int, int]]
    first_seen: dict[int, int] = {}  # noqa: RUF012 (on the same clock; without lines that only ran at import)


class Recording(NamedTuple):
    """One traced run. Kinds and attributes are only those that no earlier run of the batch showed."""

    files: dict[str, Trace]
    partial: bool
    steps: int
    kinds: dict[str, list[tuple[int, str, str]]]  # by file: line, name, `values.kind`
    attributes: dict[str, list[str]]


class FileTrace:
    def __init__(self, statements: dict[int, Statement]) -> None:
        self.statements = statements
        self.owners = layout.owners(statements)
        self.kinds: set[tuple[int, str, str]] = set()  # line, name, kind; kept from run to run
        self.reset()

    def reset(self) -> None:
        self.run = Trace({}, {}, {}, set(), {})
        self.new_kinds: list[tuple[int, str, str]] = []


class Tracer:
    def __init__(
        self,
        name: Callable[[str], str | None],
        statements: Mapping[str, dict[int, Statement]],
        caught: Callable[[BaseException], None],
    ) -> None:
        """It traces the files whose names have statements. `caught` is told of the exceptions in them."""
        self._name, self._statements, self._caught = name, statements, caught
        self._trace_of = functools.cache(self._open)
        self.files: dict[str, FileTrace] = {}
        self._described: set[str] = set()
        self.start_case(False, False)

    def start_case(
        self, states: bool, kinds: bool, events: int = EVENTS_TRACED, visits: int = VISITS_RECORDED
    ) -> None:
        self._visits_recorded, self._record_kinds, self._events = visits * states, kinds, events
        self.clock = 0
        self._attributes: dict[str, list[str]] = {}
        for trace in list(self.files.values()):
            trace.reset()

    def result(self) -> Recording:
        ran = {name: each for name, each in list(self.files.items()) if each.run.visits}
        files = {name: each.run for name, each in ran.items()}
        kinds = {name: each.new_kinds for name, each in ran.items()}
        return Recording(files, self.clock >= self._events, self.clock, kinds, self._attributes)

    def _open(self, filename: str) -> FileTrace | None:
        if (name := self._name(filename)) is None or name not in self._statements:
            return None
        return self.files.setdefault(name, FileTrace(self._statements[name]))

    def on_call(self, frame: FrameType, event: str, arg: Any) -> Hook | None:
        code = frame.f_code
        if (trace := self._trace_of(code.co_filename)) is None:
            return None
        definition = None
        if code.co_name[0] != "<":
            line = code.co_firstlineno
            while line not in trace.statements and line < code.co_firstlineno + DECORATOR_LINES:
                line += 1
            definition = trace.statements.get(line)
            if definition and definition.kind.endswith("FunctionDef"):
                self._visit(trace.run, definition.line)
                self._record(trace, definition, frame)
        return self._follow(trace, definition)

    def _follow(self, trace: FileTrace, definition: Statement | None) -> Hook:
        current: Statement | None = None

        def on_event(frame: FrameType, event: str, arg: Any) -> Hook | None:
            nonlocal current
            if event == "exception":
                self._caught(arg[1])
                return on_event
            reached = trace.owners.get(frame.f_lineno) if event == "line" else None
            stays = reached is None or (reached is current and reached.last_line > reached.line)
            if event == "line" and stays:
                return on_event
            if current:
                self._record(trace, current, frame)
                if reached or definition:
                    trace.run.arcs.add((current.line, reached.line if reached else ELSEWHERE))
            if reached:
                self._visit(trace.run, reached.line)
            elif current and current.kind == "Return" and definition and self._record_kinds:
                self._see(trace, definition.line, "return", arg)
            current = reached
            if self.clock >= self._events:
                sys.settrace(None)
            return on_event

        return on_event

    def _visit(self, trace: Trace, line: int) -> None:
        self.clock += 1
        trace.visits[line] = trace.visits.get(line, 0) + 1
        trace.last_seen[line] = self.clock
        trace.first_seen.setdefault(line, self.clock)

    def _record(self, trace: FileTrace, statement: Statement, frame: FrameType) -> None:
        if trace.run.visits.get(statement.line, 1) > self._visits_recorded:
            return
        scope, module = frame.f_locals, frame.f_globals
        state = []
        for name in statement.watched:
            try:
                value = values.watched(name, scope, module)
                if self._record_kinds and value is not values.UNSET:
                    self._see(trace, statement.line, name, value)
                state.append(value if value is values.UNSET else values.state(value))
            except values.UNREADABLE:
                state.append(values.UNSET)
        trace.run.states[statement.line] = tuple(state)

    def _see(self, trace: FileTrace, line: int, name: str, value: Any) -> None:
        kind = values.kind(value)
        if (line, name, kind) in trace.kinds:
            return
        trace.kinds.add((line, name, kind))
        trace.new_kinds.append((line, name, kind))
        head = kind.partition("[")[0]
        if head not in self._described and head not in ("function", "None"):
            self._described.add(head)
            self._attributes[head] = values.attributes(value)
