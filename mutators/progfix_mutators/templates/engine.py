"""Apply templates to one file: match them, fill their holes, and offer the results, the cheapest first."""

from __future__ import annotations

import ast
import heapq
import itertools
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from progfix_mutators import ranker as model
from progfix_mutators.code import calls, names, trees
from progfix_mutators.code.editing import Editor, Splice
from progfix_mutators.edit import Slot
from progfix_mutators.evidence import Features, Offer
from progfix_mutators.ranker import Ranker
from progfix_mutators.templates import habits
from progfix_mutators.templates import template as holes
from progfix_mutators.templates.abstraction import is_value
from progfix_mutators.templates.filling import Filler, Filling, Opening, Stock
from progfix_mutators.templates.library import Shelf
from progfix_mutators.templates.matching import Bindings, match
from progfix_mutators.templates.rendering import Rendering, code_of
from progfix_mutators.templates.template import Step, Template, hole

# The ranker may find an offer cheaper than its draft, once it sees all of it. So some are made ahead: few at
# first, since of most statements only the first offers are asked for.
LEAST_AHEAD, MOST_AHEAD = 4, 24
MOST_FAILURES = 8  # of one template at one node, after which no other filling is likely to do
# Of templates that history can judge by how their code reads. The others have their own reasons.
LOCAL = ("mined template", "written template", "neighbours", "example")
LARGEST_STATEMENT = 150  # nodes; of a longer one, such as a table, only the first are edited
TARGET = re.compile(r"(?!(?:None|True|False)$)[^\W\d][\w.]*(?:\[[^][]*])?")  # what can be assigned to


class Draft(NamedTuple):
    """A template that matches a node, with some of its holes filled."""

    cost: float
    template: Template
    node: ast.AST
    bound: Bindings
    features: tuple[Features, ...]


def editable(ed: Editor, statement: ast.AST, most: int | None = LARGEST_STATEMENT) -> Iterator[ast.AST]:
    """The nodes of a statement's own lines that a template may take the place of."""
    if isinstance(statement, ast.stmt) and not ed.is_elif(statement) and ed.starts_line(statement):
        yield statement
    for node in filter(is_value, trees.parts(statement)[1:most]):
        is_receiver = trees.is_own(ed.parents[node])
        if not is_receiver and names.is_placed(ed, node) and not names.is_annotation(ed, node):
            yield node


class Engine:
    def __init__(self, ranker: Ranker, ed: Editor) -> None:
        self.ranker, self.ed, self._stock = ranker, ed, Stock(ranker, ed)
        self._fillers: dict[tuple[int, ast.AST, bool], Filler] = {}

    def filler(self, node: ast.AST) -> Filler:
        key = self.ed.line(node), names.runs_in(self.ed, node), isinstance(node, ast.stmt)
        if key not in self._fillers:
            self._fillers[key] = Filler(self._stock, node)
        return self._fillers[key]

    def drafts(self, nodes: Iterable[ast.AST], shelf: Shelf, features: Features) -> Iterator[Draft]:
        """For each template of the shelf that applies to each node."""
        ed = self.ed
        for node in nodes:
            words = map(trees.name_of, trees.parts(node))
            here = {**features, **self.ranker.at(ed, ed.line(node)).said("has", words)}
            cost = model.cost(here)
            for pattern, priced in shelf.at(node, habits.role(ed.parents[node], node)):
                for bound in match(ed, pattern, node, {}):
                    for own_cost, template, own in priced:
                        yield Draft(cost + own_cost, template, node, bound, (here, own))

    def apply(
        self, template: Template, node: ast.AST, features: Features, given: Mapping[str, str]
    ) -> Iterator[Draft]:
        """The drafts of one template at one node, with the code for some of its holes."""
        for bound in match(self.ed, template.pattern, node, dict(given)):
            yield Draft(model.cost(features), template, node, bound, (features,))

    def offers(self, drafts: Iterable[Draft]) -> Iterator[Offer]:
        """Nearly in the order of their costs. Holes are filled only as far as offers are asked for."""
        waiting: list[tuple[float, int, Offer]] = []
        for index, offer in enumerate(self._completed(drafts)):
            heapq.heappush(waiting, (model.cost(offer.features), index, offer))
            if len(waiting) > min(LEAST_AHEAD + index // 2, MOST_AHEAD):
                yield heapq.heappop(waiting)[2]
        yield from (each[2] for each in sorted(waiting))

    def _completed(self, drafts: Iterable[Draft]) -> Iterator[Offer]:
        """Best first. Each draft in the heap stands for its dearer siblings too."""
        order, failures = itertools.count(), Counter[tuple[Template, ast.AST]]()
        heap = [(each.cost, next(order), each, iter(list[Draft]())) for each in drafts]
        heapq.heapify(heap)
        while heap:
            _, _, draft, siblings = heapq.heappop(heap)
            if failures[draft.template, draft.node] >= MOST_FAILURES:
                continue
            choices = self.choices(draft)
            for row in (siblings, self.filled(draft, choices) if choices else iter(())):
                if following := next(row, None):
                    heapq.heappush(heap, (following.cost, next(order), following, row))
            if choices is None and (offer := self.offer(draft)):
                yield offer
            elif not choices:
                failures[draft.template, draft.node] += 1

    def choices(self, draft: Draft) -> list[Filling] | None:
        """For the next open hole. None if there is no more."""
        for node, step in draft.template.holes:
            if hole(node) not in draft.bound:
                # Two holes of one kind stand for different things, or they would be one hole.
                kind, named = holes.kind_of(hole(node)), (x for x in draft.bound if isinstance(x, str))
                taken = {code_of(self.ed, draft.bound[x]) for x in named if holes.kind_of(x) == kind}
                found = self.filler(draft.node).fillings(self._opening(draft, node, step))
                if isinstance(node, ast.Name) and not isinstance(node.ctx, ast.Load):
                    found = [each for each in found if TARGET.fullmatch(each.code)]
                if call := self._call_made(draft, node, step):
                    found = [each for each in found if self._stock.takes(each.code, call)]
                if step.action in (holes.RENAME, holes.REPLACE) and node in step.code:
                    taken.add(self.ed.source(draft.bound[step.target]))
                return [each for each in found if each.code not in taken] if taken else found
        return None

    def _call_made(self, draft: Draft, node: ast.AST, step: Step) -> ast.Call | None:
        """That whose callee the hole is, if its arguments are known."""
        if holes.kind_of(hole(node)) != holes.FUNCTION:
            return None
        call = names.call_of(draft.template.written, node)
        if call is None and node in step.code:
            call = names.call_of(self.ed, draft.bound[step.target])
        is_known = call and not calls.unpacks(call) and not any(map(hole, call.keywords))
        return call if is_known else None

    def filled(self, draft: Draft, choices: Iterable[Filling]) -> Iterator[Draft]:
        name = next(hole(node) for node, _ in draft.template.holes if hole(node) not in draft.bound)
        for each in choices:
            bound, features = draft.bound | {name: each}, (*draft.features, each.features)
            yield Draft(draft.cost + each.cost, draft.template, draft.node, bound, features)

    def _opening(self, draft: Draft, node: ast.AST, step: Step) -> Opening:
        ed, template, bound = self.ed, draft.template, draft.bound
        target, kind = bound[step.target], holes.kind_of(hole(node))

        def spell(part: ast.AST | None) -> str:
            word = habits.word(part)
            value = bound.get(word.removeprefix(holes.HOLE), "") if word.startswith(holes.HOLE) else word
            if isinstance(value, ast.AST):
                return habits.word(value)
            return "".join(model.WORD.findall(code_of(ed, value))[-1:])

        links, inner = [], node
        while inner not in step.code:
            links.append((template.written.parents[inner], inner))
            inner = template.written.parents[inner]
        links += [(target, inner)] if step.action == holes.ADD else habits.links(ed, target)
        holder = links[0][0]
        call = holder if isinstance(holder, ast.Call) and holder in ed.parents else None
        if kind == holes.KEYWORD:
            return Opening(kind, habits.Place("", spell(holder), ""), "", "", call)
        old = (template.originals or {}).get(hole(node), "")
        if node in step.code and step.action in (holes.REPLACE, holes.RENAME):
            old = habits.word(target)
        subject = ""
        if isinstance(node, ast.Attribute) and isinstance(node.value, ast.Name) and hole(node.value):
            subject = code_of(ed, bound[hole(node.value)])
        place = habits.place(links, spell)
        return Opening(kind, place, old, subject, call if step.action == holes.ADD else None)

    def offer(self, draft: Draft) -> Offer | None:
        """None if the edit changes nothing, if it breaks a call, or if the run rules it out."""
        ed, template = self.ed, draft.template
        if not template.steps or not self._is_possible(draft):
            return None
        splices = Rendering(ed, template, draft.bound, self.ranker.project.texts).splices()
        if all(ed.text[each.start : each.end] == each.text for each in splices):
            return None
        if _repeats_an_operand(ed, draft.node, splices[0]):
            return None
        features: dict[str, float] = {}
        for name, value in itertools.chain.from_iterable(each.items() for each in draft.features):
            features[name] = features.get(name, 0.0) + value
        rule, slot = f"{template.before} -> {template.after}", _slot(ed, draft.node, splices)
        offer = Offer(rule, template.why, splices, (), features, template.family, *slot)
        offer = self.ranker.weighed(offer, is_local=not features.keys().isdisjoint(LOCAL))
        return offer if offer.features.get(model.FITS, 0) >= 0 else None

    def _is_possible(self, draft: Draft) -> bool:
        ed, template, filler = self.ed, draft.template, self.filler(draft.node)
        if any(step.action == holes.BELOW for step in template.steps) and isinstance(draft.node, trees.EXITS):
            return False
        if any(_is_idle(each, draft.bound) for step in template.steps for each in step.code):
            return False
        for name, kinds in template.kinds.items() if not template.error else ():
            seen = filler.kind_seen(code_of(ed, draft.bound[name]))
            if seen not in kinds and (seen or _is_open(template.pattern)):
                return False
        for name, attribute in template.attributes:
            known = filler.members(code_of(ed, draft.bound[name]))
            if known and not {attribute, f"{attribute}("} & set(known):
                return False
        if template.jumps & {ast.Break, ast.Continue} and not ed.enclosing(draft.node, ast.For, ast.While):
            return False
        return ast.Return not in template.jumps or bool(ed.function_of(draft.node) or template.error)


def _is_open(pattern: ast.AST) -> bool:
    """Whether it names and indexes nothing, so that only the kinds of its holes say where it applies."""
    is_plain = all(hole(each) or not trees.name_of(each) for each in trees.parts(pattern))
    return is_plain and not isinstance(pattern, ast.Subscript)


def _is_idle(statement: ast.AST, bound: Bindings) -> bool:
    """Whether a statement of a template can have no effect."""
    match statement:
        case ast.Expr(ast.Name() as value) if isinstance(kept := bound.get(hole(value)), ast.expr):
            return not isinstance(kept, ast.Call | ast.Await)
        case ast.Expr(ast.Name() as value) if isinstance(made := bound.get(hole(value)), Filling):
            return not made.code.endswith(")")
    return False


def _repeats_an_operand(ed: Editor, node: ast.AST, splice: Splice) -> bool:
    """As in `a == a`, `a or a` and `a = a`."""
    holder = ed.parents[node]
    if not isinstance(node, ast.expr) or not isinstance(holder, ast.Compare | ast.BoolOp | ast.Assign):
        return False
    new = ed.excerpt(ed.span(node), node, [splice])
    return any(ed.source(each) == new for each in trees.children(holder) if each is not node)


def _slot(ed: Editor, node: ast.AST, splices: list[Splice]) -> tuple[Slot | None, str]:
    """Edits of one expression can be evaluated together."""
    node = names.call_of(ed, node) or node
    (start, end), (only, *others) = ed.span(node), splices
    is_plain = isinstance(node, ast.expr) and not isinstance(node, ast.Tuple | ast.GeneratorExp)
    is_within = not others and start <= only.start <= only.end <= end
    if not (is_plain and is_within) or ed.enclosing(node, ast.JoinedStr, ast.pattern):
        return None, ""
    filling = ed.text[start : only.start] + only.text + ed.text[only.end : end]
    return Slot(start, end, "", "", names.is_tested(ed, node)), filling
