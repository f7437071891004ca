"""Mends for the habits of other languages and of Python 2."""

from __future__ import annotations

from collections.abc import Iterator

from progfix.program.mending.mend import GUESS, LIKELY, PLAUSIBLE, POSSIBLE, SURE, Mend, joined
from progfix.program.mending.spot import Spot
from progfix.program.mending.tokens import HEADS, Line, row_end, row_start, tokens_between

TRANSLATIONS = {
    "and": "&&",
    "or": "||",
    "not": "!",
    "==": "===",
    "!=": "!== <> =! ~=",
    "<=": "=<",
    ">=": "=>",
    ".": "-> :: ?.",
    "%": "mod",
    "//": "div",
    "def": "function func fun fn sub proc void define",
    "elif": "elseif elsif",
    "except": "catch rescue",
    "raise": "throw",
    "for": "foreach",
    "in": "of",
    "match": "switch",
    "import": "using require include",
}
PYTHON_FOR = {foreign: word for word, spellings in TRANSLATIONS.items() for foreign in spellings.split()}
DECLARATIONS = frozenset(
    "var let const val auto my local final static public private protected new each "
    "int long float double bool boolean char string String str".split()
)
BLOCK_OPENERS, BLOCK_ENDS = ("{", "then", "do"), ("}", "};")
LONGEST_SPELLING = 3  # in tokens


def foreign_words(spot: Spot) -> Iterator[Mend]:
    line = spot.line
    for index, token, following in spot.gaps():
        for stop in range(index + 1, min(index + LONGEST_SPELLING, len(line.tokens)) + 1):
            old = line.between(index, stop)
            if new := PYTHON_FOR.get(old):
                yield spot.replace(index, stop, new, SURE, f"Python writes `{new}` for `{old}`")
        if (token.text, following.text) == ("else", "if"):
            yield spot.replace(index, index + 2, "elif", SURE, "Python writes `elif` for `else if`")
        if token.text in DECLARATIONS and following.kind == "name":
            why = f"Python needs no `{token.text}`"
            if line.words[index + 2 :] in ((), (";",)) and index == 0:
                yield spot.replace(0, len(line.tokens), f"{following.text} = None", LIKELY, why)
            else:
                yield spot.replace(index, index + 1, "", LIKELY, why)


def braces(spot: Spot) -> Iterator[Mend]:
    line, why = spot.line, "Python marks a block with a colon and indentation"
    for index, token, following in spot.gaps():
        if following.text in BLOCK_OPENERS and line.words[0] in HEADS and line.ends_row(index + 1):
            yield Mend(token.end, following.end, "" if token.text == ":" else ":", SURE, why)
    if line.code in BLOCK_ENDS and line.text[line.start : line.end].strip() == line.code:
        yield Mend(line.start, line.end, "", LIKELY, why)
    elif line.words[0] == "}":
        yield spot.replace(0, 1, "", LIKELY, why)


def steps(spot: Spot) -> Iterator[Mend]:
    line = spot.line
    for index, token, following in spot.gaps():
        if token.text == following.text and token.text in ("+", "-") and index:
            new, why = f" {token.text}= 1", f"Python has no `{token.text * 2}`"
            yield Mend(line.tokens[index - 1].end, following.end, new, SURE, why)


def loops(spot: Spot) -> Iterator[Mend]:
    line, words = spot.line, spot.line.words
    if words[:2] != ("for", "(") or ")" not in words:
        return
    close = next((index for index in range(2, len(words)) if not line.enclosing[index + 1]), None)
    if close is None:
        return
    if "in" in words[:close]:
        yield spot.replace(0, close + 1, f"for {line.between(2, close)}", LIKELY, "`for` takes no brackets")
    parts = [index for index in range(close) if words[index] == ";"]
    if len(parts) == 2 and "=" in words[: parts[0]]:
        equals = words.index("=")
        name, test = words[equals - 1], words[parts[0] + 1 : parts[0] + 3]
        step = "".join(words[parts[1] + 1 : close]).replace(name, "", 1)
        tails = {("<", "++"): "", ("<=", "++"): " + 1", (">", "--"): ", -1", (">=", "--"): " - 1, -1"}
        if test[:1] == (name,) and (tail := tails.get((test[-1], step))) is not None:
            bounds = f"{line.between(equals + 1, parts[0])}, {line.between(parts[0] + 3, parts[1])}{tail}"
            yield spot.replace(
                0, close + 1, f"for {name} in range({bounds})", SURE, "Python counts with `range`"
            )


def conditionals(spot: Spot) -> Iterator[Mend]:
    line = spot.line
    for ask in (index for index, token in spot.suspects if token.text == "?"):
        stack = line.enclosing[ask]
        level = [index for index in range(len(line.tokens)) if line.enclosing[index] == stack]
        before = [
            index + 1 for index in level if index < ask and line.words[index] in ("=", "+=", ",", "return")
        ]
        first = max(before, default=level[0])
        for colon in (index for index in level if index > ask and line.words[index] == ":"):
            new = f"{line.between(ask + 1, colon)} if {line.between(first, ask)} else"
            yield spot.replace(first, colon + 1, new, SURE, "Python writes `a if test else b`")


def python_2(spot: Spot) -> Iterator[Mend]:
    line, words, count = spot.line, spot.line.words, len(spot.line.tokens)
    commas = line.outermost(",")
    for index in (*line.outermost("print"), *line.outermost("exec")):
        stop = next((each for each in line.outermost(";") if each > index), count)
        ending = words[stop - 1] == ","
        arguments = line.between(index + 1, stop - ending) + ', end=" "' * ending
        if index == 0 or words[index - 1] in (":", ";"):
            yield spot.replace(
                index, stop, f"{words[index]}({arguments})", SURE, f"`{words[index]}` is a function"
            )
    if words[0] == "raise" and commas:
        new = f"{line.between(1, commas[0])}({line.between(commas[0] + 1, count)})"
        yield spot.replace(1, count, new, SURE, "an exception is called with its message")
    if words[0] == "except" and commas and (colons := line.outermost(":")):
        named = words[commas[-1] + 1 : colons[0]]
        if len(named) == 1 and named[0].islower():
            yield spot.replace(commas[-1], commas[-1] + 1, "as", SURE, "Python 3 writes `except ... as name`")
        else:
            yield spot.replace(1, colons[0], f"({line.between(1, colons[0])})", SURE, "these need brackets")
    ticks = [each for each in line.tokens if each.text == "`"]
    if len(ticks) > 1:
        for cost, left, right in ((LIKELY, "repr(", ")"), (LIKELY + SURE, '"', '"')):
            pair = [(ticks[0].start, ticks[0].end, left), (ticks[1].start, ticks[1].end, right)]
            yield joined(line.text, pair, cost, "Python 3 has no backticks")


def old_literals(spot: Spot) -> Iterator[Mend]:
    for index, token, following in spot.gaps():
        if token.end != following.start:
            continue
        if token.kind == "number" and following.text in ("L", "l", "f"):
            yield Mend(following.start, following.end, "", SURE, "a number takes no suffix")
        elif token.kind == following.kind == "number" and not token.text.strip("0"):
            why = "a number cannot start with 0"
            # Modes such as 0644 are octal; days and months such as 07 are not.
            octal = len(following.text) > 2
            yield Mend(token.start, token.end, "0o", LIKELY if octal else PLAUSIBLE, why)
            yield Mend(token.start, token.end, "", PLAUSIBLE if octal else LIKELY, why)
        elif token.text.lower() == "ur" and following.kind == "string":
            yield spot.replace(index, index + 2, f"r{following.text}", SURE, "Python 3 has no `ur` strings")


def comments(spot: Spot) -> Iterator[Mend]:
    line, text, why = spot.line, spot.line.text, "a comment starts with `#`"
    for index, token in spot.suspects:
        for mark in ("//", "--", "<!--", "%"):
            if text.startswith(mark, token.start) and (mark == "//" or index == 0):
                # After code, `//` may be a division, and then what follows is no comment.
                after = list(tokens_between(text, token.start + len(mark), row_end(text, token.start)))
                if index == 0 or line.words[index - 1] in (";", ":", "{", ","):
                    yield Mend(token.start, token.start + len(mark), "#", SURE, why)
                elif _is_prose(spot, [each.text for each in after]):
                    yield Mend(token.start, token.start + len(mark), "#", LIKELY, why)
    if line.words[0] not in HEADS and len(line.words) > 2 and _is_prose(spot, list(line.words)):
        yield Mend(line.tokens[0].start, line.tokens[0].start, "# ", GUESS, why)


def _is_prose(spot: Spot, words: list[str]) -> bool:
    """Mostly words, some of which the code never uses, with nothing called or assigned."""
    names = [each for each in words if each.isalpha()]
    return (
        len(names) >= max(2, 0.7 * len(words))
        and not {"=", "(", "[", "import", "return"} & set(words[:2])
        and "=" not in words
        and sum(not spot.vocabulary.knows(each) for each in names) >= len(names) / 3
    )


def block_comments(line: Line) -> Iterator[Mend]:
    """`/* ... */` holds either a comment, or code that was meant to run. The cases will tell."""
    text = line.text
    for start in (each.start for each in line.tokens if text.startswith("/*", each.start)):
        end = text.find("*/", start + 2)
        if end < 0:
            continue
        inside = text[start + 2 : end]
        removal = [
            (start, start + 2 + len(inside) - len(inside.lstrip(" ")), ""),
            (start + 2 + len(inside.rstrip(" ")), end + 2, ""),
        ]
        if inside.strip(" "):
            yield joined(text, removal, PLAUSIBLE, "`/*` and `*/` mean nothing in Python")
        if text[end + 2 : row_end(text, end)].strip():
            continue
        column = start - row_start(text, start)
        first, *rest = inside.rstrip().splitlines(keepends=True) or [""]
        rows = [f"#{first}"]
        for row in rest:
            margin = min(len(row) - len(row.lstrip(" \t")), column)
            rows.append(f"{row[:margin]}# {row[margin:]}" if row.strip() else row)
        yield Mend(start, end + 2, "".join(rows), POSSIBLE if rest else LIKELY, "a comment starts with `#`")


RULES = (foreign_words, braces, steps, loops, conditionals, python_2, old_literals, comments)
