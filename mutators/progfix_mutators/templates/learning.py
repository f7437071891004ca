"""Carry an example's edit to other code, under the names that things have there."""

import ast
from collections.abc import Iterator, Mapping

from progfix_mutators.code import names, syntax, trees
from progfix_mutators.code.editing import Editor
from progfix_mutators.code.writing import literal
from progfix_mutators.evidence import Features
from progfix_mutators.templates.abstraction import Example, is_value, learnt
from progfix_mutators.templates.engine import Draft, Engine

MOST_RENAMED, MOST_OPEN = 3, 2

Renaming = Mapping[str, ast.expr]  # by an operand's spelling in the example, what stands for it here


def _is_text(node: ast.AST) -> bool:
    return isinstance(node, ast.Constant) and isinstance(node.value, str)


def _operands(node: ast.AST, whole: bool) -> Iterator[ast.expr]:
    """The variables, attributes of `self` and strings that code works on. What it calls is left out."""
    is_variable = isinstance(node, ast.Name) or trees.is_own(node) or (whole and trees.is_chain(node))
    if isinstance(node, ast.expr) and (is_variable or _is_text(node)):
        yield node
    elif not isinstance(node, ast.JoinedStr):
        for child in trees.children(node):
            if child is not getattr(node, "func", None):
                yield from _operands(child, whole)
            elif isinstance(child, ast.Attribute) and not trees.is_own(child):
                yield from _operands(child.value, whole)


def renaming(theirs: ast.AST, ours: ast.AST, whole: bool = False) -> Renaming:
    """Pair, in order, the operands that only one of two like pieces of code has.

    With `whole`, a chain such as `when.day` is one operand.
    """
    old, new = ({trees.spelling(x): x for x in _operands(each, whole)} for each in (theirs, ours))
    found: dict[str, ast.expr] = {}
    for is_text in (False, True):
        left = [code for code, node in old.items() if code not in new and _is_text(node) == is_text]
        right = [node for code, node in new.items() if code not in old and _is_text(node) == is_text]
        if len(right) <= min(len(left), MOST_RENAMED):
            found |= dict(zip(left, right, strict=False))
    return found


def respelt(node: ast.expr, operands: Renaming) -> tuple[Editor, ast.expr]:
    """A copy of an expression with other operands, in a text of its own."""

    class Respelling(ast.NodeTransformer):
        def visit(self, node: ast.AST) -> ast.AST:
            is_operand = (trees.is_chain(node) and is_value(node)) or _is_text(node)
            return (is_operand and operands.get(ast.unparse(node))) or self.generic_visit(node)

    ed = Editor("", ast.unparse(Respelling().visit(syntax.copied(node)) if operands else node))
    return ed, vars(ed.tree.body[0])["value"]


def applied(
    engine: Engine, example: Example, node: ast.AST, operands: Renaming, why: str, features: Features
) -> Iterator[Draft]:
    """A variable of the example's that means nothing at the node is left as a hole, for the filler."""
    ed, template = engine.ed, learnt(example, why)
    given, originals = {}, template.originals or {}
    for name, code in originals.items():
        value = operands.get(code) or syntax.parse_expression(code)
        if _is_text(value):
            given[name] = literal(ed, vars(value)["value"], node)
        elif engine.filler(node).is_at_hand(code, value) or _is_bound(example, code):
            given[name] = trees.spelling(value)
    counts = {"open holes": len(originals) - len(given), "renamed operands": len(originals.keys() & operands)}
    if names.is_placed(ed, node) and counts["open holes"] <= MOST_OPEN:
        yield from engine.apply(template, node, {**features, **counts}, given)


def _is_bound(example: Example, code: str) -> bool:
    """Whether the new code itself sets the variable."""
    stores = (each for each in trees.walk(example.new) if isinstance(getattr(each, "ctx", None), ast.Store))
    return any(trees.spelling(each) == code for each in stores)
