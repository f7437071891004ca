"""`progfix compare`."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

from progfix.batch import comparing
from progfix.batch.comparing import Standing
from progfix.cli import common
from progfix.cli.flags import argument, option
from progfix.core.errors import InputError
from progfix.core.outputs import check_outputs
from progfix.report import data
from progfix.report.plot import check
from progfix.report.text import counted, printable


def compare(
    folders: Annotated[list[Path], argument("The --out folders of batches. The first is the base.")],
    plot: Annotated[Path | None, option("--plot", "FILE", "Draw the runs as .svg or .png.")] = None,
    as_json: common.Json = False,
) -> None:
    """Compare batch runs on the bugs that they share, with paired tests."""
    with common.reporting_errors(as_json):
        if len(folders) < 2:
            raise InputError("name at least two runs")
        if plot:
            check(plot)
        check_outputs({"--plot": plot}, folders)
        runs = [*map(comparing.read_run, folders)]
        ids = comparing.shared_bugs(runs)
        found = comparing.standings(runs, ids)
        if plot:
            comparing.save_plot(plot, runs, ids)
    if as_json:
        record = {"schema_version": data.SCHEMA_VERSION, "bugs": len(ids), "runs": [*map(asdict, found)]}
        print(json.dumps(record))
    else:
        print(printable("\n".join([*_table(found, len(ids), runs[0].locating), "", *_details(found)])))
    for run in runs:
        if extra := len(run.rows) - len(ids):
            common.say(f"Left out: {counted(extra, 'bug')} of {run.name} that another run lacks.")


def _table(found: Sequence[Standing], bugs: int, locating: bool) -> Iterator[str]:
    table = []
    for each in found:
        cells: dict[str, object] = {"run": each.run, "bugs": bugs}
        if locating:
            cells |= {key.replace("_", "-"): x for key, x in each.localisation.items() if key != "bugs"}
        else:
            cells |= {"repaired": each.repaired, "correct": each.correct, "wrong": each.wrong}
        base = each is found[0]
        cells |= {"gained": None if base else len(each.gained), "lost": None if base else len(each.lost)}
        cells |= {"p": each.p_success, "seconds": each.seconds, "p(time)": each.p_seconds}
        table.append(cells | ({} if locating else {"candidates": each.candidates and round(each.candidates)}))
    columns = [[key, *(_cell(row.get(key)) for row in table)] for key in table[0]]
    widths = [max(map(len, column)) for column in columns]
    for name, *rest in zip(*columns, strict=True):
        yield "  ".join([name.ljust(widths[0]), *map(str.rjust, rest, widths[1:])])


def _cell(value: object) -> str:
    return "-" if value is None else f"{value:.3g}" if isinstance(value, float) else str(value)


def _details(found: Sequence[Standing]) -> Iterator[str]:
    for each in found:
        settings = [f"{key} = {json.dumps(value)}" for key, value in each.settings.items()]
        for label, items in {"has": settings, "gained": each.gained, "lost": each.lost}.items():
            if items:
                yield f"{each.run} {label} {', '.join(items)}"
    yield "p is McNemar's exact test against the first run, and p(time) Wilcoxon's signed-rank test."
    yield "Seconds and candidates are medians over the bugs in which every run succeeded."
