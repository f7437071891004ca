"""A node with its place in the text, and the edits that can be made there."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from functools import cache, cached_property

import libcst as cst

from progfix_mutators import expressions as codes
from progfix_mutators import kinds
from progfix_mutators.code.precedence import ATOM, BARE, NUMBER
from progfix_mutators.document import Document
from progfix_mutators.edit import UNUSABLE, Proposal, Slot
from progfix_mutators.expressions import Code

ANCHOR_CHARACTERS = 48  # a longer filling costs more to compile than its merging saves
_OPERATIONS = (cst.BinaryOperation, cst.BooleanOperation, cst.UnaryOperation, cst.Comparison)
_ANCHORS = (*_OPERATIONS, cst.Call, cst.Subscript, cst.Attribute)
_PARTS = (cst.ComparisonTarget, cst.Arg, cst.Index, cst.Slice, cst.SubscriptElement)
_PURE = frozenset(
    "abs all any int len max min ord sum str range count index lower upper isinstance isdigit isalpha "
    "isalnum isspace islower isupper".split()
)
_LOOPS = (cst.For, cst.While)
_CONSTANT_KINDS = {"True": "bool", "False": "bool", "None": "None"}
_OTHER_QUOTES = str.maketrans("'\"", "\"'")
_is_a = cache(issubclass)  # libcst's classes are abstract ones, for which `isinstance` is slow


class Scope:
    """The variables of a module, a class, a function, a lambda or a comprehension."""

    def __init__(self, owner: Site | None) -> None:
        self.owner, self.is_class = owner, bool(owner and isinstance(owner.node, cst.ClassDef))
        self.bound: dict[str, int] = {}  # the offset from which each has a value
        self.uses: dict[str, list[Site]] = {}
        self.declared: set[str] = set()  # as global or nonlocal
        around = owner.scope.chain if owner else []
        self.chain: list[Scope] = [self, *(each for each in around if not each.is_class)]  # those it can see

    def home_of(self, name: str) -> Scope:
        """The module, if no other has the name."""
        return next((scope for scope in self.chain if name in scope.bound), self.chain[-1])


class Site:
    """`node` is the libcst node and `text` its source. `replace` proposes another expression."""

    def __init__(
        self, source: Document[Site], node: cst.CSTNode, parent: Site | None, field: str, scope: Scope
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
            source.memo[home, name] = kinds.merged(seen if seen or home.owner else source.kinds_seen(name))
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
    def setting(self) -> tuple[str, ...]:
        """What the ranker knows of its place."""
        around = (each for each in (self, *self.ancestors()) if each.field in ("body", "orelse", "handlers"))
        statement = next((each for each in around if not isinstance(each.node, cst.BaseExpression)), self)
        context = f"{type(self.parent.node).__name__}.{self.field}" if self.parent else ""
        return f"in {context}", f"at {type(self.node).__name__}", f"within {type(statement.node).__name__}"

    @property
    def up(self) -> Site:
        assert self.parent is not None
        return self.parent

    def ancestors(self) -> Iterator[Site]:
        site = self.parent
        while site:
            yield site
            site = site.parent

    @cached_property
    def subtree(self) -> list[Site]:
        """Itself and all that is beneath it, in the order of the tree."""
        found, pending = [], [self]
        while pending:
            found.append(site := pending.pop())
            pending += reversed(site.children)
        return found

    def find(self, *types: type) -> list[Site]:
        if (self, types) not in self.source.memo:
            self.source.memo[self, types] = [x for x in self.subtree if _is_a(type(x.node), types)]
        found: list[Site] = self.source.memo[self, types]
        return found

    @cached_property
    def variables(self) -> list[Site]:
        """The mentions of variables in an expression, or in a statement's own line."""
        names = (each for each in self.find(cst.Name) if each.line == self.line)
        return [each for each in names if each.text in each.scope.home_of(each.text).bound]

    def calls(self, name: str) -> bool:
        return any(kinds.callee(each.node) == name for each in self.find(cst.Call))

    @cached_property
    def function(self) -> Site | None:
        return next((each for each in self.ancestors() if isinstance(each.node, cst.FunctionDef)), None)

    @property
    def top(self) -> Site:
        return self.function or self.source.root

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
            if site.stored or not isinstance(site.node, _ANCHORS):
                break
            # A new operator may regroup its neighbours, so they must be inside too.
            regroups = isinstance(site.node, _OPERATIONS) and isinstance(anchor.node, _OPERATIONS)
            forced = anchor.field == "func" or (regroups and anchor.outer == anchor.inner)
            if not forced and not site._liftable:
                break
            anchor = site
        if anchor.code.level == BARE or isinstance(anchor.node, cst.StarredElement):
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
        if self.quotes and not (banned := set(self.quotes + "\\\n{#")).isdisjoint(text):
            text = text.translate(_OTHER_QUOTES)
            if not banned.isdisjoint(text):
                return UNUSABLE
        return _placed(whole, self._anchor, start, end, text, cost, tag)

    def replace(self, new: Code | str, cost: float = 0.0, tag: str = "") -> Proposal:
        """Put another expression here. Costs run from about 2 (a common slip) to 12 (a long shot)."""
        code = codes.parsed(new) if isinstance(new, str) else new
        if code is None:
            return UNUSABLE
        needed = self._needed
        if self.outer == self.inner:
            if code.level == BARE == self.code.level:
                needed = BARE
            return self.splice(*self.inner, code.at(needed), cost, tag)
        for_style = codes.level_of(self.node) >= needed and code.level < NUMBER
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

    @cached_property
    def _needed(self) -> int:
        return codes.level_needed(self.up.node, self.field)

    def binary(self, left: Code, operator: str, right: Code) -> Code:
        """An operation, spaced as the file spaces them."""
        return codes.binary(left, operator, right, self.source.gap)

    def exchange(self, one: Site, other: Site, cost: float = 0.0, tag: str = "") -> Proposal:
        """Swap two expressions beneath this site; `one` comes first."""
        first, second = one.replace(other.code), other.replace(one.code)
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
        is_shared = slot and not slot.before and all(part.slot == slot for part in parts)
        return _placed(self.source.text, slot if is_shared else None, parts[0].start, done, text, cost, tag)


def _placed(
    whole: str, slot: Slot | None, start: int, end: int, text: str, cost: float, tag: str
) -> Proposal:
    filling = whole[slot.start : start] + text + whole[end : slot.end] if slot else ""
    return Proposal(start, end, text, cost, tag, slot, filling)


def _is_word(character: str) -> bool:
    return character.isalnum() or character == "_"
