"""The arguments that several commands share, and how every command reports bad input."""

from __future__ import annotations

import contextlib
import dataclasses
import json
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

import typer

from progfix.cli import settings
from progfix.core.errors import InputError
from progfix.core.options import Options
from progfix.core.outputs import check_outputs
from progfix.report.data import error_record
from progfix.report.text import printable
from progfix.suites.pool import InternalError


def _option(name: str, metavar: str | None, text: str) -> Any:
    return typer.Option(name, metavar=metavar, help=text, show_default=False)


Program = Annotated[
    str | None,
    typer.Argument(help="The file or package to edit. Default: the project here.", show_default=False),
]
Cases = Annotated[
    list[str] | None,
    typer.Argument(help="A case file, or pytest files, folders and node ids.", show_default=False),
]
Json = Annotated[bool, _option("--json", None, "Print one JSON object in place of the usual output.")]
Budget = Annotated[
    float | None, _option("--budget", "SECONDS", "Wall time for it all. Default: 60; pytest, 300.")
]
Timeout = Annotated[
    float | None, _option("--timeout", "SECONDS", "Time for one case. Default: a sixth of the budget.")
]
Memory = Annotated[int, _option("--memory", "MB", "For all the processes of one worker. Default: 1024.")]
Jobs = Annotated[int | None, _option("--jobs", "N", "Workers. Default: one a core, as far as memory allows.")]
Seed = Annotated[
    int, _option("--seed", "N", "Seeds generated inputs and the program's `random`. Default: 0.")
]
Function = Annotated[str | None, _option("--function", "NAME", "The function that the cases call.")]
Result = Annotated[str | None, _option("--result", "NAME", "The variable that holds a script's result.")]
Tolerance = Annotated[
    float | None, _option("--tolerance", "X", "Relative tolerance for floats. Default: by their digits.")
]
IgnorePrompts = Annotated[
    bool, _option("--ignore-prompts", None, "The text given to input() is no part of the output.")
]
Python = Annotated[str | None, _option("--python", "PATH", "The interpreter or venv that runs the code.")]
Lines = Annotated[str | None, _option("--lines", "RANGES", "Only these lines: 10-20,35 or pkg/a.py:10-20.")]
Since = Annotated[str | None, _option("--since", "GIT_REF", "Only lines changed since this commit.")]
Base = Annotated[
    str | None, _option("--base", "GIT_REF", "Your change counts from here. Default: the last green version.")
]
AllowWrite = Annotated[
    list[Path] | None, _option("--allow-write", "PATH", "Let the code write here. May be repeated.")
]
AllowNetwork = Annotated[
    bool,
    _option("--allow-network", None, "Let the code reach other hosts, and servers that it did not start."),
]
RequireMonotone = Annotated[bool, _option("--require-monotone", None, "Refuse a patch whose progress dips.")]
First = Annotated[bool, _option("--first", None, "Take the first passing patch, and look for no rivals.")]
Doubtful = Annotated[
    bool, _option("--doubtful", None, "Propose a passing patch even if it is probably wrong.")
]
Reference = Annotated[Path | None, _option("--reference", "FILE", "A program that is known to be right.")]
NoBorrow = Annotated[bool, _option("--no-borrow", None, "Take no expressions from the reference.")]
Without = Annotated[
    list[str] | None,
    _option("--without", "FAMILY", "Leave out a family of edits, or `progress`. May be repeated."),
]
Ranking = Annotated[
    Path | None, _option("--ranking", "FILE", "Use this ranking, as `locate --json` prints one.")
]
Symbolic = Annotated[
    bool, _option("--symbolic", None, "Separate rivals with CrossHair; needs progfix[symbolic].")
]
Suggest = Annotated[
    list[Path] | None, _option("--suggest", "FILE", "A diff or new code to check and mend. May be repeated.")
]
SuggestFrom = Annotated[
    str | None, _option("--suggest-from", "COMMAND", "Give it a brief, and take its output as a suggestion.")
]


def _take_defaults(context: typer.Context, isolated: bool) -> bool:
    if not isolated:
        with reporting_errors():
            context.default_map = settings.defaults(Path.cwd())
    return isolated


Isolated = Annotated[
    bool,
    typer.Option(
        "--isolated", help="Ignore [tool.progfix] in pyproject.toml.", is_eager=True, callback=_take_defaults
    ),
]


def options_of(context: typer.Context) -> dict[str, Any]:
    """Those of a command's parameters that are named as fields of Options, ready to pass on."""
    names = {field.name for field in dataclasses.fields(Options)}
    options = {name: value for name, value in context.params.items() if name in names}
    options |= {name: tuple(options.get(name) or ()) for name in ("allow_write", "without", "suggest")}
    if "no_borrow" in context.params:
        options["borrow"] = not context.params["no_borrow"]
    return options | {"pytest_args": context.obj or ()}


def say(text: str) -> None:
    with contextlib.suppress(BrokenPipeError):
        print(printable(text), file=sys.stderr)


@contextlib.contextmanager
def reporting_errors(as_json: bool = False) -> Iterator[None]:
    """Unusable input ends the command with its message and status 2."""
    try:
        yield
    except (InputError, OSError, InternalError) as error:
        if isinstance(error, BrokenPipeError):
            raise
        message = (
            f"{error.filename}: {error.strerror}"
            if isinstance(error, OSError) and error.filename
            else str(error)
        )
        if as_json:
            print(json.dumps(error_record(message)))
        say(f"progfix: {message}")
        raise typer.Exit(2) from None


def check_reports(context: typer.Context, *names: str) -> None:
    """Refuse these options unless they name files that may be written."""
    given = context.params
    cases = given["cases"] or ()
    inputs = [
        given["program"],
        *cases,
        given.get("reference"),
        given.get("ranking"),
        *(given.get("suggest") or ()),
    ]
    outputs = {f"--{name}": Path(given[name]) for name in names if given[name]}
    check_outputs(outputs, inputs)
