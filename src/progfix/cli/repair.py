"""`progfix repair`, and its `--ask`, which puts the rivals' disagreement to the user."""

import contextlib
import json
import sys
from pathlib import Path
from typing import Annotated, Any

import typer

from progfix import api
from progfix.cli import common, flags
from progfix.cli.flags import option
from progfix.cli.terminal import StatusLine, print_diff
from progfix.core.case import Case
from progfix.core.errors import InputError
from progfix.core.results import Dispute, Patch, RepairResult
from progfix.inputs import appending
from progfix.inputs.answers import writable
from progfix.inputs.literals import python_literal
from progfix.report import data, text
from progfix.worker.compare import tidy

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

    def put_question(dispute: Dispute) -> Case | None:
        status.clear()
        return _ask(dispute, Path(cases[0] if cases else "."))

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


def _reply(prompt: str) -> str:
    """Prompts go to standard error, since standard output holds only the diff."""
    print(prompt, end="", file=sys.stderr, flush=True)
    return sys.stdin.readline().strip()


def _ask(dispute: Dispute, case_file: Path) -> Case | None:
    """The case that the answer stands for; None if the user gives none."""
    choices = {chr(ord("a") + index): case for index, case in enumerate(filter(None, dispute.cases))}
    common.say(f"Patches that pass every case disagree on {dispute.question.input}")
    for letter, case in choices.items():
        common.say(f"  {letter}) {case.shown_want()}")
    while reply := _reply("Which is right? Give a letter or the right value, or press Enter to stop: "):
        if chosen := choices.get(reply.lower().removesuffix(")")) or _typed(dispute.case, reply):
            if dispute.as_test:
                common.say(f"To keep it, add this to your tests:\n{dispute.as_test(chosen)}")
            else:
                _offer_to_keep(writable(chosen), case_file)
            return chosen
        common.say("That is neither a letter above nor a Python or JSON value; text needs quotes.")
    return None


def _offer_to_keep(case: Case, case_file: Path) -> None:
    if not appending.can_append(case_file, case):
        common.say(f"To keep it, add to {case_file} that {case.shown_input()} gives {case.shown_want()}.")
    elif _reply(f"Add it to {case_file}? [y/N] ").lower() in ("y", "yes"):
        try:
            appending.append(case_file, case)
        except (InputError, OSError) as error:  # the answer still serves this search
            common.say(f"It was not added: {error}")


def _typed(case: Case, reply: str) -> Case | None:
    for parse in (python_literal, json.loads):
        try:
            value = parse(reply)
        except ValueError:
            continue
        if case.form != "stdin" or isinstance(value, str):
            return case.answered(tidy(value) if case.form == "stdin" else value)
    return case.answered(reply) if case.form == "stdin" else None
