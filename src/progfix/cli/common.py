"""The arguments that several commands share, and how every command reports bad input."""

import contextlib
import json
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

import typer

from progfix.cli import settings
from progfix.cli.flags import argument, option
from progfix.core.errors import InputError
from progfix.core.outputs import check_outputs
from progfix.report import plot
from progfix.report.data import error_record
from progfix.report.text import printable
from progfix.suites.pool import InternalError


def _defaults(context: typer.Context, isolated: bool) -> bool:
    if not isolated:
        with reporting_errors():
            context.default_map = settings.defaults(Path.cwd())
    return isolated


Program = Annotated[str | None, argument("The file or package to edit. Default: the project here.")]
Cases = Annotated[list[str] | None, argument("A case file, or pytest files, folders and node ids.")]
Json = Annotated[bool, option("--json", None, "Print one JSON object in place of the usual output.")]
Isolated = Annotated[
    bool,
    option("--isolated", None, "Ignore [tool.progfix] in pyproject.toml.", is_eager=True, callback=_defaults),
]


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
        message = str(error)
        if isinstance(error, OSError) and error.filename:
            message = f"{error.filename}: {error.strerror}"
        if as_json:
            print(json.dumps(error_record(message)))
        say(f"progfix: {message}")
        raise typer.Exit(2) from None


def check_reports(context: typer.Context, *names: str) -> None:
    """Refuse these options unless they name files that may be written."""
    given = context.params
    inputs = [given.get(name) for name in ("program", "reference", "ranking")]
    inputs += [*(given["cases"] or ()), *(given.get("suggest") or ())]
    check_outputs({f"--{name}": Path(given[name]) for name in names if given[name]}, inputs)
    if given["plot"]:
        plot.check(Path(given["plot"]))
