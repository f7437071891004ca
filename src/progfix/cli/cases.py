"""`progfix cases`."""

import sys
from pathlib import Path
from typing import Annotated, Any

import typer

from progfix.cli import common, flags
from progfix.cli.flags import argument, option
from progfix.core.errors import InputError
from progfix.core.options import Options
from progfix.core.outputs import check_not_redirected
from progfix.generating import generate
from progfix.program.screen import Screen

GRAMMAR_HELP = "A Fandango grammar of inputs; needs progfix[grammar]."


@flags.taking(*flags.RUNNING, "budget", "jobs")
def cases(
    context: typer.Context,
    reference: Annotated[Path, argument("A program that is known to be right.")],
    count: Annotated[int, option("-n", "N", "How many cases to write. Default: 500.")] = 500,
    like: Annotated[Path | None, option("--like", "FILE", "A case file whose inputs to imitate.")] = None,
    grammar: Annotated[Path | None, option("--grammar", "FILE", GRAMMAR_HELP)] = None,
    **_: Any,
) -> None:
    """Print a case file made from a program known to be right."""
    with common.reporting_errors():
        options = Options(**flags.options_of(context))
        if options.pytest_args:
            raise InputError("arguments after -- go to pytest, which `progfix cases` does not run")
        # Cases may be added to the file that they imitate, unless the shell has just emptied it.
        emptied = like and like.is_file() and not like.stat().st_size
        check_not_redirected([reference, grammar, like if emptied else None])
        screen = Screen(options.folder)
        with screen.errors():
            written, notes = generate(reference, count, like, grammar, options)
        lines = [line for line in written if screen.masked(line) == line]
        sys.stdout.writelines(line + "\n" for line in lines)
        sys.stdout.flush()
    if dropped := len(written) - len(lines):
        common.say(f"Left out: {dropped:,} of the cases, for holding a secret from the environment.")
    for note in notes:
        common.say(screen.masked(note))
