"""What the controller and CrossHair's worker say to each other."""

from typing import Any, NamedTuple

from ..wire import Task


class Rivals(NamedTuple):
    texts: tuple[str, str]
    seconds: float
    wanted: int  # rows


class Target(NamedTuple):
    """A call with arguments from `__row__`, or the result of a script with these variables."""

    variables: list[str]
    expression: str
    bounds: Any  # see `progfix.assess.symbolic.bounds_of`


class Searched(NamedTuple):
    rows: list[Any]  # inputs on which the two differ
    paths: int
    exhausted: bool
    error: str = ""


SEPARATE: Task[Rivals, Target, Searched | None] = Task("separate")  # None without CrossHair
