"""What the engine has for two common wants: a value for a parameter, and one for a variable."""

import ast
import functools
import heapq
import itertools
import math
from collections.abc import Iterator

from progfix_mutators import ranker
from progfix_mutators.code import names, precedence, spelling, trees
from progfix_mutators.evidence import Offer
from progfix_mutators.templates import library
from progfix_mutators.templates import template as holes
from progfix_mutators.templates.engine import Draft, Engine
from progfix_mutators.templates.filling import Filling, Opening
from progfix_mutators.templates.habits import Place

MOST_VALUES = 15  # that are no constants
# The methods by which code fills a container.
FILLING = ("append", "extend", "insert", "add", "update", "setdefault", "__or__")
OPERATIONS = {ast.Add: "__add__", ast.Sub: "__add__", ast.BitOr: "__or__"}
NAMED_ALIKE = "argument is like its parameter"
TARGET = "name1"  # the hole that a mined assignment sets


def values_for(engine: Engine, call: ast.Call, parameter: str) -> list[Filling]:
    """The likeliest first. What the call has already is left out."""
    anchors = parameter, f"{trees.callee(call)} {len(call.args)}"  # as others pass it by name, or by position
    kinds = holes.NAME, holes.FUNCTION, holes.CODE, holes.TEXT, holes.NUMBER
    openings = (Opening(kind, Place("argument", each, "")) for kind in kinds for each in anchors)
    given, found = set(map(engine.ed.source, (call, *call.args))), dict[str, Filling]()
    for cost, code, rank, features in heapq.merge(*map(engine.filler(call).fillings, openings)):
        if rank > precedence.TUPLE and code not in given and code not in found:
            name = code.rpartition(".")[2]
            own = {NAMED_ALIKE: spelling.overlap(name, parameter) if name.isidentifier() else 0.0}
            found[code] = Filling(cost + ranker.cost(own), code, rank, {**features, **own})
    return sorted(found.values())


def assignments(engine: Engine, statement: ast.stmt, target: str, is_above: bool) -> Iterator[Offer]:
    """Set a variable or an attribute next to the statement, in each way that history shows."""
    constant: list[Draft] = []
    filled: list[Draft] = []
    asked, later = _asked_of(engine, statement, target)
    is_used = bool(asked or later or "." in target)  # a constant that nothing changes would only be a stub
    for template in library.general().templates:
        line, _, rest = template.after.partition("\n")
        if template.counts and line.startswith(f"${TARGET} = ") and rest == "$statement":
            uses = math.log(sum(template.counts.values()))  # wherever it stood, since the place is given
            features = {"mined template": 1.0, "uses": uses, "uses in its role": uses}
            placed = template if is_above else _joined(rest, line)
            try:
                value = ast.literal_eval(line.partition(" = ")[2])
            except (SyntaxError, ValueError):
                filled += engine.apply(placed, statement, features, {TARGET: target})
                continue
            if is_used and all(hasattr(value, each) and not isinstance(value, bool) for each in asked):
                if not asked.isdisjoint(FILLING):
                    features = {}  # what the code fills starts empty, however rare its kind is in history
                features |= {
                    "starts as a constant": 1.0,
                    "starts as its uses ask": float(bool(asked) or type(value).__name__ in later),
                    "guess": float(isinstance(value, list | dict | tuple) and not asked),
                }
                constant += engine.apply(placed, statement, features, {TARGET: target})
    found = itertools.chain(engine.offers(constant), itertools.islice(engine.offers(filled), MOST_VALUES))
    return (each._replace(family="") for each in found)


@functools.cache
def _joined(first: str, second: str) -> holes.Template:
    return holes.Template("$statement", f"{first}\n{second}", "")


def _asked_of(engine: Engine, statement: ast.stmt, target: str) -> tuple[set[str], set[str]]:
    """The attributes that the code asks of it, special methods among them; and the classes of its values."""
    ed, name = engine.ed, target.rpartition(".")[2]
    # Others reach an attribute through any expression.
    kind, scope = (ast.Name, ed.function_of(statement)) if name == target else (ast.Attribute, None)
    asked, given = set(), set()
    for use in (each for each in names.spelt(ed, name, scope) if isinstance(each, kind)):
        given |= {""} if isinstance(getattr(use, "ctx", None), ast.Store) else set()
        match ed.parents[use]:
            case ast.Attribute(_, attribute):
                asked.add(attribute)
            case ast.Subscript(whole) if whole is use:
                asked.add("__getitem__")
            case ast.For(iter=x) | ast.comprehension(iter=x) | ast.Call(ast.Name("len"), [x]) if x is use:
                asked.add("__iter__")
            case ast.Compare(_, [ast.In() | ast.NotIn()], [whole]) if whole is use:
                asked.add("__contains__")
            case ast.BinOp(op=sign) | ast.AugAssign(op=sign) if type(sign) in OPERATIONS:
                asked.add(OPERATIONS[type(sign)])
            case ast.Assign(_, ast.Constant(constant)):
                given.add(type(constant).__name__)
            case ast.Assign(_, value) if value is not use:
                given.add(engine.filler(use).kind_seen(ed.source(value)))
    if "__getitem__" in asked and not given and asked.isdisjoint((*FILLING, "__add__")):
        asked.add("keys")  # of all that starts empty, only a dict is filled by its index
    return asked, given
