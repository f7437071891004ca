"""Name the mistakes that a patch undoes, and explain each to a beginner without showing the mend."""

import ast
from collections.abc import Sequence
from dataclasses import dataclass

from progfix.program import alignment
from progfix.program.alignment import Difference
from progfix_mutators.code import syntax
from progfix_mutators.code.trees import last_word, shape

MOST_MISTAKES = 4  # more are no slips, but another way to the answer
QUOTED_CHARACTERS = 60
DOES: dict[type[ast.AST], str] = {
    ast.Add: "adds",
    ast.Sub: "subtracts",
    ast.Mult: "multiplies",
    ast.Pow: "raises to a power",
    ast.Div: "divides, keeping the fraction",
    ast.FloorDiv: "divides and drops the fraction",
    ast.Mod: "takes the remainder",
    ast.BitXor: "combines bits, since `^` is no power in Python",
    ast.And: "holds only if every part does",
    ast.Or: "holds as soon as one part does",
    ast.Lt: "asks for less than",
    ast.LtE: "asks for less than or equal",
    ast.Eq: "asks for equal values",
    ast.Gt: "asks for greater than",
    ast.GtE: "asks for greater than or equal",
    ast.NotEq: "asks for different values",
    ast.Is: "asks for the very same object",
    ast.IsNot: "asks for another object",
    ast.In: "asks for a member",
    ast.NotIn: "asks for no member",
}
BOUNDARIES = ({ast.Lt, ast.LtE}, {ast.Gt, ast.GtE})
CONVERSIONS = {
    "int": "a whole number",
    "float": "a number",
    "str": "text",
    "list": "a list",
    "tuple": "a tuple",
}


@dataclass(frozen=True)
class Mistake:
    kind: str  # a heading that a teacher can teach from
    line: int
    does: str
    needed: str


def between(text: str, patched: str) -> list[Mistake]:
    try:
        compile(text, "", "exec", dont_inherit=True)
        found = alignment.differences(syntax.parse(text), syntax.parse(patched)) or []
    except SyntaxError as error:
        does = f"Python cannot read the program, so none of it runs. It says: {error.msg}."
        needed = "Check the colons, brackets, quotes and indentation on this line and the one before it."
        return [Mistake("Syntax error", error.lineno or 1, does, needed)]
    mistakes = list({(each.kind, each.line): each for each in _classified(found)}.values())
    if len(mistakes) <= MOST_MISTAKES:
        return mistakes
    does = "From here on, the steps do not lead to the right result, and no small change makes them."
    needed = "Work the failing case out on paper, and compare each of your steps with what the program does."
    return [Mistake("Another method is needed", min(each.line for each in mistakes), does, needed)]


def _classified(found: Sequence[Difference]) -> list[Mistake]:
    added = {ast.dump(node): each for each in found for node in each.new if isinstance(node, ast.stmt)}
    moved = {key: node for each in found for node in each.old if (key := ast.dump(node)) in added}
    mistakes = [_misplaced(node, found, added[key]) for key, node in moved.items()]
    for each in found:
        old, new = ([node for node in side if ast.dump(node) not in moved] for side in (each.old, each.new))
        if old or new:
            kind, does, needed = _explained(each._replace(old=old, new=new))
            mistakes.append(Mistake(kind, each._replace(old=old).line, does, needed))
    return sorted(mistakes, key=lambda each: each.line)


def _misplaced(node: ast.AST, found: Sequence[Difference], to: Difference) -> Mistake:
    was = next(each for each in found if node in each.old)
    before, after = (sum(isinstance(x, ast.For | ast.While) for x in each.parents) for each in (was, to))
    does = "runs at the wrong moment"
    needed = "The order of the steps matters; think about when this one is due."
    if before > after:
        effect = "ends it early" if isinstance(node, ast.Return) else "runs every time round"
        does = f"is inside the loop, so it {effect}"
        needed = "It needed to run once, outside the loop. Indentation decides that."
    elif before < after:
        does, needed = "is outside the loop, so it runs once", "It needed to run each time round the loop."
    return Mistake("A step in the wrong place", vars(node)["lineno"], f"{_quoted(node)} {does}.", needed)


def _explained(difference: Difference) -> tuple[str, str, str]:
    """The kind of mistake, what the code does, and what was needed."""
    old, new = (side[0] if side else None for side in difference[:2])
    if old is None or new is None or isinstance(old, ast.stmt):
        return _of_statement(old, new, difference.parents[0])
    code, parent = _quoted(old), difference.parents[0]
    if operators := _of_operator(old, new):
        return operators
    if step := _step(old, new):
        way = "too far" if step < 0 else "short"
        if last_word(getattr(parent, "func", None)) == "range":
            starts = len(vars(parent)["args"]) > 1 and old is vars(parent)["args"][0]
            how = f"starts at {code}" if starts else f"stops just before {code}"
            needed = f"It needed to {'start' if starts else 'stop'} one {'earlier' if step < 0 else 'later'}."
            return "Off by one", f"{_quoted(parent)} {how}. Positions count from 0.", needed
        does = f"{code} in {_quoted(parent)} is one {way}."
        return "Off by one", does, "Try the smallest case by hand, and count."
    return _of_expression(old, new, parent)


def _of_statement(old: ast.AST | None, new: ast.AST | None, parent: ast.AST) -> tuple[str, str, str]:
    code = _quoted(old) if old else ""
    match old, new:
        case ast.Expr(ast.Call(ast.Name("print"))), ast.Return():
            does = f"{code} shows the value on the screen, but whoever called the function gets None."
            return "Prints instead of returning", does, "The function needed to hand the value back."
        case ast.Expr(lost), ast.Return(kept) | ast.Assign(_, kept) if kept and shape(lost) == shape(kept):
            does = f"{code} works out a value, and then throws it away."
            return "A result is thrown away", does, "The value needed to be kept or handed back."
        case ast.AugAssign(), ast.AugAssign() if operators := _of_operator(old, new):
            return operators
        case ast.Assign(), ast.AugAssign():
            return "Overwrites a running value", f"{code} forgets the old value.", "It needed to build on it."
        case None, ast.Return():
            does = "The function can get here without giving a result, or goes on after it has one."
            return "A missing return", does, "It needed to hand back a result at this point."
        case None, ast.If():
            does = "Every input is treated alike here, but some are special, as the failing one is."
            return "A case is not handled", does, "The program needed to check for such an input."
        case None, ast.Import() | ast.ImportFrom() | ast.FunctionDef():
            does = "A name is used that nothing defines."
            return "A missing definition", does, "It needed to be imported or defined."
        case None, _ if isinstance(parent, ast.Module) and not isinstance(new, ast.Assign):
            does = "The program defines its steps, but nothing starts them."
            return "Nothing runs the program", does, "A function does nothing until it is called."
        case None, _:
            does = "A step is missing at this point."
            return "A missing step", does, "Ask what must change here, and when."
        case _, None:
            does = f"{code} does something that spoils the result."
            return "A step too many", does, "It was not needed here."
    does = f"{code} does not do what the task asks."
    return "A wrong step", does, "Work out by hand what it should give for the failing case."


def _of_operator(old: ast.AST, new: ast.AST) -> tuple[str, str, str] | None:
    ours, theirs = ([*map(type, getattr(x, "ops", None) or [getattr(x, "op", None)])] for x in (old, new))
    changed = [(a, b) for a, b in zip(ours, theirs, strict=False) if a is not b and a in DOES and b in DOES]
    if type(old) is not type(new) or not changed:
        return None
    (was, wanted), code = changed[0], _quoted(old)
    if {was, wanted} in BOUNDARIES:
        counts = was in (ast.LtE, ast.GtE)
        does = f"{code} is {counts} when the two sides are equal."
        needed = f"Equal values needed to {'fail' if counts else 'pass'} the test."
        return "The boundary of a comparison", does, needed
    kind = "Whole-number division" if {was, wanted} == {ast.Div, ast.FloorDiv} else "The wrong operation"
    kind = {ast.Compare: "The wrong comparison", ast.BoolOp: "`and` confused with `or`"}.get(type(old), kind)
    return kind, f"{code} {DOES[was]}.", f"What was needed is code that {DOES[wanted]}."


def _of_expression(old: ast.AST, new: ast.AST, parent: ast.AST) -> tuple[str, str, str]:
    code, within, is_called = _quoted(old), _quoted(parent), old is getattr(parent, "func", None)
    match old, new:
        case _, ast.Call(ast.Name(name), [inner]) if name in CONVERSIONS and shape(inner) == shape(old):
            does = f"{code} is not {CONVERSIONS[name]}. What `input` gives, for one, is always text."
            needed = f"It needed to be turned into {CONVERSIONS[name]} first."
            return "A value of the wrong type", does, needed
        case (ast.UnaryOp(ast.Not()), _) | (_, ast.UnaryOp(ast.Not())):
            does = f"{code} holds when it should not."
            return "A test the wrong way round", does, "The opposite was needed."
        case ast.Name() | ast.Attribute(), ast.Name() | ast.Attribute() if is_called:
            does = f"{code} is not the function that does this job."
            return "The wrong function", does, "Check its spelling, and look up what it gives back."
        case ast.Name(), ast.Name():
            does = f"{within} uses {code}."
            return "The wrong variable", does, "Another variable holds the value that it needed."
        case ast.Constant() | ast.List(elts=[]) | ast.Tuple(elts=[]), _:
            if isinstance(parent, ast.Assign):
                does = f"{within} sets a value that skews the result."
                return "The wrong starting value", does, "Ask what it should be before any item is seen."
            does = f"{within} uses the fixed value {code}."
            return "A wrong fixed value", does, "Ask what it should be for the failing case."
    if old is getattr(parent, "test", None) or isinstance(parent, ast.BoolOp):
        does = f"{code} does not pick out the right cases."
        return "A wrong condition", does, "Ask whether it should hold for the failing one."
    does = f"{code} does not give the value that is needed here."
    return "A wrong formula", does, "Work it out by hand for the failing case, and compare."


def _step(old: ast.AST, new: ast.AST) -> int:
    """1 or -1 if the new expression is the old one moved by so much, and else 0."""
    (base, ours), (other, theirs) = _offset(old), _offset(new)
    return theirs - ours if base == other and abs(theirs - ours) == 1 else 0


def _offset(node: ast.AST) -> tuple[str, int]:
    match node:
        case ast.Constant(int(number)) if not isinstance(number, bool):
            return "", number
        case ast.BinOp(left, ast.Add() | ast.Sub() as sign, ast.Constant(int(number))):
            return ast.dump(left), number if isinstance(sign, ast.Add) else -number
    return ast.dump(node), 0


def _quoted(node: ast.AST) -> str:
    text = ast.unparse(node).partition("\n")[0]
    return f"`{text}`" if len(text) <= QUOTED_CHARACTERS and "`" not in text else "This code"
