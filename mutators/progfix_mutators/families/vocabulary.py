"""The wrong name, or a missing one, where the right one stands elsewhere in the file."""

from __future__ import annotations

import functools
import itertools
from collections.abc import Iterable, Iterator

import libcst as cst

from progfix_mutators import constants, ingredients, kinds
from progfix_mutators import expressions as codes
from progfix_mutators.edit import Proposal
from progfix_mutators.expressions import Code
from progfix_mutators.families.arguments import appended
from progfix_mutators.families.objects import widened
from progfix_mutators.families.tables import with_entry
from progfix_mutators.ingredients import FEW, NEARBY
from progfix_mutators.ranker import tags
from progfix_mutators.registry import Example, mutator
from progfix_mutators.site import Site
from progfix_mutators.source import CONSTANTS

GRADES = ("unlike", "akin", "alike", "twin", "twin")  # by quarters of resemblance, so that each can be fitted


@functools.lru_cache(maxsize=20_000)
def _pairs(name: str) -> frozenset[str]:
    padded = f" {name.strip('_(').lower()} "
    return frozenset(padded[at : at + 2] for at in range(len(padded) - 1))


def _closest(old: str, names: Iterable[str], count: int = NEARBY) -> Iterator[tuple[str, str]]:
    """The names that share most pairs of letters with this one, each with a grade. difflib is too slow."""
    own = _pairs(old)
    scored = sorted((-2 * len(own & _pairs(name)) / (len(own) + len(_pairs(name))), name) for name in names)
    for score, name in scored[:count]:
        yield name.removesuffix("("), GRADES[int(-score * (len(GRADES) - 1))]


def _last_word(site: Site) -> str:
    node = site.node
    return node.attr.value if isinstance(node, cst.Attribute) else kinds.callee(node) or site.text


def _like_globals(site: Site, old: str) -> Iterator[tuple[str, str]]:
    """What the file defines or imports, and writes in the same case as this name."""
    outline, called = site.source.outline, site.field == "func"
    names = outline.imports | outline.classes | (outline.top_functions if called else outline.variables)
    case = (old.isupper(), old.lstrip("_")[:1].isupper())
    return _closest(
        old, (x for x in names if x != old and (x.isupper(), x.lstrip("_")[:1].isupper()) == case)
    )


def _on_self(site: Site, suffix: str = "") -> list[str]:
    """The attributes of `self` that the file uses, if there is a `self`; with "(", the methods."""
    if "self" not in site.scope.home_of("self").parameters:
        return []
    return [
        name for name in site.source.outline.usage.by_receiver["self"] if name.endswith("(") == bool(suffix)
    ]


@mutator(
    cst.Name,
    Example(
        "MAX_WIDTH = MAX_DEPTH = 1\ndef f():\n    g(MAX_WIDTH)",
        "MAX_WIDTH = MAX_DEPTH = 1\ndef f():\n    g(MAX_DEPTH)",
    ),
    Example("from m import quote, quote_plus\nquote(s)", "from m import quote, quote_plus\nquote_plus(s)"),
    Example(
        "def f(self, size):\n    g(size, self.max_size)",
        "def f(self, size):\n    g(self.max_size, self.max_size)",
    ),
    Example("import os\nos.getcwd()\ngetcwd()", "import os\nos.getcwd()\nos.getcwd()"),
    Example("import os\nx = True", None),
    tier=1,
)
def swap_global(site: Site, node: cst.Name) -> Iterator[Proposal]:
    """The wrong one of the file's names."""
    old, home, called = node.value, site.scope.home_of(node.value), site.field == "func"
    if site.stored or old in CONSTANTS:
        return
    if home.outer is None:
        how = tags(called=called, undefined=not ingredients.is_defined(site, old))
        yield from (site.replace(name, tag=f"{grade},{how}") for name, grade in _like_globals(site, old))
        for holder in _holders(site, old + "(" * called)[:FEW]:
            yield site.replace(f"{holder}.{old}", tag=f"qualified,{how}")
    for name, grade in _closest(old, _on_self(site, "(" * called), FEW) if old != "self" else ():
        yield site.replace(f"self.{name}", tag=f"self,{grade}")


@mutator(
    cst.Attribute,
    Example("def f(p):\n    p.left\ndef g(p):\n    p.top", "def f(p):\n    p.top\ndef g(p):\n    p.top"),
    Example("a.get_name()\nb.get_names()", "a.get_names()\nb.get_names()"),
    Example("import m\nm.size\nm.box.size", "import m\nm.box.size\nm.box.size"),
    Example(
        "class A:\n    def end(self): ...\n    def f(self): g(self.start)",
        "class A:\n    def end(self): ...\n    def f(self): g(self.end())",
    ),
    Example("a.left\nb.top()", None),
    tier=1,
)
def swap_member(site: Site, node: cst.Attribute) -> Iterator[Proposal]:
    """The wrong attribute, or the wrong object's."""
    outline, receiver, called = site.source.outline, site.children[0], site.field == "func"
    usage, old = outline.usage, node.attr.value + "(" * called
    own = {*usage.by_receiver.get(receiver.text, ())}
    own |= {f"{name}(" for name in outline.methods} if receiver.text in ("self", "cls") else set()
    how = tags(called=called, lone=usage.attributes[old] == 1)
    for names, count, tag in ((own, NEARBY, "own"), (usage.attributes.keys() - own, FEW, "foreign")):
        for name, grade in _closest(old, (x for x in names if x != old and x.endswith("(") == called), count):
            if tag == "own" or grade != "unlike":
                yield site.respell(node.attr, name, tag=f"{tag},{grade},{how}")
    if (
        receiver.text == "self" and not called and not site.stored
    ):  # a field, where a method derives the value
        for name, _ in _closest(old, (x for x in outline.methods if not x.startswith("__"))):
            yield site.replace(f"self.{name}()", tag=f"own,alike,{how}")
    holders = (text for text in _holders(site, old) if text != receiver.text)
    for text, grade in _closest(receiver.text, holders, FEW):
        yield receiver.replace(text, tag=f"receiver,{grade}")


def _holders(site: Site, name: str) -> list[str]:
    """What the file takes this attribute from, and can be read here."""
    receivers = site.source.outline.usage.by_receiver.items()
    return [
        x for x, names in receivers if name in names and ingredients.is_available(site, x.partition(".")[0])
    ]


@mutator(
    cst.BaseExpression,
    Example("if f.null:\n    g(f.blank)", "if f.null or f.blank:\n    g(f.blank)"),
    Example(
        "def f(self, a):\n    if a:\n        self.done",
        "def f(self, a):\n    if a and not self.done:\n        self.done",
    ),
    Example("if a:\n    g(f.blank)", None),
    tier=1,
)
def consult_member(site: Site, node: cst.BaseExpression) -> Iterator[Proposal]:
    """A condition that overlooks part of an object's state."""
    if site.is_value and site.field == "test":
        members = dict.fromkeys(_read_nearby(site), "self")
        for each in site.find(cst.Attribute)[:1]:
            members |= dict.fromkeys((text for text, _ in _siblings(each, FEW)), "sibling")
        for (text, tag), operator in itertools.product(members.items(), ("and", "or")):
            for test in (Code(text), codes.negated(Code(text))) if text not in site.parts else ():
                yield site.replace(
                    site.binary(site.code, operator, test), tag=tags(tag, operator, negated=test.text != text)
                )


@mutator(
    (cst.Name, cst.Attribute),
    Example("def f(p):\n    g(p)\ndef h(p):\n    p.name", "def f(p):\n    g(p.name)\ndef h(p):\n    p.name"),
    Example("g(p)\np.read()", "g(p.read())\np.read()"),
    Example("g(p)\nq.read()", None),
    tier=1,
)
def add_member(site: Site, node: cst.Name | cst.Attribute) -> Iterator[Proposal]:
    """A missing attribute or method call."""
    if site.is_value and site.head not in kinds.NUMBERS:
        used = site.source.outline.usage.by_receiver.get(site.text)
        for rank, (name, _) in enumerate(used.most_common(NEARBY) if used else ()):
            called = name.endswith("(")
            if isinstance(site.up.node, cst.Attribute) and site.up.node.attr.value == name.removesuffix("("):
                continue
            tag = tags(method=called, commonest=not rank, self=site.text == "self")
            yield site.extend(f".{name}{')' * called}", tag=tag)


@mutator(
    cst.Call,
    Example("def g(a, strict=True): pass\ng(1)", "def g(a, strict=True): pass\ng(1, strict=False)"),
    Example("def g(a, n=0): pass\nn = 2\ng(1)", "def g(a, n=0): pass\nn = 2\ng(1, n=n)"),
    Example("def f(self):\n    g(1)\n    self.size", "def f(self):\n    g(1, self.size)\n    self.size"),
    Example("open(path)", 'open(path, encoding="utf-8")'),
    Example("open(path, 'rb')", None),
    tier=1,
)
def add_option(site: Site, node: cst.Call) -> Iterator[Proposal]:
    """An optional argument left out."""
    name = kinds.callee(node)
    given = {each.keyword.value for each in node.args if each.keyword}
    signature = site.source.outline.signature(name)
    if signature is None:
        modes = [constants.string_value(site.source[each.value]) or "" for each in node.args[1:]]
        if (
            name in ("open", "read_text", "write_text")
            and "encoding" not in given
            and "b" not in "".join(modes)
        ):
            yield appended(site, node, site.source.quoted("utf-8"), tag="encoding", name="encoding")
        for member in _read_nearby(site) if name not in kinds.RESULTS else ():
            yield appended(site, node, member, tag="member")
        return
    local = {code.text for code, _, _ in ingredients.variables(site)}
    for parameter in signature.parameters[len(node.args) - len(given) :]:
        default = signature.defaults.get(parameter)
        values = [(parameter, "namesake")] * (parameter in local)
        values += [(each, "flag") for each in ("True", "False") if default in CONSTANTS and default != each]
        for text, tag in values if parameter not in given else ():
            yield appended(site, node, text, tag=tag, name=parameter if default or given else "")


def _read_nearby(site: Site) -> list[str]:
    """Attributes of `self` that its function mentions, the nearest first."""
    members = {f"self.{name}" for name in _on_self(site)}
    near = (
        sorted(ingredients.attributes(site.function).get("self", ()), key=lambda x: abs(x.line - site.line))
        if site.function
        else []
    )
    return list(dict.fromkeys(each.text for each in near if each.text in members))[:FEW]


@mutator(
    (cst.Name, cst.Attribute, cst.Call, cst.Subscript),
    Example("from m import quote\ny = quote(a)\ng(b)", "from m import quote\ny = quote(a)\ng(quote(b))"),
    Example("import os\nos.fspath(a)\ng(b)", "import os\nos.fspath(a)\ng(os.fspath(b))"),
    Example("g(b)", None),
    tier=1,
)
def add_wrapper(site: Site, node: cst.BaseExpression) -> Iterator[Proposal]:
    """A value that does not go through the function that others do."""
    if (
        site.is_value
        and not site.is_test
        and site.text not in (*CONSTANTS, "self")
        and site.up.field != "func"
    ):
        wrappers = site.source.outline.usage.wrappers
        imported = site.source.outline.imports
        usable = (each for each, _ in wrappers.most_common() if each.partition(".")[0] in imported)
        for rank, name in zip(range(FEW), usable, strict=False):
            if name.rpartition(".")[2] != kinds.callee(node):
                yield site.replace(codes.call(name, site.code), tag=tags(commonest=not rank))


@mutator(
    (cst.Tuple, cst.List, cst.Set, cst.Call, cst.ComparisonTarget),
    Example(
        "from m import Add, Mul, Sub\nx = [Add, Mul]", "from m import Add, Mul, Sub\nx = [Add, Mul, Sub]"
    ),
    Example(
        "from m import Add, Sub\nisinstance(x, Add)", "from m import Add, Sub\nisinstance(x, (Add, Sub))"
    ),
    Example("x = (op.ADD, op.MUL)\ny = op.SUB", "x = (op.ADD, op.MUL, op.SUB)\ny = op.SUB"),
    Example("y = k == 'a'\nz = 'b'", "y = k in ('a', 'b')\nz = 'b'"),
    Example("x = [1, 2]", None),
    tier=1,
)
def add_sibling(site: Site, node: cst.CSTNode) -> Iterator[Proposal]:
    """One of several like values left out."""
    if isinstance(node, cst.Call):
        types = (
            site.children[-1].children[0]
            if kinds.callee(node) == "isinstance" and len(node.args) == 2
            else None
        )
        for text, grade in _siblings(types) if types else ():
            yield widened(types or site, text, f"type,{grade}")
    elif isinstance(node, cst.ComparisonTarget):
        value, word = site.children[0], {"==": "in", "!=": "not in"}.get(codes.symbol(node.operator))
        for text, grade in _siblings(value) if word else ():
            parts = [site.up.respell(node.operator, word or ""), value.replace(f"({value.text}, {text})")]
            yield site.together(parts, tag=f"compared,{grade}")
    elif site.is_value and site.children and not site.quotes:
        for text, grade in _siblings(site.children[-1].children[0]):
            if text not in site.parts:
                yield with_entry(site, text, 0, f"listed,{grade}")


def _siblings(value: Site, count: int = NEARBY) -> Iterable[tuple[str, str]]:
    """Other constants of the file that are written as this one is."""
    source, old = value.source, _last_word(value)
    if isinstance(value.node, cst.Attribute):
        receiver = value.children[0].text
        others = (x for x in source.outline.usage.by_receiver.get(receiver, ()) if x != old and x[-1] != "(")
        return [(f"{receiver}.{name}", grade) for name, grade in _closest(old, others, count)]
    if isinstance(value.node, cst.Name):
        return _like_globals(value, old) if source.outline.defines(old) else ()
    if not (text := constants.string_value(value)):
        return ()
    words = (x for x in constants.strings(source) if x != text and x.isidentifier())
    return [(source.quoted(word, value.text[-1]), grade) for word, grade in _closest(text, words)]
