"""Match the statements and variables of a program with those of a reference."""

from __future__ import annotations

import collections
import difflib
import functools
import itertools
from collections.abc import Iterator

import libcst as cst

from progfix_mutators import blocks
from progfix_mutators.expressions import Code, level_of, symbol
from progfix_mutators.memo import once
from progfix_mutators.site import Site, Sites
from progfix_mutators.source import Source, Unparsable

MATCHES, LEAST_LIKENESS = 3, 0.3  # for each of the user's statements; a remoter one is about something else
OPPOSITE, TAKEN = 0.4, -0.3  # added to likeness where a statement faces this one, or has a twin already
LONGEST = 120  # characters of one borrowed part; more would be a rewrite
STATEMENTS_COMPARED, RENAMINGS = 400, 6  # the work grows with the square of the first
GUESSED = 0.2  # the unlikeness of a variable that had to be paired by guess
SIGNATURE_VOTES = 3  # a place in a signature says more than one in a statement
STATEMENTS = (cst.BaseSmallStatement, cst.If, cst.While, cst.For)
_DECLARATIONS = (cst.Import, cst.ImportFrom)
_WRAPPERS = (cst.Arg, cst.Element, cst.Index, cst.SubscriptElement, cst.AssignTarget, cst.ComparisonTarget)

Names = dict[str, str]  # from the reference's variables to the user's


class Program:
    def __init__(self, source: Sites) -> None:
        found = (each for each in source.sites(*STATEMENTS) if not isinstance(each.node, _DECLARATIONS))
        acting = (each for each in found if each.children or not isinstance(each.node, cst.Expr))
        self.statements = list(acting)[:STATEMENTS_COMPARED]
        self.functions = {
            each.node.name.value: [param.name.value for param in each.node.params.params]
            for each in source.by_node.values()
            if isinstance(each.node, cst.FunctionDef)
        }
        self.variables = {
            *self.functions,
            *(name for each in source.by_node.values() for name in each.scope.bound),
        }

    def words(self, names: Names) -> dict[Site, tuple[str, ...]]:
        return {each: _words(each, names) for each in self.statements}


@once
def aligned(source: Sites) -> Alignment | None:
    reference = _reference(source.facts.reference)
    return Alignment(Program(source), reference) if reference else None


@functools.lru_cache(maxsize=1)
def _reference(text: str) -> Program | None:
    try:
        return Program(Source(text))
    except Unparsable:
        return None


class Alignment:
    def __init__(self, ours: Program, theirs: Program) -> None:
        self._ours, self._theirs, self._names = ours, theirs, _variable_map(ours, theirs)
        self._our_words, self._their_words = ours.words({}), theirs.words(self._names)
        # What the two have in common, in the same order, is taken to be right.
        matcher = difflib.SequenceMatcher(
            None, [*self._our_words.values()], [*self._their_words.values()], False
        )
        self._twins: dict[Site, Site] = {}
        self._opposite: dict[Site, list[Site]] = {}
        for tag, low, high, their_low, their_high in matcher.get_opcodes():
            own, other = ours.statements[low:high], theirs.statements[their_low:their_high]
            if tag == "equal":
                self._twins |= zip(own, other, strict=True)
            else:
                self._opposite |= dict.fromkeys(own, other)
        self._shared = set(self._twins.values())

    def _matches(self, site: Site) -> list[tuple[float, Site]]:
        """The reference's likeliest counterparts of a statement, each with how unlike it is."""
        if site in self._twins:
            return [(0.0, self._twins[site])]
        found, opposite = [], self._opposite.get(site, [])
        for other, words in self._their_words.items() if site in self._our_words else ():
            if _is_simple(site) == _is_simple(other):
                likeness = difflib.SequenceMatcher(None, self._our_words[site], words).ratio()
                likeness += OPPOSITE / len(opposite) if other in opposite else TAKEN * (other in self._shared)
                found += [(max(1 - likeness, 0.0), other)] * (likeness >= LEAST_LIKENESS)
        return sorted(found, key=lambda each: each[0])[:MATCHES]

    def changes(self, site: Site) -> Iterator[tuple[list[tuple[Site, Code]], str, float]]:
        """Ways to make a statement read as the reference does: new parts, or else a new whole."""
        for unlikeness, other in self._matches(site) if site not in self._twins else ():
            for names, extra in self._renamings(other):
                pairs = _differences(_header(site), _header(other), names)
                parts = [(a, Code(_written(b, names), level_of(b.node))) for a, b in pairs or ()]
                whole = _written(other, names) if pairs is None and _is_simple(other) else ""
                if len(whole) + sum(len(code.text) for _, code in parts) <= LONGEST:
                    yield parts, whole, unlikeness + extra

    def missing(self, site: Site) -> Iterator[tuple[bool, str, float]]:
        """Statements that only the reference has, after or before this one's counterpart, as templates."""
        for (unlikeness, other), step in itertools.product(self._matches(site), (-1, 1)):
            if (lines := blocks.lines_of(other)) and (beside := lines.neighbour(step)):
                new = beside.site.children[0] if beside.simple else beside.site
                if new in self._their_words and new not in self._shared:
                    rows = [
                        row.removeprefix(beside.indent) for row in _written(new, self._names).splitlines()
                    ]
                    text = "\n".join(filter(str.strip, rows)).replace(new.source.indent, "\t")
                    if len(text) <= LONGEST:
                        yield step > 0, text, unlikeness

    def _renamings(self, statement: Site) -> Iterator[tuple[Names, float]]:
        """The map of variables, completed in a few ways if the statement reads one that it lacks."""
        mentions = [each for part in _header(statement) for each in part.find(cst.Name)]
        read = {each.text for each in mentions if each.scope.home_of(each.text) in statement.scope.chain}
        unknown = sorted(read & self._theirs.variables - self._names.keys())
        spare = sorted(self._ours.variables - set(self._names.values()))
        for chosen in itertools.islice(itertools.permutations(spare, len(unknown)), RENAMINGS):
            yield self._names | dict(zip(unknown, chosen, strict=True)), GUESSED * bool(unknown)


def _is_simple(statement: Site) -> bool:
    return isinstance(statement.node, cst.BaseSmallStatement)


def _header(statement: Site) -> list[Site]:
    """What stands on a statement's own line."""
    return (
        [statement]
        if _is_simple(statement)
        else [x for x in statement.children if x.field not in ("body", "orelse")]
    )


def _written(site: Site, names: Names) -> str:
    """In the user's names. A lambda keeps those of its parameters."""
    mentions = [each for each in site.find(cst.Name) if each.text in names]
    owners = (each.scope.home_of(each.text).owner for each in mentions)
    free = (
        x
        for x, owner in zip(mentions, owners, strict=True)
        if not (owner and isinstance(owner.node, cst.Lambda))
    )
    text = site.rewritten((each, names[each.text]) for each in free)
    return text if isinstance(site.node, cst.BaseStatement) else " ".join(map(str.strip, text.splitlines()))


def _own_words(site: Site, names: Names) -> list[str]:
    """What a node says, apart from its children."""
    node = site.node
    if isinstance(node, cst.Name | cst.Integer | cst.Float | cst.SimpleString | cst.FormattedStringText):
        return [names.get(node.value) or node.value.replace("'", '"')]
    name = getattr(node, "attr", None) or getattr(node, "keyword", None)
    words = [symbol(operator)] if (operator := getattr(node, "operator", None)) else []
    if name or not isinstance(node, _WRAPPERS) or getattr(node, "star", ""):
        words.append(f"<{type(node).__name__}>{name.value if name else ''}")
    return words


def _words(statement: Site, names: Names) -> tuple[str, ...]:
    nodes = (each for part in _header(statement) for each in part.descendants())
    return type(statement.node).__name__, *(word for each in nodes for word in _own_words(each, names))


def _differences(ours: list[Site], theirs: list[Site], names: Names) -> list[tuple[Site, Site]] | None:
    """The smallest expressions to exchange so that the nodes agree; None if no exchange will do."""
    if [each.field for each in ours] != [each.field for each in theirs]:
        return None
    found = []
    for one, other in zip(ours, theirs, strict=True):
        same = _own_words(one, {}) == _own_words(other, names)
        inner = _differences(one.children, other.children, names) if same else None
        if inner is None or (inner and isinstance(one.node, cst.FormattedString)):
            nodes = (one.node, other.node)
            if not all(
                isinstance(x, cst.BaseExpression) and not isinstance(x, cst.StarredElement) for x in nodes
            ):
                return None
            inner = [(one, other)]
        found += inner
    return found


def _variable_map(ours: Program, theirs: Program) -> Names:
    """By where the variables stand in signatures, and in statements of one shape."""
    votes = collections.Counter[tuple[str, str]]()
    spare = (name for name in ours.functions if name not in theirs.functions)
    for name, parameters in theirs.functions.items():
        if own := (name if name in ours.functions else next(spare, "")):
            pairs = zip((name, *parameters), (own, *ours.functions[own]), strict=False)
            votes.update(dict.fromkeys(pairs, SIGNATURE_VOTES))
    words = [[*each.words({}).values()] for each in (theirs, ours)]
    shapes = [[*each.words(dict.fromkeys(each.variables, "_")).values()] for each in (theirs, ours)]
    for _, low, high, own_low, own_high in difflib.SequenceMatcher(
        None, shapes[0], shapes[1], False
    ).get_opcodes():
        for at, own_at in (
            enumerate(range(own_low, own_high), low) if high - low == own_high - own_low else ()
        ):
            matcher = difflib.SequenceMatcher(None, shapes[0][at], shapes[1][own_at])
            for start, own_start, size in matcher.get_matching_blocks():
                votes.update(
                    zip(words[0][at][start : start + size], words[1][own_at][own_start:], strict=False)
                )
    votes.update((name, name) for name in sorted(ours.variables & theirs.variables))
    names: Names = {}
    for (their, our), _ in sorted(votes.items(), key=lambda vote: (-vote[1], vote[0][0] != vote[0][1])):
        if their in theirs.variables - names.keys() and our in ours.variables - {*names.values()}:
            names[their] = our
    return names
