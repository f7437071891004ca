"""Typos in numbers, strings and booleans."""

import difflib
import functools
import heapq
import itertools
import math
import os
import re
from collections import Counter
from collections.abc import Iterator
from typing import Any

import libcst as cst

from progfix_mutators import Example, Facts, Proposal, Site, constants, ingredients, mutator
from progfix_mutators import expressions as codes
from progfix_mutators.code import spelling
from progfix_mutators.code.precedence import NUMBER
from progfix_mutators.costs import RATES, tags
from progfix_mutators.expressions import Code
from progfix_mutators.ingredients import FEW, NEARBY, OFFERED, SHORT
from progfix_mutators.memo import per_file

LOOK_ALIKES = ("0Oo", "1lIi", "()", "[]", "{}", "<>", "([{<", ")]}>", ".,", "-_", ":;", "/\\", "+-", " _")
COMMON_CHARACTERS = 40  # of the cases and the program, so many may be typed in
RETYPED_CHARACTERS = 12  # in a longer string, every character in every place is too many edits
LONGEST_NUMBER = 19  # digits; a longer one was pasted, not typed
LARGEST = 1e300  # the multiples of a larger float would overflow
LAST_PLAIN = 0xD7FF  # surrogates follow it, which no file can hold
MOST_COMPARED = 60  # of many strings, only the roughly alike are compared letter by letter
WINDOW, LEAD = 120, 10  # characters compared around the first difference of two long texts
_PRINTED_NUMBER = re.compile(f"-?[0-9]{{1,{LONGEST_NUMBER}}}")
_NUMBERS = (cst.Integer, cst.Float)


def _number(site: Site, value: float, tag: str) -> Proposal:
    """A new value for a literal, where the minus before it is part of the literal to a reader."""
    if value <= 0 and isinstance(getattr(site.up.node, "operator", None), cst.Minus):
        return site.up.replace(codes.number(abs(value)), tag=tag)
    if site.text[:2] in ("0x", "0b", "0o") and value >= 0 and isinstance(value, int):
        return site.replace(Code(format(value, f"#{site.text[1]}"), NUMBER), tag=tag)
    return site.replace(codes.number(value), tag=tag)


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
    old, fraction = node.evaluated_value, isinstance(node, cst.Float)
    if not old < LARGEST:
        return
    choices: list[tuple[float, str]] = [(old + 1, "+1"), (old + 2, "+2"), (old * 10, "x10"), (old * 2, "x2")]
    choices += [(old - step, tags(f"-{step}", crosses=old < step)) for step in (1, 2)]
    choices += [(0, "0"), (1, "1"), (2, "2"), (0.5, "half")]
    for by in (10, 2) if fraction or old >= 10 else ():
        choices.append((old / by if fraction else old // by, tags(f"/{by}", fraction=fraction)))
    choices += [(other, "own") for other in constants.numbers(site)]
    choices += [(old + _discrepancy(site), "shift"), (old - _discrepancy(site), "back")]
    for value, tag in choices:
        if value != old and not ingredients.is_idle(site, value):
            is_whole = not fraction and value == int(value)
            yield _number(site, int(value) if is_whole else float(f"{value:.12g}"), tag)
    if fraction:
        yield _number(site, int(old), "whole")


@per_file
def _discrepancy(site: Site) -> float:
    """The difference between expected and actual, if most failing cases share one."""
    pairs = (map(_as_number, pair) for pair in site.source.facts.mismatches)
    counts = Counter(round(want - got, 9) for want, got in pairs if want is not None and got is not None)
    return next((value for value, count in counts.items() if 2 * count > counts.total()), 0)


def _as_number(value: Any) -> float | None:
    if isinstance(value, str) and _PRINTED_NUMBER.fullmatch(value):
        return int(value)
    return value if type(value) in (int, float) and abs(value) < 10**LONGEST_NUMBER else None


@mutator(
    _NUMBERS,
    Example("x = 1234", "x = 1324"),
    Example("x = 256", "x = 356"),
    Example("x = 3.14", "x = 3.74"),
    tier=1,
)
def retype_digit(site: Site, node: cst.Integer | cst.Float) -> Iterator[Proposal]:
    """A mistyped digit."""
    text = site.text
    if not text.replace(".", "").isdigit() or len(text) > LONGEST_NUMBER:
        return
    crowd = math.log(len(text))
    choices = [
        (text[:i] + text[i + 1] + text[i] + text[i + 2 :], 0.0, "transpose") for i in range(len(text) - 1)
    ]
    choices += [(text[:i] + text[i + 1 :], 0, "delete") for i in range(len(text))]
    for position, digit in itertools.product(range(len(text) + 1), "0123456789"):
        if text[position : position + 1].isdigit():
            choices.append((text[:position] + digit + text[position + 1 :], crowd, "replace"))
        choices.append((text[:position] + digit + text[position:], crowd, "insert"))
    for new, cost, tag in choices:
        if new.strip(".") and (new[0] != "0" or new == "0" or new[:2] == "0."):
            yield site.replace(Code(new, NUMBER), cost, f"digit,{tag}")


@mutator(cst.Name, Example("x = True", "x = False"), Example("x = None", "x = 0"), Example("x = y", None))
def flip_constant(site: Site, node: cst.Name) -> Iterator[Proposal]:
    """The wrong one of True, False and None."""
    if node.value in ("True", "False"):
        yield from (site.replace(str(node.value == "False"), tag="flip"), site.replace("None", tag="none"))
    elif node.value == "None":
        yield from (site.replace(text, tag="value") for text in ("0", "False", "True", "[]", "-1"))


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
        return site.text if site.field == "parts" and set(site.text).isdisjoint("\\{}\n") else None
    return None if site.multiline else constants.string_value(site)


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
    if (old := _editable(site)) is None:
        return
    emptying = min(RATES["emptied character"] * len(old), RATES["emptied, at most"])
    choices = [("", emptying, "empty"), (" ", 0, "space" + ",for text" * (len(old) > 1))]
    choices += [(new, 0, "case") for new in (old.lower(), old.upper(), old.capitalize(), old.swapcase())]
    choices += [(old.strip(), 0, "strip"), (old + " ", 0, "pad"), (" " + old, 0, "indent")]
    for position, character in enumerate(old[:SHORT]):
        for other in dict.fromkeys("".join(group for group in LOOK_ALIKES if character in group)):
            choices.append((old[:position] + other + old[position + 1 :], math.log(len(old)), "look-alike"))
    for wrong, right in _corrections(site):
        if wrong in old:
            growth = RATES["added character"] * abs(len(right) - len(wrong))
            choices.append((old.replace(wrong, right), growth, tags("expected", part=wrong != old)))
    own = constants.strings(site) + constants.identifiers(site) * old.isidentifier()
    for tag, others in (("own", own), ("case's", constants.words(site))):
        near = set(heapq.nlargest(MOST_COMPARED, others, functools.partial(spelling.overlap, old[:SHORT])))
        alike = Counter({x: spelling.resemblance(old[:SHORT], x[:SHORT]) for x in others if x in near})
        for other, likeness in alike.most_common(NEARBY + FEW):
            sort = tags(tag, as_long=len(other) == len(old), word=len(other) >= FEW)
            choices.append((other, RATES["like spelling"] * likeness**2, sort))
    yield from (_string(site, *choice) for choice in choices if choice[0] != old)


@per_file
def _corrections(site: Site) -> list[tuple[str, str]]:
    """Pieces of the actual results, each with what the expected result has in its place."""
    found: Counter[tuple[str, str]] = Counter()
    for want, got in site.source.facts.mismatches[:NEARBY]:
        pairs = zip(constants.scalars(want), constants.scalars(got), strict=False)
        for right, wrong in itertools.islice(pairs, NEARBY):
            if isinstance(right, str) and isinstance(wrong, str) and right != wrong:
                found.update(dict.fromkeys(_differences(wrong, right), 1))
    return [pair for pair, _ in found.most_common(OFFERED)]


def _differences(wrong: str, right: str) -> Iterator[tuple[str, str]]:
    if wrong and max(len(wrong), len(right)) <= 2 * SHORT:
        yield wrong, right
    if len(wrong.split()) == len(right.split()):
        yield from (pair for pair in zip(wrong.split(), right.split(), strict=True) if pair[0] != pair[1])
    same = len(os.path.commonprefix([wrong, right]))
    wrong, right = (text[max(same - LEAD, 0) :][:WINDOW] for text in (wrong, right))
    changes = [x for x in difflib.SequenceMatcher(None, wrong, right, False).get_opcodes() if x[0] != "equal"]
    for _, start, end, other_start, other_end in changes[:FEW]:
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
    if old is None or len(old) > SHORT:
        return
    crowd = math.log(len(old) + 1)
    seen = Counter("".join(constants.words(site) + constants.strings(site)[:OFFERED]))
    alphabet = [character for character, _ in seen.most_common(COMMON_CHARACTERS)]
    if len(old) <= 1:
        alphabet += [chr(ord(old) + step) for step in (-1, 1) if old and 0 < ord(old) < LAST_PLAIN]
        alphabet += ",-_\n0"
    for position in range(len(old)):
        head, here, tail = old[:position], old[position], old[position + 1 :]
        yield _string(site, head + tail, crowd, "delete")
        yield _string(site, head + here + here + tail, crowd, "double")
        yield _string(site, head + tail[:1] + here + tail[1:], crowd, "transpose")
        yield _string(site, head + here.swapcase() + tail, crowd, "case")
        for character in alphabet if len(old) <= RETYPED_CHARACTERS else ():
            yield _string(site, head + character + tail, 2 * crowd, "replace")
    yield from (_string(site, old + character, crowd, "append") for character in alphabet)
    if old.isalpha() and (old.islower() or old.isupper()):
        yield _string(site, old + old.swapcase(), 0, "both cases")
