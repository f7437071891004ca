"""Format specifications: `{n:03d}`, `{x:.2f}` and `%5s`."""

import re
from collections.abc import Iterator

import libcst as cst

from progfix_mutators import Example, Proposal, Site, mutator

# Python's format specification mini-language; a `%` format is a part of it.
SPEC = re.compile(
    r"(?P<align>(?:.?[<>^])?)(?P<sign>[-+ ]?)(?P<zero>0?)(?P<width>\d{0,3})(?P<group>[,_]?)"
    r"(?P<precision>(?:\.\d{1,2})?)(?P<type>[bdeEfgGosxX%]?)"
)
FIELD = re.compile(r"\{[\w.\[\]]*(?:![rsa])?:([^{}]*)\}|%(?:\(\w+\))?([-+0-9.]*[dfsxeg])")
RETYPED = {"f": "g%e", "g": "f", "e": "f", "%": "f", "d": "x", "x": "Xd", "X": "x"}
USUAL = (".2f", ".1f", "02d", ",", ",.2f")


def _changed(spec: str) -> Iterator[tuple[str, str]]:
    found = SPEC.fullmatch(spec)
    if found is None:
        return
    old = found.groupdict()
    choices = [("type", each, "far") for each in RETYPED.get(old["type"], "")]
    for field, prefix in (("width", ""), ("precision", ".")):
        if digits := old[field].removeprefix("."):
            for step in (each for each in (1, -1, 2, -2) if int(digits) + each >= 0):
                choices.append((field, f"{prefix}{int(digits) + step}", "near" if abs(step) == 1 else "far"))
    if old["width"]:
        choices += [("align", old["align"][:-1] + each, "far") for each in "<>^"]
        choices.append(("zero", "" if old["zero"] else "0", "far"))
        if not old["precision"] and old["type"] == "f":  # `2f` for `.2f`
            choices.append(("width", f".{old['width']}", "near"))
    if old["type"] in ("f", "%") and not old["precision"]:
        choices += [("precision", f".{digits}", "far") for digits in range(3)]
    if old["type"] in ("d", "f"):
        choices.append(("group", "" if old["group"] else ",", "far"))
        choices.append(("sign", "" if old["sign"] else "+", "missing"))
    for field, new, tag in choices:
        yield "".join((old | {field: new}).values()), tag


@mutator(
    (cst.FormattedStringExpression, cst.SimpleString),
    Example("x = f'{n:03d}'", "x = f'{n:04d}'"),
    Example("x = f'{n:2f} kg'", "x = f'{n:.2f} kg'"),
    Example("x = f'{n}'", "x = f'{n:.2f}'"),
    Example("x = '{:<8}'.format(n)", "x = '{:>8}'.format(n)"),
    Example("x = '%.1f' % n", "x = '%.2f' % n"),
    Example("x = 'n:03d'", None),
)
def change_format(site: Site, node: cst.CSTNode) -> Iterator[Proposal]:
    """The wrong width, precision or padding."""
    start, end = site.inner
    match node:
        case cst.FormattedStringExpression(format_spec=None):
            yield from (Proposal(end - 1, end - 1, f":{new}", tag="missing") for new in USUAL)
        case cst.FormattedStringExpression(format_spec=[cst.FormattedStringText(spec)]):
            yield from (Proposal(end - 1 - len(spec), end - 1, new, tag=tag) for new, tag in _changed(spec))
        case cst.SimpleString():
            for field in FIELD.finditer(site.text):
                first, last = field.span(field.lastindex or 0)
                for new, tag in _changed(site.text[first:last]):
                    yield Proposal(start + first, start + last, new, tag=tag)
