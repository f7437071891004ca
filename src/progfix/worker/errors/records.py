"""What a worker tells of an exception or a warning. Both ends import these."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from types import FrameType
from typing import Any, NamedTuple

MODULE, CLASS, FUNCTION, INSTANCE = "module", "class", "function", "instance"
RAISED, CAUGHT, WARNED = "raised", "caught", "warned"

Span = tuple[int, int, int, int]  # line, column, last line and end column, as `ast` counts them


class Step(NamedTuple):
    """Where a frame stood. The frame itself may have gone on since."""

    frame: FrameType
    line: int
    instruction: int


class Files(NamedTuple):
    """What a code object's filename stands for."""

    name_of: Callable[[str], str | None]  # the source file, if any
    is_local: Callable[[str], bool]  # whether it is the project's at all


class Signature(NamedTuple):
    """The parameters that a caller sees, so without a bound `self`."""

    positional: tuple[str, ...]
    keywords: tuple[str, ...]  # those that may be passed by name
    required: tuple[str, ...]
    more_positional: bool
    more_keywords: bool


class Member(NamedTuple):
    """Something that can follow a dot."""

    name: str
    kinds: tuple[str, ...]  # its class and that one's bases; none if it could not be had
    called: bool
    signature: Signature | None
    holds: bool  # it has the attribute or key that was missing
    mentions: bool  # its docstring has the missing name


class Value(NamedTuple):
    """A live object."""

    role: str  # MODULE, CLASS, FUNCTION or INSTANCE
    kinds: tuple[str, ...]  # its class and that one's bases; of a class, itself and its bases
    name: str  # dotted: its own, or for an instance its class's
    defined: tuple[tuple[str, str], ...]  # in the project: file and qualified name of each of `kinds`
    signature: Signature | None
    keys: tuple[Any, ...] | None  # those that are literals, if it has keys
    text: str = ""  # if it is a string
    members: tuple[Member, ...] = ()  # only of a fault's `owner` and `package`

    @property
    def kind(self) -> str:
        return self.kinds[0] if self.role == INSTANCE else self.role


class Frame(NamedTuple):
    """One step of a traceback, in the project's source or its tests."""

    file: str  # empty if it may not be edited
    line: int
    span: Span | None  # of what was being evaluated; Python 3.10 does not say
    code: str  # that expression or statement, where there is no `file` to read it from
    values: Mapping[str, Value]  # of the statement's parts, by `ast.unparse`
    names: Mapping[str, str]  # the kind of each variable in scope, locals first


class Fault(NamedTuple):
    """An exception or a warning."""

    how: str  # RAISED out of the case, CAUGHT on the way, or WARNED
    kinds: tuple[str, ...]  # its class and that one's bases
    message: str
    frames: tuple[Frame, ...]  # the innermost last
    direct: bool = True  # no library's frame lies below the last of `frames`
    missing: Any = None  # the name, attribute, module or key that was not there
    owner: Value | None = None  # where it was sought; for a bare name, `self`; for a call, its receiver
    package: Value | None = None  # the library that the owner comes from
    homes: tuple[str, ...] = ()  # modules that offer the missing name
    modules: tuple[str, ...] = ()  # modules that could be what the missing name stood for
    extinct: bool = False  # no class in the process has the missing attribute
    callee: Value | None = None  # the function that the message names
    makers: tuple[tuple[str, str], ...] = ()  # module and name of functions that make what it wants
    advised: tuple[tuple[str, str], ...] = ()  # module and name of what a library's message speaks of


class Option(NamedTuple):
    """A parameter with a default, and the other values that its type or its documentation names."""

    name: str
    position: int | None
    choices: tuple[Any, ...]
    classes: tuple[str, ...]  # built-in ones, by name, if it takes the type of some data


class Field(NamedTuple):
    """A field of a live Django model, or the other end of a relation."""

    model: str
    name: str  # as a query spells it
    kind: str
    related: str  # the model that it leads to, if any
    lookups: tuple[str, ...]


class Usage(NamedTuple):
    """Something of a library's whose name is on a line that a failing test ran."""

    name: str
    owner: str  # the module or class that has it
    options: tuple[Option, ...]
    twins: tuple[tuple[str, bool], ...]  # the owner's members with nearly its name, and which are called
