"""Define a variable that the change reads and nothing sets."""

from __future__ import annotations

import ast
import itertools
from collections.abc import Iterator, Sequence

from progfix.propose.changes import gaps, rewriting, values
from progfix.propose.changes.change import Change, ChangedFile, Proposal, propose
from progfix.propose.changes.costs import CERTAIN, DOUBTFUL, LIKELY, STEP, TIE_BREAK
from progfix_mutators.code import imports, names, trees
from progfix_mutators.code.editing import Editor, Splice
from progfix_mutators.code.writing import at_start, quoted

MOST_VALUES, MOST_PLACES = 6, 3  # for one name
LOOPS = (ast.For, ast.AsyncFor, ast.While)


def definitions(change: Change) -> Iterator[Proposal]:
    for file, name, uses, deleted in gaps.undefined(change):
        yield from _imported(change, file, name)
        if deleted:
            yield from _hoisted(change, file, name)
        else:
            yield from _defined(change, file, name, uses)
    for each in gaps.lost(change):
        yield from _hoisted(change, each.file, each.name)
    for file in change.files:
        yield from _set_too_late(change, file)
        yield from _retyped(file)


def _defined(change: Change, file: ChangedFile, name: str, uses: Sequence[ast.Name]) -> Iterator[Proposal]:
    ed = file.new
    offers = [*_replaced(file, uses), *_borrowed(change, ed, name, uses[0])]
    starts = values.initial(ed, uses)
    shared = name.isupper() or ed.function_of(uses[0]) is None
    if starts.sure or shared:  # a local that stays a guessed constant is nothing that a person would write
        first = LIKELY if starts.sure else DOUBTFUL + STEP
        offers += [(first + STEP * rank, each) for rank, each in enumerate(starts.codes)]
    offers = sorted(each for each in offers if rewriting.fits(ed, uses[0], each[1]))
    for cost, value in offers[:MOST_VALUES]:
        code = f"{name} = {value}"
        why = f"your change uses `{name}`, which nothing sets before then"
        if shared:
            yield propose([_at_top(ed, uses[0], code)], cost, why, name)
            continue
        places = _places(ed, uses, value in starts.codes)
        for rank, place in enumerate(places[:MOST_PLACES]):
            yield propose([ed.insert_before(place, code)], cost + rank * STEP, why, name)


def _replaced(file: ChangedFile, uses: Sequence[ast.Name]) -> Iterator[tuple[float, str]]:
    """A new name often stands for the expression whose place it took."""
    for each in file.revision.differences:
        if each.new in uses and isinstance(each.old, ast.expr):
            yield CERTAIN + LIKELY * isinstance(each.old, ast.Name), file.old.source(each.old)


def _borrowed(change: Change, ed: Editor, name: str, use: ast.Name) -> Iterator[tuple[float, str]]:
    """What other functions set the name to; a like name's value, adapted; or the object's attribute."""
    for node in names.spelt(ed, name):
        match ed.parents[node]:
            case ast.Assign([target], value) if target is node and not names.reads(ed, name, value):
                if not isinstance(value, ast.Constant):
                    yield LIKELY + STEP * (not change.is_fresh(ed, node)), ed.source(value)
    function = ed.function_of(use)
    for statement in trees.statements(function) if function else ():
        match statement:
            case ast.Assign([ast.Name(other)], value):
                pairs = [
                    each
                    for each in itertools.zip_longest(other.split("_"), name.split("_"))
                    if each[0] != each[1]
                ]
                if len(pairs) == 1 and all(pairs[0]) and "_" in name:
                    spelt = {
                        each: each.replace(*pairs[0])
                        for each in map(trees.name_of, trees.parts(value))
                        if pairs[0][0] in each
                    }
                    yield LIKELY + LIKELY * (not spelt), rewriting.adapted(ed, [value], spellings=spelt)
    for spelling in (name, f"_{name}", f"__{name}"):
        if any(each.ed is ed for each in change.definitions(spelling)) and not name.isupper():
            yield LIKELY + STEP, f"self.{spelling}"


def _places(ed: Editor, uses: Sequence[ast.Name], is_start: bool) -> list[ast.stmt]:
    """The statements before which a definition would reach every use. A start goes before a loop."""
    first, last = min(uses, key=names.position), max(uses, key=names.position)
    places = []
    for holder in ed.ancestors(first):
        if isinstance(holder, ast.stmt) and not ed.is_elif(holder) and ed.function_of(holder):
            block = ed.block(holder)
            if any(each in block for each in ed.ancestors(last)):
                places.append(holder)
    return sorted(places, key=lambda each: is_start and not isinstance(each, LOOPS))


def _at_top(ed: Editor, use: ast.AST, code: str) -> Splice:
    """With the module's other constants, ahead of the use."""
    body = ed.tree.body
    user = next(each for each in ed.ancestors(use) if each in body)
    assert isinstance(user, ast.stmt)
    earlier = body[: body.index(user)]
    constants = [each for each in earlier if isinstance(each, ast.Assign | ast.AnnAssign)]
    if constants and ed.function_of(use):
        return ed.insert_after(constants[-1], code)
    return ed.insert_before(user, code + "\n\n" * isinstance(user, trees.Definition))


def _imported(change: Change, file: ChangedFile, name: str) -> Iterator[Proposal]:
    """The change defines the name in another file, as when code moves; or imports it there."""
    ed = file.new
    for other, _, revision in change.files:
        for node in names.spelt(other, name):
            if (
                other is not ed
                and node in revision.fresh
                and names.is_definition(other, node)
                and names.home(other, node, name) is other.tree
            ):
                wanted = imports.Import(imports.module_name(other.file, change.texts, ed), name)
                why = f"your change defines `{name}` in {other.file}; import it"
                yield propose(imports.add_import(ed, wanted, change.texts), CERTAIN, why, name)
    for other, old, _ in change.files if name not in file.old.named else ():
        for each in (each for each in imports.imports(old) if each.local == name and other is not ed):
            wanted = imports.absolute(each, other.file, change.texts)
            why = f"your change uses `{name}`, which {other.file} imports"
            yield propose(imports.add_import(ed, wanted, change.texts), CERTAIN + STEP, why, name)


def _hoisted(change: Change, file: ChangedFile, name: str) -> Iterator[Proposal]:
    """The change deleted a `try` or `if` that chose between definitions: one of them is still needed."""
    ed, old, revision = file
    why = f"your change drops the alternatives for `{name}`, and one is still needed"
    inner = [
        each
        for each in revision.removed
        if old.parents[each] in revision.removed and not old.function_of(each)
    ]
    for rank, statement in enumerate(inner):
        cost = CERTAIN + rank * TIE_BREAK
        if isinstance(statement, imports.Statement):
            for each in (each for each in imports.imported_by(statement) if each.local == name):
                splices = imports.add_import(ed, imports.absolute(each, ed.file, change.texts), change.texts)
                yield propose(splices, cost, why, name)
        elif isinstance(statement, ast.Assign) and name in map(trees.name_of, statement.targets):
            hunk = next(each for each in revision.hunks if statement in each.old)
            if isinstance(hunk.below, ast.stmt) and hunk.below in ed.tree.body:
                yield propose([ed.insert_before(hunk.below, old.source(statement))], cost, why, name)


def _set_too_late(change: Change, file: ChangedFile) -> Iterator[Proposal]:
    """A variable that the new code sets on some paths only, or only adds to."""
    ed = file.new
    seen = set()
    for node in file.revision.fresh:
        function = ed.function_of(node) if isinstance(node, ast.Name) else None
        name = trees.name_of(node)
        if not function or (function, name) in seen or names.home(ed, node, name) is not function:
            continue
        seen.add((function, name))
        spelt = names.spelt(ed, name, function)
        uses = [each for each in spelt if isinstance(each, ast.Name)]
        sets: list[ast.AST] = [
            each for each in spelt if isinstance(each, ast.arg | ast.alias | trees.Definition)
        ]
        sets += [each for each in uses if each in trees.targets(names.statement_of(ed, each))]
        added_to = any(isinstance(ed.parents[each], ast.AugAssign) for each in uses)
        if (added_to and not sets) or ("UnboundLocalError" in change.errors and name in change.quoted):
            outer = names.inside(ed, function).parent
            while outer and isinstance(outer.node, ast.ClassDef):
                outer = outer.parent
            if owner := outer.owner(name) if outer else None:
                word = "nonlocal" if owner.parent else "global"
                why = f"your change assigns to `{name}`, which belongs to an outer scope"
                yield propose([at_start(ed, function, f"{word} {name}")], CERTAIN, why, name)
            yield from _defined(change, file, name, uses)


def _retyped(file: ChangedFile) -> Iterator[Proposal]:
    """The new code treats a collection as one of another kind than it starts as."""
    ed = file.new
    receivers = (
        each.value for each in file.revision.fresh if isinstance(each, ast.Attribute | ast.Subscript)
    )
    for name, shape, home in dict.fromkeys(
        (trees.name_of(each), trees.shape(each), values.reach(ed, each)) for each in receivers
    ):
        uses = [each for each in names.spelt(ed, name, home) if trees.shape(each) == shape] if name else []
        wanted = values.collections(ed, uses)
        for use in uses if 0 < len(wanted) < len(values.EMPTY) else ():
            start = ed.parents[use]
            if (
                isinstance(start, ast.Assign | ast.AnnAssign)
                and start.value
                and use is not start.value
                and start.value not in file.revision.fresh
            ):
                for kind in wanted if values.kind_of(start.value) not in (None, *wanted) else ():
                    why = f"your change uses {quoted(ed.source(use))} as a {kind.__name__}"
                    splices = values.converted(ed, start, kind)
                    yield propose(splices, CERTAIN + STEP * len(wanted), why, name, tied=True)
