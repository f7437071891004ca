"""A statement that was left out: a way out, a `print`, or a count."""

from collections.abc import Iterator

import libcst as cst

from progfix_mutators import Example, Facts, Proposal, Site, blocks, ingredients, mutator
from progfix_mutators.blocks import HOLE, STATEMENTS, Lines, filled, slot_of
from progfix_mutators.costs import tags


def _ends_function(lines: Lines | None) -> bool:
    """Whether running off the end of this statement leaves the function."""
    while lines and lines.is_last and not lines.site.loops:
        if lines.owner is lines.site.function:
            return True
        lines = blocks.enclosing(lines)
    return False


@mutator(
    STATEMENTS,
    Example("def f(a):\n    a.sort()", "def f(a):\n    a.sort()\n    return a"),
    Example(
        "def f(a):\n    for x in a:\n        g()\n",
        "def f(a):\n    for x in a:\n        g()\n    return len(a)\n",
        Facts([(1, "a", "list[int]")], mismatches=[(2, None)]),
    ),
    Example("for x in a:\n    if x:\n        g()", "for x in a:\n    if x:\n        g()\n        break"),
)
def add_exit(site: Site, node: cst.CSTNode) -> Iterator[Proposal]:
    """A missing `return`, `break` or `print`."""
    lines, mismatches = blocks.lines_of(site), site.source.facts.mismatches
    if not lines or not lines.is_last or lines.jumps or site.scope.is_class:
        return
    conditional = lines.owner and isinstance(lines.owner.node, cst.If | cst.Else)
    if site.loops and conditional:
        yield from (lines.add(word, after=True, tag=word) for word in ("break", "continue"))
    if site.function and (conditional or not site.loops):
        last, gives_none = _ends_function(lines), any(got is None for _, got in mismatches)
        tag = tags("return", last=last, gives_none=last and gives_none, conditional=conditional)
        slot = slot_of(lines.add(f"return {HOLE}", after=True), truth=False)
        yield from (filled(slot, code, cost, tag) for code, _, cost in ingredients.results(site))
    elif lines.owner is None and any(isinstance(want, str) for want, _ in mismatches):
        slot = slot_of(lines.add(f"print({HOLE})", after=True), truth=False)
        tag = tags("print", silent=any(got == "" for _, got in mismatches))
        yield from (filled(slot, code, cost, tag) for code, _, cost in ingredients.nearby(site))


@mutator(STATEMENTS, Example("i = 0\nwhile i < 3:\n    g()", "i = 0\nwhile i < 3:\n    g()\n    i += 1"))
def add_count(site: Site, node: cst.CSTNode) -> Iterator[Proposal]:
    """A counter that is never moved on."""
    if site.loops and (lines := blocks.active(site)) and lines.is_last and not lines.jumps:
        tested = {each.text for each in site.loops[0].variables if isinstance(site.loops[0].node, cst.While)}
        for (name, _), _, cost in ingredients.nearby(site, ("int", "float")):
            for sign in "+-":
                yield lines.add(f"{name} {sign}= 1", True, max(cost, 0), tags(sign, tested=name in tested))
