"""Around a repair under pytest: it may be a test, a template or a setting that is out of date.

With --edit-tests, each is mended in the workers' copy, and the repair starts again on that. Without it, each
is named.
"""

import contextlib
import difflib
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from progfix.core.errors import InputError, MissingModule
from progfix.core.files import SourceFile
from progfix.core.options import Options
from progfix.core.results import Change, Patch, RepairResult
from progfix.core.source import CandidateSource, Context
from progfix.program import diff
from progfix.worker.layout import split_lines
from progfix_mutators.code.editing import applied

FAMILY = "update"
MOST_STARTS = 12  # each is a new run of the red tests
PLACES_NAMED = 3
RENAMED = "your change renamed or moved it"
UPDATED = "It only updates names, and every assertion and expected value stays as it was."

# It opens the suite on mended files, and shows each variant that it opens to one more source.
Repair = Callable[[Mapping[str, SourceFile], CandidateSource], RepairResult]


class _Updated(Exception):
    """A test was mended, so the suite must be opened again."""


class Updating:
    def __init__(
        self, repair: Repair, program: str | Path | None, cases: Sequence[str | Path], options: Options
    ):
        self._repair, self._program, self._cases, self._options = repair, program, cases, options
        self._files: dict[str, SourceFile] = {}
        self._changes: list[Change] = []
        self._starts = 0

    def run(self) -> RepairResult:
        if not self._options.edit_tests:
            return self._name_only()
        self._follow_renames()
        while True:
            self._starts += 1
            with contextlib.suppress(_Updated):
                return self._joined(self._repair(self._files, self._look_at))

    def _name_only(self) -> RepairResult:
        try:
            result = self._repair({}, self._look_at)
        except MissingModule:
            if note := self._note():
                raise InputError(note) from None
            raise
        is_settled = result.status == "already_passing" or (result.patch and not result.patch.undoes)
        if (is_settled and not (result.patch and result.set_aside)) or result.stopped == "interrupted":
            return result
        if not (note := self._note()):
            return result
        stopped = result.stopped if result.patch else "outdated"
        return replace(result, notes=(note, *result.notes), stopped=stopped)

    def _note(self) -> str:
        self._follow_renames()
        places = [str(each) for each in self._changes[:PLACES_NAMED]]
        more = f", and {len(self._changes) - PLACES_NAMED} more" if self._changes[PLACES_NAMED:] else ""
        return f"Out of date: {'; '.join(places)}{more}. --edit-tests mends that." if places else ""

    def _follow_renames(self) -> None:
        from progfix.suites.project import bystanders, discovery

        project = discovery.discover(self._program, self._cases, self._options)
        for name, file in bystanders.updated(project, self._options).items():
            self._changes += _changes(name, file.raw.decode(file.encoding), file.text, RENAMED)
            self._files[name] = file

    def _look_at(self, context: Context) -> None:
        """As a source, it sees the errors that only show once the source's own are mended."""
        from progfix.propose.error import in_tests

        variant = context.observation.variant
        if variant.answers < len(variant.slips) or self._starts > MOST_STARTS:
            return
        for file, fault in in_tests.faults(context.observation, self._options.folder):
            file = self._files.get(file.name, file)
            if offer := in_tests.mend(context.observation, file, fault):
                text = applied(file.text, offer.splices)
                changes = _changes(file.name, file.text, text, offer.why)
                self._changes += [each for each in changes if each not in self._changes]
                context.is_futile = True
                if self._options.edit_tests:
                    self._changes += diff.patch(context.suite.files, variant).changes
                    for name in variant.files:
                        self._files[name] = replace(context.suite.files[name], text=variant.texts[name])
                    self._files[file.name] = replace(file, text=text)
                    raise _Updated

    def _joined(self, result: RepairResult) -> RepairResult:
        if not self._files:
            return result
        if result.status == "already_passing":
            evidence = UPDATED, "Its final text passed every case in a fresh process."
            result = replace(result, status="repaired", stopped="found", confidence="medium")
            return replace(result, evidence=evidence, patch=self._with_updates(None))
        if result.patch:
            others = tuple(map(self._with_updates, result.alternatives))
            return replace(result, patch=self._with_updates(result.patch), alternatives=others)
        return replace(result, partial=self._with_updates(result.partial), alternatives=())

    def _with_updates(self, patch: Patch | None) -> Patch:
        texts = [(file, file.text) for file in self._files.values()]
        return replace(diff.joined(texts, self._changes, patch), stages=())


def _changes(file: str, old: str, new: str, why: str) -> Iterator[Change]:
    before, after = split_lines(old), split_lines(new)
    for kind, i, j, k, m in difflib.SequenceMatcher(None, before, after).get_opcodes():
        if kind != "equal":
            action = diff.action("".join(before[i:j]), "".join(after[k:m]))
            yield Change(file, i + 1, FAMILY, f"{action} ({why})")
