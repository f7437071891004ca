"""One failing test, and the code that it ran."""

from __future__ import annotations

import ast
import functools
from collections.abc import Iterator

from progfix.core.source import Context
from progfix.program.expectation import Expectation
from progfix.propose.neighbours.index import Index, Neighbourhood, Site, index
from progfix.propose.neighbours.rules import neighbourhood
from progfix_mutators.code import trees
from progfix_mutators.code.trees import Function

ENTRY_POINTS = 3


class Scene:
    def __init__(self, context: Context, test: Expectation) -> None:
        self.context, self.test = context, test
        self.observation, self.outcome = context.observation, test.outcome
        self.texts = context.observation.variant.texts

    def index(self, file: str) -> Index | None:
        try:
            return index(file, self.texts[file])
        except (SyntaxError, RecursionError):
            return None

    def near(self, site: Site) -> Neighbourhood:
        found = neighbourhood(self.context, site.editor.file)
        assert found is not None  # the site shows that its file parses
        return found

    def site(self, file: str, line: int) -> Site | None:
        """The statement that holds the line."""
        if (home := self.index(file)) is None:
            return None
        return next((home.by_line[each] for each in range(line, 0, -1) if each in home.by_line), None)

    def suspects(self, count: int) -> Iterator[Site]:
        """The likeliest statements of those that this test ran."""
        traces = self.outcome.traces
        ran = [
            (file, line)
            for file, line in self.context.line_costs
            if file in traces and line in traces[file].visits
        ]
        yield from filter(None, (self.site(*place) for place in ran[:count]))

    @functools.cached_property
    def raiser(self) -> Site | None:
        """The innermost statement of the source that the test's exception came through."""
        return self.site(*self.outcome.stack[-1]) if self.outcome.stack else None

    @functools.cached_property
    def entry_points(self) -> list[Site]:
        """The defs that ran and that the failing statement names; for a case file, the first that ran."""
        statements, named = self.observation.statements, self.test.named
        ran = sorted(
            (trace.first_seen.get(line, 0), file, line)
            for file, trace in self.outcome.traces.items()
            for line in trace.first_seen
            if statements[file][line].kind.endswith("FunctionDef")
        )
        sites = [site for _, file, line in ran if (site := self.site(file, line))]
        found = [site for site in sites if _public_name(site) in named][::-1]
        return (found or sites[:1])[:ENTRY_POINTS]

    def definitions(self, name: str) -> Iterator[Site]:
        """The project's functions and classes of this name, those in files that ran first."""
        for file in dict.fromkeys([*self.observation.statements, *self.texts]):
            # The text only says which files are worth parsing.
            if any(f"{word} {name}" in self.texts[file] for word in ("def", "class")) and (
                home := self.index(file)
            ):
                for scope in home.by_scope:
                    if getattr(scope, "name", "") == name:
                        yield home.sites[scope]


def _public_name(site: Site) -> str:
    """The name by which a caller reaches a def."""
    name = site.node.name if isinstance(site.node, Function) else ""
    return site.owner.name if site.owner and name in ("__init__", "__new__", "__post_init__") else name


def first_statement(site: Site) -> Site | None:
    """That of a def's body."""
    assert isinstance(site.node, Function)
    return index(site.editor.file, site.editor.text).sites.get(trees.body(site.node)[0])


def sites_in(site: Site, scope: ast.AST) -> list[Site]:
    """The statements of a function, class or module in the site's file."""
    return index(site.editor.file, site.editor.text).by_scope[scope]
