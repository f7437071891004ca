"""`repair` and `locate`: the one way in, where the parts are put together."""

from __future__ import annotations

import importlib
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from progfix.core.clock import Cancellation, Clock, Run
from progfix.core.errors import Cancelled, InputError, OutOfTime
from progfix.core.files import SourceFile
from progfix.core.options import Options
from progfix.core.results import Event, Listener, LocateResult, RepairResult
from progfix.core.source import CandidateSource
from progfix.core.suite import Baseline, Suite
from progfix.core.watchdog import Watchdog
from progfix.crashing import of_script
from progfix.inputs.read import CASE_SUFFIXES
from progfix.program.screen import Screen
from progfix.program.source import DoesNotParse, read_source
from progfix.suites.opening import default_budget, is_case_file, is_script, open_case_suite, open_suite

if TYPE_CHECKING:
    from progfix.localise.unfinished import Cut
    from progfix.search.setting import Setting

T = TypeVar("T")


class Interrupted(KeyboardInterrupt):
    """Ctrl-C, with the best finding up to then."""

    def __init__(self, result: RepairResult) -> None:
        self.result = result


def repair(
    program: str | Path | None = None,
    *cases: str | Path,
    listener: Listener | None = None,
    cancel: Cancellation | None = None,
    **options: Any,
) -> RepairResult:
    """Search for a patch that makes the cases pass. Nothing is printed and no file is changed.

    `cases` is one case file, or pytest files, folders and node ids. The options are those of
    `progfix repair`, with underscores: `budget=10`, `require_monotone=True`. `root` stands in for
    the current folder. `listener` is called with each Event, and setting `cancel`, such as a
    `threading.Event`, returns what has been found so far. Raises InputError if the input cannot be used.
    """
    run = _Run(program, cases, Options(**options), listener, cancel)
    try:
        result = run.guarded(run.repair)
    except OutOfTime:
        note = run.clock.shortfall() or "The cases had not finished one run when the budget ran out."
        result = RepairResult(status="not_repaired", stopped="budget", notes=(note,))
    except KeyboardInterrupt:
        result = RepairResult(status="not_repaired", stopped="interrupted")
    patch = result.patch and replace(result.patch, confidence=result.confidence)
    result = run.screen.repaired(replace(result, patch=patch, seconds=run.clock.elapsed))
    if result.stopped == "interrupted" and not (cancel and cancel.is_set()):
        raise Interrupted(result)
    return result


def locate(
    program: str | Path | None = None,
    *cases: str | Path,
    method: str = "fused",
    model: str | None = None,
    tree: bool = True,
    listener: Listener | None = None,
    cancel: Cancellation | None = None,
    **options: Any,
) -> LocateResult:
    """Rank the lines of a program by suspicion. It takes the paths and options that `repair` takes.

    `method` and `model` are as on the command line. Without `tree`, the explanation is limited to
    one test, which saves loading scikit-learn. Raises InputError if the input cannot be used.
    """
    from progfix.localise.methods import check

    check(method, model)
    run = _Run(program, cases, Options(**options), listener, cancel)
    try:
        result = run.guarded(lambda: run.locate(method, model, tree))
    except OutOfTime:
        problem = f"the cases could not be run and traced within {run.clock.budget:g} s"
        raise InputError(f"{problem}; raise --budget, or give fewer cases") from None
    except Cancelled:
        result = LocateResult(status="located", notes=("It was cancelled before any line was ranked.",))
    run.tell(Event.located(result))
    return run.screen.masked(replace(result, seconds=run.clock.elapsed))


class _Run:
    """One call of `repair` or `locate`."""

    def __init__(
        self,
        program: str | Path | None,
        cases: Sequence[str | Path],
        options: Options,
        listener: Listener | None,
        cancel: Cancellation | None,
    ) -> None:
        self._program, self._cases = program, cases
        options = replace(options, script=is_script(program, cases, options))
        self.clock = Clock(
            options.budget or default_budget(cases, options.folder), cancel, on_tick=self._tick
        )
        self.screen, self._watchdog = Screen(options.folder), Watchdog(self.clock)
        self._listener = self.screen.listener(self._watchdog.spared(listener) if listener else None)
        ask = options.ask and self.screen.asking(self._watchdog.spared(options.ask))
        self._options = replace(options, ask=ask) if ask else options

    def tell(self, event: Event) -> None:
        self._event = event
        self._listener(event)

    def _tick(self, run: Run) -> None:
        event = replace(self._event, done=run.done, total=run.total)
        self._listener(replace(event, stage="searching") if event.stage == "located" else event)

    def guarded(self, work: Callable[[], T]) -> T:
        """It ends with the budget, and no error of its tells a secret."""
        with self.screen.errors():
            return self._watchdog.run(work)

    def repair(self) -> RepairResult:
        program, options = self._program, self._options
        if is_case_file(self._cases, options.folder):
            return self._repair({})
        if options.script:
            return of_script(self._repair({}), str(program), options.pytest_args)
        from progfix.updating import Updating

        return Updating(self._repair, program, self._cases, options).run()

    def _repair(self, updated: Mapping[str, SourceFile], *sources: CandidateSource) -> RepairResult:
        def start(mended: Mapping[str, SourceFile]) -> AbstractContextManager[tuple[Suite, Baseline]]:
            files = {**updated, **mended}
            return self._started(open_suite(self._program, self._cases, self._options, self.clock, files))

        def search(suite: Suite, baseline: Baseline) -> RepairResult:
            from progfix.repairing import Repair

            setting = assemble(suite, self._options, self.clock)
            setting.sources = [*map(self.screen.source, setting.sources), *sources]
            return Repair(setting, baseline, self.tell).run()

        try:
            with start({}) as (suite, baseline):
                return search(suite, baseline)
        except DoesNotParse as error:
            from progfix.unparsed import Mending

            return Mending(start, search, self._options, self.clock).run(error)

    def locate(self, method: str, model: str | None, tree: bool) -> LocateResult:
        try:
            options, clock, cut = self._options, self.clock, self._unfinished()
            opened = (
                open_case_suite(cut.file, Path(self._cases[0]), options, clock)
                if cut
                else open_suite(self._program, self._cases, options, clock)
            )
            with self._started(opened) as (suite, baseline):
                from progfix.locating import Inquiry

                setting = assemble(suite, options, clock)
                return Inquiry(setting, baseline, model, cut).result(method, tree)
        except DoesNotParse as error:
            from progfix import unparsed

            return unparsed.locate(error, self.clock)

    def _unfinished(self) -> Cut | None:
        """The part that can run of a program which breaks off."""
        from progfix.localise import unfinished

        program, folder = self._program, self._options.folder
        if program is None or not is_case_file(self._cases, folder) or Path(program).suffix in CASE_SUFFIXES:
            return None
        file = read_source(self._options.at(program), folder)
        if not (cut := unfinished.cut(file)):
            return None
        from progfix.unparsed import is_slip

        return None if is_slip(file, self.clock) else cut

    @contextmanager
    def _started(self, suite: Suite) -> Iterator[tuple[Suite, Baseline]]:
        """libcst loads while the workers start and run the unpatched program."""
        close = self._watchdog.spared(suite.close)
        try:
            self.screen.learn(suite.files)
            loading = threading.Thread(target=importlib.import_module, args=("progfix.propose.sources",))
            loading.start()
            try:
                self.tell(Event(stage="running"))
                baseline = suite.baseline()
            finally:
                loading.join()
            yield suite, baseline
        finally:
            close()


def assemble(suite: Suite, options: Options, clock: Clock) -> Setting:
    """Join a suite to the sources and the ranking. They load libcst, so they are imported late."""
    from progfix.localise import plugins, ranking
    from progfix.localise.causes import by_cause
    from progfix.propose.sources import SIGNALS, SOURCES
    from progfix.search.setting import Setting
    from progfix_mutators.registry import mutators
    from progfix_mutators.templates.library import written

    for name in options.without:
        families = sorted(
            {"progress", *SOURCES, *(x.family for x in mutators()), *(x.family for x in written("slips"))}
        )
        if name not in families:
            raise InputError(f"--without: there is no family {name!r}; choose from {', '.join(families)}")
    sources = [source for name, source in SOURCES.items() if name not in options.without]
    if options.script:  # not to crash is too weak a test for any edit that the error does not point to
        sources = [SOURCES["error"]]
    if options.ranking:
        from progfix.localise.given import GivenRanking

        return Setting(suite, sources, GivenRanking(suite.files, options), options, clock)
    notes: list[str] = []
    signals = ranking.OTHER_SIGNALS if "progress" in options.without else ranking.SIGNALS
    rank = partial(ranking.rank, signals=signals + SIGNALS + plugins.signals(notes))
    return Setting(suite, sources, by_cause(rank), options, clock, notes=notes)
