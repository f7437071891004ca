"""An expression as a neighbour writes it: with its wrapper, its further condition or its further argument."""

from __future__ import annotations

import ast
import heapq
from collections import Counter
from collections.abc import Iterator

from progfix.propose.neighbours.adapting import Destination, renamings
from progfix.propose.neighbours.index import Neighbourhood, Site, Words
from progfix.propose.neighbours.variables import bound_names
from progfix.propose.offers import Offer
from progfix_mutators.code import trees
from progfix_mutators.code.precedence import put
from progfix_mutators.code.trees import children

DONORS, PAIRS, CALLERS = 10, 24, 12  # for one expression, for one statement, and for one call
LEAST_SHARED = 3.0  # the weight of one fairly rare word
MOST_GAINED = 8  # words
# Rounded from a logistic regression on small fixes in the histories of public repositories.
COPY_COST, GAINED_COST, LOST_COST, BARE_COST, RECEIVER_COST = 4.0, 0.5, 1.1, 1.4, 1.0
ROLE_REWARD, SHARED_REWARD, MOST_SHARED = 0.7, 0.1, 18.0
DEAREST = 8.5  # by then a copy has no better reason than any other edit
KEYWORD_COST, POSITIONAL_COST = 3.6, 4.2


def near_copies(near: Neighbourhood, site: Site) -> Iterator[Offer]:
    """Replace an expression by a like one from nearby."""
    destination = Destination(near, site)
    for _, ours, donor, theirs in heapq.nlargest(PAIRS, _pairs(near, site), lambda each: each[0]):
        inner = bound_names(children(site.node)) & site.expressions[ours]
        shared = near.weight(site.expressions[ours] & donor.expressions[theirs])
        base = COPY_COST + BARE_COST * isinstance(ours, ast.Name) - SHARED_REWARD * min(shared, MOST_SHARED)
        base += RECEIVER_COST * (_role(site, ours) is ast.Attribute) + site.distance(donor) / 2
        base -= ROLE_REWARD * (_role(site, ours) is _role(donor, theirs))
        for renaming in renamings([theirs], [ours]):
            for code, (made,), extra in destination.adapt(donor, [theirs], renaming, inner):
                assert isinstance(made, ast.Expr)
                if _is_around(site, ours, made.value):
                    break
                old, new = _parts(ours), _parts(made.value)
                gained, lost = (new - old).total(), (old - new).total()
                cost = base + extra + GAINED_COST * gained + LOST_COST * lost
                if _outline(ours) == _outline(made.value):  # the mutators try other variables anyway
                    continue
                if cost <= DEAREST and lost <= min(gained + 1, old.total() // 2):
                    splice = put(site.editor, ours, code)
                    yield Offer((splice,), cost, donor.reason_at(site))


def _pairs(near: Neighbourhood, site: Site) -> Iterator[tuple[float, ast.expr, Site, ast.expr]]:
    donors: dict[Words, list[Site]] = {}
    for ours, found in site.expressions.items():
        if not _is_value(site, ours) or isinstance(ours, ast.Constant):
            continue
        if found not in donors:
            donors[found] = near.resembling(site, found, DONORS)
        for donor in [site, *donors[found]]:
            for theirs, other in donor.expressions.items():
                if len(other) < len(found) - 1 or len(other) > len(found) + MOST_GAINED or len(other) < 2:
                    continue
                if near.weight(found & other) < LEAST_SHARED or not _is_value(donor, theirs):
                    continue
                same = found == other and trees.spelling(theirs) == trees.spelling(ours)
                if not same and _plays_the_part(site, ours, donor, theirs):
                    yield near.likeness(found, other), ours, donor, theirs


def _is_value(site: Site, node: ast.expr) -> bool:
    parent = site.editor.parents[node]
    if isinstance(node, ast.Starred | ast.Slice | ast.Tuple) or getattr(parent, "func", None) is node:
        return False
    return isinstance(getattr(node, "ctx", ast.Load()), ast.Load)


def _plays_the_part(site: Site, ours: ast.expr, donor: Site, theirs: ast.expr) -> bool:
    """A condition stands for a condition, and a value for a value."""
    if donor is site and (ours in ast.walk(theirs) or theirs in ast.walk(ours)):
        return False
    if isinstance(donor.editor.parents[theirs], ast.Expr) != isinstance(site.editor.parents[ours], ast.Expr):
        return False
    return _is_tested(site, ours) == _is_tested(donor, theirs)


def _is_tested(site: Site, node: ast.expr) -> bool:
    parent = site.editor.parents[node]
    if isinstance(parent, ast.BoolOp):
        return _is_tested(site, parent)
    negated = isinstance(parent, ast.UnaryOp) and isinstance(parent.op, ast.Not)
    tested = getattr(parent, "test", None) is node or node in getattr(parent, "ifs", ())
    return negated or tested or isinstance(node, ast.Compare)


def _is_around(site: Site, node: ast.expr, new: ast.expr) -> bool:
    """Whether the statement has the new expression already, as the old one, around it or beside it."""
    parent = site.editor.parents[node]
    others = [node, *(each for each in site.editor.ancestors(node) if isinstance(each, ast.expr))]
    others += parent.values if isinstance(parent, ast.BoolOp) else []
    return any(trees.spelling(each) == trees.spelling(new) for each in others)


def _outline(node: ast.expr) -> list[object]:
    return [
        getattr(each, "attr", each.value if isinstance(each, ast.Constant) else type(each))
        for each in ast.walk(node)
    ]


def _parts(node: ast.expr) -> Counter[str]:
    """Its leaves, attributes, keywords and operators, with their repeats."""
    return Counter(
        trees.last_word(each) or (repr(each.value) if isinstance(each, ast.Constant) else type(each).__name__)
        for each in ast.walk(node)
        if not isinstance(each, ast.expr_context | ast.BinOp | ast.BoolOp | ast.Compare | ast.UnaryOp)
    )


def arguments(near: Neighbourhood, site: Site) -> Iterator[Offer]:
    """Pass what another caller of the same function passes."""
    destination = Destination(near, site)
    for call in site.expressions:
        if not isinstance(call, ast.Call) or not (name := trees.callee(call)):
            continue
        given = {each.arg for each in call.keywords}
        for donor, other in _callers(near, site, call):
            extra = [(each.value, f"{each.arg}=" if each.arg else "**") for each in other.keywords]
            extra = [(value, head) for value, head in extra if (head.strip("*=") or None) not in given]
            extra += [
                (each, "") for each in other.args[len(call.args) :][:1] if not isinstance(each, ast.Starred)
            ]
            renaming = next(renamings(other.args[: len(call.args)], call.args))
            for value, head in extra:
                for code, _, cost in destination.adapt(donor, [value], renaming):
                    yield Offer(
                        (site.editor.add(call, head + code),),
                        (KEYWORD_COST if head else POSITIONAL_COST) + cost + site.distance(donor),
                        f"`{name}` is given it {donor.seen_from(site)}",
                    )


def _callers(near: Neighbourhood, site: Site, call: ast.Call) -> list[tuple[Site, ast.Call]]:
    name = trees.callee(call)
    found = [
        (donor, other)
        for donor in near.using(f".{name}" if isinstance(call.func, ast.Attribute) else name)
        for other in donor.expressions
        if isinstance(other, ast.Call) and other is not call and trees.callee(other) == name
        if other.keywords or len(other.args) > len(call.args)
    ]
    return heapq.nlargest(CALLERS, found, lambda each: near.likeness(site.words, each[0].words))


def _role(site: Site, node: ast.expr) -> type[ast.AST]:
    return type(site.editor.parents[node])
