"""A statement that should go, or stand elsewhere."""

from __future__ import annotations

from collections.abc import Iterator

import libcst as cst

from progfix_mutators import blocks, material
from progfix_mutators.blocks import Lines
from progfix_mutators.registry import Example, mutator
from progfix_mutators.site import Proposal, Site

MOVE_LINES = 14
STATEMENTS = (cst.SimpleStatementLine, cst.If, cst.For, cst.While, cst.With, cst.Try)


def _movable(site: Site) -> Lines | None:
    lines = blocks.lines_of(site)
    return lines if lines and not lines.inert and not site.scope.is_class else None


@mutator(
    (cst.BaseSmallStatement, cst.If, cst.For, cst.While),
    Example("a = 1\nprint(a)\nb = 2", "a = 1\nb = 2"),
    Example("if a:\n    b = 1", "if a:\n    pass"),
    Example("a = 1; b = 2", "a = 1"),
    Example("if a:\n    b = 1\nelse:\n    b = 2\n", "if a:\n    b = 1\n"),
    Example("import os", None),
)
def delete_statement(site: Site, node: cst.CSTNode) -> Iterator[Proposal]:
    """A statement too many."""
    source = site.source
    if lines := _movable(site):
        cost = 3.2 if site.text.startswith("print") else 4.6 + min((lines.last - lines.first) / 3, 2.5)
        owner = lines.owner
        if owner and isinstance(owner.node, cst.Else) and len(lines.siblings()) == 1:
            yield Proposal(Lines(owner).start, *lines.rewrite("", cost)[1:])
        else:
            yield lines.removal(cost + 1.0 * (len(lines.siblings()) == 1), type(node).__name__)
    elif isinstance(node, cst.BaseSmallStatement) and len(site.up.children) > 1:
        index = site.up.children.index(site)
        if index:
            yield Proposal(site.up.children[index - 1].inner[1], site.inner[1], "", 4.6)
        else:
            yield Proposal(site.inner[0], site.up.children[1].inner[0], "", 4.6)
    elif isinstance(node, cst.If) and site.field == "orelse":
        last = (node.orelse and source.line_range(node.orelse)[0] - 1) or source.line_range(node)[1]
        yield Proposal(source.starts[site.line - 1], source.starts[last], "", 6.0, "elif")
    if isinstance(node, cst.If | cst.For | cst.While) and isinstance(node.orelse, cst.Else):
        yield Lines(source[node.orelse]).rewrite("", 5.4, "else")


@mutator(
    STATEMENTS,
    Example("for x in a:\n    f(x)\n    g()", "for x in a:\n    f(x)\ng()"),
    Example("for x in a:\n    f(x)\ng()", "for x in a:\n    f(x)\n    g()"),
    Example("for x in a:\n    f(x)\n    g()\n    h()", "for x in a:\n    f(x)\ng()\nh()"),
    Example("for x in a:\n    n = 0\n    f(x)", "n = 0\nfor x in a:\n    f(x)"),
    Example("n = 0\nfor x in a:\n    f(x)", "for x in a:\n    n = 0\n    f(x)"),
)
def reindent(site: Site, node: cst.CSTNode) -> Iterator[Proposal]:
    """A statement in the wrong block."""
    lines = _movable(site)
    if lines is None:
        return
    siblings, outer = lines.siblings(), blocks.enclosing(lines)
    rest = siblings[siblings.index(lines) :]
    strands = outer and outer.site in site.loops and any(_jumps_in(each.site, outer.site) for each in rest)
    if outer and len(rest) < len(siblings) and len(rest) <= 4 and not (strands and len(site.loops) == 1):
        moved = outer.gap(after=True).add_lines("".join(each.text(outer.indent) for each in rest))
        cost = 3.8 + 0.4 * len(rest) - 0.8 * lines.jumps
        if rest[-1].end == outer.end:
            yield lines.rewrite("".join(each.text(outer.indent) for each in rest), cost, "out", rest[-1])
        else:
            yield site.together([lines.rewrite("", 0, through=rest[-1]), moved], cost + 1, "out")
    if outer and len(siblings) > 1 and lines.simple and not lines.jumps:
        hoisted = outer.gap(after=False).add_lines(lines.text(outer.indent))
        yield site.together([hoisted, lines.removal(0)], 5.0 + (lines is not siblings[0]), "hoist")
    above = lines.neighbour(-1)
    while above and (body := blocks.body_of(blocks.last_clause(above.site))) and not above.inert:
        for count in range(1, min(len(rest), 3) + 1):
            text = "".join(each.text(body[0].indent) for each in rest[:count])
            yield lines.rewrite(text, 4.0 + 0.8 * count, "in", rest[count - 1])
        above = body[-1]
    for below in rest[1:4] if lines.simple and not lines.jumps else ():
        if isinstance(below.site.node, cst.For | cst.While) and (body := blocks.body_of(below.site)):
            sunk = body[0].gap(after=False).add_lines(lines.text(body[0].indent))
            yield site.together([lines.rewrite("", 0), sunk], 5.0, "sink")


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
    for each in site.descendants():
        if (
            loop
            and isinstance(each.node, cst.Return)
            and each.loops[:1] == [site]
            and (lines := blocks.lines_of(each))
        ):
            owner, alone = lines.owner, len(lines.siblings()) == 1
            if alone and not (owner and isinstance(owner.node, cst.Else)):
                continue
            start = Lines(owner).start if alone and owner else lines.start
            if lines.end == loop.end:
                yield Proposal(start, *lines.rewrite(lines.text(loop.indent), 3.6)[1:])
            else:
                after = loop.gap(after=True).add_lines(lines.text(loop.indent))
                yield site.together([Proposal(start, lines.end, "", 0), after], 4.4)


@mutator(
    STATEMENTS, Example("a = 1\nb = a", "b = a\na = 1"), Example("f()\ng()\nh()", "g()\nh()\nf()"), tier=1
)
def move_statement(site: Site, node: cst.CSTNode) -> Iterator[Proposal]:
    """Statements in the wrong order."""
    lines = _movable(site)
    if lines is None:
        return
    siblings = lines.siblings()
    index = siblings.index(lines)
    for other in range(max(index - 4, 0), min(index + 5, len(siblings))):
        target = siblings[other]
        if other != index and not target.inert and not (target.jumps and other > index) and not lines.jumps:
            low, high = sorted((index, other))
            between = site.source.text[siblings[low].end : siblings[high].start]
            text = (
                between + target.text() + lines.text()
                if other > index
                else lines.text() + target.text() + between
            )
            yield siblings[low].rewrite(text, 4.2 + 0.7 * (high - low), "along", siblings[high])
    if lines.simple and not lines.jumps and len(siblings) > 1:
        for other_site in (site.function or site.source.root).descendants():
            near = abs(other_site.line - site.line) <= MOVE_LINES and other_site.scope is site.scope
            if near and isinstance(other_site.node, STATEMENTS) and other_site.up is not site.up:
                for gap in blocks.gaps(other_site):
                    if not lines.start <= gap.offset <= lines.end:
                        parts = [lines.rewrite("", 0), gap.add_lines(lines.text(gap.indent))]
                        yield site.together(parts, 6.8 + abs(other_site.line - site.line) / 6, "across")


@mutator(
    (cst.If, cst.While, cst.Break, cst.Continue),
    Example("if a:\n    f()\nelif b:\n    g()", "if a:\n    f()\nif b:\n    g()"),
    Example("if a:\n    f()\nif b:\n    g()", "if a:\n    f()\nelif b:\n    g()"),
    Example("if a:\n    f()", "while a:\n    f()"),
    Example("for x in a:\n    break", "for x in a:\n    continue"),
)
def swap_keyword(site: Site, node: cst.CSTNode) -> Iterator[Proposal]:
    """The wrong keyword."""
    old = next(word for word in ("if", "elif", "while", "break", "continue") if site.text.startswith(word))
    choices = {"elif": [("if", 3.8)], "break": [("continue", 3.4)], "continue": [("break", 3.4)]}.get(old, [])
    if (
        old in ("if", "while")
        and not getattr(node, "orelse", None)
        and (old == "if" or not _jumps_in(site, site))
    ):
        choices.append(("while", 4.6) if old == "if" else ("if", 4.8))
    lines = blocks.lines_of(site) if old == "if" else None
    above = lines and lines.neighbour(-1)
    if (
        above
        and isinstance(above.site.node, cst.If)
        and isinstance(blocks.last_clause(above.site).node, cst.If)
    ):
        choices.append(("elif", 3.8))
    for new, cost in choices:
        yield Proposal(site.inner[0], site.inner[0] + len(old), new, cost, f"{old} {new}")


def _jumps_in(site: Site, loop: Site) -> bool:
    """Whether it holds a `break` or `continue` of this loop."""
    return any(
        isinstance(each.node, cst.Break | cst.Continue) and each.loops[:1] == [loop]
        for each in site.descendants()
    )


@mutator(
    cst.If,
    Example("if a:\n    f()\ng()", "f()\ng()"),
    Example("if a:\n    f()\nelse:\n    g()", "if a:\n    f()\ng()"),
    Example("if a:\n    f()\ng()", "if a:\n    f()\nelse:\n    g()"),
    Example("if a:\n    f()\nelif b:\n    g()", "if a:\n    f()\nelse:\n    g()"),
    Example("if a:\n    f()\nelif b:\n    g()\n", "if b:\n    g()\nelif a:\n    f()\n"),
)
def reshape_branches(site: Site, node: cst.If) -> Iterator[Proposal]:
    """Branches arranged wrongly."""
    source, whole, body = site.source, Lines(site), blocks.body_of(site)
    lines = blocks.lines_of(site)
    if lines and body:
        yield lines.rewrite(
            "".join(each.text(lines.indent) for each in body), 5.6 + 1.5 * bool(node.orelse), "unguard"
        )
    if site.field == "orelse" and not node.orelse:
        yield Proposal(site.inner[0], source[node.test].outer[1], "else", 4.6, "else")
    if isinstance(node.orelse, cst.Else) and (other := blocks.body_of(source[node.orelse])):
        yield Lines(source[node.orelse]).rewrite(
            "".join(each.text(whole.indent) for each in other), 5.2, "always"
        )
    elif isinstance(node.orelse, cst.If):
        second = source[node.orelse]
        arms = [(source[each.test].outer[0], source[each.body].inner[1]) for each in (node, node.orelse)]
        texts = [source.text[slice(*arm)] for arm in arms]
        yield second.together(
            [Proposal(*arms[0], texts[1], 0), Proposal(*arms[1], texts[0], 0)], 5.0, "order"
        )
    elif node.orelse is None and body:
        head = next(filter(None, map(blocks.lines_of, (site, *site.ancestors()))))
        rest = head.siblings()[head.siblings().index(head) + 1 :]
        for count in range(1, min(len(rest), 3) + 1) if not body[-1].jumps else ():
            text = f"{whole.indent}else:{source.newline}" + "".join(
                each.text(body[0].indent) for each in rest[:count]
            )
            yield rest[0].rewrite(text, 4.8 + 0.6 * count, "otherwise", rest[count - 1])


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
    returns = [
        each for each in site.function.descendants() if isinstance(each.node, cst.Return) and each.children
    ]
    values = [each.children[0] for each in returns if each.function is site.function][:12]
    own = site.source[node.value]
    for text, other in {each.text: each for each in values if each.text != own.text}.items():
        swap = {own.text: other.code, text: own.code}
        constant = not material.names_in(own) and not material.names_in(other)
        parts = [each.replace(swap[each.text], 0) for each in values if each.text in swap]
        yield site.together(parts, 4.2 if constant else 5.6, "all")
        if len(parts) > 2:
            yield site.together([own.replace(other.code, 0), other.replace(own.code, 0)], 5.8, "pair")
