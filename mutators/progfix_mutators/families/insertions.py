"""A statement that was left out."""

from __future__ import annotations

import itertools
from collections.abc import Iterator

import libcst as cst

from progfix_mutators import blocks, kinds, material
from progfix_mutators.blocks import Gap, filled
from progfix_mutators.code import Code
from progfix_mutators.edit import Facts, Slot
from progfix_mutators.families.statements import STATEMENTS
from progfix_mutators.registry import Example, mutator
from progfix_mutators.site import Proposal, Site

COPIES_OFFERED = 20
_LISTS = Facts(kinds=[(1, "a", "list[int]"), (1, "x", "int")])


def _ends_function(site: Site, gap: Gap) -> bool:
    """Whether running off the end of this gap's block leaves the function."""
    lines = blocks.lines_of(site)
    while lines and lines is lines.siblings()[-1] and gap.offset >= site.inner[1] and not site.loops:
        if lines.owner is site.function:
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
    lines = blocks.lines_of(site)
    if not lines or lines is not lines.siblings()[-1] or lines.jumps or site.scope.is_class:
        return
    gap, conditional = (
        lines.gap(after=True),
        bool(lines.owner and isinstance(lines.owner.node, cst.If | cst.Else)),
    )
    if site.loops and conditional:
        yield gap.add("break", 4.6, "break")
        yield gap.add("continue", 5.4, "continue")
    if site.function and (conditional or not site.loops):
        gives_none = any(got is None for _, got in site.source.facts.mismatches)
        base = (2.6 if gives_none else 4.4) if _ends_function(site, gap) else 6.4
        slot = gap.slot("return ", "", truth=False)
        for code, _, cost in material.results(site):
            yield filled(slot, code, base + cost + 0.6 * conditional, "return")
    elif conditional and not site.loops and not site.function:
        yield gap.add("exit()", 5.6, "exit")
    elif lines.owner is None and any(isinstance(want, str) for want, _ in site.source.facts.mismatches):
        silent = any(got == "" for _, got in site.source.facts.mismatches)
        for code, _, cost in material.variables(site)[:10]:
            yield filled(gap.slot("print(", ")", truth=False), code, (3.0 if silent else 6.0) + cost, "print")


def _guards(site: Site, first: int, last: int | None) -> Iterator[Proposal]:
    lines = blocks.lines_of(site)
    if not lines or lines.inert or site.scope.is_class:
        return
    opening = all(each.inert for each in lines.siblings()[: lines.siblings().index(lines)])
    at_entry = opening and site.function is not None and lines.owner is site.function
    near_error = any(lines.first <= line <= lines.last for line in site.source.raising)
    base = 4.4 if at_entry else 5.4 if near_error else 6.2 if opening else 6.8
    exits = (
        [(f"return {code.text}", cost) for code, _, cost in material.results(site)] if site.function else []
    )
    if site.function and "yield" in site.function.text:
        exits = [("return", 0.0)]
    exits += [("break", 0.4), ("continue", 0.2)] if site.loops else []
    inner = site.children[0]  # sees only what has a value before this statement
    tests = material.conditions(inner)[first:last]
    for action, price in exits:
        slot = lines.gap(after=False).slot("if ", f":\n\t{action}", truth=True)
        for code, _, cost in tests:
            if base + price + cost < 10.5:
                yield filled(slot, code, base + price + max(cost, 0.0), action.split()[0])


@mutator(
    STATEMENTS,
    Example("def f(a):\n    return a[0]", "def f(a):\n    if not a:\n        return 0\n    return a[0]"),
    Example("for x in a:\n    g(x)", "for x in a:\n    if x < 0:\n        continue\n    g(x)"),
    tier=1,
)
def add_guard(site: Site, node: cst.CSTNode) -> Iterator[Proposal]:
    """A special case that was not handled."""
    return _guards(site, 0, 12)


@mutator(
    STATEMENTS,
    Example(
        "def f(a, b):\n    return a / b", "def f(a, b):\n    if a >= b:\n        return 0\n    return a / b"
    ),
    tier=2,
)
def add_rarer_guard(site: Site, node: cst.CSTNode) -> Iterator[Proposal]:
    """A special case that was not handled."""
    return _guards(site, 12, 120)


@mutator(
    STATEMENTS,
    Example("def f(a, x):\n    a.append(x)", "def f(a, x):\n    if x not in a:\n        a.append(x)", _LISTS),
    tier=1,
)
def make_conditional(site: Site, node: cst.CSTNode) -> Iterator[Proposal]:
    """A statement that should not always run."""
    lines = blocks.lines_of(site)
    if not lines or lines.inert or lines.last - lines.first > 4 or site.scope.is_class:
        return
    if (
        isinstance(lines.simple, cst.Assign)
        and all(
            each.scope.bound.get(each.text, 0) >= each.inner[0]
            for each in material.names_in(site)
            if each.stored
        )
        and isinstance(lines.simple.targets[0].target, cst.Name)
    ):
        return  # its first assignment
    whole = lines.rewrite(
        f"{lines.indent}if \0:{site.source.newline}{lines.text(lines.indent + site.source.indent)}", 0
    )
    before, _, after = whole.text.partition("\0")
    slot = Slot(whole.start, whole.end, before, after, True)
    for code, _, cost in material.conditions(site.children[0])[:60]:
        yield filled(slot, code, 6.0 + 1.0 * (not site.loops) + 1.0 * (not lines.simple) + max(cost, 0))


def _updates(site: Site) -> Iterator[tuple[str, float, str]]:
    """Short statements that change a variable here."""
    nearby = material.variables(site)[:10]
    gap, in_while = site.source.gap, any(isinstance(loop.node, cst.While) for loop in site.loops)
    tested = {each.text for loop in site.loops[:1] if in_while for each in material.names_in(loop)}
    for (code, kind, cost), head in ((piece, kinds.head(piece.kind)) for piece in nearby):
        name, cost = code.text, max(cost, 0) - 1.4 * (code.text in tested)
        if head in ("int", "float"):
            cost += 1.2 * (not site.loops)
            yield f"{name}{gap}+={gap}1", 5.8 + cost, "count"
            yield f"{name}{gap}-={gap}1", 6.0 + cost, "count"
            yield f"{name} = 0", 6.8 + cost, "reset"
        elif head == "bool":
            yield from (
                (f"{name} = {value}", 6.2 + cost, "flag") for value in ("True", "False", f"not {name}")
            )
        elif head == "list":
            yield f"{name}.sort()", 5.6 + cost + 2 * bool(site.loops), "sort"
            yield f"{name}.reverse()", 6.4 + cost + 2 * bool(site.loops), "reverse"
            yield f"{name}.pop()", 7.2 + cost, "pop"
        if head in ("list", "str") and site.loops:
            yield f"{name} = {'[]' if head == 'list' else site.source.quoted('')}", 6.8 + cost, "reset"
        for other, other_kind, other_cost in nearby:
            both = cost + max(other_cost, 0)
            if other.text == name:
                continue
            if head in ("list", "set", "deque") and kinds.distance(kinds.element(kind), other_kind) < 1:
                yield f"{name}.{'add' if head == 'set' else 'append'}({other.text})", 5.8 + both, "append"
                yield f"{name}.remove({other.text})", 6.4 + both, "remove"
            if kind and kinds.distance(kind, other_kind) < 0.35:
                yield f"{name} = {other.text}", 7.0 + both, "copy"
                yield f"{name}{gap}+={gap}{other.text}", 7.4 + both, "add"


@mutator(
    STATEMENTS,
    Example("def f(a, x):\n    g()", "def f(a, x):\n    g()\n    a.append(x)", _LISTS),
    Example(
        "def f(a, x):\n    while x:\n        g()",
        "def f(a, x):\n    while x:\n        g()\n        x -= 1",
        _LISTS,
    ),
    tier=1,
)
def add_update(site: Site, node: cst.CSTNode) -> Iterator[Proposal]:
    """A forgotten update."""
    updates = list(_updates(site))
    lines = blocks.lines_of(site)
    for gap in blocks.gaps(site):
        last = lines is not None and lines is lines.siblings()[-1] and gap.offset == lines.end
        slot = gap.slot("", "", truth=False)
        for text, cost, tag in updates:
            cost -= 0.5 * last
            yield filled(slot, Code(text), cost, tag) if text.endswith(")") else gap.add(text, cost, tag)


@mutator(
    STATEMENTS,
    Example("a = 0\nfor x in b:\n    g(a)", "a = 0\nfor x in b:\n    g(a)\n    a = 0"),
    Example("if a:\n    g(1)\nprint(2)", "if a:\n    g(1)\nelse:\n    print(2)\nprint(2)"),
    Example("def f(a, b):\n    a.sort()\n", "def f(a, b):\n    a.sort()\n    b.sort()\n"),
    tier=2,
)
def copy_statement(site: Site, node: cst.CSTNode) -> Iterator[Proposal]:
    """A statement that is needed here too."""
    lines = blocks.lines_of(site)
    if not lines or lines.inert or site.scope.is_class:
        return
    others = [
        other
        for each in (site.function or site.source.root).descendants()
        if isinstance(each.node, cst.SimpleStatementLine) and each.scope is site.scope
        if (other := blocks.lines_of(each)) and not other.inert and other.first == other.last
        if site.loops or not isinstance(other.simple, cst.Break | cst.Continue)
    ]
    others = sorted(others, key=lambda other: abs(other.first - site.line))[:COPIES_OFFERED]
    for other in others:
        text, cost = other.site.text, 7.0 + abs(other.first - site.line) / 10
        if "\t" in text:
            continue
        for gap in blocks.gaps(site) if not other.jumps else ():
            yield gap.add(text, cost, "insert")
        if lines.simple:
            yield Proposal(*site.inner, text, cost + 0.8, "replace")
        if isinstance(node, cst.If) and isinstance(blocks.last_clause(site).node, cst.If):
            yield lines.gap(after=True).add(f"else:\n\t{text}", cost, "else")
    if lines.simple and not lines.jumps and lines.first == lines.last and "\t" not in site.text:
        mentions, start = material.names_in(site), site.inner[0]
        for old, (code, kind, cost) in itertools.product(mentions[:3], material.variables(site)[:8]):
            if code.text != old.text and kinds.distance(old.kind, kind) < 0.5:
                twin = site.text
                for each in sorted(mentions, key=lambda each: each.inner, reverse=True):
                    if each.text == old.text:
                        twin = twin[: each.inner[0] - start] + code.text + twin[each.inner[1] - start :]
                yield lines.gap(after=True).add(twin, 7.0 + cost, "twin")
