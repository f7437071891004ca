"""Whole statements as runs of lines, and the proposals that add, remove and shift them."""

from __future__ import annotations

from collections.abc import Iterator

import libcst as cst

from progfix_mutators.edit import Slot
from progfix_mutators.expressions import LAMBDA, Code
from progfix_mutators.site import UNUSABLE, Proposal, Site

JUMPS = (cst.Return, cst.Break, cst.Continue, cst.Raise)
STATEMENTS = (cst.SimpleStatementLine, cst.If, cst.For, cst.While, cst.With, cst.Try)
_INERT = (cst.Import, cst.ImportFrom, cst.Global, cst.Nonlocal, cst.FunctionDef, cst.ClassDef, cst.Pass)


class Lines:
    """A statement that has its lines to itself."""

    def __init__(self, site: Site) -> None:
        self.site, self.source = site, site.source
        self.first, self.last = self.source.line_range(site.node)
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
        return block(self.site.up)

    @property
    def is_first(self) -> bool:
        """Nothing before it in its block does anything."""
        return self is next((each for each in self.siblings() if not each.inert), None)

    @property
    def is_last(self) -> bool:
        return self is self.siblings()[-1]

    @property
    def opens_function(self) -> bool:
        return self.owner is not None and self.owner is self.site.function and self.is_first

    def onward(self) -> list[Lines]:
        """Itself and the rest of its block."""
        return self.siblings()[self.siblings().index(self) :]

    def neighbour(self, step: int) -> Lines | None:
        siblings = self.siblings()
        index = siblings.index(self) + step
        return siblings[index] if 0 <= index < len(siblings) else None

    def text(self, indent: str | None = None) -> str:
        """Its lines, ending in a newline, at its own indent or another."""
        lines = self.source.lines[self.first - 1 : self.last]
        if indent is not None:
            own = self.indent
            lines = [
                indent + line[len(own) :] if line.startswith(own) and line.strip() else line for line in lines
            ]
        text = "".join(lines)
        return text if text.endswith(("\n", "\r")) else text + self.source.newline

    def rewrite(self, text: str, cost: float = 0.0, tag: str = "", through: Lines | None = None) -> Proposal:
        """Put whole lines in its place, or in that of all from it to `through`."""
        end = (through or self).end
        if end == len(self.source.text) and not self.source.text.endswith(("\n", "\r")):
            text = text.removesuffix(self.source.newline)
        return Proposal(self.start, end, text, cost, tag)

    def removal(self, cost: float = 0.0, tag: str = "") -> Proposal:
        alone = len(self.siblings()) == 1 and self.owner is not None
        return self.rewrite(f"{self.indent}pass{self.source.newline}" if alone else "", cost, tag)

    def gap(self, after: bool) -> Gap:
        return Gap(self.site, self.end if after else self.start, self.indent)


class Gap:
    """A place between lines where statements can be added."""

    def __init__(self, site: Site, offset: int, indent: str) -> None:
        self.site, self.offset, self.indent = site, offset, indent
        source = site.source
        self._newline, self._step = source.newline, source.indent
        unended = offset == len(source.text) and not source.text.endswith(("\n", "\r"))
        self._open, self._close = (self._newline, "") if unended else ("", self._newline)

    def _lay_out(self, template: str) -> str:
        body = template.replace("\t", self._step).replace("\n", self._newline + self.indent)
        return self._open + self.indent + body + self._close

    def add(self, template: str, cost: float = 0.0, tag: str = "") -> Proposal:
        """In the template, a newline starts a line and a tab indents it."""
        return Proposal(self.offset, self.offset, self._lay_out(template), cost, tag)

    def add_lines(self, text: str, cost: float = 0.0, tag: str = "") -> Proposal:
        """Add text that is already indented and ends in a newline."""
        text = self._open + text.removesuffix(self._newline) + self._close
        return Proposal(self.offset, self.offset, text, cost, tag)

    def slot(self, before: str, after: str, truth: bool) -> Slot:
        head, _, tail = self._lay_out(f"{before}\0{after}").partition("\0")
        return Slot(self.offset, self.offset, head, tail, truth)


def filled(slot: Slot, code: Code, cost: float = 0.0, tag: str = "") -> Proposal:
    text = code.at(LAMBDA)
    if "\n" in text:
        return UNUSABLE
    return Proposal(slot.start, slot.end, slot.before + text + slot.after, cost, tag, slot, text)


def block(site: Site) -> list[Lines]:
    """The statements of a module or an indented block; none for a body on its header's line."""
    key = (block, site)
    if key not in site.source.memo:
        whole = isinstance(site.node, cst.IndentedBlock | cst.Module)
        site.source.memo[key] = [Lines(child) for child in site.children] if whole else []
    statements: list[Lines] = site.source.memo[key]
    return statements


def lines_of(site: Site) -> Lines | None:
    """None for an `elif`, and for a statement that shares its line."""
    if isinstance(site.node, cst.BaseSmallStatement):
        if len(site.up.children) > 1:
            return None
        site = site.up
    return next((each for each in block(site.up) if each.site is site), None)


def active(site: Site) -> Lines | None:
    """Its lines, if it does something and stands where any statement can."""
    lines = lines_of(site)
    return lines if lines and not lines.inert and not site.scope.is_class else None


def joined(statements: list[Lines], indent: str) -> str:
    return "".join(each.text(indent) for each in statements)


def body_of(site: Site) -> list[Lines]:
    body = getattr(site.node, "body", None)
    return block(site.source[body]) if isinstance(body, cst.IndentedBlock) else []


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


def gaps(site: Site) -> Iterator[Gap]:
    """Where statements are added on account of this one: after it, and before it if it is first."""
    if not (lines := active(site)):
        return
    if lines.is_first:
        yield lines.gap(after=False)
    if not lines.jumps:
        yield lines.gap(after=True)
