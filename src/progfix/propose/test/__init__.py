"""Candidates from the failing test's own text: what it asks for, put where the code should supply it."""

import functools

from progfix.core.source import Context, Stream
from progfix.program.expectation import Expectation, expectations
from progfix.propose.offers import Offers, in_order, ranked
from progfix.propose.proposer import proposer_of
from progfix.propose.test import raising, texts
from progfix_mutators.evidence import Offer

FAMILY = "test"
START, CASE_FILE_START = 1.0, 4.0  # a case says less than a test, and an easy repair is over by then


def asked_for(context: Context) -> Stream | None:
    observation, stream = context.observation, Offers(context, FAMILY)
    if observation.of_tests or context.unpatched:
        start = START if observation.of_tests else CASE_FILE_START
        for test in expectations(observation):
            stream.add(functools.partial(_offers, context, test), start)
    return stream


def _offers(context: Context, test: Expectation) -> list[Offer]:
    proposer, traces = proposer_of(context.observation), test.outcome.traces
    seen = {(file, line) for file, trace in traces.items() for line in trace.visits}
    ran = (place for place in context.line_costs if place in seen or test.outcome.partial)
    placed = ((proposer.project.editor(file), line) for file, line in ran)
    suspects = [(ed, ed.by_line[line]) for ed, line in placed if ed and line in ed.by_line]
    found = [*texts.wordings(test, suspects, context.observation.material)]
    found += in_order(raising.other_exception(proposer, test), FAMILY)
    found += raising.checks(proposer, test, suspects)
    return ranked(proposer.ranker, found)
