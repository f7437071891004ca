"""Small edits to one file's text, placed by its syntax tree and laid out as their neighbours are."""

import ast
import functools
import itertools
import os
from collections.abc import Iterable, Iterator
from typing import NamedTuple, TypeVar

from progfix_mutators.code import syntax, trees
from progfix_mutators.code.syntax import split_lines
from progfix_mutators.code.trees import Function, Statement, first_line, name_of, parameters

N = TypeVar("N", bound=ast.AST)
Span = tuple[int, int]
Listing = ast.Call | ast.List | ast.Tuple | ast.Set | ast.Dict | ast.ImportFrom | ast.Import | Function


class Splice(NamedTuple):
    """Put `text` in place of the characters start..end of a file."""

    file: str
    start: int
    end: int
    text: str
    line: int  # the first line of the statement that is edited, or of the one next to an insertion


class Editor:
    """A file's text and its tree. Code that is passed in has LF line ends and starts at the margin."""

    def __init__(self, file: str, text: str) -> None:
        self.file, self.text, self.tree = file, text, syntax.parse(text)
        self.lines = split_lines(text)
        self._starts = [0, *itertools.accumulate(map(len, self.lines))]
        self.newline = (self.lines[0][len(self.lines[0].rstrip("\r\n")) :] if text else "") or "\n"

    @functools.cached_property
    def parents(self) -> dict[ast.AST, ast.AST]:
        found: dict[ast.AST, ast.AST] = {}
        pending: list[ast.AST] = [self.tree]
        for node in pending:
            for child in ast.iter_child_nodes(node):
                if child._fields or isinstance(child, ast.stmt):  # operators and contexts are shared
                    found[child] = node
                    pending.append(child)
        return found

    @functools.cached_property
    def named(self) -> dict[str, list[ast.AST]]:
        """The nodes that spell each identifier, the outermost first."""
        found: dict[str, list[ast.AST]] = {}
        for node in self.parents:
            if name := name_of(node):
                found.setdefault(name, []).append(node)
        return found

    def ancestors(self, node: ast.AST) -> Iterator[ast.AST]:
        """Innermost first."""
        while node in self.parents:
            node = self.parents[node]
            yield node

    def enclosing(self, node: ast.AST, *kinds: type[N]) -> N | None:
        return next((each for each in self.ancestors(node) if isinstance(each, kinds)), None)

    def function_of(self, node: ast.AST) -> Function | None:
        return next((each for each in self.ancestors(node) if isinstance(each, Function)), None)

    def line(self, node: ast.AST) -> int:
        """The line by which rankings know the statement that holds the node."""
        holders = itertools.chain([node], self.ancestors(node))
        return next((each.lineno for each in holders if isinstance(each, ast.stmt | ast.ExceptHandler)), 1)

    def block(self, statement: ast.stmt) -> list[ast.stmt]:
        """The statement and its siblings."""
        fields = (value for _, value in ast.iter_fields(self.parents[statement]))
        return next(value for value in fields if isinstance(value, list) and statement in value)

    def offset(self, line: int, column: int) -> int:
        """The tree's columns count UTF-8 bytes."""
        text = self.lines[line - 1]
        return self._starts[line - 1] + (column if text.isascii() else len(text.encode()[:column].decode()))

    def span(self, node: ast.AST) -> Span:
        at, offset = vars(node), self.offset
        return offset(at["lineno"], at["col_offset"]), offset(at["end_lineno"], at["end_col_offset"])

    def whole(self, node: ast.AST) -> Span:
        """With its decorators."""
        start, end = self.span(node)
        if isinstance(node, ast.stmt) and first_line(node) < node.lineno:
            start = self._starts[first_line(node) - 1] + len(self.indentation(node))
        return start, end

    def source(self, node: ast.AST) -> str:
        """The node's text, in the form in which code is passed in."""
        return self.excerpt(self.whole(node), node)

    def excerpt(self, span: Span, head: ast.AST, splices: Iterable[Splice] = ()) -> str:
        """Text that starts on the line of `head`, as code is passed in, with the splices in it made."""
        (start, end), pieces = span, []
        for splice in sorted(splices):
            if start <= splice.start and splice.end <= end:
                pieces += [self.text[start : splice.start], splice.text]
                start = splice.end
        lines = split_lines("".join([*pieces, self.text[start:end]]))
        first, *rest = (line.rstrip("\r\n") for line in lines or [""])
        margin = self.indentation(head)
        return "\n".join([first, *(line.removeprefix(margin) for line in rest)])

    def indentation(self, node: ast.AST) -> str:
        """That of the line on which the node starts."""
        line: str = self.lines[vars(node)["lineno"] - 1]
        return line[: len(line) - len(line.lstrip(" \t"))]

    @functools.cached_property
    def by_line(self) -> dict[int, Statement]:
        """The statements and `except` clauses, by the line that rankings know them by."""
        return {each.lineno: each for each in reversed([*trees.statements(self.tree)])}

    def is_elif(self, node: ast.AST) -> bool:
        return isinstance(node, ast.If) and self.text.startswith("elif", self.span(node)[0])

    def replace(self, node: ast.AST, code: str) -> Splice:
        """It adds no brackets; `precedence.put` does."""
        return self.splice(*self.whole(node), self._laid_out(code, self.indentation(node)), node)

    def splice(self, start: int, end: int, text: str, near: ast.AST) -> Splice:
        return Splice(self.file, start, end, text, self.line(near))

    def insert_before(self, statement: ast.stmt, code: str) -> Splice:
        """Above the statement and the comments that head it. End the code with LFs for blank lines."""
        margin, line = self.indentation(statement), first_line(statement)
        if line == statement.lineno and not self.starts_line(statement):
            start = self.span(statement)[0]
            return self.splice(start, start, f"{code}; ", statement)
        while line > 1 and margin and self.lines[line - 2].startswith(f"{margin}#"):
            line -= 1
        start = self._starts[line - 1]
        return self.splice(start, start, margin + self._laid_out(f"{code}\n", margin), statement)

    def insert_after(self, statement: ast.stmt, code: str) -> Splice:
        """Below the statement and any comment on its line. Start the code with LFs for blank lines."""
        if not self.starts_line(statement):
            end = self.span(statement)[1]
            return self.splice(end, end, f"; {code}", statement)
        last = statement.end_lineno or statement.lineno
        end = self._starts[last - 1] + len(self.lines[last - 1].rstrip("\r\n"))
        return self.splice(end, end, self._laid_out(f"\n{code}", self.indentation(statement)), statement)

    def add_branch(self, branch: ast.If, code: str) -> Splice:
        """Make the code, which is an `if`, the next branch after this one."""
        text = self._laid_out(f"\nel{code}", self.indentation(branch))
        return self.insert_after(branch.body[-1], "")._replace(text=text)

    def remove(self, statement: ast.stmt) -> Splice:
        """Leaves `pass` where a statement is needed."""
        block, last = self.block(statement), statement.end_lineno or statement.lineno
        shared = any(other is not statement and other.lineno == last for other in block)
        if shared or not self.starts_line(statement):
            return self.replace(statement, "pass")
        filler = f"{self.indentation(statement)}pass{self.newline}" if len(block) == 1 else ""
        return self.splice(self._starts[first_line(statement) - 1], self._starts[last], filler, statement)

    def items(self, node: Listing) -> list[Span]:
        """Arguments, parameters, elements, `key: value` pairs or imported names, in the order written."""
        limit = self.span(node)[1] - (not isinstance(node, ast.Tuple))
        match node:
            case ast.Call():
                return sorted(self._bracketed(each, limit) for each in [*node.args, *node.keywords])
            case ast.List() | ast.Tuple() | ast.Set():
                return [self._bracketed(each, limit + 1) for each in node.elts]
            case ast.Dict():
                values = [self._bracketed(value, limit) for value in node.values]
                return [
                    (self._bracketed(key, limit)[0] if key else self.text.rindex("**", 0, start), end)
                    for key, (start, end) in zip(node.keys, values, strict=True)
                ]
            case ast.Import() | ast.ImportFrom():
                return [self.span(alias) for alias in node.names]
        spans = []
        for parameter, default in parameters(node):
            start, end = self.span(parameter)
            if stars := {node.args.vararg: "*", node.args.kwarg: "**"}.get(parameter):
                start = self.text.rindex(stars, 0, start)
            spans.append((start, self._bracketed(default, limit)[1] if default else end))
        return spans

    def add(self, node: Listing, code: str, index: int | None = None, after_another: bool = False) -> Splice:
        """Make the code the item at `index` of `items`. By default it goes as late as the syntax lets it."""
        spans = self.items(node)
        if not spans:
            start, end = self.span(node)
            at = self.text.index("(", start) + 1 if isinstance(node, Function) else end - 1
            item = f"{code}," if isinstance(node, ast.Tuple) else ", " * after_another + code
            return self.splice(at, at, item, node)
        if isinstance(node, ast.Call) and spans[0][1] == self.span(node)[1]:  # a bare generator
            start, end = spans[0]
            pair = [self.text[start:end], code]
            return self.splice(start, end, f"({', '.join(pair[::-1] if index == 0 else pair)})", node)
        index = _latest(node, code) if index is None else index
        start, end = spans[max(index - 1, 0)]
        margin = self.text[max(self.text.rfind(each, 0, start) for each in "\r\n") + 1 : start]
        if margin.strip() or (len(spans) > 1 and self._on_one_line(spans[0][1], spans[1][0])):
            separator = ", "
        else:
            separator, code = f",{self.newline}{margin}", self._laid_out(code, margin)
            rest = split_lines(self.text[end:])[0].rstrip("\r\n")
            if index and rest.startswith(",") and rest[1:].lstrip().startswith("#"):  # it stays with its item
                return self.splice(end + len(rest), end + len(rest), f"{separator[1:]}{code},", node)
        if index:
            return self.splice(end, end, separator + code, node)
        return self.splice(start, start, code + separator, node)

    def drop(self, node: Listing, index: int) -> Splice:
        """Take out the item at `index` of `items`, with its comma."""
        spans = self.items(node)
        if isinstance(node, ast.Import | ast.ImportFrom) and len(spans) == 1:
            return self.remove(node)
        start, end = spans[index]
        if index + 1 < len(spans):
            end = spans[index + 1][0]
        elif index:
            start = spans[index - 1][1]
        elif self.text[end : end + 1] == ",":
            end += 1
        if isinstance(node, ast.Tuple) and len(spans) == 2:
            kept = self.text[slice(*spans[1 - index])] + "," * (not self.text.startswith(",", spans[1][1]))
            return self.splice(spans[0][0], spans[1][1], kept, node)
        return self.splice(start, end, "", node)

    def take_out(self, node: ast.AST) -> Splice | None:
        """Drop the argument, element, entry, parameter or imported name that the node is, if it is one."""
        holder = self.parents[node]
        if isinstance(holder, ast.keyword):
            return self.take_out(holder)
        if isinstance(holder, ast.arguments):
            holder = self.parents[holder]
        is_value = isinstance(holder, ast.Dict) and node in holder.values
        listed = vars(holder)["values"] if is_value else trees.items(holder)
        if node not in listed or not isinstance(holder, Listing):
            return None
        return self.drop(holder, listed.index(node))

    def _bracketed(self, node: ast.AST, limit: int) -> Span:
        """The node with the redundant brackets around it that close before `limit`."""
        start, end = self.span(node)
        while True:
            before, after = start - 1, end
            while before > 0 and self.text[before].isspace():
                before -= 1
            while after < limit and self.text[after].isspace():
                after += 1
            if after >= limit or self.text[before] + self.text[after : after + 1] != "()":
                return start, end
            start, end = before, after + 1

    def _on_one_line(self, start: int, end: int) -> bool:
        return not {"\r", "\n"} & set(self.text[start:end])

    def starts_line(self, statement: ast.stmt) -> bool:
        return statement.col_offset == len(self.indentation(statement))

    def _laid_out(self, code: str, margin: str) -> str:
        first, *rest = code.split("\n")
        return self.newline.join([first, *(line and margin + line for line in rest)])


@functools.lru_cache(maxsize=syntax.TEXTS_KEPT)
def editor(file: str, text: str) -> Editor:
    """The shared editor of a text. Raises SyntaxError."""
    return Editor(file, text)


def applied(text: str, splices: Iterable[Splice]) -> str:
    for each in sorted(splices, key=lambda each: each[1:3], reverse=True):
        text = text[: each.start] + each.text + text[each.end :]
    return text


def difference(old: str, new: str, whole_lines: bool = False) -> tuple[int, int, str]:
    """The least span of the old text that differs, and what the new one has there."""
    head = len(os.path.commonprefix([old, new]))
    head = old.rfind("\n", 0, head) + 1 if whole_lines else head
    tail = len(os.path.commonprefix([old[head:][::-1], new[head:][::-1]]))
    tail = len(old[len(old) - tail :].partition("\n")[2]) if whole_lines else tail
    return head, len(old) - tail, new[head : len(new) - tail]


def _latest(node: Listing, code: str) -> int:
    count = len(trees.items(node))
    if not isinstance(node, ast.Call):
        return count - bool(isinstance(node, Function) and node.args.kwarg)
    call = syntax.parse_expression(f"f({code})")
    if isinstance(call, ast.Call) and call.args:
        return len(node.args)
    return count - any(not each.arg for each in node.keywords[-1:])
