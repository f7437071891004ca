"""How often a random slip in ordinary code is read as what it was.

    python benchmarks/syntax_slips.py [--count 300] [--slips 1] [--seed 0] [--show]

Each trial takes a module of the running Python's standard library, makes slips that stop it from
compiling, and looks for the original syntax tree among the readings. No test is run.
"""

from __future__ import annotations

import argparse
import ast
import difflib
import io
import keyword
import random
import statistics
import sysconfig
import time
import tokenize
import warnings
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path

from progfix.program.mending import readings

LONGEST_MODULE = 16_000  # characters
FOREIGN = {"and": "&&", "or": "||", "not": "!", "elif": "else if", "def": "function", "except": "catch"}

Token = tokenize.TokenInfo
Slip = Callable[[Token, random.Random], str | None]  # what is typed in place of a token, if the slip fits it


def _dropped(*words: str) -> Slip:
    return lambda token, _: "" if token.string in words else None


def _swapped(table: dict[str, str]) -> Slip:
    return lambda token, _: table.get(token.string)


def _misspelt(token: Token, dice: random.Random) -> str | None:
    word = token.string
    if not keyword.iskeyword(word):
        return None
    at = dice.randrange(len(word) - 1)
    head, first, second, tail = word[:at], word[at], word[at + 1], word[at + 2 :]
    return dice.choice(
        [head + second + first + tail, head + first + tail, head + first + word[at:], word.title()]
    )


def _lost_quote(token: Token, dice: random.Random) -> str | None:
    return dice.choice([token.string[:-1], token.string[1:]]) if token.type == tokenize.STRING else None


def _curled(token: Token, _: random.Random) -> str | None:
    plain = token.type == tokenize.STRING and token.string[0] in "'\"" and token.string[1] not in "'\""
    return f"\u201c{token.string[1:-1]}\u201d" if plain else None


def _indented(token: Token, dice: random.Random) -> str | None:
    """The token stands for the white space before it as well."""
    before = token.line[: token.start[1]]
    if token.type != tokenize.NAME or before.strip():
        return None
    return dice.choice([before + " ", before + "    ", before[1:], before[4:], before.replace("    ", "\t")])


SLIPS: dict[str, Slip] = {
    "lost colon": _dropped(":"),
    "lost closing bracket": _dropped(")", "]", "}"),
    "lost opening bracket": _dropped("(", "[", "{"),
    "wrong bracket": _swapped({")": "]", "]": ")", "}": ")", "(": "[", "[": "{"}),
    "doubled mark": lambda token, _: token.string * 2 if token.type == tokenize.OP else None,
    "lost comma": _dropped(","),
    "lost quote": _lost_quote,
    "= and ==": _swapped({"==": "=", "=": "=="}),
    "misspelt keyword": _misspelt,
    "foreign keyword": _swapped(FOREIGN),
    "curly quotes": _curled,
    "indentation": _indented,
}


def compiles(text: str) -> bool:
    try:
        with warnings.catch_warnings(action="ignore"):
            compile(text, "", "exec", dont_inherit=True)
    except SyntaxError:
        return False
    return True


def slipped(text: str, kinds: list[str], dice: random.Random) -> str | None:
    """The text with a slip of each kind, each of which alone stops it from compiling."""
    tokens = list(tokenize.generate_tokens(io.StringIO(text).readline))
    rows = [0]
    for row in io.StringIO(text):
        rows.append(rows[-1] + len(row))
    splices: dict[int, tuple[int, int, str]] = {}
    for kind in kinds:
        for token in dice.sample(tokens, len(tokens)):
            new = SLIPS[kind](token, dice)
            if new is None or token.start[0] in splices:
                continue
            start, end = (rows[row - 1] + column for row, column in (token.start, token.end))
            if kind == "indentation":
                start, end = rows[token.start[0] - 1], start
            if not compiles(text[:start] + new + text[end:]):
                splices[token.start[0]] = start, end, new
                break
        else:
            return None
    for start, end, new in sorted(splices.values(), reverse=True):
        text = text[:start] + new + text[end:]
    return None if compiles(text) else text


def modules() -> list[str]:
    library = Path(sysconfig.get_path("stdlib"))
    folders = (library, *(library / name for name in ("asyncio", "email", "json", "http", "importlib")))
    paths = sorted(path for folder in folders for path in folder.glob("*.py"))
    return [path.read_text("utf-8") for path in paths if 1000 < path.stat().st_size < LONGEST_MODULE]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--count", type=int, default=300)
    parser.add_argument("--slips", type=int, default=1, help="in each module")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--show", action="store_true", help="print each slip whose first reading is wrong")
    options = parser.parse_args()
    dice, texts = random.Random(options.seed), modules()
    ranks: dict[str, list[int | None]] = defaultdict(list)
    seconds = []
    while len(seconds) < options.count:
        text, kinds = dice.choice(texts), dice.choices(list(SLIPS), k=options.slips)
        if (broken := slipped(text, kinds, dice)) is None:
            continue
        started = time.process_time()
        found = readings(broken)
        seconds.append(time.process_time() - started)
        wanted = ast.dump(ast.parse(text))
        rank = next((at for at, each in enumerate(found) if ast.dump(ast.parse(each.text)) == wanted), None)
        for kind in (*kinds, "all") if options.slips == 1 else ("all",):
            ranks[kind].append(rank)
        if options.show and rank != 0:
            print(f"# {', '.join(kinds)}: rank {rank} of {len(found)}, {seconds[-1]:.1f} s")
            for old, new in ((text, broken), *((broken, each.text) for each in found[:1])):
                rows = list(difflib.unified_diff(old.splitlines(), new.splitlines(), n=0, lineterm=""))
                print(*[row[:110] for row in rows[3:] if row[0] == "+" or old is text][:6], sep="\n")
    print("| Slip | Trials | Right reading first | Among the readings |\n|---|---|---|---|")
    for kind in (*(each for each in SLIPS if each in ranks), "all"):
        told = ranks[kind]
        print(f"| {kind} | {len(told)} | {told.count(0)} | {len(told) - told.count(None)} |")
    print(f"CPU seconds: median {statistics.median(seconds):.2f}, longest {max(seconds):.2f}")


if __name__ == "__main__":
    main()
