"""Start a script at the right time: guard one that a test imports, or call one that nothing does."""

import ast
from collections.abc import Iterator

from progfix.core.source import Context, Entry, Stream
from progfix.core.variant import Candidate
from progfix.program import script
from progfix.worker.layout import split_lines
from progfix_mutators import Edit
from progfix_mutators.code.editing import Editor, editor
from progfix_mutators.code.scopes import module_scope

COST = 0.5  # the traceback leaves no doubt, and every other way past the script harms it
START_COST = 2.0  # a function that nothing calls may also be left over from an earlier attempt
GUARD, WHY = 'if __name__ == "__main__":', "run the script only when the file is run, not when it is imported"


def guards(context: Context) -> Stream:
    stream, texts = Stream(), context.observation.variant.texts
    places = {place for outcome in context.observation.failing for place in outcome.stack}
    for file in sorted({file for file, _ in places} & texts.keys()):
        text = texts[file]
        blocking = [node for node in script.script_part(text) if script.is_interactive(node, text)]
        if any((file, line) in places for node in blocking for line in script.lines_of(node)):
            stream.put(Entry(COST, Candidate(file, guarded(text))), COST)
    calls = context.suite.calls
    if calls and any(case.form == "stdin" for case in calls.cases[:1]):
        for edit in _starts(editor(calls.file.name, texts[calls.file.name])):
            stream.put(Entry(START_COST, Candidate(calls.file.name, edit)), START_COST)
    return stream


def _starts(own: Editor) -> Iterator[Edit]:
    """A call, at the end, of each function that needs no argument and that nothing mentions."""
    for node in own.tree.body:
        if isinstance(node, ast.FunctionDef) and len(node.args.args) == len(node.args.defaults):
            if node.name not in module_scope(own.text).read_within:
                _, start, end, text, _ = own.insert_after(own.tree.body[-1], f"\n\n{node.name}()")
                yield Edit(start, end, text, node.lineno, START_COST, "nothing called it", "insertions")


def guarded(text: str) -> Edit:
    """One edit that puts each run of the script's statements under a guard."""
    lines, part, own = split_lines(text), script.script_part(text), script.script_lines(text)
    quoted = {  # indenting these would change a text
        line
        for statement in part
        for node in ast.walk(statement)
        if isinstance(node, ast.Constant | ast.JoinedStr)
        for line in range(node.lineno + 1, (node.end_lineno or 0) + 1)
    }
    indent = "\t" if any(line.startswith("\t") for line in lines) else "    "
    newline = editor("", text).newline
    first, last = min(own), max(own)
    new, inside = "", False
    for number, line in enumerate(lines[first - 1 : last], first):
        new += (GUARD + newline) * (number in own and not inside)
        inside = number in own or (inside and line.lstrip()[:1] in ("", "#"))
        new += indent * (inside and number not in quoted and bool(line.strip())) + line
    start, end = (sum(map(len, lines[:count])) for count in (first - 1, last))
    return Edit(start, end, new, first, COST, WHY, "guards")
