"""What a function fails to pass on: an argument, a default, a name or a call of its base class."""

from __future__ import annotations

import re
from collections.abc import Iterator

import libcst as cst

from progfix_mutators import blocks, kinds, material
from progfix_mutators.edit import Facts
from progfix_mutators.families.arguments import appended
from progfix_mutators.registry import Example, mutator
from progfix_mutators.site import Proposal, Site


@mutator(
    cst.Call,
    Example(
        "def g(a, sep=1): pass\ndef f(a, sep):\n    return g(a)",
        "def g(a, sep=1): pass\ndef f(a, sep):\n    return g(a, sep=sep)",
    ),
    Example("def f(a, key):\n    return h(a)", "def f(a, key):\n    return h(a, key=key)"),
    Example("def f(*a, **k):\n    return h(*a)", "def f(*a, **k):\n    return h(*a, **k)"),
    Example("def f(a):\n    return h(a)", None),
)
def forward_argument(site: Site, node: cst.Call) -> Iterator[Proposal]:
    """An argument that is taken and not passed on."""
    function, outline = site.function, site.source.outline
    if function is None:
        return
    name = kinds.callee(node)
    signature = outline.functions.get(name) or outline.methods.get(name)
    accepted = signature.parameters[sum(not each.keyword for each in node.args) :] if signature else ()
    passed = {each.text for each in material.names_in(site)} | {
        each.keyword.value for each in node.args if each.keyword
    }
    for scope in site.scope.chain():
        for parameter in scope.parameters:
            if parameter in passed or parameter in ("self", "cls") or scope.owner is None:
                continue
            unread = not scope.uses.get(parameter)
            stars = re.search(rf"[(,]\s*(\*\*?){parameter}\b", scope.owner.text[:500])
            if stars:
                yield appended(site, node, stars[1] + parameter, 3.6 if unread else 6.0, "stars")
            elif parameter in accepted or (not signature and name not in kinds.RESULTS):
                cost = (3.2 if parameter in accepted else 6.6) - 1.4 * unread
                yield appended(site, node, f"{parameter}={parameter}", cost, "keyword")
    for parameter in accepted if "self" in site.scope.home_of("self").parameters else ():
        if parameter not in passed and f"self.{parameter}" in site.source.text:
            yield appended(site, node, f"{parameter}=self.{parameter}", 4.2, "attribute")


@mutator(
    cst.Param,
    Example(
        "def f(a=[]):\n    return a\n", "def f(a=None):\n    if a is None:\n        a = []\n    return a\n"
    ),
    Example(
        "def f(a, b):\n    return a\n", "def f(a, b=None):\n    return a\n", Facts(errors=[(2, "TypeError")])
    ),
    Example("def f(a=1):\n    return a\n", None),
)
def mend_default(site: Site, node: cst.Param) -> Iterator[Proposal]:
    """A default that is missing, or shared between calls."""
    function, source = site.function, site.source
    body = [each for each in blocks.body_of(function) if not each.inert] if function else []
    if node.default and body and source[node.default].text in ("[]", "{}", "set()", "dict()", "list()"):
        name, default = node.name.value, source[node.default]
        fresh = body[0].gap(after=False).add(f"if {name} is None:\n\t{name} = {default.text}", 0)
        yield site.together([Proposal(*default.outer, "None", 0), fresh], 3.4, "shared")
    elif not node.default and not node.star and any("TypeError" in text for _, text in source.facts.errors):
        end = source.span(node.annotation.annotation if node.annotation else node.name)[1]
        if node.name.value not in ("self", "cls") and source.text[end:].lstrip(" ,\n").startswith(")"):
            yield Proposal(end, end, " = None" if node.annotation else "=None", 5.5, "missing")


@mutator(
    cst.FunctionDef,
    Example(
        "import functools\ndef d(f):\n    def w():\n        return f()\n    return w\n",
        "import functools\ndef d(f):\n    @functools.wraps(f)\n"
        "    def w():\n        return f()\n    return w\n",
    ),
    Example(
        "class A(B):\n    def __init__(self):\n        self.n = 1\n",
        "class A(B):\n    def __init__(self):\n        super().__init__()\n        self.n = 1\n",
    ),
    Example(
        "class A:\n    def n(self):\n        return 1\n",
        "class A:\n    @property\n    def n(self):\n        return 1\n",
    ),
    tier=1,
)
def add_boilerplate(site: Site, node: cst.FunctionDef) -> Iterator[Proposal]:
    """A missing `wraps`, `property` or call of `super`."""
    lines, source = blocks.lines_of(site), site.source
    body = [each for each in blocks.body_of(site) if not each.inert]
    if not lines or not body:
        return
    above = blocks.Gap(site, source.starts[site.line - 1], lines.indent)
    names = [each.name.value for each in node.params.params]
    if site.scope.is_class and site.scope.owner:
        if not node.decorators and names == ["self"] and not node.name.value.startswith("__"):
            yield above.add("@property", 6.0, "property")
        if (
            getattr(site.scope.owner.node, "bases", ())
            and names[:1] == ["self"]
            and "super(" not in site.text
        ):
            for arguments in dict.fromkeys(("", ", ".join(names[1:]))):
                cost = 4.6 if node.name.value == "__init__" else 7.5
                yield body[0].gap(after=False).add(f"super().{node.name.value}({arguments})", cost, "super")
    elif "wraps" not in source.text[lines.start : site.inner[0]]:
        for name in (each for scope in site.scope.chain() for each in scope.parameters):
            if re.search(rf"\b{name}\(", site.text):
                yield _with_wraps(site, above, name)


def _with_wraps(site: Site, above: blocks.Gap, wrapped: str) -> Proposal:
    source = site.source
    if source.outline.defines("wraps") or source.outline.defines("functools"):
        return above.add(
            f"@{'' if source.outline.defines('wraps') else 'functools.'}wraps({wrapped})", 4.6, "wraps"
        )
    if found := re.search(r"^from functools import \w+(, \w+)*(?=\r?$)", source.text, re.MULTILINE):
        needed = Proposal(found.end(), found.end(), ", wraps", 0)
    else:
        start = source.starts[source.outline.preamble]
        needed = Proposal(start, start, f"from functools import wraps{source.newline}", 0)
    return site.together([needed, above.add(f"@wraps({wrapped})", 0)], 5.0, "wraps")
