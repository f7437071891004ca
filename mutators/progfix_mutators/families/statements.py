"""A statement that should go, or stand elsewhere."""

from collections.abc import Iterator

import libcst as cst

from progfix_mutators import Example, Proposal, Site, blocks, ingredients, kinds, mutator
from progfix_mutators.blocks import STATEMENTS, Lines
from progfix_mutators.costs import RATES, tags
from progfix_mutators.ingredients import FEW, NEARBY

_KEYWORDS: dict[type, str] = {cst.If: "if", cst.While: "while", cst.Break: "break", cst.Continue: "continue"}


@mutator(
    (cst.BaseSmallStatement, cst.If, cst.For, cst.While),
    Example("a = 1\nprint(a)\nb = 2", "a = 1\nb = 2"),
    Example("if a:\n    b = 1", "if a:\n    pass"),
    Example("if a:\n    b = 1\nelse:\n    b = 2\n", "if a:\n    b = 1\n"),
    Example("import os", None),
)
def delete_statement(site: Site, node: cst.CSTNode) -> Iterator[Proposal]:
    """A statement too many."""
    source = site.source
    if lines := blocks.active(site):
        cost = min(RATES["deleted line"] * (lines.last - lines.first), RATES["deleted, at most"])
        owner, alone = lines.owner, len(lines.siblings()) == 1
        prints = isinstance(node, cst.Expr) and kinds.callee(node.value) == "print"
        if alone and owner and isinstance(owner.node, cst.Else):
            yield lines.rewrite("", cost, tags(print=prints))._replace(start=Lines(owner).start)
        else:
            filler = f"{lines.indent}pass{source.newline}" if alone and owner else ""
            yield lines.rewrite(filler, cost, tags(type(node).__name__, print=prints, alone=alone))
    elif isinstance(node, cst.If) and site.field == "orelse":
        last = (node.orelse and source.line_range(node.orelse)[0] - 1) or source.line_range(node)[1]
        yield Proposal(source.starts[site.line - 1], source.starts[last], "", tag="elif")
    if isinstance(node, cst.If | cst.For | cst.While) and isinstance(node.orelse, cst.Else):
        yield Lines(source[node.orelse]).rewrite("", tag="else")


@mutator(
    STATEMENTS,
    Example("for x in a:\n    f(x)\n    g()", "for x in a:\n    f(x)\ng()"),
    Example("for x in a:\n    f(x)\ng()", "for x in a:\n    f(x)\n    g()"),
    Example("for x in a:\n    f(x)\n    g()\n    h()", "for x in a:\n    f(x)\ng()\nh()"),
    Example("for x in a:\n    n = 0\n    f(x)", "n = 0\nfor x in a:\n    f(x)"),
)
def reindent(site: Site, node: cst.CSTNode) -> Iterator[Proposal]:
    """A statement in the wrong block."""
    if not (lines := blocks.active(site)):
        return
    siblings, outer, rest = lines.siblings(), blocks.enclosing(lines), lines.onward()
    strands = outer and site.loops == [outer.site] and any(_jumps_in(each.site, outer.site) for each in rest)
    if outer and len(rest) < len(siblings) and len(rest) <= FEW and not strands:
        cost = RATES["statement out"] * len(rest)
        text, tag = blocks.joined(rest, outer.indent), tags("out", jump=lines.jumps)
        if rest[-1].end == outer.end:
            yield lines.rewrite(text, cost, tag, rest[-1])
        else:
            parts = [lines.rewrite("", through=rest[-1]), outer.add_lines(text, after=True)]
            yield site.together(parts, cost, f"{tag},past")
    if outer and len(siblings) > 1 and lines.simple and not lines.jumps:
        parts = [outer.add_lines(lines.text(outer.indent), after=False), lines.rewrite("")]
        yield site.together(parts, tag=tags("hoist", later=len(rest) < len(siblings)))
    above = lines.above
    while above and (body := blocks.body_of(blocks.last_clause(above.site))) and not above.inert:
        for count, last in enumerate(rest[: FEW - 1], 1):
            text = blocks.joined(rest[:count], body[0].indent)
            yield lines.rewrite(text, RATES["statement in"] * count, "in", last)
        above = body[-1]


@mutator(
    (cst.For, cst.While),
    Example(
        "def f(a):\n    for x in a:\n        if x:\n            return 1\n"
        "        else:\n            return 0\n",
        "def f(a):\n    for x in a:\n        if x:\n            return 1\n    return 0\n",
    ),
    Example(
        "def f(a):\n    for x in a:\n        if x:\n            g()\n        return 0\n",
        "def f(a):\n    for x in a:\n        if x:\n            g()\n    return 0\n",
    ),
)
def finish_loop_first(site: Site, node: cst.For | cst.While) -> Iterator[Proposal]:
    """A result given in the loop that belongs after it."""
    loop = blocks.lines_of(site)
    for each in site.find(cst.Return):
        if loop and each.loops[:1] == [site] and (lines := blocks.lines_of(each)):
            owner, alone = lines.owner, len(lines.siblings()) == 1
            if alone and not (owner and isinstance(owner.node, cst.Else)):
                continue
            start, text = Lines(owner).start if alone and owner else lines.start, lines.text(loop.indent)
            if lines.end == loop.end:
                yield lines.rewrite(text)._replace(start=start)
            else:
                parts = [Proposal(start, lines.end, ""), loop.add_lines(text, after=True)]
                yield site.together(parts, tag="past")


@mutator(
    (cst.If, cst.While, cst.Break, cst.Continue),
    Example("if a:\n    f()\nelif b:\n    g()", "if a:\n    f()\nif b:\n    g()"),
    Example("if a:\n    f()\nif b:\n    g()", "if a:\n    f()\nelif b:\n    g()"),
    Example("if a:\n    f()", "while a:\n    f()"),
    Example("for x in a:\n    break", "for x in a:\n    continue"),
)
def swap_keyword(site: Site, node: cst.CSTNode) -> Iterator[Proposal]:
    """The wrong keyword."""
    old = "elif" if site.field == "orelse" else _KEYWORDS[type(node)]
    choices = {"elif": ["if"], "break": ["continue"], "continue": ["break"]}.get(old, [])
    if old in ("if", "while") and not getattr(node, "orelse", None) and not _jumps_in(site, site):
        choices.append("while" if old == "if" else "if")
    above = (lines := blocks.lines_of(site)) and lines.above
    if above and all(isinstance(x.node, cst.If) for x in (site, above.site, blocks.last_clause(above.site))):
        choices.append("elif")
    for new in choices:
        yield Proposal(site.inner[0], site.inner[0] + len(old), new, tag=f"{old} {new}")


def _jumps_in(site: Site, loop: Site) -> bool:
    """Whether it holds a `break` or `continue` of this loop."""
    return any(each.loops[:1] == [loop] for each in site.find(cst.Break, cst.Continue))


@mutator(
    cst.If,
    Example("if a:\n    f()\ng()", "f()\ng()"),
    Example("if a:\n    f()\ng()", "if a:\n    f()\nelse:\n    g()"),
    Example("if a:\n    f()\nelif b:\n    g()", "if a:\n    f()\nelse:\n    g()"),
)
def reshape_branches(site: Site, node: cst.If) -> Iterator[Proposal]:
    """Branches arranged wrongly."""
    source, indent, body = site.source, Lines(site).indent, blocks.body_of(site)
    if body and (lines := blocks.lines_of(site)):
        yield lines.rewrite(blocks.joined(body, indent), tag=tags("unguard", loses_else=node.orelse))
    if site.field == "orelse" and not node.orelse:
        yield Proposal(site.inner[0], source[node.test].outer[1], "else", tag="else")
    if node.orelse is None and body and not body[-1].jumps:
        rest = next(filter(None, map(blocks.lines_of, (site, *site.ancestors())))).onward()[1:FEW]
        for count, last in enumerate(rest, 1):
            text = f"{indent}else:{source.newline}{blocks.joined(rest[:count], body[0].indent)}"
            yield rest[0].rewrite(text, RATES["statement in else"] * count, "otherwise", last)


@mutator(
    cst.Return,
    Example(
        "def f(a):\n    if a:\n        return 1\n    return 2",
        "def f(a):\n    if a:\n        return 2\n    return 1",
    ),
)
def exchange_results(site: Site, node: cst.Return) -> Iterator[Proposal]:
    """Two results given the wrong way round."""
    if not node.value or not site.function:
        return
    own, values = site.children[0], ingredients.returned(site)[:NEARBY]
    for text, other in {each.text: each for each in values if each.text != own.text}.items():
        swap = {own.text: other.code, text: own.code}
        parts = [each.replace(swap[each.text]) for each in values if each.text in swap]
        yield site.together(parts, tag=tags("all", constant=not (own.variables or other.variables)))
