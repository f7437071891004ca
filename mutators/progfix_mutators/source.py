"""A file as libcst sees it: its sites by line, their scopes, and the file's habits of style."""

from __future__ import annotations

import ast
import dataclasses
import functools
import itertools
import re
import warnings
from collections import Counter
from collections.abc import Collection, Iterator
from functools import cached_property
from typing import Any

import libcst as cst
from libcst.metadata import MetadataWrapper, PositionProvider

from progfix_mutators import kinds
from progfix_mutators.edit import Facts
from progfix_mutators.scope import Outline, Scope
from progfix_mutators.site import Site

LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+")
WHOLE_FILE_LINES = 120  # of a longer file, only the top-level statements and methods in question are parsed
WHOLE_FUNCTION_LINES = 400  # and so for the statements of a longer function
STATEMENT_LINES = 2500  # libcst takes seconds over a longer statement, so it gets no edits
NEIGHBOURS = 12  # one-line statements kept on each side of those in question, as material
CONSTANTS = ("True", "False", "None")
_NOT_EDITED = re.compile(
    "whitespace|_lines$|^(lpar|rpar|[lr]brac.*|comma|semicolon|.*colon|dot|equal|header|footer|annotation|"
    "returns|pattern|type_parameters|operator|attr|keyword|asynchronous|star|posonly_ind|names|module|relative)$"
)
_STORES = {"target", "asname"}
_UNPACKS = (cst.Tuple, cst.List, cst.Element, cst.StarredElement, cst.AsName)
_COMPREHENSIONS = (cst.ListComp, cst.SetComp, cst.DictComp, cst.GeneratorExp)
_STATEMENTS = (cst.BaseSmallStatement, cst.BaseStatement, cst.ExceptHandler, cst.ExceptStarHandler)


class Unparsable(Exception):
    """libcst cannot read a file that Python can."""


class Source:
    def __init__(self, text: str, facts: Facts | None = None, lines: Collection[int] | None = None) -> None:
        """With `lines`, only statements that start on those lines are sure to have sites."""
        self.text, self.facts = text, facts or Facts()
        self.lines = LINE.findall(text)
        self.starts = [0, *itertools.accumulate(map(len, self.lines))]
        self.raising = {line for line, _ in self.facts.errors}
        with warnings.catch_warnings(action="ignore"):
            self.outline, parsed_lines = _outline_and_lines(text, self.lines, lines)
        try:
            module = cst.parse_module("".join(parsed_lines))
            self._positions = MetadataWrapper(module, unsafe_skip_copy=True).resolve(PositionProvider)
        except (cst.ParserSyntaxError, cst.CSTValidationError, RecursionError) as error:
            raise Unparsable(str(error).partition("\n")[0]) from None
        self.whole = parsed_lines is self.lines
        self.newline, self.indent = module.default_newline, module.default_indent
        self._sites: dict[cst.CSTNode, Site] = {}
        self.by_line: dict[int, list[Site]] = {}
        self.names: list[Site] = []  # every mention of a name
        self.module = Scope(None, None)
        self.root = self._visit(module, None, "", self.module, 0, False)
        for site in self.names:
            site.scope.home_of(site.text).uses.setdefault(site.text, []).append(site)
        self._drop_misread(LINE.findall(module.code), parsed_lines)
        self._seen: dict[str, dict[int, list[str]]] = {}
        for line, name, kind in self.facts.kinds:
            self._seen.setdefault(name, {}).setdefault(line, []).append(kind)
        self.memo: dict[Any, Any] = {}  # for mutators' helpers

    def __getitem__(self, node: cst.CSTNode) -> Site:
        return self._sites[node]

    def span(self, node: cst.CSTNode) -> tuple[int, int]:
        place = self._positions[node]
        return self._offset(place.start.line, place.start.column), self._offset(
            place.end.line, place.end.column
        )

    def _offset(self, line: int, column: int) -> int:
        return min(self.starts[min(line - 1, len(self.lines))] + column, len(self.text))

    def line_range(self, node: cst.CSTNode) -> tuple[int, int]:
        """The first and last line of a node, with its decorators."""
        first = next(iter(getattr(node, "decorators", ())), node)
        return self._positions[first].start.line, self._positions[node].end.line

    def _visit(
        self, node: cst.CSTNode, parent: Site | None, field: str, scope: Scope, line: int, stored: bool
    ) -> Site:
        site = self._sites[node] = Site(self, node, parent, field, scope)
        if isinstance(node, _STATEMENTS):
            line = self._positions[node].start.line
        site.line, site.stored = line, stored
        self.by_line.setdefault(line, []).append(site)
        inside = self._enter(site)
        if _is_docstring(node):
            return site
        for name in _fields(type(node)):
            value = getattr(node, name)
            stores = name in _STORES or (stored and isinstance(node, _UNPACKS))
            if name == "name" and isinstance(node, cst.ExceptHandler | cst.ExceptStarHandler):
                stores = True
            elif name == "name" and not isinstance(node, cst.AsName):
                continue
            for child in value if isinstance(value, list | tuple) else (value,):
                if isinstance(child, cst.CSTNode):
                    where = scope if name in ("decorators", "bases") else inside
                    site.children.append(self._visit(child, site, name, where, line, stores))
        return site

    def _enter(self, site: Site) -> Scope:
        """Note what the node binds, and return the scope of its children."""
        node, scope = site.node, site.scope
        if isinstance(node, cst.Name) and node.value not in CONSTANTS:
            self.names.append(site)
            if site.stored and not (scope.outer and node.value in self._declared_outside):
                statement = next(
                    each for each in site.ancestors() if each.line != site.line or each.field == "body"
                )
                whole = isinstance(statement.node, cst.BaseSmallStatement)
                scope.bound.setdefault(node.value, statement.inner[1] if whole else site.inner[1])
        elif isinstance(node, cst.Param):
            scope.bound[node.name.value] = 0
            scope.parameters.append(node.name.value)
        elif isinstance(node, cst.Import | cst.ImportFrom) and not isinstance(node.names, cst.ImportStar):
            scope.definitions |= {
                (each.evaluated_alias or each.evaluated_name).split(".")[0] for each in node.names
            }
        elif isinstance(node, cst.FormattedString):
            site.quotes += node.end[0]
        elif isinstance(node, cst.FunctionDef | cst.ClassDef):
            scope.definitions.add(node.name.value)
            return Scope(site, scope, isinstance(node, cst.ClassDef))
        elif isinstance(node, (cst.Lambda, *_COMPREHENSIONS)):
            return Scope(site, scope)
        return scope

    @cached_property
    def _declared_outside(self) -> set[str]:
        declarations = re.findall(r"^\s*(?:global|nonlocal)\s+([\w, ]+)", self.text, re.MULTILINE)
        return {name.strip() for names in declarations for name in names.split(",")}

    def _drop_misread(self, theirs: list[str], ours: list[str]) -> None:
        """Positions come from libcst's own printing, so they are wrong where that differs from the file."""
        for line, (one, other) in enumerate(itertools.zip_longest(theirs, ours, fillvalue=""), 1):
            if one.rstrip() != other.rstrip():
                self.by_line.pop(line, None)

    def kind_of(self, name: str, site: Site) -> str:
        """The kind of a variable as seen on the site's line, or else anywhere in its scope."""
        seen = self._seen.get(name, {})
        home = site.scope.home_of(name)
        if site.line in seen and all(
            not use.stored for use in home.uses.get(name, ()) if use.line == site.line
        ):
            return kinds.merged(seen[site.line])
        if (home, name) not in self.memo:
            lines = {use.line for use in home.uses.get(name, ())} | {home.owner.line if home.owner else 0}
            here = [kind for line in lines for kind in seen.get(line, ())]
            self.memo[home, name] = kinds.merged(
                here if here or home.outer else itertools.chain(*seen.values())
            )
        kind: str = self.memo[home, name]
        return kind

    def kind_of_chain(self, chain: str) -> str:
        return kinds.merged(itertools.chain(*self._seen.get(chain, {}).values()))

    def result_of(self, line: int) -> str:
        """The kind that the function defined on this line returned."""
        return kinds.merged(self._seen.get("return", {}).get(line, ()))

    def sites(self, *types: type) -> Iterator[Site]:
        return (site for site in self._sites.values() if isinstance(site.node, types))

    @cached_property
    def gap(self) -> str:
        """What the file puts around an operator."""
        operators = (
            getattr(site.node, "operator", None)
            for site in self.sites(cst.BinaryOperation, cst.ComparisonTarget)
        )
        spaced = Counter(not each.whitespace_before.empty for each in operators if each)
        return "" if spaced[False] > spaced[True] else " "

    @cached_property
    def _quote(self) -> str:
        used = Counter(site.text[-1] for site in self.sites(cst.SimpleString))
        return "'" if used["'"] > used['"'] else '"'

    def quoted(self, value: str, quote: str = "") -> str:
        """A string literal in the given quotes, or the file's own."""
        quote, literal = quote or self._quote, repr(value)
        return literal if quote in value or literal[0] == quote else quote + literal[1:-1] + quote


@functools.cache
def _fields(node_type: type) -> tuple[str, ...]:
    return tuple(each.name for each in dataclasses.fields(node_type) if not _NOT_EDITED.search(each.name))


def _is_docstring(node: cst.CSTNode) -> bool:
    return isinstance(node, cst.Expr) and isinstance(node.value, cst.SimpleString | cst.ConcatenatedString)


@functools.lru_cache(maxsize=4)
def _tree(text: str) -> tuple[ast.Module, Outline]:
    tree = ast.parse(text)
    return tree, Outline(tree)


def _outline_and_lines(
    text: str, lines: list[str], wanted: Collection[int] | None
) -> tuple[Outline, list[str]]:
    """The file's outline, and its lines with those that are not needed left blank."""
    tree, outline = _tree(text)
    if wanted is None or len(lines) <= WHOLE_FILE_LINES:
        return outline, lines
    kept = ["\n" if not line.endswith("\r\n") else "\r\n" for line in lines]

    def keep(body: list[ast.stmt]) -> None:
        spans = [range(_first_line(node), (node.end_lineno or 0) + 1) for node in body]
        hits = {index for index, span in enumerate(spans) if any(line in wanted for line in span)}
        near = {index + step for index in hits for step in range(-NEIGHBOURS, NEIGHBOURS + 1)}
        for index, (node, span) in enumerate(zip(body, spans, strict=True)):
            long = isinstance(node, ast.FunctionDef) and len(span) > WHOLE_FUNCTION_LINES
            divisible = isinstance(node, ast.ClassDef | ast.FunctionDef) and node.body[0].lineno > node.lineno
            if divisible and index in hits and (long or isinstance(node, ast.ClassDef)):
                assert isinstance(node, ast.ClassDef | ast.FunctionDef)
                inner = range(_first_line(node.body[0]), span.stop)
                if any(line in wanted for line in inner):
                    keep(node.body)
                    span = range(span.start, inner.start)
                else:
                    span = range(span.start, (node.body[0].end_lineno or 0) + 1)
            elif index not in hits and not (index in near and len(span) == 1):
                continue
            if len(span) > STATEMENT_LINES:
                raise Unparsable(
                    f"the statement on line {span.start} is longer than {STATEMENT_LINES:,} lines"
                )
            kept[span.start - 1 : span.stop - 1] = lines[span.start - 1 : span.stop - 1]

    keep(tree.body)
    return outline, kept


def _first_line(node: ast.stmt) -> int:
    return min([node.lineno, *(each.lineno for each in getattr(node, "decorator_list", ()))])
