"""Errors whose cause is in a declaration: what a class leaves unset or lacks, and a missing decorator."""

from __future__ import annotations

import ast
import itertools
import re
from collections.abc import Iterator

from progfix.propose.symptom import Symptom
from progfix_mutators.code import calls, names, references, spelling, trees
from progfix_mutators.code.editing import Editor
from progfix_mutators.code.imports import resolved
from progfix_mutators.code.writing import at_start, decorated, indentation_step, renamed, rewritten
from progfix_mutators.evidence import GUESS, Offer
from progfix_mutators.templates.wants import assignments

MOST_COPIES = 8
MISSPELT, RENAMED = 0.8, 0.4  # how like a wanted method another must be: a special one, and one that is named
# What Python says when a class lacks a special method.
PROTOCOLS = {
    r"takes no arguments": "__init__",
    r"has no len\(\)": "__len__",
    r"is not iterable": "__iter__",
    r"is not an iterator|non-iterator": "__next__",
    r"is not subscriptable": "__getitem__",
    r"does not support item assignment": "__setitem__",
    r"is not callable": "__call__",
    r"context manager protocol": "__enter__",
    r"'[<>]' not supported": "__lt__",
}
# And what it says when the definition of something in the failing statement lacks a decorator.
DECORATORS = {
    r"'generator' object does not support the context": "contextlib.contextmanager",
    r"'async_generator' object does not support the asynchronous context": "contextlib.asynccontextmanager",
    r"takes no arguments": "dataclasses.dataclass",
    r"missing 1 required positional argument: 'cls'": "classmethod",
    r"takes \d+ positional arguments? but": "staticmethod",
    r"'method'|method instance": "property",
}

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
    given += [
        f"{stars}{each.arg}" for stars, each in (("*", init.args.vararg), ("**", init.args.kwarg)) if each
    ]
    is_set_there = name in map(trees.name_of, ast.walk(base)) if base else not name.startswith("__")
    why, splice = (
        f"run the base class's `__init__` first, since `{name}` is not set",
        f"super().__init__({', '.join(given)})",
    )
    yield Offer("initialise the base", why, [at_start(ed, init, splice)], (), {} if is_set_there else GUESS)


def _set_in(symptom: Symptom, ed: Editor, init: trees.Function, name: str) -> Iterator[Offer]:
    target, why = (
        f"{init.args.args[0].arg}.{name}",
        f"set `{name}` in `__init__`, since nothing sets it in time",
    )
    local = names.uses(ed, name.lstrip("_"), names.inside(ed, init))
    if any(isinstance(each.ctx, ast.Store) for each in local):
        yield Offer("keep a variable", why, [ed.replace(each, target) for each in local])
    early = init.body[
        : next((init.body.index(x.statement) for x in symptom.locations if x.statement in init.body), None)
    ]
    stores = [each for each in early if any(map(trees.is_own, trees.targets(each)))]
    order = [each.strip("_") for each in calls.signature(init).names]
    earlier = order[: order.index(name.strip("_"))] if name.strip("_") in order else order
    # Parameters are stored in their order.
    kin = [x for x in stores if {trees.name_of(y).strip("_") for y in trees.targets(x)} & set(earlier)]
    last = (kin if earlier != order and kin else stores or trees.body(init)[:1])[-1]
    found = assignments(symptom.proposer.engine(ed), last, target, is_above=not stores)
    yield from (x._replace(why=why).having({"sets an attribute": 1.0}) for x in found)
    # Where attributes are looked up by their own names, as in `self.a = options.get("a", 0)`.
    codes: dict[str, None] = {}
    for statement in reversed(stores):
        other = trees.name_of(trees.targets(statement)[0])
        if any(
            not isinstance(each, ast.Name)
            for each in names.spelt(ed, other.lstrip("_"), vars(statement)["value"])
        ):
            codes[rewritten(ed, [statement], {other: name, other.lstrip("_"): name.lstrip("_")})] = None
    for code in itertools.islice(codes, MOST_COPIES):
        yield Offer("set like a sibling", why, [ed.insert_after(stores[-1], code)])


def _added_method(symptom: Symptom, ed: Editor, cls: ast.ClassDef, name: str) -> Iterator[Offer]:
    """A property for a private attribute, or the method that a sibling class has."""
    own = set(references.members(ed, cls))
    for last in [*trees.methods(cls).values()][-1:]:
        for private in own & {f"_{name}", f"__{name}"}:
            code = (
                f"\n@property\ndef {name}(self):\n{indentation_step(ed, last.body[0])}return self.{private}"
            )
            yield Offer(
                "add a property",
                f"add `{name}`, as a property for `{private}`",
                [ed.insert_after(last, code)],
            )
        for home, donor in symptom.project.functions(name)[:MOST_COPIES]:
            used = {trees.name_of(each) for each in ast.walk(donor) if trees.is_own(each)}
            if (
                isinstance(owner := home.parents[donor], ast.ClassDef)
                and used <= own
                and names.fits(ed, last, donor)
            ):
                code = re.sub(rf"\b{owner.name}\b", cls.name, home.source(donor))
                yield Offer(
                    "copy a method",
                    f"add `{name}`, as `{owner.name}` has it",
                    [ed.insert_after(last, f"\n{code}")],
                )


def _misspelt(ed: Editor, cls: ast.ClassDef, wanted: str, least: float) -> Iterator[Offer]:
    methods = trees.methods(cls)
    for name in spelling.nearest(wanted, methods, least) if wanted not in methods else ():
        why, features = (
            f"call the method `{wanted}`, since nothing looks for `{name}`",
            {"likeness": spelling.likeness(wanted, name)},
        )
        yield Offer("rename the definition", why, [renamed(ed, methods[name], wanted)], (), features)


def incomplete_class(symptom: Symptom) -> Iterator[Offer]:
    """The message names one of the project's classes, which cannot do what was asked of it."""
    abstract = symptom.says(r"abstract methods? (.+)")
    for ed, cls in symptom.named_classes if symptom.is_a("TypeError") else ():
        for method in (method for pattern, method in PROTOCOLS.items() if symptom.says(pattern)):
            yield from _misspelt(ed, cls, method, MISSPELT)
        for name in re.findall(r"\w+", abstract[1]) if abstract else ():
            yield from _misspelt(ed, cls, name, RENAMED)


def misdeclared(symptom: Symptom) -> Iterator[Offer]:
    project = symptom.project
    spelt = dict.fromkeys(map(trees.last_word, symptom.at.parts(ast.Name, ast.Attribute)))
    for decorator in (each for pattern, each in DECORATORS.items() if symptom.says(pattern)):
        for ed, node in (each for name in spelt for each in project.nodes(name, ast.stmt)):
            if isinstance(node, trees.Definition) and _may_have(ed, node, decorator):
                code, needed = resolved(ed, decorator, project.texts) if "." in decorator else (decorator, [])
                why = f"declare `{node.name}` with `@{code}`, as its use requires"
                yield Offer("decorate", why, [decorated(ed, node, code), *needed])


def _may_have(ed: Editor, node: trees.Definition, decorator: str) -> bool:
    if node.decorator_list or isinstance(node, ast.ClassDef) != decorator.endswith("dataclass"):
        return False
    is_method = isinstance(ed.parents[node], ast.ClassDef)
    first = "".join(calls.signature(node).positional[:1])
    return "." in decorator or (is_method and (first in trees.RECEIVERS) != (decorator == "staticmethod"))
