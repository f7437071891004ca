"""The patterns of `match`. Their literals and names are edited by the same mutators as any others."""

import itertools
from collections.abc import Iterator

import libcst as cst

from progfix_mutators import Example, Facts, Proposal, Site, constants, ingredients, mutator
from progfix_mutators.blocks import Lines
from progfix_mutators.ingredients import FEW, NEARBY, OFFERED, SHORT


def _example(before: str, after: str | None, facts: Facts | None = None) -> Example:
    def program(clauses: str) -> str:
        return "match x:\n" + "".join(f"    case {each}: f()\n" for each in clauses.split("; "))

    return Example(program(before), after and program(after), facts)


@mutator(
    (cst.MatchValue, cst.MatchOr, cst.MatchSequence),
    _example("1 | 2 | 3", "1 | 3"),
    _example("401", "401 | 403", Facts(material=[403])),
    _example("'y' | 'yes'", "'y' | 'yes' | 'ok'", Facts(material=["ok"])),
    _example("[a, b]", "[b, a]"),
    _example("[a, b]", "[a, b, *_]"),
    _example("_", None),
)
def change_pattern(site: Site, node: cst.CSTNode) -> Iterator[Proposal]:
    """A pattern that matches too much or too little."""
    source, sequence = site.source, isinstance(node, cst.MatchSequence)
    if not sequence and not isinstance(site.up.node, cst.MatchOrElement):
        for last in site.find(cst.MatchValue)[-1:]:
            for value in _inputs(site, last.children[0]):
                yield Proposal(site.inner[1], site.inner[1], f" | {value}", tag="add")
    if isinstance(node, cst.MatchValue) or site.find(cst.MatchStar):
        return
    spans = [each.children[0].outer for each in site.children]
    for one, other in itertools.pairwise(spans):
        yield from (Proposal(*span, "", tag="drop") for span in ((one[0], other[0]), (one[1], other[1])))
    if sequence and spans:
        yield Proposal(spans[-1][1], spans[-1][1], ", *_", tag="star")
        for one, other in itertools.combinations(spans[:FEW], 2):
            swapped = [Proposal(*one, source.text[slice(*other)]), Proposal(*other, source.text[slice(*one)])]
            yield site.together(swapped, tag="swap")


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
    elif not node.guard:
        for code, _, cost in ingredients.conditions(site.source[node.body].children[0])[:OFFERED]:
            yield Proposal(end, end, f" if {code.text}", cost, "guard")
    lines = Lines(site)
    for earlier in map(Lines, cases[1 : cases.index(site)][-FEW:] if node.guard or not takes_all else ()):
        yield lines.move(earlier, after=False, tag="earlier")
