"""The one screen between what a run learns and all that it tells: no secret gets through."""

import contextlib
import dataclasses
import functools
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar

from progfix.core import secrets
from progfix.core.case import Case
from progfix.core.files import SourceFile
from progfix.core.masking import Mask
from progfix.core.results import Dispute, Event, Listener, Patch, RepairResult
from progfix.core.variant import Candidate, Variant
from progfix.program import diff

T = TypeVar("T")
# Fields that hold progfix's own keywords, or that must match the user's files.
EXACT = frozenset({"status", "stage", "stopped", "confidence", "measure", "family", "file", "_rewrites"})
WITHHELD = "A patch was dropped, because it would write a secret into the source."


class Screen:
    def __init__(self, folder: Path, files: Mapping[str, SourceFile] = {}) -> None:
        self._folder = folder
        self.learn(files)

    def learn(self, files: Mapping[str, SourceFile]) -> None:
        """Take in the program, once it is known: .env files may lie beside it."""
        self._files = dict(files)
        vars(self).pop("_mask", None)

    @functools.cached_property
    def _mask(self) -> Mask:
        """An ordinary word that the source spells out, such as a default password, hides nothing."""
        files = self._files.values()
        found = secrets.in_environment() | secrets.in_files(self._folder, {x.path.parent for x in files})
        spelt = {value for value in found if any(value in x.text or value in x.name for x in files)}
        return Mask(value for value in found if secrets.looks_random(value) or value not in spelt)

    def masked(self, value: T) -> T:
        """A text, or a record of any depth."""
        return self._walk(value) if self._mask else value

    def _walk(self, value: Any) -> Any:
        if isinstance(value, str):
            return self._mask(value)
        if type(value) in (tuple, list):
            return type(value)(map(self._walk, value))
        if isinstance(value, Mapping):
            return {key: self._walk(each) for key, each in value.items()}
        if dataclasses.is_dataclass(value) and not isinstance(value, type):
            old = {each.name: getattr(value, each.name) for each in dataclasses.fields(value) if each.init}
            new = {name: each if name in EXACT else self._walk(each) for name, each in old.items()}
            return value if new == old else replace(value, **new)
        return value

    @contextlib.contextmanager
    def errors(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            error.args = self.masked(error.args)
            raise

    def listener(self, listener: Listener | None) -> Listener:
        """Events are frequent and repeat most of their fields, so only the new ones are read."""
        last: dict[str, tuple[Any, Any]] = {}

        def tell(event: Event) -> None:
            if listener:
                for name, value in vars(event).items():
                    if name not in last or last[name][0] is not value:
                        last[name] = value, value if name in EXACT or not value else self.masked(value)
                listener(replace(event, **{name: shown for name, (_, shown) in last.items()}))

        return tell

    def asking(self, ask: Callable[[Dispute], Case | None]) -> Callable[[Dispute], Case | None]:
        """An answer goes into the user's cases, so a question about a secret is not put at all."""
        return lambda dispute: ask(dispute) if self.masked(dispute) == dispute else None

    def adds_secret(self, variant: Variant, candidate: Candidate) -> bool:
        """The search passes such an edit over, and goes on to a patch that needs no secret."""
        return bool(self._mask) and any(
            len(added) > len(self._mask.spans(variant.texts[each.file][each.edit.start : each.edit.end]))
            for each in (candidate, *candidate.others)
            if (added := self._mask.spans(each.edit.text))
        )

    def repaired(self, result: RepairResult) -> RepairResult:
        """Separate edits may spell a secret between them, so whole patches are checked too."""
        if not self._mask:
            return result
        patch, partial = self._patch(result.patch), self._patch(result.partial)
        if result.patch and not patch:
            result = replace(result, status="not_repaired", stopped="exhausted", confidence=None, evidence=())
            result = replace(result, question=None, notes=(*result.notes, WITHHELD))
        others = tuple(filter(None, map(self._patch, result.alternatives)))
        failing = result.still_failing if partial else ()
        result = replace(result, patch=patch, partial=partial, alternatives=others, still_failing=failing)
        return self.masked(result)

    def _patch(self, patch: Patch | None) -> Patch | None:
        """None if it adds a secret. One that the source holds already is kept out of the diff's context."""
        spans = self._mask.spans
        if patch is None or not spans(patch.diff.decode(errors="replace")):
            return patch
        if any(len(spans(new)) > len(spans(file.text)) for file, new in patch._rewrites):
            return None
        narrower = [diff.of_rewrites(patch._rewrites, lines) for lines in range(diff.CONTEXT_LINES, 0, -1)]
        return replace(patch, diff=min(narrower, key=lambda each: len(spans(each.decode("latin-1")))))
