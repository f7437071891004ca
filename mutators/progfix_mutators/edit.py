"""What a mutator yields, and what it may know of the program's runs."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple


class Slot(NamedTuple):
    """Edits with one slot all put `before + filling + after` in place of start..end.

    The filling is an expression, so the site can be compiled once for all of them.
    """

    start: int
    end: int
    before: str
    after: str
    truth: bool  # only the filling's truth matters


class Proposal(NamedTuple):
    """An edit before the engine has named and priced it. Make one with a method of Site."""

    start: int
    end: int
    text: str
    cost: float = 0.0  # beyond the set cost of its mutator and tags; infinite if it is ruled out
    tag: str = ""  # which of the mutator's kinds of edit it is: names with commas between
    slot: Slot | None = None
    filling: str = ""


UNUSABLE = Proposal(0, 0, "", math.nan)


@dataclass(frozen=True, slots=True)
class Edit:
    """Put `text` in place of the characters start..end."""

    start: int
    end: int
    text: str
    line: int  # the line that is suspected if this edit is the mend
    cost: float  # minus the log of how often this is the mend for such a line, roughly
    why: str  # a phrase for the user, such as "use `<=` in place of `<`"
    family: str = ""
    rule: str = ""  # the mutator's name
    slot: Slot | None = None
    filling: str = ""

    def apply(self, text: str) -> str:
        return text[: self.start] + self.text + text[self.end :]


@dataclass(frozen=True)
class Facts:
    """What running the program showed. Everything is optional."""

    # Line, name or attribute chain, and a type seen there after the line ran, such as "list[int]".
    # The name "return" on a def's line stands for its result.
    kinds: Sequence[tuple[int, str, str]] = ()
    # By type name, what can follow a dot. Names that can be called end in "(".
    attributes: Mapping[str, Sequence[str]] = field(default_factory=dict)
    # Expected and actual results of failing cases. Ellipsis stands for an unknown one.
    mismatches: Sequence[tuple[Any, Any]] = ()
    # Line and text of each exception, such as "NameError: name 'x' is not defined".
    errors: Sequence[tuple[int, str]] = ()
    # Values in the inputs of failing cases.
    material: Sequence[Any] = ()
