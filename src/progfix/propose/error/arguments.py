"""A call that does not fit its callee's signature: mend the arguments, or the def.

errors.toml drops an argument too many, or passes it by name.
"""

import ast
import builtins
import itertools
from collections.abc import Iterator, Sequence

from progfix.propose.error.renames import renames, stand_ins
from progfix.propose.error.twins import same_calls, written
from progfix.propose.origins import literal_kind
from progfix.propose.symptom import Symptom, signature_of
from progfix_mutators.code import calls, names, trees
from progfix_mutators.code.calls import Call, Signature
from progfix_mutators.code.editing import Editor, Splice
from progfix_mutators.code.project import Mention
from progfix_mutators.code.writing import quoted, renamed
from progfix_mutators.evidence import GUESS, Offer, in_each_place
from progfix_mutators.ranker import WORD
from progfix_mutators.templates.abstraction import is_value
from progfix_mutators.templates.wants import values_for

# Python's own wording, for a function whose signature is unknown or takes any keyword.
UNEXPECTED = r"(?:unexpected keyword argument|keyword arguments:) '(\w+)'|'(\w+)' is an invalid keyword"
MOST_TRIED, MOST_VALUES = 6, 12  # parameters for a keyword; values for a parameter
MOST_FORMS = 5
FLAGS = (("bool", "False"), ("bool", "True"))
Form = tuple[str, str]  # an annotation and a default; either may be empty


def misfitting_call(symptom: Symptom) -> Iterator[Offer]:
    at = symptom.at
    if not symptom.is_a("TypeError") or not symptom.says(r"(?i)argument|parameter"):
        return
    found = at.suspects(ast.Call) or at.parts(ast.Call)
    for node in sorted(found, key=lambda each: trees.callee(each) not in symptom.words)[:1]:
        own = _own_callees(symptom, node)
        taken, unexpected = _signature(symptom, node, own), symptom.says(UNEXPECTED)
        unknown = [x for x in node.keywords if unexpected and x.arg in unexpected.groups()]
        if unexpected and not unknown:  # a library calls it back, or the keyword comes out of `**`
            for ed, function in _refusing(symptom):
                yield from declared(symptom, ed, function, unexpected[1])
        for keyword in unknown or (taken.unknown(node) if taken else []):
            yield from _unknown(symptom, node, taken, keyword, own)
        if taken and (missing := taken.missing(node)) and not (unknown or taken.unknown(node)):
            yield from _missing(symptom, node, taken, missing)
            yield from (offer for each in own for offer in _made_optional(each, missing))
        if taken and (taken.surplus(node) or taken.twice(node)):
            yield from (offer for each in own for offer in _one_more(symptom, each))


def _refusing(symptom: Symptom) -> list[tuple[Editor, trees.Function]]:
    """The project's def that the message names."""
    found = symptom.project.defined(symptom.fault.callee.defined[:1] if symptom.fault.callee else ())
    return [(ed, node) for ed, node in found if isinstance(node, trees.Function)]


def _own_callees(symptom: Symptom, node: ast.Call) -> list[Call]:
    """The project's defs that may have refused it."""
    found = calls.callees(symptom.project, symptom.at.ed, node)
    for ed, function in _refusing(symptom):
        is_method = isinstance(ed.parents[function], ast.ClassDef)
        is_bound = is_method and "staticmethod" not in trees.decorators(function)
        same = [each for each in found if each.callee.node is function]
        found = same or [Call(symptom.at.ed, node, Mention(ed, function), is_bound)]
    return [x for x in found if isinstance(x.callee.node, trees.Function) and not x.signature.fits(node)]


def _signature(symptom: Symptom, node: ast.Call, own: list[Call]) -> Signature | None:
    """As the caller sees it."""
    seen, refusing = signature_of(symptom.at.value(node.func)), signature_of(symptom.fault.callee)
    if own and (seen is None or seen.fits(node)):
        return own[0].signature
    if refusing and (seen is None or seen.more_keywords):
        return refusing.bound() if set(refusing.positional[:1]) & trees.RECEIVERS else refusing
    return seen or calls.signature_at(symptom.project, symptom.at.ed, node)


def _unknown(
    symptom: Symptom, node: ast.Call, taken: Signature | None, keyword: ast.keyword, own: list[Call]
) -> Iterator[Offer]:
    old, callee, owner = keyword.arg or "", trees.callee(node), symptom.fault.owner
    members = {each.name: signature_of(each) for each in owner.members} if owner else {}
    refusing = [name for name, x in members.items() if x and old not in x.keywords and not x.more_keywords]
    same = [
        (ed, x) for ed, call in same_calls(symptom, node, refusing) for x in call.keywords if x.arg == old
    ]
    free = [name for name in taken.unfilled(node) if name in taken.keywords] if taken else []
    alike = dict(stand_ins(symptom, old, free))
    for name in dict.fromkeys([*alike, *free[:MOST_TRIED]]):
        features = {**alike.get(name, GUESS), "is required": float(bool(taken and name in taken.required))}
        why = f"pass `{name}`, since `{callee}` has no parameter `{old}`"
        yield in_each_place("rename a keyword", why, [[renamed(*each, name)] for each in same], features)
        for call in own if name in alike else ():
            found = renames(symptom, *call.callee, Mention(symptom.at.ed, keyword), (name, alike[name]))
            yield from (each for each in found if each.rule == "rename the definition")
    # An option that has become a method of its own: `fillna(method="ffill")` is `ffill()`.
    if isinstance(method := getattr(keyword.value, "value", None), str) and method in members:
        before, after = f"$value.$attribute1(*$rest, {old}={method!r})", f"$value.{method}(*$rest)"
        places = written(symptom, same_calls(symptom, node), before, after)
        why = f"call the method that `{old}` names"
        yield in_each_place("call a function", why, places, {"likeness": 1.0})
    for ed, function in (each.callee for each in own):
        assert isinstance(function, trees.Function)
        yield from declared(symptom, ed, function, old)
    dropped = [[*filter(None, [ed.take_out(each)])] for ed, each in same]
    features = {"the change wrote it": float(keyword in symptom.change.fresh)}
    yield in_each_place("drop a keyword", f"drop `{old}`, which `{callee}` does not take", dropped, features)


def _missing(symptom: Symptom, node: ast.Call, taken: Signature, missing: list[str]) -> Iterator[Offer]:
    ed, callee = symptom.at.ed, trees.callee(node)
    if not ed.file:
        return
    # Arguments that bear their parameters' names show which one was left out, wherever that is.
    named = list(map(trees.last_name, node.args))
    if named and set(named) <= set(taken.positional):
        leading = taken.positional[: len(named) + len(missing)]
        missing = [each for each in leading if each not in named] or missing
    values = [values_for(symptom.proposer.engine(ed), node, name) for name in missing]
    for chosen in itertools.islice(zip(*values, strict=False), MOST_VALUES if len(missing) == 1 else 1):
        codes = {name: each.code for name, each in zip(missing, chosen, strict=True)}
        why = f"pass {quoted(', '.join(codes.values()))}, since `{callee}` needs `{', '.join(missing)}`"
        splices = calls.passing(ed, node, taken, codes)
        yield Offer("pass what is missing", why, splices, (), chosen[0].features)


def _made_optional(call: Call, missing: list[str]) -> Iterator[Offer]:
    ed, function = call.callee
    listed = [each for each in trees.items(function) if isinstance(each, ast.arg) and each.arg in missing]
    for default in ("None", "False", "0"):
        splices = [ed.replace(x, f"{ed.source(x)}{' = ' if x.annotation else '='}{default}") for x in listed]
        why = f"let `{', '.join(missing)}` default to `{default}`, since a caller leaves it out"
        yield Offer("give a default", why, splices, (), GUESS)


def _one_more(symptom: Symptom, call: Call) -> Iterator[Offer]:
    """The def takes the argument that is too many."""
    (ed, function), given = call.callee, call.node.args
    assert isinstance(function, trees.Function)
    own = calls.signature(function).positional
    if call.is_bound and not set(own[:1]) & trees.RECEIVERS:
        name = "cls" if "classmethod" in trees.decorators(function) else "self"
        why = f"give `{function.name}` its `{name}`, which Python passes to every method"
        yield Offer("add self", why, [ed.add(function, name, 0)], (), {"likeness": 1.0})
    unbound = sorted(names.inside(ed, function).unbound - trees.RECEIVERS - {*dir(builtins)})
    fresh, strangers = symptom.change.fresh, [x for x in reversed(given) if trees.last_word(x) not in own]
    strangers.sort(key=lambda each: (trees.last_word(each) not in unbound, each not in fresh))
    for argument in strangers[:2]:
        index = min(given.index(argument) + call.is_bound, len(own))
        for name in filter(str.isidentifier, unbound[:2] or [trees.last_word(argument)]):
            yield from declared(symptom, ed, function, name, index)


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
        "is passed": float(symptom.is_a("TypeError")),  # or else the body reads it, and finds no such name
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
    for test in (each for each in map(ed.parents.get, uses) if isinstance(each, ast.Compare)):
        sentinel = test.comparators[0]
        if isinstance(test.ops[0], ast.Is | ast.IsNot) and names.fits(ed, function, sentinel):
            yield "", ed.source(sentinel)
    for old, code in replaced(symptom, uses):  # as the default, that keeps the old behaviour
        if names.fits(ed, function, old):
            yield literal_kind(old), code
    passed = (*symptom.proposer.tests, *(node for _, node in symptom.project.nodes(name, ast.keyword)))
    for value in (each.value for each in passed if isinstance(each, ast.keyword) and each.arg == name):
        if isinstance(value, ast.Constant) and isinstance(value.value, bool):
            yield "bool", str(not value.value)  # nobody passes the default
        elif kind := literal_kind(value):
            yield kind, "None"
    is_flag = any(names.is_tested(ed, x) for x in (*uses[:1], *filter(trees.is_own, names.spelt(ed, name))))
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
