"""Work out which function, or which variables of a script, a case speaks to."""

import ast
import builtins
import functools
import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from progfix.core.case import Case
from progfix.core.errors import InputError
from progfix.core.files import SourceFile
from progfix.core.options import Options
from progfix.program.script import is_main_guard, reads_stdin
from progfix_mutators.code.scopes import module_scope
from progfix_mutators.code.trees import Definition, Function, callee, decorators, last_word, methods, walk

PAPER_INPUT = "inputValue"
MODULE_NAMES = {*dir(builtins), "__file__", "__builtins__", "exit", "quit"}


@dataclass(frozen=True)
class Entry:
    name: str  # "f" or "Class.method"
    expression: str
    node: Function
    parameters: tuple[ast.arg, ...]  # the positional ones, less self or cls

    @property
    def named(self) -> tuple[ast.arg, ...]:
        return *self.parameters, *self.node.args.kwonlyargs

    @property
    def required(self) -> int:
        return len(self.parameters) - len(self.node.args.defaults)

    def takes(self, count: int) -> bool:
        return self.required <= count and (count <= len(self.parameters) or bool(self.node.args.vararg))


class Program:
    """What a program offers to its cases."""

    def __init__(self, file: SourceFile, tree: ast.Module, options: Options) -> None:
        self.file, self.tree, self._options = file, tree, options
        self._entries = {entry.name: entry for entry in _entries(tree)}
        self._served = functools.cache(self._find_served)

    def resolve(self, cases: list[Case], path: Path) -> list[Case]:
        resolved = []
        for case in cases:
            try:
                resolved.append(self._resolve(case))
            except InputError as error:
                raise InputError(f"{path}:{case.line}: {error}") from None
        return resolved

    def _resolve(self, case: Case) -> Case:
        name = self._options.function or case.target
        if case.form in ("args", "input") and name not in self._entries and name in self._module_names:
            # A lambda, an alias or an import, whose parameters cannot be seen from here.
            payload: Any = case.payload if case.form == "args" else ([case.payload], {})
            return replace(case, form="args", target=name, payload=payload)
        if case.form == "args":
            return replace(case, target=self.entry(name, sum(map(len, case.payload))).expression)
        if case.form != "input":
            return case
        if not name and self.is_script:
            return replace(case, form="bind", target=self.result, payload=self._bindings(case.payload))
        entry, value = self.entry(name), case.payload
        several = len(entry.parameters) > 1 or entry.node.args.vararg
        names = {each.arg for each in entry.named}
        payload = ([value], {})
        if several and type(value) is list and entry.takes(len(value)):
            payload = (value, {})
        elif several and type(value) is dict and value and value.keys() <= names:
            payload = ([], value)
        elif not entry.takes(1):
            raise InputError(f'"input" must be an array of the {entry.required} arguments of {entry.name}')
        return replace(case, form="args", target=entry.expression, payload=payload)

    def called(self, function: str) -> Entry:
        """The function that a case calls, if it names this one or none."""
        return self.entry(self._options.function or function)

    def entry(self, name: str, arguments: int | None = None) -> Entry:
        """The function with this name or, given none, the one that the others serve."""
        if not name:
            return self._served(arguments)
        if name in self._entries:
            return self._entries[name]
        methods = [entry for entry in self._entries.values() if entry.node.name == name]
        if len(methods) == 1:
            return methods[0]
        problem = "more than one method" if methods else "no function"
        raise InputError(
            f"{self.file.name} has {problem} named {name}; it has {', '.join(self._entries) or 'none'}"
        )

    def _find_served(self, arguments: int | None) -> Entry:
        choices = [entry for entry in self._entries.values() if not entry.node.name.startswith("__")]
        if not choices:
            raise InputError(
                f'{self.file.name} defines no function to call; a script takes "stdin" or "input"'
            )

        def prefer(wanted: Callable[[Entry], object]) -> None:
            choices[:] = [*filter(wanted, choices)] or choices

        prefer(lambda each: not each.node.name.startswith(("_", "test_")))
        if arguments is None:
            prefer(lambda each: each.parameters or each.node.args.vararg)
        else:
            prefer(lambda each: each.takes(arguments) or each.node.args.kwonlyargs)
        callers = [each for each in self._entries.values() if each in choices or each.parameters]
        serving = {
            name
            for each in callers
            if not each.node.name.startswith("test_")
            for name in map(last_word, ast.walk(each.node))
            if name != each.node.name
        }
        prefer(lambda each: each.node.name not in serving)
        # The unused methods of a class that a function relies on are no rivals to that function.
        prefer(lambda each: each.name.partition(".")[0] not in serving - _names([each.node]))
        if len(choices) > 1:
            listed = ", ".join(each.name for each in choices)
            raise InputError(
                f'it is unclear which function to call: {listed}; name one with --function or "function"'
            )
        return choices[0]

    @property
    def has_star_import(self) -> bool:
        return any(isinstance(node, ast.alias) and node.name == "*" for node in ast.walk(self.tree))

    @property
    def _module_names(self) -> set[str]:
        return module_scope(self.file.text).bound

    @functools.cached_property
    def takes_stdin(self) -> bool:
        """Whether it is a script on standard input, with no function that a case could call instead."""
        return reads_stdin(self.tree) and not any(each.parameters for each in self._entries.values())

    @functools.cached_property
    def is_script(self) -> bool:
        """Whether "input" sets a variable. A misspelt name in a demonstration does not make it so."""
        if self._options.function:
            return False
        if not self._entries or self._options.result or PAPER_INPUT in self.free_names:
            return True
        return bool(self.free_names) and not is_main_guard(self.tree.body[-1])

    @functools.cached_property
    def free_names(self) -> list[str]:
        """The names that a script reads and nothing defines."""
        scope = module_scope(self.file.text)
        free = scope.unbound - MODULE_NAMES
        if self.has_star_import:
            called = set(map(callee, ast.walk(self.tree)))
            free = free - called - set(dir(math)) or free - called
        at_top = _names(node for node in self.tree.body if not isinstance(node, Definition))
        # An undefined name inside a function is a fault, unless the top level computes with that function.
        computes = not self._entries.keys().isdisjoint(at_top) and isinstance(self.tree.body[-1], ast.Assign)
        chosen = free & (at_top | {PAPER_INPUT}) or (free if computes or self._options.result else set())
        # The paper's name may be set again later.
        return sorted(chosen or {PAPER_INPUT} & scope.read_within & at_top)

    def _bindings(self, value: object) -> dict[str, object]:
        free = self.free_names
        if type(value) is dict and value and not value.keys().isdisjoint(free):
            return value
        if len(free) == 1 or PAPER_INPUT in free:
            return {PAPER_INPUT if len(free) > 1 else free[0]: value}
        if not free:
            raise InputError(
                f'{self.file.name} reads no undefined name for "input" to set; did you mean "stdin"?'
            )
        raise InputError(
            f'{self.file.name} reads {", ".join(free)}; make "input" an object with a key for each'
        )

    @functools.cached_property
    def result(self) -> str:
        """An expression for a script's result."""
        if name := self._options.result:
            if name not in self._module_names:
                raise InputError(f"--result: {self.file.name} never sets {name}")
            return name
        for node in reversed(self.tree.body):
            if isinstance(node, ast.Assign | ast.AugAssign | ast.AnnAssign):
                return ast.unparse(node.targets[0] if isinstance(node, ast.Assign) else node.target)
            assigned = {
                ast.unparse(each.targets[0] if isinstance(each, ast.Assign) else each.target)
                for each in ast.walk(node)
                if isinstance(each, ast.Assign | ast.AugAssign) and not isinstance(node, Function)
            }
            if len(assigned) == 1:
                return assigned.pop()
            if assigned:
                break
        raise InputError(f"it is unclear what {self.file.name} computes; name its variable with --result")


def _names(roots: Iterable[ast.AST]) -> set[str]:
    return {node.id for node in walk(roots) if isinstance(node, ast.Name)}


def _entries(tree: ast.Module) -> Iterator[Entry]:
    for node in tree.body:
        if isinstance(node, Function):
            yield Entry(node.name, node.name, node, (*node.args.posonlyargs, *node.args.args))
        elif isinstance(node, ast.ClassDef):
            for name, method in methods(node).items():
                marks, given = decorators(method), (*method.args.posonlyargs, *method.args.args)
                owner = node.name if marks & {"staticmethod", "classmethod"} else f"{node.name}()"
                if not marks & {"property", "cached_property", "setter"}:
                    parameters = given if "staticmethod" in marks else given[1:]
                    yield Entry(f"{node.name}.{name}", f"{owner}.{name}", method, parameters)
