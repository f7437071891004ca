"""`repair --ask`: put the rivals' disagreement to the user."""

from __future__ import annotations

import json
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from progfix.cli.common import say
from progfix.core.case import Case
from progfix.inputs.literals import python_literal
from progfix.worker.compare import tidy

if TYPE_CHECKING:
    from progfix.core.results import Dispute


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
            if _reply(f"Add it to {case_file}? [y/N] ").lower() in ("y", "yes"):
                _append(case_file, chosen.as_line())
            return chosen
        say("That is neither a letter above nor a Python or JSON value; text needs quotes.")
    return None


def _typed(case: Case, reply: str) -> Case | None:
    for parse in (python_literal, json.loads):
        try:
            value = parse(reply)
        except ValueError:
            continue
        if case.form != "stdin" or isinstance(value, str):
            return case.answered(tidy(value) if case.form == "stdin" else value)
    return case.answered(reply) if case.form == "stdin" else None


def _append(path: Path, line: str) -> None:
    """Keep the file's line ends, and an array of cases valid JSON."""
    from progfix.inputs.read import ARRAY

    raw = path.read_bytes()
    newline = b"\r\n" if b"\r\n" in raw else b"\n"
    with path.open("r+b") as file:
        if ARRAY.match(raw.decode("utf-8-sig")) and raw.rstrip().endswith(b"]"):
            file.seek(len(raw.rstrip()[:-1].rstrip().removesuffix(b",")))
            file.write(b"," + newline + line.encode() + newline + b"]" + newline)
            file.truncate()
        else:
            file.seek(len(raw))
            file.write(newline * (not raw.endswith(b"\n")) + line.encode() + newline)
