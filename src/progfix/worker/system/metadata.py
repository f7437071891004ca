"""The system calls that change a file's mode, owner, times or attributes, none of which Landlock covers."""

from __future__ import annotations

import errno
import os
import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

AT_FDCWD, AT_SYMLINK_NOFOLLOW = -100, 0x100
PATH_BYTES = 4096
# These would lead to the descriptors of whoever follows them, which is not the caller.
OWN_FILES = re.compile(rb"^/(?:proc/(?:thread-)?self(?=/)|dev(?=/fd/))")


class Form(NamedTuple):
    """Which of a call's arguments say what file it means."""

    descriptor: int | None = None
    path: int | None = None
    flags: int | None = None
    follows: bool = True


PATH, LINK, OPEN, AT = Form(path=0), Form(path=0, follows=False), Form(descriptor=0), Form(0, 1)
_EVERYWHERE = {452: Form(0, 1, 3), 463: Form(0, 1, 2), 466: Form(0, 1, 2), 469: Form(0, 1, 4)}
# `truncate` is among them, because Landlock covers it only from its third version.
CALLS = {
    "x86_64": {
        **dict.fromkeys((76, 90, 92, 132, 188, 197, 235), PATH),
        **dict.fromkeys((94, 189, 198), LINK),
        **dict.fromkeys((91, 93, 190, 199), OPEN),
        260: Form(0, 1, 4),
        261: AT,
        268: AT,
        280: Form(0, 1, 3),
        **_EVERYWHERE,
    },
    "aarch64": {
        **dict.fromkeys((5, 14, 45), PATH),
        **dict.fromkeys((6, 15), LINK),
        **dict.fromkeys((7, 16, 52, 55), OPEN),
        53: AT,
        54: Form(0, 1, 4),
        88: Form(0, 1, 3),
        **_EVERYWHERE,
    },
}


def judge(pid: int, form: Form, arguments: Sequence[int], is_ours: Callable[[str], bool]) -> int:
    """The error that the call gets, or 0."""
    name = b"" if form.path is None or not arguments[form.path] else _text(pid, arguments[form.path])
    name = OWN_FILES.sub(b"/proc/%d" % pid, name)
    # The upper half of a register that holds an int may be anything.
    fd = AT_FDCWD if form.descriptor is None else (arguments[form.descriptor] + 2**31) % 2**32 - 2**31
    start = b"/proc/%d/cwd" % pid if fd == AT_FDCWD else b"/proc/%d/fd/%d" % (pid, fd)
    follows = form.follows and not (form.flags and arguments[form.flags] & AT_SYMLINK_NOFOLLOW)
    try:
        if name:
            found = os.open(os.path.join(start, name), os.O_PATH | (0 if follows else os.O_NOFOLLOW))
        else:
            found = os.open(start, os.O_PATH)
    except OSError as error:
        return error.errno if name and error.errno else errno.EBADF
    try:
        real, nameless = os.readlink(f"/proc/self/fd/{found}"), not os.fstat(found).st_nlink
    finally:
        os.close(found)
    no_file = not name and (nameless or not os.path.isabs(real))  # such as a pipe
    return 0 if no_file or is_ours(real) else errno.EACCES


def _text(pid: int, address: int) -> bytes:
    memory = os.open(f"/proc/{pid}/mem", os.O_RDONLY)
    try:
        return os.pread(memory, PATH_BYTES, address).partition(b"\0")[0]
    finally:
        os.close(memory)
