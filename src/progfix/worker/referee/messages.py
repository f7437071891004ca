"""What the controller and the referee say to each other."""

from typing import NamedTuple

from ..wire import Task

LOADING_SECONDS = 20.0  # a submission may import large libraries
WATCHED_SLOWDOWN = 5  # of code that makes many calls


class Rules(NamedTuple):
    """Files are named from the root. Any other file there is the submission's."""

    args: list[str]  # for pytest
    teachers: list[str]
    tests: list[str]  # of the teacher's files, those that hold the answers
    solutions: list[str]  # and those that do what the submission is to do
    wanted: list[str]  # the names that the tests take from the submission
    seconds: float  # for each test


class Foul(NamedTuple):
    test: str
    what: str
    tests: int  # in all
    fouled: int


WATCH: Task[Rules, None, Foul | None] = Task("watch")
