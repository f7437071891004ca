"""The settings of one run."""

from __future__ import annotations

import math
import os
import time
from dataclasses import dataclass, field
from pathlib import Path

from progfix.errors import InputError, OutOfTime

CASE_FILE_BUDGET, PYTEST_BUDGET = 60.0, 300.0
TIMEOUT_SHARE = 1 / 6  # of the budget: several slow candidates still fit


@dataclass(frozen=True, kw_only=True)
class Options:
    """The keyword arguments of `repair` and `locate`; docs/usage.md describes each as a flag."""

    budget: float | None = None
    timeout: float | None = None
    memory: int = 1024
    jobs: int | None = None
    seed: int = 0
    function: str | None = None
    result: str | None = None
    tolerance: float = 1e-6
    python: str | Path | None = None
    pytest_args: tuple[str, ...] = ()
    lines: str | None = None
    since: str | None = None
    allow_write: tuple[str | Path, ...] = ()
    allow_network: bool = False
    require_monotone: bool = False
    first: bool = False
    doubtful: bool = False
    reference: str | Path | None = None
    borrow: bool = True
    symbolic: bool = False

    def __post_init__(self) -> None:
        for name in ("budget", "timeout", "memory", "jobs"):
            value = getattr(self, name)
            if value is not None and not 0 < value < math.inf:
                raise InputError(f"--{name} must be a number above 0, not {value}")
        if not 0 <= self.tolerance < math.inf:
            raise InputError(f"--tolerance must be a number of at least 0, not {self.tolerance}")
        for path in self.allow_write:
            if not os.path.exists(path):
                raise InputError(f"--allow-write: {path} does not exist; name the folder that it will be in")

    @property
    def workers(self) -> int:
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
        return self.jobs or cores or 1


@dataclass
class Clock:
    """The budget. The search sets a reserve, so that time is left to confirm a patch."""

    budget: float
    started: float = field(default_factory=time.monotonic)
    reserve: float = 0.0

    @property
    def elapsed(self) -> float:
        return time.monotonic() - self.started

    @property
    def left(self) -> float:
        return self.budget - self.reserve - self.elapsed

    def restart(self) -> None:
        self.started = time.monotonic()

    def check(self) -> None:
        if self.left <= 0:
            raise OutOfTime
