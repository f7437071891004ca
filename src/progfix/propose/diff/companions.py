"""A new name goes wherever its neighbours go: into imports, `__all__`, tables, and copying code."""

import ast
import itertools
import math
from collections import defaultdict
from collections.abc import Iterator

from progfix.propose.proposer import Proposer
from progfix_mutators.code import imports, names, syntax, trees
from progfix_mutators.code.editing import Editor, Listing, Splice
from progfix_mutators.code.project import Mention, Project
from progfix_mutators.code.writing import rewritten
from progfix_mutators.evidence import Offer

BEFORE, AFTER = 3, 2  # how many of a new name's neighbours are followed
MOST_NEWCOMERS = 12
MOST_MENTIONS = 80  # a neighbour with more is too common a word to follow
LARGEST_COPY = 30  # nodes; more is logic of the neighbour's own, not bookkeeping
ROLLS = (ast.List, ast.Tuple, ast.Set, ast.Dict, ast.ImportFrom)
SIMPLE = (ast.Assign, ast.AnnAssign, ast.AugAssign, ast.Expr, ast.Delete)

Neighbours = dict[str, bool]  # the nearest first, each with whether it comes before the new name


def companions(proposer: Proposer) -> Iterator[Offer]:
    for name, neighbours in itertools.islice(_newcomers(proposer).items(), MOST_NEWCOMERS):
        copies: dict[Mention, list[tuple[str, ast.AST]]] = defaultdict(list)
        for neighbour in neighbours:
            mentions = proposer.project.mentions(neighbour)
            for ed, node in mentions if len(mentions) <= MOST_MENTIONS else ():
                if (item := _item(ed, node)) and proposer.reached(ed, item):
                    copies[Mention(ed, ed.parents[item])].append((neighbour, item))
        for (ed, holder), found in copies.items():
            (neighbour, item), roll = found[0], len(dict(found))
            row = ed.block(item) if isinstance(item, ast.stmt) else trees.items(holder)
            is_import = isinstance(item, ast.alias)
            is_export = names.is_listed(ed, item) or (is_import and ed.file.endswith("__init__.py"))
            if any(names.spelt(ed, name, each) for each in row) or (is_import and not is_export):
                continue
            code = _copy(proposer.project, ed, item, neighbour, name)
            if (needed := _needs(proposer.project, ed, item, code, name)) is not None:
                # The more of the neighbours a place has, the surer it is to be a roll of them all.
                features = {"neighbours listed": math.log(roll), "is an export": float(is_export)}
                why = f"your change adds `{name}` beside `{neighbour}`; add it here too"
                splice = _placed(ed, item, code, name, neighbours[neighbour])
                yield Offer("add a companion", why, [splice, *needed], (), features)


def _newcomers(proposer: Proposer) -> dict[str, Neighbours]:
    found: dict[str, Neighbours] = defaultdict(dict)
    for ed, _, revision in proposer.change.files:
        rows = [(x.new, trees.items(x.new_holder)) for x in revision.differences if x.new and not x.old]
        added = (each for each in revision.added if ed.parents[each] not in revision.fresh)
        rows += [(each, [*ed.block(each)]) for each in added if isinstance(each, ast.stmt)]
        for node, row in rows:
            if name := _subject(ed, node):
                index = row.index(node)
                sides = (row[:index][::-1], BEFORE, True), (row[index + 1 :], AFTER, False)
                for side, most, precedes in sides:
                    others = filter(None, (_subject(ed, each) for each in side if each not in revision.fresh))
                    found[name] |= dict.fromkeys(itertools.islice(others, most), precedes)
    return found


def _subject(ed: Editor, node: ast.AST) -> str:
    """The name that an item or a statement brings in. Local variables have no companions."""
    if isinstance(node, ast.Assign | ast.AnnAssign):
        target = node.targets[0] if isinstance(node, ast.Assign) else node.target
        if isinstance(target, ast.Subscript):
            return trees.name_of(target.slice) if isinstance(target.slice, ast.Constant) else ""
        return trees.name_of(target) if names.is_definition(ed, target) else ""
    return "" if trees.name_of(node) in trees.RECEIVERS else trees.name_of(node)


def _item(ed: Editor, node: ast.AST) -> ast.AST | None:
    """The smallest element, entry, keyword or statement that is there for this name."""
    for each in (node, *ed.ancestors(node)):
        holder = ed.parents.get(each)
        is_compound = isinstance(each, ast.stmt) and not isinstance(each, SIMPLE)
        if is_compound or len(trees.parts(each)) > LARGEST_COPY:
            return None
        if isinstance(each, ast.Assign | ast.AnnAssign | ast.AugAssign):
            target = each.targets[0] if isinstance(each, ast.Assign) else each.target
            return each if node in trees.parts(target) and not isinstance(target, ast.Name) else None
        if isinstance(holder, ast.Dict) and each in holder.values:
            return holder.keys[holder.values.index(each)]
        is_listed = isinstance(holder, ROLLS) or isinstance(each, ast.keyword)
        if isinstance(each, ast.stmt) or (is_listed and each in trees.items(holder)):
            return each
    return None


def _copy(project: Project, ed: Editor, item: ast.AST, old: str, new: str) -> str:
    holder = ed.parents[item]
    row = [item, holder.values[holder.keys.index(item)]] if isinstance(holder, ast.Dict) else [item]  # type: ignore[arg-type]
    spellings = {f"_{old}": f"_{new}", old.lstrip("_"): new.lstrip("_"), old: new}
    for spelt in map(trees.name_of, trees.walk(row)):
        respelt = "_".join(new if word == old else word for word in spelt.split("_"))
        if respelt != spelt and project.definitions(respelt):  # as `read_csv` goes with "csv"
            spellings[spelt] = respelt
    return rewritten(ed, row, spellings)


def _needs(project: Project, ed: Editor, item: ast.AST, code: str, name: str) -> list[Splice] | None:
    """The import that the copy needs, if any. None if the copy cannot work here."""
    if isinstance(holder := ed.parents[item], ast.ImportFrom):
        held = imports.absolute(imports.imported_by(holder)[0], ed.file, project.texts)
        source = project.module(held.module, ed)
        return [] if source and name in names.inside(source, source.tree).bound else None
    brackets = {ast.Dict: "{{{}}}", ast.Call: "dict({})"}.get(type(holder), "{}")
    is_exported = names.is_listed(ed, item) and not ed.enclosing(item, ast.ClassDef)
    try:
        if names.fits(ed, item, syntax.parse(name if is_exported else brackets.format(code))):
            return []
    except SyntaxError:
        return None
    homes = (each.ed for each in project.definitions(name) if names.home(*each, name) is each.ed.tree)
    wanted = [imports.Import(imports.module_name(each.file, project.texts, ed), name) for each in homes]
    return imports.add_import(ed, wanted[0], project.texts) if wanted else None


def _placed(ed: Editor, item: ast.AST, code: str, name: str, is_after: bool) -> Splice:
    if isinstance(item, ast.stmt):
        return ed.insert_after(item, code) if is_after else ed.insert_before(item, code)
    holder = ed.parents[item]
    assert isinstance(holder, Listing)
    row = trees.items(holder)
    spelt = list(map(trees.name_of, row))
    if len(row) > 1 and all(spelt) and spelt == sorted(spelt) and not isinstance(holder, ast.Call):
        return ed.add(holder, code, sorted([*spelt, name]).index(name))
    return ed.add(holder, code, row.index(item) + is_after)
