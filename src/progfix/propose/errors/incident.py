"""One fault, set in the program's text: the nodes at which its frames stood, and the mends that answer it."""

from __future__ import annotations

import ast
import functools
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, TypeVar

from progfix.core.observation import Observation
from progfix.propose.editing import Editor, Function, Splice, editor
from progfix.propose.errors.project import Project
from progfix.worker.errors import places
from progfix.worker.errors.records import Fault, Frame, Value

N = TypeVar("N", bound=ast.AST)

# What a mend costs, by how directly it answers the error.
SURE, LIKELY, FAIR, PLAUSIBLE, POSSIBLE = 0.6, 1.4, 2.4, 3.6, 5.0
LESS = 1.0  # more for a mend that lacks one piece of the evidence for its kind
TIE = 0.01  # only orders mends that are otherwise level
NEXT = 0.3  # more for each later choice of a list that is in order of likelihood


class Mend(NamedTuple):
    cost: float
    why: str
    splices: Sequence[Splice]
    elsewhere: Sequence[Splice] = ()  # the same mend of the same mistake in other places, tested or not


@dataclass(frozen=True, eq=False)
class Site:
    """A frame's place in its file. A test's has an editor of that one statement, whose splices are void."""

    frame: Frame
    ed: Editor
    statement: ast.stmt
    focus: ast.AST  # what was being evaluated, or the whole statement if that is not known

    def value(self, node: ast.AST) -> Value | None:
        return self.frame.values.get(ast.unparse(node))

    def suspects(self, *kinds: type[N]) -> list[N]:
        """The nodes of these kinds that may be what failed."""
        nodes = places.parts(self.statement) if self.focus is self.statement else [self.focus]
        return [node for node in nodes if isinstance(node, kinds)]

    def parts(self, *kinds: type[N]) -> list[N]:
        return [node for node in places.parts(self.statement) if isinstance(node, kinds)]

    @property
    def function(self) -> Function | None:
        return enclosing_function(self.ed, self.statement)


class Incident:
    def __init__(self, fault: Fault, observation: Observation, project: Project) -> None:
        self.fault, self.observation, self.project = fault, observation, project
        self.sites: list[Site] = []  # the innermost last
        for site in filter(None, map(self._site, fault.frames)):
            if self.sites and self.site.statement is site.statement:  # a comprehension, inside its function
                values = {**self.site.frame.values, **site.frame.values}
                site = replace(site, frame=site.frame._replace(values=values))
            self.sites.append(site)

    @property
    def site(self) -> Site:
        return self.sites[-1]

    def is_a(self, *kinds: str) -> bool:
        return any(kind in self.fault.kinds for kind in kinds)

    def says(self, pattern: str) -> re.Match[str] | None:
        return re.search(pattern, self.fault.message)

    @functools.cached_property
    def words(self) -> frozenset[str]:
        return frozenset(re.findall(r"\w+", self.fault.message))

    def _site(self, frame: Frame) -> Site | None:
        try:
            ed = self.project.editor(frame.file) if frame.file else editor("", frame.code)
        except SyntaxError:
            return None
        if ed is None or not ed.tree.body:
            return None
        if not frame.file:
            first = ed.tree.body[0]
            whole = frame.span is None or not isinstance(first, ast.Expr)
            return Site(frame, ed, first, first if whole else vars(first)["value"])
        statement = places.statement_at(ed.tree, frame.line)
        return Site(frame, ed, statement, places.focus(statement, frame.span)) if statement else None


def enclosing_function(ed: Editor, node: ast.AST) -> Function | None:
    return next((each for each in ed.ancestors(node) if isinstance(each, Function)), None)


def own_nodes(scope: ast.AST) -> Iterator[ast.AST]:
    """The nodes of a function, class or module, without the insides of those that it defines."""
    pending = list(ast.iter_child_nodes(scope))[::-1]
    while pending:
        yield (node := pending.pop())
        if not isinstance(node, Function | ast.ClassDef | ast.Lambda):
            pending += list(ast.iter_child_nodes(node))[::-1]


def last_name(node: ast.AST) -> str:
    """What a name, an attribute or a call of either is called."""
    match node:
        case ast.Name(name) | ast.Attribute(_, name):
            return name
        case ast.Call(function):
            return last_name(function)
    return ""


def lines_run(observation: Observation) -> dict[str, set[int]]:
    """By file, the statements that failing cases ran."""
    found: dict[str, set[int]] = {}
    for outcome in observation.failing:
        for file, trace in outcome.traces.items():
            found.setdefault(file, set()).update(trace.visits)
    return found
