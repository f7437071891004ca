"""The places that are sure to fail like the one that did, and one template applied to them all.

Each list starts with the place that failed.
"""

import ast
import sys
from collections.abc import Iterable, Iterator, Sequence

from progfix.propose.symptom import Symptom
from progfix_mutators.code import trees
from progfix_mutators.code.editing import Editor, Splice
from progfix_mutators.code.imports import imports
from progfix_mutators.templates.template import Template

METHOD_CALL = "$value.$attribute1(*$rest)"

Places = list[Sequence[Splice]]


def written(symptom: Symptom, places: Iterable[tuple[Editor, ast.AST]], before: str, after: str) -> Places:
    """The splices for each place. The engine adds the brackets and imports that `after` needs there."""
    found: Places = []
    for ed, node in places:
        engine = symptom.proposer.engine(ed)
        template = Template(before, after, "", "", imports=packages(symptom, ed))
        found.append(next((each.splices for each in engine.offers(engine.apply(template, node, {}, {}))), ()))
    return found


def packages(symptom: Symptom, ed: Editor) -> set[str]:
    """The libraries that the file imports or the fault speaks of."""
    fault = symptom.fault
    named = [module for module, _ in (*fault.advised, *fault.makers)]
    named += [fault.package.name] if fault.package else []
    return _libraries(ed) | {each.partition(".")[0] for each in named}


def same_attributes(
    symptom: Symptom, home: Editor, node: ast.Attribute
) -> Iterator[tuple[Editor, ast.Attribute]]:
    project, owner, kinds = symptom.project, symptom.fault.owner, symptom.proposer.ranker.evidence.kinds
    is_extinct = symptom.fault.extinct and not project.definitions(node.attr)
    yield home, node
    for ed, other in project.nodes(node.attr, ast.Attribute):
        kind = kinds.get(ed.file, {}).get((ed.line(other), trees.spelling(other.value)))
        if (dotted := project.dotted(home, node)) or project.dotted(ed, other):
            is_sure = project.dotted(ed, other) == dotted
        elif trees.is_own(node) and trees.is_own(other):
            is_sure = ed.enclosing(other, ast.ClassDef) is home.enclosing(node, ast.ClassDef)
        elif owner:
            is_sure = kind == owner.kind if kind else is_extinct
        else:
            is_sure = trees.shape(other) == trees.shape(node)
        if is_sure and other is not node and isinstance(other.ctx, ast.Load):
            yield ed, other


def same_calls(
    symptom: Symptom, call: ast.Call, siblings: Iterable[str] = ()
) -> Iterator[tuple[Editor, ast.Call]]:
    """Those of its function, or of these siblings."""
    project, home, own = symptom.project, symptom.at.ed, trees.callee(call)
    is_unique = len(project.nodes(own, ast.stmt)) == 1
    yield home, call
    for name in dict.fromkeys([own, *siblings]):
        for ed, other in project.calls(name):
            if dotted := project.dotted(home, call.func):
                is_sure = project.dotted(ed, other.func) == f"{dotted.rpartition('.')[0]}.{name}"
            else:
                is_akin = ed is home or bool(_libraries(ed) & _libraries(home))
                is_sure = is_akin and _receiver(other) == _receiver(call)
            if other is not call and (is_sure or (is_unique and name == own)):
                yield ed, other


def same_words(symptom: Symptom, home: Editor, node: ast.AST) -> Iterator[tuple[Editor, ast.AST]]:
    """A string, a keyword or a class's setting, wherever it plays the same part."""
    yield home, node
    for ed in symptom.project.editors(word(node)):
        others = (each for each in ed.parents if each is not node and word(each) == word(node))
        yield from ((ed, each) for each in others if _part(ed, each) == _part(home, node))


def word(node: ast.AST) -> str:
    return str(node.value) if isinstance(node, ast.Constant) else trees.name_of(node)


def _part(ed: Editor, node: ast.AST) -> object:
    match parent := ed.parents[node]:
        case ast.keyword():
            return trees.label(node), _part(ed, parent)
        case ast.Call(_, given):
            return trees.label(node), trees.last_name(parent), given.index(node) if node in given else None
    if isinstance(node, ast.Constant):
        return ed, trees.shape(parent)
    cls = ed.enclosing(node, ast.ClassDef)
    return (trees.label(node), cls.name, type(getattr(node, "ctx", None))) if cls else node


def _receiver(call: ast.Call) -> str:
    return trees.spelling(getattr(call.func, "value", call.func))


def _libraries(ed: Editor) -> set[str]:
    return {each.module.partition(".")[0] for each in imports(ed)} - sys.stdlib_module_names - {""}
