"""`progfix locate`."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any

import typer

from progfix.cli import common
from progfix.core.options import Options
from progfix.core.results import LocateResult
from progfix.report import data, text

METHOD_HELP = (
    "fused (the default), edits, probing, predicates, progress, collisions, ochiai, tarantula, dstar, op2, "
    "jaccard, first-downtick or largest-downtick."
)
MODEL_HELP = "A scikit-learn model to measure progress with: linear, neighbours, tree or forest."


def locate(
    context: typer.Context,
    program: common.Program = None,
    cases: common.Cases = None,
    method: Annotated[str, typer.Option(metavar="NAME", help=METHOD_HELP, show_default=False)] = "fused",
    model: Annotated[str | None, typer.Option(metavar="NAME", help=MODEL_HELP)] = None,
    plot: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Draw the progress curve as .svg or .png.")
    ] = None,
    as_json: common.Json = False,
    budget: common.Budget = None,
    timeout: common.Timeout = None,
    memory: common.Memory = Options.memory,
    jobs: common.Jobs = None,
    seed: common.Seed = Options.seed,
    function: common.Function = None,
    result: common.Result = None,
    tolerance: common.Tolerance = Options.tolerance,
    ignore_prompts: common.IgnorePrompts = False,
    python: common.Python = None,
    lines: common.Lines = None,
    since: common.Since = None,
    base: common.Base = None,
    allow_write: common.AllowWrite = None,
    allow_network: common.AllowNetwork = False,
    without: common.Without = None,
    isolated: common.Isolated = False,
) -> None:
    """Rank the lines that may hold the fault, and say why.

    It takes the program and the cases as `repair` does. Arguments after -- go to pytest.
    """
    from progfix import api

    with common.reporting_errors(as_json):
        common.check_reports(context, "plot")
        if plot:
            from progfix.report import plot as plotting

            plotting.check(plot)
        options = common.options_of(context)
        found = api.locate(program, *(cases or ()), method=method, model=model, tree=not as_json, **options)
        if plot:
            common.check_reports(context, "plot")  # a file may have appeared meanwhile
            plotting.save(plot, found.sources, found.progress)
        if as_json:
            print(json.dumps(_record(found)))
        else:
            _show(found)


def _record(found: LocateResult) -> dict[str, Any]:
    return {
        "schema_version": data.SCHEMA_VERSION,
        "status": found.status,
        "cases": found.cases,
        "failing": found.failing,
        "first_failure": found.first_failure and asdict(found.first_failure),
        "ranking": [asdict(each) for each in found.ranking],
        "progress": data.progress_record(found.progress),
        "partings": [asdict(each) for each in found.partings],
        "explanation": found.explanation,
        "seconds": round(found.seconds, 3),
        "notes": list(found.notes),
    }


def _show(found: LocateResult) -> None:
    from rich.console import Console

    from progfix.report.listing import listing

    console = Console(highlight=False, soft_wrap=True)
    plain = console.options.ascii_only
    for row in listing(found, console.width, plain):
        row.plain = row.plain.encode(console.encoding, "replace").decode(console.encoding)
        console.print(row)
    said = []
    if found.status == "already_passing":
        said.append(f"Nothing to locate: {text.counted(found.cases, 'case')} ran, and none fails.")
    if found.first_failure:
        said += text.failure(found.first_failure, found.failing, found.cases)
    common.say("\n".join([*said, *found.notes]))
