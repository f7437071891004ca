"""The base of the user's change, and how tests did there. One that was red already is no fault of it.

The commit that turned them red is found in few runs, of today's tests on each commit's source.
"""

import bisect
import contextlib
import functools
import itertools
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from progfix.core.errors import OutOfTime
from progfix.core.files import SourceFile
from progfix.program import git
from progfix.program.history import FETCH, Base, History
from progfix.suites.project import layout
from progfix.suites.project.outline import outline
from progfix.suites.project.workers import Workers
from progfix.worker.project.messages import FailedTest, Limit, Place, Report

MOST_FILES, LARGEST_BYTES = 2000, 1 << 20  # beside the tests; with more, a test's data may be new unseen
SHALLOW = f"This clone is shallow, and may lack the last green version; {FETCH}."
TIME_SHARE = 1 / 2  # of the time left; most repairs take far less than the rest
MOST_STRETCHES = 6  # of commits that each fail in one way; beyond them the tests hardly fit the old code
GREEN, UNIMPORTABLE = "green", "unimportable"


class Earlier:
    def __init__(self, files: Mapping[str, SourceFile], workers: Workers) -> None:
        self._files, self._workers = files, workers
        self._history = History(files, workers.options.base)
        self._further = self._history.bases()
        self._adopt(next(self._further, Base()))

    def _adopt(self, base: Base) -> None:
        self.base, self.old_texts = base, base.texts
        self.notes = [base.note] if base.note else []
        self._changes = functools.cache(self._find_changes)

    def go_back(
        self, red: Mapping[str, Report], limits: Mapping[str, Limit], called: Iterable[Place]
    ) -> bool:
        """Take an earlier base, if these tests were as red at the nearest. `called` are their functions."""
        if self._workers.options.base is not None:
            return False
        nearest, fork = self.base, next(self._further, None)
        if fork and not self._explains(red, limits):
            self._adopt(fork)
        is_settled = self.touches(called) or (fork and self.base is nearest)
        commits = [] if is_settled else self._commits_with(red)
        if commits and not self._explains(red, limits):
            recent = self._history.recent(self.base.revision)
            last = sum(each in recent for each in commits)
            found = self._turning_point(commits[: last + 1], limits)
            if found is None and not self.old_texts and commits[-1] in recent:  # the tests never passed
                found = self._history.before(commits[-1], commits[-1], f"{commits[-1]}^")
            if found and found.texts:
                self._adopt(found)
            elif found and found.note:
                self.notes.append(found.note)
        if self.base.is_head and not self.old_texts and self._history.is_shallow:
            self.notes.append(SHALLOW)
        return self.base is not nearest

    def _commits_with(self, red: Mapping[str, Report]) -> list[str]:
        """Those that hold the oldest of these tests, the newest first."""
        tests = [(Path(each.test.path), _function(case)) for case, each in red.items() if each.test]
        return max((self._history.commits(self.base.revision, *each) for each in tests), key=len, default=[])

    def _turning_point(self, commits: Sequence[str], limits: Mapping[str, Limit]) -> Base | None:
        """None if no commit is green. A base with no texts if that cannot be told."""
        history, workers = self._history, self._workers
        reports = functools.cache(lambda place: self._run(history.texts(commits[place]), limits).values())

        def state(place: int) -> Hashable:
            if any(each.passed for each in reports(place)):
                return GREEN
            if all(map(_is_uncollected, reports(place))) and not any(map(_is_uncollected, reports(0))):
                return UNIMPORTABLE
            return tuple(map(_way_of_failing, reports(place)))

        workers.clock.reserve = (1 - TIME_SHARE) * workers.clock.left
        try:
            if len(commits) > 1 and state(0) == GREEN:  # they fail only after other tests
                return Base()
            turn = last_green(len(commits), state)
        except OutOfTime:
            workers.abandon()
            return Base(note="The last green version was not found in time; --base names it.")
        finally:
            workers.clock.reserve = 0.0
        return turn and history.before(commits[turn.green - 1], commits[turn.red], commits[turn.green])

    def _explains(self, red: Mapping[str, Report], limits: Mapping[str, Limit]) -> bool:
        """Whether the change brings one of these tests, or alters how one does."""
        if not self.old_texts:
            return False
        if len(self.unchanged(red)) < len(red):
            return True
        return not all(fail_alike(each, red[case]) for case, each in self.reports(limits).items())

    def reports(self, limits: Mapping[str, Limit]) -> dict[str, Report]:
        """How these tests do at the base, if that differs."""
        return self._run(self.old_texts, limits) if self.old_texts and limits else {}

    def _run(self, old_texts: Mapping[str, str], limits: Mapping[str, Limit]) -> dict[str, Report]:
        """In a new session, since tests may hold objects that today's source made as they were collected."""
        texts = {name: text for name, text in old_texts.items() if name in self._files}
        return self._workers.run_afresh(texts, limits)

    def unchanged(self, red: Mapping[str, Report]) -> list[str]:
        """The tests that the base holds as they are, with the helpers and the data beside them."""
        return [
            case for case, each in red.items() if self.old_texts and each.test and self._is_old(each.test)
        ]

    def touches(self, functions: Iterable[Place]) -> bool:
        """Whether the change edits any of these. It may then be meant to mend a test that calls them."""
        return any(
            (unit := (shape := outline(self._files[name].text)).at(line))
            and shape.source(unit) not in self.old_texts[name]
            for name, line in functions
            if name in self.old_texts and name in self._files
        )

    def likeliest_first(self, tests: Sequence[str], root: Path) -> list[str]:
        """First the files that the change touches, and then those named after source that it does."""
        if not self.old_texts:
            return list(tests)
        stems = {Path(name).stem.strip("_") for name in self.old_texts}

        @functools.cache
        def turn(file: str) -> int:
            if (path := root / file) in (self._changes(path.parent) or ()):
                return 0
            return 1 if path.stem.removeprefix("test_").removesuffix("_test") in stems else 2

        return sorted(tests, key=lambda case: turn(case.partition("::")[0]))

    def _is_old(self, test: FailedTest) -> bool:
        changes = self._changes((path := Path(test.path)).parent)
        names = {each.name for each in changes or ()}
        if changes is None or "conftest.py" in names or not all(map(layout.is_test_file, names)):
            return False
        if path not in changes:
            return True
        with contextlib.suppress(SyntaxError, ValueError):
            shape = outline(path.read_text("utf-8"))
            if unit := shape.at(test.line):
                text = shape.source(unit)
                is_parametrised = text.lstrip().startswith("@")  # by a table that may have grown
                return not is_parametrised and text.encode() in changes[path]
        return False

    def _find_changes(self, folder: Path) -> dict[Path, bytes] | None:
        """The base's text of each changed file beneath a folder, source aside. None if that is unknown."""
        sources = {file.path for file in self._files.values()}
        others = (path for path in layout.files(folder) if path not in sources and path.name[0] != ".")
        if len(paths := list(itertools.islice(others, MOST_FILES + 1))) > MOST_FILES:
            return None
        with contextlib.suppress(OSError, git.GitError):
            small = (path for path in paths if path.is_file() and path.stat().st_size <= LARGEST_BYTES)
            files = {str(path): SourceFile(str(path), path, "", "utf-8", path.read_bytes()) for path in small}
            return {Path(name): raw or b"" for name, raw in git.changed(files, self.base.revision).items()}
        return None


class Turn(NamedTuple):
    """Places in a history that starts with the newest commit. Those between the two could not be run."""

    green: int
    red: int


def _function(case: str) -> str:
    """The name of a test's function, if it has one."""
    name = case.partition("[")[0].rpartition("::")[2]
    return name if name.isidentifier() else ""


def fail_alike(one: Report, other: Report) -> bool:
    return _way_of_failing(one) == _way_of_failing(other)


def _way_of_failing(report: Report) -> Hashable:
    """Without the lines of the source at which an import failed, since those move from commit to commit."""
    return report.status, report.measure.reach[:3]


def _is_uncollected(report: Report) -> bool:
    return report.failed and report.measure.reach[:1] == (0,)


def last_green(count: int, state: Callable[[int], Hashable]) -> Turn | None:
    """`state` is GREEN, UNIMPORTABLE, or equal for commits that fail in the same way. Commit 0 is red.

    Before a feature was written its test is red too. So this looks for each end of a way of failing, and
    not just for a green commit, which longer strides could step over.
    """
    start = red = 0
    for _ in range(MOST_STRETCHES):
        if (end := _end_of_stretch(start, count, state)) == count:
            return None
        red = red if state(start) == UNIMPORTABLE else end - 1
        if state(end) == GREEN:
            return Turn(end, red)
        start = end
    return None


def _end_of_stretch(start: int, count: int, state: Callable[[int], Hashable]) -> int:
    """The first place at which the state differs. Most faults are recent, so the strides begin short."""
    low, stride = start, 1
    while (high := min(low + stride, count - 1)) > low and state(high) == state(start):
        low, stride = high, 2 * stride
    if high == low:
        return count
    return bisect.bisect_left(range(count), True, low + 1, high, key=lambda at: state(at) != state(start))
