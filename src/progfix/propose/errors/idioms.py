"""Errors that Python's idioms answer: keys for sorting, tuples of one, wider handlers, and the like."""

from __future__ import annotations

import ast
import builtins
import itertools
from collections.abc import Iterator

from progfix.propose.errors.incident import Incident
from progfix.propose.errors.kinds import operands
from progfix.propose.errors.origins import origins
from progfix.propose.mends import FAIR, LIKELY, NEXT, PLAUSIBLE, SURE, Mend
from progfix.worker.errors.records import RAISED
from progfix_mutators.code.editing import Editor
from progfix_mutators.code.precedence import PRIMARY, argument, operand, put
from progfix_mutators.code.trees import last_name
from progfix_mutators.code.writing import quoted, widened

ELEMENTWISE = {ast.And: " & ", ast.Or: " | "}


def unordered(incident: Incident) -> Iterator[Mend]:
    """Objects without an order were sorted."""
    site, same = incident.site, incident.says(r"not supported between instances of '(\w+)' and '\1'")
    for call in site.suspects(ast.Call) if same else ():
        if last_name(call) in ("sorted", "sort", "min", "max") and all(
            each.arg != "key" for each in call.keywords
        ):
            fields = [
                f".{m.name}"
                for each in incident.fault.culprits
                for m in each.members
                if not m.called and m.name[0] != "_"
            ]
            for rank, field in enumerate(["[0]", *fields]):
                code = f"key=lambda item: item{field}"
                yield Mend(
                    FAIR + NEXT * bool(rank),
                    f"pass `{code}`, since the items have no order",
                    [site.ed.add(call, code)],
                )


def changed_while_looping(incident: Incident) -> Iterator[Mend]:
    site = incident.site
    loops: list[ast.For | ast.comprehension] = [*site.parts(ast.For), *site.parts(ast.comprehension)]
    for loop in loops if incident.says("during iteration") else ():
        code = f"list({argument(site.ed, loop.iter)})"
        yield Mend(
            SURE, f"loop over {quoted(code)}, since the loop changes it", [put(site.ed, loop.iter, code)]
        )


def ambiguous_truth(incident: Incident) -> Iterator[Mend]:
    """An array or a table was asked whether it is true."""
    site = incident.site
    ed, why = site.ed, "since an array is neither true nor false"
    if not incident.says("truth value .* is ambiguous|Boolean value of .* is (?:ambiguous|not defined)"):
        return
    for node in site.parts(ast.BoolOp)[:1]:
        yield Mend(
            SURE, f"combine them element by element, {why}", [ed.replace(node, _elementwise(ed, node))]
        )
        if isinstance(node.op, ast.Or) and len(node.values) == 2:
            first, second = map(ed.source, node.values)
            yield Mend(
                LIKELY,
                f"test for None, {why}",
                [ed.replace(node, f"{first} if {first} is not None else {second}")],
            )
    for each in site.parts(ast.expr):
        if isinstance(each, ast.UnaryOp) or (isinstance(each, ast.Compare) and each.ops[1:]):
            yield Mend(LIKELY, f"work element by element, {why}", [ed.replace(each, _elementwise(ed, each))])
    for test in (
        each.test for each in site.parts(ast.AST) if isinstance(each, ast.If | ast.While | ast.IfExp)
    ):
        negated = isinstance(test, ast.UnaryOp)
        x = operand(ed, test.operand if isinstance(test, ast.UnaryOp) else test)
        forms = [f"{x}.any()", f"{x}.all()"] if isinstance(test, ast.Compare) else []
        forms = forms or (
            [f"{x} is None", f"{x}.empty", f"len({x}) == 0"]
            if negated
            else [f"{x} is not None", f"not {x}.empty", f"len({x}) > 0"]
        )
        for code in forms:
            yield Mend(FAIR, f"test {quoted(code)}, {why}", [ed.replace(test, code)])


def _elementwise(ed: Editor, node: ast.expr) -> str:
    match node:
        case ast.BoolOp(operator, values):
            parts = [_elementwise(ed, each) for each in values]
            bare = [isinstance(each, (*PRIMARY, ast.UnaryOp)) for each in values]
            return ELEMENTWISE[type(operator)].join(
                part if plain else f"({part})" for part, plain in zip(parts, bare, strict=True)
            )
        case ast.UnaryOp(ast.Not(), inner):
            return f"~{operand(ed, inner)}"
        case ast.Compare(left, [first, second], [middle, right]):
            pair = ast.Compare(left, [first], [middle]), ast.Compare(middle, [second], [right])
            return " & ".join(f"({ast.unparse(each)})" for each in pair)
    return ed.source(node)


def wrong_shape(incident: Incident) -> Iterator[Mend]:
    """One value where a tuple of one was meant, a list where its items were, or too many to unpack."""
    site = incident.site
    ed = site.ed
    for call in site.suspects(ast.Call) if not incident.is_a("NameError") else ():
        for each, (start, end) in zip(call.args, ed.items(call), strict=False):
            if (start, end) != ed.span(each) and not isinstance(each, ast.Tuple | ast.GeneratorExp):
                why = "add a comma, since brackets alone make no tuple"
                yield Mend(LIKELY, why, [ed.splice(start, end, f"({ed.source(each)},)", call)])
            elif isinstance(each, ast.List) and each.elts and not incident.fault.direct:
                why = f"pass the items one by one, since `{last_name(call)}` refused the list"
                yield Mend(FAIR, why, [ed.replace(each, ed.source(each)[1:-1].strip().rstrip(","))])
    for call in site.suspects(ast.Call) if incident.is_a("TypeError", "ValueError") else ():
        for each in call.args[-1:]:
            if (held := site.value(each)) and held.kind in ("list", "tuple"):
                why = f"pass the items one by one, since `{last_name(call)}` refused them together"
                yield Mend(FAIR, why, [ed.replace(each, f"*{operand(ed, each)}")])
        if call.args[1:]:
            start, end = ed.items(call)[0][0], ed.items(call)[len(call.args) - 1][1]
            why = f"pass them as one tuple, since `{last_name(call)}` refused them apart"
            yield Mend(PLAUSIBLE, why, [ed.splice(start, end, f"({ed.text[start:end]})", call)])
    for node in (
        site.suspects(ast.BinOp, ast.AugAssign) if incident.says(r"for \+=?: '(set|dict)' and '\1'") else ()
    ):
        at = ed.text.index("+", ed.span(next(ast.iter_child_nodes(node)))[1])
        yield Mend(SURE, "join them with `|`, since they cannot be added", [ed.splice(at, at + 1, "|", node)])
    for statement in site.parts(ast.Assign) if incident.says("values to unpack") else ():
        target, value = statement.targets[0], statement.value
        if isinstance(target, ast.Tuple) and incident.says("too many"):
            if isinstance(value, ast.Call) and last_name(value) == "split" and len(value.args) < 2:
                code = f"{'' if value.args else 'maxsplit='}{len(target.elts) - 1}"
                yield Mend(LIKELY, "split no more often than there are names", [ed.add(value, code)])
            for index in range(len(target.elts), -1, -1):
                yield Mend(
                    FAIR + NEXT * (len(target.elts) - index),
                    "take the extra value too",
                    [ed.add(target, "_", index)],
                )


def unhandled(incident: Incident) -> Iterator[Mend]:
    """A handler or a test of type that names some classes, and not the one that came."""
    raised = incident.fault.kinds[0]
    slip = incident.is_a("NameError", "ImportError")  # catching these would only hide the mistake
    for site in incident.sites if not slip and incident.fault.how == RAISED else ():
        ed, chain = site.ed, [site.statement, *site.ed.ancestors(site.statement)]
        for inner, outer in itertools.pairwise(chain):
            for handler in outer.handlers if isinstance(outer, ast.Try) and inner in outer.body else ():
                known = (
                    each
                    for each in incident.fault.kinds[:-2]
                    if hasattr(builtins, each) or each in site.frame.names
                )
                if handler.type and (name := next(known, None)):
                    why = f"catch `{name}` too, since the handler let {raised} through"
                    yield Mend(PLAUSIBLE, why, [widened(ed, handler.type, name)])
        for call in (
            (each for each in ast.walk(site.function) if isinstance(each, ast.Call)) if site.function else ()
        ):
            if last_name(call) == "isinstance" and len(call.args) == 2:
                kind = site.frame.names.get(ast.unparse(call.args[0]), "")
                if (hasattr(builtins, kind) or kind in site.frame.names) and kind not in map(
                    last_name, ast.walk(call.args[1])
                ):
                    yield Mend(
                        PLAUSIBLE + NEXT,
                        f"accept `{kind}` too, which is what came",
                        [widened(ed, call.args[1], kind)],
                    )


def stray_comma(incident: Incident) -> Iterator[Mend]:
    for each in operands(incident.site) if "tuple" in incident.words else ():
        for ed, node, _ in origins(incident, incident.site, each.node):
            if isinstance(node, ast.Tuple) and len(node.elts) == 1:
                why = "drop the comma, which makes a tuple of it"
                yield Mend(
                    SURE if ed.source(node)[-1] == "," else FAIR,
                    why,
                    [ed.replace(node, ed.source(node.elts[0]))],
                )


def changed_copy(incident: Incident) -> Iterator[Mend]:
    """A warning says that an assignment, or a method that works in place, reached only a copy."""
    for site in incident.sites[-1:] if incident.says("(?is)(?:set|assign).* copy") else ():
        ed, why = site.ed, "change the table itself, since this changed only a copy"
        indexer = said[1] if (said := incident.says(r"(\.\w+)\[\w+, ?\w+\] =")) else ""
        match site.statement:
            case ast.Expr(ast.Call(ast.Attribute(part), args, named) as call):
                for index in (at for at, each in enumerate(named, len(args)) if each.arg == "inplace"):
                    start = ed.span(call)[0]
                    yield Mend(
                        SURE,
                        why,
                        [ed.splice(start, start, f"{ed.source(part)} = ", call), ed.drop(call, index)],
                    )
            case ast.Assign([ast.Subscript(ast.Subscript(table, first), second) as target]) | ast.AugAssign(
                ast.Subscript(ast.Subscript(table, first), second) as target
            ):
                owner = operand(ed, table).removesuffix(indexer) + indexer
                pairs = sorted(
                    [(first, second), (second, first)], key=lambda pair: isinstance(pair[0], ast.Constant)
                )
                for rank, (row, column) in enumerate(pairs):
                    yield Mend(
                        SURE + NEXT * rank,
                        why,
                        [ed.replace(target, f"{owner}[{ed.source(row)}, {ed.source(column)}]")],
                    )
