"""A call that does not fit its callee: mend the arguments, by the callee's real signature."""

from __future__ import annotations

import ast
import itertools
from collections.abc import Iterator

from progfix.propose.errors.calls import (
    MISSING,
    SURPLUS,
    TWICE,
    UNEXPECTED,
    alike_calls,
    failed_call,
    keywords,
    same_calls,
)
from progfix.propose.errors.incident import Incident, Site
from progfix.propose.errors.origins import origins
from progfix.propose.errors.spelling import spelling_cost
from progfix.propose.mends import FAIR, LIKELY, NEXT, PLAUSIBLE, POSSIBLE, SURE, TIE, Mend, in_each_place
from progfix.worker.errors.records import CLASS, Signature
from progfix_mutators.code.editing import Editor, Splice
from progfix_mutators.code.precedence import operand
from progfix_mutators.code.spelling import likeness
from progfix_mutators.code.trees import last_name
from progfix_mutators.code.writing import quoted, renamed

NO_KEYWORDS = r"takes no keyword arguments|positional-only arguments passed as keyword"
NAMES_TRIED = 6  # parameters for a keyword, or variables for an argument


def misfitting_call(incident: Incident) -> Iterator[Mend]:
    site = incident.site
    if not site.ed.file or not (found := failed_call(incident)):
        return
    call, signature = found
    if unexpected := incident.says(UNEXPECTED):
        yield from _unexpected(incident, call, signature, unexpected[unexpected.lastindex or 1])
    if missing := incident.says(MISSING):
        yield from _missing(incident, call, signature, missing[1].split("'")[1::2])
    if incident.says(SURPLUS):
        yield from _surplus(incident, call, signature)
    if (twice := incident.says(TWICE)) and signature:
        yield from _twice(site, call, signature, twice[1])
    if incident.says(NO_KEYWORDS) and call.keywords:
        splices = [site.ed.replace(each, site.ed.source(each.value)) for each in call.keywords]
        yield Mend(SURE, f"pass by position, as `{last_name(call)}` requires", splices)


def _unexpected(incident: Incident, call: ast.Call, signature: Signature | None, old: str) -> Iterator[Mend]:
    if old not in keywords(call):
        return
    owner, callee = incident.fault.owner, last_name(call)
    members = {each.name: each.signature for each in owner.members if each.signature} if owner else {}

    def occurrences(new: str | None) -> list[tuple[Editor, ast.Call, ast.keyword]]:
        siblings = [
            name
            for name, each in members.items()
            if old not in each.keywords and not each.more_keywords and new in (None, *each.keywords)
        ]
        same = same_calls(incident, call, lambda other: old in keywords(other), siblings)
        return [(ed, each, given) for ed, each in same for given in each.keywords if given.arg == old]

    free = signature.unfilled(len(call.args), keywords(call)) if signature else []
    free = [name for name in free if signature and name in signature.keywords]
    required = [name for name in free if signature and name in signature.required]
    costs = {name: min(spelling_cost(old, name), SURE if name in required else POSSIBLE) for name in free}
    for name in sorted(costs, key=costs.__getitem__)[:NAMES_TRIED]:
        splices = [renamed(ed, given, name) for ed, _, given in occurrences(name)]
        cost = min(costs[name], FAIR + NEXT * len(free))
        yield Mend(
            cost, f"pass `{name}`, since `{callee}` has no parameter `{old}`", splices[:1], splices[1:]
        )
    dropped = [
        ed.drop(each, [*each.args, *each.keywords].index(given)) for ed, each, given in occurrences(None)
    ]
    yield Mend(
        PLAUSIBLE + 2 * NEXT, f"drop `{old}`, which `{callee}` does not take", dropped[:1], dropped[1:]
    )
    # An option that has become a method of its own: `fillna(method="ffill")` is `ffill()`.
    chosen = [
        (ed, each, given)
        for ed, each, given in occurrences(None)
        if getattr(given.value, "value", None) in members
    ]
    if chosen and chosen[0][1] is call:
        parts = [
            [
                renamed(ed, each.func, vars(given.value)["value"]),
                ed.drop(each, [*each.args, *each.keywords].index(given)),
            ]
            for ed, each, given in chosen
        ]
        why = f"call the method that `{old}` names, since `{callee}` no longer takes it"
        yield in_each_place(SURE, why, parts)


def _missing(
    incident: Incident, call: ast.Call, signature: Signature | None, names: list[str]
) -> Iterator[Mend]:
    site, callee = incident.site, last_name(call)
    ed = site.ed
    if (
        isinstance(call.func, ast.Attribute)
        and (receiver := site.value(call.func.value))
        and receiver.role == CLASS
    ):
        yield from _on_instance(incident, call, call.func)
    if call.args and (value := site.value(last := call.args[-1])) and value.kind in ("tuple", "list", "dict"):
        code = "*" * (1 + (value.kind == "dict")) + operand(ed, last)
        yield Mend(
            LIKELY, f"spread {quoted(last)} over the parameters of `{callee}`", [ed.replace(last, code)]
        )
    at_hand = [name for name, kind in site.frame.names.items() if kind not in ("module", "function", "class")]
    cls = ed.enclosing(call, ast.ClassDef)
    stored = (each for each in ast.walk(cls) if isinstance(each, ast.Attribute)) if cls else ()
    at_hand += [
        code
        for each in stored
        if (code := ast.unparse(each)) == f"self.{each.attr}" and isinstance(each.ctx, ast.Store)
    ]
    given = [ast.unparse(each) for each in call.args]
    at_hand = [each for each in dict.fromkeys(at_hand) if each not in given]
    # Arguments that bear their parameters' names show which one was left out, wherever that is.
    order = list(signature.positional) if signature else []
    named = [last_name(each) for each in call.args]
    if order and all(each in order for each in named):
        names = [each for each in order[: len(named) + len(names)] if each not in named] or names

    def passing(codes: list[str]) -> list[Splice]:
        if order and not call.keywords and all(name in order for name in names):
            sources = [ed.source(each) for each in call.args]
            for name, code in zip(names, codes, strict=True):
                sources.insert(order.index(name), code)
            if len(names) > 1:
                return [ed.replace(call, f"{ed.source(call.func)}({', '.join(sources)})")]
            return [ed.add(call, codes[0], min(order.index(names[0]), len(call.args)))]
        return [ed.add(call, ", ".join(f"{name}={code}" for name, code in zip(names, codes, strict=True)))]

    choices = [
        sorted(at_hand, key=lambda code: -likeness(name, code.removeprefix("self.")))[:NAMES_TRIED]
        for name in names
    ]
    for codes in itertools.islice(zip(*choices, strict=True), NAMES_TRIED if len(names) == 1 else 1):
        cost = max(
            spelling_cost(name, code.removeprefix("self.")) for name, code in zip(names, codes, strict=True)
        )
        why = f"pass {quoted(', '.join(codes))}, since `{callee}` needs `{', '.join(names)}`"
        yield Mend(min(cost + NEXT, PLAUSIBLE + cost * TIE), why, passing(list(codes)))


def _on_instance(incident: Incident, call: ast.Call, method: ast.Attribute) -> Iterator[Mend]:
    """A method was called on its class."""
    site = incident.site
    ed, value = site.ed, site.value(method.value)
    why = f"call `{method.attr}` on an instance, since {quoted(method.value)} is the class"
    if "self" in site.frame.names and (cls := ed.enclosing(call, ast.ClassDef)):
        inherited = any(ast.dump(base) == ast.dump(method.value) for base in cls.bases)
        if inherited or ast.unparse(method.value) == cls.name:
            yield Mend(SURE, why, [ed.replace(method.value, "super()" if inherited else "self")])
    for name, kind in site.frame.names.items():
        if value and kind == value.kinds[0] and name != "self":
            yield Mend(LIKELY, why, [ed.replace(method.value, name)])
    for at, node, depth in origins(incident, site, method.value):
        if value and last_name(node) == value.kinds[0] and not isinstance(node, ast.Call):
            yield Mend(SURE if depth else FAIR, why, [at.replace(node, f"{at.source(node)}()")])


def _surplus(incident: Incident, call: ast.Call, signature: Signature | None) -> Iterator[Mend]:
    site, callee = incident.site, last_name(call)
    ed, args = site.ed, call.args
    if any(isinstance(each, ast.Starred) for each in args):
        return
    why = f"since `{callee}` takes fewer arguments by position"
    for index, each in enumerate(args):
        stray = last_name(each) == "self" or (signature and _others_are_named(args, each, signature))
        yield Mend(
            SURE if stray else PLAUSIBLE + NEXT * (len(args) - index),
            f"drop {quoted(each)}, {why}",
            [ed.drop(call, index)],
        )
    room = len(signature.positional) if signature else 1
    extra = args[room:]
    if signature and extra:
        free = [name for name in signature.unfilled(room, keywords(call)) if name in signature.keywords]
        for rank, names in enumerate(itertools.islice(itertools.combinations(free, len(extra)), NAMES_TRIED)):
            same = alike_calls(incident, call)
            parts = [
                [
                    at.replace(each, f"{name}={at.source(each)}")
                    for name, each in zip(names, other.args[room:], strict=True)
                ]
                for at, other in same
            ]
            yield in_each_place(LIKELY + NEXT * rank, f"pass `{', '.join(names)}` by name, {why}", parts)
    if room and extra:  # several where one tuple or list is wanted
        start, end = ed.items(call)[room - 1][0], ed.items(call)[len(args) - 1][1]
        for rank, brackets in enumerate(("()", "[]")):
            splice = ed.splice(start, end, brackets[0] + ed.text[start:end] + brackets[1], call)
            yield Mend(FAIR + NEXT * rank, f"pass them as one, {why}", [splice])


def _others_are_named(args: list[ast.expr], stray: ast.expr, signature: Signature) -> bool:
    return tuple(last_name(each) for each in args if each is not stray) == signature.positional != ()


def _twice(site: Site, call: ast.Call, signature: Signature, name: str) -> Iterator[Mend]:
    ed, why = site.ed, f"since `{last_name(call)}` gets `{name}` twice"
    for index, each in enumerate(call.args):
        yield Mend(
            SURE if last_name(each) == "self" else PLAUSIBLE,
            f"drop {quoted(each)}, {why}",
            [ed.drop(call, index)],
        )
    if name in keywords(call) and name in signature.positional:
        later = call.args[signature.positional.index(name) :]
        free = [
            each
            for each in signature.positional[signature.positional.index(name) + 1 :]
            if each not in keywords(call)
        ]
        splices = [
            ed.replace(each, f"{other}={ed.source(each)}") for each, other in zip(later, free, strict=False)
        ]
        yield Mend(LIKELY, f"pass the others by name, {why}", splices)
        given = next(each for each in call.keywords if each.arg == name)
        for other in signature.unfilled(len(call.args), keywords(call))[:NAMES_TRIED]:
            yield Mend(FAIR, f"pass it as `{other}`, {why}", [renamed(ed, given, other)])
