"""Finish a rename: in the uses that kept the old name, or in the definition that did."""

from __future__ import annotations

import ast
from collections.abc import Iterable, Iterator

from progfix.propose.changes import calls, gaps
from progfix.propose.changes.change import Change, ChangedFile, Mention, Proposal, propose
from progfix.propose.changes.costs import CERTAIN, LIKELY, STEP, UNLIKE_COST
from progfix.propose.changes.rewriting import respell
from progfix_mutators.code import names, trees
from progfix_mutators.code.spelling import resemblance, words

RESPELT = 0.5  # a new name with more of the old one is a rename, and not another variable
MOST_GUESSES = 4  # of what took a deleted name's place, where no edit shows it


def renames(change: Change) -> Iterator[Proposal]:
    shown = list(dict.fromkeys((old, trees.name_of(new.node)) for old, new in _shown(change)))
    yield from _variables(change, shown)
    yield from _stale_references(change, shown)
    yield from _stale_definitions(change)
    yield from _keywords(change)


def new_names(change: Change) -> dict[str, str]:
    """By each old name, the one that the change puts in its place."""
    return {
        old: trees.name_of(new.node) for old, new in _shown(change) if not isinstance(new.node, ast.Constant)
    }


def _shown(change: Change) -> Iterator[tuple[str, Mention]]:
    """Each old name, with the node that the user put in its place."""
    for file in change.files:
        for each in file.revision.differences:
            old, new = trees.name_of(each.old), trees.name_of(each.new)
            if old and new and each.new and old != new and type(each.old) is type(each.new):
                yield old, Mention(file.new, each.new)


def _finish(mentions: Iterable[Mention], old: str, new: str, cost: float, tied: bool = True) -> Proposal:
    why = f"your change has `{new}` in place of `{old}`; finish that"
    return propose((respell(ed, node, new) for ed, node in mentions), cost, why, old, tied)


def _successors(old: str, shown: list[tuple[str, str]], gained: Iterable[str]) -> dict[str, float]:
    guesses = {new: LIKELY + UNLIKE_COST * (1 - resemblance(old, new)) for new in gained if new != old}
    best = sorted(guesses.items(), key=lambda each: each[1])[:MOST_GUESSES]
    return dict(best) | {new: CERTAIN for each, new in shown if each == old}


def _gained(file: ChangedFile) -> list[ast.AST]:
    """The nodes by which the user's new code defines a name."""
    revision = file.revision
    defined = [node for each in (*revision.added, *revision.edited) for node in trees.targets(each)]
    return [node for node in revision.fresh if node in defined or isinstance(node, ast.arg)]


def _variables(change: Change, shown: list[tuple[str, str]]) -> Iterator[Proposal]:
    for file, name, uses, deleted in gaps.undefined(change):
        ed = file.new
        if deleted and name not in (each.name for each in gaps.lost(change)):
            gained = [node for node in _gained(file) if not isinstance(node, ast.Attribute)]
            near = [
                trees.name_of(node)
                for node in gained
                if names.scope_at(ed, node) is names.scope_at(ed, uses[0])
            ]
            for new, cost in _successors(name, shown, near).items():
                if names.is_known(ed, uses[0], new):
                    yield _finish((Mention(ed, use) for use in uses), name, new, cost + STEP)
        for old in (old for old, new in shown if new == name):
            home = names.home(ed, uses[0], old)
            if isinstance(home, trees.Function):
                cost = (
                    CERTAIN if resemblance(old, name) > RESPELT or not names.reads(ed, old, home) else LIKELY
                )
                yield _finish(_local(change, Mention(ed, home), old), old, name, cost)._replace(name=name)


def _local(change: Change, function: Mention, name: str) -> list[Mention]:
    """A function's variable, and the keywords by which callers give it."""
    ed, home = function
    spelt = (
        each
        for each in names.spelt(ed, name, home)
        if isinstance(each, ast.Name | ast.arg | trees.Definition)
    )
    found = [Mention(ed, each) for each in spelt if names.home(ed, each, name) is home]
    return found + _keywords_to(change, function, name)


def _keywords_to(change: Change, function: Mention, name: str) -> list[Mention]:
    sites = calls.callers(change, *function)
    return [Mention(site.ed, each) for site in sites for each in site.call.keywords if each.arg == name]


def _stale_references(change: Change, shown: list[tuple[str, str]]) -> Iterator[Proposal]:
    for file, old, definition, sure, unsure in gaps.lost(change):
        owner = gaps.owner_of(file.old, definition)
        gained = [node for node in _gained(file) if names.is_definition(file.new, node)]
        near = [
            trees.name_of(node)
            for node in gained
            if gaps.owner_of(file.new, node) == owner
            and isinstance(node, trees.Function) <= isinstance(definition, trees.Function)
            and (trees.is_own(node) or not isinstance(node, ast.Attribute))
        ]
        for new, cost in _successors(old, shown, near).items():
            reached = [each for each in unsure if change.reached(*each)]
            yield _finish(sure, old, new, cost)
            if reached:
                yield _finish([*sure, *reached], old, new, cost + STEP)
            for each in reached if len(reached) > 1 else ():
                yield _finish([*sure, each], old, new, cost + 2 * STEP)


def _stale_definitions(change: Change) -> Iterator[Proposal]:
    """The uses have a name that nothing defines."""
    pairs = [
        (old, trees.name_of(node))
        for old, (ed, node) in _shown(change)
        if isinstance(node, ast.Attribute | ast.alias)
        or names.is_listed(ed, node)
        or (isinstance(node, ast.Name) and not names.is_known(ed, node, node.id))
    ]
    for file, name, _, deleted in gaps.undefined(change):
        bound = sorted(names.inside(file.new, file.new.tree).bound)
        pairs += [(old, name) for old in bound if not deleted and words(old) == words(name)]
    for old, new in dict.fromkeys(pairs):
        owners = dict.fromkeys((each.ed, gaps.owner_of(*each)) for each in change.definitions(old))
        settled = {(each.ed, gaps.owner_of(*each)) for each in change.definitions(new)}
        for ed, owner in (each for each in owners if each not in settled):
            sure, _ = gaps.references(change, ed, owner, old)
            cost = CERTAIN + UNLIKE_COST * (1 - resemblance(old, new)) + LIKELY * bool(settled)
            if any(names.is_definition(*each) for each in sure):
                yield _finish(sure, old, new, cost)._replace(name=new)


def _keywords(change: Change) -> Iterator[Proposal]:
    for file in change.files:
        for each in file.revision.differences:
            old, new = trees.name_of(each.old), trees.name_of(each.new)
            if old == new or type(each.old) is not type(each.new):
                continue
            if isinstance(each.new, ast.arg):
                function = Mention(file.new, each.new_holder)
                body = [Mention(file.new, use) for use in names.reads(file.new, old, each.new_holder)]
                yield _finish([*body, *_keywords_to(change, function, old)], old, new, CERTAIN)
            elif isinstance(each.new, ast.keyword) and isinstance(each.new_holder, ast.Call):
                for site in calls.callees(change, file.new, each.new_holder):
                    if old in site.parameters and new not in site.parameters:
                        mentions = _local(change, site.callee, old)
                        yield _finish(mentions, old, new, CERTAIN)._replace(name=new)
