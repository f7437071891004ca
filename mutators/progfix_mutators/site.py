"""A node with its place in the text, and the edits that can be made there."""

from __future__ import annotations

import math
import re
from collections.abc import Iterator
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

import libcst as cst

from progfix_mutators import code as codes
from progfix_mutators import kinds
from progfix_mutators.code import ATOM, Code
from progfix_mutators.edit import Slot

if TYPE_CHECKING:
    from progfix_mutators.scope import Scope
    from progfix_mutators.source import Source

ANCHOR_CHARACTERS = 48  # a longer filling costs more to compile than its merging saves
_OPERATIONS = (cst.BinaryOperation, cst.BooleanOperation, cst.UnaryOperation, cst.Comparison)
_PARTS = (cst.ComparisonTarget, cst.Arg, cst.Index, cst.Slice, cst.SubscriptElement)
_PURE = "abs|all|any|int|len|max|min|ord|sum|str|range|count|index|lower|upper|is[a-z]+|not|and|or|in|if|else"
_UNLIFTABLE = re.compile(rf"\b(?!(?:{_PURE}) ?\()\w+ ?\(|\bfor\b|\blambda\b|:=|\n")
_LOOPS = (cst.For, cst.While)


class Proposal(NamedTuple):
    """An edit before the engine has named and priced it. Make one with a method of Site."""

    start: int
    end: int
    text: str
    cost: float  # infinite if it is ruled out
    tag: str = ""  # tells the ranker the variants of one mutator apart
    slot: Slot | None = None
    filling: str = ""


UNUSABLE = Proposal(0, 0, "", math.nan)


class Site:
    """`node` is the libcst node and `text` its source. `replace` proposes another expression."""

    def __init__(
        self, source: Source, node: cst.CSTNode, parent: Site | None, field: str, scope: Scope
    ) -> None:
        self.source, self.node, self.parent, self.field, self.scope = source, node, parent, field, scope
        self.stored = False  # the target of an assignment or a del
        self.line = 0  # the first line of its statement
        self.quotes: str = parent.quotes if parent else ""  # of the f-strings around it
        self.children: list[Site] = []

    @cached_property
    def inner(self) -> tuple[int, int]:
        return self.source.span(self.node)

    @cached_property
    def outer(self) -> tuple[int, int]:
        """With its own parentheses."""
        if left := getattr(self.node, "lpar", None):
            return self.source.span(left[0])[0], self.source.span(self.node.rpar[-1])[1]  # type: ignore[attr-defined]
        return self.inner

    @cached_property
    def text(self) -> str:
        return self.source.text[slice(*self.inner)]

    @cached_property
    def code(self) -> Code:
        """Its text, ready to be used in another place."""
        if self.outer != self.inner and (isinstance(self.node, cst.Tuple) or "\n" in self.text):
            return Code(self.source.text[slice(*self.outer)])
        return Code(self.text, codes.level_of(self.node))

    @cached_property
    def kind(self) -> str:
        return kinds.infer(self)

    @cached_property
    def is_value(self) -> bool:
        """An expression that is read, and is more than a part of a call or a statement of its own."""
        node, parent = self.node, self.parent
        if self.stored or parent is None or not isinstance(node, cst.BaseExpression):
            return False
        whole = isinstance(parent.node, cst.Expr | cst.ConcatenatedString)
        return not (whole or self.field == "func" or isinstance(node, cst.StarredElement | cst.Yield))

    @cached_property
    def is_test(self) -> bool:
        """Only its truth matters."""
        parent = self.parent
        if parent is None:
            return False
        if isinstance(parent.node, cst.BooleanOperation):
            return parent.is_test
        return self.field == "test" or isinstance(getattr(parent.node, "operator", None), cst.Not)

    @cached_property
    def context(self) -> str:
        """Where it stands, such as "Arg.value"."""
        return f"{type(self.parent.node).__name__}.{self.field}" if self.parent else ""

    @property
    def up(self) -> Site:
        assert self.parent is not None
        return self.parent

    def ancestors(self) -> Iterator[Site]:
        site = self.parent
        while site:
            yield site
            site = site.parent

    def descendants(self) -> Iterator[Site]:
        """Itself and all that is beneath it, in the order of the tree."""
        pending = [self]
        while pending:
            site = pending.pop()
            yield site
            pending += reversed(site.children)

    @cached_property
    def function(self) -> Site | None:
        return next((each for each in self.ancestors() if isinstance(each.node, cst.FunctionDef)), None)

    @cached_property
    def loops(self) -> list[Site]:
        """The loops whose body holds it, innermost first, within its function."""
        found, child = [], self
        for site in self.ancestors():
            if isinstance(site.node, cst.FunctionDef | cst.ClassDef):
                break
            if isinstance(site.node, _LOOPS) and child.field == "body":
                found.append(site)
            child = site
        return found

    def misfit(self, kind: str) -> float:
        """What it costs to put a value of this kind here: infinite if that can only raise."""
        own = self.kind
        if self.line in self.source.raising or self.is_test:
            return min(kinds.distance(own, kind), 0.7)
        gap = kinds.distance(own, kind)
        if gap < 3 or not {kinds.head(own), kinds.head(kind)} <= kinds.NUMBERS | kinds.CONTAINERS:
            return gap
        parent = self.up.node
        operator = codes.symbol(parent.operator) if isinstance(parent, cst.BinaryOperation) else "*"
        demanding = isinstance(parent, cst.Subscript | cst.Slice | cst.Attribute) or self.field == "iter"
        return math.inf if demanding or operator not in ("*", "%") else gap

    @cached_property
    def _anchor(self) -> Slot | None:
        """The expression around it that is compiled as a hole. A wide one lets more candidates merge."""
        if self.quotes or not isinstance(self.node, cst.BaseExpression) or self.stored:
            return None
        anchor = self
        while isinstance(anchor.up.node, cst.ConcatenatedString):
            anchor = anchor.up
        for site in anchor.ancestors():
            if isinstance(site.node, _PARTS):
                continue
            if site.stored or not isinstance(
                site.node, (*_OPERATIONS, cst.Call, cst.Subscript, cst.Attribute)
            ):
                break
            # A new operator may regroup its neighbours, so they must be inside too.
            regroups = isinstance(site.node, _OPERATIONS) and isinstance(anchor.node, _OPERATIONS)
            forced = anchor.field == "func" or (regroups and anchor.outer == anchor.inner)
            if not forced and (len(site.text) > ANCHOR_CHARACTERS or _UNLIFTABLE.search(site.text)):
                break
            anchor = site
        if anchor.code.level == codes.BARE or isinstance(anchor.node, cst.StarredElement):
            return None
        return Slot(*anchor.outer, "", "", anchor.is_test)

    def splice(self, start: int, end: int, text: str, cost: float, tag: str = "") -> Proposal:
        """Put text in place of any part of this site's own text, with no regard to precedence."""
        whole = self.source.text
        if text:
            if start and _is_word(whole[start - 1]) and _is_word(text[0]):
                text = " " + text
            if _is_word(whole[end : end + 1]) and _is_word(text[-1]):
                text += " "
        if self.quotes and (any(mark in text for mark in self.quotes + "\\\n{#") or "lambda" in text):
            swapped = text.translate({34: "'", 39: '"'})
            if any(mark in swapped for mark in self.quotes + "\\\n{#") or "lambda" in text:
                return UNUSABLE
            text = swapped
        slot = self._anchor
        if slot is None:
            return Proposal(start, end, text, cost, tag)
        return Proposal(
            start, end, text, cost, tag, slot, whole[slot.start : start] + text + whole[end : slot.end]
        )

    def replace(self, new: Code | str, cost: float, tag: str = "") -> Proposal:
        """Put another expression here. Costs run from about 2 (a common slip) to 12 (a long shot)."""
        code = codes.parsed(new) if isinstance(new, str) else new
        if code is None:
            return UNUSABLE
        needed = self._needed
        if self.outer == self.inner:
            if code.level == codes.BARE == self.code.level:
                needed = codes.BARE
            return self.splice(*self.inner, code.at(needed), cost, tag)
        for_style = codes.level_of(self.node) >= needed and code.level < codes.NUMBER
        if "\n" in code.text or (for_style and not isinstance(self.node, cst.Tuple)):
            if not isinstance(self.node, cst.Tuple):
                return self.splice(*self.inner, code.text, cost, tag)
            needed = ATOM
        return self.splice(*self.outer, code.at(needed), cost, tag)

    @cached_property
    def _needed(self) -> int:
        return codes.level_needed(self.up.node, self.field)

    def binary(self, left: Code, operator: str, right: Code) -> Code:
        """An operation, spaced as the file spaces them."""
        return codes.binary(left, operator, right, self.source.gap)

    def exchange(self, one: Site, other: Site, cost: float, tag: str = "") -> Proposal:
        """Swap two expressions beneath this site; `one` comes first."""
        first, second = one.replace(other.code, cost), other.replace(one.code, cost)
        if first is UNUSABLE or second is UNUSABLE or one.text == other.text:
            return UNUSABLE
        text = first.text + self.source.text[first.end : second.start] + second.text
        return self.splice(first.start, second.end, text, cost, tag)

    def together(self, parts: list[Proposal], cost: float, tag: str = "") -> Proposal:
        """Several proposals as one. They may lie anywhere, but must not overlap."""
        parts = sorted(parts, key=lambda part: part[:2])
        text, done = "", parts[0].start
        for part in parts:
            if part is UNUSABLE or part.start < done:
                return UNUSABLE
            text, done = text + self.source.text[done : part.start] + part.text, part.end
        slot = parts[0].slot
        if slot and not slot.before and all(part.slot == slot for part in parts):
            filling = self.source.text[slot.start : parts[0].start] + text + self.source.text[done : slot.end]
            return Proposal(parts[0].start, done, text, cost, tag, slot, filling)
        return Proposal(parts[0].start, done, text, cost, tag)


def _is_word(character: str) -> bool:
    return character.isalnum() or character == "_"
