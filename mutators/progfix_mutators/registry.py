"""The table of mutators, which a decorator fills."""

from __future__ import annotations

import functools
import importlib
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypeVar, cast

from progfix_mutators.edit import Facts, Proposal
from progfix_mutators.site import Site

if TYPE_CHECKING:
    from importlib.metadata import EntryPoints

ENTRY_POINT_GROUP = "progfix.mutators"
FAMILIES = "progfix_mutators.families"
# Tiers are generated only when the search reaches them; each has the cost at which it starts.
TIER_COSTS = (0.0, 4.8, 7.5)

Function = Callable[[Site, Any], Iterable[Proposal]]
F = TypeVar("F", bound=Function)


@dataclass(frozen=True)
class Example:
    """From `before`, the mutator must offer `after`. With no `after`, it must offer nothing."""

    before: str
    after: str | None
    facts: Facts | None = None


@dataclass(frozen=True)
class Mutator:
    function: Function
    on: type | tuple[type, ...]
    tier: int
    examples: Sequence[Example]
    name: str
    family: str
    why: str
    built_in: bool


_mutators: list[Mutator] = []
add = _mutators.append
failures: dict[str, str] = {}  # plug-ins that would not load or run, each with the cause


def mutator(on: type | tuple[type, ...], *examples: Example, tier: int = 0) -> Callable[[F], F]:
    """Register a generator of proposals for libcst nodes of these types.

    Its module names its family. The first line of its docstring tells the user what the slip was.
    """

    def register(function: F) -> F:
        if not examples or not function.__doc__ or tier not in range(len(TIER_COSTS)):
            raise TypeError(
                f"the mutator {function.__name__} needs an example, a docstring and a tier of 0 to 2"
            )
        why = function.__doc__.splitlines()[0].rstrip(".")
        package, _, family = function.__module__.rpartition(".")
        why, built_in = why[0].lower() + why[1:], package == FAMILIES
        add(Mutator(function, on, tier, examples, function.__name__, family, why, built_in))
        return function

    return register


@functools.cache
def installed_entry_points() -> EntryPoints:
    """The scan is slow, so every kind of plug-in shares it."""
    from importlib.metadata import entry_points

    return cast("EntryPoints", entry_points())  # Python 3.11 gives another class with the same `select`


@functools.cache
def mutators() -> list[Mutator]:
    """Those of the modules in `families`, and those that other packages add, in a fixed order."""
    import pkgutil

    for module in pkgutil.iter_modules(importlib.import_module(FAMILIES).__path__, f"{FAMILIES}."):
        importlib.import_module(module.name)
    for entry in installed_entry_points().select(group=ENTRY_POINT_GROUP):
        loaded = len(_mutators)
        try:
            entry.load()
        except (Exception, SystemExit) as error:
            del _mutators[loaded:]
            failures[entry.value] = f"it does not load ({type(error).__name__}: {error})"
    return sorted(_mutators, key=lambda each: (each.family, each.name))


@functools.cache
def mutators_for(node_type: type, tier: int) -> list[Mutator]:
    return [each for each in mutators() if each.tier == tier and issubclass(node_type, each.on)]
