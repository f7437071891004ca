"""Several edits as one candidate."""

import itertools
from collections.abc import Iterable, Mapping
from dataclasses import replace

from progfix.core.source import Entry
from progfix.core.variant import Candidate


def joined(texts: Mapping[str, str], edits: Iterable[Candidate], cost: float) -> Entry | None:
    """One entry for edits that were each made to these texts, in any files. None if two overlap."""
    ordered = sorted(edits, key=lambda each: (each.file, each.edit.start, each.edit.end))
    if len(ordered) < 2:
        return Entry(cost, ordered[0]) if ordered else None
    spans = []
    for file, steps in itertools.groupby(ordered, lambda each: each.file):
        span, *rest = (step.edit for step in steps)
        for edit in rest:
            if edit.start < span.end:
                return None
            text = span.text + texts[file][span.end : edit.start] + edit.text
            span = replace(span, end=edit.end, text=text, slot=None)
        spans.append(Candidate(file, span))
    # From the last to the first, so that no step moves the text of the next.
    return Entry(cost, replace(spans[0], others=tuple(spans[1:])), tuple(reversed(ordered)))
