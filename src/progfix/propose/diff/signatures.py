"""Bring calls up to date with a changed signature, where they still run and now mean something else."""

import ast
from collections.abc import Iterator

from progfix.propose.proposer import Proposer
from progfix_mutators.code import calls, trees
from progfix_mutators.code.calls import Call, Signature
from progfix_mutators.code.editing import Splice
from progfix_mutators.evidence import Offer, in_each_place
from progfix_mutators.templates.filling import Filling
from progfix_mutators.templates.wants import values_for

MOST_VALUES = 3  # for one parameter at one call


def stale_calls(proposer: Proposer) -> Iterator[Offer]:
    for ed, _, revision in proposer.change.files:
        for new in (each for each in revision.edited if isinstance(each, trees.Function)):
            old, rearranged = revision.was[new], []
            callers = calls.callers(proposer.project, ed, new)
            for call in callers:
                before = calls.signature(old, call.is_bound)
                is_edited = any(x in proposer.change.fresh for x in (call.node, *trees.items(call.node)))
                is_stale = before.fits(call.node) and not is_edited
                if is_stale and not calls.unpacks(call.node):
                    rearranged += _rearranged(call, before)
                if proposer.reached(call.ed, call.node) and len(call.signature.names) > len(before.names):
                    # In a stale call, a new parameter may have taken an old one's argument.
                    empty = call.signature.names if is_stale else call.signature.unfilled(call.node)
                    yield from _gained(proposer, call, [x for x in empty if x not in before.names], callers)
            if rearranged:
                why = f"your change alters the parameters of `{new.name}`; update this call"
                yield in_each_place("rearrange the arguments", why, [[each] for each in rearranged], {})


def _gained(proposer: Proposer, call: Call, lacking: list[str], callers: list[Call]) -> Iterator[Offer]:
    """Each of the new parameters, and then all of them with their likeliest values."""
    ed, node, best = call.ed, call.node, dict[str, Filling]()
    for name in lacking:
        why = f"your change gives `{trees.callee(node)}` the parameter `{name}`; pass it"
        passed = [x for each in callers if each != call and (x := each.signature.bind(each.node).get(name))]
        named = {isinstance(each, ast.keyword) for each in passed} or {bool(node.keywords)}
        for value in values_for(proposer.engine(ed), node, name)[:MOST_VALUES]:
            best.setdefault(name, value)
            for rule, splices in _ways(call, name, value.code):
                is_usual = splices[0].text.lstrip(", \t\r\n").startswith(f"{name}=") in named
                yield Offer(rule, why, splices, (), {**value.features, "is passed so": float(is_usual)})
    if len(best) > 1:
        why = f"your change gives `{trees.callee(node)}` the parameters `{', '.join(best)}`; pass them"
        splices = calls.passing(ed, node, call.signature, {name: each.code for name, each in best.items()})
        dearest = max(best.values(), key=lambda each: each.cost)
        yield Offer("pass a new parameter", why, splices, (), dearest.features)


def _ways(call: Call, name: str, code: str) -> Iterator[tuple[str, list[Splice]]]:
    ed, node, taken = call.ed, call.node, call.signature
    yield "pass a new parameter", calls.passing(ed, node, taken, {name: code})
    if not node.keywords and taken.positional[len(node.args) :][:1] == (name,) and name not in taken.required:
        yield "pass a new parameter by position", [ed.add(node, code)]


def _rearranged(call: Call, before: Signature) -> list[Splice]:
    """Parameters were dropped, reordered or made keyword-only."""
    ed, node, now = call.ed, call.node, call.signature
    given = before.bind(node)
    is_unchanged = now.bind(node) == given and now.fits(node)
    if is_unchanged or not given or now.more_positional or not {*now.names} <= {*before.names}:
        return []
    gone = [each for name, each in given.items() if name in before.names and name not in now.names]
    if len(gone) == 1:
        return [ed.drop(node, trees.items(node).index(gone[0]))]
    written, by_position = [], True
    for name in now.names:
        by_position = by_position and name in now.positional and isinstance(given.get(name), ast.expr)
        if argument := given.get(name):
            is_named = by_position or isinstance(argument, ast.keyword)
            written.append(ed.source(argument) if is_named else f"{name}={ed.source(argument)}")
    spans = ed.items(node)
    return [ed.splice(spans[0][0], spans[-1][1], ", ".join(written), node)]
