"""Put new code into the live functions of a collected session, and take it out again."""

import ast
import contextlib
import copy
import gc
from collections import Counter
from collections.abc import Iterator
from types import CodeType, FunctionType

from .. import syntax
from .sources import Sources
from .tracing import Imports, Key

IS_FUNCTION = 0x02  # CO_NEWLOCALS, which modules and class bodies lack
OWN_FIELDS = (
    *("co_code", "co_names", "co_varnames", "co_freevars", "co_cellvars", "co_flags", "co_exceptiontable"),
    *("co_argcount", "co_posonlyargcount", "co_kwonlyargcount"),
)


class Swap:
    """The difference between two compilations of one text, in terms of live functions."""

    def __init__(self) -> None:
        self.changes: list[tuple[FunctionType, CodeType]] = []
        self.possible = True  # false if the edit is in a class body, a signature or the module itself
        self.ran_at_import = False  # a changed function did work at import, which a swap would miss
        self.moved: dict[Key, Key] = {}

    def apply(self, stack: contextlib.ExitStack) -> None:
        """The old code comes back as the stack unwinds."""
        for function, code in self.changes:
            stack.callback(setattr, function, "__code__", function.__code__)
            function.__code__ = code


class Functions:
    """Every function of the source that exists after collection, closures and wrapped ones included."""

    def __init__(self, sources: Sources, imports: Imports) -> None:
        self._imports = imports
        self._live: dict[Key, list[FunctionType]] = {}
        self._ran = imports.ran
        for each in gc.get_objects():
            if type(each) is FunctionType and (name := sources.name(each.__code__.co_filename)):
                code = each.__code__
                self._live.setdefault((name, code.co_firstlineno, code.co_name), []).append(each)

    def compile(self, name: str, text: str | ast.Module) -> CodeType:
        module = self._imports.modules[name][0]
        return syntax.compiled(text, module.co_filename, flags=module.co_flags)

    def plan(self, name: str, old: CodeType, new: CodeType) -> Swap:
        swap = Swap()
        pairs, outer = list(_pairs(old, new)), list(_bodies(old))
        alike = Counter((before.co_firstlineno, before.co_name) for before, _ in pairs)
        for before, after in pairs:
            key = name, before.co_firstlineno, before.co_name
            swap.moved[key] = name, after.co_firstlineno, after.co_name
            changed = _differs(before, after)
            if changed and not before.co_flags & IS_FUNCTION and (before in outer or key in self._ran):
                swap.possible = False
            elif changed and key in self._ran:
                swap.ran_at_import = True
            for function in self._live.get(key, ()):
                if alike[key[1:]] > 1 or function.__code__.co_freevars != after.co_freevars:
                    swap.possible &= not changed
                else:
                    swap.changes.append((function, after))
        return swap

    def after(self, swap: Swap) -> "Functions":
        """The same functions by their new lines, once a whole file is swapped."""
        moved = copy.copy(self)
        moved._live, moved._ran = {}, {swap.moved.get(key, key) for key in self._ran}
        for key, functions in self._live.items():
            moved._live.setdefault(swap.moved.get(key, key), []).extend(functions)
        return moved


def _bodies(code: CodeType) -> Iterator[CodeType]:
    """A module and the classes outside its functions. In a part of a file, a class's line is not its own."""
    yield code
    for constant in code.co_consts:
        if type(constant) is CodeType and not constant.co_flags & IS_FUNCTION:
            yield from _bodies(constant)


def _pairs(old: CodeType, new: CodeType) -> Iterator[tuple[CodeType, CodeType]]:
    yield old, new
    theirs: dict[str, list[CodeType]] = {}
    for constant in new.co_consts:
        if type(constant) is CodeType:
            theirs.setdefault(constant.co_name, []).append(constant)
    for constant in old.co_consts:
        if type(constant) is CodeType and theirs.get(constant.co_name):
            yield from _pairs(constant, theirs[constant.co_name].pop(0))


def _differs(old: CodeType, new: CodeType) -> bool:
    """Whether the code itself differs, lines and nested code aside."""
    if any(getattr(old, field, None) != getattr(new, field, None) for field in OWN_FIELDS):
        return True
    return _constants(old) != _constants(new)


def _constants(code: CodeType) -> list[object]:
    own_line = code.co_firstlineno if "__firstlineno__" in code.co_names else None  # classes, from 3.13
    return [
        None if type(each) is CodeType or (type(each) is int and each == own_line) else (each, _type(each))
        for each in code.co_consts
    ]


def _type(constant: object) -> object:
    """Tells apart constants that compare equal, such as 1, 1.0 and True."""
    return [*map(_type, constant)] if type(constant) is tuple else type(constant)
