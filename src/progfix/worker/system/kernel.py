"""Confinement that Linux enforces: Landlock for files and signals, and the loss of root's powers."""

import contextlib
import ctypes
import errno
import functools
import os
import struct
from collections.abc import Callable, Iterable
from typing import Any

from . import portable

CREATE_RULESET, ADD_RULE, RESTRICT_SELF = 444, 445, 446  # the same on every architecture
RULE_PATH_BENEATH = 1
WRITE_FILE, READ_FILE, REFER, TRUNCATE, RESOLVE_UNIX = 1 << 1, 1 << 2, 1 << 13, 1 << 14, 1 << 16
REMOVE_AND_MAKE = sum(1 << bit for bit in range(4, 13))
SCOPE_SIGNAL = 1 << 1
ABI_REFER, ABI_TRUNCATE, ABI_SCOPES, ABI_UNIX = 2, 3, 6, 9

PR_SET_NO_NEW_PRIVS = 38
CAPABILITIES_VERSION = 0x20080522
FILE_CAPABILITIES = 0b11111  # owners, modes and access, so that root reads what it normally could

# Tests set this to meet the limits of an older kernel.
NEWEST_ABI = "PROGFIX_LANDLOCK_ABI"


@functools.cache
def _libc() -> ctypes.CDLL:
    return ctypes.CDLL(None, use_errno=True)


def call(function: str, *args: object) -> int:
    """A function of the C library that sets errno."""
    values = [ctypes.c_long(arg) if isinstance(arg, int) else arg for arg in args]
    result: int = getattr(_libc(), function)(*values)
    if result < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    return result


def landlock_abi() -> int:
    """The kernel's Landlock version, or 0 where only audit hooks confine."""
    if portable():
        return 0
    try:
        abi = call("syscall", CREATE_RULESET, None, 0, 1)
    except OSError:
        return 0
    return min(abi, int(os.environ.get(NEWEST_ABI, abi)))


def forgo_new_privileges() -> None:
    call("prctl", PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0)


def confine(writable: Iterable[str], sockets: bool = False) -> None:
    """From now on, write only beneath these paths and signal only our own descendants.

    With `sockets`, Unix sockets elsewhere are out of reach too, if the kernel can see to that.
    """
    if abi := landlock_abi():
        on_files = WRITE_FILE | (TRUNCATE if abi >= ABI_TRUNCATE else 0)
        on_files |= RESOLVE_UNIX if sockets and abi >= ABI_UNIX else 0
        _restrict(abi, writable, on_files, REMOVE_AND_MAKE, SCOPE_SIGNAL if abi >= ABI_SCOPES else 0)


def confine_reading(readable: Iterable[str]) -> None:
    """From now on, read only beneath these real paths."""
    if abi := landlock_abi():
        _restrict(abi, readable, READ_FILE, strict=False)


def _restrict(
    abi: int, paths: Iterable[str], on_files: int, on_folders: int = 0, scopes: int = 0, strict: bool = True
) -> None:
    """Keep these rights only beneath the paths. Unless strict, one that is gone or is a link stays closed."""
    on_folders |= on_files | (REFER if abi >= ABI_REFER else 0)  # any ruleset forbids renames unless told
    handled = struct.pack("QQQ", on_folders, 0, scopes)
    ruleset = call("syscall", CREATE_RULESET, handled, len(handled), 0)
    for path in paths:
        with contextlib.nullcontext() if strict else contextlib.suppress(OSError):
            fd = os.open(path, os.O_PATH | (0 if strict else os.O_NOFOLLOW))
            try:
                rule = struct.pack("=Qi", on_folders if os.path.isdir(path) else on_files, fd)
                call("syscall", ADD_RULE, ruleset, RULE_PATH_BENEATH, rule, 0)
            finally:
                os.close(fd)
    forgo_new_privileges()
    call("syscall", RESTRICT_SELF, ruleset, 0)
    os.close(ruleset)


def drop_privileges() -> None:
    """Root may no longer set the clock, reboot or load modules. Others lose what a namespace gave them."""
    if not landlock_abi():
        return
    kept = FILE_CAPABILITIES if os.geteuid() == 0 else 0
    header, sets = (ctypes.c_uint32 * 2)(CAPABILITIES_VERSION, 0), (ctypes.c_uint32 * 6)()
    call("capget", header, sets)
    call("capset", header, (ctypes.c_uint32 * 6)(sets[0] & kept, sets[1] & kept))


def mend_renames() -> None:
    """Landlock's first version refuses every rename between folders, so there Python's are done by copying.

    Other programs, such as `mv`, take the refusal for two disks and copy by themselves.
    """
    if 0 < landlock_abi() < ABI_REFER:
        for name in ("rename", "replace"):
            # A partial, because pathlib in 3.10 keeps these in a class, where a function would be bound.
            stand_in = functools.partial(_rename, getattr(os, name))
            setattr(os, name, functools.update_wrapper(stand_in, getattr(os, name)))


def _rename(rename: Callable[..., None], src: Any, dst: Any, **folders: int | None) -> None:
    try:
        return rename(src, dst, **folders)
    except OSError as error:
        if error.errno != errno.EXDEV or any(fd is not None for fd in folders.values()):
            raise
    import shutil

    source, target = os.fsdecode(src), os.path.abspath(os.fsdecode(dst))
    draft = os.path.join(os.path.dirname(target), f".progfix-{os.urandom(8).hex()}")
    folder = os.path.isdir(source) and not os.path.islink(source)
    remove = shutil.rmtree if folder else os.unlink
    if folder:
        shutil.copytree(source, draft, symlinks=True)
    else:
        shutil.copy2(source, draft, follow_symlinks=False)
    try:
        rename(draft, target)  # within one folder, and so with all of a rename's rules
    except OSError:
        remove(draft)
        raise
    return remove(source)
