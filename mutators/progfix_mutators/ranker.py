"""The one model that prices edits, whatever made them. benchmarks/ranker.py fits it.

A cost is minus the log odds that the edit is the mend: the sum of its features, each times its weight.
"""

import ast
import contextlib
import functools
import json
import re
import warnings
from collections import Counter
from collections.abc import Collection, Iterable
from pathlib import Path

from progfix_mutators.code import calls, names, spelling, trees
from progfix_mutators.code.editing import Editor, Splice
from progfix_mutators.code.imports import imported_names
from progfix_mutators.code.project import Project
from progfix_mutators.code.syntax import TEXTS_KEPT
from progfix_mutators.evidence import Evidence, Features, Offer
from progfix_mutators.naturalness import Naturalness, tokens

MODEL = Path(__file__).with_name("ranker.json")
_MODEL = json.loads(MODEL.read_bytes())
SET: dict[str, float] = _MODEL["set"]  # for what only a run shows, which history cannot fit
WEIGHTS: dict[str, float] = _MODEL["fitted"] | SET
RUNS: dict[str, float] = _MODEL["runs"]  # corrections under pytest, which benchmarks/runs.py fits
# An offer comes from the first of these that it has as a feature.
SOURCES = (
    "error", "diff", "example", "test", "check", "wording", "unclear trap", "trap", "library's choice",
    "neighbours", "flagged", "mined template", "written template", "mutator", "undoes a value", "undoes",
)  # fmt: skip
FITS = "fits its callee"  # -1 for an edit that breaks a call
WITHIN, OUTSIDE, UNCHANGED = "in the change", "outside the change", "with no change"
# In lines that were just written, these may count otherwise.
OF_WORDS = ("adds", "drops", "natural", "tokens", "orphans", "insertion", "deletion", "replacement")
# These sources take their words from the run, so it says nothing that the run has them.
UNFITTED = frozenset({"trap", "test", "check", "wording"})
WORD, PRIVATE = re.compile(r"\w+"), re.compile(r"_\w*[^_]")
LEAST_CHARACTERS, OTHER_FILES = 6000, 3  # a smaller file borrows its habits from so many others
SLIP_TOKENS = 4  # a longer mend within a change is a part that was left out, whatever its length
MOST_TOKENS = 12  # a longer edit is no less likely for that


def cost(features: Features) -> float:
    return sum([WEIGHTS.get(name, 0.0) * value for name, value in features.items()])


def source_of(features: Features) -> str:
    return next(each for each in SOURCES if each in features)


def crossed(features: Features) -> Features:
    """What the corrections see. There are none for undoing, which is tried to expose a stale test."""
    source = source_of(features)
    found = {**features, f"cost of {source}": cost(features)}
    if f"{source} {WITHIN}" in features:
        found |= {f"{x} {WITHIN}": value for x, value in features.items() if x.startswith(OF_WORDS)}
        found[f"tokens added {WITHIN}"] = min(features.get("tokens added", 0), SLIP_TOKENS)
    return {} if source.startswith("undoes") else found


def cost_in_run(features: Features) -> float:
    return cost(features) + sum([RUNS.get(name, 0.0) * value for name, value in crossed(features).items()])


@functools.lru_cache(maxsize=TEXTS_KEPT)
def _usage(ed: Editor, function: trees.Function | None) -> tuple[dict[str, int], set[str]]:
    """How often a function reads each of its variables; and the names that nothing reads."""
    scope = trees.walk(function.body) if function else ()
    reads = Counter(x.id for x in scope if isinstance(x, ast.Name) and isinstance(x.ctx, ast.Load))
    variables = names.inside(ed, function).bound - trees.RECEIVERS if function else set()
    return {name: reads[name] for name in variables}, _unread(ed) | (variables - reads.keys())


@functools.lru_cache(maxsize=TEXTS_KEPT)
def _unread(ed: Editor) -> set[str]:
    """The imports and the private definitions that the file mentions only once."""
    private = (x for x in ed.named if PRIVATE.fullmatch(x) and names.is_definition(ed, ed.named[x][0]))
    return {name for name in (*imported_names(ed), *private) if len(ed.named.get(name, ())) < 2}


def _naming(taken: calls.Signature, call: ast.Call) -> float:
    """People name an argument much as the parameter is named, as DeepBugs (Pradel and Sen) found."""
    given = ((name, x.value if isinstance(x, ast.keyword) else x) for name, x in taken.bind(call).items())
    return sum(spelling.overlap(name, trees.last_name(value)) for name, value in given)


class Surroundings:
    """What the ranker knows of one statement."""

    def __init__(self, ranker: "Ranker", ed: Editor, line: int) -> None:
        self._ranker, self._ed, self._line, self._statement = ranker, ed, line, ed.by_line.get(line)
        self._parts = trees.parts(self._statement) if self._statement else ()
        self._reads, unread = _usage(ed, names.function_at(ed, line))
        self._words = {**ranker.evidence.words, "unread": unread}
        made = (each for each in reversed(self._parts) if isinstance(each, ast.Call))
        self._calls = [(ed.span(call.func)[1], ed.span(call)[1], call) for call in made]
        self._signature = functools.cache(functools.partial(calls.signature_at, ranker.project, ed))

    @functools.cached_property
    def naturalness(self) -> Naturalness:
        ed, ranker = self._ed, self._ranker
        placed = [each for each in self._parts if hasattr(each, "lineno")]
        header = placed[1:] if hasattr(self._statement, "body") else placed
        start = ed.offset(min(self._line, len(ed.lines)), 0)
        end = max((ed.span(each)[1] for each in header), default=start)
        others = [ranker.project.texts[file] for file in ranker.related(ed)]
        return Naturalness(ed.text, start, end, [ranker.evidence.old_texts.get(ed.file, ""), *others])

    def suits_callee(self, splice: Splice) -> Features:
        """What the splice does for the innermost call among whose arguments it lies."""
        around = (each for each in self._calls if each[0] < splice.start and splice.end < each[1])
        start, end, call = next(around, (0, 0, None))
        if call and (taken := self._signature(call)) and not calls.unpacks(call):
            text = f"f{self._ed.text[start : splice.start]}{splice.text}{self._ed.text[splice.end : end]}"
            with contextlib.suppress(SyntaxError), warnings.catch_warnings(action="ignore"):
                if isinstance(new := ast.parse(text, mode="eval").body, ast.Call):
                    naming = _naming(taken, new) - _naming(taken, call)
                    return {FITS: taken.fits(new) - taken.fits(call), "named as its parameters": naming}
        return {}

    def said(self, verb: str, words: Iterable[str]) -> dict[str, float]:
        """Which of the evidence speaks of these words."""
        found = set(words)
        return {
            f"{verb} {origin}": 1.0 for origin, known in self._words.items() if not found.isdisjoint(known)
        }

    @functools.cached_property
    def _subject(self) -> str:
        """What the statement sets, or the function whose result it gives."""
        statement = self._statement
        if isinstance(statement, ast.Return):
            return trees.name_of(self._ed.function_of(statement))
        targets = trees.targets(statement) if isinstance(statement, ast.Assign | ast.AnnAssign) else []
        return trees.name_of(targets[0]) if targets else ""

    def kinship(self, words: Iterable[str]) -> float:
        return max((spelling.overlap(self._subject, x) for x in words if x.isidentifier()), default=0.0)

    def orphans(self, removed: Counter[str]) -> bool:
        """Whether a variable is no longer read."""
        return any(0 < self._reads.get(name, 0) <= n for name, n in removed.items())


class Ranker:
    def __init__(self, project: Project, evidence: Evidence) -> None:
        self.project, self.evidence = project, evidence
        self.at = functools.cache(functools.partial(Surroundings, self))

    def related(self, ed: Editor) -> list[str]:
        """The other files whose habits count for edits of this one."""
        others = [file for file in self.evidence.related if file != ed.file]
        return others[:OTHER_FILES] if len(ed.text) < LEAST_CHARACTERS else []

    def weighed(self, offer: Offer, is_local: bool) -> Offer:
        """With the features that any edit has. Only a local edit is judged by how it reads."""
        first = offer.splices[0]
        if (ed := self.project.editor(first.file)) is None or not UNFITTED.isdisjoint(offer.features):
            return offer
        around, (added, removed) = self.at(ed, first.line), self._tokens(offer.splices)
        features = around.said("adds", added) | around.said("drops", removed)
        features["adds a word like its subject"] = around.kinship(added) - around.kinship(removed)
        if is_local:
            action = "replacement" if added and removed else "insertion" if added else "deletion"
            features[action] = 1.0
            features[f"natural {action}"] = around.naturalness.gain(first.start, first.end, first.text)
            features["tokens added"] = min(added.total(), MOST_TOKENS)
            features["tokens dropped"] = min(removed.total(), MOST_TOKENS)
            features["orphans a variable"] = float(around.orphans(removed))
            features |= around.suits_callee(first)
        return offer.having(features)

    def _tokens(self, splices: Collection[Splice]) -> tuple[Counter[str], Counter[str]]:
        """Those that the splices add, and those that they take out."""
        new, old = Counter[str](), Counter[str]()
        for file, start, end, text, _ in splices:
            new.update(tokens(text))
            old.update(tokens(self.project.texts[file][start:end]))
        return new - old, old - new
