"""Which names a place in the program can see."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Generic, TypeVar

Place = TypeVar("Place")


@dataclass(eq=False)
class Scope(Generic[Place]):
    """A module, a class, a function, a lambda or a comprehension."""

    owner: Place | None
    outer: Scope[Place] | None
    is_class: bool = False
    bound: dict[str, int] = field(default_factory=dict)  # variable: the offset from which it has a value
    parameters: dict[str, str] = field(default_factory=dict)  # each with its stars
    definitions: set[str] = field(default_factory=set)  # functions, classes and imports
    declared: set[str] = field(default_factory=set)  # as global or nonlocal
    uses: dict[str, list[Place]] = field(default_factory=dict)  # every mention of its own names

    def __post_init__(self) -> None:
        around = self.outer.chain if self.outer else []
        # This scope and those that it can see, innermost first.
        self.chain: list[Scope[Place]] = [self, *(each for each in around if not each.is_class)]

    def home_of(self, name: str) -> Scope[Place]:
        """The scope that defines a name; the module if none does."""
        for scope in self.chain:
            if name in scope.bound or name in scope.definitions:
                return scope
        return self.chain[-1]
