"""How one version of a file became the next: statement by statement, and then part by part."""

import ast
import difflib
import functools
import itertools
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, TypeVar

from progfix_mutators.code import trees
from progfix_mutators.code.editing import Listing
from progfix_mutators.code.syntax import split_lines
from progfix_mutators.code.trees import Statement, first_line, shape

N = TypeVar("N", bound=ast.AST)
ALIKE = 0.5  # two nodes with less in common are a deletion and an addition, not an edit
MOST_COMPARED = 2500  # pairs of one hunk; a larger hunk is a rewrite, with no edits to learn from
REVISIONS_KEPT = 64


class Difference(NamedTuple):
    """A part that was replaced; or an item of a call, def or collection that was added or dropped."""

    old: ast.AST | None
    new: ast.AST | None
    old_holder: ast.AST
    new_holder: ast.AST


class Hunk(NamedTuple):
    """A run of statements that differ, and the unchanged ones next to it in the new version."""

    old: list[Statement]
    new: list[Statement]
    above: Statement | None
    below: Statement | None


@dataclass
class Revision:
    hunks: list[Hunk] = field(default_factory=list)
    was: dict[Statement, Statement] = field(default_factory=dict)  # the old form of a new statement
    edited: dict[Statement, list[Difference]] = field(default_factory=dict)  # by the new form
    added: list[Statement] = field(default_factory=list)
    removed: list[Statement] = field(default_factory=list)

    @functools.cached_property
    def differences(self) -> list[Difference]:
        return [each for found in self.edited.values() for each in found]

    @functools.cached_property
    def now(self) -> dict[Statement, Statement]:
        return {old: new for new, old in self.was.items()}

    @functools.cached_property
    def fresh(self) -> dict[ast.AST, None]:
        """Every node that the user wrote, in a fixed order."""
        roots = [*self.added, *(each.new for each in self.differences if each.new)]
        return dict.fromkeys(part for root in roots for part in trees.parts(root))


@functools.lru_cache(maxsize=REVISIONS_KEPT)
def compare(old_text: str, old: ast.Module, new_text: str, new: ast.Module) -> Revision:
    """Comments, docstrings and layout do not count. Every caller gets the same result."""
    keys = _keys(old_text, old) | _keys(new_text, new)
    before, after = list(trees.statements(old)), list(trees.statements(new))
    revision = Revision()
    rows = list(_aligned(before, after, (keys.__getitem__, shape)))
    above: Statement | None = None
    for (olds, news, equal), (_, following, _) in itertools.pairwise([*rows, ([], [], True)]):
        if equal:
            revision.was.update(zip(news, olds, strict=True))
            above = news[-1]
            continue
        revision.hunks.append(Hunk(olds, news, above, following[0] if following else None))
        for one, other in _paired(olds, news):
            if one and other:
                revision.was[other] = one
                revision.edited[other] = list(differences(one, other, one, other))
            elif one:
                revision.removed.append(one)
            elif other:
                revision.added.append(other)
    return revision


def _keys(text: str, tree: ast.Module) -> dict[Statement, Hashable]:
    """Each statement's text and function, which settle most of a file far sooner than shapes would."""
    lines = split_lines(text)
    keys: dict[Statement, Hashable] = {}
    homes: list[trees.Definition] = []
    for node in trees.statements(tree):
        while homes and node.lineno > (homes[-1].end_lineno or 0):
            homes.pop()
        first = first_line(node) if isinstance(node, ast.stmt) else node.lineno
        body = getattr(node, "body", None)
        last = max(node.lineno, first_line(body[0]) - 1) if body else node.end_lineno
        written = "".join(lines[first - 1 : last]).strip()
        keys[node] = (*(home.name for home in homes), type(node).__name__, written)
        if isinstance(node, trees.Definition):
            homes.append(node)
    return keys


def _aligned(
    old: list[N], new: list[N], keys: Sequence[Callable[[N], Hashable]]
) -> Iterator[tuple[list[N], list[N], bool]]:
    """Runs that are equal by the first key; what lies between is aligned by the next."""
    if not keys or not old or not new:
        yield old, new, False
        return
    matcher = difflib.SequenceMatcher(None, [*map(keys[0], old)], [*map(keys[0], new)], autojunk=False)
    for kind, i, j, k, m in matcher.get_opcodes():
        if kind == "equal":
            yield old[i:j], new[k:m], True
        else:
            yield from _aligned(old[i:j], new[k:m], keys[1:])


def _paired(old: list[N], new: list[N]) -> Iterator[tuple[N | None, N | None]]:
    """The most alike first, so that a statement that also moved keeps its partner."""
    pairs = itertools.product(old, new) if len(old) * len(new) <= MOST_COMPARED else ()
    scores = [(_kinship(one, other), one, other) for one, other in pairs]
    least = 0.0 if len(old) == len(new) == 1 and type(old[0]) is type(new[0]) else ALIKE
    partners: dict[N, N] = {}
    for score, one, other in sorted(scores, key=lambda each: -each[0]):
        if score >= least and one not in partners and other not in partners:
            partners |= {one: other, other: one}
    yield from ((one, None) for one in old if one not in partners)
    yield from ((partners.get(other), other) for other in new)


def _kinship(old: ast.AST, new: ast.AST) -> float:
    if isinstance(old, trees.Definition) and isinstance(new, trees.Definition) and old.name == new.name:
        return 1.0
    if type(old) is not type(new) and (hasattr(old, "body") or hasattr(new, "body")):
        return 0.0
    return trees.likeness(old, new)


def differences(old: ast.AST, new: ast.AST, *holders: ast.AST) -> Iterator[Difference]:
    if shape(old) == shape(new):
        return
    whole = Difference(old, new, *holders)
    olds, news = _fixed_parts(old), _fixed_parts(new)
    defines = isinstance(old, trees.Definition) and isinstance(new, trees.Definition)
    renamed = trees.label(old) != trees.label(new)
    if defines:
        yield from [whole] * (renamed or [*map(shape, olds)] != [*map(shape, news)])
    elif type(old) is not type(new) or len(olds) != len(news) or _holds(old, new) or _holds(new, old):
        yield whole
        return
    elif renamed:
        yield whole
    for one, other in zip(olds, news, strict=False) if not defines else ():
        yield from differences(one, other, old, new)
    keys = (shape, lambda item: trees.name_of(item) or item)
    for before, after, equal in _aligned(trees.items(old), trees.items(new), keys):
        level = equal or len(before) == len(after)
        for first, second in zip(before, after, strict=True) if level else _paired(before, after):
            if not first or not second:
                yield Difference(first, second, old, new)
                continue
            yield from differences(first, second, old, new)
            values = _value(old, first), _value(new, second)
            if values[0] and values[1]:
                yield from differences(values[0], values[1], old, new)


def _fixed_parts(node: ast.AST) -> list[ast.AST]:
    """The children that are not items. A def's result annotation changes nothing that runs."""
    if isinstance(node, trees.Function):
        return [*node.decorator_list]
    if isinstance(node, ast.Call):
        return [node.func]
    return [] if isinstance(node, Listing) else trees.children(node)


def _value(holder: ast.AST, item: ast.AST) -> ast.AST | None:
    """A key's value or a parameter's default."""
    entries = zip(holder.keys, holder.values, strict=True) if isinstance(holder, ast.Dict) else ()
    defaults = trees.parameters(holder) if isinstance(holder, trees.Function) else ()
    return next((value for key, value in (*entries, *defaults) if key is item), None)


def _holds(outer: ast.AST, inner: ast.AST) -> bool:
    return isinstance(inner, ast.expr) and any(shape(part) == shape(inner) for part in trees.parts(outer)[1:])
