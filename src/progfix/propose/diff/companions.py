"""A new name goes wherever its neighbours go: into exports, tables, calls, statements and branches."""

import ast
import itertools
import math
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence

from progfix.propose.proposer import Proposer
from progfix_mutators.code import imports, names, spelling, syntax, trees
from progfix_mutators.code.editing import Editor, Listing, Splice
from progfix_mutators.code.project import Mention, Project
from progfix_mutators.code.writing import rewritten
from progfix_mutators.evidence import Offer

BEFORE, AFTER = 3, 2  # how many of a new name's neighbours are followed
MOST_NEWCOMERS = 12
MOST_MENTIONS = 80  # a neighbour with more is too common a word to follow
LARGEST_COPY = 30  # nodes; more is logic of the neighbour's own, not bookkeeping
ROLLS = (ast.List, ast.Tuple, ast.Set, ast.Dict, ast.ImportFrom)
SIMPLE = (ast.Assign, ast.AnnAssign, ast.AugAssign, ast.Expr, ast.Delete, ast.Return)
CASES: tuple[Callable[[str], str], ...] = (str, str.lower, str.upper)

Neighbours = dict[str, bool]  # the nearest first, each with whether it comes before the new name
Places = dict[Mention, list[tuple[str, ast.AST]]]


def companions(proposer: Proposer) -> Iterator[Offer]:
    project, newcomers = proposer.project, _newcomers(proposer)
    for name, neighbours in itertools.islice(newcomers.items(), MOST_NEWCOMERS):
        kin = spelling.nearest(name, newcomers)  # a copy may need one too, as a new handler needs its new tag
        others = {old: other for other in kin for old in newcomers[other]}
        places = _places(proposer, name, neighbours)
        for (ed, _), found in places.items():
            neighbour, item = found[0]
            code = copied(project, ed, item, neighbour, name, others)
            if (needed := _needs(project, ed, item, code, name)) is not None:
                features = {
                    # The more of the neighbours a place has, the surer it is to be a roll of them all.
                    "companion's neighbours": math.log(len(dict(found))),
                    "companion's neighbour is far": math.log1p([*neighbours].index(neighbour)),
                    "companion's likeness": spelling.likeness(name, neighbour),
                    "companion's places": math.log(len(places)),
                    "companion's size": math.log(len(trees.parts(item))),
                    "companion is named again": math.log(code.lower().count(name.strip("_").lower()) or 1),
                }
                why = f"your change adds `{name}` beside `{neighbour}`; add it here too"
                splice = _placed(ed, item, code, name, neighbours[neighbour])
                yield Offer("add a companion", why, [splice, *needed], (), features)


def _places(proposer: Proposer, name: str, neighbours: Neighbours) -> Places:
    """The items that are there for the neighbours, by the first of each row that lacks the name."""
    found: Places = defaultdict(list)
    for neighbour in neighbours:
        mentions = proposer.project.mentions(neighbour)
        for ed, node in mentions if len(mentions) <= MOST_MENTIONS else ():
            item = _item(ed, node)
            if item is None or (isinstance(item, ast.alias) and not ed.file.endswith("__init__.py")):
                continue
            row, function = _row(ed, item), ed.function_of(item)
            is_due = proposer.reached(ed, item) or (function and names.spelt(ed, name, function))
            if is_due and not any(names.spelt(ed, name, each) for each in row):
                found[Mention(ed, row[0])].append((neighbour, item))
    return found


def _row(ed: Editor, item: ast.AST) -> Sequence[ast.AST]:
    """The item and its siblings. Those of an `elif` are the siblings of its `if`."""
    if ed.is_elif(item):
        return _row(ed, ed.parents[item])
    return ed.block(item) if isinstance(item, ast.stmt) else trees.items(ed.parents[item])


def _newcomers(proposer: Proposer) -> dict[str, Neighbours]:
    found: dict[str, Neighbours] = defaultdict(dict)
    words = proposer.change.words["new"] - names.COMMON
    for ed, _, revision in proposer.change.files:
        items = (each.new for each in revision.differences if each.new and not each.old)
        added = (x for x in revision.added if isinstance(x, ast.stmt) and ed.parents[x] not in revision.fresh)
        for node in (x for x in (*items, *added) if not ed.is_elif(x)):
            new = (x for x in _subjects(ed, node) if trees.name_of(x) in words)
            subject = node if trees.name_of(node) else next(new, None)
            row = trees.items(ed.function_of(node)) if isinstance(node, ast.arg) else _row(ed, node)
            if subject is None or node not in row:
                continue
            name, index = trees.name_of(subject), row.index(node)
            like = {x: _counterpart(ed, x, node, subject) for x in row if x not in revision.fresh}
            for side, most, precedes in (row[:index][::-1], BEFORE, True), (row[index + 1 :], AFTER, False):
                nearest = itertools.islice(filter(None, map(like.get, side)), most)
                found[name] |= dict.fromkeys(nearest, precedes)
            for other in spelling.nearest(name, filter(None, like.values()), most=AFTER):
                found[name].setdefault(other, True)
    return found


def _subjects(ed: Editor, node: ast.AST) -> Iterator[ast.AST]:
    """The parts whose names an item or a statement may be there for. Local variables have no companions."""
    for part in trees.parts(node):
        is_local = isinstance(part, ast.Name) and isinstance(names.home(ed, part, part.id), trees.Function)
        if trees.name_of(part) not in ("", *trees.RECEIVERS) and (part is node or not is_local):
            yield part


def _counterpart(ed: Editor, sibling: ast.AST, node: ast.AST, subject: ast.AST) -> str:
    """The name that is to the sibling what the subject is to the new node."""
    shared = set(map(trees.name_of, trees.parts(node)))
    like = (x for x in _subjects(ed, sibling) if type(x) is type(subject) or x is sibling)
    return next((name for name in map(trees.name_of, like) if name not in shared), "")


def _item(ed: Editor, node: ast.AST) -> ast.AST | None:
    """The smallest element, entry, keyword, statement or branch that is there for this name."""
    for each in (node, *ed.ancestors(node)):
        holder = ed.parents[each]
        if len(trees.parts(each)) > LARGEST_COPY:
            break
        if isinstance(each, ast.stmt):
            branch = holder if isinstance(holder, ast.If) and holder.body == [each] else each
            body = branch.body if isinstance(branch, ast.If) else [each]
            is_small = len(body) == 1 and len(trees.parts(body[0])) <= LARGEST_COPY
            return branch if is_small and isinstance(body[0], SIMPLE) else None
        if isinstance(holder, ast.Dict) and each in holder.values:
            return holder.keys[holder.values.index(each)]
        is_record = isinstance(holder, ast.Tuple) and isinstance(ed.parents[holder], ROLLS)
        is_listed = isinstance(holder, ROLLS) or isinstance(each, ast.keyword)
        if is_listed and not is_record and each in trees.items(holder):
            return each
    return None


def copied(project: Project, ed: Editor, item: ast.AST, old: str, new: str, others: Mapping[str, str]) -> str:
    """An item, an entry, a statement or a branch, with one name for another."""
    holder, parts = ed.parents[item], [item]
    if isinstance(holder, ast.Dict):
        parts.append(holder.values[holder.keys.index(item)])  # type: ignore[arg-type]
    elif isinstance(item, ast.If):
        parts = [item.test, *item.body]
    spellings = {f"_{old}": f"_{new}", old.lstrip("_"): new.lstrip("_"), old: new}
    for spelt, case in itertools.product(map(trees.name_of, trees.walk(parts)), CASES):
        respelt = re.sub(rf"(?<![^_]){case(old.strip('_'))}(?![^_])", case(new.strip("_")), spelt)
        if respelt != spelt and project.mentions(respelt):  # as `read_csv` and `CSV` go with "csv"
            spellings.setdefault(spelt, respelt)
    code = rewritten(ed, parts, {**others, **spellings})
    return f"if {code}" if isinstance(item, ast.If) else code


def _needs(project: Project, ed: Editor, item: ast.AST, code: str, name: str) -> list[Splice] | None:
    """The import that the copy needs, if any. None if the copy cannot work here."""
    if isinstance(holder := ed.parents[item], ast.ImportFrom):
        held = imports.absolute(imports.imported_by(holder)[0], ed.file, project.texts)
        source = project.module(held.module, ed)
        return [] if source and name in names.inside(source, source.tree).bound else None
    if code.startswith((f"{ed.source(item)}:", f"{trees.name_of(item)}=")):  # the key is there already
        return None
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
    if isinstance(item, ast.If) and (item.orelse or ed.is_elif(item)):
        return ed.add_branch(item, code)
    if isinstance(item, ast.stmt):
        return ed.insert_after(item, code) if is_after else ed.insert_before(item, code)
    holder = ed.parents[item]
    assert isinstance(holder, Listing)
    row = trees.items(holder)
    spelt = list(map(trees.name_of, row))
    if len(row) > 1 and all(spelt) and spelt == sorted(spelt) and not isinstance(holder, ast.Call):
        return ed.add(holder, code, sorted([*spelt, name]).index(name))
    return ed.add(holder, code, row.index(item) + is_after)
