"""The templates that are shipped: those that were mined, and those that we wrote."""

import ast
import functools
import json
import math
import tomllib
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from progfix_mutators import ranker
from progfix_mutators.evidence import Features
from progfix_mutators.templates.template import Template, hole

MINED = Path(__file__).with_name("mined.json")
MINED_FAMILY = "templates"
# An edit that people have made in so many roles may suit any other in which a value is used.
GENERAL_ROLES, UNSEEN_USES = 6, 0.5
VALUE_ROLES = ("argument", "compared", "element", "index", "iterable", "operand", "result", "test", "value")

Priced = list[tuple[float, Template, Features]]


class Shelf:
    """Templates by what they apply to. Those with one `before` are matched once."""

    def __init__(self, templates: Iterable[Template], features: Callable[[Template, str], Features]) -> None:
        self.templates, self._features = list(templates), features
        self._found: dict[tuple[type, str], list[tuple[ast.AST, Priced]]] = {}

    def at(self, node: ast.AST, role: str) -> list[tuple[ast.AST, Priced]]:
        if (key := (type(node), role)) not in self._found:
            groups: dict[ast.AST, Priced] = {}
            for each in self.templates:
                if _suits(each, role) and _may_match(each.pattern, node):
                    features = self._features(each, role)
                    groups.setdefault(each.pattern, []).append((ranker.cost(features), each, features))
            self._found[key] = list(groups.items())
        return self._found[key]


def _suits(template: Template, role: str) -> bool:
    if len(template.counts) >= GENERAL_ROLES and role in VALUE_ROLES:
        return True
    return role in (template.counts or template.roles or [role])


def _may_match(pattern: ast.AST, node: ast.AST) -> bool:
    if isinstance(pattern, ast.stmt):
        return type(pattern) is type(node) or (isinstance(node, ast.stmt) and isinstance(pattern, ast.Expr))
    is_open = isinstance(pattern, ast.Name | ast.Attribute) and isinstance(node, ast.Name | ast.Attribute)
    return type(pattern) is type(node) or is_open or (bool(hole(pattern)) and isinstance(node, ast.expr))


@functools.cache
def history() -> dict[str, Any]:
    """The mined templates, and how often each `before` matches in ordinary code."""
    found: dict[str, Any] = json.loads(MINED.read_bytes())
    return found


def entries(name: str) -> list[dict[str, Any]]:
    """Those of a file of written templates, with their examples."""
    tables = tomllib.loads(MINED.with_name(f"{name}.toml").read_text(encoding="utf-8"))
    return [{"family": family, **entry} for family, listed in tables.items() for entry in listed]


def templates_of(entry: dict[str, Any]) -> list[Template]:
    """An entry may list several patterns for either side."""
    fields = {name: entry[name] for name in entry.keys() - {"before", "after", "example", "never"}}
    befores, afters = ([x] if isinstance(x, str) else x for x in (entry["before"], entry["after"]))
    return [Template(x, y, **fields) for x in befores for y in afters]


@functools.cache
def written(name: str) -> list[Template]:
    return [template for entry in entries(name) for template in templates_of(entry)]


def _matches(template: Template, role: str) -> float:
    """Of its `before`, for each thousand statements of ordinary code."""
    counts: dict[str, float] = history()["matches"].get(template.before, {})
    return counts.get(role, 0.0)


def uses(template: Template, role: str) -> Features:
    features = {"matches": math.log(_matches(template, role) + 0.1)}
    if not template.counts:
        return features | {"written template": 1.0}
    counts = {
        "uses": math.log(sum(template.counts.values())),
        "uses in its role": math.log(template.counts.get(role, UNSEEN_USES)),
    }
    return features | counts | {"mined template": 1.0}


@functools.cache
def general() -> Shelf:
    """The templates that need no particular evidence."""
    mined = [
        Template(before, after, f"{projects} other projects have made this kind of fix", MINED_FAMILY, counts)
        for before, after, projects, counts in history()["templates"]
    ]
    return Shelf([*mined, *written("slips")], uses)


@functools.cache
def traps() -> Shelf:
    """The rarer a trap's pattern is in ordinary code, the likelier a match is the fault."""

    def features(template: Template, _: str) -> Features:
        roles = template.roles or history()["matches"].get(template.before, ())
        return {"trap": 1.0, "trap's matches": math.log1p(sum(_matches(template, each) for each in roles))}

    return Shelf(written("traps"), features)
