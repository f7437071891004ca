"""What a change renamed or moved, so that its old name now means nothing."""

import ast
import contextlib
import difflib
from collections.abc import Iterator, Mapping

from progfix_mutators.code import names, trees
from progfix_mutators.code.editing import Editor, editor
from progfix_mutators.code.imports import module_name
from progfix_mutators.code.project import Project
from progfix_mutators.code.revision import compare

SAME_FILE = 0.5  # the likeness from which git, too, takes a new file for a deleted one


class Renames:
    def __init__(self, texts: Mapping[str, str], old_texts: Mapping[str, str]) -> None:
        """`old_texts` holds the base's text of each file that is changed, new or deleted."""
        self._project = Project(texts)
        self.names: dict[str, str] = {}  # of functions, classes, attributes and parameters
        self.paths: dict[str, str] = {}  # the dotted names of modules, and of what they define
        self.packages = {module_name(file, texts).partition(".")[0] for file in texts}
        olds, former = dict(_editors(old_texts)), {**texts, **old_texts}
        news = dict(_editors({file: texts[file] for file in old_texts if file in texts}))
        added = [each for file, each in news.items() if not old_texts[file]]
        for file, old in olds.items():
            module = module_name(file, former)
            if new := news.get(file) or (_successor(old, added) if file not in texts else None):
                self.names |= self._renamed(old, new)
                if new.file != file:
                    self.paths[module] = module_name(new.file, texts)
            for name in _defined(old) - (names.inside(new, new.tree).bound if new else set()):
                homes = [each for each in news.values() if name in _defined(each)]
                if len(homes) == 1:
                    self.paths[f"{module}.{name}"] = f"{module_name(homes[0].file, texts)}.{name}"

    def __bool__(self) -> bool:
        return bool(self.names or self.paths)

    def path(self, dotted: str) -> str:
        """What a dotted name has become. One that is not the project's stays."""
        parts = dotted.split(".")
        prefixes = (".".join(parts[:length]) for length in range(len(parts), 0, -1))
        head = next((each for each in prefixes if each in self.paths), "")
        if not head and parts[0] not in self.packages:
            return dotted
        first, *rest = (self.paths.get(head, "") + dotted.removeprefix(head)).split(".")
        return ".".join([first, *(self.names.get(each, each) for each in rest)])

    def _renamed(self, old: Editor, new: Editor) -> dict[str, str]:
        found = {}
        for before, after, *_ in compare(old.text, old.tree, new.text, new.tree).differences:
            if before and after and type(before) is type(after) and _declares(new, after):
                name = trees.name_of(before)
                if name and not any(_declares(*each) for each in self._project.mentions(name)):
                    found[name] = trees.name_of(after)
        return found


def _declares(ed: Editor, node: ast.AST) -> bool:
    return isinstance(node, ast.arg) or names.is_definition(ed, node)


def _editors(texts: Mapping[str, str]) -> Iterator[tuple[str, Editor]]:
    for file, text in texts.items():
        with contextlib.suppress(SyntaxError, ValueError):
            yield file, editor(file, text)


def _defined(ed: Editor) -> set[str]:
    own = (each for each in ed.tree.body if not isinstance(each, ast.Import | ast.ImportFrom))
    return {trees.name_of(target) for each in own for target in trees.targets(each)}


def _successor(old: Editor, added: list[Editor]) -> Editor | None:
    likeness = {each: difflib.SequenceMatcher(None, old.lines, each.lines).ratio() for each in added}
    best = max(likeness, key=likeness.__getitem__, default=None)
    return best if best and old.text.strip() and likeness[best] >= SAME_FILE else None
