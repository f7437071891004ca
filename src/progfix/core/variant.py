"""Edits to the user's files, and the programs that they make."""

from __future__ import annotations

import functools
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

if TYPE_CHECKING:  # workers start before libcst is loaded
    from progfix_mutators import Edit

ANSWERING = ("error", "traps")  # the families of edits that a failure itself points to
UNDO = "undo"  # the family of those that only take back a part of the user's change
Place = tuple[str, int]  # a file, and the first line of a statement


@dataclass(frozen=True, slots=True)
class Candidate:
    """An edit to one file of some variant."""

    file: str
    edit: Edit
    others: tuple[Candidate, ...] = ()  # made with it, each to a further file
    tied: bool = False  # it stays in a patch though no case needs it, as part of one mistake's mend


@dataclass(frozen=True)
class Variant:
    """The user's program after some edits, each made to the text that the one before it left."""

    texts: Mapping[str, str]  # every file that may be edited, by name
    steps: tuple[Candidate, ...] = ()

    @property
    def slips(self) -> list[Edit]:
        """An edit for each mistake. Those that a source made together, for one reason, count as one."""
        steps = enumerate(self.steps)
        return list({x.edit.why if x.tied or not x.edit.rule else at: x.edit for at, x in steps}.values())

    @property
    def answers(self) -> int:
        """How many slips had a failure of their own, which another may have hidden at first."""
        return sum(edit.family in ANSWERING for edit in self.slips)

    @property
    def puts_back(self) -> bool:
        return any(step.edit.family == UNDO for step in self.steps)

    @property
    def key(self) -> tuple[object, ...]:
        """Equal for one patch. If a slip's mend gives the texts of an undoing, it is another and a better."""
        return *self.texts.values(), self.puts_back

    @property
    def places(self) -> set[Place]:
        return {(step.file, step.edit.line) for step in self.steps}

    @property
    def files(self) -> list[str]:
        """Those that are edited."""
        return sorted({step.file for step in self.steps})

    def after(self, candidate: Candidate) -> Variant:
        text = candidate.edit.apply(self.texts[candidate.file])
        step = replace(candidate, others=()) if candidate.others else candidate
        variant = Variant({**self.texts, candidate.file: text}, (*self.steps, step))
        return functools.reduce(Variant.after, candidate.others, variant)
