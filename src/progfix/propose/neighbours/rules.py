"""Every way of learning from a neighbour."""

from __future__ import annotations

from collections.abc import Iterator

from progfix.core.source import Context
from progfix.core.variant import Place
from progfix.localise.changed import just_written
from progfix.propose.neighbours import blocks, definitions, expressions, statements, usage
from progfix.propose.neighbours.index import Neighbourhood
from progfix.propose.offers import Offer

RULES = (
    expressions.near_copies,
    expressions.arguments,
    statements.companions,
    blocks.enclosures,
    blocks.handlers,
    statements.other_branch,
    statements.habits,
    definitions.decorators,
    definitions.class_methods,
)


def offers(context: Context, place: Place) -> Iterator[Offer]:
    file, line = place
    if (near := neighbourhood(context, file)) and (site := near.home.by_line.get(line)):
        for rule in RULES:
            yield from rule(near, site)
        if place in just_written(context.observation):
            yield from usage.fillings(site)


def neighbourhood(context: Context, file: str) -> Neighbourhood | None:
    """None if the file cannot be parsed."""
    known = context.once(_neighbourhoods)
    if file not in known:
        try:
            known[file] = Neighbourhood(context.observation, file)
        except (SyntaxError, RecursionError):
            known[file] = None
    return known[file]


def _neighbourhoods(_: Context) -> dict[str, Neighbourhood | None]:
    return {}
