"""Make a warm session run a variant, and then candidates on top of it, by the cheapest sound means."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Iterator, Mapping
from types import CodeType
from typing import Any

from ..wire import PASSED
from . import reload, swap
from .alarm import Limit
from .failures import Result
from .reload import Pieces, Reload
from .session import Session
from .swap import Functions

# A function at the top of a module or class: its span, and the lines to put before it to compile it alone.
Unit = tuple[int, int, str, int]


class NeedsNewSession(Exception):
    """Only a pytest session that starts with the edited files can judge them."""


class BrokenAtImport(Exception):
    def __init__(self, result: Result) -> None:
        self.result = result


class Stage:
    """The parameters are those of a request; see `ProjectSuite._parameters`."""

    def __init__(self, session: Session, functions: Functions, parameters: Mapping[str, Any]) -> None:
        self._session, self._functions = session, functions
        self._texts: Mapping[str, str] = parameters["texts"]
        self._originals: Mapping[str, str] = parameters["originals"]  # of the files that the variant changed
        self._cuts: Mapping[str, list[tuple[int, int]]] = parameters["cuts"]
        self._import_limit: Limit = parameters["import_limit"]
        self._witnesses: list[tuple[str, Limit]] = parameters["witnesses"]  # a few tests that pass
        self._failing: list[str] = parameters["failing"]
        self._on_disk: bool = parameters["children"]
        self._loaded = session.imports.modules
        self._reloading = False  # whether the variant itself needs its modules run again
        self.reloaded = False  # whether the staged edit ran at import, so that any test may feel it
        self._units: dict[tuple[str, int], CodeType] = {}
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
                self._reload(stack, item, None, list)
            stack.callback(self._session.reset)
            self._write({})
            yield

    @contextlib.contextmanager
    def edited(
        self, item: int, name: str, edit: tuple[int, int, str], unit: Unit | None, hot: bool
    ) -> Iterator[None]:
        """`hot` says that the failing tests themselves call the function. Compile errors are raised."""
        start, end, new = edit
        self.reloaded = False
        with contextlib.ExitStack() as stack:
            text = self._texts[name]
            if name not in self._loaded:
                compile(text[:start] + new + text[end:], name, "exec", dont_inherit=True)
                if self._reloading:
                    self._reload(stack, item, None, list)
            else:
                planned = self._plan(name, edit, unit) if unit and not self._reloading else None
                if (
                    planned
                    and planned.possible
                    and (not planned.ran_at_import or (hot and self._reloader(item, name) is None))
                ):
                    stack.callback(swap.revert, planned.apply())
                else:
                    self._reload(stack, item, name, lambda: self._compiled(name).edited(*edit))
                    self.reloaded = True
            stack.callback(self._session.reset)
            if self._on_disk or name not in self._loaded:
                self._write({name: text[:start] + new + text[end:]})
            else:
                self._write({})
            yield

    def _write(self, edited: Mapping[str, str]) -> None:
        """Child processes, and modules that are first imported by a test, read the disk."""
        needed = [name for name in self._originals if self._on_disk or name not in self._loaded]
        self._session.sources.write({**{name: self._texts[name] for name in needed}, **edited})

    def _plan(self, name: str, edit: tuple[int, int, str], unit: Unit) -> swap.Swap:
        (start, end, new), (first, last, head, blank_lines) = edit, unit
        text, head = self._texts[name], "\n" * blank_lines + head
        if (name, first) not in self._units:
            self._units[name, first] = self._functions.compile(name, head + text[first:last])
        code = self._functions.compile(name, head + text[first:start] + new + text[end:last])
        return self._functions.plan(name, self._units[name, first], code)

    def _compiled(self, name: str) -> Pieces:
        if name not in self._pieces:
            self._pieces[name] = Pieces(self._functions, name, self._texts[name], self._cuts[name])
        return self._pieces[name]

    def _reload(
        self, stack: contextlib.ExitStack, item: int, name: str | None, build: Callable[[], list[CodeType]]
    ) -> None:
        self._session.server.arm(item, self._import_limit[1])
        codes = {name: build()} if name else {}
        reloader = self._reloader(item, name)
        if reloader is None:
            raise NeedsNewSession
        self._run(stack, item, reloader, codes)

    def _run(self, stack: contextlib.ExitStack, item: int, reloader: Reload, codes: dict[str, Any]) -> None:
        session = self._session
        variant = {name: self._compiled(name).codes for name in self._originals if name in self._loaded}
        stack.callback(session.state.restore)
        stack.callback(reload.restore, reloader.save())
        session.alarm.set(item, self._import_limit)
        try:
            reloader.run(variant | codes)
        except BaseException as error:
            result = Result()
            result.fail(MemoryError() if session.alarm.struck else error)
            raise BrokenAtImport(result) from None
        finally:
            session.alarm.clear()

    def _reloader(self, item: int, name: str | None) -> Reload | None:
        names = frozenset(each for each in (name, *self._originals) if each and each in self._loaded)
        if names not in self._reloads:
            session = self._session
            reloader = Reload(names, session.sources, session.imports, session.driver)
            self._reloads[names] = reloader if self._is_faithful(item, reloader) else None
        return self._reloads[names]

    def _is_faithful(self, item: int, reloader: Reload) -> bool:
        """Whether the failing tests would see the new modules, and running them again breaks nothing."""
        session = self._session
        if not all(reloader.reaches(test) for case in self._failing for test in session.items(case)):
            return False
        with contextlib.ExitStack() as stack:
            try:
                self._run(stack, item, reloader, {})
            except BrokenAtImport:
                return False
            stack.callback(session.reset)
            self._write({})
            return all(session.run(case, item, limit).status == PASSED for case, limit in self._witnesses)
