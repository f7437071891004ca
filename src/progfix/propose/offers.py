"""A stream of the offers of many generators, each started when the search reaches it."""

import contextlib
import functools
import math
import os
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator

from progfix.core.errors import InputError, OutOfTime
from progfix.core.source import Context, Entry, Stream, Work, joined
from progfix.core.variant import ANSWERING, UNDO, Candidate
from progfix.propose.pricing import Pricing
from progfix_mutators.code.editing import difference
from progfix_mutators.edit import Edit
from progfix_mutators.evidence import Offer
from progfix_mutators.ranker import Ranker, cost

FAULT = "A fault in progfix itself left some edits out; PROGFIX_DEBUG=1 shows it."
ALONE = {"leaves its twins": 1.0}  # of mending one place only, in case another was no twin
TOGETHER = "places"  # the feature of an offer whose splices each stand alone, so that some may be trimmed
RECENT = 8  # a generator orders its offers before the run has priced them, so one may undercut so many others

Generate = Callable[[], Iterable[Offer]]


def ranked(ranker: Ranker, offers: Iterable[Offer]) -> list[Offer]:
    """The offers of rules, weighed and the cheapest first. A splice without a file is to a test."""
    found = []
    for offer in offers:
        whole = offer._replace(splices=list(dict.fromkeys([*offer.splices, *offer.elsewhere])), elsewhere=())
        forms = [whole, offer.having(ALONE)] if len(whole.splices) > len(offer.splices) else [whole]
        for form in forms:
            if offer.splices and all(each.file for each in form.splices):
                is_weighed = "tokens added" in form.features
                found.append(form if is_weighed else ranker.weighed(form, is_local=False))
    return sorted(found, key=lambda each: cost(each.features))


def in_order(offers: Iterable[Offer], source: str, by_rule: bool = True) -> Iterator[Offer]:
    """A rule names its likeliest offers first. That order is evidence, and within a change so is the rule."""
    counts = Counter[str]()
    for offer in (each for each in offers if each.splices):
        rule = f"rule: {offer.rule}" if by_rule and "->" not in offer.rule else ""
        features = {source: 1.0, f"{source} order": math.log1p(counts[rule])}
        counts[rule] += 1
        yield offer.having(features | {rule: 1.0} if rule else features)


def is_new(context: Context, candidate: Candidate) -> bool:
    """False for an edit that changes nothing, or that some source has offered already."""
    edit, texts = candidate.edit, context.observation.variant.texts
    old, new = texts[candidate.file][edit.start : edit.end], edit.text
    start, end, text = difference(old, new)
    key = candidate.file, edit.start + start, edit.start + end, text, candidate.others
    seen = context.once(_seen)
    if key in seen or (old == new and not candidate.others):
        return False
    if edit.family != UNDO:  # which is a last resort, so that a source with a reason for it may still speak
        seen.add(key)
    return True


def _seen(_: Context) -> set[object]:
    return set()


class Offers(Stream):
    def __init__(self, context: Context, family: str) -> None:
        super().__init__(answers=family in ANSWERING, admits=functools.partial(is_new, context))
        self._context, self._family = context, family

    def add(self, generate: Generate, start: float = 0.0) -> None:
        """`generate` runs once the search costs `start`. It gives a list, or offers roughly in order."""
        self.put(self._queued(generate), start)

    def _queued(self, generate: Generate) -> Work:
        recent = deque[float](maxlen=RECENT)
        self._context.clock.check()
        for each in self._entries(generate):
            self.put(each, each.cost)
            recent.append(each.cost)
            if len(recent) == RECENT:
                yield min(recent)
                self._context.clock.check()

    def _entries(self, generate: Generate) -> Iterator[Entry]:
        texts, pricing = self._context.observation.variant.texts, self._context.once(Pricing)
        with noting_faults(self._context):
            offers = generate()
            priced = ((pricing.price(each.features, each.splices), each) for each in offers)
            in_turn = sorted(priced, key=lambda each: each[0].total) if isinstance(offers, list) else priced
            for price, offer in in_turn:
                if made := joined(texts, self._edits(offer, price.own), price.total):
                    yield Entry(price.total, made.candidate, made.steps, price.features)

    def _edits(self, offer: Offer, cost: float) -> Iterator[Candidate]:
        splices, family = dict.fromkeys(offer.splices), offer.family or self._family
        is_tied = len(offer.splices) > 1 and TOGETHER not in offer.features
        own = (offer.rule, offer.slot, offer.filling) if len(splices) == 1 and "->" in offer.rule else ()
        for file, start, end, text, line in splices:
            yield Candidate(file, Edit(start, end, text, line, cost, offer.why, family, *own), tied=is_tied)


@contextlib.contextmanager
def noting_faults(context: Context) -> Iterator[None]:
    """A fault of progfix's own in one source is noted, since the others may still find the patch."""
    try:
        yield
    except (OutOfTime, InputError):
        raise
    except Exception:
        if os.environ.get("PROGFIX_DEBUG"):
            raise
        context.notes.append(FAULT)
