"""What the controller and a worker say to each other of an expression whose value is to be steered."""

from collections.abc import Sequence
from typing import NamedTuple

from ..wire import Task
from .messages import Candidate, Validating

HOOK = "__progfix_steer__"  # a builtin while a site is studied: it is given the value, and returns one


class Question(NamedTuple):
    is_condition: bool  # only the value's truth matters
    leaves: Sequence[str]  # variables and attribute chains that an answer may read
    near: Sequence[str]  # those of them that the statement itself reads
    constants: Sequence[str]  # those that the function has already
    written: str  # the expression as it stands


class Survey(NamedTuple):
    candidate: Candidate  # it passes the expression through the hook
    question: Question


class Found(NamedTuple):
    """A new value. For a condition, a test that is to give `wanted` just where the condition should."""

    code: str
    cost: float
    wanted: bool = True
    alone: bool = False  # it reads what the old condition does, and can take its place


STEER: Task[Validating, Survey, list[Found]] = Task("steer")
