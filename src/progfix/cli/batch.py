"""`progfix batch`."""

import contextlib
import sys
import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from progfix.cli import common
from progfix.core.options import Options
from progfix.report.text import counted

if TYPE_CHECKING:
    from progfix.batch.running import Tally

LOG_SECONDS = 10  # between progress lines, where there is no terminal for a bar
LABELS = {
    "repaired": "repaired",
    "not_repaired": "not repaired",
    "already_passing": "already passing",
    "located": "located",
}
NAMES_SHOWN = 8  # for each kind of mistake; the report has them all


def batch(
    context: typer.Context,
    folder: Annotated[
        Path,
        typer.Argument(
            help="Bug folders, each with cases or tests; or submissions, with --cases or --tests."
        ),
    ],
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where the rows, the patches and the report go.")],
    cases: Annotated[
        Path | None, typer.Option(metavar="FILE", help="One case file or folder for every program.")
    ] = None,
    tests: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="One pytest, unittest or doctest file for every program."),
    ] = None,
    module: Annotated[
        str | None, typer.Option(metavar="NAME", help="The name by which the tests import a program.")
    ] = None,
    feedback: Annotated[
        str | None, typer.Option(metavar="LEVEL", help="Write a page for each student: where, why or fix.")
    ] = None,
    locate: Annotated[bool, typer.Option("--locate", help="Rank lines, and repair nothing.")] = False,
    method: Annotated[
        str | None, typer.Option(metavar="NAME", help="With --locate: a method of `locate`.")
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
    ignore_prompts: common.IgnorePrompts = False,
    python: common.Python = None,
    lines: common.Lines = None,
    allow_write: common.AllowWrite = None,
    allow_read: Annotated[
        list[Path] | None, typer.Option(metavar="PATH", help="Let submissions read here. May be repeated.")
    ] = None,
    allow_network: common.AllowNetwork = False,
    require_monotone: common.RequireMonotone = False,
    first: common.First = False,
    doubtful: common.Doubtful = False,
    reference: common.Reference = None,
    no_borrow: common.NoBorrow = False,
    symbolic: common.Symbolic = False,
    without: common.Without = None,
    ranking: Annotated[
        str | None, typer.Option(metavar="NAME", help="Use the ranking of this name in each bug's folder.")
    ] = None,
) -> None:
    """Repair many bugs, and write a report.

    Writes results.jsonl, results.csv, run.json, patches/ID.diff and index.html to DIR. Run again, it goes on
    where it stopped. Exit status: 0 every bug has a row, 2 unusable input, 130 interrupted.
    """
    from progfix.batch.plan import Plan
    from progfix.batch.running import run_batch
    from progfix.localise.methods import check

    with common.reporting_errors(), _bar() if sys.stderr.isatty() else _log() as show:
        check(method or "fused", None)
        plan = Plan(
            folder=folder,
            out=out,
            options=replace(Options(**common.options_of(context)), allow_read=tuple(allow_read or ())),
            cases=cases,
            tests=tests,
            module=module,
            feedback=feedback,
            method=method or ("fused" if locate else None),
            scheduler=scheduler,
        )
        tally = run_batch(plan, show)
    for line in _findings(tally, plan.is_class):
        common.say(line)
    earlier = f" ({tally.resumed:,} from an earlier run)" if tally.resumed else ""
    if tally.interrupted:
        common.say(
            f"Interrupted after {tally.done:,} of {counted(tally.bugs, 'bug')}; run it again to go on."
        )
    if tally.done:
        common.say(f"{counted(tally.done, 'bug')}{earlier}: {_counts(tally)}.")
    if graded := tally.counts["correct"] + tally.counts["wrong"]:
        common.say(f"Correct: {tally.counts['correct']:,} of the {graded:,} that could be graded.")
    if feedback:
        common.say(f"Feedback: {out / 'feedback'}")
    common.say(f"Report: {out / 'index.html'}")
    raise typer.Exit(130 if tally.interrupted else 0)


def _findings(tally: "Tally", is_class: bool) -> Iterator[str]:
    for why in dict.fromkeys(tally.left_out.values()):
        names = (name for name, each in tally.left_out.items() if each == why)
        yield f"Left out, since {why}: {', '.join(names)}"
    yield from (f"{bug}: {note}" for bug, note in tally.misnamed.items())
    if tally.summary and is_class and tally.summary.mistakes:
        yield "By mistake:"
        for kind, ids in tally.summary.mistakes.items():
            yield f"{len(ids):>5}  {kind}: {', '.join(ids[:NAMES_SHOWN])}{', ...' * (len(ids) > NAMES_SHOWN)}"
    if tally.summary and tally.counts["located"] and (found := tally.summary.localisation):
        tops = ", ".join(f"{key.replace('_', '-')} {found[key]}" for key in found if key.startswith("top"))
        yield f"Of {counted(int(found['bugs']), 'known fault')}: {tops}; mean EXAM {found['exam']:.3f}."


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
