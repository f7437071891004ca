"""A statement that was left out."""

from __future__ import annotations

from collections.abc import Iterator

import libcst as cst

from progfix_mutators import blocks, ingredients, kinds, predicates
from progfix_mutators.blocks import STATEMENTS, Gap, filled
from progfix_mutators.costs import RATES, set_cost, tags
from progfix_mutators.edit import Facts, Proposal, Slot
from progfix_mutators.expressions import Code
from progfix_mutators.ingredients import OFFERED
from progfix_mutators.memo import once
from progfix_mutators.registry import Example, mutator
from progfix_mutators.site import Site
from progfix_mutators.source import CONSTANTS

COMMON_GUARDS, GUARDS, CONDITIONS = 12, 120, 60  # conditions for a guard in each tier, and for an `if`
DEAREST_GUARD = 10.5  # exits and conditions multiply, and no search gets further than this
CONDITIONAL_LINES = 5  # a longer statement is seldom left outside its `if`
_LISTS = Facts(kinds=[(1, "a", "list[int]"), (1, "x", "int")])


def _ends_function(site: Site, gap: Gap) -> bool:
    """Whether running off the end of this gap's block leaves the function."""
    lines = blocks.lines_of(site)
    while lines and lines.is_last and gap.offset >= site.inner[1] and not site.loops:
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
    lines, mismatches = blocks.lines_of(site), site.source.facts.mismatches
    if not lines or not lines.is_last or lines.jumps or site.scope.is_class:
        return
    gap, conditional = lines.gap(after=True), lines.owner and isinstance(lines.owner.node, cst.If | cst.Else)
    if site.loops and conditional:
        yield from (gap.add(word, tag=word) for word in ("break", "continue"))
    if site.function and (conditional or not site.loops):
        last, gives_none = _ends_function(site, gap), any(got is None for _, got in mismatches)
        tag = tags("return", last=last, gives_none=last and gives_none, conditional=conditional)
        slot = gap.slot("return ", "", truth=False)
        yield from (filled(slot, code, cost, tag) for code, _, cost in ingredients.results(site))
    elif conditional and not site.loops and not site.function:
        yield gap.add("exit()", tag="exit")
    elif lines.owner is None and any(isinstance(want, str) for want, _ in mismatches):
        slot, tag = (
            gap.slot("print(", ")", truth=False),
            tags("print", silent=any(got == "" for _, got in mismatches)),
        )
        yield from (filled(slot, code, cost, tag) for code, _, cost in ingredients.nearby(site))


def _guards(site: Site, part: slice) -> Iterator[Proposal]:
    if not (lines := blocks.active(site)):
        return
    near_error = any(lines.first <= line <= lines.last for line in site.source.raised)
    where = (
        "entry" if lines.opens_function else "error" if near_error else "first" if lines.is_first else "later"
    )
    exits = [("break", 0.0), ("continue", 0.0)] if site.loops else []
    if site.function and _generates(site.function):
        exits.append(("return", 0))
    elif site.function:
        exits += [(f"return {code.text}", cost) for code, _, cost in ingredients.results(site)]
    tests = predicates.conditions(site.children[0])[part]  # only what has a value before this statement
    for action, price in exits:
        slot, tag = (
            lines.gap(after=False).slot("if ", f":\n\t{action}", truth=True),
            tags(action.split()[0], where),
        )
        room = DEAREST_GUARD - set_cost("add_guard", tag) - price
        yield from (filled(slot, code, price + max(cost, 0), tag) for code, _, cost in tests if cost < room)


@once
def _generates(function: Site) -> bool:
    return any(each.function is function for each in function.find(cst.Yield))


@mutator(
    STATEMENTS,
    Example("def f(a):\n    return a[0]", "def f(a):\n    if not a:\n        return 0\n    return a[0]"),
    Example("for x in a:\n    g(x)", "for x in a:\n    if x < 0:\n        continue\n    g(x)"),
    tier=1,
)
def add_guard(site: Site, node: cst.CSTNode) -> Iterator[Proposal]:
    """A special case that was not handled."""
    return _guards(site, slice(COMMON_GUARDS))


@mutator(
    STATEMENTS,
    Example(
        "def f(a, b):\n    return a / b", "def f(a, b):\n    if a >= b:\n        return 0\n    return a / b"
    ),
    tier=2,
)
def add_rarer_guard(site: Site, node: cst.CSTNode) -> Iterator[Proposal]:
    """A special case that was not handled."""
    return _guards(site, slice(COMMON_GUARDS, GUARDS))


@mutator(
    STATEMENTS,
    Example("def f(a, x):\n    a.append(x)", "def f(a, x):\n    if x not in a:\n        a.append(x)", _LISTS),
    tier=1,
)
def make_conditional(site: Site, node: cst.CSTNode) -> Iterator[Proposal]:
    """A statement that should not always run."""
    lines, source = blocks.active(site), site.source
    if not lines or lines.last - lines.first >= CONDITIONAL_LINES:
        return
    if isinstance(lines.simple, cst.Assign) and isinstance(
        target := lines.simple.targets[0].target, cst.Name
    ):
        if site.scope.bound.get(target.value, 0) >= site.inner[0]:
            return  # its first assignment
    whole = lines.rewrite(f"{lines.indent}if \0:{source.newline}{lines.text(lines.indent + source.indent)}")
    before, _, after = whole.text.partition("\0")
    slot, tag = (
        Slot(whole.start, whole.end, before, after, True),
        tags(once=not site.loops, compound=not lines.simple),
    )
    for code, _, cost in predicates.conditions(site.children[0])[:CONDITIONS]:
        yield filled(slot, code, max(cost, 0), tag)


def _is_stale(site: Site, name: str) -> bool:
    """Whether the loop here reads a variable that keeps the constant that it started with."""
    uses = site.scope.uses.get(name, [])
    stores = [each.up.up for each in uses if each.stored]
    if len(stores) != 1 or not isinstance(stores[0].node, cst.Assign) or stores[0].loops:
        return False
    value = stores[0].children[-1]
    constant = value.text in CONSTANTS or ingredients.is_number(value)
    return constant and any(loop in each.loops for loop in site.loops[:1] for each in uses)


def _updates(site: Site) -> Iterator[tuple[str, float, str]]:
    """Short statements that change a variable here."""
    nearby, gap, looping = ingredients.nearby(site), site.source.gap, bool(site.loops)
    in_while = any(isinstance(loop.node, cst.While) for loop in site.loops)
    tested = {each.text for each in ingredients.names_in(site.loops[0])} if in_while else ()
    for (name, _), kind, cost in nearby:
        head, stale, cost = kinds.head(kind), _is_stale(site, name), max(cost, 0)
        how, forms = tags(tested=name in tested, stale=stale and name not in tested), []
        if head in ("int", "float"):
            how += ",once" * (not looping)
            forms += [(f"{gap}+={gap}1", "count"), (f"{gap}-={gap}1", "count,down"), (" = 0", "reset")]
        elif head == "bool":
            forms += [(f" = {value}", "flag") for value in ("True", "False", f"not {name}")]
        elif head == "list":
            forms += [(f".{word}()", tags(word, again=looping)) for word in ("sort", "reverse")] + [
                (".pop()", "pop")
            ]
        if head in ("list", "str") and looping:
            forms.append((f" = {'[]' if head == 'list' else site.source.quoted('')}", "reset"))
        yield from ((name + form, cost, f"{tag},{how}") for form, tag in forms)
        for (other, _), other_kind, other_cost in nearby:
            forms = []
            if head in ("list", "set", "deque") and kinds.alike(kinds.element(kind), other_kind):
                forms += [
                    (f".{'add' if head == 'set' else 'append'}({other})", "append"),
                    (f".remove({other})", "remove"),
                ]
            if kind and other_kind and kinds.alike(kind, other_kind):
                forms += [(f" = {other}", "copy"), (f"{gap}+={gap}{other}", "add")]
            elif stale and head in ("None", ""):
                forms.append((f" = {other}", "copy"))
            yield from (
                (name + form, cost + max(other_cost, 0), f"{tag},{how}")
                for form, tag in forms
                if other != name
            )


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
    for gap in blocks.gaps(site):
        slot, where = gap.slot("", "", truth=False), ",last" * (lines.is_last and gap.offset == lines.end)
        for text, cost, tag in updates:
            is_call = text[-1] == ")"  # which a hole can hold
            yield filled(slot, Code(text), cost, tag + where) if is_call else gap.add(text, cost, tag + where)


@mutator(
    STATEMENTS,
    Example("a = 0\nfor x in b:\n    g(a)", "a = 0\nfor x in b:\n    g(a)\n    a = 0"),
    Example("if a:\n    g(1)\nprint(2)", "if a:\n    g(1)\nelse:\n    print(2)\nprint(2)"),
    Example("def f(a, b):\n    a.sort()\n", "def f(a, b):\n    a.sort()\n    b.sort()\n"),
    tier=2,
)
def copy_statement(site: Site, node: cst.CSTNode) -> Iterator[Proposal]:
    """A statement that is needed here too."""
    if not (lines := blocks.active(site)):
        return
    others = [
        other
        for each in (site.function or site.source.root).find(cst.SimpleStatementLine)
        if each.scope is site.scope and (other := blocks.active(each)) and other.first == other.last
        if site.loops or not isinstance(other.simple, cst.Break | cst.Continue)
    ]
    gaps = list(blocks.gaps(site))
    for other in sorted(others, key=lambda other: abs(other.first - site.line))[:OFFERED]:
        cost, newline = RATES["line copied"] * abs(other.first - site.line), site.source.newline
        for gap in gaps if not other.jumps else ():
            yield gap.add_lines(f"{gap.indent}{other.site.text}{newline}", cost, "insert")
        if lines.simple:
            yield Proposal(
                *site.inner, other.site.text, cost, tags("replace", jump=other.jumps != lines.jumps)
            )
        if isinstance(node, cst.If) and isinstance(blocks.last_clause(site).node, cst.If):
            clause = (
                f"{lines.indent}else:{newline}{lines.indent}{site.source.indent}{other.site.text}{newline}"
            )
            yield lines.gap(after=True).add_lines(clause, cost, "else")
    if lines.simple and not lines.jumps and not site.multiline:
        for old, new, cost in ingredients.renamings(site):
            twin = site.rewritten((each, new) for each in ingredients.names_in(site) if each.text == old)
            yield lines.gap(after=True).add_lines(f"{lines.indent}{twin}{site.source.newline}", cost, "twin")
