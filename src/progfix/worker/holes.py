"""Run once for all the fillings of a slot that agree there, for case files and for pytest alike.

One filling leads a run. At each visit to the slot the others are evaluated beside it, and any that gives
another value is split off. Those still with the leader at the end share its outcome. A filling is evaluated
only as far as it has no side effects.
"""

from __future__ import annotations

import builtins
import collections
import functools
import re
import sys
from collections.abc import Mapping
from types import CodeType, FrameType, ModuleType
from typing import Any, NamedTuple

from . import syntax, values, wire

HELPER = "__progfix__"  # lives in builtins, where globals() and locals() do not show it
PURE_FUNCTIONS = frozenset(
    "abs all any bin bool chr divmod float hex int isinstance len list max min ord range round "
    "set sorted str sum tuple".split()
)
PURE_METHODS = frozenset(
    "capitalize copy count endswith find get index isalnum isalpha isdigit islower isspace "
    "istitle isupper join keys lower lstrip replace rfind rstrip split startswith strip swapcase "
    "title upper values items".split()
)
INERT = frozenset({int, float, bool, str, type(None), list, tuple, dict, set, frozenset, range})
INERT |= {collections.deque, collections.Counter}
BY_VALUE = frozenset({int, bool, str, type(None)})
FOLLOWED_VISITS = 24  # past this, following costs as much as a run of one's own
FILLINGS_KEPT = 200_000
FRAME_NAMES = frozenset({"super", "locals", "vars", "eval", "exec"})
# A filling is read by its words, at a fraction of the cost of a tree. Those in its strings only add caution.
NESTED = re.compile(r"\blambda\b|\bfor\b.*\bin\b", re.DOTALL)
OBSCURE = re.compile(r"\*\*|<<|\.[\s\\#]")  # operators that may hang, and a dot apart from its attribute
NAME, ATTRIBUTE = re.compile(r"(?<![.\w])\w+"), re.compile(r"\.(\w+)")
CHAIN, CALLED = re.compile(r"(?<![.\w])\w+(?:\.\w+)*"), re.compile(r"(\.?)(\w+)\s*\(")
HEAP_TYPE, IMMUTABLE_TYPE = 1 << 9, 1 << 8  # flags; a class that is written in Python has only the first


class Slot(NamedTuple):
    """See `progfix_mutators.Slot`."""

    start: int
    end: int
    before: str
    after: str
    truth: bool


class Filling(NamedTuple):
    code: CodeType
    names: frozenset[str]
    nested: bool  # it has a scope of its own
    pure: bool  # on values of built-in types
    chains: frozenset[tuple[str, ...]] | None  # its dotted names, if it calls only what is pure
    called: frozenset[str]  # of its names


@functools.lru_cache(maxsize=FILLINGS_KEPT)
def filling(text: str) -> Filling | None:
    """None for an expression that cannot be evaluated apart from its site."""
    try:
        code = syntax.compiled(f"({text})", "<filling>", "eval")
    except syntax.Uncompilable:
        return None
    words = syntax.names_in(code)
    names = frozenset(words.intersection(NAME.findall(text)))
    attributes = words.intersection(ATTRIBUTE.findall(text))
    respelt = names | attributes != words or any(word.startswith("__") for word in words)  # by the compiler
    if respelt or ":=" in text or names & FRAME_NAMES:
        return None
    nested = bool(NESTED.search(text))
    plain = not (nested or OBSCURE.search(text))
    calls = CALLED.findall(text)
    chains = frozenset(
        tuple(each.split(".")) for each in CHAIN.findall(text) if each.partition(".")[0] in names
    )
    return Filling(
        code,
        names,
        nested,
        pure=plain and attributes <= PURE_METHODS,
        chains=chains if plain and all(name in PURE_METHODS for dot, name in calls if dot) else None,
        called=names.intersection(name for dot, name in calls if not dot),
    )


def hole(names: frozenset[str]) -> str:
    """The branch never taken makes variables of enclosing functions visible at the site."""
    return f"({HELPER}.fill({HELPER}.locals(), {HELPER}.globals()) if 1 else [{', '.join(sorted(names))}])"


class _SideEffect(BaseException):
    """A filling was about to run code that may change something."""


class Hole:
    """The fillings of one slot, by item. None stands for one that cannot be evaluated apart from it."""

    def __init__(
        self,
        fillings: Mapping[int, Filling | None],
        truth: bool,
        cell: memoryview[float],
        hidden: frozenset[str] = frozenset(),
    ) -> None:
        """`hidden` are variables that the slot may be able to see, though `locals()` there cannot."""
        self._fillings, self._truth, self._cell, self._hidden = fillings, truth, cell, hidden
        self.names = frozenset[str]().union(*(each.names for each in fillings.values() if each))

    def party(self, items: list[int]) -> list[list[int]]:
        """Split items into groups that may set out together."""
        together = [item for item in items if (each := self._fillings[item]) and each.chains is not None]
        alone = [[item] for item in items if item not in together]
        return [together, *alone] if together else alone

    def lead(self, group: list[int], agreed: int) -> None:
        """Prepare a run of group[0]. The group is known to agree on its first `agreed` visits."""
        self._leader, self._agreed = group[0], agreed
        self.followers = group[1:]
        self.split_off: list[tuple[list[int], int]] = []
        self._visits = 0

    def watch(self, scope: dict[str, Any], module: dict[str, Any]) -> None:
        """The run is about to evaluate the leader."""
        self._visits += 1
        if self.followers and self._visits > self._agreed:
            self._compare(scope, module)

    def fill(self, scope: dict[str, Any], module: dict[str, Any]) -> Any:
        """The leader's value, for a program with a hole in place of it."""
        self.watch(scope, module)
        leading = self._fillings[self._leader]
        assert leading is not None and not leading.nested  # an inner scope would see only globals
        return eval(leading.code, module, scope)

    def _compare(self, scope: dict[str, Any], module: dict[str, Any]) -> None:
        if self._visits > self._agreed + FOLLOWED_VISITS:
            self.split_off += [([item], 0) for item in self.followers]
            self.followers = []
            return
        unseen = self._hidden.difference(scope)
        risky = {name for name in self.names if name in unseen or not inert(name, scope, module)}
        cell, running = self._cell, self._cell[wire.ITEM]
        groups: dict[Any, list[int]] = {}
        kept: list[Any] = []  # so that no two values have one address
        for item in (self._leader, *self.followers):
            each, key = self._fillings[item], None
            cell[wire.ITEM] = item
            if each and each.pure and risky.isdisjoint(each.names):
                key = self._key(each, scope, module, kept)
            elif each and unseen.isdisjoint(each.names) and _reads_only(each, scope, module):
                key = self._guarded_key(each, scope, module, kept)
            groups.setdefault(item if key is None else key, []).append(item)
        cell[wire.ITEM] = running
        own, *others = groups.values()
        self.followers = own[1:]
        self.split_off += [(group, self._visits) for group in others]

    def _key(self, each: Filling, scope: dict[str, Any], module: dict[str, Any], kept: list[Any]) -> Any:
        """Equal only for values that the program cannot tell apart."""
        try:
            value = eval(each.code, module, scope)
            if self._truth:
                return "true" if value else "false"
        except Exception as error:
            return type(error)
        if type(value) in BY_VALUE:
            return type(value), value
        if type(value) is float:
            return value.hex()
        kept.append(value)
        return object, id(value)

    def _guarded_key(
        self, each: Filling, scope: dict[str, Any], module: dict[str, Any], kept: list[Any]
    ) -> Any:
        """None as soon as the filling would run code of the program's, such as a property."""

        def guard(frame: FrameType, event: str, function: Any) -> None:
            if event == "call" and frame.f_code not in (each.code, Hole._key.__code__):
                raise _SideEffect
            if event == "c_call" and frame.f_code is each.code:
                owner = getattr(function, "__self__", None)
                if owner is not builtins and type(owner) not in INERT:
                    raise _SideEffect

        profiler = sys.getprofile()
        try:
            sys.setprofile(guard)
            return self._key(each, scope, module, kept)
        except _SideEffect:
            return None
        finally:
            sys.setprofile(profiler)


def _reads_only(each: Filling, scope: dict[str, Any], module: dict[str, Any]) -> bool:
    """Whether it names nothing that changes with no Python code run, as an iterator does."""
    if each.chains is None or not all(inert(name, scope, module) for name in each.called):
        return False
    for head, *attributes in each.chains:
        value = scope[head] if head in scope else module.get(head)
        for name in attributes:
            if not _is_passive(value):
                return False
            value = values.attribute(value, name)
        if not _is_passive(value):
            return False
    return True


def _is_passive(value: Any) -> bool:
    cls = type(value)
    if cls in INERT or value is values.UNSET or issubclass(cls, type | ModuleType | bytes):
        return True
    written = all(
        base in (object, tuple) or base.__flags__ & (HEAP_TYPE | IMMUTABLE_TYPE) == HEAP_TYPE
        for base in cls.__mro__
    )
    return written or callable(value)


def inert(name: str, scope: dict[str, Any], module: dict[str, Any]) -> bool:
    for table in (scope, module):
        if name in table:
            return type(table[name]) in INERT
    return name in PURE_FUNCTIONS or not hasattr(builtins, name)
