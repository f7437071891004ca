"""The base of the user's change, and how tests did there. One that was red already is no fault of it."""

from __future__ import annotations

import contextlib
import functools
import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from progfix.core.files import SourceFile
from progfix.program import git
from progfix.program.history import FETCH, Base, History
from progfix.suites.project import layout
from progfix.suites.project.bisecting import commits_with, fail_alike, turning_point
from progfix.suites.project.outline import outline
from progfix.suites.project.workers import Workers
from progfix.worker import survey
from progfix.worker.project.messages import Limit, Place, Report, Running, Trial

MOST_FILES, LARGEST_BYTES = 2000, 1 << 20  # beside the tests; with more, a test's data may be new unseen
SHALLOW = f"This clone is shallow, and may lack the last green version; {FETCH}."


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
        commits = [] if is_settled else commits_with(red, self._history, self.base.revision)
        if commits and not self._explains(red, limits):
            recent = self._history.recent(self.base.revision)
            last = sum(each in recent for each in commits)
            found = turning_point(
                commits[: last + 1], self._history, lambda old: self._run(old, limits), self._workers
            )
            if found is None and not self.old_texts and commits[-1] in recent:  # the tests never passed
                found = self._history.before(commits[-1], commits[-1], f"{commits[-1]}^")
            if found and found.texts:
                self._adopt(found)
            elif found and found.note:
                self.notes.append(found.note)
        if self.base.is_head and not self.old_texts and self._history.is_shallow:
            self.notes.append(SHALLOW)
        return self.base is not nearest

    def _explains(self, red: Mapping[str, Report], limits: Mapping[str, Limit]) -> bool:
        """Whether the change brings one of these tests, or alters how one does."""
        if not self.old_texts:
            return False
        if len(self.unchanged(red)) < len(red):
            return True
        return not all(fail_alike(each, red[case]) for case, each in self.reports(limits).items())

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
            return {Path(name): raw or b"" for name, raw in git.changed(files, self.base.revision).items()}
        return None
