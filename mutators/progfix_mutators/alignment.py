"""Match the statements and variables of a program with those of a reference."""

from __future__ import annotations

import ast
import collections
import copy
import difflib
import functools
import itertools
import re
import warnings
from collections.abc import Iterator
from typing import Any

from progfix_mutators.document import LINE

MATCHES, LEAST_LIKENESS = 3, 0.3  # for each of the user's statements
LONGEST = 120  # characters of one borrowed part
STATEMENTS_COMPARED, RENAMINGS = 400, 6
DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef, ast.Import, ast.ImportFrom)
HEADERS: dict[type, tuple[str, ...]] = {ast.If: ("test",), ast.While: ("test",), ast.For: ("target", "iter")}

Span = tuple[int, int]


class Text:
    """A program's statements, and the offsets of their nodes."""

    def __init__(self, text: str) -> None:
        with warnings.catch_warnings(action="ignore"):
            self.text, self.tree = text, ast.parse(text)
        self._lines = LINE.findall(text)
        self._starts = [0, *itertools.accumulate(map(len, self._lines))]
        nodes = list(ast.walk(self.tree))
        found = [node for node in nodes if isinstance(node, ast.stmt) and _header(node)]
        self.statements = sorted(found, key=self.span)[:STATEMENTS_COMPARED]
        self.functions = [node for node in nodes if isinstance(node, ast.FunctionDef)]
        self.variables = {
            node.id for node in nodes if isinstance(node, ast.Name) and type(node.ctx) is ast.Store
        }
        self.variables |= {node.arg for node in nodes if isinstance(node, ast.arg)}
        self.variables |= {node.name for node in self.functions}
        bodies = [
            body
            for node in nodes
            for name in ("body", "orelse")
            if type(body := getattr(node, name, 0)) is list
        ]
        self.before = {b: a for body in bodies for a, b in itertools.pairwise(body)}
        self.after = {a: b for b, a in self.before.items()}

    def span(self, node: Any) -> Span:
        return self._offset(node.lineno, node.col_offset), self._offset(node.end_lineno, node.end_col_offset)

    def _offset(self, line: int, column: int) -> int:
        return self._starts[line - 1] + len(self._lines[line - 1].encode()[:column].decode())

    def written(self, node: ast.AST, names: dict[str, str]) -> str:
        """A node's text on one line, with variables renamed, and in its own style where that can be kept."""
        start, end = self.span(node)
        text = self.text[start:end]
        if "\n" in text or any(isinstance(each, ast.JoinedStr | ast.arg) for each in ast.walk(node)):
            return _unparsed(node, names)
        renamed = [each for each in ast.walk(node) if isinstance(each, ast.Name) and each.id in names]
        for name in sorted(renamed, key=self.span, reverse=True):
            low, high = self.span(name)
            text = text[: low - start] + names[name.id] + text[high - start :]
        return text


@functools.lru_cache(maxsize=8)
def aligned(own: str, reference: str) -> Alignment | None:
    """None if this interpreter cannot read one of them. The other mutators do not need it to."""
    try:
        return Alignment(Text(own), _reference(reference))
    except (SyntaxError, RecursionError):
        return None


_reference = functools.lru_cache(maxsize=1)(Text)


class Alignment:
    def __init__(self, ours: Text, theirs: Text) -> None:
        self._ours, self._theirs = ours, theirs
        self._names = _variable_map(ours, theirs)
        self._at = {ours.span(node)[0]: node for node in ours.statements}
        self._our_words = {node: _words(node, {}) for node in ours.statements}
        self._their_words = {node: _words(node, self._names) for node in theirs.statements}
        # What the two have in common, in the same order, is taken to be right.
        ours_listed, theirs_listed = list(self._our_words.values()), list(self._their_words.values())
        matcher = difflib.SequenceMatcher(None, ours_listed, theirs_listed, autojunk=False)
        self._twins: dict[ast.stmt, ast.stmt] = {}
        self._opposite: dict[ast.stmt, list[ast.stmt]] = {}
        for tag, low, high, their_low, their_high in matcher.get_opcodes():
            own, other = ours.statements[low:high], theirs.statements[their_low:their_high]
            if tag == "equal":
                self._twins |= zip(own, other, strict=True)
            else:
                self._opposite |= dict.fromkeys(own, other)
        self._shared = set(self._twins.values())

    def _matches(self, node: ast.stmt) -> list[tuple[float, ast.stmt]]:
        """The reference's likeliest counterparts of a statement, each with how unlike it is."""
        if node in self._twins:
            return [(0.0, self._twins[node])]
        found, opposite = [], self._opposite.get(node, [])
        for other, words in self._their_words.items():
            if (type(node) in HEADERS) == (type(other) in HEADERS):
                likeness = difflib.SequenceMatcher(None, self._our_words[node], words).ratio()
                likeness += 0.4 / len(opposite) if other in opposite else -0.3 * (other in self._shared)
                found.append((max(1 - likeness, 0.0), other))
        return [each for each in sorted(found, key=lambda x: x[0])[:MATCHES] if each[0] <= 1 - LEAST_LIKENESS]

    def changes(self, offset: int) -> Iterator[tuple[list[tuple[Span, str]], str, float]]:
        """Ways to make the statement there read as the reference does: new parts, or else a new whole."""
        node = self._at.get(offset)
        for unlikeness, other in self._matches(node) if node and node not in self._twins else ():
            assert node is not None
            for names, extra in self._renamings(_header(other)):
                same_kind = type(node) is type(other) or {type(node), type(other)} == {ast.If, ast.While}
                pairs = _differences(_header(node), _header(other), names) if same_kind else None
                parts = [(self._ours.span(a), self._theirs.written(b, names)) for a, b in pairs or ()]
                whole = (
                    self._theirs.written(other, names) if pairs is None and type(other) not in HEADERS else ""
                )
                if len(whole) + sum(len(text) for _, text in parts) <= LONGEST:
                    yield parts, whole, unlikeness + extra

    def missing(self, offset: int) -> Iterator[tuple[bool, str, float]]:
        """Statements that only the reference has, after or before the counterpart of the one there."""
        for unlikeness, other in self._matches(self._at[offset]) if offset in self._at else ():
            for after, neighbours in ((False, self._theirs.before), (True, self._theirs.after)):
                new = neighbours.get(other)
                if new in self._their_words and new not in self._shared:
                    text = _unparsed(new, self._names)
                    if len(text) <= LONGEST:
                        yield (
                            after,
                            re.sub(r"(?m)^( {4})+", lambda m: "\t" * (len(m[0]) // 4), text),
                            unlikeness,
                        )

    def _renamings(self, nodes: list[ast.AST]) -> Iterator[tuple[dict[str, str], float]]:
        """The map of variables, completed in a few ways if these nodes read one that it lacks."""
        mentions = [each for node in nodes for each in ast.walk(node)]
        bound = {
            x.id
            for c in mentions
            if isinstance(c, ast.comprehension)
            for x in ast.walk(c.target)
            if isinstance(x, ast.Name)
        }
        bound |= {each.arg for each in mentions if isinstance(each, ast.arg)}
        read = {each.id for each in mentions if isinstance(each, ast.Name)} & self._theirs.variables
        unknown = sorted(read - bound - self._names.keys())
        if not unknown:
            yield self._names, 0.0
            return
        spare = sorted(self._ours.variables - set(self._names.values()))
        for chosen in itertools.islice(itertools.permutations(spare, len(unknown)), RENAMINGS):
            yield self._names | dict(zip(unknown, chosen, strict=True)), 0.2


def _header(node: ast.stmt) -> list[ast.AST]:
    """What stands on a statement's own line; nothing if that is not to be borrowed."""
    if type(node) in HEADERS:
        return [getattr(node, field) for field in HEADERS[type(node)]]
    inert = isinstance(node, DEFINITIONS) or (
        isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
    )
    return [] if inert or hasattr(node, "body") or hasattr(node, "cases") else [node]


def _nodes(node: ast.AST) -> Iterator[ast.AST]:
    yield node
    for child in ast.iter_child_nodes(node):
        if not isinstance(child, ast.expr_context):
            yield from _nodes(child)


def _word(node: ast.AST, names: dict[str, str]) -> str:
    if isinstance(node, ast.Name | ast.arg):
        name = node.id if isinstance(node, ast.Name) else node.arg
        return names.get(name, name)
    if isinstance(node, ast.Constant):
        return repr(node.value)
    return f"<{type(node).__name__}>{getattr(node, 'attr', '')}{getattr(node, 'arg', '')}"


def _words(node: ast.stmt, names: dict[str, str]) -> tuple[str, ...]:
    return type(node).__name__, *(_word(each, names) for part in _header(node) for each in _nodes(part))


def _differences(ours: list[Any], theirs: list[Any], names: dict[str, str]) -> list[tuple[Any, Any]] | None:
    """The smallest expressions to exchange so that the nodes agree; None if no exchange will do."""
    if len(ours) != len(theirs):
        return None
    found = []
    for one, other in zip(ours, theirs, strict=True):
        if isinstance(one, ast.expr_context):
            continue
        inner = None
        if _word(one, {}) == _word(other, names) and _layout(one) == _layout(other):
            inner = _differences([*ast.iter_child_nodes(one)], [*ast.iter_child_nodes(other)], names)
        whole = all(
            isinstance(x, ast.expr) and not isinstance(x, ast.Slice | ast.Starred) for x in (one, other)
        )
        if inner is None or (inner and isinstance(one, ast.JoinedStr)):
            if not whole:
                return None
            inner = [(one, other)]
        found += inner
    return found


def _layout(node: ast.AST) -> list[Any]:
    """Which parts a node has, so that `x[1:]` and `x[:1]` differ."""
    return [len(value) if type(value) is list else value is None for _, value in ast.iter_fields(node)]


def _variable_map(ours: Text, theirs: Text) -> dict[str, str]:
    """From the reference's variables to the user's, by where they stand in statements of one shape."""
    votes = collections.Counter[tuple[str, str]]()
    by_name = {function.name: function for function in ours.functions}
    taken = {function.name for function in theirs.functions}
    spare = iter([function for function in ours.functions if function.name not in taken])
    for function in theirs.functions:
        if own := by_name.get(function.name) or next(spare, None):
            votes[function.name, own.name] += 3
            for a, b in zip(function.args.args, own.args.args, strict=False):
                votes[a.arg, b.arg] += 3
    shapes = [
        [_words(node, dict.fromkeys(text.variables, "")) for node in text.statements]
        for text in (theirs, ours)
    ]
    for tag, low, high, own_low, own_high in difflib.SequenceMatcher(
        None, shapes[0], shapes[1], autojunk=False
    ).get_opcodes():
        if tag == "equal" or high - low == own_high - own_low:
            for at, own_at in zip(range(low, high), range(own_low, own_high), strict=True):
                one, other = _words(theirs.statements[at], {}), _words(ours.statements[own_at], {})
                matcher = difflib.SequenceMatcher(None, shapes[0][at], shapes[1][own_at])
                for start, own_start, size in matcher.get_matching_blocks():
                    votes.update(
                        zip(one[start : start + size], other[own_start : own_start + size], strict=True)
                    )
    votes.update({(name, name): 1 for name in sorted(ours.variables & theirs.variables)})
    names: dict[str, str] = {}
    for (their, our), _ in sorted(votes.items(), key=lambda vote: (-vote[1], vote[0][0] != vote[0][1])):
        if (
            their in theirs.variables
            and our in ours.variables
            and their not in names
            and our not in names.values()
        ):
            names[their] = our
    return names


def _unparsed(node: ast.AST, names: dict[str, str]) -> str:
    node = copy.deepcopy(node)
    for each in ast.walk(node):
        if isinstance(each, ast.Name):
            each.id = names.get(each.id, each.id)
        elif isinstance(each, ast.arg):
            each.arg = names.get(each.arg, each.arg)
    return ast.unparse(node)
