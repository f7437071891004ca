"""What a reviewer sees in a patch without running it."""

import contextlib
import subprocess
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import PurePosixPath

from progfix.assess.luck import luck_signs, tokens_changed
from progfix.assess.mismatches import mismatch_signs
from progfix.assess.model import Sign
from progfix.assess.stale import undoing
from progfix.assess.static_checks import text_signs
from progfix.core.observation import Observation
from progfix.core.variant import Variant
from progfix.localise.agreement import agreement
from progfix.localise.causes import causes
from progfix.localise.changed import just_written
from progfix.localise.coverage import statement_at
from progfix.program.diagnostics import LONGEST_WAIT, lint, type_check
from progfix.propose.proposer import proposer_of
from progfix.search.loop import Finding
from progfix_mutators.code import names, trees
from progfix_mutators.code.editing import Editor, difference, editor

MOST_TOKENS = 12  # a longer patch is no less likely for that
# ruff's rules about what code does, or fails to do. The others are a matter of taste.
LINTS = ("F", "B0", "ARG", "PLE", "PLR0124", "PLR0133", "PLW0127", "RUF034", "SIM2")
BRANCHING = frozenset({"if", "or", "and", "try", "return", "continue", "get", "getattr"})
STILL_METHODS = {"classmethod", "staticmethod"}  # other decorators may make a property
CONSTANTS = frozenset({"None", "True", "False"})
# The families whose edits have a reason apart from passing, each with its sign and that reason.
REASONS = {
    "error": ("answers", "it answers what the error says"),
    "traps": ("answers", "it mends a known kind of mistake on a line that the failing tests ran"),
    "guarding": ("answers", "it answers what the error says"),
    "syntax": ("answers", "it is another reading of the line that did not parse"),
    "suggestion": ("answers", "it comes from the suggestion that you gave"),
    "diff": ("finishes", "it finishes your change"),
    "test": ("asked", "it supplies what the failing test asks for"),
    "neighbours": ("copied", "it does what like code in the project does, or did"),
}

Messages = Counter[tuple[str, str]]  # each with its rule


def review(root: Observation, findings: Sequence[Finding]) -> list[list[Sign]]:
    """The signs of each. An exercise has no project to be judged by, and is mended in less time than that."""
    variants = [each.variant for each in findings]
    found = [[*text_signs(root.variant, each), *_of_edits(root, each)] for each in variants]
    if root.of_tests:
        for signs, variant, typed in zip(found, variants, _of_types(root, variants), strict=True):
            signs += (*luck_signs(root, variant), *_of_lints(root, variant), *typed)
            signs += (*_of_place(root, variant), *_of_words(root, variant), *mismatch_signs(root, variant))
    return found


def is_within(root: Observation, variant: Variant) -> bool:
    """Whether it edits only lines that were just written, and that a failing test ran."""
    return root.of_tests and variant.places <= just_written(root)


def problems_of(root: Observation, variant: Variant) -> int:
    """How many of its edits a failure called for. Each unrelated one needs its own."""
    return min(max(len(causes(root)), variant.answers, 1), len(variant.slips))


def _of_edits(root: Observation, variant: Variant) -> Iterator[Sign]:
    slips = variant.slips
    gone, new = tokens_changed(root, variant)
    yield Sign("further slip", "", len(slips) - problems_of(root, variant))
    yield from (Sign(REASONS[x.family][0], "", 1 / len(slips)) for x in slips if x.family in REASONS)
    if new and not gone:  # what a person wrote is mostly there for a reason, though no test may check it
        yield Sign("only adds")
    elif gone and not new:
        yield Sign("only drops")
    where = "within" if is_within(root, variant) else "outside"
    if any(each.isdigit() or each in CONSTANTS for each in new):
        yield Sign(f"new constant {where}")
    if not BRANCHING.isdisjoint(new):
        yield Sign("new branch")
    yield Sign(f"tokens {where}", "", min((gone + new).total(), MOST_TOKENS))


def _of_place(root: Observation, variant: Variant) -> Iterator[Sign]:
    """Whether it mends where the wrong value arose, or only where that was noticed."""
    # Some sources take the change for right, and bend the rest of the code to it.
    if just_written(root) and not is_within(root, variant):
        yield Sign("astray")
    if (undo := undoing(root, variant)) and not undo.whole:
        yield Sign("undoes")
    raising = {statement_at(root, *each.stack[-1]) for each in root.failing if each.stack}
    if not raising.isdisjoint(variant.places):
        is_guard = not BRANCHING.isdisjoint(tokens_changed(root, variant)[1])
        yield Sign("guards the error" if is_guard else "at the error")
    agreed = agreement(root) if root.green else None
    if agreed and any((each.file, each.line) in variant.places for each in agreed.partings[:1]):
        yield Sign("at the parting")


def _of_words(root: Observation, variant: Variant) -> Iterator[Sign]:
    """How it reads in this project."""
    proposer, step = proposer_of(root), variant.steps[-1]
    if not (ed := proposer.project.editor(step.file)):
        return
    if len(variant.steps) == 1:
        naturalness = proposer.ranker.at(ed, step.edit.line).naturalness
        yield Sign("natural", "", naturalness.gain(*difference(ed.text, variant.texts[step.file])))
    _, new = tokens_changed(root, variant)
    if not proposer.change.words["gone"].isdisjoint(new):
        yield Sign("brings back")  # what the change took out
    for name in (each for each in new if _is_method(ed, each)):
        patched = editor(step.file, variant.texts[step.file])
        if _times_tested(patched, name) > _times_tested(ed, name):
            yield Sign("unreachable", f"It tests the method {name} without calling it, which is always true.")


def _is_method(ed: Editor, name: str) -> bool:
    found = [each for each in ed.named.get(name, ()) if names.is_definition(ed, each)]
    plain = (x for x in found if isinstance(x, trees.Function) and trees.decorators(x) <= STILL_METHODS)
    return bool(found) and found == list(plain)


def _times_tested(ed: Editor, name: str) -> int:
    return sum(trees.is_own(each) and names.is_tested(ed, each) for each in ed.named.get(name, ()))


def _of_lints(root: Observation, variant: Variant) -> Iterator[Sign]:
    def messages(version: Variant) -> Messages:
        found = (each for file in variant.files for each in lint(version.texts[file], LINTS))
        return Counter((each.rule, each.message) for each in found)

    with contextlib.suppress(subprocess.CalledProcessError):
        yield from _compared("lint", "ruff", messages(root.variant), messages(variant))


def _of_types(root: Observation, variants: Sequence[Variant]) -> list[list[Sign]]:
    """One run of the checker sees each version of a file as a module of its own, beside the original."""

    def name(file: str, index: int) -> str:
        return str(PurePosixPath(file).with_name(f"rival{index}_{PurePosixPath(file).name}"))

    files = {file for each in variants for file in each.files}
    copies = {name(file, 0): root.variant.texts[file] for file in files}
    copies |= {name(x, at): each.texts[x] for at, each in enumerate(variants, 1) for x in each.files}
    try:
        found = type_check({**root.variant.texts, **copies}, copies, LONGEST_WAIT)
    except subprocess.SubprocessError:
        found = []

    def messages(variant: Variant, index: int) -> Messages:
        own = {name(file, index) for file in variant.files}
        return Counter((x.rule, x.message.replace(f"rival{index}_", "")) for x in found if x.file in own)

    def signs(index: int, variant: Variant) -> list[Sign]:
        found = _compared("type error", "The type checker", messages(variant, 0), messages(variant, index))
        # A copy imports the other files as they were, so with several a new error may be none.
        return [each for each in found if len(variant.files) == 1 or not each.sentence]

    return [signs(*each) for each in enumerate(variants, 1)]


def _compared(kind: str, tool: str, before: Messages, after: Messages) -> Iterator[Sign]:
    """A message may only be reworded by the patch, so they are counted by their rules."""
    gained = Counter(rule for rule, _ in after.elements()) - Counter(rule for rule, _ in before.elements())
    # What the author's own code is told as well is the tool's misreading of this project.
    if new := next((message for rule, message in after if rule in gained and not before[rule, message]), ""):
        yield Sign(f"new {kind}", f"{tool} says of it: {new.rstrip('.')}.")
    elif after.total() < before.total():
        yield Sign(f"{kind} gone")
