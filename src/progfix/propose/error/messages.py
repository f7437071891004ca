"""A message or a warning that names the replacement: put the new name where the program has the old."""

import ast
import builtins
import itertools
import re
import sys
from collections.abc import Iterator
from typing import NamedTuple

from progfix.propose.error import twins
from progfix.propose.error.modules import import_moved, import_renamed
from progfix.propose.error.twins import METHOD_CALL, Places, word, written
from progfix.propose.origins import origins
from progfix.propose.symptom import DIAGNOSED, Symptom
from progfix_mutators.code import names, spelling, syntax, trees
from progfix_mutators.code.editing import Editor
from progfix_mutators.code.imports import imported_names, imports
from progfix_mutators.code.writing import literal, quoted, renamed
from progfix_mutators.evidence import Offer, in_each_place

RULE = "follow advice"
PHRASES_READ = 14
OLD_NAMES_KEPT = 6
ARGUMENTS_WRAPPED = 2  # the later ones are options, and not what a call works on
# Python's own suggestions come from spelling alone, and the live objects say more.
OWN_WORDS = ("NameError", "UnboundLocalError", "RecursionError")
DIGITS, LITERALS = "0123456789", {ast.Constant, ast.JoinedStr}

NAME = r"[^\W\d]\w*"
DOTTED = re.compile(rf"{NAME}(?:\.{NAME})*")
PHRASE = re.compile(
    rf"""(?P<code>@?\.?{NAME}(?:\.{NAME})*(?:\((?:[^()\n]|\([^()\n]*\))*\)|=(?:'[^'\n]*'|"[^"\n]*"|[\w.]+))?)
    | (?<!\w)(?P<quote>['"`])(?P<text>[^\s'"`()]{{1,40}})(?P=quote)(?!\w)""",
    re.VERBOSE,
)
# How English introduces what to write instead.
CUE = re.compile(
    r"\b(?:use|using|try|call|pass|set|specify|prefer|mean|say|as|to|by|with|favou?r of|one of|in an?)\b"
    r"(?: (?:the|an?|new|built-?in|method|function|keyword|argument|parameter))*[\s:(\[`]*$",
    re.IGNORECASE,
)
CUE_CHARACTERS = 60  # before a phrase, which hold the longest cue
ADVISES = re.compile(
    r"deprecat|remov|renam|\bmoved\b|replac|instead|no longer|did you mean|should be|must be|\buse\b|one of"
    r"|\bpass\b|\bset\b|specify|\btry\b",
    re.IGNORECASE,
)
ENGLISH = re.compile(r"[A-Za-z][a-z]+|[aAI]|[A-Z]{4,}")
NOISE = re.compile(r"https?://\S+|\w+(?:Error|Exception)\(")  # links, and the head of a quoted exception


class Phrase(NamedTuple):
    text: str
    node: ast.expr | ast.keyword | None  # None if it is no Python, such as the name of a distribution
    cued: bool  # it comes after such words as "use" or "renamed to"
    quoted: bool


def _phrases(message: str) -> Iterator[Phrase]:
    """The code that it speaks of. A plain English word counts only between a cue and "instead"."""
    message = NOISE.sub(" ", message)
    for match in PHRASE.finditer(message):
        text = (match["code"] or match["text"]).lstrip("@.")
        before, after = message[: match.start()], message[match.end() :]
        cued = bool(CUE.search(before[-CUE_CHARACTERS:]))
        is_marked = match["quote"] or before.endswith("`") or (cued and after.startswith((" instead", "?")))
        if is_marked or not ENGLISH.fullmatch(text):
            yield Phrase(text, _parsed(text), cued, bool(match["quote"]))


def _parsed(text: str) -> ast.expr | ast.keyword | None:
    try:
        call = syntax.parse_expression(f"f({text})")
    except (SyntaxError, ValueError):
        is_call = text.endswith(")") and "(...)" not in text
        return _parsed(text.partition("(")[0] + "(...)") if is_call else None
    parts: list[ast.expr | ast.keyword] = [*call.args, *call.keywords] if isinstance(call, ast.Call) else []
    return parts[0] if len(parts) == 1 and not isinstance(parts[0], ast.BinOp) else None


def advice(symptom: Symptom) -> Iterator[Offer]:
    if symptom.is_a(*OWN_WORDS) or symptom.says("^cannot import name") or symptom.fault.how == DIAGNOSED:
        return
    said = list(itertools.islice(_phrases(symptom.fault.message), PHRASES_READ))
    advises, reason = bool(ADVISES.search(symptom.fault.message)), f"as the {symptom.fault.kinds[0]} says"
    for ed, old in _spoken_of(symptom, said)[:OLD_NAMES_KEPT]:
        for phrase in (each for each in said if each.text != word(old) or each.cued):
            alike = spelling.likeness(word(old), phrase.text.rpartition(".")[2])
            is_clear = (advises and phrase.cued) or (alike > spelling.ALIKE and (advises or phrase.quoted))
            features = {"likeness": alike, "guess": float(not is_clear), "is advised": float(phrase.cued)}
            why = f"use {quoted(phrase.text)} for {quoted(old if isinstance(old, ast.expr) else word(old))}"
            for places in _replacements(symptom, ed, old, phrase) if advises or is_clear else ():
                yield in_each_place(RULE, f"{why}, {reason}", places, features)
    if symptom.locations and symptom.at.ed.file:
        made = [Phrase(name, ast.Name(name), True, False) for _, name in symptom.fault.makers]
        for phrase in [*said, *made] if advises else made:
            features = {"is advised": float(phrase.cued), "guess": float(not phrase.cued)}
            for why, places in _additions(symptom, phrase):
                yield in_each_place(RULE, f"{why}, {reason}", places, features)


def _spoken_of(symptom: Symptom, said: list[Phrase]) -> list[tuple[Editor, ast.AST]]:
    """The nodes that the message is about: at the failing place, or else wherever failing cases ran."""
    texts = {each.text for each in said}
    spelt = {re.split("[(=]", each)[0].rpartition(".")[2] for each in texts}

    def is_named(ed: Editor, node: ast.AST) -> bool:
        if isinstance(node, ast.Constant):
            return isinstance(node.value, str) and bool({node.value, node.value.lstrip(DIGITS)} & texts)
        if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load):
            return node.id in spelt and node.id in imported_names(ed)
        return trees.name_of(node) in spelt and not isinstance(node, ast.arg)

    near: list[tuple[Editor, ast.AST]] = []
    for at in [each for each in symptom.locations if each.ed.file][-1:]:
        if isinstance(at.statement, ast.ClassDef):
            near += [(at.ed, node) for node in ast.walk(at.statement)]
        else:
            nodes = trees.parts(at.focus)
            values = (node for node in nodes if isinstance(node, ast.Name | ast.Attribute))
            made = [each for node in values for each in origins(symptom, at, node)]
            near += [(at.ed, node) for node in nodes]
            near += [(ed, node) for ed, node, _ in made if isinstance(node, ast.Constant)]
    found = [pair for pair in dict.fromkeys(near) if is_named(*pair)]
    if not found and symptom.says("(?i)deprecat|remov|renam|no longer"):
        for ed in symptom.proposer.running:
            lines = symptom.proposer.lines_run.get(ed.file, ())
            found += [(ed, node) for node in ed.parents if is_named(ed, node) and ed.line(node) in lines]
        found = found or [(ed, node.func) for ed, node in near[:1] if isinstance(node, ast.Call)]
    return found


def _replacements(symptom: Symptom, ed: Editor, old: ast.AST, phrase: Phrase) -> Iterator[Places]:
    node, name = phrase.node, word(old)
    new = trees.name_of(node) if isinstance(node, ast.keyword) else trees.last_name(node) if node else ""
    match old:
        case ast.Constant():  # it keeps a count at its start, as in "2M"
            if phrase.quoted or isinstance(node, ast.Name):
                count = "" if phrase.text[0].isdigit() else name.removesuffix(name.lstrip(DIGITS))
                same = twins.same_words(symptom, ed, old)
                yield [[at.replace(each, literal(at, count + phrase.text, each))] for at, each in same]
        case ast.alias() | ast.Name(ctx=ast.Load()):
            module = phrase.text.partition("(")[0].replace("-", "_").removesuffix(f".{name}")
            is_moved = new == name or "moved" in symptom.words
            for held in (each for each in imports(ed) if each.name == name):
                files = [at for at in symptom.project.editors(name) if held in imports(at)]
                if is_moved and DOTTED.fullmatch(module) and module not in (held.module, name):
                    moved = held._replace(module=module)
                    yield [[x for at in files for x in import_moved(symptom, at, held, moved)]]
                if new and new != name:
                    yield [[x for at in files for x in import_renamed(at, held, new)]]
        case ast.Attribute():
            yield from _attribute_forms(symptom, ed, old, node) if new and isinstance(node, ast.expr) else ()
        case _ if new and new != name:  # a keyword, a class's setting, or a method that a framework looks for
            yield [[renamed(*each, new)] for each in twins.same_words(symptom, ed, old)]


def _attribute_forms(symptom: Symptom, ed: Editor, old: ast.Attribute, new: ast.expr) -> Iterator[Places]:
    same, name = list(twins.same_attributes(symptom, ed, old)), trees.last_name(new)
    if name != old.attr:
        if isinstance(new, ast.Call) and (call := names.call_of(ed, old)):
            # The message's call may have arguments beyond the program's, such as a zone.
            extra = [_code(symptom, ed, each) for each in new.args[len(call.args) :]]
            if extra and all(extra):
                calls = [(at, at.parents[each]) for at, each in same]
                yield written(symptom, calls, METHOD_CALL, f"$value.{name}(*$rest, {', '.join(extra)})")
        yield [[renamed(*each, name)] for each in same]
    if symptom.project.dotted(ed, old) and (code := _code(symptom, ed, getattr(new, "func", new))):
        yield written(symptom, same, "$value", code)


def _code(symptom: Symptom, ed: Editor, node: ast.expr) -> str:
    """A message's expression as a template writes it; nothing if it is only a placeholder."""
    text = ast.unparse(node)
    if hasattr(builtins, text) or (isinstance(node, ast.Constant) and node.value is not ...):
        return text
    for module, name in (*symptom.fault.advised, *symptom.fault.makers):
        if name == text:
            return f"{module}.{name}"
    modules = {*sys.stdlib_module_names, *twins.packages(symptom, ed), *imported_names(ed)}
    return text if "." in text and trees.is_chain(node) and text.partition(".")[0] in modules else ""


def _additions(symptom: Symptom, phrase: Phrase) -> Iterator[tuple[str, Places]]:
    """The message asks for a keyword that the call lacks, or for a wrapper around one of its arguments."""
    ed, calls, node = symptom.at.ed, symptom.at.suspects(ast.Call), phrase.node
    if isinstance(node, ast.keyword) and isinstance(node.value, ast.Constant):
        code = f"{node.arg}={literal(ed, node.value.value)}"
        marks = getattr(symptom.at.statement, "decorator_list", ())
        for call in dict.fromkeys([*calls, *(x for x in marks if trees.last_name(x) in symptom.words)]):
            if not isinstance(call, ast.Call):
                splice = ed.replace(call, f"{ed.source(call)}({code})")
            elif held := [each for each in call.keywords if each.arg == node.arg]:
                splice = ed.replace(held[0], code)
            else:
                splice = ed.add(call, code)
            yield f"pass `{code}`", [[splice]]
    elif isinstance(node, ast.Call) or (isinstance(node, ast.Name) and phrase.cued):
        code, name = _code(symptom, ed, getattr(node, "func", node)), trees.last_name(node)
        for call in (each for each in calls if code and trees.last_name(each) != name):
            for index, given in enumerate(call.args[:ARGUMENTS_WRAPPED]):
                same = [(at, x.args[index]) for at, x in twins.same_calls(symptom, call) if x.args[index:]]
                # A literal is wrapped in the other calls of the function too.
                same = [(at, x) for at, x in same if x is given or {type(x), type(given)} <= LITERALS]
                yield f"wrap it in `{name}`", written(symptom, same, "$value", f"{code}($value)")
