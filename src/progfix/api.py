"""`repair` and `locate`: the one way in, where the parts are put together."""

from __future__ import annotations

import importlib
import shlex
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from progfix.core.clock import Cancellation, Clock, Run
from progfix.core.errors import Cancelled, InputError, OutOfTime
from progfix.core.files import SourceFile
from progfix.core.options import Options
from progfix.core.results import Event, Failure, Listener, LocateResult, RepairResult
from progfix.core.source import CandidateSource
from progfix.core.suite import Baseline, Suite
from progfix.core.watchdog import Watchdog
from progfix.program.screen import Screen
from progfix.program.source import DoesNotParse
from progfix.suites.opening import default_budget, is_case_file, is_script, open_suite

if TYPE_CHECKING:
    from progfix.localise.unfinished import Cut
    from progfix.search.setting import Setting

T = TypeVar("T")
WEAK = "It answers what the error says, but nothing checks what the script now gives."
RAN = "With its final text, the script ran to its end in a fresh process."
NO_CRASH = "ran to its end. If its output is wrong, give a test or a case file that says what it should be."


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
        budget = options.budget or default_budget(cases, options.folder)
        self.clock = Clock(budget, cancel, on_tick=self._tick)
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
            return _of_script(self._repair({}), str(program), options.pytest_args)
        from progfix.updating import Updating

        return Updating(self._repair, program, self._cases, options).run()

    def _repair(self, updated: Mapping[str, SourceFile], *sources: CandidateSource) -> RepairResult:
        start = partial(self._started, updated)

        def search(suite: Suite, baseline: Baseline) -> RepairResult:
            from progfix.repairing import Repair

            setting = assemble(suite, self._options, self.clock)
            setting.sources, setting.refuses = [*setting.sources, *sources], self.screen.adds_secret
            return Repair(setting, baseline, self.tell).run()

        try:
            with start({}) as (suite, baseline):
                return search(suite, baseline)
        except DoesNotParse as error:
            from progfix.unparsed import Mending

            return Mending(start, search, self._options, self.clock).run(error)

    def locate(self, method: str, model: str | None, tree: bool, cut: Cut | None = None) -> LocateResult:
        """With `cut`, only the part that can run of a program which breaks off."""
        try:
            with self._started({cut.file.name: cut.file} if cut else {}) as (suite, baseline):
                from progfix.locating import Inquiry

                setting = assemble(suite, self._options, self.clock)
                return Inquiry(setting, baseline, model, cut).result(method, tree)
        except DoesNotParse as error:
            from progfix import unparsed
            from progfix.localise import unfinished

            is_lone = is_case_file(self._cases, self._options.folder)
            if is_lone and not unparsed.is_slip(error.file, self.clock) and (cut := unfinished.cut(error)):
                return self.locate(method, model, tree, cut)
            return unparsed.locate(error, self.clock)

    @contextmanager
    def _started(
        self, files: Mapping[str, SourceFile], mended: Mapping[str, SourceFile] = {}
    ) -> Iterator[tuple[Suite, Baseline]]:
        """The suite with these files in place of the user's. libcst loads while it first runs."""
        suite = open_suite(self._program, self._cases, self._options, self.clock, {**files, **mended})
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


def _of_script(result: RepairResult, script: str, args: Sequence[str]) -> RepairResult:
    """Tell the repair of a script's crash in the script's own terms, since no user wrote its test."""
    command = shlex.join(["python", script, *args])
    if result.status == "already_passing":
        return result.noted(f"`{command}` {NO_CRASH}")
    first = result.first_failure
    first = first and Failure(script, command, "no crash", first.actual, first.advice)
    result = replace(result, first_failure=first, causes=(), question=None)
    if result.confidence in ("high", "medium"):
        return replace(result, confidence="medium", evidence=(WEAK, RAN))
    return result


def assemble(suite: Suite, options: Options, clock: Clock) -> Setting:
    """Join a suite to the sources and the ranking. They load libcst, so they are imported late."""
    from progfix.localise import external, ranking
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
        return Setting(suite, sources, external.GivenRanking(suite.files, options), options, clock)
    notes: list[str] = []
    signals = ranking.OTHER_SIGNALS if "progress" in options.without else ranking.SIGNALS
    rank = partial(ranking.rank, signals=signals + SIGNALS + external.signals(notes))
    return Setting(suite, sources, partial(by_cause, rank), options, clock, notes=notes)
