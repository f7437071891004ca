"""Every way of giving a test what it asks for."""

from __future__ import annotations

from collections.abc import Iterator

from progfix.core.source import Context
from progfix.program.expectation import expectations
from progfix.propose.expectations import calls, keys, keywords, members, raising, results, texts
from progfix.propose.expectations.scene import Scene
from progfix.propose.offers import Offer

RULES = (
    raising.checks,
    raising.other_exception,
    raising.other_warning,
    texts.wordings,
    texts.placeholders,
    keys.missing_keys,
    keywords.new_keyword,
    members.missing_member,
    members.protocols,
    calls.awaited_calls,
    results.containers,
)


def offers(context: Context) -> Iterator[Offer]:
    for expectation in expectations(context.observation):
        scene = Scene(context, expectation)
        for rule in RULES:
            context.clock.check()
            yield from rule(scene)
