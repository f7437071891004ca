"""What a class leaves unset, lacks or misspells."""

import ast
import itertools
import re
from collections.abc import Iterator

from progfix.propose.symptom import Symptom
from progfix_mutators.code import calls, names, references, spelling, trees
from progfix_mutators.code.editing import Editor
from progfix_mutators.code.writing import at_start, indentation_step, renamed
from progfix_mutators.evidence import GUESS, Offer
from progfix_mutators.templates.wants import assignments

MOST_COPIES = 8
MISSPELT, RENAMED = 0.8, 0.4  # how like a wanted method another must be: a special one, and one that is named
SPECIAL = "__init__ __len__ __iter__ __next__ __getitem__ __setitem__ __call__ __enter__ __lt__".split()

Class = tuple[Editor, ast.ClassDef]


def never_set(symptom: Symptom, lineage: list[Class], name: str) -> Iterator[Offer]:
    """An object of one of the project's classes lacks an attribute."""
    starts = [(ed, cls, trees.methods(cls).get("__init__")) for ed, cls in lineage]
    for index, (ed, cls, init) in enumerate(starts):
        yield from _misspelt(ed, cls, "__init__", MISSPELT)
        if init and init.args.args:
            base = next((each for _, _, each in starts[index + 1 :] if each), None)
            yield from _base_initialised(ed, cls, init, base, name)
            yield from _set_in(symptom, ed, init, name)
    for ed, cls in lineage[:1]:
        yield from _added_method(symptom, ed, cls, name)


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
    why = f"set `{name}` in `__init__`, since nothing sets it in time"
    local = names.uses(ed, name.lstrip("_"), names.inside(ed, init))
    if any(isinstance(each.ctx, ast.Store) for each in local):
        yield Offer("keep a variable", why, [ed.replace(each, target) for each in local])
    failed = {each.statement for each in symptom.locations}
    early = itertools.takewhile(lambda each: each not in failed, init.body)
    stores = [each for each in early if any(map(trees.is_own, trees.targets(each)))]
    order = [each.strip("_") for each in calls.signature(init).names]
    earlier = order[: order.index(name.strip("_"))] if name.strip("_") in order else order
    # Parameters are stored in their order.
    kin = [x for x in stores if {trees.name_of(y).strip("_") for y in trees.targets(x)} & set(earlier)]
    last = (kin if earlier != order and kin else stores or trees.body(init)[:1])[-1]
    found = assignments(symptom.proposer.engine(ed), last, target, is_above=not stores)
    yield from (x._replace(why=why).having({"sets an attribute": 1.0}) for x in found)


def _added_method(symptom: Symptom, ed: Editor, cls: ast.ClassDef, name: str) -> Iterator[Offer]:
    """A property for a private attribute, or the method that a sibling class has."""
    own = set(references.members(ed, cls))
    for last in [*trees.methods(cls).values()][-1:]:
        for private in sorted(own & {f"_{name}", f"__{name}"}):
            step, why = indentation_step(ed, last.body[0]), f"add `{name}`, as a property for `{private}`"
            code = f"\n@property\ndef {name}(self):\n{step}return self.{private}"
            yield Offer("add a property", why, [ed.insert_after(last, code)])
        for home, donor in symptom.project.functions(name)[:MOST_COPIES]:
            used, owner = {trees.name_of(x) for x in ast.walk(donor) if trees.is_own(x)}, home.parents[donor]
            if isinstance(owner, ast.ClassDef) and used <= own and names.fits(ed, last, donor):
                splice = ed.insert_after(
                    last, "\n" + re.sub(rf"\b{owner.name}\b", cls.name, home.source(donor))
                )
                yield Offer("copy a method", f"add `{name}`, as `{owner.name}` has it", [splice])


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
