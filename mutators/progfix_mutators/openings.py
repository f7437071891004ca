"""Places where a whole expression may be built anew, and the parts to build it from."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import libcst as cst

from progfix_mutators import blocks, constants, ingredients, kinds
from progfix_mutators import expressions as codes
from progfix_mutators.code import syntax, trees
from progfix_mutators.costs import SET_COSTS
from progfix_mutators.edit import Edit, Slot
from progfix_mutators.ingredients import FEW, NEARBY, PAIRED
from progfix_mutators.site import Site
from progfix_mutators.source import Source

_COSTS = SET_COSTS["synthesise"]  # by the type of the node that holds the expression
CONSTANTS = 3  # of each type; every leaf multiplies the expressions to try


@dataclass(frozen=True)
class Opening:
    site: Site  # the expression to replace, or one beside the guard to add
    slot: Slot
    rarity: float  # as a cost

    @property
    def _added(self) -> bool:
        return bool(self.slot.before)

    def request(self) -> tuple[Any, ...]:
        """The slot, what fills it now, and the leaves with their sizes, as plain data."""
        site, source = self.site, self.site.source
        original = "False" if self._added else site.code.text
        inside = [each for each in site.subtree if each.is_value and each.scope is site.scope]
        leaves = {piece.code.text: 1 for piece in ingredients.variables(site)[:PAIRED]}
        leaves |= {x.code.text: 1 for x in inside[1 : NEARBY + 2] if not (self._added or x.multiline)}
        leaves |= {"0": 1, "1": 1}
        others = [piece.code.text for piece in ingredients.expressions(site)[: FEW + 1]]
        others += ["2", *map(repr, constants.numbers(site)[:CONSTANTS])]
        others += map(source.quoted, constants.strings(site)[:CONSTANTS])
        leaves = dict.fromkeys(others, 2) | leaves
        repeats = isinstance(site.up.node, cst.While) and not self._added
        return tuple(self.slot), original, list(leaves.items()), repeats

    def edit(self, text: str, cost: float) -> Edit | None:
        site = self.site
        if site.source.quoted("") == '""' and '"' not in text:
            text = text.replace("'", '"')
        code = codes.parsed(text)
        if code is None:
            return None
        cost += _COSTS[""] + self.rarity
        if not self._added:
            before, after = (syntax.parse_expression(f"({each})") for each in (site.text, text))
            if trees.shape(before) not in map(trees.shape, trees.parts(after)):
                cost += ingredients.bulk(site)
        made = blocks.filled(self.slot, code, cost) if self._added else site.replace(code, cost)
        start, end, new, cost, _, slot, filling = made
        why = "a special case that was not handled" if self._added else "the wrong expression"
        edit = Edit(start, end, new, site.line, cost, why, "synthesis", "synthesise", slot, filling)
        return None if math.isnan(cost) else edit


def openings(source: Source, line: int) -> Iterator[Opening]:
    for site in source.by_line.get(line, ()):
        if site.is_value and not site.quotes and (rarity := _rarity(site)) is not None:
            if not site.calls("input"):
                yield Opening(site, Slot(*site.outer, "", "", site.is_test), rarity)
        lines = blocks.lines_of(site) if isinstance(site.node, cst.BaseStatement) else None
        if lines and lines.opens_function:
            for code, _, cost in ingredients.results(site.children[0])[:CONSTANTS]:
                slot = lines.guard(f"return {code.text}")
                yield Opening(site.children[0], slot, _COSTS["guard"] + max(cost, 0))


def _rarity(site: Site) -> float | None:
    parent = site.up
    if isinstance(parent.node, cst.Arg):
        statement = isinstance(parent.up.up.node, cst.Expr) and not parent.node.keyword
        return _COSTS["print" if kinds.callee(parent.up.node) == "print" else "Arg"] if statement else None
    if isinstance(parent.node, cst.IfExp) and site.field != "test":
        return None
    return _COSTS.get(type(parent.node).__name__)
