"""The patterns of `match`. Their literals and names are edited by the same mutators as any others."""

from __future__ import annotations

import itertools
from collections.abc import Iterator

import libcst as cst

from progfix_mutators import constants, predicates
from progfix_mutators.blocks import Lines
from progfix_mutators.edit import Facts, Proposal
from progfix_mutators.ingredients import FEW, NEARBY, OFFERED, SHORT
from progfix_mutators.registry import Example, mutator
from progfix_mutators.site import Site


def _example(before: str, after: str | None, facts: Facts | None = None) -> Example:
    def program(clauses: str) -> str:
        return "match x:\n" + "".join(f"    case {each}: f()\n" for each in clauses.split("; "))

    return Example(program(before), after and program(after), facts)


@mutator(
    (cst.MatchValue, cst.MatchOr, cst.MatchSequence, cst.MatchStar),
    _example("1 | 2 | 3", "1 | 3"),
    _example("401", "401 | 403", Facts(material=[403])),
    _example("'y' | 'yes'", "'y' | 'yes' | 'ok'", Facts(material=["ok"])),
    _example("[a, b]", "[b, a]"),
    _example("[a, b]", "[a, b, *_]"),
    _example("[a, b]", "[a, *b]"),
    _example("[a, *b]", "[a, b]"),
    _example("[a, *_]", "[a]"),
    _example("_", None),
)
def change_pattern(site: Site, node: cst.CSTNode) -> Iterator[Proposal]:
    """A pattern that matches too much or too little."""
    source, parts, sequence = site.source, site.children, isinstance(node, cst.MatchSequence)
    if isinstance(node, cst.MatchValue | cst.MatchOr) and not isinstance(site.up.node, cst.MatchOrElement):
        last = site.find(cst.MatchValue)[-1:]
        for value in _inputs(site, last[0].children[0]) if last else ():
            yield Proposal(site.inner[1], site.inner[1], f" | {value}", tag="add")
    if sequence or isinstance(node, cst.MatchOr):
        spans = [_span(each) for each in parts]
        for one, other in itertools.pairwise(spans):
            yield from (Proposal(*span, "", tag="drop") for span in ((one[0], other[0]), (one[1], other[1])))
        for one, other in itertools.combinations(spans[:FEW] if sequence else (), 2):
            swapped = [Proposal(*one, source.text[slice(*other)]), Proposal(*other, source.text[slice(*one)])]
            yield site.together(swapped, tag="swap")
        if sequence and parts and not any(isinstance(each.node, cst.MatchStar) for each in parts):
            start, end = spans[-1]
            yield Proposal(end, end, ", *_", tag="star")
            if isinstance(last_item := parts[-1].children[0].node, cst.MatchAs) and not last_item.pattern:
                yield Proposal(start, start, "*", tag="star")
    elif isinstance(node, cst.MatchStar):
        yield Proposal(site.inner[0], site.inner[0] + 1, "", tag="star")


def _span(part: Site) -> tuple[int, int]:
    """Of an item or an alternative, less the separator after it."""
    if isinstance(part.node, cst.MatchStar):
        return part.inner[0], part.children[0].inner[1] if part.children else part.source.span(
            part.node.whitespace_before_name
        )[1] + len("_")
    return part.children[0].outer


def _inputs(site: Site, like: Site) -> list[str]:
    """Values of the failing cases that are of a literal's type."""
    values = dict.fromkeys(constants.scalars(list(site.source.facts.material)))
    fitting = (each for each in values if type(each).__name__ == like.kind and len(repr(each)) <= SHORT)
    return [site.source.quoted(each) if isinstance(each, str) else repr(each) for each in fitting][:NEARBY]


@mutator(
    cst.MatchCase,
    _example("[a] if a > 0; 1", "[a]; 1"),
    _example("[a]", "[a] if a > 0"),
    _example("int(); bool()", "bool(); int()"),
)
def change_case(site: Site, node: cst.MatchCase) -> Iterator[Proposal]:
    """A `case` in the wrong place, or with a guard too many or too few."""
    pattern, cases = site.children[0], site.up.children
    end = pattern.outer[1]
    takes_all = isinstance(pattern.node, cst.MatchAs) and not pattern.node.pattern  # only the last one may
    if node.guard and (not takes_all or site is cases[-1]):
        yield Proposal(end, site.source[node.guard].outer[1], "", tag="unguard")
    for code, _, cost in (
        predicates.conditions(site.source[node.body].children[0])[:OFFERED] if not node.guard else ()
    ):
        yield Proposal(end, end, f" if {code.text}", cost, "guard")
    lines = Lines(site)
    for earlier in map(Lines, cases[1 : cases.index(site)][-FEW:] if node.guard or not takes_all else ()):
        parts = [earlier.gap(after=False).add_lines(lines.text()), lines.rewrite("")]
        yield site.together(parts, tag="earlier")
