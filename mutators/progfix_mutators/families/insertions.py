"""A statement that was left out."""

from collections.abc import Iterator

import libcst as cst

from progfix_mutators import Example, Facts, Proposal, Site, blocks, ingredients, kinds, mutator
from progfix_mutators.blocks import HOLE, STATEMENTS, Lines, filled, slot_of
from progfix_mutators.costs import RATES, tags
from progfix_mutators.expressions import Code
from progfix_mutators.ingredients import OFFERED

_LISTS = Facts(kinds=[(1, "a", "list[int]"), (1, "x", "int")])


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
        Facts(_LISTS.kinds, mismatches=[(2, None)]),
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
    elif conditional and not site.loops:
        yield lines.add("exit()", after=True, tag="exit")
    elif lines.owner is None and any(isinstance(want, str) for want, _ in mismatches):
        slot = slot_of(lines.add(f"print({HOLE})", after=True), truth=False)
        tag = tags("print", silent=any(got == "" for _, got in mismatches))
        yield from (filled(slot, code, cost, tag) for code, _, cost in ingredients.nearby(site))


def _updates(site: Site) -> Iterator[tuple[str, float, str]]:
    """Short statements that change a variable here."""
    nearby, gap = ingredients.nearby(site), site.source.gap
    in_while = any(isinstance(loop.node, cst.While) for loop in site.loops)
    tested = {each.text for each in site.loops[0].variables} if in_while else ()
    for (name, _), kind, cost in nearby:
        head, cost, is_stale = kinds.head(kind), max(cost, 0), _is_stale(site, name)
        how = tags(tested=name in tested, once=head in kinds.NUMBERS and not site.loops)
        if head in ("int", "float"):
            yield f"{name}{gap}+={gap}1", cost, f"count,{how}"
            yield f"{name}{gap}-={gap}1", cost, f"count,down,{how}"
        elif head == "list" and not site.loops:
            yield f"{name}.sort()", cost, "sort"
        for (other, _), other_kind, other_cost in (each for each in nearby if each.code.text != name):
            both = cost + max(other_cost, 0)
            if head in ("list", "set", "deque") and kinds.alike(kinds.element(kind), other_kind):
                yield f"{name}.{'add' if head == 'set' else 'append'}({other})", both, f"append,{how}"
                yield f"{name}.remove({other})", both, f"remove,{how}"
            if is_stale or (kind and other_kind and kinds.alike(kind, other_kind)):
                yield f"{name} = {other}", both, tags("copy", how, stale=is_stale)


def _is_stale(site: Site, name: str) -> bool:
    """Whether a variable starts as None, and the loop here never sets it."""
    stores = [each for each in site.scope.uses.get(name, ()) if each.stored]
    return bool(site.loops) and len(stores) == 1 and stores[0].up.up.children[-1].text == "None"


@mutator(
    STATEMENTS,
    Example("def f(a, x):\n    g()", "def f(a, x):\n    g()\n    a.append(x)", _LISTS),
    Example(
        "def f(a, x):\n    while x:\n        g()",
        "def f(a, x):\n    while x:\n        g()\n        x -= 1",
        _LISTS,
    ),
    Example(
        "def f(xs):\n    last = None\n    for x in xs:\n        g(last)\n",
        "def f(xs):\n    last = None\n    for x in xs:\n        g(last)\n        last = x\n",
    ),
    tier=1,
)
def add_update(site: Site, node: cst.CSTNode) -> Iterator[Proposal]:
    """A forgotten update."""
    if not (lines := blocks.active(site)):
        return
    updates = list(_updates(site))
    for after in lines.sides:
        slot, where = slot_of(lines.add(HOLE, after), truth=False), tags(last=after and lines.is_last)
        for text, cost, tag in updates:
            if text.endswith(")"):  # a call, which a hole can hold
                yield filled(slot, Code(text), cost, tags(tag, where))
            else:
                yield lines.add(text, after, cost, tags(tag, where))


@mutator(
    STATEMENTS,
    Example("a = 0\nfor x in b:\n    g(a)", "a = 0\nfor x in b:\n    g(a)\n    a = 0"),
    tier=2,
)
def copy_statement(site: Site, node: cst.CSTNode) -> Iterator[Proposal]:
    """A statement that is needed here too."""
    if not (lines := blocks.active(site)):
        return
    found = filter(None, map(blocks.active, site.top.find(cst.SimpleStatementLine)))
    others = [each for each in found if each.site.scope is site.scope and each.first == each.last]
    for other in sorted(others, key=lambda other: abs(other.first - site.line))[:OFFERED]:
        cost = RATES["line copied"] * abs(other.first - site.line)
        for after in lines.sides if not other.jumps else ():
            yield lines.add(other.site.text, after, cost, "insert")
        if lines.simple and (site.loops or not isinstance(other.simple, cst.Break | cst.Continue)):
            tag = tags("replace", jump=other.jumps != lines.jumps)
            yield Proposal(*site.inner, other.site.text, cost, tag)
