"""The user's change: how each file differs from the base, and the words that came and went."""

import ast
import functools
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from progfix.core.limits import MOST_CHANGED_FILES
from progfix_mutators.code import names, trees
from progfix_mutators.code.editing import Editor
from progfix_mutators.code.project import Project
from progfix_mutators.code.revision import Revision, compare
from progfix_mutators.ranker import WORD


class ChangedFile(NamedTuple):
    new: Editor
    old: Editor
    revision: Revision


def words_of(nodes: Iterable[ast.AST]) -> set[str]:
    """The names that the nodes themselves spell, and the words of their literals."""
    texts = (str(each.value) if isinstance(each, ast.Constant) else trees.name_of(each) for each in nodes)
    return {word for text in texts for word in WORD.findall(text)} - trees.RECEIVERS


class Change:
    def __init__(self, project: Project, old_texts: Mapping[str, str]) -> None:
        """A file that does not parse, now or at the base, is left out."""
        base, self.files = Project(old_texts), list[ChangedFile]()
        changed = [file for file in project.files if file in old_texts][:MOST_CHANGED_FILES]
        for new in filter(None, map(project.editor, changed)):
            if old := base.editor(new.file):
                self.files.append(ChangedFile(new, old, compare(old.text, old.tree, new.text, new.tree)))
        self.fresh = {node: None for each in self.files for node in each.revision.fresh}

    @functools.cached_property
    def removed(self) -> list[ast.AST]:
        """The nodes of the old code that are gone."""
        revisions = [each.revision for each in self.files]
        roots: list[ast.AST] = [node for each in revisions for node in each.removed]
        roots += [found.old for each in revisions for found in each.differences if found.old]
        return [part for root in roots for part in trees.parts(root)]

    @functools.cached_property
    def renamed(self) -> list[tuple[str, str]]:
        """Each old name, with one that the user put in its place."""
        differences = (found for each in self.files for found in each.revision.differences)
        pairs = (map(trees.name_of, each[:2]) for each in differences if type(each.old) is type(each.new))
        return list(dict.fromkeys((old, new) for old, new in pairs if old and new and old != new))

    @functools.cached_property
    def words(self) -> dict[str, set[str]]:
        """By their part in the change."""
        written, removed = words_of(self.fresh), words_of(self.removed)
        new = {word for each in self.files for word in self._new_words(each)}
        return {"changed": written, "new": new, "gone": removed - written, "idle": set(self._idle(new))}

    def _new_words(self, file: ChangedFile) -> Iterator[str]:
        """Those that the file lacked; for a variable, its function."""
        ed, old, revision = file
        for node in revision.fresh:
            is_variable = isinstance(node, ast.Name | ast.arg) and not names.is_definition(ed, node)
            function = ed.function_of(node) if is_variable else None
            before = revision.was.get(function) if function else None
            yield from (word for word in words_of([node]) if not names.spelt(old, word, before))

    def _idle(self, new: set[str]) -> Iterator[str]:
        """What the change defines, and nothing in its files reads yet."""
        editors = [each.new for each in self.files]
        for name in new:
            found = [(ed, node) for ed in editors for node in ed.named.get(name, ())]
            if found and all(names.is_definition(*each) for each in found):
                yield name
