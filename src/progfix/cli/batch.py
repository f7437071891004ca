"""`progfix batch`."""

import time
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

import typer

from progfix.batch.jobs import Plan
from progfix.batch.running import Batch
from progfix.cli import common, flags
from progfix.cli.flags import argument, option
from progfix.cli.terminal import StatusLine
from progfix.core.options import Options
from progfix.report.text import counted

OUTCOMES = ("repaired", "not_repaired", "already_passing", "located")
NAMES_SHOWN = 8  # for each kind of mistake; the report has them all

FOLDER = argument("Bug folders, each with cases or tests; or submissions, with --cases or --tests.")
PLANNING: dict[str, flags.Flag] = {  # each sets a field of Plan
    "cases": (Path, "FILE", "One case file or folder for every program."),
    "tests": (Path, "FILE", "One pytest, unittest or doctest file for every program."),
    "module": (str, "NAME", "The name by which the tests import a program."),
    "feedback": (str, "LEVEL", "Write a page for each student: where, why or fix."),
    "method": (str, "NAME", "With --locate: a method of `locate`."),
    "scheduler": (str, "ADDRESS", "Run on this Dask cluster; needs progfix[cluster]."),
}


@flags.taking(*flags.SEARCHING, "allow-read", **PLANNING)
def batch(
    context: typer.Context,
    folder: Annotated[Path, FOLDER],
    out: Annotated[Path, option("--out", "DIR", "Where the rows, the patches and the report go.")],
    locate: Annotated[bool, option("--locate", None, "Rank lines, and repair nothing.")] = False,
    jobs: Annotated[int | None, option("--jobs", "N", "Bugs at once. Default: one a core.")] = None,
    budget: Annotated[float | None, option("--budget", "SECONDS", "For each bug. Default: 60.")] = None,
    ranking: Annotated[
        str | None, option("--ranking", "NAME", "Use each bug's ranking of this name.")
    ] = None,
    **given: Any,
) -> None:
    """Repair many bugs, and write a report.

    Writes results.jsonl, results.csv, run.json, patches/ID.diff and index.html to DIR. Run again, it goes on
    where it stopped. Exit status: 0 every bug has a row, 2 unusable input, 130 interrupted.
    """
    status, started = StatusLine(), time.monotonic()
    with common.reporting_errors():
        planned = {name: given[name] for name in PLANNING}
        planned["method"] = planned["method"] or ("fused" if locate else None)
        run = Batch(Plan(folder, out, Options(**flags.options_of(context)), **planned))
        try:
            totals = run.run(lambda: status.show(_progress(run, time.monotonic() - started)))
        finally:
            status.clear()
    common.say("\n".join([*_findings(run, totals), *_outcome(run)]))
    raise typer.Exit(130 if run.interrupted else 0)


def _progress(run: Batch, seconds: float) -> str:
    """The time left is at this run's mean pace. Bugs differ too much for that of the last few to say more."""
    done, bugs = len(run.ledger.done), len(run.found.bugs)
    parts = [f"{done:,}/{bugs:,}", _counts(run)]
    if run.resumed < done < bugs:
        left = round(seconds / (done - run.resumed) * (bugs - done))
        parts.append(f"{left // 3600}:{left // 60 % 60:02}:{left % 60:02} left")
    if not run.places:
        parts.append("waiting for a Dask worker")
    return "  ".join(filter(None, parts))


def _findings(run: Batch, totals: dict[str, Any]) -> Iterator[str]:
    for why in dict.fromkeys(run.found.left_out.values()):
        names = (name for name, each in run.found.left_out.items() if each == why)
        yield f"Left out, since {why}: {', '.join(names)}"
    yield from (f"{bug}: {note}" for bug, note in run.misnamed.items())
    if run.plan.is_class and totals["mistakes"]:
        yield "By mistake:"
        for kind, ids in totals["mistakes"].items():
            yield f"{len(ids):>5}  {kind}: {', '.join(ids[:NAMES_SHOWN])}{', ...' * (len(ids) > NAMES_SHOWN)}"
    if run.ledger.counts["located"] and (found := totals["localisation"]):
        tops = ", ".join(f"{key.replace('_', '-')} {found[key]}" for key in found if key.startswith("top"))
        yield f"Of {counted(found['bugs'], 'known fault')}: {tops}; mean EXAM {found['exam']:.3f}."


def _outcome(run: Batch) -> Iterator[str]:
    done, counts = len(run.ledger.done), run.ledger.counts
    earlier = f" ({run.resumed:,} from an earlier run)" if run.resumed else ""
    if run.interrupted:
        yield f"Interrupted after {done:,} of {counted(len(run.found.bugs), 'bug')}; run it again to go on."
    if done:
        yield f"{counted(done, 'bug')}{earlier}: {_counts(run)}."
    if graded := counts["correct"] + counts["wrong"]:
        yield f"Correct: {counts['correct']:,} of the {graded:,} that could be graded."
    if run.plan.feedback:
        yield f"Feedback: {run.plan.out / 'feedback'}"
    yield f"Report: {run.plan.out / 'index.html'}"


def _counts(run: Batch) -> str:
    counts = run.ledger.counts
    parts = [f"{counts[status]:,} {status.replace('_', ' ')}" for status in OUTCOMES if counts[status]]
    return ", ".join([*parts, counted(counts["error"], "error")] if counts["error"] else parts)
