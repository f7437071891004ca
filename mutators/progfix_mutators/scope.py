"""Which names a place in the program can see."""

from __future__ import annotations

import ast
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from progfix_mutators.site import Site


@dataclass(eq=False)
class Scope:
    """A module, a class, a function, a lambda or a comprehension."""

    owner: Site | None
    outer: Scope | None
    is_class: bool = False
    bound: dict[str, int] = field(default_factory=dict)  # variable: the offset from which it has a value
    parameters: list[str] = field(default_factory=list)
    definitions: set[str] = field(default_factory=set)  # functions, classes and imports
    uses: dict[str, list[Site]] = field(default_factory=dict)  # every mention of its own names

    def chain(self) -> list[Scope]:
        """This scope and those that it can see, innermost first."""
        found, scope = [self], self.outer
        while scope:
            if not scope.is_class:
                found.append(scope)
            scope = scope.outer
        return found

    def home_of(self, name: str) -> Scope:
        """The scope that defines a name; the module if none does."""
        chain = self.chain()
        return next((each for each in chain if name in each.bound or name in each.definitions), chain[-1])


@dataclass(frozen=True)
class Signature:
    parameters: tuple[str, ...]  # less self or cls
    required: int
    line: int


class Outline:
    """What a whole file defines, also in the parts that libcst is not asked to parse."""

    def __init__(self, tree: ast.Module) -> None:
        self.functions: dict[str, Signature] = {}  # callable by their bare name somewhere
        self.methods: dict[str, Signature] = {}
        self.classes: set[str] = set()
        self.imports: set[str] = set()
        self.variables: set[str] = set()
        self.top_functions: set[str] = set()
        self.star_import = False
        self.preamble = _preamble(tree)  # the number of lines that must stay above an added import
        self._read(tree, "module")

    def _read(self, parent: ast.AST, place: str) -> None:
        for node in ast.iter_child_nodes(parent):
            if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
                names = [each.arg for each in (*node.args.posonlyargs, *node.args.args)]
                names = names[names[:1] in (["self"], ["cls"]) :]
                required = len(names) - len(node.args.defaults)
                signature = Signature(
                    (*names, *(each.arg for each in node.args.kwonlyargs)), required, node.lineno
                )
                (self.methods if place == "class" else self.functions)[node.name] = signature
                self.top_functions |= {node.name} if place == "module" else set()
                self._read(node, "function")
            elif isinstance(node, ast.ClassDef):
                self.classes.add(node.name)
                self._read(node, "class")
            elif place == "module" and isinstance(node, ast.Import | ast.ImportFrom):
                self.imports |= {(each.asname or each.name).partition(".")[0] for each in node.names}
                self.star_import |= "*" in self.imports
            elif place == "module" and isinstance(node, ast.Assign | ast.AnnAssign):
                targets = node.targets if isinstance(node, ast.Assign) else [node.target]
                self.variables |= {each.id for each in targets if isinstance(each, ast.Name)}
            elif not isinstance(node, ast.expr):
                self._read(node, place)

    def defines(self, name: str) -> bool:
        return any(
            name in names for names in (self.top_functions, self.classes, self.imports, self.variables)
        )


def _preamble(tree: ast.Module) -> int:
    for index, node in enumerate(tree.body):
        docstring = index == 0 and ast.get_docstring(tree) is not None
        if not docstring and not (isinstance(node, ast.ImportFrom) and node.module == "__future__"):
            return min([node.lineno, *(each.lineno for each in getattr(node, "decorator_list", ()))]) - 1
    return 0
