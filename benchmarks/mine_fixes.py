"""Collect small fixes from the histories of Python repositories, for benchmarks/costs.py.

    python benchmarks/mine_fixes.py FOLDER NAME=CLONE...

Writes FOLDER/NAME.jsonl for each clone. A fix is a commit whose message speaks of one, and which changes
one run of a few lines in one source file, besides tests and documents. Rows name the file's two versions
by their blobs, so the clones are needed to read them. A clone named ConDefects gives its submissions instead.
"""

import argparse
import functools
import json
import re
import subprocess
from pathlib import Path, PurePosixPath

from history import Blobs

WORDS = "fix|bug|error|wrong|correct|handle|crash|issue|fail|broken|regress|missing"
MOST_LINES = 3  # on either side; no single edit makes a larger change
NOT_SOURCE = {"doc", "docs", "examples", "setup.py", "version.py", "_version.py"}


blobs_of = functools.cache(Blobs)


def versions(fix):
    """The file's text before and after."""
    if "clone" in fix:
        return [blobs_of(fix["clone"])[fix[side]] for side in ("before", "after")]
    return fix["before"], fix["after"]


def contest_fixes(checkout):
    """Of ConDefects (Wu et al., MIT), the even-numbered contests. The others are kept for testing progfix."""
    for faulty in sorted(Path(checkout).glob("Code/*/Python/*/faultyVersion.py")):
        if int(re.search(r"\d+", faulty.parts[-4])[0]) % 2 == 0:
            before, after = (path.read_text() for path in (faulty, faulty.with_name("correctVersion.py")))
            line, old, new = difference(before.split("\n"), after.split("\n"))
            if 0 < max(len(old), len(new)) <= MOST_LINES:
                yield {"before": before, "after": after, "tested": True, "line": line, "old": old, "new": new}


def commits(clone):
    """Each commit that speaks of a fix, with the path and the two blobs of its Python files."""
    log = [
        "git",
        "-C",
        clone,
        "log",
        "--no-merges",
        "--no-renames",
        "--raw",
        "--no-abbrev",
        "--format=%x00%H",
    ]
    listing = subprocess.run([*log, "-i", "-E", f"--grep={WORDS}"], capture_output=True, check=True).stdout
    for entry in listing.decode(errors="replace").split("\0")[1:]:
        commit, *rows = entry.splitlines()
        changes = [row.partition("\t") for row in rows if row.endswith(".py")]
        yield commit, [(PurePosixPath(path), *modes.split()[2:4]) for modes, _, path in changes]


def difference(old, new):
    """The first line that differs, and the lines of each side from there to the last that differs."""
    shortest = min(len(old), len(new))
    head = next((at for at in range(shortest) if old[at] != new[at]), shortest)
    tail = next((at for at in range(shortest - head) if old[-1 - at] != new[-1 - at]), shortest - head)
    return head + 1, old[head : len(old) - tail], new[head : len(new) - tail]


def fixes(clone):
    blobs, seen = blobs_of(clone), set()
    for commit, changes in commits(clone):
        tests = [each for each in changes if any("test" in part for part in each[0].parts)]
        sources = [each for each in changes if each not in tests and NOT_SOURCE.isdisjoint(each[0].parts)]
        if len(sources) == 1:
            path, before, after = sources[0]
            line, old, new = difference(blobs[before].split("\n"), blobs[after].split("\n"))
            if 0 < max(len(old), len(new)) <= MOST_LINES and (change := (path, *old, "", *new)) not in seen:
                seen.add(change)  # a backport repeats its fix
                where = {
                    "clone": clone,
                    "commit": commit,
                    "path": str(path),
                    "before": before,
                    "after": after,
                }
                yield {**where, "tested": bool(tests), "line": line, "old": old, "new": new}


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("clones", nargs="+", metavar="NAME=CLONE")
    options = parser.parse_args()
    options.folder.mkdir(exist_ok=True)
    for name, _, clone in (each.partition("=") for each in options.clones):
        rows = [json.dumps(fix) + "\n" for fix in (contest_fixes if name == "ConDefects" else fixes)(clone)]
        (options.folder / f"{name}.jsonl").write_text("".join(rows))
        print(f"{name}: {len(rows)} fixes", flush=True)


if __name__ == "__main__":
    main()
