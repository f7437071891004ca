"""Which function a call means, and how its arguments bind to that one's parameters."""

from __future__ import annotations

import ast
import functools
import importlib
import inspect
import pkgutil
from collections.abc import Mapping
from pathlib import PurePosixPath
from typing import NamedTuple

from progfix_mutators.code import names, trees
from progfix_mutators.code.editing import Editor, Splice
from progfix_mutators.code.imports import qualified
from progfix_mutators.code.project import Mention, Project

# Importing these runs nothing, so their names and signatures can be read here.
QUIET_MODULES = frozenset(
    "abc base64 codecs collections collections.abc contextlib copy csv dataclasses datetime decimal enum "
    "functools glob gzip heapq io itertools json logging math operator os os.path pathlib pprint re shlex "
    "shutil statistics subprocess tempfile textwrap types typing".split()
)


class Signature(NamedTuple):
    """The parameters that a caller sees, so without a bound `self`."""

    positional: tuple[str, ...]
    keywords: tuple[str, ...]  # those that may be passed by name
    required: tuple[str, ...]
    more_positional: bool
    more_keywords: bool
    line: int = 0  # of its def, if it is the project's

    @property
    def names(self) -> list[str]:
        return list(dict.fromkeys([*self.positional, *self.keywords]))

    def bind(self, call: ast.Call) -> dict[str, ast.expr | ast.keyword]:
        """The argument for each parameter that the call gives one."""
        by_position = zip(self.positional, call.args, strict=False)
        return {**dict(by_position), **{each.arg: each for each in call.keywords if each.arg}}

    def unfilled(self, call: ast.Call) -> list[str]:
        given = self.bind(call)
        return [name for name in self.names if name not in given]

    def missing(self, call: ast.Call) -> list[str]:
        return [] if unpacks(call) else [name for name in self.unfilled(call) if name in self.required]

    def unknown(self, call: ast.Call) -> list[ast.keyword]:
        named = (each for each in call.keywords if each.arg and not self.more_keywords)
        return [each for each in named if each.arg not in self.keywords]

    def surplus(self, call: ast.Call) -> list[ast.expr]:
        return [] if self.more_positional else call.args[len(self.positional) :]

    def twice(self, call: ast.Call) -> list[ast.keyword]:
        return [each for each in call.keywords if each.arg in self.positional[: len(call.args)]]

    def fits(self, call: ast.Call) -> bool:
        return not (self.missing(call) or self.unknown(call) or self.surplus(call) or self.twice(call))

    def bound(self) -> Signature:
        """Without its first parameter."""
        first = self.positional[:1]
        positional, keywords, required = (tuple(x for x in each if x not in first) for each in self[:3])
        return self._replace(positional=positional, keywords=keywords, required=required)


class Call(NamedTuple):
    """A call of one of the project's functions."""

    ed: Editor
    node: ast.Call
    callee: Mention  # a def, or a class whose fields are its parameters
    is_bound: bool  # the receiver is the first argument

    @property
    def signature(self) -> Signature:
        return signature(self.callee.node, self.is_bound)


def unpacks(call: ast.Call) -> bool:
    return any(isinstance(each, ast.Starred) for each in call.args) or not all(k.arg for k in call.keywords)


def signature(definition: ast.AST, is_bound: bool = False) -> Signature:
    if not isinstance(definition, trees.Function):
        fields = [each for each in getattr(definition, "body", ()) if isinstance(each, ast.AnnAssign)]
        listed = tuple(trees.name_of(each.target) for each in fields)
        required = tuple(trees.name_of(each.target) for each in fields if not each.value)
        inherits = bool(getattr(definition, "bases", ())) and not fields
        return Signature(listed, listed, required, inherits, inherits)
    args = definition.args
    plain = [pair for pair in trees.parameters(definition) if pair[0] not in (args.vararg, args.kwarg)]
    found = Signature(
        tuple(each.arg for each in (*args.posonlyargs, *args.args)),
        tuple(each.arg for each in (*args.args, *args.kwonlyargs)),
        tuple(each.arg for each, default in plain if not default),
        bool(args.vararg),
        bool(args.kwarg),
        definition.lineno,
    )
    return found.bound() if is_bound else found


@functools.cache
def standard_signature(dotted: str) -> Signature | None:
    """That of a built-in, or of a function in the standard library."""
    module, _, name = dotted.partition(".")
    if not dotted or (name and module not in QUIET_MODULES):
        return None
    try:
        found = pkgutil.resolve_name(f"{module}:{name}" if name else f"builtins:{module}")
        listed = inspect.signature(found).parameters.values()
    except (AttributeError, TypeError, ValueError):
        return None
    plain = [each for each in listed if each.kind not in (each.VAR_POSITIONAL, each.VAR_KEYWORD)]
    return Signature(
        tuple(each.name for each in plain if each.kind != each.KEYWORD_ONLY),
        tuple(each.name for each in plain if each.kind != each.POSITIONAL_ONLY),
        tuple(each.name for each in plain if each.default is each.empty),
        any(each.kind == each.VAR_POSITIONAL for each in listed),
        any(each.kind == each.VAR_KEYWORD for each in listed),
    )


def is_standard(module: str, name: str) -> bool:
    return module in QUIET_MODULES and name in getattr(importlib.import_module(module), "__all__", ())


def signature_at(project: Project, ed: Editor, call: ast.Call) -> Signature | None:
    """That of the likeliest callee."""
    if standard := standard_signature(qualified(ed, call.func)):
        return standard
    return next((each.signature for each in callees(project, ed, call)), None)


def callees(project: Project, ed: Editor, call: ast.Call) -> list[Call]:
    """The project's functions that a call may mean, judged by name."""
    name, within = trees.callee(call), ed.enclosing(call, ast.ClassDef)
    receiver = getattr(call.func, "value", None)
    wanted = [trees.name_of(within) if name == "cls" else name]
    if name == "__init__":  # of the class that is named, or by `super()`
        bases = [receiver] if trees.name_of(receiver) or not within else within.bases
        wanted = list(map(trees.name_of, bases))
    elif receiver and name in names.COMMON and not trees.is_own(call.func):
        return []
    found = [each for x in wanted for each in project.mentions(x) if isinstance(each.node, trees.Definition)]
    if receiver is None:
        found = [each for each in found if not isinstance(each.ed.parents[each.node], ast.ClassDef)]
        likeliest = [each for each in found if each.ed is ed]
    elif trees.is_own(call.func):
        likeliest = [each for each in found if each.ed.parents[each.node] is within]
    else:
        likeliest = [each for each in found if trees.name_of(receiver) in _owners(*each)]
    return [_call(project, ed, call, each) for each in likeliest or found]


def _owners(ed: Editor, node: ast.AST) -> tuple[str, ...]:
    """The names by which a call may reach a definition: its class's, or its module's."""
    if isinstance(holder := ed.parents[node], ast.ClassDef):
        return (holder.name,)
    return PurePosixPath(ed.file).with_suffix("").parts[-2:]


def _call(project: Project, ed: Editor, call: ast.Call, callee: Mention) -> Call:
    home, node = callee
    receiver = trees.name_of(getattr(call.func, "value", None))
    if isinstance(node, ast.ClassDef):
        starts = ((at, trees.methods(cls).get("__init__")) for at, cls in project.lineage(home, node))
        start = next((Mention(at, each) for at, each in starts if each), callee)
        return Call(ed, call, start, not (trees.callee(call) == "__init__" and receiver))
    owner, marks = home.parents[node], trees.decorators(node)
    on_class = receiver == trees.name_of(owner) and "classmethod" not in marks
    is_method = isinstance(owner, ast.ClassDef) and "staticmethod" not in marks
    return Call(ed, call, callee, is_method and not on_class)


def callers(project: Project, home: Editor, callee: ast.AST) -> list[Call]:
    mentions = [*project.mentions(trees.name_of(callee))]
    cls = home.parents[callee] if trees.name_of(callee) == "__init__" else callee
    if isinstance(cls, ast.ClassDef):
        mentions += project.mentions(cls.name) if cls is not callee else []
        mentions += [Mention(home, each) for each in names.spelt(home, "cls", cls)]
    calls = ((ed, call) for ed, node in mentions if (call := names.call_of(ed, node)))
    return [each for pair in calls for each in callees(project, *pair) if each.callee.node is callee]


def passing(ed: Editor, call: ast.Call, taken: Signature, values: Mapping[str, str]) -> list[Splice]:
    """Give these parameters these values: by position where the arguments lead up to it, else by keyword."""
    splices, count = list[Splice](), len(call.args)
    for name, value in values.items():
        index = taken.positional.index(name) if name in taken.positional else count + 1
        if index < count or (index == count and not call.keywords and name in taken.required):
            splices.append(ed.add(call, value, index - (count - len(call.args)), bool(splices)))
            count += 1
        else:
            later = taken.names[taken.names.index(name) :] if name in taken.names else []
            following = [each for each in call.keywords if each.arg in later]
            is_ordered = following and following == call.keywords[-len(following) :]
            at = trees.items(call).index(following[0]) if is_ordered else None
            splices.append(ed.add(call, f"{name}={value}", at, bool(splices)))
    return splices
