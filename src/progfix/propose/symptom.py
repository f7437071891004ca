"""An exception, a warning or a diagnostic, set in the program's text."""

import ast
import builtins
import functools
import re
from dataclasses import dataclass, replace
from typing import TypeVar

from progfix.propose.proposer import Proposer
from progfix.worker.errors import places
from progfix.worker.errors.records import FUNCTION, Fault, Frame, Value
from progfix_mutators.code import calls, trees
from progfix_mutators.code.editing import Editor, editor

N = TypeVar("N", bound=ast.AST)
DIAGNOSED = "diagnosed"  # how a type checker's fault came about
BUILT_IN = [name for name in dir(builtins) if name.islower() and callable(getattr(builtins, name))]


@dataclass(frozen=True, eq=False)
class Location:
    """Where a frame stood. A test's has an editor of that one statement, whose splices are void."""

    frame: Frame
    ed: Editor
    statement: ast.stmt
    focus: ast.AST  # what was being evaluated, or the whole statement if that is not known

    def value(self, node: ast.AST) -> Value | None:
        return self.frame.values.get(trees.spelling(node))

    def suspects(self, *kinds: type[N]) -> list[N]:
        """The nodes of these kinds that may be what failed."""
        nodes = places.parts(self.statement) if self.focus is self.statement else [self.focus]
        return [node for node in nodes if isinstance(node, kinds)]

    def parts(self, *kinds: type[N]) -> list[N]:
        """Those of the statement, the one in focus first."""
        found = [node for node in places.parts(self.statement) if isinstance(node, kinds)]
        return sorted(found, key=lambda each: each is not self.focus)

    @property
    def callables(self) -> list[str]:
        """The functions that it can call by a bare name."""
        return [*BUILT_IN, *(name for name, kind in self.frame.names.items() if kind == FUNCTION)]

    @property
    def function(self) -> trees.Function | None:
        return self.ed.function_of(self.statement)


class Symptom:
    def __init__(self, fault: Fault, proposer: Proposer) -> None:
        if mangled := re.fullmatch(r"_[^_]\w*?(__\w+)", str(fault.missing)):  # as the class spells it
            fault = fault._replace(missing=mangled[1])
        self.fault, self.proposer = fault, proposer
        self.project, self.change = proposer.project, proposer.change
        self.locations: list[Location] = []  # the innermost last
        for at in filter(None, map(self._location, fault.frames)):
            if self.locations and self.at.statement is at.statement:  # a comprehension, inside its function
                at = replace(at, frame=at.frame._replace(values={**self.at.frame.values, **at.frame.values}))
            self.locations.append(at)

    @property
    def at(self) -> Location:
        return self.locations[-1]

    def is_a(self, *kinds: str) -> bool:
        return any(kind in self.fault.kinds for kind in kinds)

    def says(self, pattern: str) -> re.Match[str] | None:
        return re.search(pattern, self.fault.message)

    @functools.cached_property
    def words(self) -> frozenset[str]:
        return frozenset(re.findall(r"\w+", self.fault.message))

    @functools.cached_property
    def named_classes(self) -> list[tuple[Editor, ast.ClassDef]]:
        """The project's classes that the message names."""
        capitalised = (word for word in sorted(self.words) if word.lstrip("_")[:1].isupper())
        return [pair for word in capitalised for pair in self.project.nodes(word, ast.ClassDef)]

    def _location(self, frame: Frame) -> Location | None:
        try:
            ed = self.project.editor(frame.file) if frame.file else editor("", frame.code)
        except SyntaxError:
            return None
        if ed is None or not ed.tree.body:
            return None
        if not frame.file:
            first = ed.tree.body[0]
            is_whole = frame.span is None or not isinstance(first, ast.Expr)
            return Location(frame, ed, first, first if is_whole else vars(first)["value"])
        statement = places.statement_at(ed.tree, frame.line)
        return Location(frame, ed, statement, places.focus(statement, frame.span)) if statement else None


def signature_of(value: object) -> calls.Signature | None:
    """That of a live function or member, as the worker told it."""
    told = getattr(value, "signature", None)
    return calls.Signature(*told) if told else None
