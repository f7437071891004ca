"""A Markdown page for one student, which tells as much as the teacher chose and no more."""

import re
from collections import Counter
from collections.abc import Iterator

from progfix.batch.rows import Row
from progfix.report import markdown
from progfix.report.page import SUSPECTS, changes_of, suspects
from progfix.report.text import counted, printable
from progfix.worker.layout import split_lines

FEEDBACK_LEVELS = ("where", "why", "fix")
BORROWED_WORDS = 2  # enough to mend a slip; more of another's program is that person's work
MOST_LINES = 300
# By how the result begins, for a program in which no one mistake could be named.
HINTS = {
    "IndexError": "Your program asks for a position that the list does not have. Positions start at 0, "
    "and the last is one less than the length.",
    "KeyError": "Your program looks up a key that the dictionary does not hold at that moment.",
    "NameError": "Your program uses a name that has no value. Check its spelling, and where it is first set.",
    "UnboundLocalError": "A variable is read before this run has given it a value. Did a loop or an `if` "
    "skip the line that sets it?",
    "TypeError": "A value is of another kind than the step needs, such as text in place of a number.",
    "AttributeError": "Your program asks a value for something that its kind does not have.",
    "ZeroDivisionError": "Your program divides by zero. Ask what it should do when that value is 0.",
    "RecursionError": "Your function calls itself for ever. Does each call come nearer to a case that stops?",
    "no result": "Your program did not finish. Does each turn of the loop come nearer to its end?",
    "None": "Your function ends without a `return` for this input, or returns something that has no value.",
}
BY_HAND = "Work this test out on paper. Then find the first line whose values differ from yours."
WITHHELD = "The mend that was found draws on someone else's work, so it is not shown."


def page(row: Row, level: str) -> str:
    """Notes, evidence and the words of edits stay out, since they may quote a reference or a classmate."""
    return printable("\n\n".join([f"# Feedback on {_code(row['program'])}", *_body(row, level)])) + "\n"


def is_page(content: bytes, row: Row) -> bool:
    """Whether a file is this row's page, at any level, with nothing of the teacher's added."""
    pages = [page(row, level) for level in FEEDBACK_LEVELS]
    if row.get("patch"):  # whether or not the change was shown
        pages.append(page(row | {"patch": row["patch"] | {"changes": []}}, "fix"))
    lines = {line for each in pages for line in each.splitlines()} | {WITHHELD}
    return lines.issuperset(content.decode(errors="replace").splitlines())


def _body(row: Row, level: str) -> Iterator[str]:
    if row["status"] == "error":
        yield from ("Your work could not be run:", _block(row["error"]))
        return
    yield from map(_block, [row["misnamed"]] if row.get("misnamed") else [])
    if row["status"] == "already_passing":
        yield f"Your program passes: {counted(row['cases'], 'test')} ran, and none fails."
        return
    mistakes = row.get("mistakes") or []
    if failure := row.get("first_failure"):
        yield f"Your program fails {row['failing']:,} of {counted(row['cases'], 'test')}. Here is one:"
        labels = {"case": "test", "input": "input", "expected": "expected", "actual": "yours"}
        facts = [f"{label + ':':<10}{failure[key]}" for key, label in labels.items() if failure[key]]
        yield _block("\n".join(facts))
    else:
        yield "Your program does not get through the tests."
    yield from _own_code(row)
    places = [(row["program"], each["line"]) for each in mistakes]
    places = places or [(each["file"], each["line"]) for each in changes_of(row)]
    if not places and (places := [(each["file"], each["line"]) for each in suspects(row)[:SUSPECTS]]):
        yield "No small change was found that mends it, so these lines are only likely places to start."
    for file, line in dict.fromkeys(places):
        lines = split_lines(row["sources"].get(file, ""))
        yield f"## Look at {_place(row, file, line)}"
        yield from (_block(text.strip(), "python") for text in lines[line - 1 : line])
        if level != "where":
            here = [each for each in mistakes if each["line"] == line]
            yield from (f"**{each['kind']}.** {_plain(each['does'])} {each['needed']}" for each in here)
    if level != "where" and not mistakes and failure:
        yield "## A hint"
        yield next((hint for start, hint in HINTS.items() if failure["actual"].startswith(start)), BY_HAND)
    if level == "fix" and row.get("patch"):
        yield from _fix(row)


def _own_code(row: Row) -> Iterator[str]:
    """With the values of the one test that the page shows, so that no other test is given away."""
    file = row["program"]
    lines = split_lines(row.get("sources", {}).get(file, ""))
    if not lines:
        return
    values = {each["line"]: each for each in row.get("values", []) if each["file"] == file}
    listing = []
    for number, text in enumerate(lines[:MOST_LINES], 1):
        cell, line = _in_cell(row, number)
        listing.append(f"{f'{cell}.{line}' if cell else line:>5}  {text.rstrip()}".rstrip())
        if found := values.get(number):
            turn = f", the last of {found['times']:,} times" if found["times"] > 1 else ""
            listing.append(f"{'':7}{text[: len(text) - len(text.lstrip())]}^ {found['values']}{turn}")
    yield "## Your code"
    if values:
        yield "Under each line, after `^`, are the values that it left when that test ran it."
    yield _block("\n".join(listing))


def _fix(row: Row) -> Iterator[str]:
    patch = row["patch"]
    lines = patch.get("code_diff", patch["diff"]).split("\n")[2:]
    borrowed = any(each["family"] == "borrowing" for each in patch["changes"])
    old, new = (
        Counter(word for line in lines if line.startswith(sign) for word in re.findall(r"\w+|\S", line[1:]))
        for sign in "-+"
    )
    if borrowed and (new - old).total() > BORROWED_WORDS:
        yield WITHHELD
    else:
        yield from ("## A change that passes the tests", _block("\n".join(lines).rstrip(), "diff"))


def _in_cell(row: Row, line: int) -> tuple[int, int]:
    """The cell of a notebook, or 0, and the line within it."""
    cells = reversed(row.get("cells", []))
    return next(((cell, line - first + 1) for cell, first in cells if first <= line), (0, line))


def _place(row: Row, file: str, line: int) -> str:
    cell, within = _in_cell(row, line)
    if cell:
        return f"cell {cell}, line {within}"
    return f"line {line}" if file == row["program"] else f"line {line} of {_code(file)}"


def _plain(text: str) -> str:
    """Outside its code spans, a sentence may quote Python's message, and so a student's text."""
    parts = text.split("`")
    return "`".join(
        part if at % 2 and at + 1 < len(parts) else re.sub(r"[<\[\]*_&\\]", r"\\\g<0>", part)
        for at, part in enumerate(parts)
    )


def _code(text: str) -> str:
    fence, words = markdown.fence(text, 1), " ".join(text.split())
    return f"{fence} {words} {fence}" if "`" in text else f"`{words}`"


def _block(text: str, language: str = "text") -> str:
    return markdown.fenced(f"{text}\n", language)
