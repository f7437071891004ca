"""The settings of one run."""

import math
import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from progfix.core.case import Case
from progfix.core.errors import InputError
from progfix.core.results import Dispute

CASE_FILE_BUDGET, PYTEST_BUDGET = 60.0, 300.0
TIMEOUT_SHARE = 1 / 6  # of the budget: several slow candidates still fit
MEMORY_SHARE = 1 / 2  # of the machine's, if every worker takes all that it may


@dataclass(frozen=True, kw_only=True)
class Options:
    """The keyword arguments of `repair` and `locate`; the manual describes each as a flag."""

    root: str | Path | None = None
    budget: float | None = None
    timeout: float | None = None
    memory: int = 1024
    jobs: int | None = None
    seed: int = 0
    function: str | None = None
    result: str | None = None
    tolerance: float | None = None
    ignore_prompts: bool = False
    python: str | Path | None = None
    pytest_args: tuple[str, ...] = ()
    lines: str | None = None
    since: str | None = None
    base: str | None = None
    allow_write: tuple[str | Path, ...] = ()
    allow_network: bool = False
    edit_tests: bool = False
    require_monotone: bool = False
    first: bool = False
    doubtful: bool = False
    partial: bool = False
    reference: str | Path | None = None
    borrow: bool = True
    symbolic: bool = False
    suggest: tuple[str | Path, ...] = ()
    suggest_from: str | None = None
    ranking: str | Path | None = None
    without: tuple[str, ...] = ()
    script: bool = False  # internal: the program is a script, and its crash the failing case
    peers: tuple[str, ...] = ()  # internal: the texts of other programs that pass the same cases
    # Internal: for a submission, the paths that hold answers. It then reads little but its own files and
    # `allow_read`, and its results are compared outside its process.
    concealed: tuple[str, ...] = ()
    allow_read: tuple[str | Path, ...] = ()
    ask: Callable[[Dispute], Case | None] | None = None  # internal: how `--ask` reaches the terminal

    def __post_init__(self) -> None:
        for name in ("budget", "timeout", "memory", "jobs"):
            value = getattr(self, name)
            if value is not None and not 0 < value < math.inf:
                raise InputError(f"--{name} must be a number above 0, not {value}")
        if self.tolerance is not None and not 0 <= self.tolerance < math.inf:
            raise InputError(f"--tolerance must be a number of at least 0, not {self.tolerance}")
        if not self.folder.is_dir():
            raise InputError(f"root: {self.root} is not a folder")
        for path in self.suggest:
            if self.at(path).is_dir() or not self.at(path).exists():
                raise InputError(f"--suggest: there is no file {path}; give a diff or the new code")
        for path in self.allow_write:
            if not self.at(path).exists():
                raise InputError(f"--allow-write: {path} does not exist; name the folder that it will be in")

    @property
    def workers(self) -> int:
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
        machine = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") if hasattr(os, "sysconf") else 0
        fitting = int(machine * MEMORY_SHARE) // (self.memory << 20) if machine > 0 else cores
        return self.jobs or min(cores or 1, fitting or 1)

    @property
    def folder(self) -> Path:
        """The folder in which the command counts as run. A diff names its files from here."""
        return Path(self.root or "").resolve()

    def at(self, path: str | Path) -> Path:
        """Where a path that the user gave leads. With no root, it stays as they spelt it."""
        return Path(self.root or "", path)
