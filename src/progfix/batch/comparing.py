"""Batch runs side by side. Each is held to the first, on the bugs that all of them have."""

import json
import statistics
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from operator import itemgetter
from pathlib import Path
from typing import Any, NamedTuple

from progfix.batch import rows
from progfix.batch.ledger import Ledger
from progfix.batch.rows import Row
from progfix.core.errors import InputError
from progfix.report.plot import drawing

UNCOMPARED = ("out", "folder", "jobs", "scheduler", "feedback")  # options that change no row
COMPARED = "status correct seconds candidates failing fault_lines fault_rank exam".split()
FIGURE_INCHES = (10, 4)


class Run(NamedTuple):
    name: str
    rows: dict[str, Row]  # by id, with only the fields that are compared
    settings: dict[str, Any]  # its version and options, if it recorded them

    @property
    def locating(self) -> bool:
        return any(row["status"] == "located" for row in self.rows.values())


@dataclass(frozen=True)
class Standing:
    """A success is a patch that is not known to be wrong, or in a run of --locate a fault ranked first."""

    run: str
    repaired: int
    correct: int
    wrong: int
    seconds: float | None  # medians, over the bugs in which every run succeeded
    candidates: float | None
    localisation: dict[str, float]
    gained: list[str]
    lost: list[str]
    p_success: float | None  # McNemar's exact test
    p_seconds: float | None  # Wilcoxon's signed-rank test
    settings: dict[str, Any]  # those in which the runs differ


def read_run(folder: Path) -> Run:
    ledger, record = Ledger(folder), folder / "run.json"
    if not ledger.path.is_file():
        raise InputError(f"{folder} has no results.jsonl; name the --out folder of a batch")
    kept = {row["id"]: {key: row.get(key) for key in COMPARED} for row in ledger}
    try:
        facts = json.loads(record.read_bytes()) if record.exists() else {"options": {}}
        return Run(str(folder), kept, {"progfix": facts.get("progfix"), **facts["options"]})
    except (ValueError, KeyError, TypeError, AttributeError):
        raise InputError(f"{record} is damaged; delete it, or run the batch again") from None


def shared_bugs(runs: Sequence[Run]) -> list[str]:
    if len({run.locating for run in runs}) > 1:
        raise InputError("some of these runs repair and others only locate; compare runs of one kind")
    if not (ids := sorted(set(runs[0].rows).intersection(*(run.rows for run in runs)))):
        raise InputError("these runs have no bug in common")
    return ids


def succeeded(row: Row) -> bool:
    if row["status"] == "located":
        return bool(row["fault_rank"] == 1)
    return bool(row["status"] == "repaired" and row["correct"] is not False)


def standings(runs: Sequence[Run], ids: Sequence[str]) -> list[Standing]:
    from scipy import stats  # type: ignore[import-untyped]

    first, found = runs[0], []
    solved = [bug for bug in ids if all(succeeded(run.rows[bug]) for run in runs)]
    keys = [key for key, own in first.settings.items() if any(run.settings.get(key) != own for run in runs)]
    for run in runs:
        own = [run.rows[bug] for bug in ids]
        gained = [bug for bug in ids if succeeded(run.rows[bug]) > succeeded(first.rows[bug])]
        lost = [bug for bug in ids if succeeded(run.rows[bug]) < succeeded(first.rows[bug])]
        p_success = float(stats.binomtest(len(gained), len(gained + lost)).pvalue) if gained or lost else 1.0
        gaps = [gap for bug in solved if (gap := run.rows[bug]["seconds"] - first.rows[bug]["seconds"])]
        tried = [_tried(run.rows[bug]) for bug in solved if run.rows[bug]["candidates"]]
        standing = Standing(
            run=run.name,
            repaired=sum(row["status"] == "repaired" for row in own),
            correct=sum(row["correct"] is True for row in own),
            wrong=sum(row["correct"] is False for row in own),
            seconds=statistics.median(run.rows[bug]["seconds"] for bug in solved) if solved else None,
            candidates=statistics.median(tried) if tried else None,
            localisation=rows.localisation(own),
            gained=gained,
            lost=lost,
            p_success=None if run is first else p_success,
            p_seconds=float(stats.wilcoxon(gaps).pvalue) if gaps else None,
            settings={key: run.settings.get(key) for key in keys if key not in UNCOMPARED},
        )
        found.append(standing)
    return found


def _tried(row: Row) -> int:
    return int(row["candidates"]["run"] + row["candidates"]["merged"])


def save_plot(path: Path, runs: Sequence[Run], ids: Sequence[str]) -> None:
    """Successes against time and against candidates; or faults found against the lines that are read."""
    counts: Callable[[Row], object]
    measures: dict[str, Callable[[Row], float]]
    if runs[0].locating:
        counted, counts = "faults found", itemgetter("fault_rank")
        measures = {"lines read": itemgetter("fault_rank"), "share of lines read": itemgetter("exam")}
    else:
        counted, counts = "repaired", succeeded
        measures = {"seconds for each bug": itemgetter("seconds"), "candidates for each bug": _tried}
    found = [[run.rows[bug] for bug in ids if counts(run.rows[bug])] for run in runs]
    with drawing(path, *FIGURE_INCHES) as figure:
        for axes, (label, measure) in zip(figure.subplots(1, 2, sharey=True), measures.items(), strict=True):
            curves = [sorted(map(measure, each)) for each in found]
            end = max((value for curve in curves for value in curve), default=1)
            lines = [axes.step([0, *x, end], [*range(len(x) + 1), len(x)], where="post")[0] for x in curves]
            axes.set(xlabel=label, ylabel=f"{counted}, of {len(ids)}")
            axes.locator_params(axis="y", integer=True)
            axes.legend(lines, [run.name for run in runs], loc="lower right")
