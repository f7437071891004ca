"""`repair` and `locate`: the one way in, where the parts are put together."""

from __future__ import annotations

import contextlib
import importlib
import threading
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from progfix.core.clock import Clock
from progfix.core.errors import Cancelled, InputError, OutOfTime
from progfix.core.events import Cancellation, Event, Listener
from progfix.core.files import SourceFile
from progfix.core.options import Options
from progfix.core.results import LocateResult, RepairResult
from progfix.core.suite import Baseline, Suite
from progfix.program.screen import Screen
from progfix.program.source import DoesNotParse, read_source
from progfix.suites.opening import CASE_SUFFIXES, default_budget, is_case_file, open_case_suite, open_suite

if TYPE_CHECKING:
    from progfix.search.setting import Setting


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
    settings = Options(**options)
    clock = Clock(settings.budget or default_budget(cases, settings.folder), cancel)
    screen = Screen(settings.folder)
    tell = screen.listener(listener)
    settings = replace(settings, ask=screen.asking(settings.ask)) if settings.ask else settings

    def start(mended: Mapping[str, SourceFile]) -> contextlib.AbstractContextManager[tuple[Suite, Baseline]]:
        return _started(open_suite(program, cases, settings, clock, mended), screen, tell)

    def run(suite: Suite, baseline: Baseline) -> RepairResult:
        from progfix.repairing import Repair

        setting = assemble(suite, settings, clock)
        setting.sources = [*map(screen.source, setting.sources)]
        return Repair(setting, baseline, tell).run()

    with screen.errors():
        try:
            try:
                with start({}) as (suite, baseline):
                    result = run(suite, baseline)
            except DoesNotParse as error:
                from progfix.unparsed import Mending

                result = Mending(start, run, settings, clock).run(error)
        except OutOfTime:
            note = "The cases had not finished one run when the budget ran out."
            result = RepairResult(status="not_repaired", stopped="budget", notes=(note,))
        except KeyboardInterrupt:
            result = RepairResult(status="not_repaired", stopped="interrupted")
    patch = result.patch and replace(result.patch, confidence=result.confidence)
    result = screen.repaired(replace(result, patch=patch, seconds=clock.elapsed))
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
    settings = Options(**options)
    clock = Clock(settings.budget or default_budget(cases, settings.folder), cancel)
    screen = Screen(settings.folder)
    tell = screen.listener(listener)
    with screen.errors():
        result = _locate(program, cases, method, model, tree, settings, clock, screen, tell)
    tell(
        Event(
            stage="located",
            cases=result.cases,
            failing=result.failing,
            first_failure=result.first_failure,
            ranking=result.ranking,
        )
    )
    return screen.masked(replace(result, seconds=clock.elapsed))


def _locate(
    program: str | Path | None,
    cases: Sequence[str | Path],
    method: str,
    model: str | None,
    tree: bool,
    settings: Options,
    clock: Clock,
    screen: Screen,
    tell: Listener,
) -> LocateResult:
    from progfix.localise import unfinished

    try:
        cut = None
        if (
            program is not None
            and is_case_file(cases, settings.folder)
            and Path(program).suffix not in CASE_SUFFIXES
        ):
            file = read_source(settings.at(program), settings.folder)
            if cut := unfinished.cut(file):
                from progfix.unparsed import is_slip

                cut = None if is_slip(file, clock) else cut
        opened = (
            open_case_suite(cut.file, Path(cases[0]), settings, clock)
            if cut
            else open_suite(program, cases, settings, clock)
        )
        with _started(opened, screen, tell) as (suite, baseline):
            from progfix.locating import Inquiry

            setting = assemble(suite, settings, clock)
            result = Inquiry(setting, baseline, model, cut).result(method, tree)
    except DoesNotParse as error:
        from progfix import unparsed

        result = unparsed.locate(error, clock)
    except OutOfTime:
        problem = f"the cases could not be run and traced within {clock.budget:g} s"
        raise InputError(f"{problem}; raise --budget, or give fewer cases") from None
    except Cancelled:
        result = LocateResult(status="located", notes=("It was cancelled before any line was ranked.",))
    return result


def assemble(suite: Suite, options: Options, clock: Clock) -> Setting:
    """Join a suite to the sources and the ranking. They load libcst, so they are imported late."""
    from progfix.localise import plugins, ranking
    from progfix.localise.causes import by_cause
    from progfix.propose.sources import SIGNALS, SOURCES
    from progfix.search.setting import Setting
    from progfix_mutators.registry import mutators

    families = sorted({"progress", *SOURCES, *(each.family for each in mutators())})
    for name in options.without:
        if name not in families:
            raise InputError(f"--without: there is no family {name!r}; choose from {', '.join(families)}")
    sources = [source for name, source in SOURCES.items() if name not in options.without]
    if options.ranking:
        from progfix.localise.given import GivenRanking

        return Setting(suite, sources, GivenRanking(suite.files, options), options, clock)
    notes: list[str] = []
    signals = ranking.OTHER_SIGNALS if "progress" in options.without else ranking.SIGNALS
    rank = partial(ranking.rank, signals=signals + SIGNALS + plugins.signals(notes))
    return Setting(suite, sources, by_cause(rank), options, clock, notes=notes)


@contextlib.contextmanager
def _started(suite: Suite, screen: Screen, tell: Listener) -> Iterator[tuple[Suite, Baseline]]:
    """libcst loads while the workers start and run the unpatched program."""
    with contextlib.closing(suite):
        screen.learn(suite.files)
        loading = threading.Thread(target=importlib.import_module, args=("progfix.propose.sources",))
        loading.start()
        try:
            tell(Event(stage="running"))
            baseline = suite.baseline()
        finally:
            loading.join()
        yield suite, baseline
