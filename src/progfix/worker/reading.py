"""What a submission may read: the system, its interpreter and its own files, less what is concealed."""

from __future__ import annotations

import contextlib
import os
import site
import struct
import sys
from collections.abc import Iterator, Sequence

from . import survey, wire
from .mirror import beneath
from .system import kernel

SYSTEM = "/bin /sbin /usr /lib /lib32 /lib64 /etc /opt /nix /gnu /dev /proc /sys /System /Library".split()
READ_FILE = 1 << 2  # in Landlock's terms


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


def confine(paths: Sequence[str]) -> None:
    """From now on, the kernel lets this process and its children read only beneath these paths."""
    if not (abi := kernel.landlock_abi()):
        return
    renaming = kernel.REFER if abi >= kernel.ABI_REFER else 0  # any ruleset forbids it unless told otherwise
    handled = struct.pack("Q", READ_FILE | renaming)
    ruleset = kernel.call("syscall", kernel.CREATE_RULESET, handled, len(handled), 0)
    for path in paths:
        with contextlib.suppress(OSError):  # then it stays unreadable
            fd = os.open(path, os.O_PATH | os.O_NOFOLLOW)
            try:
                rule = struct.pack("=Qi", READ_FILE | (renaming if os.path.isdir(path) else 0), fd)
                kernel.call("syscall", kernel.ADD_RULE, ruleset, kernel.RULE_PATH_BENEATH, rule, 0)
            finally:
                os.close(fd)
    kernel.forgo_new_privileges()
    kernel.call("syscall", kernel.RESTRICT_SELF, ruleset, 0)
    os.close(ruleset)
