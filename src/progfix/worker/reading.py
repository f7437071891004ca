"""What a submission may read: the system, its interpreter and its own files, less what is concealed."""

import os
import site
import sys
from collections.abc import Iterator, Sequence

from . import survey, wire
from .mirror import beneath

SYSTEM = "/bin /sbin /usr /lib /lib32 /lib64 /etc /opt /nix /gnu /dev /proc /sys /System /Library".split()


def readable(folder: str, context: wire.Context) -> list[str]:
    """Real paths, each with all that is beneath it. `folder` is the worker's own."""
    interpreter = (sys.prefix, sys.base_prefix, sys.exec_prefix, site.getusersitepackages(), *sys.path)
    own = (os.path.dirname(__file__), folder, context.root, *context.writable, *context.readable)
    roots = {os.path.realpath(path) for path in (*SYSTEM, *interpreter, *own) if os.path.exists(path)}
    concealed = [*context.concealed, os.path.dirname(folder)]  # other workers hold the answers
    return [path for root in sorted(roots) for path in _around(root, concealed)]


def _around(path: str, concealed: Sequence[str]) -> Iterator[str]:
    within = [each for each in concealed if beneath(each, path)]
    if not within:
        yield path
    elif path not in within:
        for entry in survey.listing(path):
            # Caches, version control and editors keep copies of a file beside it.
            if not (entry.is_symlink() or entry.name.startswith(".") or entry.name in survey.CACHES):
                yield from _around(entry.path, within)
