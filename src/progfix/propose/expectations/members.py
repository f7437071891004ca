"""A function, method or attribute that a test uses and that is not written yet."""

from __future__ import annotations

import ast
import difflib
import re
from collections.abc import Iterator

from progfix.propose.expectations.scene import Scene, sites_in
from progfix.propose.neighbours.adapting import members
from progfix.propose.neighbours.index import Site
from progfix.propose.neighbours.variables import BUILTINS, bindings, free_names, visible_names
from progfix.propose.offers import Offer
from progfix.worker.layout import is_docstring
from progfix_mutators.code import syntax, trees
from progfix_mutators.code.editing import Splice
from progfix_mutators.code.imports import module_name
from progfix_mutators.code.trees import Function, parameters
from progfix_mutators.code.writing import literal

ON_CLASS = re.compile(r"(?:type object )?'(?P<owner>\w+)'(?: object)? has no attribute '(?P<name>\w+)'")
ON_MODULE = (
    re.compile(r"module '(?P<owner>[\w.]+)' has no attribute '(?P<name>\w+)'"),
    re.compile(r"cannot import name '(?P<name>\w+)' from '(?P<owner>[\w.]+)'"),
)
LACKING = re.compile(r"'(\w+)'(?: object)? (?:is not iterable|has no len\(\))")
COPY_COST, MIRROR_COST, DELEGATE_COST, ACCESSOR_COST, PROTOCOL_COST = 2.5, 2.2, 2.4, 2.0, 2.0
MIRRORS, ALIKE_NAMES, LONGEST = 4, 0.5, 15  # siblings; difflib's ratio; lines
CONTAINERS = 2  # attributes that are tried as the one which a class wraps
# How a class that wraps a container hands each of these on to it.
PROTOCOLS = {
    "__iter__": "def __iter__(self):\n{indent}return iter({items})",
    "__len__": "def __len__(self):\n{indent}return len({items})",
    "__contains__": "def __contains__(self, item):\n{indent}return item in {items}",
}
CONTAINER_METHODS = frozenset({*PROTOCOLS, "__getitem__", "__setitem__", "__delitem__"})


def missing_member(scene: Scene) -> Iterator[Offer]:
    message = scene.test.error[1]
    found = next(filter(None, (each.search(message) for each in (*ON_MODULE, ON_CLASS))), None)
    if found is None or (scene.outcome.stack and found.re is ON_CLASS):  # then the source uses it
        return
    owner, name = found["owner"], found["name"]
    reason = f"which {scene.test.name} uses" if scene.test.function else "which the tests import"
    homes: list[tuple[list[Site], ast.AST]]
    if found.re is ON_CLASS:
        homes = [(sites_in(each, each.node), each.node) for each in scene.definitions(owner)]
    else:
        files = [file for file in scene.texts if f".{module_name(file, scene.texts)}".endswith(f".{owner}")]
        homes = [
            (home.by_scope[home.editor.tree], home.editor.tree)
            for file in files
            if (home := scene.index(file))
        ]
    for sites, scope in homes:
        functions = [
            each
            for each in sites
            if isinstance(each.node, Function) and each.editor.parents[each.node] is scope
        ]
        if not functions:
            continue
        made = [*_mirrors(functions, name)]
        if isinstance(scope, ast.ClassDef):
            made += [*_copies(scene, functions, name), *_delegates(scene, functions[-1], name, message)]
            made += _accessors(functions, name)
        for splices, cost, how in made:
            yield Offer(tuple(splices), cost, f"add `{name}`, {reason}, {how}")


Made = tuple[list[Splice], float, str]


def _placed(after: Site, code: str) -> Splice:
    return after.editor.insert_after(after.node, "\n" * (1 if after.owner else 2) + code)


def _bare(site: Site) -> str:
    """A def's text without its docstring, which would be wrong for a copy."""
    assert isinstance(site.node, Function)
    lines, first = site.editor.source(site.node).split("\n"), site.node.body[0]
    if is_docstring(first) and len(site.node.body) > 1 and first.lineno > site.node.lineno:
        top = (site.node.end_lineno or 0) - len(lines) + 1
        del lines[first.lineno - top : (first.end_lineno or 0) - top + 1]
    return "\n".join(lines)


def _name(site: Site) -> str:
    return str(getattr(site.node, "name", ""))


def _mirrors(functions: list[Site], name: str) -> Iterator[Made]:
    """A sibling of a like name, whose body changes as its name does: `min` to `max`, `key` to `typedkey`."""
    by_name = {_name(each): each for each in functions}
    for alike in difflib.get_close_matches(name, by_name, MIRRORS, ALIKE_NAMES):
        site, (old, new) = by_name[alike], _differing(alike, name)
        code = _bare(site)
        if code.count("\n") >= LONGEST or not new:
            continue
        known = {
            *bindings(site.editor.tree),
            *BUILTINS,
            *(members(site.owner) if site.owner else ()),
        }
        used = {trees.last_word(each) for each in ast.walk(syntax.parse(code))} & known
        swaps = {
            word: other for word in sorted(used) if (other := _counterpart(word, old, new, known - {name}))
        }
        if swaps:
            swaps[alike] = name
            code = re.sub(r"\w+", lambda word, swaps=swaps: swaps.get(word[0], word[0]), code)  # type: ignore[misc]
            last = max(
                (site, *(by_name[each] for each in swaps.values() if each in by_name)),
                key=lambda each: each.node.lineno,
            )
            yield (
                [_placed(last, code), *_exports(site, alike, name)],
                MIRROR_COST,
                f"after the pattern of `{alike}`",
            )


def _differing(one: str, other: str) -> tuple[str, str]:
    """The parts in which two names differ, as whole words if they have several."""
    old, new = (each.split("_") for each in (one, other))
    if len(old) == len(new) == 1 and (one in other or other in one):
        return one.replace(other, "") if other in one else "", other.replace(one, "") if one in other else ""
    return "_".join(each for each in old if each not in new), "_".join(
        each for each in new if each not in old
    )


def _counterpart(word: str, old: str, new: str, known: set[str]) -> str | None:
    if old:
        return other if old in word and (other := word.replace(old, new)) in known else None
    marked = {each.replace(new, ""): each for each in sorted(known) if new in each and new not in word}
    return next((marked[each] for each in difflib.get_close_matches(word, marked, 1, ALIKE_NAMES)), None)


def _exports(site: Site, sibling: str, name: str) -> Iterator[Splice]:
    for statement in site.editor.tree.body:
        match statement:
            case ast.Assign([ast.Name("__all__")], ast.List(items) | ast.Tuple(items) as listing) if (
                not site.owner
            ):
                words = [str(getattr(each, "value", "")) for each in items]
                if sibling in words:
                    position = sum(each < name for each in words) if words == sorted(words) else None
                    yield site.editor.add(listing, literal(site.editor, name), position)


def _copies(scene: Scene, functions: list[Site], name: str) -> Iterator[Made]:
    """The method of a sibling class, at the same place among the methods."""
    own = {_name(each): each for each in functions}
    home = functions[0]
    assert home.owner is not None
    for donor in scene.definitions(name):
        if donor.owner is None or not isinstance(donor.node, Function):
            continue
        code = re.sub(rf"\b{donor.owner.name}\b", home.owner.name, _bare(donor))
        made = syntax.parse(code).body[0]
        visible = visible_names(home.editor, home.node)
        if visible.issuperset(free_names([made])) and members(made) <= members(home.owner) | {name}:
            before = [
                _name(each) for each in sites_in(donor, donor.owner) if each.node.lineno < donor.node.lineno
            ]
            after = next((own[each] for each in reversed(before) if each in own), functions[-1])
            yield [_placed(after, code)], COPY_COST + home.distance(donor), f"as `{donor.owner.name}` has it"


def _delegates(scene: Scene, last: Site, name: str, message: str) -> Iterator[Made]:
    """A method that calls the module's function of the same name."""
    static = message.startswith("type object")
    for site in sites_in(last, last.editor.tree):
        if isinstance(site.node, Function) and f"_{name}_" in f"_{site.node.name}_":
            taken = [each.arg for each, default in parameters(site.node) if default is None]
            if static or taken:
                listed = ", ".join(taken if static else ["self", *taken[1:]])
                body = last.indented(f"return {site.node.name}({listed})")
                code = "@staticmethod\n" * static + f"def {name}({listed}):\n{body}"
                yield [_placed(last, code)], DELEGATE_COST, f"as a call of `{site.node.name}`"


def _accessors(functions: list[Site], name: str) -> Iterator[Made]:
    """A property for a private attribute, or an attribute for a parameter of `__init__`."""
    home = functions[0]
    assert home.owner is not None
    properties = [each for each in functions if "property" in map(trees.last_word, _def(each).decorator_list)]
    for private in (f"_{name}", f"__{name}"):
        if private in members(home.owner):
            code = f"@property\ndef {name}(self):\n{home.indented(f'return self.{private}')}"
            after = properties[-1] if properties else home
            yield [_placed(after, code)], ACCESSOR_COST, f"as a property for `{private}`"
    for site in functions:
        if _name(site) == "__init__" and name in bindings(site.node):
            splice = site.editor.insert_after(_def(site).body[-1], f"self.{name} = {name}")
            yield [splice], ACCESSOR_COST, "from `__init__`"


def _def(site: Site) -> Function:
    assert isinstance(site.node, Function)
    return site.node


def protocols(scene: Scene) -> Iterator[Offer]:
    """A test iterates over or measures an object, whose class can hand that on to the container it wraps."""
    lacking = LACKING.search(scene.test.error[1])
    classes = list(scene.definitions(lacking[1])) if lacking else []
    wanted = ["__len__" if "len()" in lacking[0] else "__iter__"] if lacking else []
    if not lacking and any(isinstance(each, ast.For | ast.In) for each in _loops(scene)):
        # Python falls back on `__getitem__`, which is seldom meant for it.
        ran = [each for each in scene.suspects(len(scene.context.line_costs)) if _name(each) == "__getitem__"]
        classes = [site for each in ran if each.owner for site in scene.definitions(each.owner.name)]
        wanted = ["__iter__", "__contains__"]
    for site in classes:
        methods = [each for each in sites_in(site, site.node) if isinstance(each.node, Function)]
        peers = [each for each in methods if _name(each) in CONTAINER_METHODS] or methods
        for name in wanted:
            if methods and name not in map(_name, methods):
                for place, items in enumerate(_containers(scene, site)):
                    code = PROTOCOLS[name].format(indent=peers[-1].indented("x")[:-1], items=items)
                    why = f"add `{name}`, which {scene.test.name} needs, by way of `{items}`"
                    yield Offer((_placed(peers[-1], code),), PROTOCOL_COST + place + (not lacking), why)


def _loops(scene: Scene) -> Iterator[ast.AST]:
    yield from scene.test.path
    yield from scene.test.failed


def _containers(scene: Scene, site: Site) -> list[str]:
    """The attributes that the class indexes, measures or adds to, the most used first."""
    used = []
    for node in ast.walk(site.node):
        match node:
            case (
                ast.Subscript(items)
                | ast.Call(ast.Name("len"), [items])
                | ast.For(_, items)
                | ast.Call(ast.Attribute(items, "append" | "add"))
            ):
                if isinstance(items, ast.Attribute) and trees.last_word(items.value) == "self":
                    used.append(trees.spelling(items))
    return sorted(dict.fromkeys(used), key=used.count, reverse=True)[:CONTAINERS]
