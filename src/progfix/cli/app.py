"""The typer application."""

import importlib
from typing import Annotated

import typer

from progfix.cli.flags import option

COMMANDS = ("repair", "locate", "mutants", "cases", "batch", "compare")


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"progfix {version('progfix')}")
        raise typer.Exit


Version = Annotated[bool, option("--version", None, "Print the version.", callback=_show_version)]


def _overview(version: Version = False) -> None:
    """Repair Python programs from their tests. Start with: progfix repair prog.py cases.jsonl"""


def run(arguments: list[str]) -> int:
    """Arguments after "--" reach the command as `context.obj`."""
    split = arguments.index("--") if "--" in arguments else len(arguments)
    app = typer.Typer(
        add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False, rich_markup_mode=None
    )
    app.callback()(_overview)
    for name in [name for name in COMMANDS if name in arguments[:1]] or COMMANDS:
        app.command(name)(getattr(importlib.import_module(f"progfix.cli.{name}"), name))
    try:
        app(arguments[:split], prog_name="progfix", obj=tuple(arguments[split + 1 :]))
    except SystemExit as stop:
        return int(stop.code or 0)
    return 0
