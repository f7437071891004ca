"""A node with its place in the text, and the edits that can be made there."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from functools import cache, cached_property
from typing import Any

import libcst as cst

from progfix_mutators import expressions as codes
from progfix_mutators import kinds
from progfix_mutators.document import Document
from progfix_mutators.edit import UNUSABLE, Facts, Proposal, Slot
from progfix_mutators.expressions import ATOM, Code
from progfix_mutators.scope import Scope

__all__ = ["UNUSABLE", "Proposal", "Site", "Sites"]

ANCHOR_CHARACTERS = 48  # a longer filling costs more to compile than its merging saves
LENIENT_MISFIT = 0.7  # the most that a kind counts where the line raises, or only truth matters
_OPERATIONS = (cst.BinaryOperation, cst.BooleanOperation, cst.UnaryOperation, cst.Comparison)
_PARTS = (cst.ComparisonTarget, cst.Arg, cst.Index, cst.Slice, cst.SubscriptElement)
_PURE = frozenset(
    "abs all any int len max min ord sum str range count index lower upper isinstance isdigit isalpha "
    "isalnum isspace islower isupper".split()
)
_LOOPS = (cst.For, cst.While)
_CONSTANT_KINDS = {"True": "bool", "False": "bool", "None": "None"}
_is_a = cache(issubclass)  # libcst's classes are abstract ones, for which `isinstance` is slow


class Sites(Document):
    """A document's sites, which Source fills in, and its habits of style."""

    root: Site

    def __init__(self, text: str, facts: Facts | None, lines: Collection[int] | None) -> None:
        super().__init__(text, facts, lines)
        self.by_node: dict[cst.CSTNode, Site] = {}
        self.by_line: dict[int, list[Site]] = {}
        self.names: list[Site] = []  # every mention of a name
        self.memo: dict[Any, Any] = {}  # for mutators' helpers

    def __getitem__(self, node: cst.CSTNode) -> Site:
        return self.by_node[node]

    def sites(self, *types: type) -> Iterator[Site]:
        return (site for site in self.by_node.values() if _is_a(type(site.node), types))

    @cached_property
    def gap(self) -> str:
        """What the file puts around an operator."""
        operations = self.sites(cst.BinaryOperation, cst.ComparisonTarget)
        spaced = Counter(not each.node.operator.whitespace_before.empty for each in operations)  # type: ignore[attr-defined]
        return "" if spaced[False] > spaced[True] else " "

    @cached_property
    def _quote(self) -> str:
        used = Counter(site.text[-1] for site in self.sites(cst.SimpleString))
        return "'" if used["'"] > used['"'] else '"'

    def quoted(self, value: str, quote: str = "") -> str:
        """A string literal in the given quotes, or the file's own."""
        quote, literal = quote or self._quote, repr(value)
        return literal if quote in value or literal[0] == quote else quote + literal[1:-1] + quote


class Site:
    """`node` is the libcst node and `text` its source. `replace` proposes another expression."""

    def __init__(
        self, source: Sites, node: cst.CSTNode, parent: Site | None, field: str, scope: Scope[Site]
    ) -> None:
        self.source, self.node, self.parent, self.field, self.scope = source, node, parent, field, scope
        self.stored = False  # the target of an assignment or a del
        self.line = 0  # the first line of its statement
        self.quotes: str = parent.quotes if parent else ""  # of the f-strings around it
        self.in_pattern: bool = field == "pattern" or bool(parent and parent.in_pattern)  # of a `case`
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
        if self.outer != self.inner and (isinstance(self.node, cst.Tuple) or self.multiline):
            return Code(self.source.text[slice(*self.outer)])
        return Code(self.text, codes.level_of(self.node))

    @cached_property
    def kind(self) -> str:
        node, source = self.node, self.source
        if isinstance(node, cst.Name):
            return _CONSTANT_KINDS.get(node.value) or self.kind_of(node.value)
        if isinstance(node, cst.Attribute):
            return kinds.merged(source.kinds_seen(self.text))
        if isinstance(node, cst.Call):
            own = source.outline.functions if isinstance(node.func, cst.Name) else source.outline.methods
            if signature := own.get(kinds.callee(node)):
                return source.result_of(signature.line)
        return kinds.infer(node, lambda part: source[part].kind)

    @cached_property
    def head(self) -> str:
        """Its kind, less that of the elements."""
        return kinds.head(self.kind)

    def kind_of(self, name: str) -> str:
        """The kind of a variable as seen on this line, or else anywhere in its scope."""
        source, home = self.source, self.scope.home_of(name)
        uses, seen = home.uses.get(name, ()), source.kinds_seen(name, self.line)
        if seen and not any(use.stored for use in uses if use.line == self.line):
            return kinds.merged(seen)
        if (home, name) not in source.memo:
            lines = {use.line for use in uses} | {home.owner.line if home.owner else 0}
            seen = [kind for line in lines for kind in source.kinds_seen(name, line)]
            source.memo[home, name] = kinds.merged(seen if seen or home.outer else source.kinds_seen(name))
        kind: str = source.memo[home, name]
        return kind

    @property
    def raised(self) -> Collection[str]:
        """The classes of the exceptions that its statement raised."""
        return self.source.raised.get(self.line, ())

    @property
    def multiline(self) -> bool:
        first, last = self.source.line_range(self.node)
        return first < last

    @cached_property
    def is_value(self) -> bool:
        """An expression that is read, and is more than a part of a call or a statement of its own."""
        node, parent = self.node, self.parent
        if self.stored or self.in_pattern or parent is None or not isinstance(node, cst.BaseExpression):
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
        return self.field in ("test", "guard") or isinstance(getattr(parent.node, "operator", None), cst.Not)

    @cached_property
    def context(self) -> str:
        """Where it stands, such as "Arg.value"."""
        return f"{type(self.parent.node).__name__}.{self.field}" if self.parent else ""

    @cached_property
    def setting(self) -> tuple[str, ...]:
        """What the ranker knows of its place."""
        around = (each for each in (self, *self.ancestors()) if each.field in ("body", "orelse", "handlers"))
        statement = next((each for each in around if not isinstance(each.node, cst.BaseExpression)), self)
        return (
            f"in {self.context}",
            f"at {type(self.node).__name__}",
            f"within {type(statement.node).__name__}",
        )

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
        return iter(self._subtree)

    @cached_property
    def _subtree(self) -> list[Site]:
        found, pending = [], [self]
        while pending:
            found.append(site := pending.pop())
            pending += reversed(site.children)
        return found

    def find(self, *types: type) -> list[Site]:
        return [each for each in self._subtree if _is_a(type(each.node), types)]

    def calls(self, name: str) -> bool:
        return any(kinds.callee(each.node) == name for each in self.find(cst.Call))

    @cached_property
    def parts(self) -> set[str]:
        """The texts of the expressions in it."""
        return {each.text for each in self.find(cst.BaseExpression)}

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
        gap = kinds.distance(self.kind, kind)
        if self.raised or self.is_test:
            return min(gap, LENIENT_MISFIT)
        if gap < kinds.UNLIKE or not {self.head, kinds.head(kind)} <= kinds.NUMBERS | kinds.CONTAINERS:
            return gap
        parent = self.up.node
        operator = codes.symbol(parent.operator) if isinstance(parent, cst.BinaryOperation) else "*"
        demanding = isinstance(parent, cst.Subscript | cst.Slice | cst.Attribute) or self.field == "iter"
        return math.inf if demanding or operator not in ("*", "%") else gap

    def strain(self, kind: str) -> float:
        """A milder misfit, for an edit whose purpose may be to change the kind."""
        return min(self.misfit(kind), kinds.UNLIKE) / 2

    @cached_property
    def _liftable(self) -> bool:
        """Whether it is short, and can be evaluated once more without effect."""
        if len(self.text) > ANCHOR_CHARACTERS or self.multiline:
            return False
        special = self.find(cst.Call, cst.CompFor, cst.Lambda, cst.NamedExpr)
        return all(kinds.callee(each.node) in _PURE for each in special)

    @cached_property
    def _anchor(self) -> Slot | None:
        """The expression around it that is compiled as a hole. A wide one lets more candidates merge."""
        if self.quotes or self.in_pattern or not isinstance(self.node, cst.BaseExpression) or self.stored:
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
            if not forced and not site._liftable:
                break
            anchor = site
        if anchor.code.level == codes.BARE or isinstance(anchor.node, cst.StarredElement):
            return None
        return Slot(*anchor.outer, "", "", anchor.is_test)

    def splice(self, start: int, end: int, text: str, cost: float = 0.0, tag: str = "") -> Proposal:
        """Put text in place of any part of this site's own text, with no regard to precedence."""
        whole = self.source.text
        if text:
            if start and _is_word(whole[start - 1]) and _is_word(text[0]):
                text = " " + text
            if _is_word(whole[end : end + 1]) and _is_word(text[-1]):
                text += " "
        if self.quotes and (any(mark in text for mark in self.quotes + "\\\n{#")):
            swapped = text.translate({34: "'", 39: '"'})
            if any(mark in swapped for mark in self.quotes + "\\\n{#"):
                return UNUSABLE
            text = swapped
        slot = self._anchor
        if slot is None:
            return Proposal(start, end, text, cost, tag)
        return Proposal(
            start, end, text, cost, tag, slot, whole[slot.start : start] + text + whole[end : slot.end]
        )

    def replace(self, new: Code | str, cost: float = 0.0, tag: str = "") -> Proposal:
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

    def respell(self, token: cst.CSTNode, text: str, cost: float = 0.0, tag: str = "") -> Proposal:
        """Put text in place of one of its operators or names."""
        return self.splice(*self.source.span(token), text, cost, tag)

    def extend(self, suffix: str, cost: float = 0.0, tag: str = "") -> Proposal:
        """Add an attribute, a call or a subscript."""
        return self.replace(codes.suffixed(self.code, suffix), cost, tag)

    def rewritten(self, changes: Iterable[tuple[Site, str]]) -> str:
        """Its text, with some of the sites in it changed."""
        text, start = self.text, self.inner[0]
        for part, new in sorted(changes, key=lambda change: change[0].inner, reverse=True):
            text = text[: part.inner[0] - start] + new + text[part.inner[1] - start :]
        return text

    @cached_property
    def _needed(self) -> int:
        return codes.level_needed(self.up.node, self.field)

    def binary(self, left: Code, operator: str, right: Code) -> Code:
        """An operation, spaced as the file spaces them."""
        return codes.binary(left, operator, right, self.source.gap)

    def exchange(self, one: Site, other: Site, cost: float = 0.0, tag: str = "") -> Proposal:
        """Swap two expressions beneath this site; `one` comes first."""
        first, second = one.replace(other.code, cost), other.replace(one.code, cost)
        if first is UNUSABLE or second is UNUSABLE or one.text == other.text:
            return UNUSABLE
        text = first.text + self.source.text[first.end : second.start] + second.text
        return self.splice(first.start, second.end, text, cost, tag)

    def together(self, parts: list[Proposal], cost: float = 0.0, tag: str = "") -> Proposal:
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
