"""What git holds of the user's files.

Only objects are read: `git diff` and `git status` may run the repository's filters and rewrite its index.
"""

import hashlib
import io
import os
import subprocess
from collections.abc import Iterable, Mapping
from pathlib import Path

from progfix.core.files import SourceFile

REPOSITORY_VARIABLES = ("GIT_DIR", "GIT_COMMON_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_PREFIX")


class GitError(Exception):
    """Git is missing or has refused. The message is git's own, where it gave one."""


def run(folder: str | Path, *args: str, feed: bytes = b"") -> bytes:
    try:
        command = ["git", "-C", os.fspath(folder), *args]
        done = subprocess.run(command, capture_output=True, input=feed, env=_environment(Path(folder)))
    except OSError as error:
        raise GitError(f"git could not be run ({error.strerror}); is it on the PATH?") from None
    if done.returncode:
        said = done.stderr.decode(errors="replace").strip().removeprefix("fatal: ")
        raise GitError(said or f"git {args[0]} ended with status {done.returncode}")
    return done.stdout


def top(folder: Path) -> Path | None:
    """The top of the nearest work tree, which may be a submodule's."""
    return next((each for each in (folder, *folder.parents) if os.path.lexists(each / ".git")), None)


def _environment(folder: Path) -> dict[str, str]:
    """Git tells a hook of its repository through variables, which hold only in the folder where it starts."""
    environment = {name: value for name, value in os.environ.items() if name not in REPOSITORY_VARIABLES}
    if "GIT_DIR" in os.environ and not top(folder.absolute()):  # the repository is kept apart from its files
        for name in ("GIT_DIR", "GIT_WORK_TREE"):
            environment[name] = os.path.abspath(os.environ.get(name, os.curdir))
    return environment | {"GIT_NO_LAZY_FETCH": "1"}  # a partial clone would fetch what it lacks


def changed(files: Mapping[str, SourceFile], revision: str) -> dict[str, bytes | None]:
    """What a revision holds of each file that differs from it, or None if it lacks the file.

    Line ends do not count, since git may convert them, nor do files that it ignores. Raises GitError.
    """
    folder = Path(os.path.commonpath([file.path.parent for file in files.values()]))
    held = _listing(folder, revision)
    found: dict[str, bytes | None] = {}
    hashes: dict[str, str | None] = {}
    inner: dict[Path, dict[str, SourceFile]] = {}
    for name, file in files.items():
        between = [] if file.path in held else file.path.relative_to(folder).parents[-2::-1]
        if nested := next((folder / each for each in between if (folder / each / ".git").exists()), None):
            inner.setdefault(nested, {})[name] = file
        else:
            hashes[name] = held.get(file.path)
    for nested, its_files in inner.items():  # of a submodule, the revision holds one commit
        found |= changed(its_files, held.get(nested, "HEAD"))
    ignored = _ignored(folder, [files[name].path for name, each in hashes.items() if not each])
    hashes = {name: each for name, each in hashes.items() if files[name].path not in ignored}
    hashes = {name: each for name, each in hashes.items() if not is_hash_of(each, files[name].raw)}
    blobs = _blobs(folder, filter(None, hashes.values()))
    return found | {
        name: blobs[each] if each else None
        for name, each in hashes.items()
        if not each or blobs[each].splitlines() != files[name].raw.splitlines()
    }


def deleted(folder: Path, revision: str) -> dict[Path, bytes]:
    """What a revision holds of the Python files beneath a folder that are gone. Raises GitError."""
    held = _listing(folder, revision)
    gone = {path: each for path, each in held.items() if path.suffix == ".py" and not os.path.lexists(path)}
    blobs = _blobs(folder, gone.values())
    return {path: blobs[each] for path, each in gone.items()}


def _listing(folder: Path, revision: str) -> dict[Path, str]:
    """The hash of each file."""
    listing = run(folder, "ls-tree", "-rz", "--end-of-options", revision)
    rows = (row.split(b"\t", 1) for row in listing.split(b"\0") if row)
    return {folder / os.fsdecode(path): about.split()[2].decode() for about, path in rows}


def _ignored(folder: Path, paths: list[Path]) -> set[Path]:
    if not paths:
        return set()
    feed = b"".join(os.fsencode(f"./{path.relative_to(folder).as_posix()}\0") for path in paths)
    try:
        listing = run(folder, "-c", "core.fsmonitor=", "check-ignore", "-z", "--stdin", feed=feed)
    except GitError:  # as when none is ignored
        return set()
    return {folder / os.fsdecode(each) for each in listing.split(b"\0") if each}


def is_hash_of(name: str | None, raw: bytes) -> bool:
    """In a repository that does not use SHA-1 this never holds, and the contents are compared."""
    return name == hashlib.sha1(b"blob %d\0%b" % (len(raw), raw), usedforsecurity=False).hexdigest()


def _blobs(folder: Path, hashes: Iterable[str]) -> dict[str, bytes]:
    wanted = sorted(set(hashes))
    if not wanted:
        return {}
    reply = io.BytesIO(run(folder, "cat-file", "--batch", feed="\n".join([*wanted, ""]).encode()))
    blobs = {}
    for each in wanted:
        size = reply.readline().split()[-1]
        if not size.isdigit():
            raise GitError(f"the repository lacks the object {each}")
        blobs[each] = reply.read(int(size) + 1)[:-1]
    return blobs
