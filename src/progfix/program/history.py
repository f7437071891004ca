"""The versions from which the user's change may count, as far as git alone can tell."""

import contextlib
import difflib
import functools
import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from progfix.core.errors import InputError
from progfix.core.files import SourceFile
from progfix.program import git
from progfix.worker.layout import split_lines

TRUNKS = ("main", "master", "trunk", "develop")
TARGET_VARIABLES = ("GITHUB_BASE_REF", "CI_MERGE_REQUEST_TARGET_BRANCH_NAME")  # of a pull request, in CI
FETCH = "run `git fetch --unshallow`, or give actions/checkout `fetch-depth: 0`"

# Nobody commits for longer on a red test. One that is red on older code was broken by a library.
UNNOTICED_SECONDS = 90 * 24 * 60 * 60


class Base(NamedTuple):
    revision: str = "HEAD"
    texts: Mapping[str, str] = {}  # of each file that the change touches; that of a new file is empty
    note: str = ""  # for the user, unless the base is HEAD or their own choice

    @property
    def is_head(self) -> bool:
        return self.revision == "HEAD"


class History:
    """The change is evidence that nobody asked for, so git's refusals are no errors, but for `--base`."""

    def __init__(self, files: Mapping[str, SourceFile], given: str | None = None) -> None:
        self._files, self._given = files, given
        self._folder = Path(os.path.commonpath([file.path.parent for file in files.values()]))
        self._exists = any(map(git.top, {file.path.parent for file in files.values()}))

    def bases(self) -> Iterator[Base]:
        """Those that differ from the files, the nearest first."""
        if self._given is not None:
            yield self._chosen(self._given)
            return
        if texts := self.texts("HEAD"):
            yield Base("HEAD", texts)
        if (fork := self._fork()) and (texts := self.texts(fork)):
            yield Base(fork, texts, f"Your change counts from {self.title(fork)}, where this branch starts.")

    def texts(self, revision: str) -> dict[str, str]:
        """What a revision holds of the files that differ from it. Nothing, if it holds none of the files."""
        try:
            old = git.changed(self._files, revision) if self._exists else {}
        except git.GitError:
            return {}
        if len(old) == len(self._files) and all(raw is None for raw in old.values()):
            return {}
        return {name: (raw or b"").decode(self._files[name].encoding, "replace") for name, raw in old.items()}

    def commits(self, revision: str, test: Path, word: str) -> list[str]:
        """From a revision back to the commit that brought a word into a test's file, along first parents.

        Only those that changed Python code are among them, and that last one.
        """
        search = "log", "--first-parent", "--no-show-signature", "--no-textconv", "--format=%H"
        found = self._ask(*search, *[f"-S{word}"] * bool(word), revision, "--", f":(literal){test}").split()
        if not found:
            return []
        later = self._ask("rev-list", "--first-parent", revision, f"^{found[-1]}", "--", "*.py")
        return [*later.split(), found[-1]]

    def recent(self, revision: str) -> set[str]:
        """The commits up to a revision that may have turned a test red unnoticed."""
        newest = int(self._ask("log", "-1", "--no-show-signature", "--format=%ct", revision, "--") or 0)
        since = f"--max-age={max(newest - UNNOTICED_SECONDS, 0)}"
        return set(self._ask("rev-list", "--first-parent", since, revision, "--").split())

    def before(self, first: str, last: str, green: str) -> Base:
        """The base for the commits from `first` to `last`. Later edits stay in it, where they can."""
        if not self._ask("rev-parse", "--verify", green):  # before the first commit
            return Base()
        old, new = self.texts(green), self.texts(last)
        texts = {}
        for name in sorted(old.keys() | new.keys()):
            now = self._files[name].text
            if (text := _reverted(old.get(name, now), new.get(name, now), now)) != now:
                texts[name] = text
        where = self.title(last) if first == last else f"one of {self.title(first)} to {self.title(last)}"
        note = f"The tests have been red since {where}, so that counts as your change."
        return Base(green, texts, note) if texts else Base()

    def title(self, commit: str) -> str:
        return self._ask("log", "-1", "--no-show-signature", '--format=commit %h "%s"', commit, "--")

    @functools.cached_property
    def is_shallow(self) -> bool:
        return self._ask("rev-parse", "--is-shallow-repository") == "true"

    def _chosen(self, name: str) -> Base:
        """A branch that has moved on stands for the commit at which this one left it."""
        if not self._ask("rev-parse", "--git-dir"):
            raise InputError(f"--base {name}: the program is in no git repository, or git cannot read it")
        if not (commit := self._ask("rev-parse", "--verify", "--end-of-options", f"{name}^{{commit}}")):
            advice = f"this clone is shallow: {FETCH}" if self.is_shallow else "give a branch, tag or hash"
            raise InputError(f"--base {name}: there is no such commit; {advice}")
        commit = self._ask("merge-base", "HEAD", commit) or commit
        return Base(commit, self.texts(commit))

    def _fork(self) -> str:
        """Where this branch left the trunk. Nothing, on the trunk itself."""
        names = [*TRUNKS, *filter(None, map(os.environ.get, TARGET_VARIABLES))]
        patterns = [f"refs/{kind}/{name}" for name in (*names, "HEAD") for kind in ("heads", "remotes/*")]
        trunks = self._ask("for-each-ref", "--format=%(refname) %(symref)", *patterns).split()
        branch = self._ask("symbolic-ref", "--short", "HEAD")
        if branch and any(each.endswith(f"/{branch}") for each in trunks):
            return ""
        fork = self._ask("merge-base", "HEAD", *trunks) if trunks else ""
        head, *parents = self._ask("rev-list", "--parents", "-1", "HEAD", "--").split() or [""]
        fork = "" if fork == head else fork
        # CI checks out a merge of the pull request into its target, which is then the first parent.
        if not branch and len(parents) == 2 and fork != parents[1]:
            return parents[0]
        return fork

    def _ask(self, *args: str) -> str:
        with contextlib.suppress(git.GitError):
            return git.run(self._folder, *args).decode(errors="replace").strip() if self._exists else ""
        return ""


def _reverted(old: str, new: str, now: str) -> str:
    """`now`, less the edits that made `new` of `old`. If a later edit lies on one of those, it is `old`."""
    before, after, lines = ([line.rstrip("\r\n") for line in split_lines(each)] for each in (old, new, now))
    if before == after:
        return now
    kept = difflib.SequenceMatcher(None, after, lines).get_matching_blocks()
    result, old_lines = split_lines(now), split_lines(old)
    for kind, i, j, start, end in reversed(difflib.SequenceMatcher(None, before, after).get_opcodes()):
        if kind != "equal":
            block = next((each for each in kept if each.a <= start and end <= each.a + each.size), None)
            if block is None:
                return old
            result[start + block.b - block.a : end + block.b - block.a] = old_lines[i:j]
    return "".join(result)
