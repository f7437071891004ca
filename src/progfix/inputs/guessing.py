"""First inputs for a program that comes with no cases: from its doctests, its hints, or a trial of types."""

import ast
import contextlib
import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from progfix.core.case import Case
from progfix.inputs.entry import Entry, Program
from progfix.inputs.hints import examples
from progfix.inputs.literals import python_literal
from progfix.inputs.random import Random
from progfix.program.script import is_main_guard, reads_stdin
from progfix_mutators.code import syntax, trees
from progfix_mutators.code.trees import last_word

TYPES = (
    *("int", "list[int]", "str", "float", "list[str]"),
    *("list[tuple[int, int]]", "list[list[int]]", "dict[str, int]", "bool"),
)
# Where several types run, the custom for a parameter's name decides.
CUSTOMS = {
    "str": r"s\d?|.*(text|str|string|word|name|line|sentence|char|letter|prefix|suffix|pattern)\d?",
    "list[str]": r".*(words|names|lines|strings|tokens)",
    "list[int]": r".*(s|arr|array|lst|list|seq|data)\d?|l\d?",
    "list[list[int]]": r"grid|matrix|board|table|rows",
}
STDIN_LAYOUTS = {
    "a number": ["3", "1", "12", "7", "40", "2"],
    "two numbers": ["3 5", "1 1", "12 4", "7 20", "2 9", "6 6"],
    "three numbers": ["3 5 2", "1 1 1", "12 4 9", "7 20 8", "2 9 15", "6 6 3"],
    "a word": ["abc", "a", "banana", "Hello", "zoo", "xyzzy"],
    "a count and a list": ["3\n5 1 4", "1\n7", "4\n2 2 9 1", "2\n12 3", "5\n1 8 3 3 20"],
    "two numbers and a list": ["3 2\n5 1 4", "1 6\n7", "4 9\n2 2 9 1", "2 1\n12 3", "5 3\n1 8 3 3 20"],
    "a count and a word": ["3\nabc", "1\na", "6\nbanana", "5\nHello", "4\nzzoo"],
    "a count and lines of one number": ["3\n5\n1\n4", "1\n7", "4\n2\n2\n9\n1", "2\n12\n3"],
    "a count and lines of two numbers": ["2\n5 1\n4 4", "1\n7 9", "3\n2 6\n9 1\n3 12", "2\n1 1\n8 3"],
    "two lines of one number": ["3\n5", "1\n1", "12\n4", "7\n20", "2\n9", "6\n6"],
    "a line of numbers": ["5 1 4", "7", "2 2 9 1", "12 3", "1 8 3 3 20"],
}
ROWS, GUESSES_AT_MOST = 14, 250  # inputs for each guess, and guesses: about a second of trials


class Guess(NamedTuple):
    inputs: list[Case]
    description: str  # what was assumed, for the user; empty if the program itself says it all


def template(program: Program, function: str | None) -> tuple[Case, Entry | None]:
    """A case with no input yet, in the form that the program takes, and the function if it has one."""
    if not function and _takes_stdin(program.tree):
        return Case(0, "stdin", "", "", "nothing", None), None
    if not function and program.free_names and not program.has_star_import:
        return Case(0, "bind", program.result, dict.fromkeys(program.free_names), "nothing", None), None
    entry = program.entry(function or "")
    return Case(0, "args", entry.expression, ([], {}), "nothing", None, function=function or ""), entry


def _takes_stdin(tree: ast.Module) -> bool:
    """A program with a `__main__` block and a function of some parameters is taken for the function."""
    offers = any(isinstance(node, ast.FunctionDef) and node.args.args for node in tree.body)
    return reads_stdin(tree) and not (offers and any(map(is_main_guard, tree.body)))


def guesses(blank: Case, entry: Entry | None, tree: ast.Module) -> Iterator[list[Guess]]:
    """Groups of guesses, the most trustworthy group first."""
    if blank.form == "stdin":
        yield [
            Guess([blank.asking("", text + "\n") for text in texts], f"standard input holds {layout}")
            for layout, texts in STDIN_LAYOUTS.items()
        ]
    elif entry is None:
        yield list(_typed(blank, [(name, None, None) for name in blank.payload], 0))
    else:
        if shown := list(_shown_calls(blank, entry, tree)):
            yield [Guess(shown, "")]
        defaults = dict(trees.parameters(entry.node))
        named = [(each.arg, each.annotation, defaults[each]) for each in entry.named]
        yield list(_typed(blank, named, len(entry.parameters)))


def _shown_calls(blank: Case, entry: Entry, tree: ast.Module) -> Iterator[Case]:
    """Calls with literal arguments, in doctests and outside the program's functions."""
    import doctest

    roots: list[ast.AST] = [n for n in tree.body if not isinstance(n, ast.FunctionDef | ast.ClassDef)]
    for owner in (tree, entry.node):
        with contextlib.suppress(SyntaxError, ValueError):
            shown = doctest.DocTestParser().get_examples(ast.get_docstring(owner) or "")
            roots += [syntax.parse(each.source) for each in shown]
    for node in (node for root in roots for node in ast.walk(root)):
        if isinstance(node, ast.Call) and last_word(node.func) == entry.node.name:
            with contextlib.suppress(ValueError, TypeError):
                keywords = {each.arg: ast.literal_eval(each.value) for each in node.keywords if each.arg}
                yield blank.asking(blank.target, ([*map(ast.literal_eval, node.args)], keywords))


def _typed(blank: Case, parameters: Sequence[Any], positional: int) -> Iterator[Guess]:
    choices = [_choices(*parameter) for parameter in parameters]
    names = [name for name, _, _ in parameters]
    # A parameter with a default that cannot be imitated is left out, with the positional ones after it.
    gap = next((at for at, each in enumerate(choices[:positional]) if not each), positional)
    kept = [at for at, each in enumerate(choices) if each and not gap < at < positional]
    for combination in _likeliest([choices[at] for at in kept]):
        rng, inputs = Random(0), []
        columns = [rng.shuffled((values * ROWS)[: max(ROWS, len(values))]) for _, values in combination]
        for row in zip(*columns, strict=False) if columns else [()]:
            named = {names[at]: value for at, value in zip(kept, row, strict=True) if at >= positional}
            payload = named if blank.form == "bind" else (list(row[:gap]), named)
            inputs.append(blank.asking(blank.target, payload))
        assumed = [f"{names[at]} is {kind}" for at, (kind, _) in zip(kept, combination, strict=True) if kind]
        yield Guess(inputs, ", ".join(assumed))


def _choices(name: str, hint: ast.expr | None, default: ast.expr | None) -> list[tuple[str, list[Any]]]:
    """The types to try, each with its name if it is a guess, and with some values."""
    if hinted := examples(hint):
        return [("", hinted)]
    if default is not None:
        try:
            value = ast.literal_eval(default)
        except (ValueError, TypeError):
            return []
        return [] if value is None else [("", [value, *examples(ast.Name(type(value).__name__))])]
    custom = [kind for kind, pattern in CUSTOMS.items() if re.fullmatch(pattern, name.lower())]
    return [(kind, examples(syntax.parse_expression(kind))) for kind in dict.fromkeys((*custom, *TYPES))]


def _likeliest(choices: Sequence[Sequence[Any]]) -> list[list[Any]]:
    """The first combinations, by the sum of their members' ranks."""
    best: list[tuple[int, ...]] = [()]
    for each in choices:
        longer = [(*ranks, rank) for ranks in sorted(best) for rank in range(len(each))]
        best = sorted(longer, key=sum)[:GUESSES_AT_MOST]
    return [[each[rank] for each, rank in zip(choices, ranks, strict=True)] for ranks in best]


def from_text(blank: Case, entry: Entry | None, text: str) -> Case:
    """A grammar's text as an input: whole where one string is taken, and otherwise as Python literals.

    Raises ValueError if it should be literals and is not.
    """
    if blank.form == "stdin":
        return blank.asking("", text)
    count = max(entry.required, 1) if entry else len(blank.payload)
    hinted = examples(entry.parameters[0].annotation) if entry and entry.parameters else []
    given = blank.payload[0] if entry else [each for each in blank.payload.values() if each is not None]
    if count == 1 and (not (given or hinted) or type((given or hinted)[0]) is str):
        row = [text]
    else:
        row = python_literal(f"[{text}\n]")
    if not (entry.takes(len(row)) if entry else len(row) == count):
        raise ValueError
    return blank.asking(blank.target, (row, {}) if entry else dict(zip(blank.payload, row, strict=True)))
