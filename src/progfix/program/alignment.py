"""Line up two syntax trees, and find the smallest parts in which they differ."""

import ast
import contextlib
import functools
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from progfix.worker.layout import is_docstring
from progfix_mutators.code import syntax

LEAST_LIKENESS = 0.3  # statements less alike are one taken out and another put in
SAME_KIND = 0.35  # added for two loops or two tests, whose bodies may yet be lined up
PAIRS_AT_MOST = 20_000  # of statements in two blocks; longer blocks are replaced whole
IGNORED_FIELDS = frozenset({"ctx", "kind", "type_comment", "annotation", "returns"})


class Difference(NamedTuple):
    """One expression for another, or some statements of a block for others; either side may have none."""

    old: Sequence[ast.AST]
    new: Sequence[ast.AST]
    parents: tuple[ast.AST, ...]  # of the old ones, innermost first
    field: str  # of the innermost
    at: int = 0  # in a block, where the old statements start

    @property
    def line(self) -> int:
        """For an insertion, that of the statement that it goes before, or else after."""
        block = getattr(self.parents[0], self.field, None)
        near = [*self.old, *(block[self.at :][:1] or block[-1:] if isinstance(block, list) else ())]
        return next((vars(node)["lineno"] for node in (*near, *self.parents) if "lineno" in vars(node)), 1)


def differences(old: ast.AST, new: ast.AST, parents: tuple[ast.AST, ...] = ()) -> list[Difference] | None:
    """None if the two differ in themselves, and not only in their parts."""
    if type(old) is not type(new) or (isinstance(old, ast.JoinedStr) and ast.dump(old) != ast.dump(new)):
        return None
    found: list[Difference] = []
    parents = (old, *parents)
    for field in (name for name in old._fields if name not in IGNORED_FIELDS):
        ours: Any = getattr(old, field, None)
        theirs: Any = getattr(new, field, None)
        if isinstance(ours, list) and any(isinstance(each, ast.stmt) for each in (*ours[:1], *theirs[:1])):
            found += _block(ours, theirs, parents, field)
            continue
        ours, theirs = (each if isinstance(each, list) else [each] for each in (ours, theirs))
        if len(ours) != len(theirs):
            return None
        for one, other in zip(ours, theirs, strict=True):
            if not (isinstance(one, ast.AST) and isinstance(other, ast.AST)):
                if one != other or type(one) is not type(other):
                    return None
            elif (inner := differences(one, other, parents)) is not None:
                found += inner
            elif isinstance(one, ast.expr):
                found.append(Difference([one], [other], parents, field))
            else:
                return None
    # Another function with other arguments is another call, as when one is wrapped in the next.
    own = {each.field for each in found if each.parents[0] is old}
    return None if "func" in own and len(found) > 1 else found


def _block(
    old: list[ast.stmt], new: list[ast.stmt], parents: tuple[ast.AST, ...], field: str
) -> Iterator[Difference]:
    at, new = int(bool(old) and is_docstring(old[0])), [each for each in new if not is_docstring(each)]
    their_at = 0
    for ours, theirs in [*_matched(old, new), (len(old), len(new))]:
        yield from (
            Difference([old[index]], [], parents, field, index)
            for index in range(at, ours)
            if their_at == theirs and not is_docstring(old[index])
        )
        if their_at < theirs:
            yield Difference(old[at:ours], new[their_at:theirs], parents, field, min(at, ours))
        if ours < len(old):
            inner = differences(old[ours], new[theirs], parents)
            yield from (
                [Difference([old[ours]], [new[theirs]], parents, field, ours)] if inner is None else inner
            )
        at, their_at = ours + 1, theirs + 1


def _matched(old: Sequence[ast.stmt], new: Sequence[ast.stmt]) -> list[tuple[int, int]]:
    """The pairs, in order, whose likeness adds up to the most."""
    if len(old) * len(new) > PAIRS_AT_MOST:
        return []
    ours, theirs = [*map(features, old)], [*map(features, new)]
    best: list[tuple[float, tuple[tuple[int, int], ...]]] = [(0.0, ())] * (len(new) + 1)
    for i, one in enumerate(old):
        row = best[:1]
        for j, other in enumerate(new):
            score = likeness(ours[i], theirs[j]) + SAME_KIND * (
                type(one) is type(other) and hasattr(one, "body")
            )
            paired = score >= LEAST_LIKENESS and not is_docstring(one)
            taken = (best[j][0] + score, (*best[j][1], (i, j))) if paired else best[j + 1]
            row.append(max(best[j + 1], row[j], taken, key=lambda each: each[0]))
        best = row
    return list(best[-1][1])


def features(root: ast.AST, names: bool = True) -> Counter[object]:
    """What a tree is made of. Without `names`, it is the same whatever the variables are called."""
    found: Counter[object] = Counter()
    for node in ast.walk(root):
        if isinstance(node, ast.Name):
            found[node.id] += names
        elif isinstance(node, ast.Constant | ast.Attribute):
            found[type(node), getattr(node, "attr", None) or ast.unparse(node)] += 1
        elif not isinstance(node, ast.expr_context):
            found[type(node)] += 1
            if not names:
                found.update((type(node), type(child)) for child in ast.iter_child_nodes(node))
                found[getattr(getattr(node, "func", None), "id", None)] += isinstance(node, ast.Call)
    return found


def likeness(one: Counter[object], other: Counter[object]) -> float:
    """From 0, nothing in common, to 1."""
    return 2 * (one & other).total() / (one.total() + other.total() or 1)


def nearest(text: str, others: Sequence[str], count: int) -> list[str]:
    """The programs that are built most like this one, less any that do not parse."""
    own = _outline(text)
    usable = sorted(each for each in set(others) if _outline(each))
    return sorted(usable, key=lambda each: -likeness(own, _outline(each)))[:count]


@functools.lru_cache(maxsize=2 * syntax.TEXTS_KEPT)
def _outline(text: str) -> Counter[object]:
    with contextlib.suppress(SyntaxError, ValueError):
        return features(syntax.parse(text), names=False)
    return Counter()
