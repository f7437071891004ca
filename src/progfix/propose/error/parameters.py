"""Give a function a parameter that its body or its caller wants."""

import ast
from collections.abc import Iterator, Sequence

from progfix.propose.symptom import Symptom
from progfix_mutators.code import calls, names, trees
from progfix_mutators.code.editing import Editor, Splice
from progfix_mutators.evidence import Offer
from progfix_mutators.ranker import WORD
from progfix_mutators.templates.abstraction import is_value

MOST_FORMS = 5
FLAGS = (("bool", "False"), ("bool", "True"))
Form = tuple[str, str]  # an annotation and a default; either may be empty


def declared(
    symptom: Symptom, ed: Editor, function: trees.Function, name: str, index: int | None = None
) -> Iterator[Offer]:
    """`index` is the position at which callers pass it, if they do."""
    taken = calls.signature(function)
    annotated = function.returns or any(each.annotation for each, _ in trees.parameters(function))
    forms = list(dict.fromkeys(_forms(symptom, ed, function, name)))
    kind = next((form[0] for form in forms if form[0] and form not in FLAGS), "")
    optional = [(annotation or kind, default) for annotation, default in forms if default]
    before = taken.positional if index is None else taken.positional[:index]
    may_be_required = index is not None and all(each in taken.required for each in before)
    must_be_required = index is not None and any(each in taken.required for each in taken.positional[index:])
    chosen = [(kind, "")] if may_be_required else []
    chosen += [] if must_be_required else optional[:MOST_FORMS]
    is_read = bool(names.reads(ed, name, function))
    features = {
        "is described": float(name in (ast.get_docstring(function) or "").replace(":", " ").split()),
        "has a namesake": float(bool(symptom.project.nodes(name, ast.arg, ast.keyword))),
        "is an inner function": float(bool(ed.function_of(function))),
    }
    for use in [[]] if is_read else [*_uses(symptom, ed, function, name), []]:
        for annotation, default in chosen:
            annotation = _or_none(ed, annotation) if default == "None" else annotation
            code = f"{name}: {annotation}" if annotation and annotated else name
            code += f"{' = ' if ':' in code else '='}{default}" if default else ""
            why = f"let `{function.name}` take `{name}`"
            yield Offer("declare a parameter", why, [ed.add(function, code, index), *use], (), features)


def _or_none(ed: Editor, annotation: str) -> str:
    if not annotation or {"None", "Optional", "Any"} & set(WORD.findall(annotation)):
        return annotation
    usual = ed.named.get("Optional", [])[-1:]
    return next((f"{trees.spelling(each)}[{annotation}]" for each in usual), f"{annotation} | None")


def replaced(symptom: Symptom, uses: Sequence[ast.AST]) -> Iterator[tuple[ast.AST, str]]:
    """The old expressions, with their code, in whose place the change put these uses of a name."""
    for _, old, revision in symptom.change.files:
        for each in revision.differences:
            if each.new in uses and each.old and is_value(each.old) and names.is_placed(old, each.old):
                yield each.old, old.source(each.old)


def _forms(symptom: Symptom, ed: Editor, function: trees.Function, name: str) -> Iterator[Form]:
    """The likeliest first: as its namesakes are, then as its use suggests."""
    namesakes = symptom.project.nodes(name, ast.arg)
    namesakes.sort(key=lambda each: (each[1] not in symptom.change.fresh, each[0] is not ed))
    for home, node in namesakes:
        if isinstance(holder := home.parents[home.parents[node]], trees.Function):
            parts = node.annotation, dict(trees.parameters(holder))[node]
            if all(names.fits(ed, function, each) for each in parts if each):
                annotation, default = (home.source(each) if each else "" for each in parts)
                yield annotation, default
    for home, variable in symptom.project.nodes(name, ast.Name):
        held = home.parents[variable]
        if isinstance(held, ast.AnnAssign) and names.fits(ed, function, held.annotation):
            yield home.source(held.annotation), ""
    uses = names.reads(ed, name, function)
    for old, code in replaced(symptom, uses):  # as the default, that keeps the old behaviour
        if names.fits(ed, function, old):
            is_typed = isinstance(old, ast.Constant) and old.value is not None
            yield type(vars(old)["value"]).__name__ if is_typed else "", code
    is_flag = uses and all(names.is_tested(ed, each) for each in uses[:1])
    yield from [*FLAGS, ("", "None")] if is_flag else [("", "None"), *FLAGS]


def _uses(symptom: Symptom, ed: Editor, function: trees.Function, name: str) -> Iterator[list[Splice]]:
    """A parameter that the body does not read yet is passed on to what takes one of its name, or stored."""
    for call in (each for each in trees.own_nodes(function) if isinstance(each, ast.Call)):
        taken = calls.signature_at(symptom.project, ed, call)
        if fixed := next((each.value for each in call.keywords if each.arg == name), None):
            yield [ed.replace(fixed, name)]
        elif taken and name in taken.unfilled(call):
            is_next = not call.keywords and taken.positional[len(call.args) :][:1] == (name,)
            yield [ed.add(call, name if is_next else f"{name}={name}")]
    stores = [each for each in function.body if any(map(trees.is_own, trees.targets(each)))]
    if function.name == "__init__" and stores:
        prefix = "_" * trees.name_of(trees.targets(stores[-1])[0]).startswith("_")
        yield [ed.insert_after(stores[-1], f"self.{prefix}{name} = {name}")]
