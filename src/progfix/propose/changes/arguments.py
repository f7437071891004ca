"""Bring calls up to date with a changed signature, and pass a new parameter along."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from progfix.propose.changes import calls, rewriting
from progfix.propose.changes.calls import Site
from progfix.propose.changes.change import Change, ChangedFile, Proposal, propose
from progfix.propose.changes.costs import CERTAIN, DOUBTFUL, LIKELY, PLAUSIBLE, STEP, TIE_BREAK, UNLIKE_COST
from progfix.propose.changes.parameters import add_parameters, declaration
from progfix_mutators.code import names, trees
from progfix_mutators.code.editing import Splice
from progfix_mutators.code.precedence import put
from progfix_mutators.code.spelling import are_related, resemblance

MOST_VALUES = 5  # tried for one parameter at one call


def arguments(change: Change) -> Iterator[Proposal]:
    for file in change.files:
        for new, old in _signatures(file):
            sites = calls.callers(change, file.new, new)
            stale = [each for each in sites if _is_stale(change, each, old)]
            yield from _gained(change, stale, [each for each in sites if each not in stale], old)
            yield from _rearranged(stale, old)
            yield from _forwarded(change, file, new, old)
            yield from _convention(change, sites, file, new, old)


def _signatures(file: ChangedFile) -> Iterator[tuple[trees.Definition, trees.Definition]]:
    """Defs that changed, and classes whose fields did."""
    revision = file.revision
    fields = [file.new.parents[each] for each in revision.added if isinstance(each, ast.AnnAssign)]
    olds = (file.old.parents[each] for each in revision.removed if isinstance(each, ast.AnnAssign))
    fields += [revision.now[each] for each in olds if isinstance(each, ast.ClassDef) and each in revision.now]
    for new in dict.fromkeys([*revision.edited, *fields]):
        if isinstance(new, trees.Definition) and isinstance(old := revision.was.get(new), trees.Definition):
            yield new, old


def _is_stale(change: Change, site: Site, old: ast.AST) -> bool:
    """Whether the call was written for the old signature."""
    differences = change.revision(site.ed).differences
    if change.is_fresh(site.ed, site.call) or any(each.new_holder is site.call for each in differences):
        return False
    return site.suits(calls.signature(old, site.skipped))


def _gained(change: Change, stale: list[Site], updated: list[Site], old: ast.AST) -> Iterator[Proposal]:
    needed: list[Splice] = []
    why = name = ""
    for site in (*stale, *updated):
        before = calls.signature(old, site.skipped)
        given = site.given(before if site in stale else None)
        wanted = [each for each in site.parameters if each not in before.names and each not in given]
        if len(site.parameters) <= len(before.names) or not wanted:
            continue
        name = wanted[0]
        why = f"your change gives `{trees.name_of(site.call.func)}` the parameter `{name}`; pass it"
        values = {each: _values(change, site, each, updated) for each in wanted}
        best = {each: found[0][1] for each, found in values.items() if found}
        by_keyword = [isinstance(each.given()[name], ast.keyword) for each in updated if name in each.given()]
        options = [(0.0, best)] if len(best) > 1 else []
        options = [(max(values[each][0][0] for each in best) - TIE_BREAK, best) for _ in options]
        options += [(cost, {each: value}) for each in wanted for cost, value in values[each]]
        for cost, passed in options:
            doubt = STEP * (site not in stale) + STEP * (name not in site.signature.required)
            yield propose(passing(site, passed, any(by_keyword)), cost + doubt, why, name)
        if best and name in site.signature.required:
            needed += passing(site, best, any(by_keyword))
        if site in stale and not names.is_known(site.ed, site.call, name):
            yield from _threaded(site, wanted, any(by_keyword), why)
    if len({each.line for each in needed}) > 1:
        yield propose(needed, CERTAIN - TIE_BREAK, why, name, tied=True)


def passing(site: Site, values: dict[str, str], by_keyword: bool = False) -> list[Splice]:
    """By position where the call's own arguments lead up to it, and otherwise by keyword."""
    call, order = site.call, site.signature.positional
    splices = []
    count = len(call.args)
    for name, value in values.items():
        index = order.index(name) if name in order else len(order) + count + 1
        shifts = index < count
        if shifts or (
            index == count and not by_keyword and (name in site.signature.required or not call.keywords)
        ):
            splices.append(site.ed.add(call, value, index - (count - len(call.args))))
            count += 1
            continue
        later = site.parameters[site.parameters.index(name) :] if name in site.parameters else []
        written = [each.arg for each in call.keywords if each.arg in site.parameters]
        in_order = written == sorted(written, key=lambda each: site.parameters.index(each or ""))
        following = [each for each in call.keywords if each.arg in later and in_order]
        at = trees.items(call).index(following[0]) if following else None
        splices.append(site.ed.add(call, f"{name}={value}", at))
    if not trees.items(call) and len(splices) > 1:
        return [splices[0]._replace(text=", ".join(each.text for each in splices))]
    return splices


def _values(change: Change, site: Site, name: str, updated: list[Site]) -> list[tuple[float, str]]:
    ed, call = site.ed, site.call
    costs: dict[str, float] = {}

    def offer(code: str, cost: float) -> None:
        costs[code] = min(cost, costs.get(code, cost))

    for other in updated:
        if argument := other.given().get(name):
            code = other.ed.source(argument.value if isinstance(argument, ast.keyword) else argument)
            if rewriting.fits(ed, call, code):
                offer(code, CERTAIN + STEP)
    function = ed.function_of(call)
    for node in _at_hand(site):
        code = ed.source(node) if isinstance(node, ast.Attribute) else trees.name_of(node)
        unlike = 1 - resemblance(name, trees.name_of(node))
        if not unlike:
            offer(code, CERTAIN + TIE_BREAK * isinstance(node, ast.Attribute))
        elif change.is_fresh(ed, node):
            idle = isinstance(node, ast.arg | ast.Name) and not names.reads(ed, code, function)
            offer(code, (CERTAIN if idle else LIKELY) + UNLIKE_COST * unlike / 2)
        elif name in site.signature.required or are_related(name, code):
            offer(code, LIKELY + STEP + UNLIKE_COST * unlike)
        elif isinstance(node, ast.arg):
            offer(code, DOUBTFUL + unlike)
    return sorted((cost, code) for code, cost in costs.items())[:MOST_VALUES]


def _at_hand(site: Site) -> Iterator[ast.AST]:
    """The nodes that define the caller's variables and its object's attributes."""
    ed, call = site.ed, site.call
    for function in (each for each in ed.ancestors(call) if isinstance(each, trees.Function)):
        yield from (each for each in trees.items(function) if trees.name_of(each) not in trees.RECEIVERS)
        earlier = (each for each in trees.statements(function) if each.lineno < ed.line(call))
        yield from (node for each in earlier for node in trees.targets(each) if isinstance(node, ast.Name))
    if (owner := ed.enclosing(call, ast.ClassDef)) and names.is_known(ed, call, "self"):
        yield from (
            node for each in trees.statements(owner) for node in trees.targets(each) if trees.is_own(node)
        )


def _threaded(site: Site, wanted: list[str], by_keyword: bool, why: str) -> Iterator[Proposal]:
    """The caller has no such value, so it takes the parameter too."""
    if caller := site.ed.function_of(site.call):
        home, callee = site.callee
        declared = [declaration(home, each) for each in trees.items(callee) if trees.name_of(each) in wanted]
        if declared and all(
            "=" in each and rewriting.fits(site.ed, caller, each.rpartition("=")[2]) for each in declared
        ):
            splices = passing(site, {each: each for each in wanted}, by_keyword)
            splices += add_parameters(site.ed, caller, declared)
            yield propose(splices, PLAUSIBLE, f"{why} along from `{caller.name}`", wanted[0], tied=True)


def _rearranged(stale: list[Site], old: ast.AST) -> Iterator[Proposal]:
    """Parameters were dropped, reordered or made keyword-only."""
    splices = []
    for site in stale:
        ed, now, before = site.ed, site.signature, calls.signature(old, site.skipped)
        given = site.given(before)
        if not {*now.names} <= {*before.names} or any(
            isinstance(each, ast.Starred) for each in site.call.args
        ):
            continue
        if gone := [node for name, node in given.items() if name in before.names and name not in now.names]:
            splices.append(
                [rewriting.drop(ed, node) for node in gone[-1:]]
                if len(gone) == 1
                else [_rewritten(site, given)]
            )
        elif site.given() != given:
            splices.append([_rewritten(site, given)])
    why = f"your change alters the parameters of `{trees.name_of(old)}`; update this call"
    yield propose((each for found in splices for each in found), CERTAIN, why, trees.name_of(old), tied=True)
    yield from (propose(found, LIKELY, why, trees.name_of(old)) for found in splices)


def _rewritten(site: Site, given: dict[str, ast.AST]) -> Splice:
    ed, now = site.ed, site.signature
    written: list[str] = []
    by_position = True
    for name in now.names:
        node = given.get(name)
        by_position = by_position and name in now.positional and isinstance(node, ast.expr)
        if node:
            written.append(
                ed.source(node)
                if by_position or isinstance(node, ast.keyword)
                else f"{name}={ed.source(node)}"
            )
    written += [ed.source(each) for each in site.call.keywords if not each.arg]
    spans = ed.items(site.call)
    return ed.splice(spans[0][0], spans[-1][1], ", ".join(written), site.call)


def _forwarded(change: Change, file: ChangedFile, new: ast.AST, old: ast.AST) -> Iterator[Proposal]:
    """A new parameter goes to the calls in its function."""
    ed = file.new
    had = {*map(trees.name_of, trees.items(old))}
    gained = [name for name in map(trees.name_of, trees.items(new)) if name not in had]
    inner = [
        part for each in trees.statements(new) for part in trees.parts(each) if isinstance(part, ast.Call)
    ]
    for name in gained:
        idle = not names.reads(ed, name, new)
        why = f"your change adds the parameter `{name}`; pass it along"
        everywhere = []
        for call in (each for each in inner if not names.reads(ed, name, each)):
            sites = calls.callees(change, ed, call)
            for site in sites:
                for free in (each for each in site.parameters if each not in site.given()):
                    unlike = 1 - resemblance(name, free)
                    if idle or not unlike:
                        cost = LIKELY - STEP * idle + UNLIKE_COST * unlike
                        yield propose(passing(site, {free: name}), cost, why, name)
                        everywhere += passing(site, {free: name}) if not unlike and site is sites[0] else []
            forwards = any(trees.name_of(getattr(each, "value", each)) in had for each in trees.items(call))
            if idle and forwards and all(each.signature.open_ended for each in sites):
                if trees.name_of(call.func) not in names.GIVEN:
                    yield propose([ed.add(call, f"{name}={name}")], PLAUSIBLE, why, name)
                yield propose([ed.add(call, name)], DOUBTFUL, why, name)
        yield propose(everywhere, LIKELY + STEP, why, name)


def _convention(
    change: Change, sites: list[Site], file: ChangedFile, new: ast.AST, old: ast.AST
) -> Iterator[Proposal]:
    """A function became async or a property, or stopped being one."""
    name = trees.name_of(new)
    was, now = ({"property", "cached_property"} & calls.decorators(each) for each in (old, new))
    splices: list[Splice] = []
    became = ""
    if type(new) is not type(old):
        became = "async" if isinstance(new, ast.AsyncFunctionDef) else "a plain function"
        for ed, call, *_ in sites:
            awaited = isinstance(ed.parents[call], ast.Await)
            if became != "async" and awaited:
                splices.append(ed.replace(ed.parents[call], ed.source(call)))
            elif became == "async" and not awaited and isinstance(ed.function_of(call), ast.AsyncFunctionDef):
                splices.append(put(ed, call, f"await {ed.source(call)}"))
    elif now and not was:
        became = "a property"
        splices += [ed.replace(call, ed.source(call.func)) for ed, call, *_ in sites if not trees.items(call)]
    elif was and not now:
        became = "a method"
        for ed, node in change.mentions(name):
            if isinstance(node, ast.Attribute) and getattr(ed.parents[node], "func", None) is not node:
                splices += [ed.replace(node, f"{ed.source(node)}()")] * isinstance(node.ctx, ast.Load)
    why = f"your change makes `{name}` {became}; update this use"
    yield propose(splices, CERTAIN + STEP, why, name)
    yield from (propose([each], LIKELY, why, name) for each in splices)
