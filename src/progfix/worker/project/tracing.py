"""Ways to watch the source run: at import, by function, by line within a test, and in child processes."""

from __future__ import annotations

import ast
import contextlib
import os
import re
import sys
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from types import CodeType, FrameType
from typing import Any

from ..system import processes
from ..tracer import Hook, Tracer
from . import child_tracer
from .circumstances import LOOKUP, local_caller, variable_read
from .failures import statement_at
from .messages import Called, Place, Report
from .sources import Sources

IMPORT_EVENTS = 300_000  # lines; after that only the functions that run at import are noted
SETTING = re.compile(r"\w[\w.:/@+-]{0,80}")  # what may be the value of an environment variable
STRETCHES = 40  # a test with more assertions than this is cut no further

Key = tuple[str, int, str]  # a code object's source file, first line and name
_tracing: list[tuple[str, str]] = []  # the log and the prefix, while a test is traced
processes.after_fork(lambda: child_tracer.trace(*_tracing[0]) if _tracing else None)


class Imports:
    """What ran while pytest collected."""

    def __init__(self, sources: Sources) -> None:
        self._sources = sources
        self.lines: dict[str, set[int]] = {}
        self.ran: set[Key] = set()
        self.modules: dict[str, tuple[CodeType, dict[str, Any]]] = {}  # in the order they finished
        self.libraries: list[str] = []  # those that were loaded before the project set a variable
        self.variables: dict[str, None] = {}
        self._events = 0
        self._active = False
        self._outermost: CodeType | None = None

    def start(self) -> None:
        """Trace only while one of the project's modules runs, since a tracer halves pytest's own speed."""

        is_local = self._sources.is_local

        def on_audit(event: str, args: Any) -> None:
            if event == "os.putenv" and self._outermost and local_caller(sys._getframe(1), is_local):
                self.libraries = self.libraries or list(sys.modules)
            starts = event == "exec" and self._active and self._outermost is None
            if starts and is_local(getattr(args[0], "co_filename", "")):
                self._outermost = args[0]
                sys.settrace(self._on_call)

        self._active = True
        sys.addaudithook(on_audit)

    def stop(self) -> None:
        self._active = False
        sys.settrace(None)

    def _on_outer_event(self, frame: FrameType, event: str, arg: Any) -> Hook:
        if event == "return" and frame.f_code is self._outermost:
            self._outermost = None
            sys.settrace(None)
        return self._on_outer_event

    def _on_call(self, frame: FrameType, event: str, arg: Any) -> Hook | None:
        code = frame.f_code
        name = self._sources.name(code.co_filename)
        if name is None:
            if code is LOOKUP and (variable := variable_read(frame, self._sources.is_local)):
                self.variables[variable] = None
            return self._on_outer_event if code is self._outermost else None
        self.ran.add((name, code.co_firstlineno, code.co_name))
        lines = self.lines.setdefault(name, set())
        if self._events > IMPORT_EVENTS and code.co_name != "<module>":
            return None

        def on_event(frame: FrameType, event: str, arg: Any) -> Hook:
            self._events += 1
            if event == "line":
                lines.add(frame.f_lineno)
                frame.f_trace_lines = self._events <= IMPORT_EVENTS
            elif event == "return" and code.co_name == "<module>":
                self.modules.setdefault(name, (code, frame.f_globals))
                self._on_outer_event(frame, event, arg)
            return on_event

        return on_event


class Calls:
    """The functions that one test called, itself or through fixtures that an earlier one set up."""

    def __init__(self, sources: Sources, fixtures: dict[str, set[Place]], used: Iterable[str]) -> None:
        self._sources, self._fixtures, self._used = sources, fixtures, used
        self._codes: dict[int, CodeType] = {}
        self._variables: dict[str, None] = {}
        self._count = 0

    def on_call(self, frame: FrameType, event: str, arg: Any) -> None:
        self._count += 1
        code = frame.f_code
        self._codes[id(code)] = code
        if code is LOOKUP and (variable := variable_read(frame, self._sources.is_local)):
            self._variables[variable] = None

    @contextlib.contextmanager
    def fixture(self, name: str) -> Iterator[None]:
        outer, self._codes = self._codes, {}
        try:
            yield
        finally:
            self._fixtures[name] = self._places()
            self._codes |= outer

    def add_to(self, report: Report) -> Report:
        found = self._places().union(*(self._fixtures.get(name, ()) for name in self._used))
        called = Called(found, self._count)
        if report.failed:
            codes = [code for code in list(self._codes.values()) if self._sources.is_local(code.co_filename)]
            codes.sort(key=lambda code: not self._sources.name(code.co_filename))
            texts = (each for code in codes for each in code.co_consts if type(each) is str)
            called = called._replace(
                variables=list(self._variables),
                names=frozenset(name for code in codes for name in code.co_names),
                texts=list(dict.fromkeys(filter(SETTING.fullmatch, texts))),
            )
        return report._replace(called=called)

    def _places(self) -> set[Place]:
        """A module that is imported late has the line 0."""
        named = [(self._sources.name(code.co_filename), code) for code in list(self._codes.values())]
        return {(name, code.co_firstlineno * (code.co_name != "<module>")) for name, code in named if name}


class Lines:
    """A full trace of one test, cut into stretches that each end with an assertion.

    It stops at the first failure, so the last stretch is the one that went wrong.
    """

    def __init__(self, tracer: Tracer, test: CodeType | None) -> None:
        self._tracer, self._test = tracer, test
        self._earlier = defaultdict[str, Counter[int]](Counter)  # visits before the last stretch
        self._previous: dict[str, dict[int, int]] = {}  # visits in the stretch before it
        self._stretches = 0
        self._assertion: ast.stmt | None = None

    def on_call(self, frame: FrameType, event: str, arg: Any) -> Hook | None:
        if frame.f_code is self._test:
            return self._on_test_line
        if self._test is None and frame.f_code.co_filename.startswith("<doctest "):
            if frame.f_code.co_name == "<module>":
                self._cut()
            return None
        return self._tracer.on_call(frame, event, arg)

    def _on_test_line(self, frame: FrameType, event: str, arg: Any) -> Hook:
        if event == "line":
            node = statement_at(frame.f_code, frame.f_lineno)
            if node is not self._assertion and not isinstance(node, ast.With):
                if self._assertion:
                    self._cut()
                self._assertion = node if _asserts(node) else None
        return self._on_test_line

    def _cut(self) -> None:
        files = self._tracer.files.copy()  # another thread may add one
        visited = {name: trace.run.visits for name, trace in files.items() if trace.run.visits}
        if self._stretches >= STRETCHES or not visited:
            return
        self._stretches += 1
        for name, visits in self._previous.items():
            self._earlier[name].update(visits)
        self._previous = {name: visits.copy() for name, visits in visited.items()}
        for visits in visited.values():
            visits.clear()  # so that values and types are recorded afresh

    def add_to(self, report: Report) -> Report:
        self._stretches = 0
        self._cut()
        last, earlier = ({name: set(part[name]) for name in part} for part in (self._previous, self._earlier))
        for name in last.keys() | earlier.keys():
            self._tracer.files[name].run.visits.update(
                self._earlier[name] + Counter(self._previous.get(name))
            )
        return report._replace(recording=self._tracer.result(), last=last, earlier=earlier)


def _asserts(node: ast.stmt | None) -> bool:
    if isinstance(node, ast.Expr) and isinstance(node.value, ast.Call):
        called = node.value.func
        return getattr(called, "attr", getattr(called, "id", "")).lstrip("_").startswith(("assert", "check"))
    return isinstance(node, ast.Assert)


@contextlib.contextmanager
def children(folder: str, copy: str, sources: Sources) -> Iterator[list[Place]]:
    """The list is filled on the way out. Meanwhile our `sitecustomize` stands in for any of the user's."""
    log = os.path.join(folder, "lines")
    os.makedirs(folder, exist_ok=True)
    Path(log).write_bytes(b"")
    _tracing.append((log, copy + os.sep))
    script = Path(child_tracer.__file__).read_bytes() + f"trace{_tracing[0]!a}\n".encode()
    Path(folder, "sitecustomize.py").write_bytes(script)
    visits: list[Place] = []
    path = os.environ.get("PYTHONPATH", "")
    os.environ["PYTHONPATH"] = folder + os.pathsep + path
    try:
        yield visits
    finally:
        _tracing.clear()
        os.environ["PYTHONPATH"] = path
        rows = [os.fsdecode(row).partition(" ") for row in Path(log).read_bytes().splitlines()]
        visits += [(name, int(line)) for line, _, where in rows if (name := sources.name(where))]
