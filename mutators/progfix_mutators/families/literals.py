"""Typos in numbers, strings and booleans."""

from __future__ import annotations

import difflib
import itertools
import math
from collections import Counter
from collections.abc import Iterator
from typing import Any

import libcst as cst

from progfix_mutators import code as codes
from progfix_mutators import material
from progfix_mutators.code import Code
from progfix_mutators.edit import Facts
from progfix_mutators.registry import Example, mutator
from progfix_mutators.site import Proposal, Site
from progfix_mutators.source import Source

LOOK_ALIKES = ("0Oo", "1lIi", "()", "[]", "{}", "<>", "([{<", ")]}>", ".,", "-_", ":;", "/\\", "+-", " _")
CHARACTERS_EDITED = 40
# Right operands that make an operation pointless. Dropping the operand says it better.
_IDLE = {"+": (0,), "-": (0,), "*": (0, 1), "//": (0, 1), "/": (0,), "**": (0, 1), "%": (0, 1)}
_NUMBERS = (cst.Integer, cst.Float)


def _number(site: Site, value: float, cost: float, tag: str) -> Proposal:
    """A new value for a literal, where the minus before it is part of the literal to a reader."""
    parent = site.up.node
    if value < 0 and isinstance(parent, cst.UnaryOperation) and isinstance(parent.operator, cst.Minus):
        return site.up.replace(codes.number(-value), cost, tag)
    if value == 0 and isinstance(parent, cst.UnaryOperation) and isinstance(parent.operator, cst.Minus):
        return site.up.replace(codes.number(value), cost, tag)
    if site.text[:2] in ("0x", "0b", "0o") and value >= 0 and isinstance(value, int):
        return site.replace(Code(format(value, f"#{site.text[1]}"), codes.NUMBER), cost, tag)
    return site.replace(codes.number(value), cost, tag)


@mutator(
    _NUMBERS,
    Example("x = 5", "x = 6"),
    Example("x = a[-1]", "x = a[0]"),
    Example("x = 360", "x = 3600"),
    Example("x = 0xFE", "x = 0xff"),
    Example("x = 17", "x = 42", Facts(mismatches=[(125, 100), (30, 5)])),
)
def change_number(site: Site, node: cst.Integer | cst.Float) -> Iterator[Proposal]:
    """The wrong number."""
    old = node.evaluated_value
    if not old < 1e300:
        return
    choices: list[tuple[float, float, str]] = [(old + 1, 2.8, "+1"), (old - 1, 2.8 + (old == 0), "-1")]
    choices += [
        (old + 2, 4.8, "+2"),
        (old - 2, 4.8 + (old < 2), "-2"),
        (0, 4.2, "0"),
        (1, 4.2, "1"),
        (2, 5.2, "2"),
    ]
    choices += [(old * 10, 5.0, "x10"), (old * 2, 5.2, "x2"), (0.5, 6.5, "half")]
    if isinstance(node, cst.Float):
        choices += [(old / 10, 4.5, "/10"), (old / 2, 5.2, "/2"), (int(old), 5.0, "whole")]
    elif old > 9:
        choices += [(old // 10, 5.0, "/10"), (old // 2, 5.5, "/2")]
    choices += [(other, 5.2, "own") for other in material.numbers(site.source)]
    for difference, ratio in _discrepancies(site.source):
        choices += [
            (old + difference, 5.2, "shift"),
            (old - difference, 5.4, "shift"),
            (old * ratio, 5.6, "scale"),
        ]
    operator = getattr(site.up.node, "operator", None)
    idle = (
        _IDLE.get(codes.symbol(operator), ())
        if isinstance(site.up.node, cst.BinaryOperation) and operator
        else ()
    )
    for value, cost, tag in choices:
        if (value != old or tag == "whole") and not (value in idle and site.field == "right"):
            whole = isinstance(node, cst.Integer) and value == int(value)
            yield _number(
                site, int(value) if whole else float(f"{value:.12g}") if tag != "whole" else value, cost, tag
            )


def _discrepancies(source: Source) -> list[tuple[float, float]]:
    """The difference and the ratio between expected and actual, if most failing cases share one."""
    if _discrepancies not in source.memo:
        pairs = [
            (want, got)
            for want, got in (map(_as_number, pair) for pair in source.facts.mismatches)
            if want is not None and got is not None
        ]
        differences = Counter(round(want - got, 9) for want, got in pairs).most_common(1)
        ratios = Counter(round(want / got, 9) for want, got in pairs if got).most_common(1)
        shared = [
            found[0][0] if found and 2 * found[0][1] > len(pairs) else neutral
            for found, neutral in ((differences, 0), (ratios, 1))
        ]
        source.memo[_discrepancies] = [tuple(shared)] if pairs else []
    result: list[tuple[float, float]] = source.memo[_discrepancies]
    return result


def _as_number(value: Any) -> float | None:
    if isinstance(value, str) and len(value) < 19 and value.isascii() and value.removeprefix("-").isdigit():
        return int(value)
    return value if type(value) in (int, float) and abs(value) < 1e18 else None


@mutator(
    _NUMBERS,
    Example("x = 1234", "x = 1324"),
    Example("x = 256", "x = 356"),
    Example("x = 3.14", "x = 3.74"),
    Example("x = 0", 'x = float("inf")'),
    tier=1,
)
def retype_digit(site: Site, node: cst.Integer | cst.Float) -> Iterator[Proposal]:
    """A mistyped digit."""
    text = site.text
    if not text.replace(".", "").isdigit() or len(text) > 20:
        return
    crowd = math.log(len(text))
    choices = [(text[:i] + text[i + 1] + text[i] + text[i + 2 :], 5.0) for i in range(len(text) - 1)]
    choices += [(text[:i] + text[i + 1 :], 5.2) for i in range(len(text))]
    for position, digit in itertools.product(range(len(text) + 1), "0123456789"):
        if text[position : position + 1].isdigit():
            choices.append((text[:position] + digit + text[position + 1 :], 6.0 + crowd))
        choices.append((text[:position] + digit + text[position:], 8.2 + crowd))
    for new, cost in choices:
        if new.strip(".") and (new[0] != "0" or new == "0" or new[:2] == "0."):
            yield site.replace(Code(new, codes.NUMBER), cost, "digit")
    for want, _ in site.source.facts.mismatches[:3]:
        if (value := _as_number(want)) is not None and isinstance(
            site.up.node, cst.Return | cst.Arg | cst.Assign
        ):
            yield _number(site, value, 6.5, "expected")
    if isinstance(site.up.node, cst.Assign):
        yield site.replace(Code(f"float({site.source.quoted('inf')})"), 6.5, "infinity")
        yield site.replace(Code(f"float({site.source.quoted('-inf')})"), 6.5, "infinity")


@mutator(cst.Name, Example("x = True", "x = False"), Example("x = None", "x = 0"), Example("x = y", None))
def flip_constant(site: Site, node: cst.Name) -> Iterator[Proposal]:
    """The wrong one of True, False and None."""
    if node.value in ("True", "False"):
        yield site.replace(str(node.value == "False"), 2.8, "flip")
        yield site.replace("None", 6.5, "none")
    elif node.value == "None":
        yield from (site.replace(text, 5.0, "value") for text in ("0", "False", "True", "[]", "-1"))


def _string(site: Site, value: str, cost: float, tag: str) -> Proposal:
    node = site.node
    if isinstance(node, cst.FormattedStringText):
        text = repr(value + "'\"")[1:-4].replace("{", "{{").replace("}", "}}")
        usable = not any(quote in text for quote in "'\"")
        return Proposal(*site.inner, text, cost if usable else math.nan, tag)
    assert isinstance(node, cst.SimpleString)
    if "r" in node.prefix and value.isprintable() and node.quote[0] not in value and not value.endswith("\\"):
        text = f"{site.text[: len(node.prefix)]}{node.quote}{value}{node.quote}"
    else:
        text = site.source.quoted(value, node.quote[0])
    return site.splice(*site.inner, text, cost, tag)


def _editable(site: Site) -> str | None:
    if isinstance(site.node, cst.FormattedStringText):
        plain = site.field == "parts" and not any(mark in site.text for mark in "\\{}\n")
        return site.text if plain else None
    return None if "\n" in site.text else material.string_value(site)


@mutator(
    (cst.SimpleString, cst.FormattedStringText),
    Example("x = 'yes'", "x = 'Yes'"),
    Example('x = "1"', 'x = "i"'),
    Example("x = ' '", "x = ''"),
    Example("x = f'{n} itme'", "x = f'{n} item'", Facts(mismatches=[("3 item", "3 itme")])),
    Example("x = 'Pariss'", "x = 'Paris'", Facts(material=[["Paris"]])),
    Example("x = b'a'", None),
)
def change_string(site: Site, node: cst.CSTNode) -> Iterator[Proposal]:
    """The wrong string."""
    old, source = _editable(site), site.source
    if old is None:
        return
    choices = [("", 3.8 + min(len(old) / 3, 2), "empty"), (" ", 4.2 if len(old) < 2 else 7.0, "space")]
    choices += [(new, 4.6, "case") for new in (old.lower(), old.upper(), old.capitalize(), old.swapcase())]
    choices += [(old.strip(), 4.5, "strip"), (old + " ", 6.0, "pad"), (" " + old, 6.5, "pad")]
    for position, character in enumerate(old[:CHARACTERS_EDITED]):
        for other in dict.fromkeys("".join(group for group in LOOK_ALIKES if character in group)):
            choices.append(
                (old[:position] + other + old[position + 1 :], 4.0 + math.log(len(old)), "look-alike")
            )
    for wrong, right in _corrections(source):
        if wrong in old:
            choices.append(
                (
                    old.replace(wrong, right),
                    3.2 + (wrong != old) + abs(len(right) - len(wrong)) / 2.5,
                    "expected",
                )
            )
    for tag, others, base in (
        ("own", material.strings(source), 5.0),
        ("case's", material.words(source), 6.4),
    ):
        ranked = sorted(others[:60], key=lambda other: -material.likeness(old[:60], other[:60]))[:14]
        for other in ranked:
            alike = material.likeness(old[:60], other[:60])
            choices.append(
                (other, base - 3 * alike**2 - 0.6 * (len(other) == len(old)) + 0.8 * (len(other) > 3), tag)
            )
    for value, cost, tag in choices:
        if value != old:
            yield _string(site, value, cost, tag)


def _corrections(source: Source) -> list[tuple[str, str]]:
    """Pieces of the actual results, each with what the expected result has in its place."""
    if _corrections not in source.memo:
        found: Counter[tuple[str, str]] = Counter()
        for want, got in source.facts.mismatches[:6]:
            for right, wrong in itertools.islice(
                zip(material.scalars(want), material.scalars(got), strict=False), 12
            ):
                if isinstance(right, str) and isinstance(wrong, str) and right != wrong:
                    found.update(dict.fromkeys(_differences(wrong, right), 1))
        source.memo[_corrections] = [pair for pair, _ in found.most_common(24)]
    result: list[tuple[str, str]] = source.memo[_corrections]
    return result


def _differences(wrong: str, right: str) -> Iterator[tuple[str, str]]:
    if len(wrong) <= 80 and len(right) <= 80 and wrong:
        yield wrong, right
    if len(wrong.split()) == len(right.split()):
        yield from (pair for pair in zip(wrong.split(), right.split(), strict=True) if pair[0] != pair[1])
    same = next(
        (i for i, (a, b) in enumerate(zip(wrong, right, strict=False)) if a != b), min(len(wrong), len(right))
    )
    wrong, right = (text[max(same - 10, 0) :][:120] for text in (wrong, right))
    changes = [
        each
        for each in difflib.SequenceMatcher(None, wrong, right, False).get_opcodes()
        if each[0] != "equal"
    ]
    for _, start, end, other_start, other_end in changes[:4]:
        for before, after in ((0, 0), (1, 0), (0, 1), (2, 2)):
            left, rest = wrong[max(start - before, 0) : start], wrong[end : end + after]
            if left + wrong[start:end] + rest:
                yield left + wrong[start:end] + rest, left + right[other_start:other_end] + rest


@mutator(
    (cst.SimpleString, cst.FormattedStringText),
    Example("x = 'abbc'", "x = 'abc'"),
    Example("x = 'acb'", "x = 'abc'"),
    Example("x = 'aeio'", "x = 'aeiou'", Facts(material=["up"])),
    Example("x = 'e'", "x = 'u'", Facts(material=["up"])),
    tier=1,
)
def retype_character(site: Site, node: cst.CSTNode) -> Iterator[Proposal]:
    """A mistyped character."""
    old = _editable(site)
    if old is None or len(old) > CHARACTERS_EDITED:
        return
    crowd = math.log(len(old) + 1)
    seen = Counter("".join(material.words(site.source)) + "".join(material.strings(site.source)[:20]))
    alphabet = [character for character, _ in seen.most_common(40)]
    if len(old) <= 1:
        alphabet += [*(chr(ord(old) + step) for step in (-1, 1) if old and 0 < ord(old) < 0xD7FF), *",-_\n0"]
    for position in range(len(old)):
        head, here, tail = old[:position], old[position], old[position + 1 :]
        yield _string(site, head + tail, 4.2 + crowd, "delete")
        yield _string(site, head + here + here + tail, 5.0 + crowd, "double")
        yield _string(site, head + tail[:1] + here + tail[1:], 5.0 + crowd, "transpose")
        yield _string(site, head + here.swapcase() + tail, 5.0 + crowd, "case")
        for character in alphabet if len(old) <= 12 else ():
            yield _string(site, head + character + tail, 4.8 + 2 * crowd, "replace")
    for character in alphabet:
        yield _string(site, old + character, 6.0 + crowd, "append")
    if old.isalpha() and (old.islower() or old.isupper()):
        yield _string(site, old + old.swapcase(), 6.0, "both cases")
