"""What compiles, but nobody would write. Each oddity makes a reading less likely."""

import ast
import builtins
import inspect
import math
import re

from progfix.program.mending.mend import LIKELY, PLAUSIBLE, SURE
from progfix.program.mending.tokens import CLOSER, Line, Vocabulary
from progfix_mutators.code import calls, names, syntax, trees
from progfix_mutators.code.scopes import module_scope

FAMILIAR_PHRASES = 3  # beyond so many, a line is no likelier for being like the rest of its file
LITERALS = (ast.Constant, ast.JoinedStr, ast.List, ast.Tuple, ast.Dict, ast.Set, ast.ListComp, ast.Compare)
CODE = re.compile(r"^,|, $|\w\(|, \w+=")  # an end of a list of arguments, a call, or a keyword
EFFECTS = (ast.Call, ast.Await, ast.Yield, ast.YieldFrom)


def of_line(line: Line, tree: ast.Module, broken: Line, vocabulary: Vocabulary) -> float:
    """The cost of a mended line. It is negative if the mend made phrases that the file has elsewhere."""
    cost = PLAUSIBLE * (len(line.overruns) + sum(map(_is_odd, ast.walk(tree))))
    if len(line.tokens) == 1 and line.tokens[0].kind == "string" and {"=", "+=", "("} & set(broken.words):
        return math.inf  # code has been turned into text
    old = set(broken.words)
    for token in line.tokens:
        if token.is_identifier and not vocabulary.knows(token.text, token.text in old):
            cost += SURE if token.text in old else LIKELY
        elif token.kind == "string" and token.text not in old and not vocabulary.knows(token.text, 0):
            cost += _string_cost(token.text.lstrip("rbfRBF").strip("'\""), vocabulary)
    return cost - SURE * min(len((line.phrases - broken.phrases) & vocabulary.keys()), FAMILIAR_PHRASES)


def _string_cost(content: str, vocabulary: Vocabulary) -> float:
    """A string that a mend made is suspect if it looks like code."""
    unbalanced = any(content.count(opener) != content.count(closer) for opener, closer in CLOSER.items())
    head = re.split(r"[(\[.]", content)[0]
    named = head.isidentifier() and vocabulary.knows(head)
    signs = len(CODE.findall(content)) + named / 2
    return PLAUSIBLE * unbalanced + LIKELY * signs


def _is_odd(node: ast.AST) -> bool:
    match node:
        case ast.Expr(ast.Constant(constant)):
            return not isinstance(constant, str) and constant is not ...
        case ast.Expr(value):
            return not isinstance(value, EFFECTS)
        case ast.AnnAssign(value=None, annotation=annotation):
            return not isinstance(annotation, (ast.Name, ast.Subscript, ast.Attribute, ast.BinOp))
        case ast.Call(ast.Name("len" | "abs" | "range" | "sum" | "max" | "min"), [*_, ast.Compare()]):
            return True
        case ast.Call(ast.Name(name)) if taken := calls.standard_signature(name):
            return not taken.fits(node)
        case ast.Call(function):
            return isinstance(function, (*LITERALS, ast.BinOp))
        case ast.Subscript(ast.Constant(int() | float() | None)) | ast.Raise(ast.Subscript()):
            return True
        case ast.Subscript(ast.Name(name)) if inspect.isbuiltin(getattr(builtins, name, None)):
            return True
        case ast.Subscript(slice=ast.Compare() | ast.BoolOp()) | ast.Slice(upper=ast.Compare()):
            return True
        case ast.If(ast.Tuple()) | ast.While(ast.Tuple()) | ast.Assert(ast.Tuple()):
            return True
    return False


def of_module(text: str) -> float:
    """The cost of code that cannot be reached, methods outside a class, and names that nothing defines."""
    tree, count = syntax.parse(text), len(module_scope(text).unbound - names.GIVEN)
    for owner in (tree, *trees.statements(tree)):
        body = getattr(owner, "body", [])
        for block in (body, getattr(owner, "orelse", [])):
            count += any(isinstance(each, trees.EXITS) for each in block[:-1])
        count += isinstance(owner, ast.For | ast.While) and isinstance(body[-1], trees.EXITS)
        if not isinstance(owner, ast.ClassDef):
            functions = (each for each in body if isinstance(each, trees.Function))
            count += sum(argument.arg == "self" for each in functions for argument in each.args.args[:1])
    return LIKELY * count
