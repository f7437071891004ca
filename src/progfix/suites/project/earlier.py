"""How tests did before the user's change. One that was red already is no fault of the change."""

from __future__ import annotations

import contextlib
import functools
import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from progfix.core.files import SourceFile
from progfix.program import git
from progfix.suites.project import layout
from progfix.suites.project.outline import outline
from progfix.suites.project.workers import Workers
from progfix.worker import survey
from progfix.worker.project.messages import Limit, Report, Running, Trial

MOST_FILES, LARGEST_BYTES = 2000, 1 << 20  # beside the tests; with more, a test's data may be new unseen


class Earlier:
    def __init__(self, files: Mapping[str, SourceFile], workers: Workers) -> None:
        self._files, self._workers = files, workers
        self.old_texts = git.committed(files)
        self._changes = functools.cache(self._find_changes)

    def reports(self, limits: Mapping[str, Limit], cold: bool = False) -> dict[str, Report]:
        """How these tests do at the base, if that differs. A collector needs a cold worker."""
        texts = {name: text for name, text in self.old_texts.items() if name in self._files}
        if not (limits and texts):
            return {}
        try:
            cuts = {name: outline(text).cuts for name, text in texts.items()}
        except (SyntaxError, ValueError):
            return {}
        originals = {name: self._files[name].text for name in texts}
        staging = self._workers.unpatched._replace(
            texts=texts, originals=originals, cuts=cuts, failing=list(limits), children=True
        )
        trials = [Trial(*each) for each in limits.items()]
        return dict(
            zip(limits, self._workers.run(Running(staging, together=True), [trials], cold), strict=True)
        )

    def unchanged(self, red: Mapping[str, Report]) -> list[str]:
        """The tests that HEAD holds as they are, with the helpers and the data beside them."""
        return [
            case
            for case, each in red.items()
            if self.old_texts and each.test and self._is_old(each.test.path, each.test.line)
        ]

    def touches(self, functions: Iterable[tuple[str, int]]) -> bool:
        """Whether the change edits any of these. It may then be meant to mend a test that calls them."""
        for name, line in functions:
            if name in self.old_texts and name in self._files:
                shape = outline(self._files[name].text)
                unit = shape.at(line)
                if (
                    unit
                    and "".join(shape.lines[unit.first_line - 1 : unit.last_line]) not in self.old_texts[name]
                ):
                    return True
        return False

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
                text = "".join(shape.lines[unit.first_line - 1 : unit.last_line])
                is_parametrised = text.lstrip().startswith("@")  # by a table that may have grown
                return not is_parametrised and text.encode() in changes[path]
        return False

    def _find_changes(self, folder: Path) -> dict[Path, bytes] | None:
        """HEAD's text of each changed file beneath a folder, source aside. None if that is unknown."""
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
            return {Path(name): raw or b"" for name, raw in git.changed(files, "HEAD").items()}
        return None
