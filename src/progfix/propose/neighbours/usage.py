"""For a line that was just written: the calls and attributes that its file uses, the commonest first."""

from __future__ import annotations

import ast
import functools
import math
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator

from progfix.propose.neighbours.index import Site
from progfix.propose.offers import Offer
from progfix_mutators.code import names, syntax, trees
from progfix_mutators.code.editing import Editor
from progfix_mutators.code.precedence import argument, put
from progfix_mutators.code.writing import renamed

SOLE_COST = 4.5  # where the file knows only one filling; that of another variable is about the same
WRAPPERS, ATTRIBUTES = 4, 12  # for one expression
ALIKE_VOTES = 8  # for a call that stands in a like place, or that takes the same argument


class Usage:
    def __init__(self, ed: Editor) -> None:
        self.wrappers: defaultdict[Hashable, Counter[str]] = defaultdict(Counter)
        self.attributes: defaultdict[Hashable, Counter[str]] = defaultdict(Counter)
        for node in ed.parents:
            match node:
                case ast.Call(function, [value], []) if trees.is_chain(function):
                    name = trees.spelling(function)
                    self.wrappers[None][name] += 1
                    self.wrappers[_place(ed, node)][name] += ALIKE_VOTES
                    self.wrappers[trees.shape(value)][name] += ALIKE_VOTES
                case ast.Attribute(value, name) if trees.is_chain(value):
                    self.attributes[trees.spelling(value), _is_called(ed, node)][name] += 1
                case ast.alias() | ast.FunctionDef() | ast.ClassDef() if _is_unused(ed, node):
                    self.wrappers[None][trees.name_of(node)] += ALIKE_VOTES  # it is there for something


_usage = functools.lru_cache(maxsize=8)(Usage)


def fillings(site: Site) -> Iterator[Offer]:
    ed, usage = site.editor, _usage(site.editor)
    for node in site.expressions:
        if isinstance(node, ast.Attribute):
            votes = usage.attributes[trees.spelling(node.value), _is_called(ed, node)]
            for name, cost in _priced(votes - Counter({node.attr: votes[node.attr]}), ATTRIBUTES):
                yield Offer((renamed(ed, node, name),), cost, f"the file reads `.{name}` of it elsewhere")
        if isinstance(getattr(node, "ctx", ast.Load()), ast.Load) and _may_be_wrapped(ed, node):
            votes = (
                usage.wrappers[_place(ed, node)] + usage.wrappers[trees.shape(node)] + usage.wrappers[None]
            )
            for name, cost in _priced(votes, WRAPPERS):
                if names.fits(ed, node, syntax.parse(name)):
                    splice = put(ed, node, f"{name}({argument(ed, node)})")
                    yield Offer((splice,), cost, f"the file has `{name}` for such a place")


def _priced(votes: Counter[str], most: int) -> Iterator[tuple[str, float]]:
    return ((name, SOLE_COST - math.log(count / votes.total())) for name, count in votes.most_common(most))


def _place(ed: Editor, node: ast.AST) -> Hashable:
    """What becomes of a value: it is raised, tested, given to a certain function, and so on."""
    parent = ed.parents[node]
    targets = (
        (trees.name_of(each) for each in trees.targets(parent)) if isinstance(parent, ast.Assign) else ()
    )
    return type(parent), trees.callee(parent), *targets


def _is_called(ed: Editor, node: ast.AST) -> bool:
    return getattr(ed.parents[node], "func", None) is node


def _may_be_wrapped(ed: Editor, node: ast.expr) -> bool:
    is_part = isinstance(node, ast.Starred | ast.Slice) or isinstance(
        ed.parents[node], ast.Attribute | ast.Expr
    )
    return not (is_part or _is_called(ed, node))


def _is_unused(ed: Editor, node: ast.AST) -> bool:
    is_global = isinstance(node, ast.alias) or ed.parents[node] is ed.tree
    return is_global and len(ed.named.get(trees.name_of(node), ())) == 1
