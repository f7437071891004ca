"""Which of the project's functions a call may mean, judged by name, and how its arguments bind."""

from __future__ import annotations

import ast
from pathlib import PurePosixPath
from typing import NamedTuple

from progfix.propose.changes.change import Change, Mention
from progfix_mutators.code import names, trees
from progfix_mutators.code.editing import Editor
from progfix_mutators.code.trees import parameters


class Signature(NamedTuple):
    """As a caller sees it: without `self`."""

    positional: list[str]
    keyword_only: list[str]
    required: set[str]
    open_ended: bool  # it has *args or **kwargs

    @property
    def names(self) -> list[str]:
        return [*self.positional, *self.keyword_only]


class Site(NamedTuple):
    ed: Editor
    call: ast.Call
    callee: Mention  # a def, or a class whose fields are its parameters
    skipped: int  # 1 if the call gives `self` by its receiver

    @property
    def signature(self) -> Signature:
        return signature(self.callee.node, self.skipped)

    @property
    def parameters(self) -> list[str]:
        return self.signature.names

    def given(self, taken: Signature | None = None) -> dict[str, ast.AST]:
        """The argument for each parameter, by the callee's signature or by another."""
        positional = zip((taken or self.signature).positional, self.call.args, strict=False)
        return {**dict(positional), **{each.arg: each for each in self.call.keywords if each.arg}}

    def suits(self, taken: Signature) -> bool:
        given = self.given(taken)
        if any(isinstance(each, ast.Starred) for each in self.call.args) or taken.open_ended:
            return True
        unpacks = any(not each.arg for each in self.call.keywords)
        complete = unpacks or taken.required <= given.keys()
        return (
            complete
            and len(given) == len(trees.items(self.call)) - unpacks
            and given.keys() <= {*taken.names}
        )


def signature(callee: ast.AST, skipped: int) -> Signature:
    if not isinstance(callee, trees.Function):
        fields = [each for each in getattr(callee, "body", ()) if isinstance(each, ast.AnnAssign)]
        required = {trees.name_of(each.target) for each in fields if not each.value}
        return Signature([trees.name_of(each.target) for each in fields], [], required, False)
    args = callee.args
    positional = [each.arg for each in (*args.posonlyargs, *args.args)][skipped:]
    keyword_only = [each.arg for each in args.kwonlyargs]
    required = {each.arg for each, default in parameters(callee) if not default} & {
        *positional,
        *keyword_only,
    }
    return Signature(positional, keyword_only, required, bool(args.vararg or args.kwarg))


def decorators(function: ast.AST) -> set[str]:
    return {trees.name_of(each) for each in getattr(function, "decorator_list", ())}


def callees(change: Change, ed: Editor, call: ast.Call) -> list[Site]:
    name, within = trees.name_of(call.func), ed.enclosing(call, ast.ClassDef)
    explicit = name == "__init__" and isinstance(call.func, ast.Attribute)
    if isinstance(call.func, ast.Attribute) and explicit:
        bases = [call.func.value] if trees.name_of(call.func.value) else within.bases if within else []
        wanted = [trees.name_of(each) for each in bases]
    else:
        wanted = [trees.name_of(within) if name == "cls" else name]
    found = [each for name in filter(None, wanted) for each in change.mentions(name)]
    found = [each for each in found if isinstance(each.node, trees.Definition)]
    if isinstance(call.func, ast.Name):
        found = [each for each in found if not isinstance(each.ed.parents[each.node], ast.ClassDef)]
        found = [each for each in found if each.ed is ed] or found
    elif trees.is_own(call.func):
        found = [each for each in found if each.ed.parents[each.node] is within] or found
    elif name in names.COMMON and not explicit:
        return []
    else:
        receiver = trees.name_of(getattr(call.func, "value", None))
        found = [each for each in found if receiver in _owners(*each)] or found
    return [_site(ed, call, each, explicit) for each in found]


def _owners(ed: Editor, node: ast.AST) -> tuple[str, ...]:
    """The names by which a call may reach a definition: its class's, or its module's."""
    holder = ed.parents[node]
    return (
        (holder.name,)
        if isinstance(holder, ast.ClassDef)
        else PurePosixPath(ed.file).with_suffix("").parts[-2:]
    )


def _site(ed: Editor, call: ast.Call, callee: Mention, explicit: bool) -> Site:
    home, node = callee
    receiver = trees.name_of(getattr(call.func, "value", None))
    if isinstance(node, ast.ClassDef):
        start = next((each for each in node.body if trees.name_of(each) == "__init__"), node)
        return Site(ed, call, Mention(home, start), not (explicit and receiver))
    owner = home.parents[node]
    unbound = receiver == trees.name_of(owner) and "classmethod" not in decorators(node)
    bound = isinstance(owner, ast.ClassDef) and "staticmethod" not in decorators(node) and not unbound
    return Site(ed, call, callee, bound)


def callers(change: Change, home: Editor, callee: ast.AST) -> list[Site]:
    spellings = [trees.name_of(callee)]
    if spellings == ["__init__"]:
        spellings.append(trees.name_of(home.parents[callee]))
    mentions = [each for name in filter(None, spellings) for each in change.mentions(name)]
    if len(spellings) > 1 or isinstance(callee, ast.ClassDef):
        mentions += [Mention(home, each) for each in names.spelt(home, "cls")]
    return [
        site
        for ed, node in mentions
        if isinstance(call := ed.parents[node], ast.Call) and call.func is node
        for site in callees(change, ed, call)
        if site.callee.node is callee
    ]
