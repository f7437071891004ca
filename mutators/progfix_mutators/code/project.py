"""Look things up in a project's files. Only those whose text has the word are parsed."""

import ast
import itertools
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple, TypeVar

from progfix_mutators.code import names
from progfix_mutators.code.editing import Editor, editor
from progfix_mutators.code.imports import absolute, imported_names, module_name
from progfix_mutators.code.trees import Definition, Function, name_of

N = TypeVar("N", bound=ast.AST)
MOST_FILES = 40  # that are parsed for one word


class Mention(NamedTuple):
    ed: Editor
    node: ast.AST


class Project:
    def __init__(self, texts: Mapping[str, str], first: Iterable[str] = ()) -> None:
        """The files in `first` are searched ahead of the others."""
        self.texts = texts
        self.files = [file for file in dict.fromkeys([*first, *texts]) if file in texts]
        # Nodes are known by identity, so a file keeps one editor whatever the shared cache drops.
        self._opened: dict[str, Editor | None] = {}
        self._mentions: dict[str, list[Mention]] = {}

    def editor(self, file: str) -> Editor | None:
        """None for a file that is not the project's, or that does not parse."""
        if file not in self._opened:
            try:
                self._opened[file] = editor(file, self.texts[file]) if file in self.texts else None
            except (SyntaxError, ValueError, RecursionError):
                self._opened[file] = None
        return self._opened[file]

    def editors(self, word: str) -> list[Editor]:
        holders = (file for file in self.files if word in self.texts[file])
        return [ed for file in itertools.islice(holders, MOST_FILES) if (ed := self.editor(file))]

    def module(self, dotted: str, importer: Editor) -> Editor | None:
        last = dotted.rpartition(".")[2]
        files = (file for file in self.files if last in file)
        found = (file for file in files if module_name(file, self.texts, importer) == dotted)
        return next(map(self.editor, found), None)

    def mentions(self, name: str) -> list[Mention]:
        """Every node that spells the name, be it a string."""
        if name and name not in self._mentions:
            found = ((ed, node) for ed in self.editors(name) for node in names.spelt(ed, name))
            self._mentions[name] = list(itertools.starmap(Mention, found))
        return self._mentions.get(name, [])

    def nodes(self, name: str, *kinds: type[N]) -> list[tuple[Editor, N]]:
        """The mentions of these kinds that are no strings."""
        found = (each for each in self.mentions(name) if not isinstance(each.node, ast.Constant))
        return [(ed, node) for ed, node in found if isinstance(node, kinds)]

    def definitions(self, name: str) -> list[Mention]:
        """Where a module, a class or an object is given something of that name, other than by import."""
        return [each for each in self.mentions(name) if names.is_definition(*each)]

    def functions(self, name: str) -> list[tuple[Editor, Function]]:
        return [(ed, node) for ed, node in self.mentions(name) if isinstance(node, Function)]

    def calls(self, name: str) -> Iterator[tuple[Editor, ast.Call]]:
        for ed, node in self.nodes(name, ast.expr):
            if call := names.call_of(ed, node):
                yield ed, call

    def defined(self, places: Iterable[tuple[str, str]]) -> Iterator[tuple[Editor, Definition]]:
        """The defs and classes that have these files and qualified names."""
        for file, qualified in places:
            *outer, name = (part for part in qualified.split(".") if part != "<locals>")
            if ed := self.editor(file):
                for node in ed.named.get(name, ()):
                    path = [*filter(None, map(name_of, ed.ancestors(node)))]
                    if isinstance(node, Definition) and path[::-1] == outer:
                        yield ed, node

    def lineage(self, ed: Editor, cls: ast.ClassDef) -> list[tuple[Editor, ast.ClassDef]]:
        """A class and those of its bases that are the project's, which are found by name."""
        found = [(ed, cls)]
        for _, each in found:
            bases = (pair for base in each.bases for pair in self.nodes(name_of(base), ast.ClassDef))
            found += [pair for pair in bases if pair not in found]
        return found

    def dotted(self, ed: Editor, node: ast.AST) -> str:
        """The full name of what a name or a chain of attributes stands for, if it starts with an import."""
        if isinstance(node, ast.Attribute):
            owner = self.dotted(ed, node.value)
            return owner and f"{owner}.{node.attr}"
        held = imported_names(ed).get(node.id) if isinstance(node, ast.Name) else None
        return absolute(held, ed.file, self.texts).target if held else ""
