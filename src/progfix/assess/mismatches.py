"""A patch may pass by comparing values that are never equal, which only switches a branch off."""

import ast
from collections import defaultdict
from collections.abc import Iterator, Mapping

from progfix.assess.model import Sign
from progfix.assess.static_checks import excerpts, nodes_of
from progfix.core.observation import Observation
from progfix.core.variant import Variant

# Values of two of these sorts are never equal. Any other class may say otherwise.
SORTS = {each: each for each in ("str", "bytes", "list", "tuple", "set", "dict", "function")}
SORTS |= dict.fromkeys(("bool", "int", "float"), "number")

Kinds = Mapping[str, set[str]]  # by variable, the classes of the values that it was seen to hold


def mismatch_signs(root: Observation, variant: Variant) -> Iterator[Sign]:
    for file in variant.files:
        statements, kinds = root.statements.get(file, {}), defaultdict(set)
        edited = {statements[x].function for name, x in variant.places if name == file and x in statements}
        for line, name, kind in root.kinds.get(file, ()):
            if line in edited or (line in statements and statements[line].function in edited):
                kinds[name].add(kind.partition("[")[0])
        old, new = (_mismatches(x, kinds) for x in excerpts(root.variant.texts[file], variant.texts[file]))
        if len(new) > len(old):
            yield Sign("fixed test", f"In `{min(new - old)}`, the two sides are never of one type.")


def _mismatches(text: str, kinds: Kinds) -> set[str]:
    found = set()
    for node in nodes_of(text):
        match node:
            case ast.Compare(left, [ast.Eq() | ast.NotEq()], [right]):
                first, second = ({*map(SORTS.get, _kinds(each, kinds))} for each in (left, right))
                if first and second and None not in first | second and first.isdisjoint(second):
                    found.add(ast.unparse(node))
    return found


def _kinds(node: ast.expr, kinds: Kinds) -> set[str]:
    match node:
        case ast.Constant(value):
            return {type(value).__name__}
        case ast.Subscript(whole, ast.Slice()):
            return _kinds(whole, kinds)
    return kinds.get(ast.unparse(node), set())
