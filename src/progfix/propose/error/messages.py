"""A message or a warning that names the replacement: put the new name where the program has the old."""

from __future__ import annotations

import ast
import builtins
import sys
from collections.abc import Iterator
from typing import Any

from progfix.propose.error.advice import ADVISES, Phrase, phrases
from progfix.propose.error.modules import import_renamed
from progfix.propose.error.twins import same_calls
from progfix.propose.origins import origins
from progfix.propose.symptom import DIAGNOSED, Symptom
from progfix_mutators.code import spelling
from progfix_mutators.code.editing import Editor, Splice
from progfix_mutators.code.imports import imports, refer, resolved, swapped_import
from progfix_mutators.code.precedence import argument
from progfix_mutators.code.spelling import likeness
from progfix_mutators.code.trees import last_name, name_of
from progfix_mutators.code.writing import literal, quoted, renamed
from progfix_mutators.evidence import GUESS, Features, Offer, in_each_place

Found = tuple[Editor, ast.AST]
PHRASES_READ = 14
OLD_NAMES_KEPT = 6
ARGUMENTS_WRAPPED = 2  # the later ones are options, and not what a call works on
# Python's own suggestions come from spelling alone, and the live objects say more.
OWN_WORDS = ("NameError", "UnboundLocalError", "RecursionError")


def advice(symptom: Symptom) -> Iterator[Offer]:
    if symptom.is_a(*OWN_WORDS) or symptom.says("^cannot import name") or symptom.fault.how == DIAGNOSED:
        return
    said, advises = (
        phrases(symptom.fault.message)[:PHRASES_READ],
        bool(ADVISES.search(symptom.fault.message)),
    )
    for ed, old in _spoken_of(symptom, said)[:OLD_NAMES_KEPT]:
        text = _text(old)
        for phrase in (each for each in said if each.text != text or each.cued):
            alike = likeness(text, phrase.text.rpartition(".")[2])
            is_clear = (advises and phrase.cued) or (alike > spelling.ALIKE and (advises or phrase.quoted))
            features = {"likeness": alike, "guess": float(not is_clear), "is advised": float(phrase.cued)}
            why = f"use {quoted(phrase.text)} for {quoted(old if isinstance(old, ast.expr) else text)}"
            for splices, elsewhere in _replacements(symptom, ed, old, phrase) if advises or is_clear else ():
                yield Offer(
                    "follow advice",
                    f"{why}, as the {symptom.fault.kinds[0]} says",
                    splices,
                    elsewhere,
                    features,
                )
    if symptom.locations and symptom.at.ed.file:
        yield from _added(symptom, said if advises else [])


def _text(node: ast.AST) -> str:
    return str(node.value) if isinstance(node, ast.Constant) else name_of(node)


def _spoken_of(symptom: Symptom, said: list[Phrase]) -> list[Found]:
    """The nodes that the message is about: at the failing place, or else wherever failing cases ran."""
    texts = {each.text for each in said}
    names = {part for each in said for part in each.text.partition("(")[0].partition("=")[0].split(".")[-1:]}
    names |= {each.text.partition("=")[0] for each in said}

    def is_named(ed: Editor, node: ast.AST) -> bool:
        if isinstance(node, ast.Constant):
            return isinstance(node.value, str) and bool(
                {node.value, node.value.lstrip("0123456789")} & texts - {""}
            )
        variable = (
            isinstance(node, ast.Name)
            and isinstance(node.ctx, ast.Load)
            and not symptom.project.dotted(ed, node)
        )
        return name_of(node) in names and not variable and not isinstance(node, ast.arg)

    near: list[Found] = []
    for location in [each for each in symptom.locations if each.ed.file][-1:]:
        whole = isinstance(location.statement, ast.ClassDef)
        nodes = list(
            ast.walk(location.statement if whole else location.focus)
            if whole or location.focus is not location.statement
            else location.parts(ast.AST)
        )
        near += [(location.ed, node) for node in nodes]
        values = (node for node in nodes if isinstance(node, ast.Name | ast.Attribute) and not whole)
        made = [each for node in values for each in origins(symptom, location, node)]
        near += [(ed, node) for ed, node, depth in made if depth and isinstance(node, ast.Constant)]
    found = [pair for pair in dict.fromkeys(near) if is_named(*pair)]
    if not found and symptom.says("(?i)deprecat|remov|renam|no longer"):
        for file, lines in symptom.proposer.lines_run.items():
            if ed := symptom.project.editor(file):
                found += [(ed, node) for node in ed.parents if is_named(ed, node) and ed.line(node) in lines]
        found = found or [(ed, node.func) for ed, node in near[:1] if isinstance(node, ast.Call)]
    return found


def _replacements(
    symptom: Symptom, ed: Editor, old: ast.AST, phrase: Phrase
) -> Iterator[tuple[list[Splice], list[Splice]]]:
    """The splices for this place, and those for the others that have the same old name in the same role."""
    project, node, name = symptom.project, phrase.node, _text(old)
    new = (node.arg or "") if isinstance(node, ast.keyword) else last_name(node) if node else ""
    same: list[tuple[Editor, Any]]
    if isinstance(old, ast.Constant):
        if phrase.quoted or isinstance(node, ast.Name):
            count = name[: len(name) - len(name.lstrip("0123456789"))] * (not phrase.text[0].isdigit())
            same = [(ed, old), *_same_argument(symptom, ed, old)]
            splices = [at.replace(each, literal(at, count + phrase.text, each)) for at, each in same]
            yield splices[:1], splices[1:]
    elif isinstance(old, ast.alias):
        yield from _import_replaced(symptom, ed, old, phrase, new)
    elif isinstance(old, ast.keyword) and new and new != name:
        callee = last_name(ed.parents[old])
        same = [
            (ed, old),
            *(
                (at, each)
                for at, each in project.nodes(name, ast.keyword)
                if last_name(at.parents[each]) == callee
            ),
        ]
        splices = [renamed(at, each, new) for at, each in same]
        yield splices[:1], splices[1:]
    elif isinstance(old, ast.Attribute) and isinstance(node, ast.expr) and new:
        dotted = project.dotted(ed, old)
        same = [(ed, old)] + [
            (at, each)
            for at, each in project.nodes(name, ast.Attribute)
            if each is not old
            and (project.dotted(at, each) == dotted if dotted else ast.dump(each) == ast.dump(old))
        ]
        for forms in zip(*(_attribute_forms(symptom, at, each, node) for at, each in same), strict=False):
            yield forms[0], [splice for form in forms[1:] for splice in form]
    elif isinstance(old, ast.Name) and isinstance(old.ctx, ast.Load):
        for alias in (each for at, each in project.nodes(name, ast.alias) if at is ed):
            yield from (
                _import_replaced(symptom, ed, alias, phrase, new) if isinstance(node, ast.expr) else ()
            )
    elif new and new != name:  # a setting in a class body, or a method that a framework looks for
        same = [
            (at, each) for at, each in project.nodes(name, type(old)) if _holder(at, each) == _holder(ed, old)
        ]
        yield [renamed(ed, old, new)], [renamed(at, each, new) for at, each in same]


def _holder(ed: Editor, node: ast.AST) -> object:
    cls = ed.enclosing(node, ast.ClassDef)
    return (cls.name, type(getattr(node, "ctx", None))) if cls else node


def _same_argument(symptom: Symptom, ed: Editor, old: ast.Constant) -> Iterator[tuple[Editor, ast.Constant]]:
    def role(at: Editor, node: ast.AST) -> object:
        parent = at.parents[node]
        if isinstance(parent, ast.keyword):
            return last_name(at.parents[parent]), parent.arg
        return (
            (last_name(parent), parent.args.index(node))
            if isinstance(parent, ast.Call) and node in parent.args
            else node
        )

    for at in symptom.project.editors(str(old.value)):
        for each in at.parents:
            if isinstance(each, ast.Constant) and each.value == old.value and role(at, each) == role(ed, old):
                yield at, each


def _import_replaced(
    symptom: Symptom, ed: Editor, old: ast.alias, phrase: Phrase, new: str
) -> Iterator[tuple[list[Splice], list[Splice]]]:
    for held in (each for each in imports(ed) if each.name == old.name):
        same = [at for at in symptom.project.editors(old.name) if held in imports(at)]
        module = phrase.text.partition("(")[0].replace("-", "_").removesuffix(f".{old.name}")
        moved = new == old.name or "moved" in symptom.words
        if (
            moved
            and module not in (held.module, old.name)
            and all(part.isidentifier() for part in module.split("."))
        ):
            yield (
                [
                    splice
                    for at in same
                    for splice in swapped_import(
                        at, held, held._replace(module=module), symptom.project.texts
                    )
                ],
                [],
            )
        if new and new != old.name:
            yield [splice for at in same for splice in import_renamed(at, held, new)], []


def _attribute_forms(
    symptom: Symptom, ed: Editor, old: ast.Attribute, new: ast.expr
) -> Iterator[list[Splice]]:
    call, name = ed.parents[old], last_name(new)
    if isinstance(new, ast.Name) and hasattr(builtins, name) and symptom.project.dotted(ed, old):
        yield [ed.replace(old, name)]
    if name != old.attr and isinstance(new, ast.Call) and isinstance(call, ast.Call):
        # The message's call may have arguments beyond the program's, such as a zone.
        extra = [_spelt(symptom, ed, each) for each in new.args[len(call.args) :]]
        if extra and all(code for code, _ in extra):
            more = ed.add(call, ", ".join(code for code, _ in extra))
            yield [renamed(ed, old, name), more, *(splice for _, needed in extra for splice in needed)]
    if name != old.attr:
        yield [renamed(ed, old, name)]
    code, needed = _spelt(symptom, ed, new.func if isinstance(new, ast.Call) else new)
    if code and symptom.project.dotted(ed, old):
        yield [ed.replace(old, code), *needed]


def _spelt(symptom: Symptom, ed: Editor, node: ast.expr) -> tuple[str, list[Splice]]:
    """A message's expression as the file must write it; nothing if it is only a placeholder."""
    text, files = ast.unparse(node), symptom.project.texts
    head = text.partition(".")[0]
    if isinstance(node, ast.Constant):
        return text * (node.value is not ...), []
    for module, name in (*symptom.fault.advised, *symptom.fault.makers):
        if name == text:
            return refer(ed, module, name, files)
    if not isinstance(node, ast.Attribute) or not all(part.isidentifier() for part in text.split(".")):
        return "", []
    if head in sys.stdlib_module_names or any(each.module.partition(".")[0] == head for each in imports(ed)):
        return resolved(ed, text, files)
    return text * any(each.local == head for each in imports(ed)), []


def _added(symptom: Symptom, said: list[Phrase]) -> Iterator[Offer]:
    """The message asks for a keyword that the call lacks, or for a wrapper around one of its arguments."""
    location, raised = symptom.at, symptom.fault.kinds[0]
    ed, calls = location.ed, location.suspects(ast.Call)
    marks = [
        each for each in getattr(location.statement, "decorator_list", ()) if last_name(each) in symptom.words
    ]
    for phrase in said:
        features, node = {"is advised": 1.0} if phrase.cued else GUESS, phrase.node
        if isinstance(node, ast.keyword) and isinstance(node.value, ast.Constant):
            code = f"{node.arg}={literal(ed, node.value.value)}"
            for call in dict.fromkeys([*calls, *marks]):
                if not isinstance(call, ast.Call):
                    splice = ed.replace(call, f"{ed.source(call)}({code})")
                elif held := [each for each in call.keywords if each.arg == node.arg]:
                    splice = ed.replace(held[0], code)
                else:
                    splice = ed.add(call, code)
                yield Offer("follow advice", f"pass `{code}`, as the {raised} says", [splice], (), features)
        elif isinstance(node, ast.Call) or (isinstance(node, ast.Name) and phrase.cued):
            function = node.func if isinstance(node, ast.Call) else node
            for call in calls:
                yield from (
                    _wrapped(symptom, call, function, features)
                    if last_name(function) != last_name(call)
                    else ()
                )
    for _, name in symptom.fault.makers:
        for call in calls:
            yield from _wrapped(symptom, call, ast.Name(name), {})


def _wrapped(symptom: Symptom, call: ast.Call, function: ast.expr, features: Features) -> Iterator[Offer]:
    """A literal is wrapped in the other calls of the function too."""
    for index, given in enumerate(call.args[:ARGUMENTS_WRAPPED]):
        places = []
        for ed, each in same_calls(symptom, call):
            texts = [
                x for x in (given, *each.args[index:][:1]) if isinstance(x, ast.Constant | ast.JoinedStr)
            ]
            code, needed = _spelt(symptom, ed, function)
            if code and (each is call or len(texts) == 2):
                places.append(
                    [ed.replace(each.args[index], f"{code}({argument(ed, each.args[index])})"), *needed]
                )
        if places:
            why = f"wrap it in `{ast.unparse(function)}`, as the {symptom.fault.kinds[0]} says"
            yield in_each_place("follow advice", why, places, features)
