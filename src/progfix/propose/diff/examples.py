"""Each edit of the user's is an example. Its template is applied to the like places that they missed."""

import ast
import heapq
import itertools
import math
from collections import defaultdict
from collections.abc import Iterator

from progfix.propose.change import ChangedFile
from progfix.propose.neighbours import is_portable
from progfix.propose.offers import TOGETHER
from progfix.propose.proposer import Proposer
from progfix_mutators.code import names, trees
from progfix_mutators.code.editing import Editor
from progfix_mutators.code.project import Mention
from progfix_mutators.code.writing import quoted
from progfix_mutators.evidence import Features, Offer
from progfix_mutators.ranker import cost
from progfix_mutators.templates import habits
from progfix_mutators.templates.abstraction import Example, is_value, learnt
from progfix_mutators.templates.engine import editable
from progfix_mutators.templates.learning import applied, renaming
from progfix_mutators.templates.matching import match
from progfix_mutators.templates.template import HOLE, hole

MOST_EXAMPLES, MOST_PLACES, MOST_FILLINGS = 40, 10, 3  # of one change; for one example; at one place
VALUES = (ast.Name, ast.Attribute, ast.Call, ast.Subscript)
ALIKE = 0.5  # a pattern that says little by itself needs so much likeness of the statements


def repeated(proposer: Proposer) -> Iterator[Offer]:
    alike: dict[tuple[str, ...], list[Example]] = defaultdict(list)
    for example in (each for file in proposer.change.files for each in _examples(file)):
        alike[trees.shape(example.old), *map(trees.shape, example.new)].append(example)
    targets: dict[type, list[Mention]] = defaultdict(list)
    for ed in proposer.running if alike else ():
        for node in (part for each in proposer.untouched(ed) for part in trees.parts(each)):
            if node not in proposer.change.fresh:
                targets[type(node)].append(Mention(ed, node))
    for examples in itertools.islice(alike.values(), MOST_EXAMPLES):
        found = list(_offers(proposer, examples[0], targets, {"times made": math.log(len(examples))}))
        yield from (offer for offers in found for offer in offers)
        yield from _together([offers[0] for offers in found if offers], proposer)


def _examples(file: ChangedFile) -> Iterator[Example]:
    ed, old, revision = file
    for statement, differences in revision.edited.items():
        for each in differences:
            before, after = (each.old, each.new) if each.old and each.new else each[2:]
            if not (is_value(before) and is_value(after)):
                before, after = each[2:]
            if is_value(before) and is_value(after) and not names.is_annotation(ed, after):
                if names.is_placed(ed, after) and names.is_placed(old, before):
                    yield Example(old, before, ed, (after,))
        is_whole = len(differences) > 1 or any(isinstance(each.old, ast.stmt) for each in differences)
        is_import = isinstance(statement, ast.Import | ast.ImportFrom)
        if is_whole and not is_import and not hasattr(statement, "body"):
            yield Example(old, revision.was[statement], ed, (statement,))
    for hunk in revision.hunks:
        added = [x for x in hunk.new if x in revision.added and ed.parents[x] not in revision.added]
        run = [x for x in added if isinstance(x, ast.stmt) and is_portable(x) and not ed.is_elif(x)]
        if run and run == added and all(each in ed.block(run[0]) for each in run):
            block = ed.block(run[0])
            first, last = block.index(run[0]), block.index(run[-1])
            for anchor in (*block[:first][-1:], *block[last + 1 :][:1]):
                yield Example(ed, anchor, ed, tuple(sorted([anchor, *run], key=block.index)))
        roots = [x for x in hunk.new if ed.parents[x] not in hunk.new]
        if len(hunk.old) == 1 and not hasattr(hunk.old[0], "body") and len(roots) != 1:
            if all(isinstance(x, ast.stmt) and ed.parents[x] is ed.parents[roots[0]] for x in roots):
                yield Example(old, hunk.old[0], ed, tuple(roots))


def _offers(
    proposer: Proposer, example: Example, targets: dict[type, list[Mention]], features: Features
) -> Iterator[list[Offer]]:
    """For each of the likeliest places."""
    old_ed, old, home, new = example
    written = next((each for each in new if each is not old), None)
    made = f"adds {quoted(written)}" if written and old in new else f"takes out {quoted(old)}"
    made = f"turns {quoted(old)} into {quoted(written)}" if written and old not in new else made
    line = home.line(written) if written else old_ed.line(old)
    why = f"your change {made} at {home.file}:{line}; do the same here"
    pattern, model = learnt(example, why).pattern, names.statement_of(old_ed, old)
    own_role, is_specific = habits.role(old_ed.parents[old], old), _is_specific(pattern)
    places: list[tuple[float, int, Editor, ast.AST, dict[str, float]]] = []
    is_wrapping = isinstance(pattern, ast.Name) and bool(hole(pattern))
    kinds = dict.fromkeys([type(old), *(VALUES if is_wrapping else ())])
    function = written and home.function_of(written)
    for ed, node in (each for kind in kinds for each in targets[kind] if each.node is not old):
        is_same, role = trees.shape(node) == trees.shape(old), habits.role(ed.parents[node], node)
        if (is_wrapping and not is_same and role != own_role) or not next(match(ed, pattern, node, {}), None):
            continue
        likeness = trees.likeness(model, names.statement_of(ed, node))
        if (is_same or is_specific or likeness >= ALIKE) and node in editable(ed, ed.by_line[ed.line(node)]):
            found = {
                "example": 1.0,
                "example's likeness": likeness,
                "example's very code": float(is_same) * math.log1p(len(trees.parts(old))),
                "example's role": float(role == own_role),
                "example is a constant": float(isinstance(old, ast.Constant)),
                "example is an insertion": float(old in new),
                "example in the file": float(ed is home),
                "example in the function": float(bool(function) and function is ed.function_of(node)),
            }
            places.append((cost(found), len(places), ed, node, found))
    for *_, ed, node, found in heapq.nsmallest(MOST_PLACES, places):
        engine, operands = proposer.engine(ed), renaming(model, names.statement_of(ed, node))
        here = {**features, **found, "example's places": math.log(len(places))}
        drafts = applied(engine, example, node, operands, why, here)
        yield list(itertools.islice(engine.offers(drafts), MOST_FILLINGS))


def _is_specific(pattern: ast.AST) -> bool:
    """Whether the pattern names something, so that it matches only kindred code."""
    words = map(trees.name_of, trees.parts(pattern))
    return any(word and not word.startswith(HOLE) for word in words)


def _together(offers: list[Offer], proposer: Proposer) -> Iterator[Offer]:
    """The places of one function, and all of them, for the search to trim."""
    groups: dict[object, list[Offer]] = defaultdict(list)
    for offer in offers:
        file, *_, line = offer.splices[0]
        ed = proposer.project.editor(file)
        groups[ed and names.function_at(ed, line)].append(offer)
    for group in (*groups.values(), *([offers] if len(groups) > 1 else [])):
        if len(group) > 1:
            splices = [splice for each in group for splice in each.splices]
            yield group[0]._replace(splices=splices).having({TOGETHER: math.log(len(group))})
