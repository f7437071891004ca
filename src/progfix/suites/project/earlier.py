"""The base of the user's change, and how tests did there. One that was red already is no fault of it."""

from __future__ import annotations

import contextlib
import functools
import os
from collections.abc import Hashable, Iterable, Mapping, Sequence
from pathlib import Path

from progfix.core.errors import OutOfTime
from progfix.core.files import SourceFile
from progfix.program import git
from progfix.program.history import FETCH, Base, History
from progfix.suites.project import layout
from progfix.suites.project.bisecting import GREEN, UNIMPORTABLE, last_green
from progfix.suites.project.outline import outline
from progfix.suites.project.workers import Workers
from progfix.worker import survey
from progfix.worker.project.messages import Limit, Place, Report, Running, Trial

MOST_FILES, LARGEST_BYTES = 2000, 1 << 20  # beside the tests; with more, a test's data may be new unseen
BISECTING_SHARE = 1 / 2  # of the time left; most repairs take far less than the rest
SHALLOW = f"This clone is shallow, and may lack the last green version; {FETCH}."


class Earlier:
    def __init__(self, files: Mapping[str, SourceFile], workers: Workers) -> None:
        self._files, self._workers = files, workers
        self._history = History(files, workers.options.base)
        self._further = self._history.bases()
        self._adopt(next(self._further, Base()))

    def _adopt(self, base: Base) -> None:
        self._base, self.old_texts = base, base.texts
        self.notes = [base.note] if base.note else []
        self._changes = functools.cache(self._find_changes)

    def go_back(
        self, red: Mapping[str, Report], limits: Mapping[str, Limit], called: Iterable[Place]
    ) -> bool:
        """Take an earlier base, if these tests were as red at the nearest. `called` are their functions."""
        if self._workers.options.base is not None:
            return False
        nearest, fork = self._base, next(self._further, None)
        if fork and not self._explains(red, limits):
            self._adopt(fork)
        is_settled = self.touches(called) or (fork and self._base is nearest)
        commits = [] if is_settled else self._past(red)
        if commits and not self._explains(red, limits):
            found = self._bisect(commits, red, limits)
            self._adopt(found if found.texts else self._base._replace(note=found.note or self._base.note))
        if self._base.revision == "HEAD" and not self.old_texts and self._history.is_shallow:
            self.notes.append(SHALLOW)
        return self._base is not nearest

    def _past(self, red: Mapping[str, Report]) -> list[str]:
        """The commits that hold the oldest of these tests."""
        found = [
            self._history.commits(self._base.revision, Path(each.test.path), _function(case))
            for case, each in red.items()
            if each.test
        ]
        return max(found, key=len, default=[])

    def _explains(self, red: Mapping[str, Report], limits: Mapping[str, Limit]) -> bool:
        """Whether the change brings one of these tests, or alters how one does."""
        if not self.old_texts:
            return False
        if len(self.unchanged(red)) < len(red):
            return True
        return not all(fail_alike(each, red[case]) for case, each in self.reports(limits).items())

    def _bisect(self, commits: list[str], red: Mapping[str, Report], limits: Mapping[str, Limit]) -> Base:
        """Today's tests run on the source of each commit. With no green one, the oldest is the change."""
        clock = self._workers.clock

        @functools.cache
        def state(place: int) -> Hashable:
            reports = self._run(self._history.texts(commits[place]), limits) if place else [*red.values()]
            if any(each.passed for each in reports):
                return GREEN
            if all(map(_is_uncollected, reports)) and not any(map(_is_uncollected, red.values())):
                return UNIMPORTABLE
            return tuple(map(_way_of_failing, reports))

        clock.reserve = (1 - BISECTING_SHARE) * clock.left
        try:
            turn = last_green(len(commits), state)
        except OutOfTime:
            self._workers.abandon()
            return Base(note="The last green version was not found in time; --base names it.")
        finally:
            clock.reserve = 0.0
        if turn:
            return self._history.before(commits[turn.green - 1], commits[turn.red], commits[turn.green])
        found = self._history.before(commits[-1], commits[-1], f"{commits[-1]}^")
        return found if found.texts and not self.old_texts else Base()

    def reports(self, limits: Mapping[str, Limit]) -> dict[str, Report]:
        """How these tests do at the base, if that differs."""
        return dict(zip(limits, self._run(self.old_texts, limits), strict=True)) if self.old_texts else {}

    def _run(self, old_texts: Mapping[str, str], limits: Mapping[str, Limit]) -> list[Report]:
        """In a new session, since tests may hold objects that today's source made as they were collected."""
        texts = {name: text for name, text in old_texts.items() if name in self._files}
        staging = self._workers.unpatched._replace(texts=texts, originals=dict.fromkeys(texts, ""))
        trials = [Trial(*each) for each in limits.items()]
        return list(self._workers.run(Running(staging, together=True), [trials], cold=True)) if trials else []

    def unchanged(self, red: Mapping[str, Report]) -> list[str]:
        """The tests that the base holds as they are, with the helpers and the data beside them."""
        return [
            case
            for case, each in red.items()
            if self.old_texts and each.test and self._is_old(each.test.path, each.test.line)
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

    def _is_old(self, file: str, line: int) -> bool:
        changes = self._changes((path := Path(file)).parent)
        if changes is None or any(
            not layout.is_test_file(each.name) or each.name == "conftest.py" for each in changes
        ):
            return False
        if path not in changes:
            return True
        with contextlib.suppress(SyntaxError, ValueError):
            shape = outline(path.read_text("utf-8"))
            if unit := shape.at(line):
                text = shape.source(unit)
                is_parametrised = text.lstrip().startswith("@")  # by a table that may have grown
                return not is_parametrised and text.encode() in changes[path]
        return False

    def _find_changes(self, folder: Path) -> dict[Path, bytes] | None:
        """The base's text of each changed file beneath a folder, source aside. None if that is unknown."""
        sources = {file.path for file in self._files.values()}
        paths: list[Path] = []
        for top, folders, names in os.walk(folder):
            folders[:] = [name for name in folders if name not in survey.CACHES and not name.startswith(".")]
            folders[:] = [name for name in folders if not survey.is_foreign(os.path.join(top, name))]
            paths += (
                path
                for name in names
                if (path := Path(top, name)) not in sources and not name.startswith(".")
            )
            if len(paths) > MOST_FILES:
                return None
        with contextlib.suppress(OSError, git.GitError):
            small = (path for path in paths if path.is_file() and path.stat().st_size <= LARGEST_BYTES)
            files = {str(path): SourceFile(str(path), path, "", "utf-8", path.read_bytes()) for path in small}
            return {Path(name): raw or b"" for name, raw in git.changed(files, self._base.revision).items()}
        return None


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
