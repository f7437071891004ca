"""A value that may be None, missing or in another form, used as if it never were."""

from __future__ import annotations

from collections.abc import Iterator

import libcst as cst

from progfix_mutators import blocks, constants, ingredients, kinds
from progfix_mutators import expressions as codes
from progfix_mutators.edit import Facts, Proposal
from progfix_mutators.expressions import NONE, Code
from progfix_mutators.families.arguments import appended
from progfix_mutators.ingredients import FEW
from progfix_mutators.ranker import tags
from progfix_mutators.registry import Example, mutator
from progfix_mutators.site import Site
from progfix_mutators.source import CONSTANTS

_READS = (cst.Name, cst.Attribute, cst.Subscript, cst.Call)
# What real fixes most often put a value through, beyond what `add_call` knows to fit its type.
_FORMS = {
    "": "{}.lower() {}.strip() {}.copy() {}.items() {}.values() {}.decode() {}.encode() tuple({}) bool({})",
    "bytes": "{}.decode() {}.strip()",
    "other": "str({}) list({}) bool({})",
}


def _precautions(site: Site) -> Iterator[tuple[Code, str]]:
    """Tests that make it safe to evaluate the expressions of a statement's own line."""
    seen: set[str] = set()
    for each in site.find(cst.Attribute, cst.Subscript, cst.Arg, cst.For):
        holder = site.source[each.node.iter] if isinstance(each.node, cst.For) else each.children[0]
        plain = isinstance(holder.node, cst.Name | cst.Attribute) and holder.text not in (*CONSTANTS, "self")
        if each.line != site.line or holder.scope is not site.scope or not plain or len(seen) == FEW:
            continue
        if holder.text not in seen and not site.source.outline.defines(holder.text):
            seen.add(holder.text)
            how = "passed" if isinstance(each.node, cst.Arg) else "used"
            yield from (
                (holder.code, f"true,{how}"),
                (site.binary(holder.code, "is not", NONE), f"not None,{how}"),
            )
        if isinstance(each.node, cst.Attribute) and not site.source.outline.defines(holder.text):
            yield (
                codes.call("hasattr", holder.code, Code(site.source.quoted(each.node.attr.value))),
                "hasattr",
            )
        elif isinstance(each.node, cst.Subscript) and isinstance(
            index := each.node.slice[0].slice, cst.Index
        ):
            if holder.head in ("dict", "") and not ingredients.is_number(key := site.source[index.value]):
                yield site.binary(key.code, "in", holder.code), "in"


@mutator(
    cst.BaseExpression,
    Example("if a.b > 1:\n    f()", "if a is not None and a.b > 1:\n    f()"),
    Example("if a.b > 1:\n    f()", 'if hasattr(a, "b") and a.b > 1:\n    f()'),
    Example("if d[k]:\n    f()", "if k in d and d[k]:\n    f()"),
    Example("if not a.b:\n    f()", "if not a or not a.b:\n    f()"),
    Example("x = a.b", None),
    tier=1,
)
def check_first(site: Site, node: cst.BaseExpression) -> Iterator[Proposal]:
    """A condition that looks into something that may not be there."""
    if (
        site.is_value
        and site.is_test
        and not isinstance(node, cst.BooleanOperation)
        and site.field != "expression"
    ):
        for test, tag in _precautions(site):
            yield site.replace(site.binary(test, "and", site.code), tag=tag)
            if test.level == codes.ATOM:
                yield site.replace(site.binary(codes.negated(test), "or", site.code), tag=f"or,{tag}")


@mutator(
    (cst.SimpleStatementLine, cst.For),
    Example("def f(a):\n    a.close()\n", "def f(a):\n    if a is not None:\n        a.close()\n"),
    Example("del d[k]\n", "if k in d:\n    del d[k]\n"),
    Example("x = 1\n", None),
    tier=1,
)
def skip_if_absent(site: Site, node: cst.CSTNode) -> Iterator[Proposal]:
    """A statement that runs on something that may not be there."""
    lines, source = blocks.active(site), site.source
    if lines and lines.last - lines.first < FEW:
        body = lines.text(lines.indent + source.indent)
        for test, tag in _precautions(site):
            yield lines.rewrite(f"{lines.indent}if {test.text}:{source.newline}{body}", tag=tag)


@mutator(
    _READS,
    Example("for x in a:\n    f(x)", "for x in a or []:\n    f(x)"),
    Example("f(**a)", "f(**a or {})"),
    Example("x = a", None, Facts(kinds=[(1, "a", "list")])),
    tier=1,
)
def add_fallback(site: Site, node: cst.BaseExpression) -> Iterator[Proposal]:
    """A value that may be None, used without a default."""
    seen = site.source.kinds_seen(site.text, site.line)
    if _is_free(site) and ("None" in seen or not site.kind):
        for text, sort in (("[]", "list"), ("{}", "dict"), (site.source.quoted(""), "str"), ("0", "int")):
            tag = tags(sort, seen="None" in seen)
            yield site.replace(site.binary(site.code, "or", Code(text)), tag=tag)


def _is_free(site: Site) -> bool:
    """Whether it is a value that a caller chose, and not a module, a class or a constant."""
    own = site.text in (*CONSTANTS, "self", "cls") or site.source.outline.defines(site.text)
    return site.is_value and not site.is_test and not own


@mutator(
    _READS,
    Example("f(a)", "f(a.lower())"),
    Example("f(a)", "f(str(a))", Facts(kinds=[(1, "a", "PosixPath")])),
    Example("x = a", None, Facts(kinds=[(1, "a", "int")])),
    tier=1,
)
def convert_value(site: Site, node: cst.BaseExpression) -> Iterator[Proposal]:
    """A value in the wrong form."""
    if _is_free(site) and site.head not in kinds.NUMBERS | kinds.CONTAINERS | {"None"}:
        for form in _FORMS.get(site.head, _FORMS["other"]).split():
            yield site.replace(Code(form.format(site.code.at(codes.ATOM))), tag=form.format(""))


@mutator(
    cst.Call,
    Example("open(p, 'w')", "open(p, 'wb')"),
    Example("open(p, mode='wb')", "open(p, mode='ab')"),
    Example("open(p)", 'open(p, "rb")'),
    Example("f(p, 'w')", None),
)
def change_mode(site: Site, node: cst.Call) -> Iterator[Proposal]:
    """A file opened in the wrong mode."""
    if kinds.callee(node) not in ("open", "fdopen"):
        return
    for each in node.args:
        literal = site.source[each.value]
        if (mode := constants.string_value(literal)) and set(mode) <= set("rwaxbt+"):
            binary = mode.replace("b", "") if "b" in mode else mode.replace("t", "") + "b"
            for new, tag in ((binary, "binary"), (mode.translate(str.maketrans("wa", "aw")), "append")):
                yield literal.replace(site.source.quoted(new, literal.text[-1]), tag=tag)
    if isinstance(node.func, cst.Name) and len(node.args) == 1 and not node.args[0].keyword:
        yield appended(site, node, site.source.quoted("rb"), tag="binary")
