"""`progfix repair`."""

import contextlib
import json
from pathlib import Path
from typing import Annotated, Any

import typer

from progfix import api
from progfix.cli import common
from progfix.cli.terminal import StatusLine, print_diff
from progfix.core.options import Options
from progfix.core.results import Patch, RepairResult
from progfix.report import data, text

REPORTS = ("html", "plot", "markdown", "sarif")


def repair(
    context: typer.Context,
    program: common.Program = None,
    cases: common.Cases = None,
    apply: Annotated[
        bool, typer.Option("--apply", help="Write the patch to the files, unless its confidence is low.")
    ] = False,
    as_json: common.Json = False,
    html: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write a report as one HTML file.")
    ] = None,
    plot: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Draw the progress curves as SVG or PNG.")
    ] = None,
    markdown: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write the findings as a pull request comment.")
    ] = None,
    sarif: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write the findings as SARIF, with the fix.")
    ] = None,
    top: Annotated[
        int, typer.Option(metavar="N", min=1, show_default=False, help="Show the N best patches.")
    ] = 1,
    ask: Annotated[
        bool, typer.Option("--ask", help="Ask which result is right where patches disagree.")
    ] = False,
    budget: common.Budget = None,
    timeout: common.Timeout = None,
    memory: common.Memory = Options.memory,
    jobs: common.Jobs = None,
    seed: common.Seed = 0,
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
    edit_tests: Annotated[
        bool, typer.Option("--edit-tests", help="Also update the names in tests, templates and settings.")
    ] = False,
    require_monotone: common.RequireMonotone = False,
    first: common.First = False,
    doubtful: common.Doubtful = False,
    partial: Annotated[
        bool,
        typer.Option(
            "--partial", help="With no whole patch, print one that mends some cases and breaks none."
        ),
    ] = False,
    reference: common.Reference = None,
    no_borrow: common.NoBorrow = False,
    symbolic: common.Symbolic = False,
    suggest: common.Suggest = None,
    suggest_from: common.SuggestFrom = None,
    without: common.Without = None,
    ranking: common.Ranking = None,
    isolated: common.Isolated = False,
) -> None:
    """Propose a patch that makes the failing cases pass.

    The diff goes to standard output and the summary to standard error. Arguments after -- go to
    pytest, or to a script. Exit status: 0 patched or already passing, 1 no patch, 2 unusable input,
    3 a partial patch, 130 interrupted.
    """
    status = StatusLine()

    def put_question(dispute: Any) -> Any:
        from progfix.cli import asking

        status.clear()
        return asking.ask(dispute, Path(cases[0] if cases else "."))

    with common.reporting_errors(as_json):
        common.check_reports(context, *REPORTS)
        if plot:
            from progfix.report.plot import check

            check(plot)
        options: dict[str, Any] = common.options_of(context) | {"ask": put_question if ask else None}
        try:
            found = api.repair(program, *(cases or ()), listener=status.follow, **options)
        except api.Interrupted as interrupt:
            found = interrupt.result
        finally:
            status.clear()
    interrupted = found.stopped == "interrupted"
    patch = found.partial if found.still_failing else found.patch
    with common.reporting_errors():
        try:
            _show(found, patch, as_json)
            common.say(text.summary(found, top, status.logged, apply))
        finally:  # what the user asked to be written does not depend on anyone reading
            if apply and patch and not interrupted:
                _apply(patch)
            common.check_reports(context, *REPORTS)  # a file may have appeared during the search
            _save(found, program or ".", html, plot)
            _save_for_ci(found, markdown, sarif)
    raise typer.Exit(
        130 if interrupted else 3 if found.still_failing else int(found.status == "not_repaired")
    )


def _show(found: RepairResult, patch: Patch | None, as_json: bool) -> None:
    with contextlib.suppress(BrokenPipeError):
        if as_json:
            print(json.dumps(data.repair_record(found)), flush=True)
        elif patch:
            print_diff(patch.diff)


def _apply(patch: Patch) -> None:
    if patch.objection:
        common.say(f"Not applied, since {patch.objection}. Read the diff; `git apply` takes it.")
        return
    patch.apply()
    common.say(f"Applied to {', '.join(dict.fromkeys(each.file for each in patch.changes))}.")


def _save_for_ci(found: RepairResult, comment: Path | None, log: Path | None) -> None:
    if comment:
        from progfix.report import markdown

        markdown.save(comment, found)
    if log:
        from progfix.report import sarif

        sarif.save(log, found)


def _save(found: RepairResult, name: str, html: Path | None, plot: Path | None) -> None:
    if html:
        from progfix.report.page import save_repair

        save_repair(html, name, found)
    if plot and found.ranking:
        from progfix.report.plot import save

        patched = {file.name: new for file, new in found.patch._rewrites} if found.patch else {}
        save(
            plot,
            found.sources,
            found.progress,
            found.patch.progress if found.patch else None,
            {**found.sources, **patched},
            found.patch.stages if found.patch else (),
        )
