"""What code like the suspect has, and the suspect lacks. The code that the change took out counts too."""

import ast
import functools
import heapq
import math
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from progfix.core.source import Context, Stream
from progfix.propose.proposer import Proposer
from progfix.propose.templates import by_line
from progfix_mutators.code import trees
from progfix_mutators.code.editing import Editor
from progfix_mutators.code.names import call_of, is_tested
from progfix_mutators.code.revision import differences
from progfix_mutators.code.trees import Statement
from progfix_mutators.evidence import Features, Offer
from progfix_mutators.templates.abstraction import Example, is_value, narrowest
from progfix_mutators.templates.engine import Draft, editable
from progfix_mutators.templates.learning import Renaming, applied, renaming, respelt

FAMILY = "neighbours"
DONORS, PAIRS, REACH = 6, 10, 2  # like statements; like expressions in them; statements on each side of one
LEAST_LIKENESS = 0.3
LONGEST = 8  # lines of a statement that is carried over
INERT = (ast.Import, ast.ImportFrom, ast.Pass, ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)


class Donor(NamedTuple):
    ed: Editor
    statement: Statement
    why: str
    features: Features


def neighbours(context: Context) -> Stream | None:
    return by_line(context, offers, FAMILY)


def offers(proposer: Proposer, ed: Editor, statement: Statement) -> Iterator[Offer]:
    engine, drafts = proposer.engine(ed), list[Draft]()
    for donor in _donors(proposer, ed, statement):
        for node, example, names, found in (*_parts(ed, statement, donor), *_around(ed, statement, donor)):
            drafts += applied(engine, example, node, names, donor.why, {**donor.features, **found})
    return engine.offers(drafts)


@functools.lru_cache(maxsize=16)
def _index(ed: Editor) -> dict[str, list[Statement]]:
    """The statements by each label of their parts."""
    found: dict[str, list[Statement]] = {}
    for statement in ed.by_line.values():
        for label in trees.labels(statement) if not isinstance(statement, INERT) else ():
            found.setdefault(label, []).append(statement)
    return found


def _donors(proposer: Proposer, ed: Editor, statement: Statement) -> Iterator[Donor]:
    """The statements that share the rarest labels with this one."""
    shared: defaultdict[tuple[Editor, Statement], float] = defaultdict(float)
    revisions = {each.old: each.revision for each in proposer.change.files if each.new is ed}
    gone = {old: {*each.removed, *map(each.was.get, each.edited)} for old, each in revisions.items()}
    related = filter(None, map(proposer.project.editor, proposer.ranker.related(ed)))
    for home in (ed, *related, *gone):
        for label in trees.labels(statement):
            users = _index(home).get(label, [])
            for other in users:
                if other is not statement and (home not in gone or other in gone[home]):
                    shared[home, other] += math.log(len(home.by_line) / len(users))
    for (home, other), weight in heapq.nlargest(DONORS, shared.items(), lambda each: each[1]):
        line = f"line {other.lineno}" if home is ed else f"{home.file}:{other.lineno}"
        features = {
            FAMILY: 1.0,
            "neighbour's likeness": trees.likeness(statement, other),
            "neighbour's rare words": math.log1p(weight),
            "neighbour in the function": float(home.function_of(other) is ed.function_of(statement)),
            "neighbour is old code": float(home in gone),
            "neighbour is new code": float(other in proposer.change.fresh),
        }
        why = "as it was before your change" if home in gone else f"as in the like code around {line}"
        yield Donor(home, other, why, features)


Lesson = tuple[ast.AST, Example, Renaming, Features]  # where it applies, what it is, and what speaks for it


def _compounds(ed: Editor, statement: Statement) -> dict[ast.expr, bool]:
    """Its values that have parts, each with whether only its truth matters."""
    found = (each for each in editable(ed, statement) if isinstance(each, ast.expr) and trees.children(each))
    return {each: is_tested(ed, each) for each in found if not call_of(ed, each)}


def _parts(ed: Editor, statement: Statement, donor: Donor) -> Iterator[Lesson]:
    """Each way in which a like expression differs, once its operands have been given our names."""
    ours, theirs = _compounds(ed, statement), _compounds(donor.ed, donor.statement)
    pairs = [(trees.likeness(x, y), x, y) for x in ours for y in theirs if ours[x] == theirs[y]]
    for likeness, one, other in heapq.nlargest(PAIRS, pairs, lambda each: (0 < each[0] < 1, each[0])):
        if likeness < LEAST_LIKENESS:
            break
        home, made = respelt(other, renaming(other, one, whole=True))
        features = {"neighbour's expression": 1.0, "its likeness": likeness}
        found: list[tuple[ast.AST, ast.AST]] = [(one, made)]
        for each in differences(one, made, one, made):
            found.append((each.old, each.new) if each.old and each.new else each[2:])
            if isinstance(each.old_holder, ast.Call) and isinstance(each.new, ast.keyword) and not each.old:
                yield each.old_holder, _passing(ed, each.old_holder, each.new), {}, features
        for old, new in dict.fromkeys(found):
            if is_value(old) and is_value(new) and trees.shape(old) != trees.shape(new):
                example = narrowest(Example(ed, old, home, (new,)))
                if trees.is_chain(example.old) and trees.is_chain(example.new[0]):
                    continue  # the general templates try other names anyway
                yield example.old, example, {}, features


def _passing(ed: Editor, call: ast.Call, keyword: ast.keyword) -> Example:
    """The call with one keyword more, whatever else a like call has that differs."""
    home, made = respelt(ast.Call(call.func, call.args, [*call.keywords, keyword]), {})
    return Example(ed, call, home, (made,))


def _around(ed: Editor, statement: Statement, donor: Donor) -> Iterator[Lesson]:
    """What stands before or after a like statement, and the `if`, `with` or `try` that holds only that."""
    home, theirs = donor.ed, donor.statement
    if statement not in editable(ed, statement) or not isinstance(theirs, ast.stmt) or home.is_elif(theirs):
        return
    names, block = renaming(theirs, statement), home.block(theirs)
    present = {trees.shape(each) for each in (*ed.block(statement), *ed.ancestors(statement))}  # type: ignore[arg-type]
    at = block.index(theirs)
    for index in range(max(at - REACH, 0), min(at + REACH + 1, len(block))):
        other = block[index]
        if index != at and is_portable(other) and (names or trees.shape(other) not in present):
            run = (other, theirs) if index < at else (theirs, other)
            features = {"neighbour's statement": 1.0, "statements away": float(abs(index - at))}
            yield statement, Example(home, theirs, home, run), names, features
    outer = home.parents[theirs]
    if isinstance(outer, ast.If | ast.With | ast.Try) and outer.body == [theirs] and is_portable(outer):
        is_lacking = isinstance(outer, ast.Try) or trees.shape(outer) not in present
        if is_lacking and not getattr(outer, "orelse", None):
            yield statement, Example(home, theirs, home, (outer,)), names, {"neighbour's enclosure": 1.0}


def is_portable(statement: ast.stmt) -> bool:
    is_short = (statement.end_lineno or 0) - statement.lineno < LONGEST
    return is_short and not (isinstance(statement, (*INERT, *trees.EXITS)) or trees.is_docstring(statement))
