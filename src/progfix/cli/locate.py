"""`progfix locate`."""

import json
from pathlib import Path
from typing import Annotated, Any

import typer

from progfix import api
from progfix.cli import common, flags
from progfix.cli.flags import option
from progfix.core.results import LocateResult
from progfix.report import data, text
from progfix.report.plot import save

METHOD_HELP = (
    "fused (the default), edits, probing, predicates, progress, collisions, ochiai, tarantula, dstar, op2, "
    "jaccard, first-downtick or largest-downtick."
)
MODEL_HELP = "A scikit-learn model to measure progress with: linear, neighbours, tree or forest."


@flags.taking(*flags.RANKING, "budget", "jobs", "since", "base")
def locate(
    context: typer.Context,
    program: common.Program = None,
    cases: common.Cases = None,
    method: Annotated[str, option("--method", "NAME", METHOD_HELP)] = "fused",
    model: Annotated[str | None, option("--model", "NAME", MODEL_HELP)] = None,
    plot: Annotated[Path | None, option("--plot", "FILE", "Draw the progress curve as .svg or .png.")] = None,
    as_json: common.Json = False,
    isolated: common.Isolated = False,
    **_: Any,
) -> None:
    """Rank the lines that may hold the fault, and say why.

    It takes the program and the cases as `repair` does. Arguments after -- go to pytest.
    """
    with common.reporting_errors(as_json):
        common.check_reports(context, "plot")
        options = flags.options_of(context)
        found = api.locate(program, *(cases or ()), method=method, model=model, tree=not as_json, **options)
        if plot:
            common.check_reports(context, "plot")  # a file may have appeared meanwhile
            save(plot, found.sources, found.progress)
        if as_json:
            print(json.dumps(data.result_record(found)))
        else:
            _show(found)


def _show(found: LocateResult) -> None:
    from rich.console import Console

    from progfix.report.listing import listing

    console = Console(highlight=False, soft_wrap=True)
    plain = console.options.ascii_only
    for row in listing(found, console.width, plain):
        row.plain = row.plain.encode(console.encoding, "replace").decode(console.encoding)
        console.print(row)
    if found.status == "already_passing":
        common.say(f"Nothing to locate: {text.counted(found.cases, 'case')} ran, and none fails.")
    for line in (*text.failure(found), *found.notes):
        common.say(line)
