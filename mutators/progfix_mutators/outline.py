"""A quick skim of a whole file: what it defines and uses, and which parts are worth parsing in full.

libcst is too slow for a long file, and `ast` knows only this interpreter's syntax, so tree-sitter skims.
"""

from __future__ import annotations

import functools
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field

import tree_sitter_python
from tree_sitter import Language, Node, Parser, Query, QueryCursor

WHOLE_FILE_LINES = 120  # of a longer file, only the top-level statements and methods in question are parsed
WHOLE_FUNCTION_LINES = 400  # and so for the statements of a longer function
STATEMENT_LINES = 2500  # libcst takes seconds over a longer statement
NEIGHBOURS = 12  # one-line statements kept on each side of those in question, as ingredients
EXPRESSION_DEPTH = 150  # libcst recurses several frames for each level
_PYTHON = Language(tree_sitter_python.language())
_IMPORTS = ("import_statement", "import_from_statement", "future_import_statement")


class Unparsable(Exception):
    """libcst cannot read a file that Python can."""


@dataclass(frozen=True)
class Signature:
    parameters: tuple[str, ...]  # less self or cls, and less those with stars
    required: int
    line: int
    defaults: Mapping[str, str]


@dataclass
class Usage:
    """How often the file uses each attribute. One that is called ends in "("."""

    attributes: Counter[str] = field(default_factory=Counter)
    by_receiver: dict[str, Counter[str]] = field(default_factory=lambda: defaultdict(Counter))
    wrappers: Counter[str] = field(default_factory=Counter)  # functions that are called on one argument


class Outline:
    """What a whole file defines, also in the parts that libcst is not asked to parse."""

    def __init__(self, text: str) -> None:
        # Rows are counted by "\n", and Python also ends a line at a lone "\r".
        data = text.replace("\r\n", "\n").replace("\r", "\n").encode(errors="replace")
        self._root = Parser(_PYTHON).parse(data).root_node
        self.functions: dict[str, Signature] = {}  # callable by their bare name somewhere
        self.methods: dict[str, Signature] = {}
        self.classes: set[str] = set()
        self.imports: set[str] = set()
        self.variables: set[str] = set()
        self.top_functions: set[str] = set()
        self.star_import = self.relative_import = False
        self.preamble = _preamble(self._root)  # the number of lines that must stay above an added import
        self._deep: list[tuple[Node, Node]] = []  # statements and clauses, with a part that nests too deeply
        self._read(self._root, "module")

    def defines(self, name: str) -> bool:
        return (
            name in self.imports
            or name in self.top_functions
            or name in self.classes
            or name in self.variables
        )

    def signature(self, name: str) -> Signature | None:
        return self.functions.get(name) or self.methods.get(name)

    def _read(self, block: Node, place: str) -> None:
        pending = block.named_children[::-1]
        while pending:
            node = _undecorated(pending.pop())
            if node.type == "function_definition":
                name = _text(node, "name")
                (self.methods if place == "class" else self.functions)[name] = _signature(node)
                self.top_functions |= {name} if place == "module" else set()
            elif node.type == "class_definition":
                self.classes.add(_text(node, "name"))
            elif place == "module":
                self._read_binding(node)
            for child in node.named_children:
                if child.type == "block":
                    self._read(child, node.type.partition("_")[0] if _is_definition(node) else place)
                elif child.type.endswith("_clause"):
                    pending.append(child)
                elif child.descendant_count > EXPRESSION_DEPTH and _depth(child) > EXPRESSION_DEPTH:
                    self._deep.append((node, child))

    def _read_binding(self, node: Node) -> None:
        if node.type in _IMPORTS:
            for name in node.children_by_field_name("name"):
                self.imports.add(_text(name, "alias") or _text(name).partition(".")[0])
            self.star_import |= node.children[-1].type == "wildcard_import"
            self.relative_import |= node.children[1].type == "relative_import"
        link = node.named_child(0) if node.type == "expression_statement" else None
        while link and link.type == "assignment":
            self.variables |= {target} if (target := _text(link, "left")).isidentifier() else set()
            link = link.child_by_field_name("right")

    @functools.cached_property
    def usage(self) -> Usage:
        usage, found = Usage(), QueryCursor(_uses()).captures(self._root)
        called = {call.children[0].id for call in found.get("call", ())}
        for node in sorted(found.get("attribute", ()), key=lambda each: each.end_byte):
            receiver, _, name = _text(node).rpartition(".")
            name = name.strip() + "(" * (node.id in called)
            usage.attributes[name] += 1
            if _is_chain(receiver):
                usage.by_receiver[receiver][name] += 1
        for call in sorted(found.get("call", ()), key=lambda each: each.end_byte):
            if call.children[-1].named_child_count == 1 and _is_chain(function := _text(call, "function")):
                usage.wrappers[function] += 1
        return usage

    @property
    def too_deep(self) -> set[int]:
        """The first lines of statements that libcst cannot take."""
        return {_span(statement).start for statement, _ in self._deep}

    def excerpt(self, lines: list[str], wanted: Collection[int] | None) -> dict[int, str]:
        """By number, the lines that make a program with these statements in it. Deep parts are masked."""
        lines = lines.copy()
        for _, part in self._deep:
            _mask(lines, part.child_by_field_name("right") or part if _assigns(part) else part)
        if wanted is None or len(lines) <= WHOLE_FILE_LINES or self._root.has_error:
            return dict(enumerate(lines, 1))
        kept: dict[int, str] = {}
        for span in _needed(self._root, wanted):
            if len(span) > STATEMENT_LINES:
                raise Unparsable(
                    f"the statement on line {span.start} is longer than {STATEMENT_LINES:,} lines"
                )
            kept.update(zip(span, lines[span.start - 1 : span.stop - 1], strict=False))
        return kept


outline_of = functools.lru_cache(maxsize=8)(Outline)


@functools.lru_cache(maxsize=4096)
def leaves(expression: str) -> frozenset[str]:
    """The names in an expression, less attributes."""
    found, pending = set(), [Parser(_PYTHON).parse(expression.encode(errors="replace")).root_node]
    while pending:
        node = pending.pop()
        if node.type == "identifier":
            found.add(_text(node))
        pending += node.named_children[: 1 if node.type == "attribute" else None]
    return frozenset(found)


@functools.cache
def _uses() -> Query:
    return Query(_PYTHON, "(attribute) @attribute (call) @call")


def _is_chain(text: str) -> bool:
    return text.replace(".", "_").isidentifier()


def _needed(block: Node, wanted: Collection[int]) -> Iterator[range]:
    body = _statements(block)
    spans = list(map(_span, body))
    hits = {index for index, span in enumerate(spans) if any(line in span for line in wanted)}
    near = {index + step for index in hits for step in range(-NEIGHBOURS, NEIGHBOURS + 1)}
    for index, (node, span) in enumerate(zip(map(_undecorated, body), spans, strict=True)):
        divisible = node.type == "class_definition" or (
            _is_definition(node) and len(span) > WHOLE_FUNCTION_LINES
        )
        if index in hits and divisible:
            inner = node.children[-1]
            first = _span(_statements(inner)[0]).start
            yield range(span.start, first)
            yield from _needed(inner, [line for line in wanted if first <= line < span.stop] or [first])
        elif index in hits or (index in near and len(span) == 1):
            yield span


def _mask(lines: list[str], node: Node) -> None:
    """Put `(0   )` in an expression's place, so that nothing else moves."""
    (top, start), (bottom, end) = node.start_point, node.end_point
    head, tail = lines[top].encode()[:start].decode(), lines[bottom].encode()[end:].decode()
    width = len(lines[bottom]) - len(tail)
    opening = f"{head}(0\n" + "\n" * (bottom - top - 1) if bottom > top else ""
    closing = ("" if opening else f"{head}(0").ljust(width - 1) + ")" + tail
    lines[top : bottom + 1] = [*opening.splitlines(keepends=True), closing]


def _assigns(node: Node) -> bool:
    return node.type in ("assignment", "augmented_assignment")


def _depth(node: Node) -> int:
    depth, level = 0, [node]
    while level and depth <= EXPRESSION_DEPTH:
        depth, level = depth + 1, [child for each in level for child in each.named_children]
    return depth


def _text(node: Node, part: str = "") -> str:
    found = node.child_by_field_name(part) if part else node
    return (found.text or b"").decode() if found else ""


def _span(node: Node) -> range:
    return range(node.start_point[0] + 1, node.end_point[0] + 2)


def _statements(block: Node) -> list[Node]:
    return [node for node in block.named_children if not node.is_extra]


def _undecorated(node: Node) -> Node:
    return node.children[-1] if node.type == "decorated_definition" else node


def _is_definition(node: Node) -> bool:
    return node.type in ("function_definition", "class_definition")


def _signature(function: Node) -> Signature:
    names: list[str] = []
    defaults, required, positional = {}, 0, True
    listed = function.child_by_field_name("parameters")
    for each in _statements(listed) if listed else ():
        name = _text(each.named_children[0] if each.type.endswith("parameter") else each)
        positional &= not name.startswith("*")
        if name.isidentifier() and (names or name not in ("self", "cls")):
            names.append(name)
            if default := _text(each, "value"):
                defaults[name] = default
            required += positional and not default
    return Signature(tuple(names), required, _span(function).start, defaults)


def _preamble(module: Node) -> int:
    for index, node in enumerate(_statements(module)):
        docstring = index == 0 and [each.type for each in node.named_children] == ["string"]
        if not docstring and node.type != "future_import_statement":
            return node.start_point[0]
    return 0
