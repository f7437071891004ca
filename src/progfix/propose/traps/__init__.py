"""Python's traps: code that runs, and does not do what it seems to."""

import ast
import itertools
import subprocess
from collections.abc import Iterator

from progfix.core.observation import Observation
from progfix.core.signal import Clue, Evidence
from progfix.core.source import Context, Stream
from progfix.localise.changed import just_written
from progfix.propose.offers import Offers, ranked
from progfix.propose.proposer import proposer_of
from progfix.propose.traps import choices, linter
from progfix.propose.traps.rules import TRAPS
from progfix.worker.errors import places
from progfix_mutators.code.editing import Editor
from progfix_mutators.evidence import Offer
from progfix_mutators.ranker import cost
from progfix_mutators.templates import library
from progfix_mutators.templates.engine import editable

FOUND, GUESSED = "traps", "library"  # the families: a trap is a reason for a patch, and a guess is none
LATE_START = 6.0  # single edits go first in a case file, where they take microseconds, and in a change
FINDING_WEIGHT = 1.5  # log odds for a line of which ruff warns
LINES_READ, MOST_FILLINGS = 150, 400  # of the ranking; of all templates together
CLEAR = 3.0  # a cheaper trap is rare in sound code, and so is evidence in itself
UNCLEAR = {"unclear trap": 1.0}


def traps(context: Context) -> Stream | None:
    observation = context.observation
    if len(observation.variant.steps) > observation.of_tests:
        return None
    is_first = observation.of_tests and not just_written(observation)
    stream = Offers(context, FOUND)
    stream.add(lambda: list(_offers(context)), 0.0 if is_first else LATE_START)
    return stream


def _statements(context: Context) -> Iterator[tuple[Editor, ast.stmt]]:
    """The suspects, and what makes data at import in their files."""
    project, suspects = proposer_of(context.observation).project, list(context.line_costs)[:LINES_READ]
    for ed in filter(None, map(project.editor, dict(suspects))):
        for line, statement in ed.by_line.items():
            makes_data = isinstance(statement, ast.Assign | ast.AnnAssign) and not ed.function_of(statement)
            if isinstance(statement, ast.stmt) and (makes_data or (ed.file, line) in suspects):
                yield ed, statement


def _offers(context: Context) -> Iterator[Offer]:
    observation, proposer = context.observation, proposer_of(context.observation)
    found = [Offer("ruff", x.why, x.fix, (), {"trap": 1.0}) for x in linter.findings_run(observation)]
    known = choices.Choices(observation)
    for ed, statement in _statements(context):
        context.clock.check()
        engine, handlers = proposer.engine(ed), getattr(statement, "handlers", ())
        nodes = (node for each in (statement, *handlers) for node in editable(ed, each))
        found += itertools.islice(engine.offers(engine.drafts(nodes, library.traps(), {})), MOST_FILLINGS)
        for node in places.parts(statement):
            found += (each.having({"trap": 1.0}) for trap in TRAPS for each in trap(ed, node))
            found += known.queries(ed, node)
            yield from known.guesses(ed, node)
    for offer in ranked(proposer.ranker, found):
        is_clear = cost(offer.features) < CLEAR
        yield offer._replace(family=FOUND) if is_clear else offer._replace(family=GUESSED).having(UNCLEAR)


def findings(observation: Observation) -> Evidence:
    """The lines that failing tests ran, and of which ruff warns."""
    if observation.variant.steps or not observation.of_tests:
        return {}
    try:
        return {(x.file, x.line): Clue(FINDING_WEIGHT, x.why) for x in linter.findings_run(observation)}
    except (OSError, subprocess.CalledProcessError):  # the ranking does without; the source reports it
        return {}
