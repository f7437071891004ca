"""Run the mutators over a line and price what they propose."""

import math
from collections.abc import Callable, Iterator
from typing import Any

from progfix_mutators import costs, registry
from progfix_mutators.code.editing import Splice
from progfix_mutators.edit import Edit, Proposal
from progfix_mutators.evidence import Features, Offer
from progfix_mutators.outline import outline_of
from progfix_mutators.registry import TIER_COSTS, Mutator, mutators_for
from progfix_mutators.site import Site
from progfix_mutators.source import Source

CROWDED_SITES = 40  # in a longer statement, such as a table, each site is that much less likely
EXERCISE_LINES = 120  # a longer file is taken for part of a project, where people make other mistakes
# A pattern of `case` is no expression, and most edits would make it a syntax error.
FIT_FOR_PATTERNS = frozenset(
    "change_number retype_digit flip_constant change_string retype_character swap_attribute "
    "swap_variable".split()
)

# A priced proposal. Most are never tried, so an Edit is made only on request.
Priced = tuple[float, Proposal, Mutator, int]


def applicable(source: Source, line: int, tier: int) -> Iterator[tuple[Site, Mutator]]:
    for site in source.by_line.get(line, ()):
        for mutator in mutators_for(type(site.node), tier):
            if not (site.in_pattern and mutator.built_in) or mutator.name in FIT_FOR_PATTERNS:
                yield site, mutator


def style_of(text: str) -> str:
    is_exercise = text.count("\n") <= EXERCISE_LINES and not outline_of(text).relative_import
    return costs.EXERCISES if is_exercise else costs.PROJECTS


def edit_of(priced: Priced) -> Edit:
    cost, (start, end, text, _, _, slot, filling), mutator, line = priced
    return Edit(start, end, text, line, cost, mutator.why, mutator.family, mutator.name, slot, filling)


def features_of(cost: float) -> Features:
    """To the ranker, a mutator's own cost is one feature."""
    return {"mutator": 1.0, "mutator's cost": cost}


def offer_of(file: str, priced: Priced) -> Offer:
    cost, (start, end, text, *_), mutator, line = priced
    return Offer(mutator.name, mutator.why, [Splice(file, start, end, text, line)], (), features_of(cost))


class Engine:
    """Offers each distinct edit of one source once."""

    failures = registry.failures  # plug-ins that are left out, each with the cause

    def __init__(self, source: Source) -> None:
        self.source = source
        self.style = style_of(source.text)
        self.ruled_out = 0  # edits that could only raise, given the types seen
        self._seen: set[Any] = set()

    def offers(self, line: int, tier: int, check: Callable[[], object] = lambda: None) -> list[Priced]:
        """Those of one tier for the statement that starts on a line. `check` may raise to end this early."""
        text, seen = self.source.text, self._seen
        best: dict[Any, Priced] = {}
        crowd = math.log(max(len(self.source.by_line.get(line, ())) / CROWDED_SITES, 1))
        for site, mutator in applicable(self.source, line, tier):
            check()
            rule = mutator.name if mutator.built_in else ""
            for proposal in mutator.function(site, site.node) if rule else self._of_plug_in(mutator, site):
                start, end, new, cost, tag, slot, filling = proposal
                if not cost < math.inf:
                    self.ruled_out += cost == math.inf
                    continue
                key = (slot, filling) if slot else (start, end, new)
                if key not in seen and text[start:end] != new:
                    price, factor = costs.price(rule, tag, site.setting, self.style)
                    cost = price + factor * cost + crowd
                    if key not in best or cost < best[key][0]:
                        best[key] = cost, proposal, mutator, line
        seen.update(best)
        return list(best.values())

    def _of_plug_in(self, mutator: Mutator, site: Site) -> list[Proposal]:
        name = f"{mutator.function.__module__}.{mutator.name}"
        try:
            proposals = [] if name in self.failures else list(mutator.function(site, site.node))
            for each in proposals:
                if not isinstance(each, Proposal) or not isinstance(each.text, str):
                    raise TypeError(f"it yields {each!r}, which is not a Proposal of text")
            return [each._replace(cost=float(each.cost)) for each in proposals]
        except (Exception, SystemExit) as error:
            self.failures[name] = f"it fails on line {site.line} ({type(error).__name__}: {error})"
            return []

    def edits(self, line: int) -> list[Edit]:
        return [edit_of(offer) for tier in range(len(TIER_COSTS)) for offer in self.offers(line, tier)]
