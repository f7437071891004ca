"""`progfix.repair`: open a suite, run the repair loop, and describe what came of it."""

from __future__ import annotations

import contextlib
import importlib
import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from progfix.core.clock import Clock
from progfix.core.errors import InputError, OutOfTime
from progfix.core.options import Options
from progfix.core.results import RepairResult
from progfix.suites.opening import default_budget, is_case_file, open_suite

if TYPE_CHECKING:
    from progfix.assess.questions import Dispute
    from progfix.core.case import Case
    from progfix.core.suite import Suite


@dataclass(frozen=True)
class Hooks:
    """How the command line takes part in a repair."""

    status: Callable[[str], object] = field(default=lambda _: None)
    ask: Callable[[Dispute], Case | None] | None = None


class Interrupted(KeyboardInterrupt):
    """Ctrl-C, with the best finding up to then."""

    def __init__(self, result: RepairResult) -> None:
        self.result = result


def repair(program: str | Path | None = None, *cases: str | Path, **options: Any) -> RepairResult:
    """Search for a patch that makes the cases pass. Nothing is printed and no file is changed.

    `cases` is one case file, or pytest files, folders and node ids. The options are those of
    `progfix repair`, with underscores: `budget=10`, `require_monotone=True`. Raises InputError
    if the input cannot be used.
    """
    return run(program, cases, Options(**options), Hooks())


def run(
    program: str | Path | None, cases: tuple[str | Path, ...], options: Options, hooks: Hooks
) -> RepairResult:
    clock = Clock(options.budget or default_budget(cases))
    for flag, used in (("reference", options.reference), ("symbolic", options.symbolic), ("ask", hooks.ask)):
        if used and not is_case_file(cases):
            raise InputError(f"--{flag} needs a case file; it does not work with pytest")
    try:
        result = _repair(open_suite(program, cases, options, clock), options, clock, hooks)
    except OutOfTime:
        note = "The cases had not finished one run when the budget ran out."
        return RepairResult(status="not_repaired", stopped="budget", seconds=clock.elapsed, notes=(note,))
    if result.stopped == "interrupted":
        raise Interrupted(result)
    return result


def _repair(suite: Suite, options: Options, clock: Clock, hooks: Hooks) -> RepairResult:
    with contextlib.closing(suite):
        # libcst loads while the workers start and run the unpatched program.
        loading = threading.Thread(target=importlib.import_module, args=("progfix.session",))
        loading.start()
        hooks.status("running the cases")
        try:
            baseline = suite.baseline()
        finally:
            loading.join()
        from progfix.session import Session

        return Session(suite, baseline, options, clock, hooks.status, hooks.ask).run()
