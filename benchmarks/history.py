"""Collect small real changes from the histories of Python repositories. No test is run.

    python benchmarks/history.py FOLDER NAME=CLONE...

Writes FOLDER/NAME.jsonl for each clone, a change a line. A `fix` is a commit with one small hunk of source,
which speaks of a fix or changes tests too. It is a `slip` if it mends a line that the file's last commit
wrote, and that commit is then the user's change. An `unfinished` change is a commit with several hunks of
source, less a small one that is drawn by lot. Rows name files by their blobs, so they need the clones.
"""

import argparse
import functools
import json
import pickle
import random
import re
import subprocess
from dataclasses import asdict, dataclass
from pathlib import Path, PurePosixPath

FIX, SLIP, UNFINISHED = "fix", "slip", "unfinished"
COMMITS = 1000  # the newest of each repository, so that no one project sets the tone
MOST_LINES, MOST_HUNKS, MOST_FILES = 3, 15, 4
TEST_CHARACTERS = 3000
SPEAKS_OF_FIX = re.compile("fix|bug|error|wrong|correct|handle|crash|issue|fail|broken|regress|missing", re.I)
NOT_SOURCE = {"doc", "docs", "examples", "scripts", "setup.py", "conf.py", "version.py", "_version.py"}
FILE = re.compile(r"^index (\w+)\.\.(\w+).*\n--- .*\n\+\+\+ (?:b/)?(.*)\n", re.M)
HUNK = re.compile(r"^@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@.*\n((?:[-+\\].*\n)*)", re.M)
CODE = re.compile(r"^[-+]\s*[^#\s]", re.M)


class Blobs:
    def __init__(self, clone):
        command = ["git", "-C", clone, "cat-file", "--batch"]
        self.process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)

    def __getitem__(self, name):
        """Its text, which is empty if the clone lacks it."""
        self.process.stdin.write(f"{name}\n".encode())
        self.process.stdin.flush()
        size = self.process.stdout.readline().split()[-1]
        return self.process.stdout.read(int(size) + 1)[:-1].decode(errors="replace") if size.isdigit() else ""


blobs_of = functools.lru_cache(maxsize=4)(Blobs)


@dataclass(frozen=True)
class Change:
    clone: str
    commit: str
    kind: str
    blobs: dict[str, list[str]]  # by path, before and after the commit
    file: str  # that which has the missing hunk
    hunk: list[int]  # the range of its old lines and that of its new ones, from 0
    test: str  # what the commit adds to tests
    base: str = ""  # of a slip, the file's blob before the commit that wrote it

    def versions(self, path):
        """A file's text before and after the commit."""
        return [blobs_of(self.clone)[blob] for blob in self.blobs[path]]

    @property
    def old_texts(self):
        """The files as they were before the user's change."""
        if self.kind == UNFINISHED:
            return {path: self.versions(path)[0] for path in self.blobs}
        return {self.file: blobs_of(self.clone)[self.base]} if self.base else {}

    def with_and_without(self):
        """The file's lines with the hunk, and without it."""
        (old, new), (i, j, k, m) = (text.split("\n") for text in self.versions(self.file)), self.hunk
        return new, new[:k] + old[i:j] + new[m:]


def read(path):
    return [Change(**json.loads(line)) for line in path.read_text().splitlines()]


def cached(folder, path, compute):
    """The result for a file of changes, kept in the folder if there is one. Read only your own pickles."""
    kept = folder and folder / f"{path.stem}.pickle"
    if kept and kept.exists():
        return pickle.loads(kept.read_bytes())
    found = compute(path)
    if kept:
        folder.mkdir(parents=True, exist_ok=True)
        kept.write_bytes(pickle.dumps(found))
    return found


def hunks(diff):
    """The ranges of those that change more than comments."""
    for found in HUNK.finditer(diff):
        old, removed, new, added = (int(each or 1) for each in found.groups()[:4])
        old, new = old - bool(removed), new - bool(added)
        if CODE.search(found[5]):
            yield [old, old + removed, new, new + added]


def change_of(clone, entry, written):
    """`written` has, by each blob of the earlier commits, the blob before it and the hunks that made it."""
    head, *parts = FILE.split(entry)
    commit, _, subject = head.partition("\n")[0].partition(" ")
    blobs, found, test = {}, [], ""
    for before, after, path, diff in zip(*(parts[start::4] for start in range(4)), strict=True):
        steps = PurePosixPath(path).parts
        if any("test" in step for step in steps[1:] or steps) or steps[0].startswith("test"):
            test += "".join(line[1:] + "\n" for line in diff.split("\n") if line.startswith("+"))
        elif path.endswith(".py") and NOT_SOURCE.isdisjoint(steps):
            blobs[path] = [before, after]
            written[after] = before, list(hunks(diff))
            found += [(path, each) for each in written[after][1]]
    small = [(path, each) for path, each in found if max(each[1] - each[0], each[3] - each[2]) <= MOST_LINES]
    if not small or len(found) > MOST_HUNKS or len(blobs) > MOST_FILES:
        return None
    if len(found) == 1 and not (test or SPEAKS_OF_FIX.search(subject)):
        return None
    path, hunk = random.Random(commit).choice(small)
    base, earlier = written.get(blobs[path][0], ("", []))
    if len(found) > 1:
        kind, base = UNFINISHED, ""
    elif len(earlier) <= MOST_HUNKS and any(start <= hunk[0] < end for _, _, start, end in earlier):
        kind = SLIP
    else:
        kind, base = FIX, ""
    return Change(clone, commit, kind, blobs, path, hunk, test[:TEST_CHARACTERS], base)


def changes(clone):
    log = f"log --no-merges --no-renames --full-index -p -U0 -n{COMMITS}".split()
    command = ["git", "-C", clone, *log, "--format=%x00%H %s", "--", "*.py"]
    entries = subprocess.run(command, capture_output=True, check=False).stdout.decode(errors="replace")
    written = {}
    found = [change_of(clone, entry, written) for entry in reversed(entries.split("\0")[1:])]
    return filter(None, reversed(found))


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("clones", nargs="+", metavar="NAME=CLONE")
    options = parser.parse_args()
    options.folder.mkdir(exist_ok=True)
    for name, _, clone in (each.partition("=") for each in options.clones):
        rows = [json.dumps(asdict(each)) + "\n" for each in changes(clone)]
        (options.folder / f"{name}.jsonl").write_text("".join(rows))
        print(f"{name}: {len(rows)} changes", flush=True)


if __name__ == "__main__":
    main()
