"""Bring a def up to date with its body and its callers."""

from __future__ import annotations

import ast
import itertools
import re
from collections import defaultdict
from collections.abc import Iterator

from progfix.propose.changes import calls, gaps, rewriting
from progfix.propose.changes.calls import Site
from progfix.propose.changes.change import Change, Mention, Proposal, propose
from progfix.propose.changes.costs import CERTAIN, LIKELY, PLAUSIBLE, STEP, TIE_BREAK
from progfix_mutators.code import names, trees
from progfix_mutators.code.editing import Editor, Splice
from progfix_mutators.code.trees import parameters as declared_by

DESCRIBED = re.compile(r"(\w+) ?(?:\(.*\))?:|[`*](\w+)[`*]")  # how docstrings mark a parameter
MOST_NAMESAKES = 2  # whose defaults are tried ahead of any guess
MOST_FORMS = 6  # of one list of new parameters


def parameters(change: Change) -> Iterator[Proposal]:
    wanted: dict[Mention, dict[str, None]] = defaultdict(dict)
    for file, name, uses, deleted in gaps.undefined(change):
        for holder in file.new.ancestors(uses[0]):
            if isinstance(holder, trees.Function) and not deleted and name.islower():
                wanted[Mention(file.new, holder)][name] = None
    for ed, node in _shadowing(change):
        if reader := ed.function_of(node):
            wanted[Mention(ed, reader)][trees.name_of(node)] = None
    for site, item in _edited_calls(change):
        if isinstance(site.callee.node, trees.Function):
            if item:
                known = wanted[site.callee]
                name = trees.name_of(item)
                if name and name not in site.parameters and (isinstance(item, ast.keyword) or not known):
                    known[name] = None
            else:
                yield from _dropped(change, site)
    for (ed, function), missing in wanted.items():
        assert isinstance(function, trees.Function)
        for group in dict.fromkeys([tuple(missing), *((name,) for name in missing)]):
            yield from _declare(change, ed, function, group)


def _shadowing(change: Change) -> Iterator[Mention]:
    """New reads of a builtin or a global, such as `id` or `format`, that are meant for a parameter."""
    for ed, _, revision in change.files:
        for node in (each for each in revision.fresh if isinstance(each, ast.Name)):
            if names.home(ed, node, node.id) in (None, ed.tree):
                holder = ed.parents[node]
                is_stored = (
                    isinstance(holder, ast.Assign) and trees.name_of(holder.targets[0]).strip("_") == node.id
                )
                is_data = node.id in names.GIVEN and (is_stored or names.is_tested(ed, node))
                if is_data or (
                    node.id in change.quoted
                    and "TypeError" in change.errors
                    and getattr(holder, "func", None) is not node
                ):
                    yield Mention(ed, node)


def _edited_calls(change: Change) -> Iterator[tuple[Site, ast.AST | None]]:
    """Each call with an argument that the user gave it, or with None if they took one away."""
    for ed, _, revision in change.files:
        edits = [(each.new_holder, each.new) for each in revision.differences if not (each.old and each.new)]
        whole = (each for each in revision.fresh if isinstance(each, ast.Call))
        edits += [(call, item) for call in whole for item in [*call.keywords, *call.args[-1:]]]
        for call, item in edits:
            if isinstance(call, ast.Call):
                sites = calls.callees(change, ed, call)
                if not any(each.suits(each.signature) for each in sites):
                    yield from ((site, item) for site in sites)


def declaration(ed: Editor, parameter: ast.AST) -> str:
    """A parameter's text, with its annotation and default."""
    function = ed.parents[ed.parents[parameter]]
    if not isinstance(function, trees.Function):
        return trees.name_of(parameter)
    return rewriting.adapted(ed, [parameter], span=ed.items(function)[trees.items(function).index(parameter)])


def add_parameters(
    ed: Editor, function: trees.Function, declared: list[str], index: int | None = None
) -> list[Splice]:
    if not trees.items(function):
        return [ed.add(function, ", ".join(declared))]
    return [ed.add(function, each, index) for each in declared]


def _declare(
    change: Change, ed: Editor, function: trees.Function, group: tuple[str, ...]
) -> Iterator[Proposal]:
    if not group:
        return
    sites = calls.callers(change, ed, function)
    taken = calls.signature(function, 0)
    index, passed = _position(change, sites, group)
    by_keyword = any(each.arg in group for site in sites for each in site.call.keywords)
    described = {"".join(each) for each in DESCRIBED.findall(ast.get_docstring(function) or "")}
    elsewhere = any(
        isinstance(each.node, ast.arg) and change.is_fresh(*each) for each in change.mentions(group[0])
    )
    refused = "TypeError" in change.errors and bool(change.quoted & {*group, function.name})
    if passed or by_keyword or (refused and change.quoted & {*group}):
        cost = CERTAIN
    elif group[0] in described or refused or elsewhere:
        cost = LIKELY
    else:
        has_namesake = any(isinstance(each, ast.arg) for each in names.spelt(ed, group[0]))
        is_option = any(names.is_tested(ed, each) for each in names.reads(ed, group[0], function))
        is_inner = ed.function_of(function) is not None
        cost = (LIKELY if has_namesake or is_option else PLAUSIBLE) + STEP * (1 + is_inner)
    # A parameter that stands before a required one cannot have a default.
    after = taken.positional[index:] if index is not None else []
    before = taken.positional[:index]
    needs_default = any(each not in taken.required for each in before) and not function.args.kwonlyargs
    all_pass = bool(sites) and all(not site.suits(site.signature) for site in sites)
    required = any(each in taken.required for each in after) or (
        bool(passed) and all_pass and not needs_default
    )
    forms = [_forms(change, ed, function, name, passed, required) for name in group]
    why = f"your change needs `{function.name}` to take `{group[0]}`"
    about = function.name if refused and not change.quoted & {*group} else group[0]
    for rank, declared in enumerate(itertools.islice(itertools.product(*forms), MOST_FORMS)):
        splices = add_parameters(ed, function, [*declared], index)
        yield propose(splices, cost + rank * 2 * TIE_BREAK, why, about, tied=True)
        if required and rank == 0 and not any(each in taken.required for each in after):
            optional = [_forms(change, ed, function, name, passed, False)[0] for name in group]
            yield propose(add_parameters(ed, function, optional, index), cost + STEP, why, about, tied=True)


def _position(change: Change, sites: list[Site], group: tuple[str, ...]) -> tuple[int | None, list[Mention]]:
    """Where callers now pass one more argument by position, and what they pass."""
    found = []
    for site in sites:
        differences = change.revision(site.ed).differences
        added = [each.new for each in differences if each.new_holder is site.call and not each.old]
        if len(site.call.args) > len(site.signature.positional) and not site.signature.open_ended:
            added += [each for each in site.call.args if trees.name_of(each) in group] + site.call.args[-1:]
        elif all(site.given().get(trees.name_of(each)) is each for each in added):
            continue
        for node in added:
            if isinstance(node, ast.expr):
                index = min(site.call.args.index(node), len(site.signature.positional))
                found.append((index + site.skipped, Mention(site.ed, node)))
    return found[0][0] if found else None, [each for _, each in found]


def _forms(
    change: Change, ed: Editor, function: trees.Function, name: str, passed: list[Mention], required: bool
) -> list[str]:
    """Ways to declare the parameter, the likeliest first: as its namesakes are, then as its use suggests."""
    others = [
        each
        for each, _ in declared_by(function)
        if each.arg not in trees.RECEIVERS and each is not function.args.kwarg
    ]
    annotated = bool(others[-1].annotation if others else function.returns)
    spellings = dict.fromkeys([name, *filter(None, (trees.name_of(each.node) for each in passed))])
    namesakes = [
        each for spelling in spellings for each in change.mentions(spelling) if isinstance(each.node, ast.arg)
    ]
    namesakes.sort(key=lambda each: (not change.is_fresh(*each), each.ed is not ed))
    pairs: list[tuple[str, str]] = []
    for home, node in namesakes:
        holder = home.parents[home.parents[node]]
        if isinstance(holder, trees.Function) and isinstance(node, ast.arg):
            default = dict(declared_by(holder))[node]
            if all(names.fits(ed, function, each) for each in (default, node.annotation) if each):
                pairs.append(
                    (
                        home.source(node.annotation) if node.annotation else "",
                        home.source(default) if default else "",
                    )
                )
    for home, node in passed:
        declared = (
            home.parents[each] for each in names.spelt(home, trees.name_of(node), home.function_of(node))
        )
        pairs[:0] = [
            (home.source(each.annotation), "")
            for each in declared
            if isinstance(each, ast.AnnAssign) and names.fits(ed, function, each.annotation)
        ]
    kind = next((annotation for annotation, _ in pairs if annotation), "")
    if required:
        pairs = [(kind, "")]
    else:
        guesses = [
            (_annotation(default) or kind, default) for default in _defaults(change, ed, function, name)
        ]
        pairs = [each for each in pairs if each[1]][:MOST_NAMESAKES] + guesses
    return list(
        dict.fromkeys(_written(name, annotation * annotated, default) for annotation, default in pairs)
    )


def _defaults(change: Change, ed: Editor, function: trees.Function, name: str) -> Iterator[str]:
    """What the new name replaced keeps the old behaviour, so it comes first."""
    uses = names.reads(ed, name, function)
    for file in (each for each in change.files if each.new is ed):
        for each in file.revision.differences:
            if each.new in uses and each.old and names.fits(ed, function, each.old):
                yield file.old.source(each.old)
    if (
        uses
        and any(names.is_tested(ed, use) for use in uses)
        and not any(isinstance(ed.parents[use], ast.Attribute) for use in uses)
    ):
        yield from ("False", "True", "None")
    else:
        yield from ("None", "False", "True")


def _annotation(default: str) -> str:
    match rewriting.parsed(default):
        case ast.Tuple([ast.Constant(value)]) if value is not None:
            return type(value).__name__
    return ""


def _written(name: str, annotation: str, default: str) -> str:
    if annotation:
        return f"{name}: {annotation}" + (f" = {default}" if default else "")
    return name + (f"={default}" if default else "")


def _dropped(change: Change, site: Site) -> Iterator[Proposal]:
    """A call no longer gives what the def requires: the parameter goes, or becomes optional."""
    ed, function = site.callee
    assert isinstance(function, trees.Function)
    lacking = site.signature.required - site.given().keys()
    for parameter, default in declared_by(function) if lacking else ():
        if parameter.arg in site.signature.required and not default:
            why = f"your change stops passing `{parameter.arg}` to `{function.name}`"
            if not names.reads(ed, parameter.arg, function):
                yield propose([rewriting.drop(ed, parameter)], CERTAIN, why, parameter.arg)
            elif parameter.arg in lacking:
                spelt = ed.source(parameter) + (" = None" if parameter.annotation else "=None")
                yield propose([ed.replace(parameter, spelt)], PLAUSIBLE, why, parameter.arg)
