"""A key that is not there: respell it on either side, convert it, or look one level in."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from progfix.propose.errors.incident import Incident, Site
from progfix.propose.errors.origins import origins
from progfix.propose.errors.spelling import nearest
from progfix.propose.mends import FAIR, LESS, LIKELY, NEXT, PLAUSIBLE, SURE, Mend
from progfix_mutators.code.editing import Editor
from progfix_mutators.code.precedence import argument, operand
from progfix_mutators.code.trees import last_name
from progfix_mutators.code.writing import literal, quoted, renamed

FEW_KEYS = 8  # with more, a key that is unlike the missing one is a blind guess
TIDYING = ("lower", "upper", "strip", "title")
MARK = "\N{ZERO WIDTH NO-BREAK SPACE}"  # a byte order mark, read as text


def missing_key(incident: Incident) -> Iterator[Mend]:
    fault, site = incident.fault, incident.site
    key = fault.missing
    if not incident.is_a("KeyError") or key is None:
        return
    # With no subscript, as in `frame.groupby("key")`, any part of the statement may have the keys.
    holders = [fault.owner] if fault.owner and fault.owner.keys is not None else site.frame.values.values()
    keys = list(dict.fromkeys(each for holder in holders for each in holder.keys or ()))
    if not keys:  # the mapping was a call's result, and is gone: the keys that the failing cases wrote
        for file in incident.observation.lines_run:
            if ed := incident.project.editor(file):
                keys += [
                    each.value
                    for each in ed.parents
                    if isinstance(each, ast.Constant) and _makes_key(ed, each)
                ]
    yield from _respelt(incident, key, keys)
    for node in site.suspects(ast.Subscript) if site.ed.file else ():
        yield from _converted(site, node, key, keys)
        for member in fault.owner.members if fault.owner and fault.owner.kind == "dict" else ():
            if member.holds:
                code = f"{operand(site.ed, node.value)}[{literal(site.ed, member.name, node.slice)}]"
                why = f"look in `{member.name}`, which is where the key `{key}` is"
                yield Mend(LIKELY, why, [site.ed.replace(node.value, code)])
    if f"{MARK}{key}" in keys:
        for ed, call in incident.project.calls("open"):
            code = literal(ed, "utf-8-sig")
            given = [each.value for each in call.keywords if each.arg == "encoding"]
            splice = ed.replace(given[0], code) if given else ed.add(call, f"encoding={code}")
            yield Mend(
                SURE / 2, "read it as `utf-8-sig`, since the first key has a byte order mark", [splice]
            )


def _constants(incident: Incident, value: object) -> list[tuple[Editor, ast.Constant]]:
    editors = incident.project.editors(str(value))
    nodes = ((ed, node) for ed in editors for node in ed.parents if isinstance(node, ast.Constant))
    return [(ed, node) for ed, node in nodes if node.value == value and type(node.value) is type(value)]


def _respelt(incident: Incident, key: object, keys: list[object]) -> Iterator[Mend]:
    site, texts = incident.site, [each for each in keys if isinstance(each, str) and MARK not in each]
    if not isinstance(key, str):
        return
    written = _constants(incident, key)
    made = {
        origin.node for node in site.suspects(ast.Subscript) for origin in origins(incident, site, node.slice)
    }
    asking = [(ed, node) for ed, node in written if node in made or node in site.parts(ast.Constant)]
    costs = dict.fromkeys(texts if len(texts) <= FEW_KEYS else (), PLAUSIBLE + LESS)
    for cost, other in nearest(key, texts):
        costs[other] = cost
        # The spelling that the project has only once is the one that slipped.
        theirs = [(ed, node) for ed, node in _constants(incident, other) if _makes_key(ed, node)]
        if len(theirs) == len(_constants(incident, other)) == 1:
            ed, node = theirs[0]
            shift = -NEXT if len(written) > 1 or not written else 2 * NEXT
            why = f"spell the key `{other}` as it is looked up, `{key}`"
            yield Mend(cost + shift, why, [ed.replace(node, literal(ed, key, node))])
    for other, cost in costs.items():
        for ed, node in asking:
            lookup = ed.parents[node]
            twins = [
                each
                for at, each in written
                if at is ed
                and isinstance(lookup, ast.Subscript)
                and ast.dump(ed.parents[each]) == ast.dump(lookup)
            ]
            twins = twins if not any(_makes_key(*pair) for pair in written) else []
            splices = [ed.replace(each, literal(ed, other, each)) for each in (node, *twins)]
            yield Mend(cost, f"use the key `{other}`, since there is no `{key}`", splices[:1], splices[1:])
    for given in site.parts(ast.keyword):  # `"{name}".format(nmae=...)`
        if given.arg and last_name(site.ed.parents[given]) == "format" and site.ed.file:
            for cost, _ in nearest(key, [given.arg], least=0):
                yield Mend(
                    cost, f"pass it as `{key}`, which the template asks for", [renamed(site.ed, given, key)]
                )


def _makes_key(ed: Editor, node: ast.Constant) -> bool:
    parent = ed.parents[node]
    stored = isinstance(parent, ast.Subscript) and isinstance(parent.ctx, ast.Store)
    return stored or (isinstance(parent, ast.Dict) and node in parent.keys)


def _converted(site: Site, node: ast.Subscript, key: object, keys: list[object]) -> Iterator[Mend]:
    ed, index = site.ed, node.slice
    if isinstance(index, ast.Slice | ast.Tuple):
        return
    forms: dict[str, object] = {}
    if isinstance(key, str):
        forms |= {f"{operand(ed, index)}.{name}()": getattr(key, name)() for name in TIDYING}
        forms[f"{operand(ed, index)}.strip().lower()"] = key.strip().lower()
        forms[f"{operand(ed, index)}.encode()"] = key.encode(errors="replace")
        forms[f"int({argument(ed, index)})"] = int(key) if key.strip().isdecimal() else None
    elif isinstance(key, bytes):
        forms[f"{operand(ed, index)}.decode()"] = key.decode(errors="replace")
    else:
        forms[f"str({argument(ed, index)})"] = str(key)
    for rank, (code, form) in enumerate((code, form) for code, form in forms.items() if form in keys):
        code = literal(ed, form, index) if isinstance(index, ast.Constant) else code
        why = f"look up {quoted(code)}, since the key is `{form!r}` and not `{key!r}`"
        yield Mend(LIKELY + NEXT * rank, why, [ed.replace(index, code)])
    owner = site.value(node.value)
    if type(key) is int and owner and not owner.defined and owner.kind != "dict":
        yield Mend(
            FAIR,
            f"index by position, since `{key}` is no label",
            [ed.replace(node.value, f"{operand(ed, node.value)}.iloc")],
        )
