"""A value of the wrong kind: convert it where it was made, or where it failed."""

from __future__ import annotations

import ast
import builtins
from collections.abc import Iterator
from typing import NamedTuple

from progfix.propose.errors.conversions import CONVERSIONS, Conversion
from progfix.propose.errors.incident import Incident, Site
from progfix.propose.errors.origins import origins
from progfix.propose.mends import FAIR, LESS, LIKELY, NEXT, PLAUSIBLE, POSSIBLE, SURE, Mend
from progfix.worker.errors.records import INSTANCE, Value
from progfix_mutators.code.editing import Editor, Splice
from progfix_mutators.code.imports import resolved
from progfix_mutators.code.precedence import argument, operand, put
from progfix_mutators.code.spelling import words
from progfix_mutators.code.trees import last_name
from progfix_mutators.code.writing import literal, quoted

UNSEEN_COST = 0.5  # for an operand, such as a call's result, whose class is only inferred from the message
# How methods that convert are named.
CONVERTING_STARTS, CONVERTING_ENDS = ("to", "as", "iso"), ("dump", "dict", "json", "item")
DISPLAYS = {
    ast.List: "list", ast.ListComp: "list", ast.Tuple: "tuple", ast.Set: "set", ast.SetComp: "set",
    ast.Dict: "dict", ast.DictComp: "dict", ast.JoinedStr: "str", ast.GeneratorExp: "generator",
}  # fmt: skip
# Messages about a format or an operator name no class, and stand for these words.
IMPLIED = {
    r"format code '[eEfFgG%]'": "float",
    r"format code '[dxXb]'|can't multiply sequence by non-int": "int",
    r"for /: 'str' and 'str'": "Path",
    r"for (?:-|\*\*|//?|\*\* or pow\(\)): 'str' and 'str'|bad operand type": "int float",
    r"for [-&|^]: 'list' and 'list'": "set",
    r"not all arguments converted": "int tuple",
    r"for \+: '(?:dict_\w+|range|map|generator|filter)' and": "list",
    r"must be encoded": "str",
    r"integer indices|string indices": "str",
}


class Operand(NamedTuple):
    node: ast.expr
    value: Value | None
    kinds: tuple[str, ...]  # none if they are not known


def operands(site: Site) -> list[Operand]:
    """What the failing operation worked on, and what those are put together from."""
    top = site.focus
    if isinstance(top, ast.stmt):  # such as the header of a loop, or `x += y`
        nodes = [each for each in site.parts(ast.expr) if site.ed.parents[each] is top]
        nodes += [inner for each in nodes if site.frame.span is None for inner in _inputs(each)]
    else:
        nodes = _inputs(top)
        if isinstance(top, ast.Tuple | ast.List) and isinstance(top.ctx, ast.Store):  # unpacking
            parent = site.ed.parents[top]
            nodes = [each for each in (getattr(parent, "iter", None), getattr(parent, "value", None)) if each]
        elif (
            isinstance(top, ast.Subscript)
            and isinstance(top.ctx, ast.Store)
            and isinstance(site.statement, ast.Assign)
        ):
            nodes.append(site.statement.value)
    for each in nodes:
        if isinstance(each, (*DISPLAYS, ast.Slice, ast.FormattedValue, ast.Starred, ast.BinOp)):
            nodes += _inputs(each)
    found = []
    for node in dict.fromkeys(nodes):
        if isinstance(node, ast.Slice | ast.FormattedValue | ast.Starred) or isinstance(
            site.ed.parents[node], ast.JoinedStr
        ):
            continue
        value = site.value(node)
        made = DISPLAYS.get(type(node)) or (last_name(node) if _is_builtin_class(node) else None)
        found.append(Operand(node, value, value.kinds if value else (made,) if made else ()))
    return found


def _is_builtin_class(node: ast.expr) -> bool:
    return isinstance(node, ast.Call) and isinstance(getattr(builtins, ast.unparse(node.func), None), type)


def _inputs(node: ast.AST) -> list[ast.expr]:
    match node:
        case ast.Call(function, args, keywords):
            receiver = [function.value] if isinstance(function, ast.Attribute) else []
            return [*args, *(each.value for each in keywords), *receiver]
        case ast.ListComp() | ast.SetComp() | ast.GeneratorExp():
            return [node.elt, *(each.iter for each in node.generators)]
        case ast.DictComp():
            return [node.key, node.value, *(each.iter for each in node.generators)]
    return [each for each in ast.iter_child_nodes(node) if isinstance(each, ast.expr)]


def wrong_kind(incident: Incident) -> Iterator[Mend]:
    if incident.is_a(
        "NameError", "ImportError", "LookupError", "ArithmeticError", "RecursionError", "Warning"
    ):
        return
    site, said = incident.site, set(incident.words)
    said.update(word for pattern, more in IMPLIED.items() if incident.says(pattern) for word in more.split())
    missing = incident.fault.missing if incident.is_a("AttributeError") else None
    found = operands(site)
    if owner := incident.fault.owner if missing else None:
        found = [
            Operand(each.value, owner, owner.kinds)
            for each in site.parts(ast.Attribute)
            if each.attr == missing
        ]
    elif incident.is_a("AttributeError"):  # a library asked an argument for what it lacks
        missing = asked[1] if (asked := incident.says(r"attribute '(\w+)'")) else incident.fault.missing
    for each in found:
        if each.value and each.value.role != INSTANCE:
            continue
        for conversion in CONVERSIONS:
            wanted = said & set(conversion.wanted_by.split()) - set(each.kinds[:1])
            if missing:
                wanted = {missing} if hasattr(conversion.gives, missing) else set()
            if wanted and (takes := _takes(conversion, each, said)) is not None:
                cost = LIKELY + takes + conversion.rarity
                yield from _converted(incident, each, conversion, cost)
                yield from _both(incident, each, found, conversion, cost)
        yield from _by_member(incident, each, said)
    yield from _inside(incident, found, said)


def _takes(conversion: Conversion, each: Operand, said: set[str]) -> float | None:
    """What it costs to suppose that the conversion takes the operand; None if it does not."""
    takes = set(conversion.takes.split())
    if not each.kinds:
        return UNSEEN_COST if takes & said else None
    own = each.value is not None and not each.value.name.startswith("builtins.")
    blamed = 0.0 if said & set(each.kinds) else LESS
    if "datetime" in each.kinds and conversion.gives.__name__ == "datetime":
        return None
    return blamed if takes & set(each.kinds) else blamed + LESS if own and "*" in takes else None


def _converted(incident: Incident, each: Operand, conversion: Conversion, cost: float) -> Iterator[Mend]:
    kind = each.kinds[0] if each.kinds else "value"
    for ed, node, depth in origins(incident, incident.site, each.node):
        if isinstance(getattr(node, "ctx", None), ast.Store) or (depth and not _could_be(node, each.kinds)):
            continue
        # Passing a value along does not make it, so only the end of the trail counts as its source.
        passes_on = isinstance(node, ast.Name) or (
            depth and any(incident.project.functions(last_name(node) or "?"))
        )
        shift = 0.0 if not depth else 2 * NEXT if passes_on or not conversion.at_source else -NEXT
        code, needed = _spelt(incident, ed, node, conversion)
        why = f"write {quoted(code)}, since the {kind} there raised {incident.fault.kinds[0]}"
        yield Mend(cost + shift + depth * NEXT / 3, why, [put(ed, node, code), *needed])


def _both(
    incident: Incident, first: Operand, found: list[Operand], conversion: Conversion, cost: float
) -> Iterator[Mend]:
    """The operands of one operator or call, where all are of the one wrong kind."""
    ed = incident.site.ed
    alike = [
        each.node
        for each in found
        if each.kinds == first.kinds and ed.parents[each.node] is ed.parents[first.node]
    ]
    if alike[1:] and alike[0] is first.node:
        spelt = [(node, *_spelt(incident, ed, node, conversion)) for node in alike]
        splices = [splice for node, code, needed in spelt for splice in (put(ed, node, code), *needed)]
        yield Mend(cost + NEXT, f"convert them all, since they raised {incident.fault.kinds[0]}", splices)


def _could_be(node: ast.expr, kinds: tuple[str, ...]) -> bool:
    made = type(node.value).__name__ if isinstance(node, ast.Constant) else DISPLAYS.get(type(node))
    return not made or not kinds or made in kinds


def _spelt(
    incident: Incident, ed: Editor, node: ast.expr, conversion: Conversion
) -> tuple[str, list[Splice]]:
    """The converted expression. A literal or a display is written as what it should have been."""
    function, needed = (
        resolved(ed, conversion.needs, incident.project.texts) if conversion.needs else ("", [])
    )
    template, text, gives = conversion.template, ed.source(node), conversion.gives
    inner = argument(ed, node)
    match node:
        case ast.Constant(str()) if gives is bytes and text.isascii():
            return f"b{text}", []
        case ast.Constant(bytes()) if gives is str:
            return text.replace("b", "", 1), []
        case ast.Constant(str(value)) if (
            template in ("int({x})", "float({x})") and value.replace(".", "", 1).isdecimal()
        ):
            return value, []
        case ast.Constant(int() | float()) if "str({x})" in template:
            return template.replace("str({x})", "{x}").format(x=literal(ed, text, node), f=function), needed
        case ast.BinOp(left, ast.Div(), _) if template == "int({x})":
            at = ed.text.index("/", ed.span(left)[1]) - ed.span(node)[0]
            return (f"{text[:at]}/{text[at:]}" if "\n" not in text else f"int({inner})"), []
        case ast.GeneratorExp() if template == "list({x})":
            return f"[{inner}]", []
        case ast.List(items) | ast.Tuple(items) | ast.Set(items) if template in (
            "list({x})",
            "tuple({x})",
            "set({x})",
        ):
            held = (text if isinstance(node, ast.List | ast.Set) else inner)[1:-1]
            if gives is tuple:
                return f"({held.rstrip(',')},)" if len(items) == 1 else f"({held})", []
            return f"[{held}]" if gives is list else f"{{{held}}}" if items else "set()", []
        case ast.Dict([]) if gives in (set, list):
            return "set()" if gives is set else "[]", []
    if isinstance(node, ast.GeneratorExp) and not template.endswith("({x})"):
        inner = text
    return template.format(x=inner, dot=operand(ed, node), f=function), needed


def _by_member(incident: Incident, each: Operand, said: set[str]) -> Iterator[Mend]:
    """An object of a library's or the project's may offer what was wanted, as an enum has its `value`."""
    site = incident.site
    if not site.ed.file or isinstance(getattr(each.node, "ctx", None), ast.Store):
        return
    for culprit in incident.fault.culprits:
        if culprit.kind in each.kinds or (not each.kinds and culprit.kind in said):
            for cost, suffix in offered_by(culprit, said):
                code = operand(site.ed, each.node) + suffix
                why = (
                    f"write {quoted(code)}, since the {culprit.kind} itself raised {incident.fault.kinds[0]}"
                )
                yield Mend(cost + UNSEEN_COST * (not each.kinds), why, [site.ed.replace(each.node, code)])


def offered_by(culprit: Value, said: set[str]) -> Iterator[tuple[float, str]]:
    for member in culprit.members:
        public, parts = member.name[0] != "_", words(member.name)
        if member.holds or (member.kinds and not member.called and "Mapping" in member.kinds):
            yield LIKELY + NEXT * (not public), f".{member.name}"
        elif (
            public
            and not member.called
            and member.kinds
            and (member.kinds[0] in said or member.name == "value")
        ):
            yield FAIR if member.name == "value" else PLAUSIBLE, f".{member.name}"
        elif public and member.called and (not member.signature or member.signature.fits(0, ())):
            if parts and (parts[0].startswith(CONVERTING_STARTS) or parts[-1] in CONVERTING_ENDS):
                plain = any(
                    word in said or word in ("list", "dict", "dump", "json", "item")
                    for word in (parts[-1], parts[-1][2:])
                )
                yield FAIR if plain else POSSIBLE, f".{member.name}()"


def _inside(incident: Incident, found: list[Operand], said: set[str]) -> Iterator[Mend]:
    """The items of a container are of the wrong kind, as for `join` and `sum`."""
    site = incident.site
    for node, value, kinds in found if site.ed.file else ():
        if isinstance(site.ed.parents[node], ast.Call) and not isinstance(
            node, ast.GeneratorExp | ast.ListComp
        ):
            for function in ("str", "int", "float"):
                held = set(value.inside) if value else set() if kinds and kinds[0] == "str" else said
                asked = function in said or (function == "float" and "int" in said)
                if asked and held & said - {function} and ("item" in said or "str" in held):
                    code = f"map({function}, {argument(site.ed, node)})"
                    cost = (
                        SURE if "item" in said and function == "str" else FAIR + NEXT * (function == "float")
                    )
                    yield Mend(
                        cost,
                        f"write {quoted(code)}, since its items are of the wrong kind",
                        [site.ed.replace(node, code)],
                    )
