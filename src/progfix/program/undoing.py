"""Whether a patch takes back some of what the user has changed since the base."""

import ast
from collections import Counter
from collections.abc import Iterator, Mapping

from progfix.core.variant import Place
from progfix_mutators.code import syntax, trees
from progfix_mutators.code.revision import Revision, compare
from progfix_mutators.code.trees import shape


def undone(old_texts: Mapping[str, str], texts: Mapping[str, str], patched: Mapping[str, str]) -> list[Place]:
    """The lines of `texts` at which the patch restores old code, deletes new code, or alters a new value."""
    places: set[Place] = set()
    for file, old in old_texts.items():
        if file in texts and texts[file] != patched[file]:
            try:
                head, before, after = (
                    (each, syntax.parse(each)) for each in (old, texts[file], patched[file])
                )
            except (SyntaxError, ValueError):
                continue
            lines = _undone(compare(*head, *before), compare(*head, *after), compare(*before, *after))
            places.update((file, line) for line in lines)
    return sorted(places)


def _undone(change: Revision, total: Revision, patch: Revision) -> Iterator[int]:
    for new, differences in change.edited.items():
        old = change.was[new]
        if old in total.now and (new not in patch.now or patch.now[new] in patch.edited):
            left = total.edited.get(total.now[old], [])
            touched = {part for each in left if each.old for part in trees.parts(each.old)}
            edits = patch.edited.get(patch.now.get(new, new), [])
            overwritten = {each.old for each in edits if isinstance(each.old, ast.Constant)}
            grown = {each.old_holder for each in left if not each.old}
            for each in differences:
                if (isinstance(each.old, ast.Constant) and each.new in overwritten) or (
                    each.old_holder not in touched | grown
                    if not each.old
                    else not touched & {*trees.parts(each.old)}
                ):
                    yield new.lineno
    # A deleted statement that comes back at another depth or in another order is a move, now finished.
    reorders = _moved(total) > _moved(change)
    for hunk in change.hunks:
        for old in (each for each in hunk.old if each in change.removed and each in total.now):
            restored = total.now[old]
            if restored not in total.edited and restored.col_offset == old.col_offset and not reorders:
                yield next((each.lineno for each in (*hunk.new, hunk.below, hunk.above) if each), 1)
    moved = Counter(map(shape, patch.added))
    if len(patch.removed) > len(patch.added):
        yield from (each.lineno for each in patch.removed if each in change.added and not moved[shape(each)])


def _moved(revision: Revision) -> int:
    both = Counter(map(shape, revision.added)) & Counter(map(shape, revision.removed))
    return both.total() + sum(not differences for differences in revision.edited.values())
