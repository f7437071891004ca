"""One fault, set in the program's text: the nodes at which its frames stood."""

from __future__ import annotations

import ast
import builtins
import functools
import re
from dataclasses import dataclass, replace
from typing import TypeVar

from progfix.core.observation import Observation
from progfix.worker.errors import places
from progfix.worker.errors.records import FUNCTION, Fault, Frame, Value
from progfix_mutators.code.editing import Editor, editor
from progfix_mutators.code.project import Project
from progfix_mutators.code.trees import Function

N = TypeVar("N", bound=ast.AST)
BUILT_IN = [name for name in dir(builtins) if name.islower() and callable(getattr(builtins, name))]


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
    def callables(self) -> list[str]:
        """The functions that it can call by a bare name."""
        return [*BUILT_IN, *(name for name, kind in self.frame.names.items() if kind == FUNCTION)]

    @property
    def function(self) -> Function | None:
        return self.ed.function_of(self.statement)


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
