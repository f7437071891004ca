"""The seam through which a front end follows a run, and ends it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, fields
from typing import Literal

from progfix.core.results import Cause, Effort, Failure, RankedLine, Result


@dataclass(frozen=True, kw_only=True)
class Event:
    """What has been learnt so far. Each event repeats what still holds of the one before."""

    stage: Literal["running", "located", "searching", "confirming"]
    cases: int = 0
    failing: int = 0
    first_failure: Failure | None = None
    ranking: tuple[RankedLine, ...] = ()
    causes: tuple[Cause, ...] = ()
    sources: Mapping[str, str] = field(default_factory=dict, repr=False)  # the ranked files' texts
    effort: Effort = field(default_factory=Effort)
    done: int = 0  # how far a long run of the tests has come,
    total: int = 0  # and how many it holds; 0 if none is under way
    passing: int = 0  # patches found that pass every case

    @classmethod
    def located(cls, result: Result) -> "Event":
        """With the fields that an event shares with a result."""
        shared = vars(result).keys() & {each.name for each in fields(cls)}
        return cls(stage="located", **{name: getattr(result, name) for name in shared})


Listener = Callable[[Event], object]  # called in the thread that runs the repair, which waits for it
