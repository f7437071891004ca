"""What a function fails to pass on: an argument, a default, a name or a call of its base class."""

from __future__ import annotations

from collections.abc import Iterator

import libcst as cst

from progfix_mutators import blocks, kinds
from progfix_mutators.blocks import Gap
from progfix_mutators.edit import Proposal
from progfix_mutators.families.arguments import appended
from progfix_mutators.ranker import tags
from progfix_mutators.registry import Example, mutator
from progfix_mutators.site import Site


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
    if site.function is None:
        return
    name, outline = kinds.callee(node), site.source.outline
    signature = outline.signature(name)
    accepted = signature.parameters[sum(not each.keyword for each in node.args) :] if signature else ()
    passed = {"self", "cls", *site.parts, *(each.keyword.value for each in node.args if each.keyword)}
    for scope in site.scope.chain:
        for parameter, stars in scope.parameters.items():
            unread = not scope.uses.get(parameter)
            if parameter in passed:
                continue
            if stars:
                yield appended(site, node, stars + parameter, tag="stars" + ",unread stars" * unread)
            elif parameter in accepted or (not signature and name not in kinds.RESULTS):
                tag = tags("accepted" if parameter in accepted else "keyword", unread=unread)
                yield appended(site, node, parameter, tag=tag, name=parameter)
    for parameter in accepted if "self" in site.scope.home_of("self").parameters else ():
        if parameter not in passed and parameter in outline.usage.by_receiver["self"]:
            yield appended(site, node, f"self.{parameter}", tag="attribute", name=parameter)


@mutator(
    cst.Param,
    Example(
        "def f(a=[]):\n    return a\n", "def f(a=None):\n    if a is None:\n        a = []\n    return a\n"
    ),
    Example("def f(a=1):\n    return a\n", None),
)
def mend_default(site: Site, node: cst.Param) -> Iterator[Proposal]:
    """A default that is shared between calls."""
    source, name = site.source, node.name.value
    gap = blocks.entry(site.function) if site.function and site.function is site.scope.owner else None
    if (
        node.default
        and gap
        and (default := source[node.default]).text in ("[]", "{}", "set()", "dict()", "list()")
    ):
        fresh = gap.add(f"if {name} is None:\n\t{name} = {default.text}")
        yield site.together([Proposal(*default.outer, "None"), fresh], tag="shared")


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
    lines, gap, name = blocks.lines_of(site), blocks.entry(site), node.name.value
    if not lines or not gap:
        return
    above = Gap(site, site.source.starts[site.line - 1], lines.indent)
    names = [each.name.value for each in node.params.params]
    if site.scope.is_class and site.scope.owner:
        if not node.decorators and names == ["self"] and not name.startswith("__"):
            yield above.add("@property", tag="property")
        if getattr(site.scope.owner.node, "bases", ()) and names[:1] == ["self"] and not site.calls("super"):
            for arguments in dict.fromkeys(("", ", ".join(names[1:]))):
                yield gap.add(f"super().{name}({arguments})", tag=tags("super", init=name == "__init__"))
    elif not site.calls("wraps"):
        for wrapped in (each for scope in site.scope.chain for each in scope.parameters if site.calls(each)):
            outline = site.source.outline
            if outline.defines("wraps") or outline.defines("functools"):
                yield above.add(
                    f"@{'' if outline.defines('wraps') else 'functools.'}wraps({wrapped})", tag="wraps"
                )
            else:
                parts = [
                    blocks.added_import(site, "from functools import wraps"),
                    above.add(f"@wraps({wrapped})"),
                ]
                yield site.together(parts, tag="wraps,import")
