"""The call that failed, the calls that are sure to fail like it, and other ways to make it."""

from __future__ import annotations

import ast
import sys
from collections.abc import Callable, Iterable, Iterator

from progfix.propose.errors.incident import Incident
from progfix.propose.errors.spelling import nearest
from progfix.propose.mends import FAIR, LESS, LIKELY, NEXT, PLAUSIBLE, Mend
from progfix.worker.errors.records import Signature
from progfix_mutators.code.editing import Editor
from progfix_mutators.code.imports import imports
from progfix_mutators.code.spelling import words
from progfix_mutators.code.trees import last_name
from progfix_mutators.code.writing import renamed

# Python's own wordings, those of functions written in C included.
UNEXPECTED = r"unexpected keyword argument '(\w+)'|'(\w+)' is an invalid keyword|arguments: '(\w+)'"
MISSING = r"missing (?:\d+ )?required (?:positional |keyword-only )?arguments?:? (.*)"
SURPLUS = r"takes .*(?:given|no arguments)|expected (?:at most )?\d+ arguments?, got"
TWICE = r"multiple values for (?:keyword )?argument '(\w+)'"

TWIN = 0.6  # likeness of two functions' names
STEM = 5  # letters by which `exist_ok` answers FileExistsError

Call = tuple[Editor, ast.Call]


def failed_call(incident: Incident) -> tuple[ast.Call, Signature | None] | None:
    """The call that the message is about, with the signature that its caller sees."""
    site, named = incident.site, incident.says(r"(\w+)\(\)")
    calls = site.suspects(ast.Call)
    call = next(
        (each for each in calls if named and last_name(each) == named[1]), calls[0] if calls else None
    )
    if call is None or not incident.is_a("TypeError"):
        return None
    value, callee = site.value(call.func), incident.fault.callee
    signature = value.signature if value else None
    if callee and callee.signature and (signature is None or signature.more_keywords):
        signature = callee.signature
        if signature.positional[:1] in (("self",), ("cls",)):
            signature = signature.bound()
    return call, signature


def keywords(call: ast.Call) -> list[str]:
    return [each.arg for each in call.keywords if each.arg]


def twin_function(incident: Incident) -> Iterator[Mend]:
    """A library refused a call that a function of a like name may take, such as `loads` for `load`."""
    site, owner = incident.site, incident.fault.owner
    for call in site.suspects(ast.Call) if owner and site.ed.file and not incident.is_a("NameError") else ():
        if (
            owner
            and isinstance(call.func, ast.Attribute)
            and any(m.name == call.func.attr for m in owner.members)
        ):
            old, count, names = call.func.attr, len(call.args), keywords(call)
            fitting = [
                m for m in owner.members if m.called and m.signature and m.signature.fits(count, names)
            ]
            for cost, name in nearest(old, (each.name for each in fitting if each.name[0] != "_"), TWIN):
                # Of two that would do, the one that calls itself safe is the one to suggest.
                cost += (0 if incident.says(MISSING) else LIKELY) - 2 * NEXT * ("safe" in words(name))
                same = alike_calls(incident, call)[: None if incident.says(MISSING) else 1]
                splices = [renamed(ed, each.func, name) for ed, each in same]
                yield Mend(
                    cost, f"call `{name}`, since `{old}` refused these arguments", splices[:1], splices[1:]
                )


def alike_calls(incident: Incident, call: ast.Call) -> list[Call]:
    """The call, and those of the same function that pass as many arguments and the same keywords."""
    shape = len(call.args), keywords(call)
    return same_calls(incident, call, lambda other: (len(other.args), keywords(other)) == shape)


def same_calls(
    incident: Incident, call: ast.Call, also: Callable[[ast.Call], bool], names: Iterable[str] = ()
) -> list[Call]:
    """The call, and others that are sure to be of the same function, or of these of its siblings."""
    project, site, found = incident.project, incident.site, []
    value = site.value(call.func)
    unique = bool(value and value.defined) and len(list(project.nodes(last_name(call), ast.stmt))) == 1
    for name in dict.fromkeys([last_name(call), *names]):
        for ed, other in project.calls(name) if name else ():
            if dotted := project.dotted(site.ed, call.func):
                sure = project.dotted(ed, other.func) == f"{dotted.rpartition('.')[0]}.{name}"
            else:
                receivers = [ast.unparse(getattr(each.func, "value", each.func)) for each in (call, other)]
                sure = receivers[0] == receivers[1] and (
                    ed is site.ed or bool(_libraries(ed) & _libraries(site.ed))
                )
            if other is not call and (sure or (unique and name == last_name(call))) and also(other):
                found.append((ed, other))
    return [(site.ed, call), *found]


def _libraries(ed: Editor) -> set[str]:
    return {each.module.partition(".")[0] for each in imports(ed)} - sys.stdlib_module_names - {""}


def switch(incident: Incident) -> Iterator[Mend]:
    """A library's function raised, and has options that are on or off, such as `exist_ok`."""
    site, spoken = incident.site, words(" ".join([incident.fault.kinds[0], incident.fault.message]))
    for call in site.suspects(ast.Call) if site.ed.file else ():
        given = {each.arg: each.value for each in call.keywords}
        for name, state in incident.fault.switches:
            named = any(
                len(part) >= STEM - 1 and word.startswith(part[:STEM])
                for part in words(name)
                for word in spoken
            )
            splice = (
                site.ed.replace(given[name], str(not state))
                if name in given
                else site.ed.add(call, f"{name}={not state}")
            )
            why = f"pass `{name}={not state}`, since `{last_name(call)}` raised {incident.fault.kinds[0]}"
            yield Mend(FAIR if named else PLAUSIBLE + LESS, why, [splice])
