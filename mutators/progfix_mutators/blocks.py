"""Whole statements as runs of lines, and the proposals that add, remove and shift them."""

from __future__ import annotations

from dataclasses import dataclass

import libcst as cst

from progfix_mutators.code.precedence import LAMBDA
from progfix_mutators.edit import UNUSABLE, Proposal, Slot
from progfix_mutators.expressions import Code
from progfix_mutators.site import Site

HOLE = "\0"  # stands for the filling, in the text of a proposal that is to become a slot
JUMPS = (cst.Return, cst.Break, cst.Continue, cst.Raise)
STATEMENTS = (cst.SimpleStatementLine, cst.If, cst.For, cst.While, cst.With, cst.Try)
_INERT = (cst.Import, cst.ImportFrom, cst.Global, cst.Nonlocal, cst.FunctionDef, cst.ClassDef, cst.Pass)


@dataclass
class Lines:
    """A statement that has its lines to itself."""

    site: Site

    def __post_init__(self) -> None:
        self.source = self.site.source
        self.first, self.last = self.source.line_range(self.site.node)
        self.start, self.end = self.source.starts[self.first - 1], self.source.starts[self.last]
        line = self.source.lines[self.first - 1]
        self.indent = line.removesuffix(line.lstrip(" \t\f"))

    @property
    def simple(self) -> cst.BaseSmallStatement | None:
        node = self.site.node
        return node.body[0] if isinstance(node, cst.SimpleStatementLine) and len(node.body) == 1 else None

    @property
    def jumps(self) -> bool:
        return isinstance(self.simple, JUMPS)

    @property
    def inert(self) -> bool:
        """Moving or removing it cannot mend anything."""
        node = self.simple or self.site.node
        return isinstance(node, _INERT) or (isinstance(node, cst.Expr) and not self.source[node].children)

    @property
    def owner(self) -> Site | None:
        """The compound statement, or the clause, whose block holds it."""
        return self.site.up.parent

    def siblings(self) -> list[Lines]:
        return list(map(Lines, self.site.up.children))

    @property
    def is_first(self) -> bool:
        """Nothing before it in its block does anything."""
        return self == next((each for each in map(Lines, self.site.up.children) if not each.inert), None)

    @property
    def is_last(self) -> bool:
        return self.site is self.site.up.children[-1]

    @property
    def opens_function(self) -> bool:
        return self.owner is not None and self.owner is self.site.function and self.is_first

    def onward(self) -> list[Lines]:
        """Itself and the rest of its block."""
        return [each for each in self.siblings() if each.start >= self.start]

    @property
    def above(self) -> Lines | None:
        index = self.site.up.children.index(self.site)
        return Lines(self.site.up.children[index - 1]) if index else None

    def text(self, indent: str) -> str:
        """Its lines at this indent, ending in a newline."""
        own, lines = self.indent, self.source.lines[self.first - 1 : self.last]
        text = "".join(indent + x.removeprefix(own) if x.startswith(own) and x.strip() else x for x in lines)
        return text if text.endswith(("\n", "\r")) else text + self.source.newline

    def rewrite(self, text: str, cost: float = 0.0, tag: str = "", through: Lines | None = None) -> Proposal:
        """Put whole lines in its place, or in that of all from it to `through`."""
        end = (through or self).end
        if end == len(self.source.text) and not self.source.text.endswith(("\n", "\r")):
            text = text.removesuffix(self.source.newline)
        return Proposal(self.start, end, text, cost, tag)

    def add_lines(self, text: str, after: bool, cost: float = 0.0, tag: str = "") -> Proposal:
        """Put whole lines after it, or before it."""
        at, newline = self.end if after else self.start, self.source.newline
        if at == len(self.source.text) and not self.source.text.endswith(("\n", "\r")):
            text = newline + text.removesuffix(newline)
        return Proposal(at, at, text, cost, tag)

    def add(self, statement: str, after: bool, cost: float = 0.0, tag: str = "") -> Proposal:
        return self.add_lines(self.indent + statement + self.source.newline, after, cost, tag)

    def guard(self, action: str) -> Slot:
        """For the condition of an `if` before it."""
        body = self.source.newline + self.indent + self.source.indent + action
        return slot_of(self.add(f"if {HOLE}:{body}", after=False), truth=True)


def slot_of(proposal: Proposal, truth: bool) -> Slot:
    before, _, after = proposal.text.partition(HOLE)
    return Slot(proposal.start, proposal.end, before, after, truth)


def filled(slot: Slot, code: Code, cost: float = 0.0, tag: str = "") -> Proposal:
    text = code.at(LAMBDA)
    if "\n" in text:
        return UNUSABLE
    return Proposal(slot.start, slot.end, slot.before + text + slot.after, cost, tag, slot, text)


def lines_of(site: Site) -> Lines | None:
    """None for an `elif`, and for a statement that shares its line."""
    if isinstance(site.node, cst.BaseSmallStatement):
        if len(site.up.children) > 1:
            return None
        site = site.up
    return Lines(site) if isinstance(site.up.node, cst.IndentedBlock | cst.Module) else None


def active(site: Site) -> Lines | None:
    """Its lines, if it does something and stands where any statement can."""
    lines = lines_of(site)
    return lines if lines and not lines.inert and not site.scope.is_class else None


def joined(statements: list[Lines], indent: str) -> str:
    return "".join(each.text(indent) for each in statements)


def body_of(site: Site) -> list[Lines]:
    body = getattr(site.node, "body", None)
    return list(map(Lines, site.source[body].children)) if isinstance(body, cst.IndentedBlock) else []


def last_clause(site: Site) -> Site:
    """The clause of a compound statement that comes last in the text."""
    while clause := getattr(site.node, "finalbody", None) or getattr(site.node, "orelse", None):
        site = site.source[clause]
    handlers = getattr(site.node, "handlers", None)
    return site.source[handlers[-1]] if handlers else site


def enclosing(lines: Lines) -> Lines | None:
    """The compound statement around it, within its function."""
    for site in lines.site.ancestors():
        if isinstance(site.node, cst.FunctionDef | cst.ClassDef | cst.Module):
            break
        if isinstance(site.node, cst.BaseCompoundStatement) and (found := lines_of(site)):
            return found
    return None
