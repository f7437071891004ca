"""Look things up in the project's files. Only those whose text has the word are parsed."""

from __future__ import annotations

import ast
from collections.abc import Iterable, Iterator, Mapping
from typing import TypeVar

from progfix_mutators.code.editing import Editor, editor
from progfix_mutators.code.imports import absolute, imports
from progfix_mutators.code.trees import Definition, Function, name_of

N = TypeVar("N", bound=ast.AST)


class Project:
    def __init__(self, texts: Mapping[str, str]) -> None:
        self.texts = texts
        # Nodes are known by identity, so a file keeps one editor whatever the shared cache drops.
        self._opened: dict[str, Editor | None] = {}

    def editor(self, file: str) -> Editor | None:
        """None for a file that is not the project's, or that does not parse."""
        if file not in self._opened:
            try:
                self._opened[file] = editor(file, self.texts[file]) if file in self.texts else None
            except (SyntaxError, ValueError):
                self._opened[file] = None
        return self._opened[file]

    def editors(self, word: str) -> Iterator[Editor]:
        for file, text in self.texts.items():
            if word in text and (ed := self.editor(file)):
                yield ed

    def nodes(self, word: str, *kinds: type[N]) -> Iterator[tuple[Editor, N]]:
        """Nodes of these kinds that bear the word as their own name."""
        for ed in self.editors(word) if word else ():
            for node in ed.named.get(word, ()):
                if isinstance(node, kinds) and not isinstance(node, ast.Constant):
                    yield ed, node

    def functions(self, name: str) -> list[tuple[Editor, Function]]:
        return [(ed, node) for ed, node in self.nodes(name, ast.stmt) if isinstance(node, Function)]

    def calls(self, name: str) -> Iterator[tuple[Editor, ast.Call]]:
        for ed, node in self.nodes(name, ast.expr):
            if isinstance(call := ed.parents[node], ast.Call) and call.func is node:
                yield ed, call

    def binds(self, name: str) -> bool:
        """Whether the project defines or assigns anything of that name, be it an attribute."""
        nodes = (node for _, node in self.nodes(name, ast.stmt, ast.expr))
        return any(isinstance(getattr(node, "ctx", ast.Store()), ast.Store) for node in nodes)

    def definitions(self, defined: Iterable[tuple[str, str]]) -> Iterator[tuple[Editor, Definition]]:
        """The def of a function; the class statements of a class or an instance, and of its bases."""
        for file, qualified in defined:
            if ed := self.editor(file):
                *outer, name = (part for part in qualified.split(".") if part != "<locals>")
                for node in ed.named.get(name, ()):
                    if isinstance(node, Definition):
                        if [*filter(None, map(name_of, ed.ancestors(node)))][::-1] == outer:
                            yield ed, node

    def classes(self, defined: Iterable[tuple[str, str]]) -> list[tuple[Editor, ast.ClassDef]]:
        return [(ed, node) for ed, node in self.definitions(defined) if isinstance(node, ast.ClassDef)]

    def dotted(self, ed: Editor, node: ast.AST) -> str:
        """The full name of what a name or a chain of attributes stands for, if it starts with an import."""
        if isinstance(node, ast.Attribute):
            owner = self.dotted(ed, node.value)
            return owner and f"{owner}.{node.attr}"
        held = (each for each in imports(ed) if isinstance(node, ast.Name) and each.local == node.id)
        return next((absolute(each, ed.file, self.texts).target for each in held), "")
