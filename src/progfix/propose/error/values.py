"""A value of the wrong kind or form. The templates of errors.toml say what mends which complaint."""

import ast
import itertools
import pkgutil
import re
from collections.abc import Iterator
from typing import NamedTuple

from progfix.propose.origins import operands, origins
from progfix.propose.symptom import Symptom
from progfix_mutators.code import names, trees
from progfix_mutators.code.editing import Editor
from progfix_mutators.evidence import Offer
from progfix_mutators.templates import habits, library
from progfix_mutators.templates.engine import editable
from progfix_mutators.templates.template import Template

MOST_FILLINGS = 4  # of one template at one node
NOT_OF_KIND = ("NameError", "ImportError", "LookupError", "ArithmeticError", "RecursionError", "Warning")


class Target(NamedTuple):
    ed: Editor
    node: ast.AST
    kinds: tuple[str, ...] = ()  # of its value, where those are known


def by_template(symptom: Symptom) -> Iterator[Offer]:
    fault = symptom.fault
    asked = symptom.says(r"attribute '(\w+)'") if symptom.is_a("AttributeError") else None
    for template in library.written("errors"):
        found = re.search(template.error, f"{fault.kinds[0]}: {fault.message}")
        if template.gives and asked:
            is_wanted = hasattr(pkgutil.resolve_name(template.gives), asked[1])
        else:
            is_wanted = bool(found) and not (template.gives and symptom.is_a(*NOT_OF_KIND))
        for target in _targets(symptom, template.on) if is_wanted else ():
            yield from _applied(symptom, template, target, found.groupdict("") if found else {})


def _applied(symptom: Symptom, template: Template, target: Target, given: dict[str, str]) -> Iterator[Offer]:
    ed, node, kinds = target
    role = habits.role(ed.parents[node], node)
    is_assigned = any(isinstance(getattr(each, "ctx", None), ast.Store) for each in ed.ancestors(node))
    is_in_role = role in (template.roles or [role]) and not (is_assigned and role == "receiver")
    if not is_in_role or node not in editable(ed, ed.by_line.get(ed.line(node), node)):
        return
    engine, drafts = symptom.proposer.engine(ed), []
    for draft in engine.apply(template, node, {}, given):
        for name, wanted in template.kinds.items():
            value = symptom.at.value(draft.bound[name]) if symptom.locations else None
            seen = kinds if draft.bound[name] is node else value.kinds if value else ()
            if not set(seen or symptom.words) & set(wanted):
                break
        else:
            drafts.append(draft)
    for offer in itertools.islice(engine.offers(drafts), MOST_FILLINGS):
        twins = _same_use(ed, node) if [ed.span(node)] == [each[1:3] for each in offer.splices] else []
        yield offer._replace(elsewhere=[ed.replace(each, offer.splices[0].text) for each in twins])


def _same_use(ed: Editor, node: ast.AST) -> list[ast.AST]:
    """Where the function asks a parameter, which it never sets, for the same attribute again."""
    use, function = ed.parents[node], ed.function_of(node)
    if not (function and isinstance(node, ast.Name) and isinstance(use, ast.Attribute)):
        return []
    others = [each for each in names.spelt(ed, node.id, function) if each is not node]
    if any(isinstance(getattr(each, "ctx", None), ast.Store) for each in others):
        return []
    return [each for each in others if trees.shape(ed.parents[each]) == trees.shape(use)]


def _targets(symptom: Symptom, on: str) -> Iterator[Target]:
    if on == "class":  # the header, the fields and the last method
        for ed, cls in symptom.named_classes:
            last = [*trees.methods(cls).values()][-1:]
            yield from (Target(ed, each) for each in (*cls.decorator_list, *last))
    elif on == "field":
        stores = (each for word in sorted(symptom.words) for each in symptom.project.definitions(word))
        yield from (Target(ed, ed.parents[node]) for ed, node in stores if isinstance(node, ast.Name))
    elif symptom.locations:
        yield from (each for each in _at_failure(symptom, on) if each.ed.file)


def _at_failure(symptom: Symptom, on: str) -> Iterator[Target]:
    at = symptom.at
    trails = [(each, origins(symptom, at, each.node)) for each in operands(symptom)] if on else []
    if on == "operand":  # and what made it, if the user has just written that
        for each, trail in trails:
            new = (x for x in trail if not x.depth or x.node in symptom.change.fresh)
            yield from (Target(ed, node, each.kinds) for ed, node, _ in new)
    elif on == "origin":  # passing a value along does not make it, so the end of the trail goes first
        for each, trail in trails:
            made = sorted(trail, key=lambda origin: isinstance(origin.node, ast.Name) or not origin.depth)
            yield from (Target(ed, node, each.kinds) for ed, node, _ in made if _may_be(node, each.kinds))
    elif on == "key":
        keys = (each.slice for each in at.suspects(ast.Subscript))
        yield from (Target(at.ed, each) for each in keys if not isinstance(each, ast.Constant))
    elif on == "handler":  # those that the exception got past
        for at in reversed(symptom.locations):
            for outer in at.ed.ancestors(at.statement):
                if isinstance(outer, ast.Try) and at.statement in trees.walk(outer.body):
                    yield from (Target(at.ed, each.type) for each in outer.handlers if each.type)
    elif on == "ending":  # of the functions that may have given None
        nones = [(each, trail) for each, trail in trails if each.kinds[:1] in ((), ("NoneType",))]
        nodes = [each.node for each, _ in nones] + [each.node for _, trail in nones for each in trail]
        for name in dict.fromkeys(map(trees.callee, nodes)):
            yield from (Target(ed, function.body[-1]) for ed, function in symptom.project.functions(name))
    elif on == "nearby":  # in the functions of the traceback, and in those that made the operands
        homes: list[tuple[Editor, ast.AST]]
        homes = [(each.ed, each.function or each.statement) for each in reversed(symptom.locations)]
        homes += [(ed, ed.function_of(node) or node) for _, trail in trails for ed, node, _ in trail]
        for ed, home in dict.fromkeys(homes):
            yield from (Target(ed, node) for node in trees.walk([home]) if isinstance(node, ast.Call))
    else:
        yield from (Target(at.ed, each) for each in at.parts(ast.expr, ast.stmt))


def _may_be(node: ast.expr, kinds: tuple[str, ...]) -> bool:
    return not isinstance(node, ast.Constant) or not kinds or type(node.value).__name__ in kinds
