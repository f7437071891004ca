"""An attribute or a method that is not there: use another, find where it went, or see that it is set."""

import ast
import builtins
import functools
import itertools
import re
from collections.abc import Iterator

from progfix.propose.diff.companions import copied
from progfix.propose.error.modules import exports
from progfix.propose.error.renames import left_over, renames, stand_ins
from progfix.propose.error.twins import METHOD_CALL, same_attributes, written
from progfix.propose.symptom import Symptom, signature_of
from progfix.worker.errors.records import CLASS, INSTANCE, MODULE, Member, Value
from progfix_mutators.code import calls, names, references, spelling, syntax, trees
from progfix_mutators.code.editing import Editor
from progfix_mutators.code.imports import Import, add_import, refer, swapped_import, unused_imports
from progfix_mutators.code.project import Mention
from progfix_mutators.code.writing import at_start, renamed
from progfix_mutators.evidence import GUESS, Offer, in_each_place
from progfix_mutators.templates.wants import assignments

Use = tuple[Editor, ast.Attribute]

MEMBERS_OFFERED = 8  # of those whose names are unlike the missing one
MISSPELT, RENAMED = 0.8, 0.4  # how like a wanted method another must be: a special one, and one that is named
SPECIAL = "__init__ __len__ __iter__ __next__ __getitem__ __setitem__ __call__ __enter__ __lt__".split()


def missing_attribute(symptom: Symptom) -> Iterator[Offer]:
    at, owner = symptom.at, symptom.fault.owner
    if not symptom.is_a("AttributeError"):
        return
    if owner and owner.role == MODULE and (module := symptom.project.module(owner.name, at.ed)):
        yield from exports(symptom, module, symptom.fault.missing)
    node = next((each for each in at.parts(ast.Attribute) if each.attr == symptom.fault.missing), None)
    if node is None or symptom.words & {"None", "NoneType"}:
        return
    homes, same = _homes(symptom, node), list(same_attributes(symptom, at.ed, node))
    members = {name: (ed, home) for ed, home in reversed(homes) for name in references.members(ed, home)}
    for found in stand_ins(symptom, node.attr, members):
        yield from renames(symptom, *members[found[0]], Mention(at.ed, node), found)
    if at.ed.file:
        yield from left_over(symptom, node, [each for ed, each in same if ed is at.ed])
    if owner and at.ed.file:
        title = owner.name if owner.role == MODULE else owner.name.rpartition(".")[2]
        for read in (_moved, _other_owner, _other_member, _as_function):
            for offer in read(symptom, owner, same):
                yield offer._replace(why=f"{offer.why}, since `{title}` has no `{node.attr}`")
    starts = [(ed, x, trees.methods(x).get("__init__")) for ed, x in homes if isinstance(x, ast.ClassDef)]
    for index, (ed, cls, init) in enumerate(starts):
        yield from _misspelt(ed, cls, "__init__", MISSPELT)
        if init and init.args.args:
            base = next((each for _, _, each in starts[index + 1 :] if each), None)
            yield from (inherited := list(_base_initialised(ed, cls, init, base, node.attr)))
            is_for_base = any(each.features != GUESS for each in inherited)
            yield from (x.having(GUESS) if is_for_base else x for x in _set_in(symptom, ed, init, node.attr))


def _homes(symptom: Symptom, node: ast.Attribute) -> list[tuple[Editor, ast.AST]]:
    """The project's module, or its classes, in which the attribute was sought."""
    project, owner, ed = symptom.project, symptom.fault.owner, symptom.at.ed
    dotted = owner.name if owner and owner.role == MODULE else project.dotted(ed, node.value)
    if module := dotted and project.module(dotted, ed):
        return [(module, module.tree)]
    if owner:
        return [each for each in project.defined(owner.defined) if isinstance(each[1], ast.ClassDef)]
    own = ed.enclosing(node, ast.ClassDef) if trees.is_own(node) else None
    named = [(ed, own)] if own else symptom.named_classes[:1]
    return [each for pair in named for each in project.lineage(*pair)]


def _moved(symptom: Symptom, owner: Value, same: list[Use]) -> Iterator[Offer]:
    """To a module that the package does not load, to another module, or among the built-ins."""
    old, files, homes = same[0][1].attr, symptom.project.texts, list(symptom.fault.homes)
    by_file = {ed: [node for other, node in same if other is ed] for ed, _ in same}
    for module in symptom.fault.modules:
        places = [add_import(ed, Import(module), files) for ed in by_file]
        yield in_each_place("import", f"import `{module}`", places, {})
    if owner.role == CLASS and not owner.defined:  # as in `datetime.timedelta`, of the class `datetime`
        homes.append(owner.name.rpartition(".")[0])
    if owner.role == MODULE and hasattr(builtins, old):
        homes.append("builtins")
    for home in (each for each in homes if each != owner.name):
        places = []
        for ed, nodes in by_file.items():
            spelt, needed = refer(ed, home, old, files)
            if spelt == old and needed and (unused := unused_imports(ed, nodes)):
                needed = swapped_import(ed, unused[0], Import(home, old), files)
            places.append([*(ed.replace(node, spelt) for node in nodes), *needed])
        is_far = home.partition(".")[0] not in (owner.name.partition(".")[0], "builtins")
        yield in_each_place("import", f"take `{old}` from `{home}`", places, {"guess": is_far})


def _other_owner(symptom: Symptom, owner: Value, same: list[Use]) -> Iterator[Offer]:
    """The name is right, and is that of a key, or of an attribute of something that the object holds."""
    ed, node = same[0]
    holders = [each for each in owner.members if each.holds and "module" not in each.kinds]
    holders.sort(key=lambda each: not set(each.kinds[:1]).isdisjoint(dir(builtins)))
    for name in [x.name for x in holders if trees.is_own(node) or x.name[0] != "_"][:MEMBERS_OFFERED]:
        places = [[renamed(*use, f"{name}.{node.attr}")] for use in same]
        yield in_each_place("ask a member", f"ask `{name}` for it", places, {})
    if node.attr in (owner.keys or ()) and not names.call_of(ed, node):
        lookups = written(symptom, same, "$value.$attribute1", f"$value[{node.attr!r}]")
        yield in_each_place("look up a key", "look up the key", lookups, {})


def _other_member(symptom: Symptom, owner: Value, same: list[Use]) -> Iterator[Offer]:
    """By spelling, and then by what else speaks for a member: its documentation, the change or the test."""
    old, call = same[0][1].attr, names.call_of(*same[0])
    public = [each for each in owner.members if each.name[0] != "_" and _suits(each, call)]
    spoken = set().union(*symptom.proposer.ranker.evidence.words.values())
    public.sort(key=lambda x: (not x.mentions, x.name not in spoken, -spelling.likeness(old, x.name)))
    members = {each.name: each for each in owner.members}
    near = spelling.nearest(old, members)
    near.sort(key=lambda name: not _suits(members[name], call))
    for name in dict.fromkeys([*near, *(each.name for each in public[:MEMBERS_OFFERED])]):
        is_guess = name not in near and name not in spoken and not members[name].mentions
        features = {"likeness": spelling.likeness(old, name), "guess": float(is_guess)}
        yield in_each_place("rename the uses", f"use `{name}`", [[renamed(*x, name)] for x in same], features)


def _suits(member: Member, call: ast.Call | None) -> bool:
    taken = signature_of(member)
    return not member.called if call is None else member.called and (not taken or taken.fits(call))


def _as_function(symptom: Symptom, owner: Value, same: list[Use]) -> Iterator[Offer]:
    """What is no method of the object may be a function that takes it: its library's, or one in scope."""
    old, package = same[0][1].attr, symptom.fault.package
    if owner.role != INSTANCE or not names.call_of(*same[0]):
        return
    found = [x for x in package.members if x.called and x.name[0].islower()] if package else []
    functions = [f"{package and package.name}.{x.name}" for x in found if x.name == old or x.mentions]
    callables = symptom.at.callables
    functions += [old] if old in callables else spelling.nearest(old, callables, most=2)
    for function in functions:
        before, after, name = METHOD_CALL, f"{function}($value, *$rest)", function.rpartition(".")[2]
        if name not in (old, function):  # as `concat` gathers several of a kind, where `append` took one
            before, after = "$value.$attribute1($other, *$rest)", f"{function}([$value, $other], *$rest)"
        places = written(symptom, [(ed, ed.parents[node]) for ed, node in same], before, after)
        features = {"likeness": spelling.likeness(old, name) if name != function else 0.0}
        yield in_each_place("call a function", f"use the function `{name}`", places, features)


def _base_initialised(
    ed: Editor, cls: ast.ClassDef, init: trees.Function, base: trees.Function | None, name: str
) -> Iterator[Offer]:
    if not cls.bases or names.spelt(ed, "__init__", init)[1:]:
        return
    taken, own = calls.signature(base or cls, is_bound=True), calls.signature(init, is_bound=True)
    shared = [each for each in taken.names if each in own.names]
    given = [x if taken.required[at:][:1] == (x,) else f"{x}={x}" for at, x in enumerate(shared)]
    starred = ("*", init.args.vararg), ("**", init.args.kwarg)
    given += [f"{stars}{each.arg}" for stars, each in starred if each]
    is_set_there = name in map(trees.name_of, ast.walk(base)) if base else not name.startswith("__")
    why = f"run the base class's `__init__` first, since `{name}` is not set"
    splice = at_start(ed, init, f"super().__init__({', '.join(given)})")
    yield Offer("initialise the base", why, [splice], (), {} if is_set_there else GUESS)


def _set_in(symptom: Symptom, ed: Editor, init: trees.Function, name: str) -> Iterator[Offer]:
    target = f"{init.args.args[0].arg}.{name}"
    why = "set it in `__init__`, since nothing sets it in time"
    local = names.uses(ed, name.lstrip("_"), names.inside(ed, init))
    if any(isinstance(each.ctx, ast.Store) for each in local):
        yield Offer("keep a variable", why, [ed.replace(each, target) for each in local])
    failed = {each.statement for each in symptom.locations}
    early = itertools.takewhile(lambda each: each not in failed, init.body)
    stores = [
        each
        for each in early
        if any(map(trees.is_own, trees.targets(each))) or names.spelt(ed, "super", each)
    ]
    order = [each.strip("_") for each in calls.signature(init).names]
    earlier = order[: order.index(name.strip("_"))] if name.strip("_") in order else order
    # Parameters are stored in their order.
    kin = [x for x in stores if {trees.name_of(y).strip("_") for y in trees.targets(x)} & set(earlier)]
    last = (kin if earlier != order and kin else stores or trees.body(init)[:1])[-1]
    setting = functools.partial(assignments, symptom.proposer.engine(ed), last, is_above=not stores)
    # The change may read others that nothing sets. Each gets its likeliest value.
    read = (trees.name_of(x) for x in ast.walk(ed.parents[init]) if trees.is_own(x))
    others = [x for x in dict.fromkeys(read) if x != name and x in symptom.change.words["new"]]
    unset = (f"self.{each}" for each in others if not symptom.project.definitions(each))
    rest = [each.splices[0] for other in unset for each in itertools.islice(setting(other), 1)]
    codes = itertools.islice(dict.fromkeys(_by_name(symptom, ed, init, name)), MEMBERS_OFFERED)
    put = ed.insert_after if stores else ed.insert_before
    for offer in (*(Offer("set like a sibling", why, [put(last, x)]) for x in codes), *setting(target)):
        yield offer._replace(why=why, elsewhere=rest).having({"sets an attribute": 1.0})


def _by_name(symptom: Symptom, ed: Editor, init: trees.Function, name: str) -> Iterator[str]:
    """It may be its namesake among the parameters, or be looked up by name as another attribute is."""
    if name.lstrip("_") in calls.signature(init).names:
        yield f"self.{name} = {name.lstrip('_')}"
    for store in (each for each in reversed(init.body) if isinstance(each, ast.Assign)):
        old = trees.name_of(store.targets[0])
        namesakes = names.spelt(ed, old.strip("_"), store.value)
        if trees.is_own(store.targets[0]) and namesakes and not any(map(trees.is_own, namesakes)):
            code = copied(symptom.project, ed, store, old, name, {})
            if names.fits(ed, store, syntax.parse(code)):
                yield code


def _misspelt(ed: Editor, cls: ast.ClassDef, wanted: str, least: float) -> Iterator[Offer]:
    methods = trees.methods(cls)
    for name in spelling.nearest(wanted, methods.keys() - SPECIAL, least) if wanted not in methods else ():
        why = f"call the method `{wanted}`, since nothing looks for `{name}`"
        features = {"likeness": spelling.likeness(wanted, name)}
        yield Offer("rename the definition", why, [renamed(ed, methods[name], wanted)], (), features)


def misspelt_method(symptom: Symptom) -> Iterator[Offer]:
    """The message names one of the project's classes, which cannot do what was asked of it."""
    abstract = symptom.says(r"abstract methods? (.+)")
    for ed, cls in symptom.named_classes if symptom.is_a("TypeError") else ():
        for method in SPECIAL:
            yield from _misspelt(ed, cls, method, MISSPELT)
        for name in re.findall(r"\w+", abstract[1]) if abstract else ():
            yield from _misspelt(ed, cls, name, RENAMED)
