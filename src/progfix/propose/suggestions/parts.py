"""A suggestion as separate edits, and the fewest of them that pass."""

import ast
import difflib
import itertools
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace

from progfix.core.variant import Candidate
from progfix.program.mending.tokens import newline_of
from progfix.worker.layout import split_lines
from progfix_mutators import Edit
from progfix_mutators.code import syntax, trees
from progfix_mutators.code.syntax import tree_of

FAMILY = "suggestion"
MOST_PARTS = 24  # more are joined with their neighbours, since each takes a run to judge
PAIRED_WITHIN = 8  # among so few, two that need each other are also dropped together

Parts = tuple[Candidate, ...]


def split(texts: Mapping[str, str], version: Mapping[str, str], why: str) -> Parts:
    """Without the changes to layout, comments and docstrings, which stay as the user wrote them."""
    parts: list[Candidate] = []
    for name, new in version.items():
        old, meant = texts[name], _meaning(new)
        edits = [Edit(*each, 0.0, why, FAMILY) for each in _hunks(old, new)]
        found = grouped(texts, tuple(Candidate(name, each) for each in edits), 4 * MOST_PARTS)
        for part in found:
            rest = tuple(each for each in found if each is not part)
            found = rest if _meaning(applied(old, rest)) == meant else found
        parts += found
    return grouped(texts, tuple(parts), MOST_PARTS)


def _hunks(old: str, new: str) -> Iterator[tuple[int, int, str, int]]:
    """Start, end, new text and line. Where as many rows come as go, each is a hunk."""
    before, after = split_lines(old), split_lines(new)
    ending = newline_of(old)
    after = [row if row.endswith(("\n", "\r")) else row + ending for row in after]
    offsets = [0, *itertools.accumulate(map(len, before))]
    old_keys, new_keys = ([row.rstrip() for row in rows] for rows in (before, after))
    for kind, i, j, m, n in difflib.SequenceMatcher(None, old_keys, new_keys, autojunk=False).get_opcodes():
        while kind == "replace" and n > m and old_keys[j - 1] and not new_keys[n - 1]:
            n -= 1
        if kind == "replace" and j - i == n - m:
            yield from ((offsets[i + k], offsets[i + k + 1], after[m + k], i + k + 1) for k in range(j - i))
        elif kind != "equal":
            lead = ending * (i == len(before) and not old.endswith(("\n", "\r")))
            yield offsets[i], offsets[j], lead + "".join(after[m:n]), min(i + 1, len(before))


def applied(text: str, parts: Parts) -> str:
    for part in reversed(parts):
        text = part.edit.apply(text)
    return text


def grouped(texts: Mapping[str, str], parts: Parts, most: int) -> Parts:
    """Join the nearest neighbours until there are so many, or one for each file."""
    found = list(parts)
    while len(found) > most:
        pairs = enumerate(itertools.pairwise(found))
        gaps = [(other.edit.start - one.edit.end, at) for at, (one, other) in pairs if one.file == other.file]
        if not gaps:
            break
        at = min(gaps)[1]
        name, first, second = found[at].file, found[at].edit, found[at + 1].edit
        text = first.text + texts[name][first.end : second.start] + second.text
        found[at : at + 2] = [Candidate(name, replace(first, end=second.end, text=text))]
    return tuple(found)


def _meaning(text: str) -> list[object]:
    """Equal for texts that run alike."""
    found: list[object] = []
    pending: list[object] = [tree_of(text)]
    for item in pending:
        if isinstance(item, ast.AST):
            found.append(type(item))
            pending += [value for _, value in ast.iter_fields(item)]
        elif isinstance(item, list):
            kept = [each for each in item if not trees.is_docstring(each)]
            found.append(len(kept))
            pending += kept
        else:
            found.append(repr(item))
    return found


def usable(texts: Mapping[str, str], parts: Parts) -> bool:
    """Whether the result parses and keeps every doctest, since those are tests too."""
    for name, own in itertools.groupby(parts, lambda each: each.file):
        new = tree_of(applied(texts[name], tuple(own)))
        if not new or _doctests(syntax.parse(texts[name])) - _doctests(new):
            return False
    return bool(parts)


def _doctests(tree: ast.Module) -> set[str]:
    owners = (each for each in ast.walk(tree) if isinstance(each, ast.Module | trees.Definition))
    return {text for text in map(ast.get_docstring, owners) if text and ">>>" in text}


def subsets(parts: Parts) -> list[Parts]:
    """Each part alone, and all but each; the smaller first."""
    dropped = (2, 1) if len(parts) <= PAIRED_WITHIN else (1,)
    sizes = sorted({1, *(len(parts) - each for each in dropped)} & set(range(1, len(parts))))
    return [each for size in sizes for each in itertools.combinations(parts, size)]


def needed(parts: Parts, passing: Callable[[Sequence[Parts]], list[Parts]]) -> Parts:
    """Of parts that pass together, some from which none can be dropped."""
    while found := passing(subsets(parts)):
        common = tuple(part for part in parts if all(part in each for each in found))
        parts = min(found, key=lambda each: (len(each), sum(len(part.edit.text) for part in each)))
        if len(common) < len(parts) and passing([common]):
            parts = common
    return parts
