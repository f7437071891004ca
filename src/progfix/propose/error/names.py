"""A name that is not defined, or not yet: import it, respell it, or define it."""

import ast
import builtins
from collections.abc import Iterator

from progfix.propose.error.arguments import declared, replaced
from progfix.propose.error.modules import providers
from progfix.propose.error.renames import MISSPELT, left_over, renames, stand_ins
from progfix.propose.symptom import Symptom
from progfix_mutators.code import names, references, trees
from progfix_mutators.code.editing import Editor, Splice, applied, difference, editor
from progfix_mutators.code.imports import Import, add_import, drop_import, imports, orphaned_imports, refer
from progfix_mutators.code.project import Mention
from progfix_mutators.code.spelling import nearest
from progfix_mutators.code.writing import at_start, literal
from progfix_mutators.evidence import GUESS, Offer, in_each_place
from progfix_mutators.templates.wants import assignments

MOST_PLACES = 2  # for a definition
IMPORTING = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ExceptHandler)  # may have imports of their own


def undefined_name(symptom: Symptom) -> Iterator[Offer]:
    name, at = symptom.fault.missing, symptom.at
    node = next((each for each in at.parts(ast.Name) if each.id == name), None)
    if not symptom.is_a("NameError") or node is None or not at.ed.file:
        return
    is_bound = names.scope_at(at.ed, node).owner(name)
    if not is_bound:
        yield from left_over(symptom, node, names.uses(at.ed, name, None))
    if not symptom.is_a("UnboundLocalError"):
        yield from imported(symptom, name)
        if names.is_annotation(at.ed, node):
            splices = add_import(at.ed, Import("__future__", "annotations"), symptom.project.texts)
            why = f"postpone annotations, since `{name}` is not defined when they are read"
            yield Offer("postpone", why, splices if is_bound else [])
    yield from _as_member(symptom, node)
    if is_bound:
        yield from _made_local(symptom, node)
    else:
        yield from _respelt(symptom, node)
        yield from _as_parameter(symptom, node)
    yield from _assigned(symptom, node)
    if isinstance(at.ed.parents[node], ast.Subscript | ast.Compare | ast.Dict | ast.keyword):
        splice = at.ed.replace(node, literal(at.ed, name, node))
        yield Offer("quote a name", f"quote `{name}`, which is not defined", [splice], (), GUESS)


def stray_receiver(symptom: Symptom) -> Iterator[Offer]:
    """As in `self.inner()` for an inner function, and `Math.min()`."""
    ed, missing = symptom.at.ed, symptom.fault.missing
    is_due = symptom.is_a("NameError", "AttributeError") and missing not in symptom.change.words["gone"]
    for node in symptom.at.parts(ast.Attribute):
        if is_due and isinstance(node.value, ast.Name) and missing in (node.value.id, node.attr):
            if names.is_known(ed, node, node.attr) or isinstance(node.ctx, ast.Store):
                why = f"write `{node.attr}` alone, since there is no `{missing}`"
                yield Offer("drop a receiver", why, [ed.replace(node, node.attr)])


def imported(symptom: Symptom, name: str) -> Iterator[Offer]:
    ed, project = symptom.at.ed, symptom.project
    olds = (each.old for each in symptom.change.files if each.new is ed)
    dropped = {each for old in olds for each, at in imports(old).items() if at in old.tree.body}
    for wanted in providers(symptom, ed, name):
        spelt, needed = refer(ed, wanted.module, name, project.texts)
        if wanted.name and not wanted.alias and spelt != name and not needed:  # the file has the module
            splices = [ed.replace(each, spelt) for each in names.uses(ed, name, None)]
            yield Offer("qualify a name", f"write `{spelt}`, since `{name}` alone is not defined", splices)
            if wanted not in dropped and name not in symptom.change.words["new"]:
                continue
        splices = _where_it_is_used(symptom, wanted) or _with_its_kin(symptom, wanted)
        for held, statement in imports(ed).items():  # it may be imported only for type checkers
            guard = ed.parents[statement]
            if held.local == name and isinstance(guard, ast.If) and len(statement.names) == 1:
                splices.append(ed.remove(statement if guard.body[1:] or guard.orelse else guard))
        others = (each for each in project.editors(name) if each is not ed and _lacks(each, name))
        elsewhere = [splice for each in others for splice in add_import(each, wanted, project.texts)]
        why = f"add `{wanted}`, since `{name}` is not defined"
        yield Offer("import", why, splices, elsewhere, GUESS if wanted in dropped else {})


def _where_it_is_used(symptom: Symptom, wanted: Import) -> list[Splice]:
    """A file that has only ever imported it within a block may have a cycle or an extra to keep out."""
    ed = symptom.at.ed
    versions = [ed, *(each.old for each in symptom.change.files if each.new is ed)]
    earlier = [x.parents[imports(x)[wanted]] for x in versions if wanted in imports(x)]
    holders = {ed.enclosing(each, *IMPORTING) for each in names.uses(ed, wanted.local, None)}
    if earlier and all(isinstance(x, IMPORTING) for x in earlier) and len(holders) == 1:
        return add_import(ed, wanted, symptom.project.texts, holders.pop())
    return []


def _with_its_kin(symptom: Symptom, wanted: Import) -> list[Splice]:
    """With all that the change needs of that module, and less the imports beside it that it orphaned."""
    ed, files = symptom.at.ed, symptom.project.texts
    first = add_import(ed, wanted, files)
    old = next((each.old for each in symptom.change.files if each.new is ed), None)
    if not (first and old):
        return first
    text = alone = applied(ed.text, first)
    for name in sorted(names.inside(ed, ed.tree).unbound & symptom.change.words["changed"] - names.GIVEN):
        for each in (x for x in providers(symptom, ed, name)[:1] if x.module == wanted.module):
            text = applied(text, add_import(editor(ed.file, text), each, files))
    for each in (x for x in orphaned_imports(old, ed) if abs(imports(ed)[x].lineno - first[0].line) <= 1):
        text = applied(text, [drop_import(editor(ed.file, text), each)])
    whole = Splice(ed.file, *difference(ed.text, text, whole_lines=True), first[0].line)
    return first if text == alone else [whole]


def _lacks(ed: Editor, name: str) -> bool:
    return name in names.inside(ed, ed.tree).unbound and all(each.name != "*" for each in imports(ed))


def _as_member(symptom: Symptom, node: ast.Name) -> Iterator[Offer]:
    ed, name, owner = symptom.at.ed, node.id, symptom.fault.owner
    cls, live = ed.enclosing(node, ast.ClassDef), [each.name for each in owner.members] if owner else []
    if cls and name in (*live, *references.members(ed, cls)):
        receiver = next((x for x in sorted(trees.RECEIVERS) if names.is_known(ed, node, x)), cls.name)
        uses = names.uses(ed, name, names.scope_at(ed, node).owner(name))
        here = [each for each in uses if ed.function_of(each) is symptom.at.function]
        rest = [each for each in uses if cls in ed.ancestors(each) and names.is_known(ed, each, receiver)]
        places = [[ed.replace(each, f"{receiver}.{name}") for each in part] for part in (here, rest)]
        why = f"write `{receiver}.{name}`, since `{name}` alone is not defined"
        yield in_each_place("add a receiver", why, places, {})


def _respelt(symptom: Symptom, node: ast.Name) -> Iterator[Offer]:
    ed, scope = symptom.at.ed, names.scope_at(symptom.at.ed, node)
    visible = {name for each in names.inside(ed, ed.tree).walk() for name in each.bound if scope.owner(name)}
    built_in = nearest(node.id, dir(builtins), MISSPELT)  # among so many, some are a little alike by chance
    found = dict(stand_ins(symptom, node.id, [*visible, *symptom.at.frame.names, *built_in]))
    # A variable that is set and never read is likely to be the one that was meant, whatever its name.
    for name in sorted(scope.bound - scope.read_within - trees.RECEIVERS - {"_"}) if scope.parent else ():
        found.setdefault(name, {"likeness": 0.0, "the change renames it back": 0.0})
    for other, features in found.items():
        home = names.home(ed, node, other)
        owner = home if isinstance(home, trees.Function) else ed.tree
        yield from renames(symptom, ed, owner, Mention(ed, node), (other, features))


def _as_parameter(symptom: Symptom, node: ast.Name) -> Iterator[Offer]:
    ed, name = symptom.at.ed, node.id
    for function in (each for each in ed.ancestors(node) if isinstance(each, trees.Function)):
        if name in trees.RECEIVERS:
            why = f"give `{function.name}` the `{name}` that it uses"
            yield Offer("add self", why, [ed.add(function, name, 0)])
        elif name.lstrip("_")[:1].islower():
            yield from declared(symptom, ed, function, name)


def _made_local(symptom: Symptom, node: ast.Name) -> Iterator[Offer]:
    """It has no value yet, because assigning to it hid an outer variable."""
    ed, name, function = symptom.at.ed, node.id, symptom.at.function
    if function is None or names.home(ed, node, name) is not function:
        return
    outer = names.scope_at(ed, function).owner(name)
    if outer and isinstance(outer.node, ast.ClassDef):
        outer = names.inside(ed, ed.tree).owner(name)
    if outer:
        word = "nonlocal" if outer.parent else "global"
        splice = at_start(ed, function, f"{word} {name}")
        if held := next((each for each in function.body if type(each).__name__.lower() == word), None):
            splice = ed.replace(held, f"{ed.source(held)}, {name}")
        why = f"declare `{name}` {word}, since assigning to it made it local"
        yield Offer("declare global", why, [splice])


def _assigned(symptom: Symptom, node: ast.Name) -> Iterator[Offer]:
    """Give a variable a first value, where that reaches every use."""
    ed, name, function = symptom.at.ed, node.id, symptom.at.function
    if names.call_of(ed, node) or names.is_annotation(ed, node) or name == "_":
        return
    uses = [each for each in names.spelt(ed, name, function) if isinstance(each, ast.Name)] or [node]
    reads = [each for each in uses if isinstance(each.ctx, ast.Load)]
    holders = [each for each in ed.ancestors(uses[0]) if isinstance(each, ast.stmt) and not ed.is_elif(each)]
    reaching = [x for x in holders if any(each in ed.block(x) for each in ed.ancestors(uses[-1]))]
    inner = [each for each in reaching if ed.function_of(each) is function]
    is_grown = any(isinstance(ed.parents[x], ast.AugAssign | ast.Attribute | ast.Subscript) for x in uses)
    inner.sort(key=lambda each: is_grown and not isinstance(each, ast.For | ast.While))
    why = f"set `{name}`, which is read before anything sets it"
    for place in reaching[-1:] if name.isupper() else inner[:MOST_PLACES]:
        for _, code in replaced(symptom, uses):
            yield Offer("name what was there", why, [ed.insert_before(place, f"{name} = {code}")])
        for each in assignments(symptom.proposer.engine(ed), place, name, is_above=True):
            # A second name for one use is the long way to write the first name there.
            other = each.splices[0].text.partition("=")[2].strip()
            if not (other.isidentifier() and names.scope_at(ed, node).owner(other) and len(reads) < 2):
                yield each._replace(why=why).having({"sets a variable": 1.0})
