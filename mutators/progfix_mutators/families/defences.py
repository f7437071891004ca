"""Exceptions that are not raised or not caught, and inputs and state that are not made ready."""

from __future__ import annotations

import itertools
from collections.abc import Iterator

import libcst as cst

from progfix_mutators import blocks, ingredients, kinds, predicates
from progfix_mutators import expressions as codes
from progfix_mutators.blocks import STATEMENTS
from progfix_mutators.edit import Facts, Proposal
from progfix_mutators.families.objects import widened
from progfix_mutators.ingredients import FEW, NEARBY
from progfix_mutators.ranker import tags
from progfix_mutators.registry import Example, mutator
from progfix_mutators.site import Site

CHECKS_TRIED = 40  # each is cheap, since a case asks for the exception
USUAL_EXCEPTIONS = ("ValueError", "TypeError", "KeyError", "IndexError", "AttributeError")
# By the type that arrived: what a function may have needed to make of it.
CONVERSIONS = {
    "str": "[{}] {}.encode() int({}) float({})", "bytes": "{}.decode()", "int": "str({}) [{}]",
    "float": "str({}) int({})", "tuple": "list({})", "list": "tuple({})",
}  # fmt: skip
_EMPTY = Facts(errors=[(2, "IndexError: list index out of range")])
_RAISES = Facts(mismatches=[({"raises": "ValueError"}, ...)])


def _raised(site: Site) -> list[str]:
    """The classes of the exceptions that ended failing cases."""
    names = (text.partition(":")[0] for _, text in site.source.facts.errors)
    return [name for name in dict.fromkeys(names) if ingredients.is_defined(site, name)]


def _awaited(site: Site) -> list[str]:
    """The classes of the exceptions that failing cases expect."""
    wanted = (want for want, _ in site.source.facts.mismatches if isinstance(want, dict))
    names = dict.fromkeys(str(want["raises"]) for want in wanted if want.keys() == {"raises"})
    return [name for name in names if name.isidentifier() and ingredients.is_defined(site, name)]


@mutator(
    cst.Try,
    Example(
        "try:\n    f()\nexcept KeyError:\n    pass",
        "try:\n    f()\nexcept (KeyError, TypeError):\n    pass",
        Facts(errors=[(2, "TypeError: no")]),
    ),
    Example("try:\n    f()\nexcept KeyError:\n    pass", None),
)
def widen_handler(site: Site, node: cst.Try) -> Iterator[Proposal]:
    """An `except` that misses one kind of exception."""
    for types in (site.source[handler.type] for handler in node.handlers if handler.type):
        for name in _raised(site):
            if name not in types.parts:
                yield from (widened(types, name), types.replace(name, tag="instead"))


@mutator(
    (cst.Raise, cst.ExceptHandler),
    Example("raise TypeError('n')", "raise ValueError('n')"),
    Example("try:\n    f()\nexcept Exception:\n    pass", "try:\n    f()\nexcept ValueError:\n    pass"),
    Example("try:\n    f()\nexcept (KeyError, OSError):\n    pass", None),
)
def change_exception(site: Site, node: cst.Raise | cst.ExceptHandler) -> Iterator[Proposal]:
    """The wrong kind of exception."""
    named = node.exc if isinstance(node, cst.Raise) else node.type
    named = named.func if isinstance(named, cst.Call) else named
    if isinstance(named, cst.Name) and named.value[0].isupper():
        outline, old = site.source.outline, site.source[named]
        own = sorted(
            name for name in outline.classes | outline.imports if name.endswith(("Error", "Exception"))
        )
        yield from (old.replace(name, tag="awaited") for name in _awaited(site))
        yield from (old.replace(name, tag="usual") for name in (*USUAL_EXCEPTIONS, *own[:NEARBY]))


@mutator(
    STATEMENTS,
    Example(
        "def f(n):\n    return g(n)",
        'def f(n):\n    if n < 0:\n        raise ValueError("invalid n")\n    return g(n)',
        _RAISES,
    ),
    Example("def f(n):\n    return g(n)", None),
)
def add_check(site: Site, node: cst.CSTNode) -> Iterator[Proposal]:
    """Bad input that is not refused."""
    lines = blocks.active(site)
    if not lines or not site.function or not (names := _awaited(site)):
        return
    gap, tag = lines.gap(after=False), tags(opening=lines.opens_function)
    for code, _, cost in predicates.conditions(site.children[0])[:CHECKS_TRIED]:
        message = site.source.quoted(f"invalid {min(code.names - {'len'}, default='value')}")
        for name in names:
            yield gap.add(f"if {code.text}:\n\traise {name}({message})", max(cost, 0), tag)


@mutator(
    STATEMENTS,
    Example(
        "def f(s):\n    return int(s)\n",
        "def f(s):\n    try:\n        return int(s)\n    except ValueError:\n        return None\n",
        Facts(errors=[(2, "ValueError: no")], mismatches=[(None, ...)]),
    ),
    Example("def f(s):\n    return int(s)\n", None),
    tier=2,
)
def add_handler(site: Site, node: cst.CSTNode) -> Iterator[Proposal]:
    """An exception that is not caught."""
    lines, source = blocks.active(site), site.source
    if not lines or not lines.simple or not site.raised or not site.function:
        return
    outer, inner, newline = lines.indent, lines.indent + source.indent, source.newline
    actions = [(f"return {code.text}", cost) for code, _, cost in ingredients.results(site.children[0])[:FEW]]
    actions += [("continue", 0)] * bool(site.loops)
    for name, (action, cost) in itertools.product(_raised(site), actions):
        handler = f"{outer}except {name}:{newline}{inner}{action}{newline}"
        yield lines.rewrite(f"{outer}try:{newline}{lines.text(inner)}{handler}", cost, action.split()[0])


@mutator(
    STATEMENTS,
    Example(
        "def f(a):\n    return g(a)",
        "def f(a):\n    if isinstance(a, bytes):\n        a = a.decode()\n    return g(a)",
        Facts(kinds=[(1, "a", "bytes"), (1, "a", "str")]),
    ),
    Example(
        "def f(a):\n    return g(a)",
        "def f(a):\n    if a is None:\n        a = []\n    return g(a)",
        Facts(kinds=[(1, "a", "None")]),
    ),
    Example(
        "def f(a):\n    return g(a)",
        "def f(a):\n    a = list(a)\n    return g(a)",
        Facts(kinds=[(1, "a", "generator")]),
    ),
    tier=1,
)
def prepare_argument(site: Site, node: cst.CSTNode) -> Iterator[Proposal]:
    """An argument that needs converting, or a default, before it is used."""
    lines = blocks.lines_of(site)
    if not lines or not lines.opens_function or not site.function:
        return
    gap = lines.gap(after=False)
    for name in site.scope.parameters:
        seen = set(map(kinds.head, site.source.kinds_seen(name, site.function.line)))
        for kind in sorted(seen):
            if kind == "None":
                for value in ("[]", "{}", site.source.quoted(""), "0"):
                    yield gap.add(f"if {name} is None:\n\t{name} = {value}", tag="none")
            elif kind in ("generator", "map", "filter", "zip") or kind.endswith("iterator"):
                yield gap.add(f"{name} = list({name})", tag="iterator")
            elif kind in ("list", "dict", "set"):
                yield gap.add(f"{name} = {kind}({name})", tag="copy")
            for form in CONVERSIONS.get(kind, "").split() if len(seen) > 1 else ():
                yield gap.add(
                    f"if isinstance({name}, {kind}):\n\t{name} = {form.format(name)}", tag="convert"
                )


@mutator(
    cst.Subscript,
    Example("def f(a):\n    return a[-1] * 2", "def f(a):\n    return a[-1] * 2 if a else 0", _EMPTY),
    Example("def f(a):\n    return a[-1] * 2", None),
)
def allow_empty(site: Site, node: cst.Subscript) -> Iterator[Proposal]:
    """The first or last item of something that may be empty."""
    items, index = site.children[0], site.children[1]
    if (
        "IndexError" not in site.raised
        or not site.is_value
        or index.text not in ("0", "-1")
        or items.find(cst.Call)
    ):
        return
    # These change nothing where the line did not raise, so they are likelier than the same edits elsewhere.
    for part in (each for each in (site, *site.ancestors()) if each.line == site.line and each.is_value):
        if part.is_test:
            yield part.replace(site.binary(items.code, "and", part.code), tag="and")
            yield part.replace(site.binary(codes.negated(items.code), "or", part.code), tag="or")
            return
        for default in ingredients.empties(site) if isinstance(part.up.node, cst.Assign | cst.Return) else ():
            yield part.replace(codes.choice(part.code, items.code, default), tag="else")
