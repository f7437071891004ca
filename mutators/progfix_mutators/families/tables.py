"""An entry left out of a table of words."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator

import libcst as cst

from progfix_mutators import constants, ingredients
from progfix_mutators.costs import RATES, tags
from progfix_mutators.edit import Facts, Proposal
from progfix_mutators.ingredients import FEW, NEARBY, SHORT
from progfix_mutators.registry import Example, mutator
from progfix_mutators.site import Site


def _inputs(site: Site, known: list[str]) -> Iterator[tuple[str, float, str]]:
    """Whole strings that the failing cases were given, then single words of all their values."""
    given = [each for each in constants.scalars(list(site.source.facts.material)) if isinstance(each, str)]
    found = dict.fromkeys(each for each in (*given, *constants.words(site.source)) if 0 < len(each) <= SHORT)
    shapes = set(map(_shape, known))
    for rank, word in enumerate(
        [each for each in found if each.isprintable() and each not in known][:NEARBY]
    ):
        yield word, RATES["earlier word"] * rank, tags(strange=_shape(word) not in shapes)


def _shape(word: str) -> tuple[bool, ...]:
    return word.islower(), word.isupper(), " " in word, len(word) == 1


def with_entry(site: Site, text: str, cost: float, tag: str) -> Proposal:
    """Add to a display after its last entry, on a line of its own if that has one."""
    source, last = site.source, site.children[-1]
    start, end = last.inner[0], last.children[-1].outer[1]
    indent = source.text[source.starts[source.line_range(last.node)[0] - 1] : start]
    return Proposal(end, end, f",{source.newline + indent if indent.isspace() else ' '}{text}", cost, tag)


@mutator(
    (cst.List, cst.Tuple, cst.Set),
    Example("YES = ('y', 'yes')", "YES = ('y', 'yes', 'true')", Facts(material=["true"])),
    Example("x = [1, 2]", None, Facts(material=["true"])),
)
def add_word(site: Site, node: cst.List | cst.Tuple | cst.Set) -> Iterator[Proposal]:
    """A word missing from a list of them."""
    items = [each.children[0] for each in site.children]
    words = [word for each in items if (word := constants.string_value(each)) is not None]
    if 1 < len(items) == len(words) and not site.quotes and not isinstance(site.up.node, cst.Element):
        for word, cost, tag in _inputs(site, words):
            yield with_entry(site, site.source.quoted(word, items[-1].text[-1]), cost, tag)


@mutator(
    cst.Dict,
    Example(
        "T = {\n    'y': True,\n    'n': False,\n}",
        "T = {\n    'y': True,\n    'n': False,\n    'on': True,\n}",
        Facts(material=["on"]),
    ),
    Example(
        "T = {'a': 1, 'b': 2}", "T = {'a': 1, 'b': 2, 'c': 7}", Facts(material=["c"], mismatches=[(7, None)])
    ),
)
def add_entry(site: Site, node: cst.Dict) -> Iterator[Proposal]:
    """A key missing from a table."""
    source = site.source
    pairs = [each.children for each in site.children if isinstance(each.node, cst.DictElement)]
    keys = [key for each, _ in pairs if (key := constants.string_value(each)) is not None]
    if not 1 < len(keys) == len(node.elements) or site.quotes:
        return
    quote, sorts = pairs[-1][0].text[-1], {value.head for _, value in pairs}
    values = [
        (text, "common")
        for text, _ in Counter(value.text for _, value in pairs if not value.multiline).most_common(FEW)
    ]
    for want, _ in source.facts.mismatches[:FEW]:
        if type(want).__name__ in sorts and len(repr(want)) < SHORT:
            values.append((source.quoted(want, quote) if isinstance(want, str) else repr(want), "expected"))
    for word, cost, how in _inputs(site, keys):
        key = source.quoted(word, quote)
        nearest = max(pairs, key=lambda pair: ingredients.likeness(pair[0].text, key))[1].text
        for value, tag in ((nearest, "nearest"), *values):
            yield with_entry(site, f"{key}: {value}", cost, f"{tag},{how}")


@mutator(
    cst.ConcatenatedString, Example("x = ['a', 'b' 'c']", "x = ['a', 'b', 'c']"), Example("x = 'b' 'c'", None)
)
def add_comma(site: Site, node: cst.ConcatenatedString) -> Iterator[Proposal]:
    """Two strings joined for want of a comma."""
    whole = next(
        each for each in (site, *site.ancestors()) if not isinstance(each.up.node, cst.ConcatenatedString)
    )
    if isinstance(whole.up.node, cst.Element | cst.Arg) and whole.outer == whole.inner:
        if not getattr(whole.up.node, "keyword", None):
            end = site.children[0].inner[1]
            yield Proposal(end, end, ",", tag=type(whole.up.node).__name__)
