"""Give a class an attribute that the change reads, or a parameter that it should store."""

from __future__ import annotations

import ast
from collections import Counter, defaultdict
from collections.abc import Iterator

from progfix.propose.changes import rewriting, values
from progfix.propose.changes.change import Change, Mention, Proposal, propose
from progfix.propose.changes.costs import CERTAIN, LIKELY, PLAUSIBLE, STEP, TIE_BREAK
from progfix_mutators.code import names, trees
from progfix_mutators.code.editing import Editor, Splice
from progfix_mutators.code.trees import parameters

MOST_BASES = 4  # levels of them; bases are found by name, so they can run in a circle
DEFAULTS = ("False", "None", "True")  # tried in place of the one that a copied statement has


def attributes(change: Change) -> Iterator[Proposal]:
    wanted: dict[Mention, dict[str, None]] = defaultdict(dict)
    for ed, _, revision in change.files:
        for node in revision.fresh:
            if isinstance(node, ast.Attribute) and getattr(ed.parents[node], "func", None) is not node:
                for host in _hosts(change, ed, node):
                    if not _has(change, host, node.attr):
                        wanted[host][node.attr] = None
        for node in revision.fresh:
            start = ed.function_of(node) if isinstance(node, ast.arg) else None
            if start and start.name == "__init__" and not names.reads(ed, trees.name_of(node), start):
                if isinstance(ed.parents[start], ast.ClassDef):
                    wanted[Mention(ed, ed.parents[start])].setdefault(_stored_as(change, trees.name_of(node)))
    for host, missing in wanted.items():
        offers = [sorted(_offers(change, host, name), key=lambda each: each.cost) for name in missing]
        yield from (each for found in offers for each in found)
        if len(best := [found[0] for found in offers if found]) > 1:
            splices = (splice for each in best for splice in each.splices)
            yield propose(splices, min(each.cost for each in best) - TIE_BREAK, best[0].why, best[0].name)


def _stored_as(change: Change, parameter: str) -> str:
    private = f"_{parameter}"
    return private if change.mentions(private) and not change.definitions(private) else parameter


def _hosts(change: Change, ed: Editor, node: ast.Attribute) -> list[Mention]:
    """The class of the node's object: that which sets most of what else the file asks of the object."""
    if trees.is_own(node):
        return [Mention(ed, owner)] if (owner := ed.enclosing(node, ast.ClassDef)) else []
    if node.attr in names.COMMON or (change.definitions(node.attr) and node.attr not in change.quoted):
        return []
    receivers = names.spelt(ed, trees.name_of(node.value))
    asked = [ed.parents[each] for each in receivers if trees.shape(each) == trees.shape(node.value)]
    votes: Counter[Mention] = Counter()
    for name in dict.fromkeys(each.attr for each in asked if isinstance(each, ast.Attribute)):
        owners = (
            Mention(home, owner)
            for home, each in change.definitions(name)
            if (owner := home.enclosing(each, ast.ClassDef))
        )
        votes.update(dict.fromkeys(owners, 1))
    named = [each for each, _ in votes.most_common() if trees.name_of(each.node) in change.quoted]
    return named or [each for each, count in votes.most_common(1) if count > 1]


def _has(change: Change, host: Mention, name: str, depth: int = MOST_BASES) -> bool:
    """Whether the class or a base sets the attribute. A value set only in later methods may come too late."""
    ed, owner = host
    for home, node in change.definitions(name):
        if isinstance(node, ast.Attribute) and not trees.is_own(node):
            if home is ed and name not in change.quoted:
                return True
        elif home.enclosing(node, ast.ClassDef) is owner:
            early = trees.name_of(ed.function_of(node)) in ("", "__init__", "__new__", "__post_init__")
            if early or not (name in change.quoted and "AttributeError" in change.errors):
                return True
    bases = [each for base in getattr(owner, "bases", ()) for each in change.definitions(trees.name_of(base))]
    return name.endswith("__") or any(
        _has(change, each, name, depth - 1) for each in bases if depth and each != host
    )


def _offers(change: Change, host: Mention, name: str) -> Iterator[Proposal]:
    ed, owner = host
    assert isinstance(owner, ast.ClassDef)
    why = f"your change needs `{owner.name}` to set `{name}`"
    uses = [each for each in names.spelt(ed, name) if isinstance(each, ast.Attribute)]
    starts = values.initial(ed, uses)
    guess = LIKELY if starts.sure else PLAUSIBLE
    start = next((each for each in owner.body if trees.name_of(each) == "__init__"), None)
    if not isinstance(start, ast.FunctionDef):
        fields = [each for each in owner.body if isinstance(each, ast.Assign | ast.AnnAssign)]
        for rank, code in enumerate(
            each for each in starts.codes if fields and each not in values.EMPTY.values()
        ):
            yield propose([ed.insert_after(fields[-1], f"{name} = {code}")], guess + STEP * rank, why, name)
        return
    stores = [each for each in start.body if any(map(trees.is_own, trees.targets(each)))]
    last = stores[-1] if stores else start.body[-1]
    taken = [*map(trees.name_of, trees.items(start))]
    for parameter in (each for each in taken if each.strip("_") == name.strip("_")):
        splice = _stored(ed, stores, taken, parameter, f"self.{name} = {parameter}") or ed.insert_after(
            last, f"self.{name} = {parameter}"
        )
        yield propose([splice], CERTAIN, why, name)
    for rank, code in enumerate(dict.fromkeys(_looked_up(change, ed, stores, name))):
        yield propose([ed.insert_after(last, code)], LIKELY - STEP + TIE_BREAK * rank, why, name)
    for rank, code in enumerate(starts.codes):
        yield propose([ed.insert_after(last, f"self.{name} = {code}")], guess + STEP * rank, why, name)


def _stored(ed: Editor, stores: list[ast.stmt], taken: list[str], parameter: str, code: str) -> Splice | None:
    """Parameters are stored in their order."""
    index = taken.index(parameter)
    for other in (*reversed(taken[1:index]), *taken[index + 1 :]):
        if found := [each for each in stores if names.reads(ed, other, each)]:
            return (
                ed.insert_after(found[-1], code)
                if other in taken[:index]
                else ed.insert_before(found[0], code)
            )
    return None


def _looked_up(change: Change, ed: Editor, stores: list[ast.stmt], name: str) -> Iterator[str]:
    """Where attributes are looked up by their own names, as in `self.a = options.get("a", 0)`."""
    for statement in (each for each in reversed(stores) if isinstance(each, ast.Assign)):
        other = trees.name_of(statement.targets[0])
        spellings = {other: name, other.lstrip("_"): name.lstrip("_")}
        keys = [
            each
            for each in trees.parts(statement.value)
            if trees.name_of(each) in spellings and not isinstance(each, ast.Name)
        ]
        match trees.items(statement.value)[-1:]:
            case [ast.Constant(value) as default] if keys and default not in keys:
                own = "False" if isinstance(value, bool) else repr(value)
                for code in (*_namesakes(change, name), own, *DEFAULTS):
                    yield rewriting.adapted(ed, [statement], {trees.shape(default): code}, spellings)
                return
            case _ if keys:
                yield rewriting.adapted(ed, [statement], spellings=spellings)


def _namesakes(change: Change, name: str) -> list[str]:
    """The default that the project's parameters of that name most often have, unless it is None."""
    defaults = Counter(
        repr(default.value)
        for ed, node in change.mentions(name)
        if isinstance(node, ast.arg) and (function := ed.function_of(node))
        if isinstance(default := dict(parameters(function)).get(node), ast.Constant)
        and default.value is not None
    )
    return [code for code, _ in defaults.most_common(1)]
