"""`repair --ask`: put the rivals' disagreement to the user."""

import json
import sys
from pathlib import Path

from progfix.cli.common import say
from progfix.core.case import Case
from progfix.core.errors import InputError
from progfix.core.results import Dispute
from progfix.inputs import appending
from progfix.inputs.answers import writable
from progfix.inputs.literals import python_literal
from progfix.worker.compare import tidy


def _reply(prompt: str) -> str:
    """Prompts go to standard error, since standard output holds only the diff."""
    print(prompt, end="", file=sys.stderr, flush=True)
    return sys.stdin.readline().strip()


def ask(dispute: Dispute, case_file: Path) -> Case | None:
    """The case that the answer stands for; None if the user gives none."""
    choices = {chr(ord("a") + index): case for index, case in enumerate(filter(None, dispute.cases))}
    say(f"Patches that pass every case disagree on {dispute.question.input}")
    for letter, case in choices.items():
        say(f"  {letter}) {case.shown_want()}")
    while reply := _reply("Which is right? Give a letter or the right value, or press Enter to stop: "):
        if chosen := choices.get(reply.lower().removesuffix(")")) or _typed(dispute.case, reply):
            if dispute.as_test:
                say(f"To keep it, add this to your tests:\n{dispute.as_test(chosen)}")
            else:
                _offer_to_keep(writable(chosen), case_file)
            return chosen
        say("That is neither a letter above nor a Python or JSON value; text needs quotes.")
    return None


def _offer_to_keep(case: Case, case_file: Path) -> None:
    if not appending.can_append(case_file, case):
        say(f"To keep it, add to {case_file} that {case.shown_input()} gives {case.shown_want()}.")
    elif _reply(f"Add it to {case_file}? [y/N] ").lower() in ("y", "yes"):
        try:
            appending.append(case_file, case)
        except (InputError, OSError) as error:  # the answer still serves this search
            say(f"It was not added: {error}")


def _typed(case: Case, reply: str) -> Case | None:
    for parse in (python_literal, json.loads):
        try:
            value = parse(reply)
        except ValueError:
            continue
        if case.form != "stdin" or isinstance(value, str):
            return case.answered(tidy(value) if case.form == "stdin" else value)
    return case.answered(reply) if case.form == "stdin" else None
