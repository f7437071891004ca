"""Types as short strings, such as "list[int]": seen at run time, and carried through expressions.

The empty string means unknown, and never counts against an edit.
"""

from collections.abc import Callable, Iterable

import libcst as cst

from progfix_mutators.expressions import symbol

NUMBERS = frozenset({"int", "float", "bool"})
SEQUENCES = frozenset({"list", "tuple", "str", "range", "deque"})
CONTAINERS = SEQUENCES | {"set", "frozenset", "dict"}
_RESULTS = {
    "int": "len int ord round count index find rfind bit_length floor ceil gcd isqrt bisect bisect_left "
    "bisect_right factorial",
    "float": "float sqrt log",
    "str": "str chr bin hex oct input repr format join lower upper strip lstrip rstrip replace title "
    "capitalize swapcase zfill readline",
    "bool": "bool all any isinstance startswith endswith isupper islower isdigit isalpha isalnum isspace",
    "None": "print append extend sort reverse add insert remove update clear",
    "list[str]": "split splitlines",
    "range[int]": "range",
    "dict": "dict Counter defaultdict",
    "iterator[tuple]": "zip enumerate items",
    "iterator": "map filter",
}
RESULTS = {name: kind for kind, names in _RESULTS.items() for name in names.split()}
_LITERALS: dict[type, str] = {
    cst.Integer: "int", cst.Float: "float", cst.SimpleString: "str", cst.ConcatenatedString: "str",
    cst.FormattedString: "str", cst.Comparison: "bool", cst.Dict: "dict", cst.DictComp: "dict",
    cst.Lambda: "function",
}  # fmt: skip
_COLLECTIONS: dict[type, str] = {
    cst.List: "list", cst.ListComp: "list", cst.Tuple: "tuple", cst.Set: "set", cst.SetComp: "set",
    cst.GeneratorExp: "iterator",
}  # fmt: skip


ITERABLES = CONTAINERS | {"iterator"}
ARITHMETIC = ("int", "float", "")  # kinds that may take part in it
# Distances, as costs: two sorts of number; one unknown kind; a number and a truth value; no relation.
NUMERIC, UNKNOWN, TRUTH, UNLIKE = 0.3, 0.4, 1.2, 3.0

Kind = Callable[[cst.CSTNode], str]


def head(kind: str) -> str:
    return kind.partition("[")[0]


def element(kind: str) -> str:
    """What iterating gives."""
    return "str" if kind == "str" else kind.partition("[")[2][:-1]


def holding(container: str, item: str) -> str:
    return f"{container}[{item}]" if item else container


def merged(seen: Iterable[str]) -> str:
    """One kind for a name that was seen with several."""
    kinds = sorted(set(seen) - {"None", ""} or set(seen), key=lambda kind: (-len(kind), kind))
    heads = {head(kind) for kind in kinds}
    if len(heads) > 1 and heads <= NUMBERS:
        return "float" if "float" in heads else "int"
    return kinds[0] if len(heads) == 1 or (heads and heads <= {"list", "tuple"}) else ""


def distance(one: str, other: str) -> float:
    """0 for kinds that stand in for each other, up to 3 for those that do not."""
    if one == other or not one or not other:
        return 0.0 if one == other else UNKNOWN
    ours, theirs = head(one), head(other)
    if ours == theirs:
        return distance(element(one), element(other)) / UNLIKE
    if ours in NUMBERS and theirs in NUMBERS:
        return TRUTH if "bool" in (ours, theirs) else NUMERIC
    return UNLIKE / 2 if ours in ITERABLES and theirs in ITERABLES else UNLIKE


def alike(one: str, other: str) -> bool:
    return distance(one, other) <= UNKNOWN


def infer(node: cst.CSTNode, kind: Kind) -> str:
    """An expression's kind, from those of its parts."""
    if type(node) in _LITERALS:
        return _LITERALS[type(node)]
    if type(node) in _COLLECTIONS:
        first = next((each.value for each in getattr(node, "elements", ())), getattr(node, "elt", None))
        return holding(_COLLECTIONS[type(node)], kind(first) if first else "")
    match node:
        case cst.UnaryOperation():
            return "bool" if isinstance(node.operator, cst.Not) else kind(node.expression)
        case cst.BooleanOperation(left=one, right=other) | cst.IfExp(body=one, orelse=other):
            return merged([kind(one), kind(other)])
        case cst.BinaryOperation():
            return _operation(kind(node.left), symbol(node.operator), kind(node.right))
        case cst.Subscript():
            whole = kind(node.value)
            if isinstance(node.slice[0].slice, cst.Slice):
                return whole
            return element(whole) if head(whole) in SEQUENCES - {"tuple"} else ""
    return _result(node, kind) if isinstance(node, cst.Call) else ""


def _operation(left: str, operator: str, right: str) -> str:
    for side in (left, right):
        if head(side) in CONTAINERS:
            return side
    if operator == "/" or "float" in (left, right):
        return "float"
    return "int" if left in NUMBERS or right in NUMBERS else ""


def _result(node: cst.Call, kind: Kind) -> str:
    name = callee(node)
    if name in RESULTS:
        return RESULTS[name]
    first = kind(node.args[0].value) if node.args else ""
    if name in ("list", "sorted", "tuple", "set", "reversed"):
        return holding({"sorted": "list", "reversed": "iterator"}.get(name, name), element(first))
    if name in ("min", "max", "abs", "pow"):
        return element(first) if len(node.args) == 1 and name != "abs" else first
    if isinstance(node.func, cst.Attribute) and name in ("pop", "popleft", "copy"):
        receiver = kind(node.func.value)
        return receiver if name == "copy" else element(receiver) if head(receiver) != "dict" else ""
    return "int" if name == "sum" else ""


def callee(node: cst.CSTNode) -> str:
    """The name of the function or method that a call calls; empty for anything else."""
    if not isinstance(node, cst.Call):
        return ""
    function = node.func.attr if isinstance(node.func, cst.Attribute) else node.func
    return function.value if isinstance(function, cst.Name) else ""
