"""Put to use a variable, parameter or constant that the change brings in."""

from __future__ import annotations

import ast
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from progfix.propose.changes import rewriting
from progfix.propose.changes.change import Change, ChangedFile, Proposal, propose
from progfix.propose.changes.costs import CERTAIN, DOUBTFUL, LIKELY, PLAUSIBLE, STEP, TIE_BREAK
from progfix_mutators.code import names, trees
from progfix_mutators.code.editing import Editor
from progfix_mutators.code.precedence import put
from progfix_mutators.code.spelling import are_related, resemblance
from progfix_mutators.code.trees import parameters, shape

MOST_NEWCOMERS = 20  # of one file
MOST_SITES = 24  # for one newcomer
PLAIN_SIZE = 2  # nodes of `self.x`; a larger expression recurs for a reason
USED_COST = 2 * STEP  # for one that the change already uses somewhere


class Newcomer(NamedTuple):
    name: str
    code: str  # how it is read
    value: ast.expr | None  # what it is set to, or defaults to
    node: ast.AST
    home: ast.AST  # the function, class or module that can read it
    idle: bool


def uses(change: Change) -> Iterator[Proposal]:
    for file in change.files:
        ed = file.new
        for each in [*newcomers(change, file)][:MOST_NEWCOMERS]:
            if not isinstance(each.node, trees.Definition):
                yield from likeliest(each, _variable(change, ed, each, within_reach(change, ed, each)))


def within_reach(change: Change, ed: Editor, new: Newcomer) -> list[trees.Statement]:
    """The statements of functions that could use the newcomer, and that a failing case may have run."""
    is_local = not isinstance(new.node, ast.arg) and isinstance(new.home, trees.Function)
    return [
        each
        for each in change.untouched(ed)
        if new.home in ed.ancestors(each) and new.node not in (each, *ed.ancestors(each))
        if ed.function_of(each) and (each.lineno > ed.line(new.node) or not is_local)
    ]


def likeliest(new: Newcomer, found: Iterable[Proposal]) -> Iterator[Proposal]:
    for proposal in sorted(found, key=lambda each: each.cost)[:MOST_SITES]:
        yield proposal._replace(cost=proposal.cost + USED_COST * (not new.idle))


def newcomers(change: Change, file: ChangedFile) -> Iterator[Newcomer]:
    ed, old, revision = file
    for node in revision.fresh:
        name, holder = trees.name_of(node), ed.parents.get(node)
        value = None
        if isinstance(node, ast.arg):
            function = ed.function_of(node)
            if (
                not function
                or function not in revision.was
                or name in map(trees.name_of, trees.items(revision.was[function]))
            ):
                continue
            value = dict(parameters(function)).get(node)
        elif isinstance(holder, ast.Assign | ast.AnnAssign) and node in trees.targets(holder):
            value = holder.value
        elif isinstance(node, ast.alias) and isinstance(holder, ast.ImportFrom):
            name = node.asname or name
        elif not isinstance(node, trees.Definition) or node not in revision.added or name.endswith("__"):
            continue
        is_member = trees.is_own(node) or isinstance(names.runs_in(ed, node), ast.ClassDef)
        home = (
            ed.enclosing(node, ast.ClassDef)
            if is_member
            else None
            if isinstance(node, ast.Attribute)
            else names.home(ed, node, name)
        )
        if not home or (home in revision.fresh and home not in revision.was):
            continue
        before = revision.was.get(home, old.tree) if isinstance(home, ast.stmt) else old.tree
        if not isinstance(node, ast.arg) and any(
            isinstance(getattr(each, "ctx", None), ast.Store) for each in names.spelt(old, name, before)
        ):
            continue
        spelt = [each for _, each in change.mentions(name)] if is_member else names.spelt(ed, name, home)
        idle = not any(isinstance(getattr(each, "ctx", None), ast.Load) for each in spelt)
        idle = idle and not (
            isinstance(node, ast.alias) and (ed.file.endswith("__init__.py") or len(spelt) > 1)
        )
        yield Newcomer(name, f"self.{name}" if is_member else name, value, node, home, idle)


def expressions(change: Change, ed: Editor, statements: list[trees.Statement]) -> Iterator[ast.expr]:
    for part in (part for each in statements for part in trees.parts(each)):
        if isinstance(part, ast.expr) and isinstance(getattr(part, "ctx", ast.Load()), ast.Load):
            if (
                rewriting.is_placed(ed, part)
                and not change.is_fresh(ed, part)
                and not names.is_annotation(ed, part)
            ):
                yield part


def _variable(change: Change, ed: Editor, new: Newcomer, later: list[trees.Statement]) -> Iterator[Proposal]:
    why = f"your change brings in `{new.name}`; use it here"
    inner = (
        {shape(part) for part in trees.parts(new.value) if not isinstance(part, ast.Constant)}
        if new.value
        else set()
    )
    sites: dict[str, list[Proposal]] = {}
    for node in expressions(change, ed, later):
        holder = ed.parents[node]
        if getattr(holder, "func", None) is node or trees.name_of(node) in (*trees.RECEIVERS, new.name):
            continue
        if new.value and shape(node) == shape(new.value):
            common = isinstance(node, ast.Constant) and (node.value is None or node.value in (0, 1, ""))
            cost = PLAUSIBLE if common else CERTAIN + STEP
        elif shape(node) in inner:
            cost = (
                LIKELY - STEP
                if len(trees.parts(node)) > PLAIN_SIZE
                else LIKELY + STEP * isinstance(holder, ast.Attribute)
            )
        elif isinstance(node, ast.Name | ast.Attribute) and are_related(trees.name_of(node), new.name):
            cost = PLAUSIBLE + STEP - LIKELY * resemblance(trees.name_of(node), new.name)
        elif (
            new.idle
            and isinstance(node, ast.Constant)
            and isinstance(new.value, ast.Constant)
            and type(node.value) is type(new.value.value)
        ):
            cost = DOUBTFUL
        else:
            continue
        if rewriting.fits(ed, node, new.code):
            sites.setdefault(shape(node), []).append(
                propose([ed.replace(node, new.code)], cost, why, new.name)
            )
    for group in sites.values():
        yield from group
        if len(group) > 1:
            yield propose((each.splices[0] for each in group), group[0].cost + 2 * TIE_BREAK, why, new.name)
    if _is_flag(new):
        yield from _switched(ed, new, later)


def _is_flag(new: Newcomer) -> bool:
    value = new.value
    is_test = isinstance(value, ast.Compare | ast.BoolOp) or isinstance(getattr(value, "op", None), ast.Not)
    return is_test or (isinstance(value, ast.Constant) and isinstance(value.value, bool))


def _switched(ed: Editor, new: Newcomer, later: list[trees.Statement]) -> Iterator[Proposal]:
    """A new flag joins a condition. At its default, the condition should mean what it did."""
    default = new.value.value if isinstance(new.value, ast.Constant) else None
    why = f"your change brings in the flag `{new.name}`; let it decide here"
    on, off = new.code, f"not {new.code}"
    for statement in later:
        if not isinstance(statement, ast.If) or names.spelt(ed, new.name, statement.test):
            continue
        test = ed.source(statement.test)
        strict = f"({test})" if isinstance(getattr(statement.test, "op", None), ast.Or) else test
        forms = [(strict, "and", off), (test, "or", on), (strict, "and", on), (test, "or", off)]
        forms = forms if default is None else forms[2:] if default else forms[:2]
        for rank, (old, joint, flag) in enumerate(forms):
            # A parameter's flag is customarily asked first, and one that was worked out is asked last.
            code = f"{flag} {joint} {old}" if isinstance(new.node, ast.arg) else f"{old} {joint} {flag}"
            if rewriting.fits(ed, statement, new.code):
                yield propose([put(ed, statement.test, code)], PLAUSIBLE + rank * TIE_BREAK, why, new.name)
