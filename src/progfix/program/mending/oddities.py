"""What compiles, but nobody would write. Each oddity makes a reading less likely."""

import ast
import builtins
import functools
import inspect
import math
import symtable
from itertools import pairwise

from progfix.program.mending.mend import LIKELY, PLAUSIBLE, SURE
from progfix.program.mending.spot import Vocabulary
from progfix.program.mending.tokens import CLOSER, OPENER, Line, line_between
from progfix_mutators.code import syntax, trees

FAMILIAR_PHRASES = 3  # beyond so many, a line is no likelier for being like the rest of its file
LITERALS = (ast.Constant, ast.JoinedStr, ast.List, ast.Tuple, ast.Dict, ast.Set, ast.ListComp, ast.Compare)
EFFECTS = (ast.Call, ast.Await, ast.Yield, ast.YieldFrom)


def of_line(line: Line, tree: ast.Module, broken: Line, vocabulary: Vocabulary) -> float:
    """The cost of a mended line. It is negative if the mend made phrases that the file has elsewhere."""
    cost = PLAUSIBLE * (len(line.overruns) + sum(map(_is_odd, ast.walk(tree))))
    cost += LIKELY * _doubled_pairs(line)
    if len(line.tokens) == 1 and line.tokens[0].kind == "string" and {"=", "+=", "("} & set(broken.words):
        return math.inf  # code has been turned into text
    old = set(broken.words)
    for token in line.tokens:
        if token.is_identifier and not vocabulary.knows(token.text, token.text in old):
            cost += SURE if token.text in old else LIKELY
        elif token.kind == "string" and token.text not in old and not vocabulary.knows(token.text, 0):
            cost += _string_cost(token.text.lstrip("rbfRBF").strip("'\""), vocabulary)
    familiar = (_phrases(line) - _phrases(broken)) & vocabulary.phrases
    return cost - SURE * min(len(familiar), FAMILIAR_PHRASES)


def _doubled_pairs(line: Line) -> int:
    """Brackets that hold only a pair of the same kind, around one item."""
    count = 0
    for index, (inner, outer) in enumerate(pairwise(line.words)):
        if inner == outer and inner in OPENER and len(stack := line.enclosing[index]) > 1:
            items = any(word == "," and line.enclosing[at] == stack for at, word in enumerate(line.words))
            count += stack[-2].end == stack[-1].start and not items
    return count


def _phrases(line: Line) -> set[tuple[str, str, str]]:
    return set(zip(line.words, line.words[1:], line.words[2:], strict=False))


def _string_cost(content: str, vocabulary: Vocabulary) -> float:
    """A string that a mend made is suspect if it looks like code."""
    unbalanced = any(content.count(opener) != content.count(closer) for opener, closer in CLOSER.items())
    head = content.partition("(")[0].partition("[")[0].partition(".")[0]
    calls = any(
        name.is_identifier and mark.text == "(" and name.end == mark.start
        for name, mark in pairwise(line_between(content, 0, len(content)).tokens)
    )
    named = head.isidentifier() and vocabulary.knows(head)
    _, comma, tail = content.rpartition(", ")
    argument = bool(comma) and " " not in tail and ("=" in tail or vocabulary.knows(tail.partition(".")[0]))
    signs = content.startswith(",") + content.endswith(", ") + calls + argument + named / 2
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
        case ast.Call(ast.Name(name), args, keywords):
            return not _fits_builtin(name, len(args)) and not keywords and ast.Starred not in map(type, args)
        case ast.Call(function):
            return isinstance(function, (*LITERALS, ast.BinOp))
        case ast.Subscript(ast.Constant(int() | float() | None)):
            return True
        case ast.Subscript(ast.Name(name)) if inspect.isbuiltin(getattr(builtins, name, None)):
            return True
        case ast.Raise(ast.Subscript()):
            return True
        case ast.Subscript(slice=ast.Compare() | ast.BoolOp()) | ast.Slice(upper=ast.Compare()):
            return True
        case ast.If(ast.Tuple()) | ast.While(ast.Tuple()) | ast.Assert(ast.Tuple()):
            return True
    return False


@functools.cache
def _fits_builtin(name: str, count: int) -> bool:
    try:
        inspect.signature(getattr(builtins, name)).bind(*range(count))
    except TypeError:
        return False
    except (AttributeError, ValueError):  # not built in, or it has no signature
        pass
    return True


def of_module(text: str) -> float:
    """The cost of code that cannot be reached, methods outside a class, and names that nothing defines."""
    tree, count = syntax.parse(text), len(_undefined(text))
    for owner in (tree, *trees.statements(tree)):
        body = getattr(owner, "body", [])
        for block in (body, getattr(owner, "orelse", [])):
            count += any(isinstance(each, trees.EXITS) for each in block[:-1])
        count += isinstance(owner, ast.For | ast.While) and isinstance(body[-1], trees.EXITS)
        if not isinstance(owner, ast.ClassDef):
            functions = (each for each in body if isinstance(each, trees.Function))
            count += sum(argument.arg == "self" for each in functions for argument in each.args.args[:1])
    return LIKELY * count


def _undefined(text: str) -> set[str]:
    try:
        tables = [symtable.symtable(text, "", "exec")]
    except SyntaxError:  # it is newer than this interpreter
        return set()
    defined = {each.get_name() for each in tables[0].get_symbols() if each.is_local()}
    used = set()
    for table in tables:
        tables += table.get_children()
        used |= {each.get_name() for each in table.get_symbols() if each.is_global()}
    return used - defined - set(dir(builtins))
