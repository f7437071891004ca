"""Two forms of one thing that do not mix: naive and aware times, text and bytes, objects and JSON."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from progfix.propose.errors.conversions import CONVERSIONS, Conversion
from progfix.propose.errors.incident import Incident
from progfix.propose.errors.kinds import offered_by, operands
from progfix.propose.errors.origins import Origin, origins
from progfix.propose.mends import FAIR, LIKELY, NEXT, PLAUSIBLE, SURE, TIE, Mend
from progfix_mutators.code.editing import Editor, Splice
from progfix_mutators.code.imports import Import, imports, resolved
from progfix_mutators.code.precedence import argument, operand
from progfix_mutators.code.trees import last_name
from progfix_mutators.code.writing import literal, quoted, renamed

ENCODINGS = ("utf-8", "utf-8-sig", "cp1252", "latin-1")
OTHER_BUFFER = {"StringIO": "BytesIO", "BytesIO": "StringIO"}
CAPTURING = {"check_output", "run", "Popen"}  # of subprocess, which gives bytes unless asked for text


def _calls_near(incident: Incident) -> Iterator[tuple[Editor, ast.Call]]:
    """Those in the functions of the traceback, the innermost first, and those that made the operands."""
    found = [
        (site.ed, node) for site in incident.sites[::-1] for node in ast.walk(site.function or site.ed.tree)
    ]
    trails = (origins(incident, incident.site, each.node) for each in operands(incident.site))
    made = [(ed, node) for trail in trails for ed, node, _ in trail]
    found += [(ed, node) for ed, each in made for node in ast.walk(ed.function_of(each) or each)]
    yield from ((ed, node) for ed, node in dict.fromkeys(found) if isinstance(node, ast.Call) and ed.file)


def naive_time(incident: Incident) -> Iterator[Mend]:
    if not incident.says("(?is)naive.*aware|aware.*naive"):
        return
    site = incident.site
    for node, value, kinds in operands(site):
        if (value and value.aware is not False) or (kinds and not value):
            continue
        trail = origins(incident, site, node)
        trail += [
            each
            for at, made, _ in trail
            if isinstance(made, ast.BinOp)
            for each in [Origin(at, made.left, 1)]
        ]
        for ed, made, depth in trail:
            name = "datetime.UTC" if Import("datetime", "UTC") in imports(ed) else "datetime.timezone.utc"
            utc, needed = resolved(ed, name, incident.project.texts)
            why = f"give {quoted(made)} a zone, since it meets a time that has one"
            if splices := _with_zone(ed, made, utc):
                yield Mend(SURE + depth * NEXT / 3, why, [*splices, *needed])
            elif not isinstance(made, ast.Constant):
                source = isinstance(made, ast.Call) and not incident.project.functions(last_name(made))
                cost = FAIR - 2 * NEXT * source + NEXT * (not value)
                yield Mend(
                    cost, why, [ed.replace(made, f"{operand(ed, made)}.replace(tzinfo={utc})"), *needed]
                )


def _with_zone(ed: Editor, node: ast.expr, utc: str) -> list[Splice]:
    name = last_name(node)
    if isinstance(node, ast.Attribute) and name in ("now", "utcnow"):  # a field's default factory
        return [ed.replace(node, f"lambda: {ed.source(node.value)}.now({utc})")]
    if not isinstance(node, ast.Call):
        return []
    if name in ("utcnow", "today", "utcfromtimestamp"):
        return [
            renamed(ed, node.func, "now" if name == "today" else name.removeprefix("utc")),
            ed.add(node, utc),
        ]
    if (name, len(node.args) + len(node.keywords)) in (("now", 0), ("fromtimestamp", 1)):
        return [ed.add(node, utc)]
    factories = [each.value for each in node.keywords if isinstance(each.value, ast.Attribute)]
    made = [splice for each in factories for splice in _with_zone(ed, each, utc)]
    return [ed.add(node, f"tzinfo={utc}")] if name in ("datetime", "combine") else made


def text_or_bytes(incident: Incident) -> Iterator[Mend]:
    """The cause is most often in how a file or a pipe was opened."""
    undecodable = incident.is_a("UnicodeError") or "BOM" in incident.words
    if not undecodable and not {"bytes", "binary"} & incident.words:
        return
    for rank, (ed, call) in enumerate(each for each in _calls_near(incident)):
        name, cost = last_name(call), SURE + NEXT + rank * TIE
        given = {each.arg: each.value for each in call.keywords}
        if name == "open":
            position = (
                0
                if isinstance(call.func, ast.Attribute) and not incident.project.dotted(ed, call.func)
                else 1
            )
            mode = given.get("mode") or next(iter(call.args[position:]), None)
            old = mode.value if isinstance(mode, ast.Constant) and isinstance(mode.value, str) else "r"
            text = "t" * bool(incident.project.dotted(ed, call.func))  # `gzip.open` reads bytes by default
            for new in (
                [old.replace("b", text)] if "b" in old else [f"{old}b", *([f"{old}t"] if text else [])]
            ):
                splices = [
                    ed.replace(mode, literal(ed, new, mode)) if mode else ed.add(call, literal(ed, new))
                ]
                yield Mend(
                    cost + FAIR * undecodable, f"open it in mode `{new}`, since text met bytes", splices
                )
        elif name in OTHER_BUFFER and not undecodable:
            spelt, needed = resolved(ed, f"io.{OTHER_BUFFER[name]}", incident.project.texts)
            yield Mend(
                cost,
                f"use `{OTHER_BUFFER[name]}`, since text met bytes",
                [ed.replace(call.func, spelt), *needed],
            )
        elif name in CAPTURING and incident.project.dotted(ed, call.func).startswith("subprocess."):
            yield Mend(
                cost, "ask for its output as text, since it came as bytes", [ed.add(call, "text=True")]
            )
        elif name.endswith(("_text", "_bytes")) and not undecodable:
            other = name.rpartition("_")[0] + ("_bytes" if name.endswith("_text") else "_text")
            yield Mend(cost, f"use `{other}`, since text met bytes", [renamed(ed, call.func, other)])
        if undecodable and name in ("open", "read_text", "write_text", "decode", "encode"):
            old_code = given.get("encoding") or (
                next(iter(call.args), None) if name.endswith("code") else None
            )
            for later, encoding in enumerate(ENCODINGS):
                code = literal(ed, encoding, old_code)
                splice = ed.replace(old_code, code) if old_code else ed.add(call, f"encoding={code}")
                yield Mend(
                    LIKELY + NEXT * later,
                    f"use the encoding `{encoding}`, since the one in use failed",
                    [splice],
                )


def not_serialisable(incident: Incident) -> Iterator[Mend]:
    """Convert the values of that class wherever the failing run put one into a dict."""
    if not (named := incident.says(r"(?:type |type: )(?:\w+\.)*(\w+) is not (?:JSON )?serializable")):
        return
    site, kind = incident.site, named[1]
    culprits = [each for each in incident.fault.culprits if each.kind == kind]
    takes = {kind, *(name for each in culprits for name in each.kinds)}
    forms = [
        (LIKELY + each.rarity, each)
        for each in CONVERSIONS
        if "serializable" in each.wanted_by and takes & set(each.takes.split())
    ]
    forms += [
        (cost, Conversion("{dot}" + suffix, "", object, "", False))
        for each in culprits
        for cost, suffix in offered_by(each, set())
    ]
    held = list(_held_in_dicts(incident, kind))
    groups = [[(ed, node) for ed, node, sure in held if sure]]
    groups += [[(ed, node)] for ed, node, sure in held if not sure]
    for cost, conversion in forms:
        for group in groups:
            splices = [
                ed.replace(node, conversion.template.format(x=argument(ed, node), dot=operand(ed, node)))
                for ed, node in group
            ]
            yield Mend(cost + NEXT, f"convert the {kind}, which JSON cannot hold", splices)
    for call in site.suspects(ast.Call):
        for cost, function in (
            (FAIR + NEXT, "str"),
            (PLAUSIBLE, "list"),
            (PLAUSIBLE, "float"),
            (PLAUSIBLE, "vars"),
        ):
            yield Mend(
                cost,
                f"pass `default={function}`, since JSON cannot hold a {kind}",
                [site.ed.add(call, f"default={function}")],
            )


def _held_in_dicts(incident: Incident, kind: str) -> Iterator[tuple[Editor, ast.expr, bool]]:
    """Values of dicts that a failing case built, and whether each was seen to be of the kind."""
    observation = incident.observation
    for file, lines in observation.lines_run.items():
        if ed := incident.project.editor(file):
            seen = {
                (line, name): each.partition("[")[0] for line, name, each in observation.kinds.get(file, ())
            }
            for node, parent in ed.parents.items():
                stored = (
                    isinstance(parent, ast.Assign)
                    and isinstance(parent.targets[0], ast.Subscript)
                    and node is parent.value
                )
                if isinstance(node, ast.expr) and (
                    stored or (isinstance(parent, ast.Dict) and node in parent.values)
                ):
                    met = seen.get((ed.line(node), ast.unparse(node)))
                    unknown = met is None and isinstance(
                        node, ast.Call | ast.Attribute | ast.Subscript | ast.BinOp | ast.SetComp
                    )
                    if ed.line(node) in lines and (met == kind or unknown):
                        yield ed, node, met == kind
