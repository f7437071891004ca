"""Copies that were not adapted, or not made."""

from collections.abc import Iterator

import libcst as cst

from progfix_mutators import Example, Proposal, Site, blocks, constants, ingredients, mutator
from progfix_mutators.ingredients import NEARBY


@mutator(
    (cst.BaseSmallStatement, cst.If, cst.While, cst.For),
    Example(
        "def f(x1, x2, y1, y2):\n    dx = x2 - x1\n    dy = x2 - x1",
        "def f(x1, x2, y1, y2):\n    dx = x2 - x1\n    dy = y2 - y1",
    ),
    Example("def f(a, b):\n    b = a * a + a", "def f(a, b):\n    b = b * b + b"),
    Example("def f(p):\n    i = 0\n    e = p.count('e')", "def f(p):\n    i = 0\n    i = p.count('i')"),
    Example("def f(x, y):\n    x = -x\n", "def f(x, y):\n    x = -x\n    y = -y\n"),
    tier=1,
)
def finish_renaming(site: Site, node: cst.CSTNode) -> Iterator[Proposal]:
    """A line that needs doing for another name."""
    tokens = [each for each in site.find(cst.Name, cst.SimpleString) if each.line == site.line]
    known = [x.code.text for x in ingredients.variables(site.up if site.up.line == site.line else site)]
    lines = blocks.active(site)
    mentioned = list(dict.fromkeys(each.text for each in site.variables))[:NEARBY]
    for old, new in sorted({_difference(old, new) for old in mentioned for new in known if old != new}):
        changed = [
            (token, token.replace(name))
            for token in tokens
            if (name := token.text.replace(old, new)) != token.text
            if name in known or constants.string_value(token) == old
        ]
        for group in ([part for _, part in changed], [part for token, part in changed if not token.stored]):
            if len(group) > 1:
                yield (renamed := site.together(group))
                if lines and lines.simple and not lines.jumps:
                    text, (start, end) = lines.source.text, site.inner
                    copy = text[start : renamed.start] + renamed.text + text[renamed.end : end]
                    yield lines.add(copy, after=True, cost=renamed.cost, tag="copy")


def _difference(old: str, new: str) -> tuple[str, str]:
    """What is left of two names without their common start and end."""
    while len(old) > 1 and len(new) > 1 and old[0] == new[0]:
        old, new = old[1:], new[1:]
    while len(old) > 1 and len(new) > 1 and old[-1] == new[-1]:
        old, new = old[:-1], new[:-1]
    return old, new
