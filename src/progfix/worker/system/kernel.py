"""Confinement that Linux enforces: Landlock for files and signals, seccomp for sockets."""

from __future__ import annotations

import ctypes
import errno
import functools
import os
import struct
from collections.abc import Iterable

from . import portable

CREATE_RULESET, ADD_RULE, RESTRICT_SELF = 444, 445, 446  # the same on every architecture
RULE_PATH_BENEATH = 1
WRITE_FILE, REFER, TRUNCATE = 1 << 1, 1 << 13, 1 << 14
REMOVE_AND_MAKE = sum(1 << bit for bit in range(4, 13))
SCOPE_SIGNAL = 1 << 1
ABI_REFER, ABI_TRUNCATE, ABI_SCOPES = 2, 3, 6

PR_SET_SECCOMP, PR_SET_NO_NEW_PRIVS, SECCOMP_MODE_FILTER = 22, 38, 2
# Machine: its audit architecture and its number for socket().
SOCKET_CALL = {"x86_64": (0xC000003E, 41), "aarch64": (0xC00000B7, 198)}
IO_URING_SETUP = 425  # a ring can open sockets without the socket call

CAPABILITIES_VERSION = 0x20080522
FILE_CAPABILITIES = 0b11111  # owners, modes and access, so that root reads what it normally could


@functools.cache
def _libc() -> ctypes.CDLL:
    return ctypes.CDLL(None, use_errno=True)


def _call(function: str, *args: object) -> int:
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
        return _call("syscall", CREATE_RULESET, None, 0, 1)
    except OSError:
        return 0


def confine(writable: Iterable[str]) -> None:
    """From now on, write only beneath these paths and signal only our own descendants."""
    abi = landlock_abi()
    if not abi:
        return
    on_files = WRITE_FILE | (TRUNCATE if abi >= ABI_TRUNCATE else 0)
    on_folders = on_files | REMOVE_AND_MAKE | (REFER if abi >= ABI_REFER else 0)
    handled = struct.pack("QQQ", on_folders, 0, SCOPE_SIGNAL if abi >= ABI_SCOPES else 0)
    ruleset = _call("syscall", CREATE_RULESET, handled, len(handled), 0)
    for path in writable:
        fd = os.open(path, os.O_PATH)
        rule = struct.pack("=Qi", on_folders if os.path.isdir(path) else on_files, fd)
        _call("syscall", ADD_RULE, ruleset, RULE_PATH_BENEATH, rule, 0)
        os.close(fd)
    _call("prctl", PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0)
    _call("syscall", RESTRICT_SELF, ruleset, 0)
    os.close(ruleset)


def drop_privileges() -> None:
    """Root's code may no longer set the clock, reboot, load modules or raise a hard limit."""
    if not landlock_abi() or os.geteuid() != 0:
        return
    header, sets = (ctypes.c_uint32 * 2)(CAPABILITIES_VERSION, 0), (ctypes.c_uint32 * 6)()
    _call("capget", header, sets)
    _call("capset", header, (ctypes.c_uint32 * 6)(sets[0] & FILE_CAPABILITIES, sets[1] & FILE_CAPABILITIES))


def deny_sockets() -> None:
    """Refuse every new socket. Pairs, which asyncio needs, use another call and still work."""
    if not landlock_abi() or os.uname().machine not in SOCKET_CALL:
        return
    architecture, socket_call = SOCKET_CALL[os.uname().machine]
    load, if_equal, give = 0x20, 0x15, 0x06
    allow, refuse = 0x7FFF0000, 0x00050000 | errno.EACCES
    program = [
        (load, 0, 0, 4),  # the architecture
        (if_equal, 0, 4, architecture),
        (load, 0, 0, 0),  # the number of the call
        (if_equal, 2, 0, socket_call),
        (if_equal, 1, 0, IO_URING_SETUP),
        (give, 0, 0, allow),
        (give, 0, 0, refuse),
    ]
    code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *step) for step in program))
    header = struct.pack("HP", len(program), ctypes.addressof(code))
    _call("prctl", PR_SET_SECCOMP, SECCOMP_MODE_FILTER, header, 0, 0)
