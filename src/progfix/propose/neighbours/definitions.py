"""How neighbouring functions are declared."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from progfix.propose.neighbours.adapting import Destination
from progfix.propose.neighbours.index import Neighbourhood, Site
from progfix.propose.offers import Offer
from progfix_mutators.code import trees

SIBLINGS = 12
DECORATOR_COST, LIKENESS_REWARD, CLASS_METHOD_COST = 5.0, 2.5, 3.0
# These change how a function is called or say nothing at run time, so a sibling's having one is no reason.
PERSONAL = frozenset("property setter deleter staticmethod classmethod overload abstractmethod".split())


def decorators(near: Neighbourhood, site: Site) -> Iterator[Offer]:
    """A decorator that a sibling has."""
    function, editor = site.function, site.editor
    if function is None:
        return
    own = near.home.sites[function]
    present = {trees.last_name(each) for each in function.decorator_list}
    for home, sibling, likeness in near.siblings(function, SIBLINGS):
        donor = home.sites[sibling]
        for position, decorator in enumerate(sibling.decorator_list):
            if trees.last_name(decorator) in present | PERSONAL or type(donor.scope) is not type(own.scope):
                continue
            above = {trees.last_name(each) for each in sibling.decorator_list[:position]} | PERSONAL
            below = next(
                (each for each in function.decorator_list if trees.last_name(each) not in above), function
            )
            start = editor.offset(below.lineno, 0)
            for code, _, cost in Destination(near, own).adapt(donor, [decorator], {}):
                line = f"{editor.indentation(function)}@{code}\n".replace("\n", editor.newline)
                yield Offer(
                    (editor.splice(start, start, line, function),),
                    DECORATOR_COST + cost + own.distance(donor) - LIKENESS_REWARD * likeness,
                    f"`{sibling.name}` has this decorator",
                )


def class_methods(near: Neighbourhood, site: Site) -> Iterator[Offer]:
    """A static method that names its own class, where a subclass should count."""
    function, owner, editor = site.function, site.owner, site.editor
    if function is None or owner is None or owner.name not in site.words:
        return
    for decorator in function.decorator_list:
        if trees.last_name(decorator) == "staticmethod":
            uses = [each for each in trees.walk(function.body) if isinstance(each, ast.Name)]
            splices = [editor.replace(decorator, "classmethod"), editor.add(function, "cls", 0)]
            splices += [editor.replace(each, "cls") for each in uses if each.id == owner.name]
            why = f"make `{function.name}` a class method, so that it serves subclasses of `{owner.name}`"
            yield Offer(tuple(splices), CLASS_METHOD_COST, why)
