"""Make a warm session run a variant, and then candidates on top of it, by the cheapest sound means."""

from __future__ import annotations

import contextlib
import functools
from collections.abc import Iterable, Iterator, Mapping, Sequence
from types import CodeType

from .. import pieces, syntax
from ..pieces import Pieces
from ..wire import PASSED
from . import additions, reload, swap
from .messages import Candidate, FileEdit, Span, Staging
from .reload import Reload
from .session import Session
from .swap import Functions


class NeedsNewSession(Exception):
    """Only a pytest session that starts with the edited files can judge them."""


class BrokenAtImport(Exception):
    def __init__(self, endless: bool) -> None:
        self.endless = endless


def applied(edit: FileEdit, texts: Mapping[str, str]) -> str:
    text = texts[edit.file]
    return text[: edit.start] + edit.text + text[edit.end :]


class Stage:
    def __init__(self, session: Session, functions: Functions, staging: Staging) -> None:
        self._session, self._functions, self._staging = session, functions, staging
        self._texts, self._originals = staging.texts, staging.originals
        session.follow(staging)
        self._loaded = session.imports.modules
        self._reloading = False  # whether the variant itself needs its modules run again
        self.reloaded = False  # whether the staged edit ran at import, so that any test may feel it
        self.is_partial = False  # whether its functions ran at import too, where the edit does not show
        self._spans: dict[tuple[str, Span], CodeType] = {}
        self._plans: dict[object, swap.Swap] = {}
        self._pieces: dict[str, Pieces] = {}
        self._reloads: dict[frozenset[str], Reload | None] = {}

    @contextlib.contextmanager
    def variant(self) -> Iterator[None]:
        """Swap in the variant's functions, if that is enough. The rest is done for each run."""
        functions = self._functions
        swaps = [
            functions.plan(name, functions.compile(name, old), functions.compile(name, self._texts[name]))
            for name, old in self._originals.items()
            if name in self._loaded
        ]
        self._reloading = not all(each.possible and not each.ran_at_import for each in swaps)
        undo: swap.Undo = []
        for each in () if self._reloading else swaps:
            undo += each.apply()
            functions.follow(each)
        try:
            yield
        finally:
            swap.revert(undo)
            functions.forget()

    @contextlib.contextmanager
    def unedited(self, item: int) -> Iterator[None]:
        with contextlib.ExitStack() as stack:
            if self._reloading:
                self._reload(stack, item, ())
            stack.callback(self._session.reset)
            self._write({})
            yield

    @contextlib.contextmanager
    def edited(self, item: int, candidate: Candidate) -> Iterator[None]:
        """Raises Uncompilable, before anything has changed."""
        loaded = [edit for edit in candidate.edits if edit.file in self._loaded]
        on_disk = {
            edit.file: applied(edit, self._texts) for edit in candidate.edits if self._is_read(edit.file)
        }
        for name in on_disk.keys() - self._loaded.keys():
            syntax.compiled(on_disk[name], name)
        with contextlib.ExitStack() as stack:
            swaps = self._swaps(stack, item, loaded, bool(candidate.covering.failing))
            self.reloaded = swaps is None and bool(loaded)
            self.is_partial = any(each.ran_at_import for each in swaps or ())
            if swaps is None:
                self._reload(stack, item, loaded)
            for each in swaps or ():
                stack.callback(swap.revert, each.apply())
            stack.callback(self._session.reset)
            self._write(on_disk)
            yield

    def may_swap(self, edit: FileEdit) -> bool:
        return bool(edit.span) and not (self._reloading or self._is_read(edit.file))

    def as_swap(self, edit: FileEdit) -> swap.Swap | None:
        """None unless new code in live functions is all that the edit needs. Raises Uncompilable."""
        if not (edit.span and self.may_swap(edit)):
            return None
        planned = self._plan(edit, edit.span)
        return planned if planned.possible and not planned.ran_at_import else None

    def variables(self, edit: FileEdit) -> frozenset[str]:
        """Those of the functions that the edit is in."""
        assert edit.span
        return swap.variables(self._unedited(edit.file, edit.span))

    def _is_read(self, name: str) -> bool:
        """Child processes, and modules that are first imported by a test, read the disk."""
        return self._staging.children or name not in self._loaded

    def _write(self, edited: Mapping[str, str]) -> None:
        needed = {name: self._texts[name] for name in self._originals if self._is_read(name)}
        self._session.sources.write({**needed, **edited})

    def _swaps(
        self, stack: contextlib.ExitStack, item: int, edits: Sequence[FileEdit], hot: bool
    ) -> list[swap.Swap] | None:
        """None unless new code in live functions, and new names beside them, will show the edits' effect."""
        if self._reloading:
            return None
        swaps = []
        for edit in edits:
            planned = self._plan(edit, edit.span) if edit.span else None
            if not (planned and planned.possible) and "\n" in edit.text:
                planned = self._add(stack, item, edit)
            if not (planned and planned.possible):
                return None
            swaps.append(planned)
        if any(each.ran_at_import for each in swaps):
            return swaps if hot and self._reloader(item, [edit.file for edit in edits]) is None else None
        return swaps

    def _plan(self, edit: FileEdit, span: Span) -> swap.Swap:
        name, text, head = edit.file, self._texts[edit.file], "\n" * span.blank_lines + span.head
        if (planned := self._plans.get(key := edit[:4])) is None:
            new = head + text[span.start : edit.start] + edit.text + text[edit.end : span.end]
            planned = self._functions.plan(
                name, self._unedited(name, span), self._functions.compile(name, new)
            )
            self._plans[key] = planned
        return planned

    def _unedited(self, name: str, span: Span) -> CodeType:
        if (name, span) not in self._spans:
            text = "\n" * span.blank_lines + span.head + self._texts[name][span.start : span.end]
            self._spans[name, span] = self._functions.compile(name, text)
        return self._spans[name, span]

    def _add(self, stack: contextlib.ExitStack, item: int, edit: FileEdit) -> swap.Swap | None:
        """Give the module the names that an edit adds for its own use. Others may be meant for importers."""
        name, text, cuts = edit.file, self._texts[edit.file], self._staging.cuts[edit.file]
        first, last = pieces.touched(cuts, edit.start, edit.end)
        stop = cuts[last + 1].offset if last + 1 < len(cuts) else len(text)
        head, tail = (
            "\n" * cuts[first].lines_before + text[cuts[first].offset : edit.start],
            text[edit.end : stop],
        )
        self._session.server.arm(item, self._staging.import_limit.kill)
        old, new = head + text[edit.start : edit.end] + tail, head + edit.text + tail
        found = additions.split(old, new, functools.partial(self._functions.compile, name))
        if not found or not (planned := self._functions.plan(name, found.old, found.new)).possible:
            return None
        code, namespace = self._loaded[name]
        stack.callback(self._session.reset_surroundings)
        with self._importing(item):
            names = additions.new_names(found, namespace)
        if names is None or not names.keys() <= found.used | reload.names_in(code):
            return None
        stack.callback(reload.restore, [(namespace, namespace.copy())])
        namespace.update(names)
        return planned

    @contextlib.contextmanager
    def _importing(self, item: int) -> Iterator[None]:
        alarm = self._session.alarm
        alarm.set(item, self._staging.import_limit)
        try:
            yield
        except BaseException as error:
            raise BrokenAtImport(alarm.struck or isinstance(error, MemoryError)) from None
        finally:
            alarm.clear()

    def _compiled(self, name: str) -> Pieces:
        if name not in self._pieces:
            filename = self._loaded[name][0].co_filename
            self._pieces[name] = Pieces(self._texts[name], filename, self._staging.cuts[name])
        return self._pieces[name]

    def _reload(self, stack: contextlib.ExitStack, item: int, edits: Sequence[FileEdit]) -> None:
        self._session.server.arm(item, self._staging.import_limit.kill)
        codes = {
            each.file: self._compiled(each.file).edited(each.start, each.end, each.text) for each in edits
        }
        reloader = self._reloader(item, codes)
        if reloader is None:
            raise NeedsNewSession
        self._run(stack, item, reloader, codes)

    def _run(
        self, stack: contextlib.ExitStack, item: int, reloader: Reload, codes: dict[str, list[CodeType]]
    ) -> None:
        session = self._session
        variant = {name: self._compiled(name).codes for name in self._originals if name in self._loaded}
        stack.callback(session.snapshot.restore)
        stack.callback(reload.restore, reloader.save())
        with self._importing(item):
            reloader.run(variant | codes)

    def _reloader(self, item: int, edited: Iterable[str]) -> Reload | None:
        names = frozenset(each for each in (*edited, *self._originals) if each in self._loaded)
        if names not in self._reloads:
            session = self._session
            reloader = Reload(names, session.sources, session.imports, session.driver)
            self._reloads[names] = reloader if self._is_faithful(item, reloader) else None
        return self._reloads[names]

    def _is_faithful(self, item: int, reloader: Reload) -> bool:
        """Whether the failing tests would see the new modules, and running them again breaks nothing."""
        session = self._session
        if not all(reloader.reaches(test) for case in self._staging.failing for test in session.items(case)):
            return False
        with contextlib.ExitStack() as stack:
            try:
                self._run(stack, item, reloader, {})
            except BrokenAtImport:
                return False
            stack.callback(session.reset)
            self._write({})
            controls = self._staging.controls.items()
            return all(session.run(case, item, limit).status == PASSED for case, limit in controls)
