"""`progfix batch`."""

import contextlib
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from progfix.cli import common
from progfix.core.options import Options
from progfix.report.text import counted

if TYPE_CHECKING:
    from progfix.batch.running import Tally

LOG_SECONDS = 10  # between progress lines, where there is no terminal for a bar
LABELS = {"repaired": "repaired", "not_repaired": "not repaired", "already_passing": "already passing"}


def batch(
    context: typer.Context,
    folder: Annotated[
        Path,
        typer.Argument(help="Bug folders, each with prog.py and cases.jsonl; or programs, with --cases."),
    ],
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where the rows, the patches and the report go.")],
    cases: Annotated[
        Path | None, typer.Option(metavar="FILE", help="One case file for every program.")
    ] = None,
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Run on this Dask cluster; needs progfix[cluster].")
    ] = None,
    jobs: Annotated[int | None, typer.Option(metavar="N", help="Bugs at once. Default: one a core.")] = None,
    budget: Annotated[
        float | None, typer.Option(metavar="SECONDS", help="Wall time for each bug. Default: 60.")
    ] = None,
    timeout: common.Timeout = None,
    memory: common.Memory = Options.memory,
    seed: common.Seed = 0,
    function: common.Function = None,
    result: common.Result = None,
    tolerance: common.Tolerance = Options.tolerance,
    python: common.Python = None,
    lines: common.Lines = None,
    allow_write: common.AllowWrite = None,
    allow_network: common.AllowNetwork = False,
    require_monotone: common.RequireMonotone = False,
    first: common.First = False,
    doubtful: common.Doubtful = False,
    reference: common.Reference = None,
    no_borrow: common.NoBorrow = False,
    symbolic: common.Symbolic = False,
) -> None:
    """Repair many bugs, and write a report.

    Writes results.jsonl, results.csv, patches/ID.diff and index.html to DIR. Run again, it goes on
    where it stopped. Exit status: 0 every bug has a row, 2 unusable input, 130 interrupted.
    """
    from progfix.batch.running import run_batch

    with common.reporting_errors(), _bar() if sys.stderr.isatty() else _log() as show:
        tally = run_batch(folder, out, cases, Options(**common.options_of(context)), scheduler, show)
    earlier = f" ({tally.resumed:,} from an earlier run)" if tally.resumed else ""
    if tally.interrupted:
        common.say(
            f"Interrupted after {tally.done:,} of {counted(tally.bugs, 'bug')}; run it again to go on."
        )
    if tally.done:
        common.say(f"{counted(tally.done, 'bug')}{earlier}: {_counts(tally)}.")
    if graded := tally.counts["correct"] + tally.counts["wrong"]:
        common.say(f"Correct: {tally.counts['correct']:,} of the {graded:,} that could be graded.")
    common.say(f"Report: {out / 'index.html'}")
    raise typer.Exit(130 if tally.interrupted else 0)


def _counts(tally: "Tally") -> str:
    parts = [f"{tally.counts[status]:,} {label}" for status, label in LABELS.items() if tally.counts[status]]
    errors = [counted(tally.counts["error"], "error")] if tally.counts["error"] else []
    return ", ".join([*parts, *errors, *["waiting for a Dask worker"] * tally.waiting])


def _time_left(tally: "Tally", seconds: float) -> str:
    """At this run's mean pace. Bugs differ too much for that of the last few to say more."""
    if not tally.resumed < tally.done < tally.bugs:
        return ""
    left = round(seconds / (tally.done - tally.resumed) * (tally.bugs - tally.done))
    return f"{left // 3600}:{left // 60 % 60:02}:{left % 60:02} left"


@contextlib.contextmanager
def _bar() -> Iterator[Callable[["Tally"], object]]:
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress

    columns = (BarColumn(20), MofNCompleteColumn(), "{task.fields[left]}", "{task.description}")
    started = time.monotonic()
    with Progress(*columns, console=Console(stderr=True), transient=True, refresh_per_second=4) as bar:
        task = bar.add_task("", total=None, left="")

        def show(tally: "Tally") -> None:
            left = _time_left(tally, time.monotonic() - started)
            bar.update(task, total=tally.bugs, completed=tally.done, description=_counts(tally), left=left)

        yield show


@contextlib.contextmanager
def _log() -> Iterator[Callable[["Tally"], object]]:
    started = logged = time.monotonic()

    def show(tally: "Tally") -> None:
        nonlocal logged
        if time.monotonic() - logged >= LOG_SECONDS:
            logged = time.monotonic()
            parts = (f"{tally.done:,}/{tally.bugs:,}", _time_left(tally, logged - started), _counts(tally))
            common.say("  ".join(filter(None, parts)))

    yield show
