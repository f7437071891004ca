"""The statements near a suspect, and which of them resemble it."""

from __future__ import annotations

import ast
import functools
import heapq
import math
import textwrap
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import PurePath

from progfix.core.observation import Observation
from progfix_mutators.code import syntax, trees
from progfix_mutators.code.editing import Editor, editor
from progfix_mutators.code.trees import Definition, Function, children
from progfix_mutators.code.writing import indentation_step

OTHER_CHARACTERS = 120_000  # of other files, which take about a fifth of a second to index
COMMON = 60  # a word in more statements than this is no way to find a neighbour
LARGEST_STATEMENT = 30  # lines; a longer header is a table
STRUCTURE_WEIGHT = 0.6  # of an operator or a kind of expression; a word that occurs once weighs about 6
# What it costs to learn from code in the same function, class or file, or in another file.
DISTANCES = (0.0, 0.3, 0.6, 1.2)

Words = frozenset[str]  # names, ".attributes", "keywords=", constants, and "<Kinds>" of node


@dataclass(frozen=True, eq=False)
class Site:
    """A statement where it stands."""

    editor: Editor
    node: ast.stmt
    function: Function | None
    owner: ast.ClassDef | None
    words: Words  # of its header
    expressions: Mapping[ast.expr, Words]  # those of its header

    @property
    def scope(self) -> ast.AST:
        return self.function or self.owner or self.editor.tree

    def indented(self, code: str) -> str:
        """One level further in, as the file indents here."""
        return textwrap.indent(code, indentation_step(self.editor, self.node))

    def distance(self, other: Site) -> float:
        if self.editor is not other.editor:
            return DISTANCES[3]
        return DISTANCES[0 if self.scope is other.scope else 1 if self.owner is other.owner else 2]

    def seen_from(self, other: Site) -> str:
        """Where it is, for a reason given at another site."""
        line = (
            f"line {self.node.lineno}"
            if self.editor is other.editor
            else f"{self.editor.file}:{self.node.lineno}"
        )
        apart = self.function and self.scope is not other.scope
        return f"in `{self.function.name}`, at {line}" if self.function and apart else f"at {line}"

    def reason_at(self, other: Site) -> str:
        return f"as is done {self.seen_from(other)}"


class Index:
    """One file's statements, by line, by scope and by word."""

    def __init__(self, source: Editor) -> None:
        self.editor = source
        self.sites: dict[ast.AST, Site] = {}
        self.by_line: dict[int, Site] = {}
        self.by_scope: dict[ast.AST, list[Site]] = {}
        self.by_word: dict[str, list[Site]] = {}
        self._add(source.tree, None, None)

    def _add(self, scope: ast.AST, function: Function | None, owner: ast.ClassDef | None) -> None:
        sites = self.by_scope[scope] = []
        for node in trees.own_statements(scope):
            expressions: dict[ast.expr, Words] = {}
            parts = [] if isinstance(node, Definition) else children(node)
            found = Words().union(*(words(part, expressions) for part in parts))
            if (
                max((each.end_lineno or 0 for each in expressions), default=0)
                > node.lineno + LARGEST_STATEMENT
            ):
                expressions = {}
            sites.append(site := Site(self.editor, node, function, owner, found, expressions))
            self.sites[node] = site
            self.by_line.setdefault(node.lineno, site)
            for word in found:
                self.by_word.setdefault(word, []).append(site)
            if isinstance(node, Function):
                self._add(node, node, owner)
            elif isinstance(node, ast.ClassDef):
                self._add(node, None, node)

    @functools.cached_property
    def functions(self) -> dict[Function, Words]:
        return {
            scope: Words().union(*(site.words for site in sites))
            for scope, sites in self.by_scope.items()
            if isinstance(scope, Function)
        }


@functools.lru_cache(maxsize=syntax.TEXTS_KEPT // 8)
def index(file: str, text: str) -> Index:
    """Raises SyntaxError."""
    return Index(editor(file, text))


def words(node: ast.AST, expressions: dict[ast.expr, Words] | None = None) -> Words:
    """The words of some code. Those of each expression in it are added to `expressions`."""
    if isinstance(node, ast.Name):
        found = Words([node.id])
    elif isinstance(node, ast.Constant):
        found = Words([repr(node.value)])
    elif isinstance(node, ast.expr_context):
        return Words()
    else:
        inner = None if isinstance(node, ast.JoinedStr) else expressions  # Python 3.11 misplaces those
        own = f".{node.attr}" if isinstance(node, ast.Attribute) else f"<{type(node).__name__}>"
        own = f"{node.arg}=" if isinstance(node, ast.keyword) else own
        found = Words([own]).union(*[words(child, inner) for child in ast.iter_child_nodes(node)])
    if expressions is not None and isinstance(node, ast.expr):
        expressions[node] = found
    return found


class Neighbourhood:
    """A file, and as many as are cheap to read of those that ran with it or lie beside it."""

    def __init__(self, observation: Observation, file: str) -> None:
        texts = observation.variant.texts
        self.home = index(file, texts[file])
        self.attributes = observation.attributes
        self.indexes = [self.home, *_others(observation, file)]
        self._statements = sum(len(each.sites) for each in self.indexes)
        self._weights: dict[str, float] = {}

    def weight(self, found: Iterable[str]) -> float:
        """How telling it is that two pieces of code share these words."""
        weights = self._weights
        return math.fsum(weights[word] if word in weights else self._weigh(word) for word in found)

    def _weigh(self, word: str) -> float:
        uses = sum(len(each.by_word.get(word, ())) for each in self.indexes)
        rarity = math.log((self._statements + COMMON) / (uses + 1))
        self._weights[word] = STRUCTURE_WEIGHT if word[0] == "<" or word in trees.RECEIVERS else rarity
        return self._weights[word]

    def likeness(self, one: Words, other: Words) -> float:
        """From 0 to 1."""
        return self.weight(one & other) / self.weight(one | other) if one & other else 0.0

    def using(self, word: str) -> Iterator[Site]:
        for each in self.indexes:
            yield from each.by_word.get(word, ())

    def resembling(self, site: Site, found: Words, count: int) -> list[Site]:
        """The other statements that share the most telling of these words, the nearest first among equals."""
        shared: dict[Site, float] = {}
        for word in sorted(found):
            for each in self.indexes:
                users = each.by_word.get(word, [])
                if len(users) > COMMON or word[0] == "<":
                    users = [other for other in each.by_scope.get(site.scope, ()) if word in other.words]
                weight = self.weight([word])
                for other in users:
                    shared[other] = shared.get(other, 0.0) + weight
        shared.pop(site, None)
        return heapq.nsmallest(
            count,
            shared,
            lambda other: (site.distance(other) - shared[other], abs(other.node.lineno - site.node.lineno)),
        )

    def siblings(self, function: Function, count: int) -> list[tuple[Index, Function, float]]:
        """The functions most like this one, with their likeness. A namesake counts double."""
        own = self.home.functions[function]
        found = [
            (each, other, min(self.likeness(own, theirs) * (1 + (other.name == function.name)), 1.0))
            for each in self.indexes
            for other, theirs in each.functions.items()
            if other is not function and (each is self.home or other.name == function.name)
        ]
        return heapq.nlargest(count, found, lambda each: each[2])


def _others(observation: Observation, file: str) -> Iterator[Index]:
    texts, folder, room = observation.variant.texts, PurePath(file).parent, OTHER_CHARACTERS
    beside = sorted(name for name in texts if PurePath(name).parent == folder)
    for name in dict.fromkeys(
        [*sorted(observation.statements, key=lambda each: each not in beside), *beside]
    ):
        if name != file and len(texts[name]) <= room:
            try:
                yield index(name, texts[name])
            except (SyntaxError, ValueError, RecursionError):
                continue
            room -= len(texts[name])
