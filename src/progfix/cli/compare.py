"""`progfix compare`."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from progfix.cli import common
from progfix.core.errors import InputError
from progfix.core.outputs import check_outputs
from progfix.report import data
from progfix.report.text import counted, printable

if TYPE_CHECKING:
    from progfix.batch.comparing import Standing


def compare(
    folders: Annotated[
        list[Path], typer.Argument(help="The --out folders of batches. The first is the base.")
    ],
    plot: Annotated[Path | None, typer.Option(metavar="FILE", help="Draw the runs as .svg or .png.")] = None,
    as_json: common.Json = False,
) -> None:
    """Compare batch runs on the bugs that they share, with paired tests."""
    from progfix.batch import comparing
    from progfix.report.plot import check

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
        print(
            json.dumps(
                {"schema_version": data.SCHEMA_VERSION, "bugs": len(ids), "runs": [*map(asdict, found)]}
            )
        )
    else:
        print(
            printable("\n".join([*_table(found, len(ids), comparing.is_locating(runs[0])), *_details(found)]))
        )
    for run in runs:
        if extra := len(run.rows) - len(ids):
            common.say(f"Left out: {counted(extra, 'bug')} of {run.name} that another run lacks.")


def _table(found: Sequence["Standing"], bugs: int, locating: bool) -> Iterator[str]:
    table = []
    for each in found:
        cells: dict[str, object] = {"run": each.run, "bugs": bugs}
        if locating:
            cells |= {
                key.replace("_", "-"): value for key, value in each.localisation.items() if key != "bugs"
            }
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


def _details(found: Sequence["Standing"]) -> Iterator[str]:
    yield ""
    for each in found:
        settings = ", ".join(f"{key} = {json.dumps(value)}" for key, value in each.settings.items())
        for label, text in (
            ("has", settings),
            ("gained", ", ".join(each.gained)),
            ("lost", ", ".join(each.lost)),
        ):
            yield from [f"{each.run} {label} {text}"] * bool(text)
    yield "p is McNemar's exact test against the first run, and p(time) Wilcoxon's signed-rank test."
    yield "Seconds and candidates are medians over the bugs in which every run succeeded."
