"""The change, with what the failing cases say of it, and the proposals that finish it."""

from __future__ import annotations

import ast
import functools
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from progfix.core.variant import Place
from progfix_mutators.code import names, trees
from progfix_mutators.code.editing import Editor, Splice, editor
from progfix_mutators.code.project import Project
from progfix_mutators.code.revision import Revision, compare

MOST_FILES = 24  # that are parsed for one purpose; those that failing cases ran come first


class Proposal(NamedTuple):
    splices: tuple[Splice, ...]
    cost: float
    why: str
    name: str = ""  # what it is about; an error that quotes the name speaks for it
    tied: bool = False  # every splice is needed, whether or not a test reaches it
    quoted: bool = False  # an error does quote the name


def propose(
    splices: Iterable[Splice | None], cost: float, why: str, name: str = "", tied: bool = False
) -> Proposal:
    return Proposal(tuple(dict.fromkeys(filter(None, splices))), cost, why, name, tied)


class ChangedFile(NamedTuple):
    new: Editor
    old: Editor
    revision: Revision


class Mention(NamedTuple):
    ed: Editor
    node: ast.AST


@dataclass(frozen=True, eq=False)
class Change:
    texts: Mapping[str, str]
    old_texts: Mapping[str, str]
    ran: frozenset[Place]  # by failing cases; empty if that is not known
    quoted: frozenset[str]  # the identifiers that their errors quote
    errors: frozenset[str]  # the names of the exceptions

    @functools.cached_property
    def project(self) -> Project:
        return Project(self.texts)

    @functools.cached_property
    def files(self) -> list[ChangedFile]:
        """A file that does not parse, now or at the base, is left out."""
        found = []
        for new in self._editors(name for name in self.old_texts if name in self.texts):
            try:
                old = editor(new.file, self.old_texts[new.file])
            except (SyntaxError, ValueError):
                continue
            found.append(ChangedFile(new, old, compare(old.text, old.tree, new.text, new.tree)))
        return found

    @functools.cached_property
    def running(self) -> list[Editor]:
        """The changed files, and those that failing cases ran."""
        return self._editors(name for name in self.texts if name in self._ran_in or name in self.old_texts)

    def revision(self, ed: Editor) -> Revision:
        return next((each.revision for each in self.files if each.new.file == ed.file), _UNCHANGED)

    def is_fresh(self, ed: Editor, node: ast.AST) -> bool:
        return node in self.revision(ed).fresh

    def mentions(self, name: str) -> list[Mention]:
        """Every node of the project that spells the name."""
        if name not in self._mentions:
            holders = self._editors(file for file, text in self.texts.items() if name in text)
            self._mentions[name] = [Mention(ed, node) for ed in holders for node in names.spelt(ed, name)]
        return self._mentions[name]

    def definitions(self, name: str) -> list[Mention]:
        """Where a module, a class or an object is given something of that name, other than by import."""
        return [each for each in self.mentions(name) if names.is_definition(*each)]

    def reached(self, ed: Editor, node: ast.AST) -> bool:
        """Whether a failing case may have run the node. What runs on import is not traced."""
        return self.reached_line(ed, ed.line(node))

    def reached_line(self, ed: Editor, line: int) -> bool:
        return not self.ran or (ed.file, line) in self.ran or names.function_at(ed, line) is None

    def entered(self, ed: Editor, line: int) -> bool:
        """Whether a failing case may have run any of the function that holds the line."""
        function = names.function_at(ed, line)
        if not self.ran or function is None:
            return True
        return any(
            (ed.file, at) in self.ran for at in range(function.lineno + 1, (function.end_lineno or 0) + 1)
        )

    def untouched(self, ed: Editor) -> Iterator[trees.Statement]:
        """The statements that the user did not add and that a failing case may have run."""
        added = set(self.revision(ed).added)
        return (each for each in trees.statements(ed.tree) if each not in added and self.reached(ed, each))

    @functools.cached_property
    def _mentions(self) -> dict[str, list[Mention]]:
        return {}

    @functools.cached_property
    def _ran_in(self) -> set[str]:
        return {file for file, _ in self.ran}

    def _editors(self, files: Iterable[str]) -> list[Editor]:
        def order(file: str) -> tuple[bool, bool, str]:
            return file not in self.old_texts, file not in self._ran_in, file

        return [ed for file in sorted(files, key=order)[:MOST_FILES] if (ed := self.project.editor(file))]


_UNCHANGED = Revision()
