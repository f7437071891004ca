"""A template, and the steps that turn what its `before` matches into its `after`."""

import ast
import functools
import re
import sys
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from progfix_mutators.code import trees
from progfix_mutators.code.editing import Editor, Listing, Span
from progfix_mutators.code.names import is_placed
from progfix_mutators.code.revision import Difference, differences

HOLE = "HOLE_"  # `$name` is parsed as this and the name, so that a pattern is plain Python
PATTERNS_KEPT = 4096  # more than are shipped, so that those with one `before` share it
STATEMENT, REST = "statement", "rest"
# The stem of a hole's name says what may stand there. With any other stem, any expression may.
NAME, FUNCTION, ATTRIBUTE, KEYWORD, TEXT, SEPARATOR, NUMBER, CODE = KINDS = (
    "name", "function", "attribute", "keyword", "text", "separator", "number", "code",
)  # fmt: skip
REPLACE, RENAME, ADD, DROP, ABOVE, BELOW, REMOVE = range(7)


@functools.lru_cache(maxsize=trees.NODES_KEPT)
def hole(node: ast.AST | None) -> str:
    """The name of the hole that the node is, or that its attribute or keyword is."""
    name = trees.name_of(node) if isinstance(node, ast.Name | ast.Attribute | ast.keyword) else ""
    return name.removeprefix(HOLE) if name.startswith(HOLE) else ""


def kind_of(name: str) -> str:
    return name.rstrip("0123456789")


@functools.lru_cache(maxsize=PATTERNS_KEPT)
def parsed(pattern: str) -> Editor:
    return Editor("", re.sub(r"\$(?=[a-z])", HOLE, pattern))


class Step(NamedTuple):
    action: int
    target: ast.AST  # in `before`
    code: tuple[ast.AST, ...] = ()  # in `after`
    span: Span = (0, 0)  # of that code
    position: int | None = None  # of an item that is added, if it does not go last


@dataclass(frozen=True, eq=False)
class Template:
    before: str
    after: str
    why: str
    family: str = ""  # if it is not that of the source which applies it
    counts: Mapping[str, int] = field(default_factory=dict)  # of a mined one: its uses in each role
    roles: Collection[str] = ()  # where a written one applies, if not everywhere
    kinds: Mapping[str, Collection[str]] = field(default_factory=dict)  # the classes that holes may hold
    error: str = ""  # a pattern for the error that calls for it. Its named groups fill holes.
    on: str = ""  # which nodes of that error it is for
    gives: str = ""  # the class of the result, where that answers a missing attribute
    imports: Collection[str] = ()  # the modules that it names, beyond the standard library's
    originals: Mapping[str, str] | None = None  # of a learnt one: what each open hole was in the example

    @functools.cached_property
    def written(self) -> Editor:
        return parsed(self.after)

    @functools.cached_property
    def pattern(self) -> ast.AST:
        """An expression, if both sides are one."""
        (statement,) = parsed(self.before).tree.body
        body = self.written.tree.body
        if isinstance(statement, ast.Expr) and hole(statement.value) != STATEMENT:
            if len(body) == 1 and isinstance(body[0], ast.Expr):
                return statement.value
        return statement

    def is_module(self, name: str) -> bool:
        return self.originals is None and (name in sys.stdlib_module_names or name in self.imports)

    @functools.cached_property
    def steps(self) -> list[Step]:
        """As small as they can be, so that the rest of the code keeps its layout."""
        old, body = self.pattern, self.written.tree.body
        if isinstance(old, ast.expr):
            return list(self._within(old, vars(body[0])["value"]))
        if not body:
            return [Step(REMOVE, old)]
        dumps = list(map(ast.dump, body))
        if ast.dump(old) in dumps:
            at = dumps.index(ast.dump(old))
            runs = ((ABOVE, body[:at]), (BELOW, body[at + 1 :]))
            return [self._step(action, old, *run) for action, run in runs if run]
        if len(body) == 1 and not hasattr(body[0], "body"):
            return list(self._within(old, body[0]))
        return [self._step(REPLACE, old, *body)]

    def _step(self, action: int, target: ast.AST, *code: ast.AST) -> Step:
        ed, first = self.written, code[0]
        start = ed.offset(trees.first_line(first), 0) if isinstance(first, ast.stmt) else ed.span(first)[0]
        return Step(action, target, code, (start, ed.span(code[-1])[1]))

    def _within(self, old: ast.AST, new: ast.AST) -> Iterator[Step]:
        replaced: set[ast.AST] = set()
        found = list(differences(old, new, old, new))
        if not all(is_placed(self.written, each.new) for each in found if each.new):
            found = [Difference(old, new, old, new)]
        for each in found:
            if each.old in replaced or each.old_holder in replaced:
                continue
            if each.old and each.new and _is_renamed(each.old, each.new):
                yield Step(RENAME, each.old, (each.new,))
            elif each.old and each.new:
                replaced.update(trees.parts(each.old))
                yield self._step(REPLACE, each.old, each.new)
            else:
                yield self._item(each)

    def _item(self, difference: Difference) -> Step:
        old, new, before, after = difference
        if new is None:
            return Step(DROP, old or before)
        assert isinstance(after, Listing)
        row = trees.items(after)
        index = row.index(new)
        is_last = all(isinstance(each, ast.keyword) for each in row[index + 1 :])
        is_last |= any(hole(getattr(each, "value", None)) == REST for each in row[:index])
        code = (new, after.values[index]) if isinstance(after, ast.Dict) else (new,)
        return Step(ADD, before, code, self.written.items(after)[index], None if is_last else index)

    @functools.cached_property
    def holes(self) -> list[tuple[ast.AST, Step]]:
        """Where each hole first stands in the new code, in the order written."""
        found: dict[str, tuple[ast.AST, Step]] = {}
        for step in self.steps:
            nodes = step.code if step.action == RENAME else trees.walk(step.code)
            for node in sorted(filter(hole, nodes), key=self.name_span):
                found.setdefault(hole(node), (node, step))
        return list(found.values())

    @functools.cached_property
    def new_nodes(self) -> list[ast.AST]:
        return [each for step in self.steps for each in trees.walk(step.code)]

    @functools.cached_property
    def attributes(self) -> list[tuple[str, str]]:
        """The holes of which the new code asks an attribute, each with that one."""
        asked = (x for x in self.new_nodes if isinstance(x, ast.Attribute) and isinstance(x.value, ast.Name))
        named = (each for each in asked if not hole(each) and not each.attr.startswith("__"))
        return [(hole(each.value), each.attr) for each in named if hole(each.value)]

    @functools.cached_property
    def jumps(self) -> set[type]:
        return {type(each) for each in self.new_nodes if isinstance(each, trees.EXITS)}

    def name_span(self, node: ast.AST) -> Span:
        (start, end), length = self.written.span(node), len(trees.name_of(node))
        return (end - length, end) if isinstance(node, ast.Attribute) else (start, start + length)


def _is_renamed(old: ast.AST, new: ast.AST) -> bool:
    """A name without holes may be spelt otherwise in the code, so it is replaced whole."""
    is_plain = trees.is_chain(old) and not any(map(hole, trees.parts(old)))
    is_named = type(old) is type(new) and isinstance(old, ast.Attribute | ast.keyword) and not is_plain
    return is_named and trees.shape(vars(old)["value"]) == trees.shape(vars(new)["value"])
