"""`progfix repair`."""

import contextlib
import json
from pathlib import Path
from typing import Annotated, Any

import typer

from progfix import api
from progfix.cli import common, flags
from progfix.cli.flags import option
from progfix.cli.terminal import StatusLine, print_diff
from progfix.core.results import Patch, RepairResult
from progfix.report import data, text

REPORTS = ("html", "plot", "markdown", "sarif")


@flags.taking(*flags.FLAGS.keys() - {"allow-read"})
def repair(
    context: typer.Context,
    program: common.Program = None,
    cases: common.Cases = None,
    apply: Annotated[bool, option("--apply", None, "Write the patch, unless its confidence is low.")] = False,
    as_json: common.Json = False,
    html: Annotated[Path | None, option("--html", "FILE", "Write a report as one HTML file.")] = None,
    plot: Annotated[Path | None, option("--plot", "FILE", "Draw the progress curves as SVG or PNG.")] = None,
    markdown: Annotated[Path | None, option("--markdown", "FILE", "Write a pull request comment.")] = None,
    sarif: Annotated[Path | None, option("--sarif", "FILE", "Write the findings and fix as SARIF.")] = None,
    top: Annotated[int, option("--top", "N", "Show the N best patches.", min=1)] = 1,
    ask: Annotated[bool, option("--ask", None, "Ask which result is right where patches disagree.")] = False,
    isolated: common.Isolated = False,
    **_: Any,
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
        options: dict[str, Any] = flags.options_of(context) | {"ask": put_question if ask else None}
        try:
            found = api.repair(program, *(cases or ()), listener=status.follow, **options)
        except api.Interrupted as interrupt:
            found = interrupt.result
        finally:
            status.clear()
    patch = found.partial if found.still_failing else found.patch
    with common.reporting_errors():
        try:
            with contextlib.suppress(BrokenPipeError):
                if as_json:
                    print(json.dumps(data.repair_record(found)), flush=True)
                elif patch:
                    print_diff(patch.diff)
            common.say(text.summary(found, top, status.logged, apply))
        finally:  # what the user asked to be written does not depend on anyone reading
            if apply and patch and found.stopped != "interrupted":
                _apply(patch)
            if html or plot or markdown or sarif:
                common.check_reports(context, *REPORTS)  # a file may have appeared during the search
                _save(found, program or ".", html, plot, markdown, sarif)
    if found.stopped == "interrupted":
        raise typer.Exit(130)
    raise typer.Exit(3 if found.still_failing else int(found.status == "not_repaired"))


def _apply(patch: Patch) -> None:
    if patch.objection:
        common.say(f"Not applied, since {patch.objection}. Read the diff; `git apply` takes it.")
        return
    patch.apply()
    common.say(f"Applied to {', '.join(dict.fromkeys(each.file for each in patch.changes))}.")


def _save(found: RepairResult, name: str, *paths: Path | None) -> None:
    from progfix.report import markdown, page, plot, sarif

    html, picture, comment, log = paths
    if html:
        page.save_repair(html, name, found)
    if picture and found.ranking:
        plot.save(picture, found.sources, found.progress, found.patch)
    if comment:
        comment.write_text(markdown.comment(found), encoding="utf-8")
    if log:
        log.write_text(json.dumps(sarif.log(found, Path.cwd()), indent=2) + "\n", encoding="ascii")
