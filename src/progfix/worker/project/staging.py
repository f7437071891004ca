"""Make a warm session run a variant, and then candidates on top of it, by the cheapest sound means."""

from __future__ import annotations

import contextlib
import functools
from collections.abc import Iterable, Iterator, Mapping, Sequence
from types import CodeType

from .. import syntax
from ..syntax import Pieces, Span, Splice
from ..wire import PASSED
from . import reload, swap
from .messages import Candidate, Covering, FileEdit, Staging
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
        session.staging = staging
        self._loaded = session.imports.modules
        self._reloading = False  # whether the variant itself needs its modules run again
        self.reloaded: Reload | None = None  # if the staged edit ran at import, so that any test may feel it
        self.is_partial = False  # whether its functions ran at import too, where the edit does not show
        self._unedited, self._pieces = functools.cache(self._compile), functools.cache(self._cut)
        self._plans: dict[object, swap.Swap] = {}
        self._faithful = functools.cache(self._if_faithful)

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
            if not self._reloading:
                for each in swaps:
                    each.apply(stack)
                    self._functions = self._functions.after(each)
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
            self.is_partial = any(each.ran_at_import for each in swaps or ())
            reloader = self._reload(stack, loaded) if swaps is None else None
            self.reloaded = reloader if loaded else None
            for each in swaps or ():
                each.apply(stack)
            stack.callback(self._session.reset)
            self._write(on_disk)
            yield

    def has_outdated(self, case: str) -> bool:
        """While an edit is staged: whether the test holds a value or an object that the old code made."""
        if (reloaded := self.reloaded) is None:
            return False
        return any(reloaded.has_outdated(x) or not reloaded.reaches(x) for x in self._session.items(case))

    def may_swap(self, edit: FileEdit) -> bool:
        return bool(edit.span) and not (self._reloading or self._is_read(edit.file))

    def as_swap(self, edit: FileEdit) -> swap.Swap | None:
        """For an edit that `may_swap`. None unless new code in live functions is all that it needs."""
        assert edit.span
        try:
            planned = self._plan(edit, edit.span)
        except syntax.Uncompilable:
            return None
        return planned if planned.possible and not planned.ran_at_import else None

    def variables(self, edit: FileEdit) -> frozenset[str]:
        """Those of the functions that the edit is in."""
        assert edit.span
        codes = syntax.nested(self._unedited(edit.file, edit.span))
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
            old, new = self._unedited(edit.file, span), self._compile(edit.file, span, edit[1:4])
            self._plans[key] = self._functions.plan(edit.file, old, new)
        return self._plans[key]

    def _compile(self, name: str, span: Span, edit: Splice | None = None) -> CodeType:
        return self._functions.compile(name, span.source(self._texts[name], edit))

    def _add(self, stack: contextlib.ExitStack, edit: FileEdit) -> swap.Swap | None:
        """Give the module the names that an edit adds for its own use. Others may be meant for importers."""
        name, text = edit.file, self._texts[edit.file]
        _, span = syntax.touched(self._staging.cuts[name], edit.start, edit.end)
        self._session.server.arm(self._staging.import_limit.kill)
        old, new = span.source(text), span.source(text, edit[1:4])
        found = reload.split(old, new, functools.partial(self._functions.compile, name))
        if not found or not (planned := self._functions.plan(name, found.old, found.new)).possible:
            return None
        code, namespace = self._loaded[name]
        stack.callback(self._session.reset_surroundings)
        with self._importing():
            names = reload.new_names(found, namespace)
        if names is None or not names.keys() <= found.used | syntax.names_in(code):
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

    def _cut(self, name: str) -> Pieces:
        return Pieces(self._texts[name], self._loaded[name][0].co_filename, self._staging.cuts[name])

    def _reload(self, stack: contextlib.ExitStack, edits: Sequence[FileEdit]) -> Reload:
        self._session.server.arm(self._staging.import_limit.kill)
        codes = {name: self._pieces(name).edited(start, end, new) for name, start, end, new, *_ in edits}
        if (reloader := self._reloader(codes)) is None:
            raise NeedsNewSession
        self._run(stack, reloader, codes)
        return reloader

    def _run(self, stack: contextlib.ExitStack, reloader: Reload, codes: dict[str, list[CodeType]]) -> None:
        variant = {name: self._pieces(name).codes for name in self._originals if name in self._loaded}
        stack.callback(self._session.snapshot.restore)
        with self._importing():
            reloader.run(variant | codes, stack)

    def _reloader(self, edited: Iterable[str]) -> Reload | None:
        return self._faithful(frozenset(self._loaded.keys() & {*edited, *self._originals}))

    def _if_faithful(self, names: frozenset[str]) -> Reload | None:
        """None unless the failing tests would see the new modules, and running them again breaks nothing."""
        session, reloader = self._session, Reload(names, self._session)
        if not all(reloader.reaches(test) for case in self._staging.failing for test in session.items(case)):
            return None
        with contextlib.ExitStack() as stack:
            try:
                self._run(stack, reloader, {})
            except BrokenAtImport:
                return None
            stack.callback(session.reset)
            self._write({})
            controls = self._staging.controls.items()
            return reloader if all(session.run(*each).status == PASSED for each in controls) else None
