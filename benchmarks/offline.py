"""Put one real change to the engine, with no test run: which offers make it, and which do not?

The engine is told the statement, as a localiser would tell it, and sees the user's change, the type checker's
diagnostics and the words that the commit adds to tests. There are too many offers to weigh them all, so the
cheapest are taken, and a weighted sample stands for the rest.
"""

import ast
import contextlib
import functools
import gc
import itertools
import math
import random
import re
import warnings
from collections import Counter
from pathlib import Path
from typing import NamedTuple

from progfix.core.observation import Observation, Outcome, Trace
from progfix.core.variant import Variant
from progfix.propose import diff, neighbours
from progfix.propose.diff import checker
from progfix.propose.proposer import Proposer
from progfix.worker.wire import WRONG
from progfix_mutators import engine as mutators
from progfix_mutators import ranker
from progfix_mutators.code import names, trees
from progfix_mutators.code.editing import applied
from progfix_mutators.code.revision import compare
from progfix_mutators.code.syntax import parse
from progfix_mutators.edit import Facts
from progfix_mutators.registry import TIER_COSTS
from progfix_mutators.source import Source
from progfix_mutators.templates import library
from progfix_mutators.templates.engine import Engine, editable
from projects import shape, tokens

LONGEST_FILE = 900  # lines; a longer one takes long and adds little
CHEAPEST, SAMPLED, MOST_SOUGHT = 40, 30, 300
MOST_ADDED = 12  # tokens
HEAVIEST = 2000  # offers that one sample may stand for, so that no draw rules the fit


class Row(NamedTuple):
    features: dict[str, float]
    is_fix: bool
    weight: float


class Trial(NamedTuple):
    kind: str  # of the change
    gap: str  # what it would take to make it, if no offer does
    rows: list[Row]


class Subject:
    """A change, less the hunk that the engine is to find."""

    def __init__(self, change):
        self.file, self.random = change.file, random.Random(change.commit)
        self.fixed, self.faulty = ("\n".join(each) for each in change.with_and_without())
        self.revision = compare(self.faulty, parse(self.faulty), self.fixed, parse(self.fixed))
        self.added, self.removed = self._tokens(self.faulty, self.fixed)

    @staticmethod
    def _tokens(old, new):
        first, second = (Counter(each.split("\n")) for each in (old, new))
        lines = (first - second).elements(), (second - first).elements()
        before, after = (tokens(re.sub("#.*", "", "\n".join(each))) for each in lines)
        return after - before, before - after

    @functools.cached_property
    def wanted(self):
        return shape(self.fixed)

    def is_fix(self, offer):
        text, old, new = self.faulty, Counter(), Counter()
        for file, start, end, code, _ in offer.splices:
            if file != self.file:
                return False
            old, new = old + tokens(text[start:end]), new + tokens(code)
        if (new - old).keys() != self.added.keys() or (old - new).keys() != self.removed.keys():
            return False
        text = applied(text, offer.splices)
        with contextlib.suppress(SyntaxError, ValueError):
            return shape(text) == self.wanted
        return False

    def statements(self):
        """Those that the fix edits, or the two that it goes between."""
        revision = self.revision
        olds = [each for hunk in revision.hunks for each in hunk.old]
        beside = [
            revision.was[x] for hunk in revision.hunks for x in (hunk.above, hunk.below) if x in revision.was
        ]
        return (olds or beside)[:2]


def proposer_for(change, subject, share=0.0):
    """The failing test ran the hunk's function, those that the user changed, and this share of the others."""
    texts = {path: change.versions(path)[1] for path in change.blobs} | {change.file: subject.faulty}
    tests = []
    for line in change.test.split("\n"):
        with contextlib.suppress(SyntaxError, ValueError):
            tests += ast.walk(
                ast.parse(line.strip().removesuffix(",").removeprefix("with ").removesuffix(":"))
            )
    observation = Observation(Variant(texts), [], {}, {}, {}, old_texts=change.old_texts)
    unrun, traces = Proposer(observation, ()), {}
    for ed in filter(None, map(unrun.project.editor, texts)):
        written = [
            each
            for each in ed.by_line.values()
            if not unrun.change.fresh.keys().isdisjoint(trees.parts(each))
        ]
        own = subject.statements() if ed.file == change.file else []
        functions = [x if isinstance(x, trees.Function) else ed.function_of(x) for x in (*written, *own)]
        others = (each for each in ed.by_line.values() if share and isinstance(each, trees.Function))
        functions += (each for each in others if subject.random.random() < share)
        visits = {each.lineno: 1 for function in functions if function for each in trees.statements(function)}
        traces[ed.file] = Trace(visits, {}, {}, set())
    outcomes = [Outcome(0, WRONG, traces=traces)]
    return Proposer(Observation(Variant(texts), outcomes, {}, {}, {}, old_texts=change.old_texts), tests)


class Seeking(Engine):
    """Fills holes only with what the fix adds."""

    added = frozenset()

    def choices(self, draft):
        found = super().choices(draft)
        return found and [each for each in found if tokens(each.code).keys() <= self.added]


def drawn(generator, costs):
    """An index, with the chance that it had. The cheaper are likelier."""
    odds = [math.exp(-each / 2) for each in costs]
    (index,) = generator.choices(range(len(odds)), odds)
    return index, odds[index] / sum(odds)


def template_offers(subject, proposer, ed, statement):
    """Each with the number of offers that it stands for."""
    engine, seeking = proposer.engine(ed), Seeking(proposer.ranker, ed)
    drafts = list(engine.drafts(editable(ed, statement), library.general(), {}))
    seeking.filler = engine.filler
    seeking.added = {*subject.added, *tokens(ed.source(statement))}
    hopeful = (each for each in drafts if own_words(each.template) <= subject.added.keys())
    sought = itertools.islice(seeking.offers(x for x in hopeful if touches(subject, ed, x)), MOST_SOUGHT)
    yield from ((each, 1.0) for each in itertools.islice(filter(subject.is_fix, sought), 2))
    cheapest = list(itertools.islice(engine.offers(drafts), CHEAPEST))
    yield from ((each, 1.0) for each in cheapest if not subject.is_fix(each))
    known = {(each.rule, *each.splices) for each in cheapest}
    for _ in range(SAMPLED if drafts else 0):
        index, chance = drawn(subject.random, [each.cost for each in drafts])
        draft = drafts[index]
        while choices := engine.choices(draft):
            index, share = drawn(subject.random, [each.cost for each in choices])
            draft, chance = next(engine.filled(draft, [choices[index]])), chance * share
        offer = engine.offer(draft) if choices is None else None
        if offer and (offer.rule, *offer.splices) not in known and not subject.is_fix(offer):
            yield offer, min(1 / (SAMPLED * chance), HEAVIEST)


@functools.cache
def own_words(template):
    """The tokens that a template is sure to add."""
    before, after = (
        tokens(re.sub(r"\*{0,2}\$\w+|\b\w+\.(?=\w+\.?\w)", " ", x)) for x in (template.before, template.after)
    )
    return {each for each in after - before if each.isidentifier()}


def touches(subject, ed, draft):
    """Whether the node has all that the fix takes out."""
    return not subject.removed or subject.removed.keys() <= tokens(ed.source(draft.node)).keys()


def mutator_offers(subject, proposer, statement):
    engine = mutators.Engine(Source(subject.faulty, Facts(), [statement.lineno]))
    found = [each for tier in range(len(TIER_COSTS)) for each in engine.offers(statement.lineno, tier)]
    found.sort(key=lambda each: each[0])
    chance = min(SAMPLED / max(len(found) - CHEAPEST, 1), 1.0)
    for index, priced in enumerate(found):
        offer = mutators.offer_of(subject.file, priced)
        is_kept = index < CHEAPEST or (
            tokens(priced[1].text).keys() >= subject.added.keys() and subject.is_fix(offer)
        )
        if is_kept or subject.random.random() < chance:
            yield proposer.ranker.weighed(offer, is_local=True), 1.0 if is_kept else 1 / chance


def gap_of(subject, proposer, change):
    revision = subject.revision
    known = {
        word for text in (*proposer.project.texts.values(), change.test) for word in ranker.WORD.findall(text)
    }
    if any(each.isidentifier() and each not in known for each in subject.added):
        return "a word that stands nowhere"
    if len(revision.edited) + len(revision.removed) + bool(revision.added) > 1:
        return "several statements"
    if revision.added:
        return (
            "an import" if isinstance(revision.added[0], ast.Import | ast.ImportFrom) else "a new statement"
        )
    olds = [each.old for each in revision.differences]
    if any(isinstance(getattr(each, "value", None), str) or isinstance(each, ast.JoinedStr) for each in olds):
        return "a text"
    return (
        "a declaration" if any(isinstance(x, trees.Definition) for x in revision.edited) else "an expression"
    )


def is_hopeless(subject, change):
    """A quick test. The fit learns little from such changes, and they are a third of all."""
    texts = (subject.faulty, change.test, library.MINED.read_text(), *change.old_texts.values())
    invents = any(all(each not in text for text in texts) for each in subject.added)
    is_of_imports = (
        all(isinstance(x, ast.Import | ast.ImportFrom) for x in subject.statements()) and not subject.added
    )
    return invents or is_of_imports or subject.added.total() > MOST_ADDED


def is_long(change):
    return sum(text.count("\n") for text in change.versions(change.file)) > 2 * LONGEST_FILE


def trial(change, to_fit=False):
    """None for a change that alters no code but annotations, or that is in a long file."""
    if is_long(change):
        return None
    subject = Subject(change)
    if not subject.revision.hunks or not (subject.added or subject.removed or subject.revision.edited):
        return None
    if to_fit and is_hopeless(subject, change):
        return None
    proposer = proposer_for(change, subject)
    ed, revision = proposer.project.editor(change.file), subject.revision
    olds = [each.old or each.old_holder for each in revision.differences]
    if not (revision.added or revision.removed) and all(names.is_annotation(ed, each) for each in olds):
        return None
    offers = []
    if change.old_texts:
        offers += (
            (each, 1.0) for each in (*diff.finishing(proposer), *checker.diagnosed(proposer, math.inf))
        )
    for statement in subject.statements():
        offers += template_offers(subject, proposer, ed, statement)
        offers += mutator_offers(subject, proposer, statement)
        offers += (
            (each, 1.0) for each in itertools.islice(neighbours.offers(proposer, ed, statement), CHEAPEST)
        )
    rows = [
        Row({x: y for x, y in each.features.items() if y}, subject.is_fix(each), weight)
        for each, weight in offers
    ]
    return Trial(
        change.kind, "" if any(each.is_fix for each in rows) else gap_of(subject, proposer, change), rows
    )


def set_up(parser, each):
    """For a script that fits weights on history: read its options, and prepare to parse much old code."""
    parser.add_argument("--each", type=int, default=each, help="changes from each repository")
    parser.add_argument("--cache", type=Path, help="keeps the offers; empty it when the engine changes")
    parser.add_argument("--write", action="store_true", help="ship the weights")
    options = parser.parse_args()
    gc.set_threshold(100_000)  # each parse makes many objects, and collecting often is slow
    warnings.simplefilter("ignore")  # old code has many a bad escape
    return options
