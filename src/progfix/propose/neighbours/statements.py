"""A statement or a guard that a neighbour has and the suspect lacks."""

from __future__ import annotations

import ast
from collections.abc import Iterator, Sequence

from progfix.propose.neighbours.adapting import Adapted, Destination, Renaming, operands, renamings, rewritten
from progfix.propose.neighbours.index import Neighbourhood, Site, words
from progfix.propose.neighbours.variables import bindings, bound_names, free_names
from progfix.propose.offers import Offer
from progfix.worker.layout import FUNCTIONS
from progfix_mutators.code import trees
from progfix_mutators.code.trees import Function, children

ANCHORS, SIBLINGS = 8, 8
LEAST_LIKENESS = 0.25
LONGEST = 8  # lines of a statement that is carried over
REACH = 3  # statements on each side of an anchor
COMPANION_COST, STEP_COST, UNRELATED_COST, LIKENESS_REWARD = 5.4, 0.7, 1.2, 2.5
SAME_OBJECT_REWARD = 2.2
BRANCH_COST, HABIT_COST, OWN_EXIT_COST = 3.9, 5.0, 0.4


def companions(near: Neighbourhood, site: Site) -> Iterator[Offer]:
    """What stands before or after a statement like the suspect."""
    for donor, renaming, likeness in anchors(near, site):
        block = donor.editor.block(donor.node)
        position = block.index(donor.node)
        shared = operands(children(donor.node)).keys()
        for after in (False, True):
            if after and isinstance(site.node, trees.EXITS):
                continue
            others = block[position + 1 :] if after else block[:position][::-1]
            for steps, other in enumerate(others[:REACH]):
                cost = COMPANION_COST + STEP_COST * steps + site.distance(donor) - LIKENESS_REWARD * likeness
                cost += UNRELATED_COST * shared.isdisjoint(operands([other]))
                yield from _carried(near, site, after, donor, other, renaming, cost)


def other_branch(near: Neighbourhood, site: Site) -> Iterator[Offer]:
    """What another arm of the same `if` or `try` does."""
    editor = site.editor
    block, outer = editor.block(site.node), editor.parents[site.node]
    if isinstance(outer, ast.ExceptHandler):
        outer = editor.parents[outer]
    while isinstance(above := editor.parents.get(outer), ast.If) and above.orelse == [outer]:
        outer = above
    for arm in _arms(outer):
        for position, other in enumerate(arm if arm is not block else ()):
            if isinstance(other, ast.Expr | ast.Assign | ast.AugAssign) and other in near.home.sites:
                for after in (False, True) if not isinstance(site.node, trees.EXITS) else (False,):
                    # It is likeliest as far from the start or the end of its arm as it is in the other.
                    gap = block.index(site.node) + after
                    shift = min(abs(gap - position), abs(len(block) - gap - (len(arm) - 1 - position)))
                    cost = BRANCH_COST + STEP_COST * (min(shift, REACH) + len(arm) / REACH)
                    yield from _carried(near, site, after, near.home.sites[other], other, {}, cost)


def _arms(node: ast.AST) -> list[list[ast.stmt]]:
    if isinstance(node, ast.Try):
        return [node.body, *(each.body for each in node.handlers), node.orelse]
    if isinstance(node, ast.If):
        chained = len(node.orelse) == 1 and isinstance(node.orelse[0], ast.If)
        return [node.body, *(_arms(node.orelse[0]) if chained else [node.orelse])]
    return []


def habits(near: Neighbourhood, site: Site) -> Iterator[Offer]:
    """What sibling functions do first, or last."""
    function = site.function
    if function is None:
        return
    opens, closes = site.node is trees.body(function)[0], site.node in _endings(function)
    if not opens and not closes:
        return
    for home, sibling, likeness in near.siblings(function, SIBLINGS):
        found: list[tuple[ast.stmt, bool, int]] = []
        if opens:
            found += [(each, False, steps) for steps, each in enumerate(trees.body(sibling)[:-1][:REACH])]
        for last in _endings(sibling) if closes else ():
            block = home.editor.block(last)
            before = block[: block.index(last) + (not isinstance(last, ast.Return))][::-1]
            after = not isinstance(site.node, ast.Return)
            found += [(each, after, steps) for steps, each in enumerate(before[: REACH - 1])]
        pairs = zip(sibling.args.args, function.args.args, strict=False)
        renamed = {old.arg: ast.Name(new.arg) for old, new in pairs if old.arg not in bindings(function)}
        for other, after, steps in found:
            if donor := home.sites.get(other):
                cost = HABIT_COST + STEP_COST * steps + site.distance(donor) - LIKENESS_REWARD * likeness
                yield from _carried(near, site, after, donor, other, renamed, cost)


def _endings(function: Function) -> list[ast.stmt]:
    """Its `return` statements, and its last statement inside any `with`."""
    last = function.body[-1]
    while isinstance(last, ast.With | ast.AsyncWith):
        last = last.body[-1]
    returns = [each for each in trees.own_statements(function) if isinstance(each, ast.Return)]
    return list(dict.fromkeys([*returns, *([] if isinstance(last, ast.Raise) else [last])]))


def anchors(near: Neighbourhood, site: Site) -> Iterator[tuple[Site, Renaming, float]]:
    """Statements like the suspect once their operands are renamed, with the likeness from 0 to 1."""
    ours = children(site.node)
    for donor in near.resembling(site, site.words, ANCHORS):
        theirs = children(donor.node)
        renaming = next(renamings(theirs, ours))
        old = operands(theirs)
        renamed = donor.words.difference(*(words(old[name]) for name in renaming))
        renamed = renamed.union(site.words & donor.words, *map(words, renaming.values()))
        likeness = (near.likeness(site.words, renamed) + near.likeness(site.words, donor.words)) / 2
        likeness /= 1 + (type(donor.node) is not type(site.node))
        if likeness >= LEAST_LIKENESS:
            yield donor, renaming, likeness


def _carried(
    near: Neighbourhood,
    site: Site,
    after: bool,
    donor: Site,
    other: ast.stmt,
    renaming: Renaming,
    cost: float,
) -> Iterator[Offer]:
    if other is site.node or not is_portable(other) or site.editor.is_elif(site.node):
        return
    block = site.editor.block(site.node)
    present = {_gist(each) for each in block}
    for made in _with_own_exits(Destination(near, site, after), donor, other, renaming):
        if _gist(made.nodes[0]) not in present and _has_effect(near, site, made.nodes[0]):
            insert = site.editor.insert_after if after else site.editor.insert_before
            why = donor.reason_at(site)
            reward = SAME_OBJECT_REWARD * _is_upkeep(near, site, donor, made.nodes[0])
            yield Offer((insert(site.node, made.code),), cost + made.cost - reward, why)


def _is_upkeep(near: Neighbourhood, site: Site, donor: Site, statement: ast.stmt) -> bool:
    """A bare call, such as `commit()`, on a variable that both functions make in the same way."""
    match statement:
        case ast.Expr(ast.Call(ast.Attribute(ast.Name(name), method), [], [])) if site.function:
            ours, theirs = _origins(site, name), _origins(donor, name)
            return bool(ours & theirs) and f".{method}" not in near.home.functions[site.function]
    return False


def _origins(site: Site, name: str) -> set[str]:
    parts = (children(each) for each in trees.own_statements(site.scope))
    return {" ".join(map(trees.spelling, each)) for each in parts if name in bound_names(each)}


def _with_own_exits(
    destination: Destination, donor: Site, other: ast.stmt, renaming: Renaming
) -> Iterator[Adapted]:
    """A guard may leave in the way of the function that it comes to."""
    site = destination.site
    jumps = any(isinstance(each, ast.Break | ast.Continue) for each in trees.own_statements(other))
    if (
        not jumps
        or isinstance(other, ast.For | ast.While)
        or site.editor.enclosing(site.node, ast.For, ast.While)
    ):
        yield from destination.adapt(donor, [other], renaming)
    if (
        isinstance(other, ast.If)
        and trees.is_guard(other)
        and site.function
        and donor.scope is not site.scope
    ):
        for test in destination.adapt(donor, [other.test], renaming):
            for leave in plain_exits(site):
                code = f"if {test.code}:\n{site.indented(rewritten(site.editor, leave, {}))}"
                guard = ast.If(ast.Name(trees.spelling(test.nodes[0])), [leave], [])
                yield Adapted(code, [guard], test.cost + OWN_EXIT_COST)


def plain_exits(site: Site) -> list[ast.stmt]:
    """The function's own ways to leave with nothing to compute."""
    found: dict[str, ast.stmt] = {
        trees.spelling(each): each
        for each in trees.own_statements(site.scope)
        if isinstance(each, ast.Return) and not free_names([each])
    }
    return list(found.values())[:REACH]


def _gist(statement: ast.stmt) -> str:
    return (
        f"if {trees.spelling(statement.test)}" if isinstance(statement, ast.If) else trees.spelling(statement)
    )


def _has_effect(near: Neighbourhood, site: Site, statement: ast.stmt) -> bool:
    """A variable that the function never reads is not worth setting."""
    if not isinstance(statement, ast.Assign | ast.AnnAssign) or not site.function:
        return True
    return bound_names([statement]) <= near.home.functions[site.function]


def is_short(statement: ast.stmt) -> bool:
    return (statement.end_lineno or 0) - statement.lineno < LONGEST


def is_portable(statement: ast.stmt) -> bool:
    inert: Sequence[type] = (*FUNCTIONS, ast.ClassDef, ast.Import, ast.ImportFrom, ast.Pass, *trees.EXITS)
    if isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant):
        return False
    return is_short(statement) and not isinstance(statement, tuple(inert))
