"""`progfix cases`."""

from __future__ import annotations

import sys
from pathlib import Path
from typing import Annotated

import typer

from progfix.cli import common
from progfix.core.errors import InputError
from progfix.core.options import Options
from progfix.core.outputs import check_not_redirected
from progfix.program.screen import Screen


def cases(
    context: typer.Context,
    reference: Annotated[
        Path, typer.Argument(help="A program that is known to be right.", show_default=False)
    ],
    count: Annotated[int, typer.Option("-n", metavar="N", help="How many cases to write.")] = 500,
    like: Annotated[
        Path | None, typer.Option("--like", metavar="FILE", help="A case file whose inputs to imitate.")
    ] = None,
    grammar: Annotated[
        Path | None,
        typer.Option(
            "--grammar", metavar="FILE", help="A Fandango grammar of inputs; needs progfix[grammar]."
        ),
    ] = None,
    function: common.Function = None,
    result: common.Result = None,
    seed: common.Seed = 0,
    budget: common.Budget = None,
    memory: common.Memory = Options.memory,
    jobs: common.Jobs = None,
    python: common.Python = None,
    allow_write: common.AllowWrite = None,
    allow_network: common.AllowNetwork = False,
) -> None:
    """Print a case file made from a program known to be right."""
    from progfix.generating import generate

    with common.reporting_errors():
        options = Options(**common.options_of(context))
        if options.pytest_args:
            raise InputError("arguments after -- go to pytest, which `progfix cases` does not run")
        # Cases may be added to the file that they imitate, unless the shell has just emptied it.
        check_not_redirected(
            [reference, grammar, like if like and like.is_file() and not like.stat().st_size else None]
        )
        screen = Screen(options.folder)
        with screen.errors():
            generated = generate(reference, count, like, grammar, options)
        lines = [line for line in generated.lines if screen.masked(line) == line]
        sys.stdout.writelines(line + "\n" for line in lines)
        sys.stdout.flush()
    if dropped := len(generated.lines) - len(lines):
        common.say(f"Left out: {dropped:,} of the cases, for holding a secret from the environment.")
    for note in generated.notes:
        common.say(screen.masked(note))
