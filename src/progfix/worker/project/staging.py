"""Make a warm session run a variant, and then candidates on top of it, by the cheapest sound means."""

from __future__ import annotations

import contextlib
import functools
from collections.abc import Iterable, Iterator, Mapping, Sequence
from types import CodeType

from .. import pieces, syntax
from ..pieces import Pieces
from ..wire import PASSED
from . import reload, swap
from .messages import Candidate, Covering, FileEdit, Span, Staging
from .reload import Reload
from .session import Session
from .swap import Functions

NO_EDIT = Candidate((), Covering([], {}))


class NeedsNewSession(Exception):
    """Only a pytest session that starts with the edited files can judge them."""


class BrokenAtImport(Exception):
    def __init__(self, endless: bool) -> None:
        self.endless = endless


def applied(edits: Iterable[FileEdit], texts: Mapping[str, str]) -> dict[str, str]:
    return {name: texts[name][:start] + new + texts[name][end:] for name, start, end, new, *_ in edits}


class Stage:
    def __init__(self, session: Session, functions: Functions, staging: Staging) -> None:
        self._session, self._functions, self._staging = session, functions, staging
        self._texts, self._originals = staging.texts, staging.originals
        session.follow(staging)
        self._loaded = session.imports.modules
        self._reloading = False  # whether the variant itself needs its modules run again
        self.reloaded = False  # whether the staged edit ran at import, so that any test may feel it
        self.is_partial = False  # whether its functions ran at import too, where the edit does not show
        self._unedited = functools.cache(lambda name, span: self._compile(name, span, span.end, span.end, ""))
        self._plans: dict[object, swap.Swap] = {}
        self._pieces: dict[str, Pieces] = {}
        self._last_reloader: Reload | None = None
        self._reloads: dict[frozenset[str], Reload | None] = {}

    @contextlib.contextmanager
    def variant(self) -> Iterator[Stage]:
        """Swap in the variant's functions, if that is enough. The rest is done for each run."""
        functions = self._functions
        swaps = [
            functions.plan(name, functions.compile(name, old), functions.compile(name, self._texts[name]))
            for name, old in self._originals.items()
            if name in self._loaded
        ]
        self._reloading = not all(each.possible and not each.ran_at_import for each in swaps)
        with contextlib.ExitStack() as stack:
            stack.callback(functions.forget)
            if not self._reloading:
                for each in swaps:
                    each.apply(stack)
                    functions.follow(each)
            yield self

    @contextlib.contextmanager
    def edited(self, candidate: Candidate = NO_EDIT) -> Iterator[None]:
        """Raises Uncompilable, before anything has changed."""
        loaded = [edit for edit in candidate.edits if edit.file in self._loaded]
        on_disk = applied([edit for edit in candidate.edits if self._is_read(edit.file)], self._texts)
        for name in on_disk.keys() - self._loaded.keys():
            syntax.compiled(on_disk[name], name)
        with contextlib.ExitStack() as stack:
            swaps = self._swaps(stack, loaded, bool(candidate.covering.failing))
            self.reloaded = swaps is None and bool(loaded)
            self.is_partial = any(each.ran_at_import for each in swaps or ())
            if swaps is None:
                self._reload(stack, loaded)
            for each in swaps or ():
                each.apply(stack)
            stack.callback(self._session.reset)
            self._write(on_disk)
            yield

    def has_outdated(self, case: str) -> bool:
        """While an edit is staged: whether the test was collected with a value that the edit replaces."""
        reloader = self._last_reloader if self.reloaded else None
        return reloader is not None and any(map(reloader.has_outdated, self._session.items(case)))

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
        codes = swap.nested(self._unedited(edit.file, edit.span))
        return frozenset(name for code in codes for name in (*code.co_varnames, *code.co_cellvars))

    def _is_read(self, name: str) -> bool:
        """Child processes read the disk, and so do tests that load a module themselves."""
        return self._staging.children or name not in self._loaded

    def _write(self, edited: Mapping[str, str]) -> None:
        needed = {name: self._texts[name] for name in self._originals if self._is_read(name)}
        self._session.sources.write({**needed, **edited})

    def _swaps(
        self, stack: contextlib.ExitStack, edits: Sequence[FileEdit], hot: bool
    ) -> list[swap.Swap] | None:
        """None unless new code in live functions, and new names beside them, will show the edits' effect."""
        if self._reloading:
            return None
        swaps = []
        for edit in edits:
            planned = self._plan(edit, edit.span) if edit.span else None
            if not (planned and planned.possible) and "\n" in edit.text:
                planned = self._add(stack, edit)
            if not (planned and planned.possible):
                return None
            swaps.append(planned)
        if any(each.ran_at_import for each in swaps):
            return swaps if hot and self._reloader([edit.file for edit in edits]) is None else None
        return swaps

    def _plan(self, edit: FileEdit, span: Span) -> swap.Swap:
        if (key := edit[:4]) not in self._plans:
            old, new = self._unedited(edit.file, span), self._compile(edit.file, span, *edit[1:4])
            self._plans[key] = self._functions.plan(edit.file, old, new)
        return self._plans[key]

    def _compile(self, name: str, span: Span, start: int, end: int, new: str) -> CodeType:
        text, head = self._texts[name], "\n" * span.blank_lines + span.head
        return self._functions.compile(name, head + text[span.start : start] + new + text[end : span.end])

    def _add(self, stack: contextlib.ExitStack, edit: FileEdit) -> swap.Swap | None:
        """Give the module the names that an edit adds for its own use. Others may be meant for importers."""
        name, text, cuts = edit.file, self._texts[edit.file], self._staging.cuts[edit.file]
        first, last = pieces.touched(cuts, edit.start, edit.end)
        stop = cuts[last + 1].offset if last + 1 < len(cuts) else len(text)
        head = "\n" * cuts[first].lines_before + text[cuts[first].offset : edit.start]
        tail = text[edit.end : stop]
        self._session.server.arm(self._staging.import_limit.kill)
        old, new = head + text[edit.start : edit.end] + tail, head + edit.text + tail
        found = reload.split(old, new, functools.partial(self._functions.compile, name))
        if not found or not (planned := self._functions.plan(name, found.old, found.new)).possible:
            return None
        code, namespace = self._loaded[name]
        stack.callback(self._session.reset_surroundings)
        with self._importing():
            names = reload.new_names(found, namespace)
        if names is None or not names.keys() <= found.used | reload.names_in(code):
            return None
        reload.restore_later(namespace, stack)
        namespace.update(names)
        return planned

    @contextlib.contextmanager
    def _importing(self) -> Iterator[None]:
        alarm = self._session.alarm
        alarm.set(self._staging.import_limit)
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

    def _reload(self, stack: contextlib.ExitStack, edits: Sequence[FileEdit]) -> None:
        self._session.server.arm(self._staging.import_limit.kill)
        codes = {name: self._compiled(name).edited(start, end, new) for name, start, end, new, *_ in edits}
        reloader = self._reloader(codes)
        if reloader is None:
            raise NeedsNewSession
        self._last_reloader = reloader
        self._run(stack, reloader, codes)

    def _run(self, stack: contextlib.ExitStack, reloader: Reload, codes: dict[str, list[CodeType]]) -> None:
        variant = {name: self._compiled(name).codes for name in self._originals if name in self._loaded}
        stack.callback(self._session.snapshot.restore)
        with self._importing():
            reloader.run(variant | codes, stack)

    def _reloader(self, edited: Iterable[str]) -> Reload | None:
        names = frozenset(each for each in (*edited, *self._originals) if each in self._loaded)
        if names not in self._reloads:
            reloader = Reload(names, self._session)
            self._reloads[names] = reloader if self._is_faithful(reloader) else None
        return self._reloads[names]

    def _is_faithful(self, reloader: Reload) -> bool:
        """Whether the failing tests would see the new modules, and running them again breaks nothing."""
        session = self._session
        if not all(reloader.reaches(test) for case in self._staging.failing for test in session.items(case)):
            return False
        with contextlib.ExitStack() as stack:
            try:
                self._run(stack, reloader, {})
            except BrokenAtImport:
                return False
            stack.callback(session.reset)
            self._write({})
            controls = self._staging.controls.items()
            return all(session.run(case, limit).status == PASSED for case, limit in controls)
