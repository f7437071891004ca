"""`progfix mutants`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from progfix.cli import common
from progfix.core.errors import InputError
from progfix.program.source import parse, read_source
from progfix.report.text import printable
from progfix.worker import layout


def mutants(
    program: Annotated[Path, typer.Argument(help="The file to edit.", show_default=False)],
    line: Annotated[int | None, typer.Option(metavar="N", help="Only the statement on this line.")] = None,
) -> None:
    """List the mutators' edits, likeliest first.

    Each row has the line, the cost, the family and the edited text. A repair also tries templates,
    and what the errors, types and values of its runs suggest.
    """
    from progfix_mutators.engine import Engine
    from progfix_mutators.outline import Unparsable
    from progfix_mutators.source import Source

    with common.reporting_errors():
        file = read_source(program)
        owners = layout.owners(layout.statements(parse(file)))
        if line is not None and line not in owners:
            raise InputError(f"{program}:{line}: no statement is on this line")
        lines = {owners[line].line} if line else {statement.line for statement in owners.values()}
        try:
            engine = Engine(Source(file.text, lines=lines))
        except Unparsable as error:
            raise InputError(f"{program}: libcst cannot read it: {error}") from None
        edits = [edit for at in sorted(lines) for edit in engine.edits(at)]
        for edit in sorted(edits, key=lambda edit: edit.cost):
            start = file.text.rfind("\n", 0, edit.start) + 1
            whole_lines = edit.start == start and file.text[edit.end - 1 : edit.end] in "\n"
            rest = "" if whole_lines else file.text[edit.end : edit.end + 200].partition("\n")[0]
            shown = " ".join((file.text[start : edit.start] + edit.text + rest).split()) or "(deleted)"
            added = "(added) " * (whole_lines and edit.start == edit.end and edit.text.endswith("\n"))
            print(printable(f"{edit.line:>4}  {edit.cost:5.1f}  {edit.family:<11} {added}{shown[:160]}"))
        for name, cause in engine.failures.items():
            print(printable(f"The mutator {name} is left out: {cause}"), file=sys.stderr)
        for at, cause in engine.source.skipped.items():
            print(f"Line {at} gets no edits: {cause}", file=sys.stderr)
