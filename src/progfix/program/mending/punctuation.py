"""Mends for colons, brackets, commas and operators that are missing, doubled or mistyped."""

from __future__ import annotations

from collections.abc import Iterator

from progfix.program.mending.mend import GUESS, LIKELY, PLAUSIBLE, POSSIBLE, SURE, Mend, joined
from progfix.program.mending.spot import Spot
from progfix.program.mending.tokens import (
    CLOSER,
    HEADS,
    OPENER,
    STATEMENT_WORDS,
    indent_at,
    newline_of,
    row_end,
)

# Marks that share a key, lie side by side, or mean nearly the same.
MISTAKEN = {
    "=": (("==", LIKELY), (":", PLAUSIBLE), ("in", POSSIBLE), ("+", POSSIBLE), ("-", GUESS)),
    "==": (("=", PLAUSIBLE),),
    ":=": (("=", PLAUSIBLE),),
    ":": (("=", PLAUSIBLE), (",", POSSIBLE), (";", GUESS), ("->", POSSIBLE)),
    ";": ((":", LIKELY), (",", PLAUSIBLE)),
    ",": ((".", POSSIBLE), (":", PLAUSIBLE)),
    ".": ((",", PLAUSIBLE), (":", POSSIBLE)),
    "9": (("(", PLAUSIBLE),),
    "0": ((")", PLAUSIBLE),),
}
SHORT_NAME = 2  # characters; so short a name is inside many words by chance
ASSIGNMENTS = frozenset("= += -= *= /= //= %= **= |= &= ^= <<= >>=".split())
COMPARISONS = frozenset("== != < > <= >= in is not and or if else for".split())


def colons(spot: Spot) -> Iterator[Mend]:
    line = spot.line
    for index, token, following in spot.gaps():
        if token.text == ":":
            continue
        if line.words[0] in HEADS and not line.enclosing[index + 1]:
            cost = (
                SURE if line.ends_row(index) else LIKELY if following.text in STATEMENT_WORDS else PLAUSIBLE
            )
            yield spot.insert(token.end, ":", cost, "the line that opens a block ends with a colon")
        elif token.ends_value or token.text == "lambda":
            stack = line.enclosing[index + 1]
            expected = (stack and stack[-1].text == "{") or "lambda" in line.words[: index + 1]
            cost = PLAUSIBLE if expected else POSSIBLE
            yield spot.insert(token.end, ":", cost + spot.distance(index), "a colon is missing")


def unclosed_brackets(spot: Spot) -> Iterator[Mend]:
    line = spot.line
    # A surplus closing bracket further down can balance the count.
    overrun = [line.enclosing[index + 1][-1].text for index in line.overruns[:1]]
    for opener in (each for each, count in line.surplus.items() if count > 0 or each in overrun):
        why = f"a `{opener}` was never closed"
        for index, token, following in spot.gaps():
            stack = line.enclosing[index + 1]
            if stack and stack[-1].text == opener:
                last = line.ends_row(index) or (following.text in (":", ",") and line.ends_row(index + 1))
                if last:
                    cost = LIKELY
                elif following.text in OPENER or following.text in ASSIGNMENTS | {":", "->"}:
                    cost = LIKELY + SURE
                elif token.text == opener or following.text in COMPARISONS | {","}:
                    cost = PLAUSIBLE
                else:
                    cost = PLAUSIBLE + SURE
                yield spot.insert(token.end, CLOSER[opener], cost, why)
            if token.text == opener:
                yield spot.replace(
                    index, index + 1, "", LIKELY + SURE if following.text == opener else POSSIBLE, why
                )


def unopened_brackets(spot: Spot) -> Iterator[Mend]:
    line = spot.line
    for opener in (each for each, count in line.surplus.items() if count < 0):
        why = f"a `{CLOSER[opener]}` was never opened"
        yield spot.insert(line.tokens[0].start, opener, POSSIBLE, why)
        for index, token, following in spot.gaps():
            if token.text == CLOSER[opener]:
                yield spot.replace(index, index + 1, "", LIKELY + SURE + spot.distance(index), why)
            if line.ends_row(index):
                yield spot.insert(token.end, opener if token.ends_value else f" {opener}", LIKELY, why)
            elif token.ends_value:
                cost = LIKELY if following.is_atom else PLAUSIBLE if following.text in OPENER else POSSIBLE
                yield Mend(token.end, following.start, opener, cost, why)
            else:
                yield spot.insert(following.start, opener, PLAUSIBLE, why)
            if token.is_identifier and not spot.vocabulary.knows(token.text):
                for cut in range(1, len(token.text)):
                    head, tail = token.text[:cut], token.text[cut:]
                    known = [each for each in (head, tail) if spot.vocabulary.knows(each, 0)]
                    if known:
                        cost = SURE if len(known) == 2 or len(known[0]) > SHORT_NAME else PLAUSIBLE
                        yield Mend(token.start + cut, token.start + cut, opener, cost, why)


def _continues(spot: Spot) -> bool:
    """Whether the next row is indented further."""
    line = spot.line
    return len(indent_at(line.text, line.end)) > len(indent_at(line.text, line.start))


def mismatched_brackets(spot: Spot) -> Iterator[Mend]:
    line, why = spot.line, "the brackets do not match"
    for index, token, following in spot.gaps():
        stack = line.enclosing[index]
        if token.text in OPENER and stack and CLOSER[stack[-1].text] != token.text:
            yield spot.replace(index, index + 1, CLOSER[stack[-1].text], LIKELY, why)
            # Most brackets are round, and few are curly.
            cost = LIKELY + SURE * {")": -1, "]": 1, "}": 2}[token.text]
            yield Mend(stack[-1].start, stack[-1].end, OPENER[token.text], cost, why)
            if following.text in OPENER:
                yield spot.replace(index, index + 2, following.text + token.text, LIKELY, why)
        elif token.text in OPENER and stack and not any(line.surplus.values()):
            for opener, closer in CLOSER.items():
                pair = [(stack[-1].start, stack[-1].end, opener), (token.start, token.end, closer)]
                yield joined(line.text, pair, POSSIBLE, "these are the wrong kind of brackets")


def missing_pairs(spot: Spot) -> Iterator[Mend]:
    line = spot.line
    if "def" in line.words[:2] and "(" not in line.words and len(line.tokens) > line.words.index("def") + 1:
        name = line.tokens[line.words.index("def") + 1]
        yield spot.insert(name.end, "()", LIKELY, "a function has brackets after its name")
    for index, token in spot.suspects:
        if token.text == "for" and index:
            first, stop = _item_around(spot, index)
            for opener in "[(":
                start, end = line.tokens[first].start, line.tokens[stop - 1].end
                pair = [(start, start, opener), (end, end, CLOSER[opener])]
                yield joined(line.text, pair, PLAUSIBLE, "a comprehension needs brackets of its own")


def _item_around(spot: Spot, index: int) -> tuple[int, int]:
    """The tokens of the comprehension whose `for` this is."""
    line, depth = spot.line, len(spot.line.enclosing[index])
    bounds = ASSIGNMENTS | {",", ":", "return", "yield"}
    first, stop, in_target = index, index, False
    while first and len(line.enclosing[first - 1]) >= depth:
        if len(line.enclosing[first - 1]) == depth and line.words[first - 1] in bounds:
            break
        first -= 1
    while stop < len(line.tokens) and len(line.enclosing[stop + 1]) >= depth:
        if len(line.enclosing[stop]) == depth:
            in_target = line.words[stop] == "for" or (in_target and line.words[stop] != "in")
            if line.words[stop] == "," and not in_target:
                break
        stop += 1
    return first, stop


def separators(spot: Spot) -> Iterator[Mend]:
    """Two values stand side by side."""
    line = spot.line
    for index, token, following in spot.gaps():
        if token.text in ("/", "*") and "def" in line.words[:2]:
            yield spot.insert(token.end, ",", LIKELY, "a comma is missing")
        if not token.ends_value or not (following.starts_value or following.text in ("*", "**", "lambda")):
            continue
        far, inside = spot.distance(index), bool(line.enclosing[index + 1])
        touching = token.end == following.start
        yield spot.insert(token.end, ",", (LIKELY if inside else PLAUSIBLE) + far, "a comma is missing")
        if line.ends_row(index):
            continue
        likely = {
            "=": not inside and line.words[0] not in HEADS,
            "==": line.words[0] in ("if", "elif", "while", "assert"),
            "+": "string" in (token.kind, following.kind),
            "*": token.kind == "number" and touching,
            "%": token.kind == "string" and "%" in token.text,
            "-": False,
        }
        for mark, fits in likely.items():
            cost = (PLAUSIBLE if fits else GUESS) + far
            yield Mend(token.end, following.start, f" {mark} ", cost, "an operator is missing")
        if following.is_identifier:
            yield Mend(
                token.end, following.start, ".", (LIKELY if touching else POSSIBLE) + far, "a dot is missing"
            )
        if token.kind == following.kind == "name":
            for name in (token.text + following.text, f"{token.text}_{following.text}"):
                cost = LIKELY if spot.vocabulary.knows(name, 0) else GUESS
                yield spot.replace(index, index + 2, name, cost + far, "a name cannot hold a space")


def line_breaks(spot: Spot) -> Iterator[Mend]:
    line, text = spot.line, spot.line.text
    for index, token, following in spot.gaps():
        if token.ends_value and following.kind == "name" and not line.enclosing[index + 1]:
            cost = PLAUSIBLE if following.text in STATEMENT_WORDS else POSSIBLE + LIKELY
            new = newline_of(text) + indent_at(text, line.start)
            yield Mend(token.end, following.start, new, cost, "two statements ran together")
        if token.text == "\\" and line.ends_row(index):
            if not text[token.end : row_end(text, token.end)].strip():
                yield Mend(token.end, row_end(text, token.end), "", SURE, "nothing may follow a `\\`")
    last = line.tokens[-1]
    if _continues(spot) and last.text != ":" and not text[last.end : line.end].strip():
        cost = PLAUSIBLE if last.ends_value else LIKELY
        yield Mend(last.end, row_end(text, last.end), " \\", cost, "the statement goes on in the next line")


def mistaken_marks(spot: Spot) -> Iterator[Mend]:
    for index, token, following in spot.gaps():
        stack = spot.line.enclosing[index]
        if token.text == "=" and stack and stack[-1].text == "{":
            yield spot.replace(
                index, index + 1, ":", 2 * SURE, "a key and its value have a colon between them"
            )
        for new, cost in MISTAKEN.get(token.text, ()):
            why = (
                "`=` assigns and `==` compares" if {new, token.text} == {"=", "=="} else f"`{new}` was meant"
            )
            yield spot.replace(index, index + 1, new, cost + spot.distance(index) / 2, why)
        if token.kind == following.kind == "operator" and token.end < following.start:
            if following.text == "=" or following.text == token.text:
                yield spot.replace(
                    index, index + 2, token.text + following.text, LIKELY, "an operator was split"
                )


def strays(spot: Spot) -> Iterator[Mend]:
    """Only a mark, a doubled word or a word that the file uses nowhere else is ever taken out."""
    line = spot.line
    if len(line.tokens) == 1 and line.tokens[0].kind != "stray":
        return
    for index, token, following in spot.gaps():
        if token.text in CLOSER or token.text in OPENER:
            continue
        if token.text == following.text:
            yield spot.replace(index + 1, index + 2, "", LIKELY, f"`{token.text}` is doubled")
        elif token.kind in ("operator", "stray"):
            cost = PLAUSIBLE if token.kind == "stray" or token.text in ",.:;" else POSSIBLE
            yield spot.replace(index, index + 1, "", cost + spot.distance(index), f"a stray `{token.text}`")
        elif token.is_identifier and not spot.vocabulary.knows(token.text):
            yield spot.replace(index, index + 1, "", GUESS + spot.distance(index), f"a stray `{token.text}`")


def missing_values(spot: Spot) -> Iterator[Mend]:
    for _, token, following in spot.gaps():
        if token.text in ASSIGNMENTS and following.kind == "end":
            for value in ("None", "0") if token.text == "=" else ("1",):
                yield spot.insert(token.end, f" {value}", GUESS, "the value is missing")


RULES = (
    colons,
    unclosed_brackets,
    unopened_brackets,
    mismatched_brackets,
    missing_pairs,
    separators,
    line_breaks,
    mistaken_marks,
    strays,
    missing_values,
)
