"""The flags that set a field of Options. Each is declared once, whichever commands take it."""

import dataclasses
import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

import typer

from progfix.core.options import Options

Command = Callable[..., None]
Flag = tuple[Any, str | None, str]  # the type, the name of the value, and the help

# A flag that is left out keeps the default of its field.
FLAGS: dict[str, Flag] = {
    "budget": (float, "SECONDS", "Wall time for it all. Default: 60; pytest, 300."),
    "timeout": (float, "SECONDS", "Time for one case. Default: a sixth of the budget."),
    "memory": (int, "MB", "For all the processes of one worker. Default: 1024."),
    "jobs": (int, "N", "Workers. Default: one a core, as far as memory allows."),
    "seed": (int, "N", "Seeds generated inputs and the program's `random`. Default: 0."),
    "function": (str, "NAME", "The function that the cases call."),
    "result": (str, "NAME", "The variable that holds a script's result."),
    "tolerance": (float, "X", "Relative tolerance for floats. Default: by their digits."),
    "ignore-prompts": (bool, None, "The text given to input() is no part of the output."),
    "python": (str, "PATH", "The interpreter or venv that runs the code."),
    "lines": (str, "RANGES", "Only these lines: 10-20,35 or pkg/a.py:10-20."),
    "since": (str, "GIT_REF", "Only lines changed since this commit."),
    "base": (str, "GIT_REF", "Your change counts from here. Default: the last green version."),
    "allow-write": (list[Path], "PATH", "Let the code write here. May be repeated."),
    "allow-read": (list[Path], "PATH", "Let submissions read here. May be repeated."),
    "allow-network": (bool, None, "Let the code reach other hosts, and servers that it did not start."),
    "edit-tests": (bool, None, "Also update the names in tests, templates and settings."),
    "require-monotone": (bool, None, "Refuse a patch whose progress dips."),
    "first": (bool, None, "Take the first passing patch, and look for no rivals."),
    "doubtful": (bool, None, "Propose a passing patch even if it is probably wrong."),
    "partial": (bool, None, "With no whole patch, print one that mends some cases and breaks none."),
    "reference": (Path, "FILE", "A program that is known to be right."),
    "no-borrow": (bool, None, "Take no expressions from the reference."),
    "symbolic": (bool, None, "Separate rivals with CrossHair; needs progfix[symbolic]."),
    "suggest": (list[Path], "FILE", "A diff or new code to check and mend. May be repeated."),
    "suggest-from": (str, "COMMAND", "Give it a brief, and take its output as a suggestion."),
    "without": (list[str], "FAMILY", "Leave out a family of edits, or `progress`. May be repeated."),
    "ranking": (Path, "FILE", "Use this ranking, as `locate --json` prints one."),
}
RUNNING = ("memory", "seed", "function", "result", "python", "allow-write", "allow-network")
RANKING = (*RUNNING, "timeout", "tolerance", "ignore-prompts", "lines", "without")
SEARCHING = (*RANKING, "require-monotone", "first", "doubtful", "reference", "no-borrow", "symbolic")


def option(name: str, metavar: str | None, text: str, **settings: Any) -> Any:
    return typer.Option(name, metavar=metavar, help=text, show_default=False, **settings)


def argument(text: str) -> Any:
    return typer.Argument(help=text, show_default=False)


def taking(*names: str, **own: Flag) -> Callable[[Command], Command]:
    """Put some of FLAGS, and a command's own, in the place of its last parameter, which takes keywords."""

    def extended(command: Command) -> Command:
        *first, _ = inspect.signature(command).parameters.values()
        chosen = own | {name: flag for name, flag in FLAGS.items() if name in names}
        added = [_parameter(name, *flag) for name, flag in chosen.items()]
        vars(command)["__signature__"] = inspect.Signature([*first, *added])
        return command

    return extended


def _parameter(name: str, kind: Any, metavar: str | None, text: str) -> inspect.Parameter:
    hint = Annotated[kind | None, option(f"--{name}", metavar, text)]
    field = name.replace("-", "_")
    return inspect.Parameter(field, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=hint)


def options_of(context: typer.Context) -> dict[str, Any]:
    """Those of a command's parameters that are named as fields of Options, ready to pass on."""
    options = {"borrow": not context.params.get("no_borrow"), "pytest_args": context.obj or ()}
    for field in dataclasses.fields(Options):
        if (value := context.params.get(field.name)) is not None:
            options[field.name] = tuple(value) if isinstance(value, list) else value
    return options
