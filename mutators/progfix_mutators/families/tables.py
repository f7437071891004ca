"""An entry left out of a table of words."""

from __future__ import annotations

import itertools
from collections import Counter
from collections.abc import Iterator, Sequence

import libcst as cst

from progfix_mutators import blocks, kinds, material
from progfix_mutators.edit import Facts
from progfix_mutators.registry import Example, mutator
from progfix_mutators.site import Proposal, Site

WORDS_TRIED, VALUES_TRIED = 12, 4


def _inputs(site: Site) -> list[str]:
    """Whole strings that the failing cases were given, then single words of all their values."""
    given = [each for each in material.scalars(list(site.source.facts.material)) if isinstance(each, str)]
    found = dict.fromkeys(each for each in (*given, *material.words(site.source)) if 0 < len(each) <= 40)
    return [each for each in found if each.isprintable()][:WORDS_TRIED]


def _after(site: Site, entries: Sequence[Site], last: Site, text: str, cost: float, tag: str) -> Proposal:
    """Add an entry after the last, on a line of its own if the others have theirs."""
    source = site.source
    start, end = entries[-1].inner[0], last.outer[1]
    indent = source.text[source.text.rfind("\n", 0, start) + 1 : start]
    gap = source.newline + indent if indent.isspace() else " "
    return Proposal(end, end, f",{gap}{text}", cost, tag)


def _strangeness(word: str, others: Sequence[str]) -> float:
    """What it costs that a word looks unlike those in the table."""
    shapes = {(each.islower(), each.isupper(), " " in each, len(each) == 1) for each in others}
    return 0.0 if (word.islower(), word.isupper(), " " in word, len(word) == 1) in shapes else 2.0


@mutator(
    (cst.List, cst.Tuple, cst.Set),
    Example("YES = ('y', 'yes')", "YES = ('y', 'yes', 'true')", Facts(material=["true"])),
    Example(
        "P = [('a', 'b'), ('c', 'd')]", "P = [('a', 'b'), ('c', 'd'), ('e', 'f')]", Facts(material=["e", "f"])
    ),
    Example("x = [1, 2]", None, Facts(material=["true"])),
)
def add_word(site: Site, node: cst.List | cst.Tuple | cst.Set) -> Iterator[Proposal]:
    """A word missing from a list of them."""
    source = site.source
    entries = [source[each] for each in node.elements]
    items = [source[each.value] for each in node.elements]
    if len(items) < 2 or site.stored or site.quotes or isinstance(site.up.node, cst.Element):
        return
    words = [word for each in items if (word := material.string_value(each)) is not None]
    if len(words) == len(items):
        for rank, word in enumerate(each for each in _inputs(site) if each not in words):
            cost = 4.0 + 0.2 * rank + _strangeness(word, words)
            yield _after(site, entries, items[-1], source.quoted(word, items[-1].text[-1]), cost, "word")
    elif all(isinstance(each.node, cst.Tuple) for each in items):
        cells = [material.string_value(source[each.value]) for each in items[-1].node.elements]  # type: ignore[attr-defined]
        for row, cost in _rows(site, cells):
            yield _after(site, entries, items[-1], f"({row})", 5.6 + cost, "row")


def _rows(site: Site, like: Sequence[str | None]) -> Iterator[tuple[str, float]]:
    """Pairs of the failing cases' words, for a table whose rows are pairs of plain words."""
    plain = [each for each in like if each and each.replace(" ", "").isalnum()]
    if len(plain) == len(like) == 2:
        words = list(enumerate(_inputs(site)[: WORDS_TRIED // 2]))
        for (i, one), (j, other) in itertools.permutations(words, 2):
            cost = 0.2 * (i + j) + _strangeness(one, plain) + _strangeness(other, plain)
            yield f"{site.source.quoted(one)}, {site.source.quoted(other)}", cost


@mutator(
    cst.Dict,
    Example("T = {'a': 'a', 'b': 'b'}", "T = {'a': 'a', 'b': 'b', 'c': 'c'}", Facts(material=["c"])),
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
    pairs = [
        (source[each.key], source[each.value]) for each in node.elements if isinstance(each, cst.DictElement)
    ]
    keys = [key for each, _ in pairs if (key := material.string_value(each)) is not None]
    if len(keys) < 2 or len(keys) != len(node.elements) or site.quotes:
        return
    entries, quote = [source[each] for each in node.elements], pairs[-1][0].text[-1]
    mirrors = sum(key.text == value.text for key, value in pairs) * 2 > len(pairs)
    common = Counter(value.text for _, value in pairs if "\n" not in value.text).most_common(VALUES_TRIED)
    sorts = {kinds.head(value.kind) for _, value in pairs}
    wanted = [want for want, _ in source.facts.mismatches[:VALUES_TRIED] if type(want).__name__ in sorts]
    for rank, word in enumerate(each for each in _inputs(site) if each not in keys):
        key, base = source.quoted(word, quote), 4.0 + 0.2 * rank + _strangeness(word, keys)
        nearest = max(pairs, key=lambda pair: material.likeness(pair[0].text, key))[1].text
        values = [(key, 0.0)] * mirrors + [(nearest, 0.6)] + [(text, 1.2) for text, _ in common]
        values += [
            (source.quoted(w, quote) if isinstance(w, str) else repr(w), 1.6)
            for w in wanted
            if len(repr(w)) < 40
        ]
        for value, cost in values:
            yield _after(site, entries, pairs[-1][1], f"{key}: {value}", base + cost, "entry")


@mutator(
    cst.Expr,
    Example(
        "add('a', 'b')\nadd('c', 'd')\n",
        "add('a', 'b')\nadd('c', 'd')\nadd('e', 'f')\n",
        Facts(material=["e", "f"]),
    ),
    Example("add('a', 'b')\n", None, Facts(material=["e", "f"])),
    tier=1,
)
def add_registration(site: Site, node: cst.Expr) -> Iterator[Proposal]:
    """One of a run of like calls left out."""
    lines = blocks.lines_of(site)
    earlier = lines and lines.neighbour(-1)
    if not lines or not earlier or not isinstance(node.value, cst.Call):
        return
    function = site.source[node.value.func].text
    if earlier.site.text.startswith(f"{function}("):
        cells = [material.string_value(site.source[each.value]) for each in node.value.args]
        last = not (following := lines.neighbour(1)) or not following.site.text.startswith(f"{function}(")
        for row, cost in _rows(site, cells):
            yield lines.gap(after=True).add(f"{function}({row})", 5.0 + cost + 1.5 * (not last))
