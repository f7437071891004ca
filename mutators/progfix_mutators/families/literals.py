"""Typos in numbers, strings and booleans."""

import functools
import heapq
import math
from collections import Counter
from collections.abc import Iterator

import libcst as cst

from progfix_mutators import Example, Facts, Proposal, Site, constants, ingredients, mutator
from progfix_mutators import expressions as codes
from progfix_mutators.code import spelling
from progfix_mutators.code.precedence import NUMBER
from progfix_mutators.costs import RATES, tags
from progfix_mutators.expressions import Code
from progfix_mutators.ingredients import FEW, NEARBY, SHORT

LOOK_ALIKES = ("0Oo", "1lIi", "()", "[]", "{}", "<>", "([{<", ")]}>", ".,", "-_", ":;", "/\\", "+-", " _")
LARGEST = 1e300  # the multiples of a larger float would overflow
MOST_COMPARED = 60  # of many strings, only the roughly alike are compared letter by letter


def _number(site: Site, value: float, tag: str) -> Proposal:
    """A new value for a literal, where the minus before it is part of the literal to a reader."""
    if value <= 0 and isinstance(getattr(site.up.node, "operator", None), cst.Minus):
        return site.up.replace(codes.number(abs(value)), tag=tag)
    if site.text[:2] in ("0x", "0b", "0o") and value >= 0 and isinstance(value, int):
        return site.replace(Code(format(value, f"#{site.text[1]}"), NUMBER), tag=tag)
    return site.replace(codes.number(value), tag=tag)


@mutator(
    (cst.Integer, cst.Float),
    Example("x = 5", "x = 6"),
    Example("x = a[-1]", "x = a[0]"),
    Example("x = 360", "x = 3600"),
    Example("x = 0xFE", "x = 0xff"),
)
def change_number(site: Site, node: cst.Integer | cst.Float) -> Iterator[Proposal]:
    """The wrong number."""
    old, fraction = node.evaluated_value, isinstance(node, cst.Float)
    if not old < LARGEST:
        return
    choices: list[tuple[float, str]] = [(old + 1, "+1"), (old + 2, "+2"), (old * 10, "x10"), (old * 2, "x2")]
    choices += [(old - step, tags(f"-{step}", crosses=old < step)) for step in (1, 2)]
    choices += [(0, "0"), (1, "1"), (2, "2"), (0.5, "half")]
    for by in (10, 2) if fraction or old >= 10 else ():
        choices.append((old / by if fraction else old // by, tags(f"/{by}", fraction=fraction)))
    choices += [(other, "own") for other in constants.numbers(site)]
    for value, tag in choices:
        if value != old and not ingredients.is_idle(site, value):
            is_whole = not fraction and value == int(value)
            yield _number(site, int(value) if is_whole else float(f"{value:.12g}"), tag)
    if fraction:
        yield _number(site, int(old), "whole")


@mutator(cst.Name, Example("x = True", "x = False"), Example("x = None", "x = 0"), Example("x = y", None))
def flip_constant(site: Site, node: cst.Name) -> Iterator[Proposal]:
    """The wrong one of True, False and None."""
    if node.value in ("True", "False"):
        yield from (site.replace(str(node.value == "False"), tag="flip"), site.replace("None", tag="none"))
    elif node.value == "None":
        yield from (site.replace(text, tag="value") for text in ("0", "False", "True", "[]", "-1"))


def respelt(site: Site, value: str, cost: float, tag: str, raw: bool = False) -> Proposal:
    """A string with another value. With `raw`, one that gains a backslash becomes a raw string."""
    node = site.node
    if isinstance(node, cst.FormattedStringText):
        text = repr(value + "'\"")[1:-4].replace("{", "{{").replace("}", "}}")
        usable = not any(quote in text for quote in "'\"")
        return Proposal(*site.inner, text, cost if usable else math.nan, tag)
    assert isinstance(node, cst.SimpleString)
    prefix = site.text[: len(node.prefix)] or "r" * (raw and "\\" in value and "\\\\" not in site.text)
    if (
        "r" in prefix.lower()
        and value.isprintable()
        and node.quote[0] not in value
        and not value.endswith("\\")
    ):
        text = f"{prefix}{node.quote}{value}{node.quote}"
    else:
        text = site.source.quoted(value, node.quote[0])
    return site.splice(*site.inner, text, cost, tag)


def editable(site: Site) -> str | None:
    if isinstance(site.node, cst.FormattedStringText):
        return site.text if site.field == "parts" and set(site.text).isdisjoint("\\{}\n") else None
    return None if site.multiline else constants.string_value(site)


@mutator(
    (cst.SimpleString, cst.FormattedStringText),
    Example("x = 'yes'", "x = 'Yes'"),
    Example('x = "1"', 'x = "i"'),
    Example("x = ' '", "x = ''"),
    Example("x = 'Pariss'", "x = 'Paris'", Facts(material=[["Paris"]])),
    Example("x = b'a'", None),
)
def change_string(site: Site, node: cst.CSTNode) -> Iterator[Proposal]:
    """The wrong string."""
    if (old := editable(site)) is None:
        return
    emptying = min(RATES["emptied character"] * len(old), RATES["emptied, at most"])
    choices = [("", emptying, "empty"), (" ", 0, "space" + ",for text" * (len(old) > 1))]
    choices += [(new, 0, "case") for new in (old.lower(), old.upper(), old.capitalize(), old.swapcase())]
    choices += [(old.strip(), 0, "strip"), (old + " ", 0, "pad"), (" " + old, 0, "indent")]
    for position, character in enumerate(old[:SHORT]):
        for other in dict.fromkeys("".join(group for group in LOOK_ALIKES if character in group)):
            choices.append((old[:position] + other + old[position + 1 :], math.log(len(old)), "look-alike"))
    own = constants.strings(site) + constants.identifiers(site) * old.isidentifier()
    for tag, others in (("own", own), ("case's", constants.words(site))):
        near = set(heapq.nlargest(MOST_COMPARED, others, functools.partial(spelling.overlap, old[:SHORT])))
        alike = Counter({x: spelling.resemblance(old[:SHORT], x[:SHORT]) for x in others if x in near})
        for other, likeness in alike.most_common(NEARBY + FEW):
            sort = tags(tag, as_long=len(other) == len(old), word=len(other) >= FEW)
            choices.append((other, RATES["like spelling"] * likeness**2, sort))
    yield from (respelt(site, *choice) for choice in choices if choice[0] != old)
