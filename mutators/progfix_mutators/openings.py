"""Places where a whole expression may be built anew, and the parts to build it from."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import libcst as cst

from progfix_mutators import blocks, kinds, material
from progfix_mutators import code as codes
from progfix_mutators.edit import Edit, Slot
from progfix_mutators.site import Site
from progfix_mutators.source import Source

BASE_COST = 3.0
VARIABLES, EXPRESSIONS, CONSTANTS = 7, 5, 3
_RARITY: dict[type, float] = {
    cst.Return: 0.0, cst.If: 0.0, cst.While: 0.3, cst.Assign: 0.6, cst.AugAssign: 0.8, cst.IfExp: 0.5,
    cst.CompIf: 0.5, cst.Lambda: 0.3, cst.ListComp: 0.6, cst.GeneratorExp: 0.6,
}  # fmt: skip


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
        inside = (
            []
            if self._added
            else [each for each in site.descendants() if each.is_value and each.scope is site.scope]
        )
        leaves = {piece.code.text: 1 for piece in material.variables(site)[:VARIABLES]}
        leaves |= {each.code.text: 1 for each in inside[1:12] if "\n" not in each.text} | {"0": 1, "1": 1}
        others = [piece.code.text for piece in material.expressions(site)[:EXPRESSIONS]]
        others += ["2", *map(repr, material.numbers(source)[:CONSTANTS])]
        others += map(source.quoted, material.strings(source)[:CONSTANTS])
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
        cost += BASE_COST + self.rarity
        if not self._added and "".join(site.text.split()) not in "".join(text.split()):
            cost += min(len(site.text) / 15, 2.5)  # it discards what the programmer wrote
        start, end, new, cost, _, slot, filling = (
            blocks.filled(self.slot, code, cost) if self._added else site.replace(code, cost)
        )
        why = "a special case that was not handled" if self._added else "the wrong expression"
        return (
            Edit(start, end, new, site.line, cost, why, "synthesis", "synthesise", slot, filling)
            if cost == cost
            else None
        )


def openings(source: Source, line: int) -> Iterator[Opening]:
    for site in source.by_line.get(line, ()):
        if (
            site.is_value
            and not site.quotes
            and (rarity := _rarity(site)) is not None
            and "input" not in site.text
        ):
            yield Opening(site, Slot(*site.outer, "", "", site.is_test), rarity)
        lines = blocks.lines_of(site) if isinstance(site.node, cst.BaseStatement) and site.function else None
        if (
            lines
            and lines.owner is site.function
            and lines is next((each for each in lines.siblings() if not each.inert), None)
        ):
            for code, _, cost in material.results(site.children[0])[:3]:
                slot = lines.gap(after=False).slot("if ", f":\n\treturn {code.text}", truth=True)
                yield Opening(site.children[0], slot, 2.0 + max(cost, 0))


def _rarity(site: Site) -> float | None:
    parent = site.up
    if isinstance(parent.node, cst.Arg):
        statement = isinstance(parent.up.up.node, cst.Expr) and not parent.node.keyword
        return (0.0 if kinds.callee(parent.up.node) == "print" else 0.8) if statement else None
    if isinstance(parent.node, cst.IfExp) and site.field != "test":
        return None
    return _RARITY.get(type(parent.node))
