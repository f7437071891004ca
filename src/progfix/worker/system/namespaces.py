"""Give a worker a loopback network, shared memory and terminals of its own, where Linux allows it."""

import contextlib
import os
import struct
from typing import NamedTuple

from .kernel import call, landlock_abi

SHARED_MEMORY = "/dev/shm"
TERMINALS = ("/dev/pts", "/dev/ptmx")
NEW_MOUNTS, NEW_IPC, NEW_USERS, NEW_NETWORK = 0x20000, 0x8000000, 0x10000000, 0x40000000
RECURSIVE_SLAVE = 0x4000 | 0x80000  # the machine's later mounts reach us, and ours never reach it
AF_INET, SOCK_DGRAM, SET_INTERFACE_FLAGS, INTERFACE_UP = 2, 2, 0x8914, 0x1
LONGEST_TEMPORARY = 70  # a socket's path holds 107 bytes, and multiprocessing adds over 30

# Tests set this to "0" to meet what most containers and some distributions impose.
ALLOWED = "PROGFIX_NAMESPACES"


class Private(NamedTuple):
    """What a worker shares with no other process."""

    network: bool = False
    devices: tuple[str, ...] = ()


def enter(network: bool, shared_bytes: int | None) -> Private:
    """Call this before any thread starts. Without a size, the machine's shared memory stays in view."""
    if not landlock_abi() or os.environ.get(ALLOWED) == "0" or not _separate():
        return Private()
    devices: list[str] = []
    with contextlib.suppress(OSError):
        if shared_bytes:
            call("mount", b"tmpfs", SHARED_MEMORY.encode(), b"tmpfs", 0, b"size=%d" % shared_bytes)
            devices.append(SHARED_MEMORY)
        call("mount", b"devpts", TERMINALS[0].encode(), b"devpts", 0, b"newinstance,ptmxmode=0666")
        devices += filter(os.path.exists, TERMINALS)
    return Private(network and _own_loopback(), tuple(devices))


def shorten_temporary(folder: str, private: Private) -> None:
    """Give a long temporary folder a short name, so that the path of a socket in it still fits."""
    if SHARED_MEMORY in private.devices and len(os.fsencode(folder)) > LONGEST_TEMPORARY:
        os.symlink(folder, name := os.path.join(SHARED_MEMORY, "tmp"))
        os.environ["TMPDIR"] = name


def _separate() -> bool:
    if os.geteuid() != 0:
        # Ubuntu lets a user in and then refuses every step, and there is no way back: a child goes first.
        if (child := os.fork()) == 0:
            os._exit(not _unshare())
        if os.waitpid(child, 0)[1]:
            return False
    return _unshare()


def _unshare() -> bool:
    """Root takes no user namespace, in which it could not read other users' files."""
    user, group = os.geteuid(), os.getegid()
    try:
        call("unshare", NEW_MOUNTS | NEW_IPC | (NEW_USERS if user else 0))
        if user:
            _set("/proc/self/setgroups", "deny")
            _set("/proc/self/uid_map", f"{user} {user} 1")
            _set("/proc/self/gid_map", f"{group} {group} 1")
        call("mount", None, b"/", None, RECURSIVE_SLAVE, None)
    except OSError:
        return False
    return True


def _own_loopback() -> bool:
    try:
        call("unshare", NEW_NETWORK)
    except OSError:
        return False
    with contextlib.suppress(OSError):
        handle = call("socket", AF_INET, SOCK_DGRAM, 0)
        try:
            call("ioctl", handle, SET_INTERFACE_FLAGS, struct.pack("16sH22x", b"lo", INTERFACE_UP))
        finally:
            os.close(handle)
        # A test's fixed port must be free again at once, for the next candidate.
        _set("/proc/sys/net/ipv4/tcp_max_tw_buckets", "0")
    return True


def _set(path: str, value: str) -> None:
    with open(path, "wb", buffering=0) as setting:
        setting.write(value.encode())
