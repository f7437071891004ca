"""Exceptions that are not raised or not caught, and inputs and state that are not made ready."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator

import libcst as cst

from progfix_mutators import blocks, kinds, material
from progfix_mutators import code as codes
from progfix_mutators.blocks import Lines
from progfix_mutators.code import Code
from progfix_mutators.edit import Facts
from progfix_mutators.families.objects import widened
from progfix_mutators.families.statements import STATEMENTS
from progfix_mutators.registry import Example, mutator
from progfix_mutators.site import Proposal, Site

CONDITIONS_TRIED, ATTRIBUTES_TRIED, PLACEHOLDER_VALUES = 40, 12, 8
# By the type that arrived: what a function may have needed to make of it.
CONVERSIONS = {
    "str": ("[{}]", "{}.encode()", "int({})", "float({})"),
    "bytes": ("{}.decode()",),
    "int": ("str({})", "[{}]"),
    "float": ("str({})", "int({})"),
    "tuple": ("list({})",),
    "list": ("tuple({})",),
}
_EMPTY = Facts(errors=[(2, "IndexError: list index out of range")])
_RAISES = Facts(mismatches=[({"raises": "ValueError"}, ...)])


def _raised(site: Site) -> list[str]:
    """The classes of the exceptions that ended failing cases."""
    names = (text.partition(":")[0] for _, text in site.source.facts.errors)
    return [name for name in dict.fromkeys(names) if material.is_defined(site, name)]


def _awaited(site: Site) -> list[str]:
    """The classes of the exceptions that failing cases expect."""
    wanted = (want for want, _ in site.source.facts.mismatches if isinstance(want, dict))
    names = dict.fromkeys(str(want["raises"]) for want in wanted if want.keys() == {"raises"})
    return [name for name in names if name.isidentifier() and material.is_defined(site, name)]


def _opening(site: Site) -> Lines | None:
    """The statement's lines, if it is the first of its function that does anything."""
    lines = blocks.lines_of(site)
    if lines is None or site.function is None or lines.owner is not site.function:
        return None
    return lines if lines is next((each for each in lines.siblings() if not each.inert), None) else None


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
    for handler in node.handlers:
        if handler.type:
            types = site.source[handler.type]
            for name in _raised(site):
                if name not in re.findall(r"\w+", types.text):
                    yield widened(types, name, 1.6)  # a `try` line is seldom suspected, so this is cheap
                    yield types.replace(name, 2.4, "instead")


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
        own = sorted(name for name in site.source.outline.classes if name.endswith(("Error", "Exception")))
        usual = ("ValueError", "TypeError", "KeyError", "IndexError", "AttributeError", *own[:6])
        for name, cost in [*((name, 2.8) for name in _awaited(site)), *((name, 4.6) for name in usual)]:
            yield site.source[named].replace(name, cost)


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
    lines = blocks.lines_of(site)
    if not lines or lines.inert or not site.function or not (names := _awaited(site)):
        return
    gap, base = lines.gap(after=False), 3.6 if _opening(site) else 6.0
    for code, _, cost in material.conditions(site.children[0])[:CONDITIONS_TRIED]:
        subject = next(word for word in re.findall(r"\w+", code.text) if word not in ("not", "len"))
        tests = [(code.text, 0.0)]
        if re.fullmatch(rf"{subject} ?[<>]=? ?\d+", code.text):  # an optional number cannot be compared
            tests.append((f"{subject} is not None and {code.text}", 0.5))
        for name in names:
            message = site.source.quoted(f"invalid {subject}")
            for test, extra in tests:
                yield gap.add(f"if {test}:\n\traise {name}({message})", base + max(cost, 0) + extra)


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
    lines, source = blocks.lines_of(site), site.source
    if not lines or not lines.simple or site.line not in source.raising or not site.function:
        return
    outer, inner, newline = lines.indent, lines.indent + source.indent, source.newline
    actions = [(f"return {code.text}", cost) for code, _, cost in material.results(site.children[0])[:5]]
    actions += [("continue", 0.5)] * bool(site.loops)
    for name in _raised(site):
        for action, cost in actions:
            handler = f"{outer}except {name}:{newline}{inner}{action}{newline}"
            yield lines.rewrite(f"{outer}try:{newline}{lines.text(inner)}{handler}", 8.5 + cost)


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
    lines = _opening(site)
    if lines is None or site.function is None:
        return
    gap, source = lines.gap(after=False), site.source
    for name in site.scope.parameters:
        seen = {
            kinds.head(kind)
            for line, each, kind in source.facts.kinds
            if (line, each) == (site.function.line, name)
        }
        for kind in sorted(seen):
            if kind == "None":
                for value in ("[]", "{}", source.quoted(""), "0"):
                    yield gap.add(f"if {name} is None:\n\t{name} = {value}", 5.8, "none")
            elif kind in ("generator", "map", "filter", "zip") or kind.endswith("iterator"):
                yield gap.add(f"{name} = list({name})", 5.0, "iterator")
            elif kind in ("list", "dict", "set"):
                yield gap.add(f"{name} = {kind}({name})", 6.0, "copy")
            for form in CONVERSIONS.get(kind, ()) if len(seen) > 1 else ():
                yield gap.add(
                    f"if isinstance({name}, {kind}):\n\t{name} = {form.format(name)}", 6.0, "convert"
                )


@mutator(
    STATEMENTS,
    Example(
        "class A:\n    def __init__(self):\n        self.n = 0\n    def f(self):\n        self.n += 1\n",
        "class A:\n    def __init__(self):\n        self.n = 0\n"
        "    def f(self):\n        self.n = 0\n        self.n += 1\n",
    ),
    Example(
        "class A:\n    def f(self, s):\n        return g(self.rules, s)\n",
        "class A:\n    def f(self, s):\n        if not self.rules:\n            return s\n"
        "        return g(self.rules, s)\n",
    ),
    tier=1,
)
def mind_state(site: Site, node: cst.CSTNode) -> Iterator[Proposal]:
    """An object's state that is left over from an earlier call, or empty."""
    lines, source = _opening(site), site.source
    if lines is None or site.function is None or site.scope.parameters[:1] != ["self"]:
        return
    gap = lines.gap(after=False)
    stores = Counter(
        re.findall(r"self\.(\w+)(?: *[-+|]?= |\.(?:append|add|update)\(|\[.*\] = )", source.text)
    )
    starts = re.findall(
        r"""self\.(\w+) = (False|True|None|0|\[\]|\{\}|set\(\)|""|'')\s*$""", source.text, re.MULTILINE
    )
    resettable = [(name, value) for name, value in dict.fromkeys(starts) if stores[name] > 1]
    for name, value in resettable[:ATTRIBUTES_TRIED]:
        yield gap.add(f"self.{name} = {value}", 6.0, "reset")
    own = re.findall(r"self\.(\w+)\b(?!\()", site.function.text)
    for name in list(dict.fromkeys([*own, *(name for name, value in starts if value[0] in "[{s")]))[
        :ATTRIBUTES_TRIED
    ]:
        for code, _, cost in material.results(site.children[0])[:4]:
            if code.text != "self":
                yield gap.add(f"if not self.{name}:\n\treturn {code.text}", 5.8 + max(cost, 0), "empty")


@mutator(
    STATEMENTS,
    Example(
        "def f(xs):\n    last = None\n    for x in xs:\n        g(last)\n",
        "def f(xs):\n    last = None\n    for x in xs:\n        g(last)\n        last = x\n",
    ),
    Example("def f(xs):\n    last = None\n    for x in xs:\n        last = x\n", None),
)
def fill_placeholder(site: Site, node: cst.CSTNode) -> Iterator[Proposal]:
    """A variable that starts as None and is never given a value."""
    if not site.loops or not site.function:
        return
    nearby = material.variables(site)
    for name, uses in site.scope.uses.items():
        stores = [each for each in uses if each.stored]
        if len(stores) == 1 and stores[0].up.up.text == f"{name} = None" and not stores[0].loops:
            for gap in blocks.gaps(site):
                for code, _, cost in nearby[:PLACEHOLDER_VALUES]:
                    if code.text != name:
                        yield gap.add(f"{name} = {code.text}", 3.6 + max(cost, 0))


@mutator(
    cst.Subscript,
    Example("def f(a):\n    return a[-1] * 2", "def f(a):\n    return a[-1] * 2 if a else 0", _EMPTY),
    Example("def f(a):\n    return a[-1] * 2", None),
)
def allow_empty(site: Site, node: cst.Subscript) -> Iterator[Proposal]:
    """The first or last item of something that may be empty."""
    source, items = site.source, site.source[node.value]
    raised = any(line == site.line and text.startswith("IndexError") for line, text in source.facts.errors)
    if not (raised and site.is_value and site.text.endswith(("[0]", "[-1]")) and "(" not in items.text):
        return
    # These change nothing where the line did not raise, so they are likelier than the same edits elsewhere.
    for part in (site, *site.ancestors()):
        if part.line == site.line and part.is_value and part.is_test:
            yield part.replace(site.binary(items.code, "and", part.code), 2.4, "and")
            yield part.replace(site.binary(codes.negated(items.code), "or", part.code), 2.6, "or")
            return
        if part.line == site.line and part.is_value and isinstance(part.up.node, cst.Assign | cst.Return):
            others = [(code.text, 0.4 + cost / 4) for code, _, cost in material.expressions(site)]
            sizes = [each for each in others if each[0].startswith("len(") and items.text not in each[0]]
            plain = [(text, 0.0) for text in ("0", "None", source.quoted(""), "[]")]
            for default, cost in plain + sizes * part.text.startswith("len("):
                choice = f"{part.code.at(codes.OR)} if {items.text} else {default}"
                yield part.replace(Code(choice, codes.CHOICE), 2.4 + cost, "else")
