"""Keep, by seccomp, what Landlock does not: the modes, owners and times of files, and sockets.

The kernel holds each such call until the supervisor has looked at it. For sockets, a private network and
a recent Landlock leave nothing to decide.
"""

import _thread
import contextlib
import ctypes
import errno
import os
import re
import struct
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from . import kernel, listeners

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


class Calls(NamedTuple):
    """The numbers of one architecture."""

    architecture: int
    seccomp: int
    socket: int
    connect: int
    sendto: int
    sendmsg: int
    sendmmsg: int
    changes: dict[int, Form]  # of a file's mode, owner, times or attributes


PATH, LINK, OPEN, AT = Form(path=0), Form(path=0, follows=False), Form(descriptor=0), Form(0, 1)
_EVERYWHERE = {452: Form(0, 1, 3), 463: Form(0, 1, 2), 466: Form(0, 1, 2), 469: Form(0, 1, 4)}
# `truncate` is among them, because Landlock covers it only from its third version.
_X86_CHANGES = _EVERYWHERE | {260: Form(0, 1, 4), 261: AT, 268: AT, 280: Form(0, 1, 3)}
_X86_CHANGES |= dict.fromkeys((76, 90, 92, 132, 188, 197, 235), PATH)
_X86_CHANGES |= dict.fromkeys((94, 189, 198), LINK)
_X86_CHANGES |= dict.fromkeys((91, 93, 190, 199), OPEN)
_ARM_CHANGES = _EVERYWHERE | {53: AT, 54: Form(0, 1, 4), 88: Form(0, 1, 3)}
_ARM_CHANGES |= dict.fromkeys((5, 14, 45), PATH)
_ARM_CHANGES |= dict.fromkeys((6, 15), LINK)
_ARM_CHANGES |= dict.fromkeys((7, 16, 52, 55), OPEN)
CALLS = {
    "x86_64": Calls(0xC000003E, 317, 41, 42, 44, 46, 307, _X86_CHANGES),
    "aarch64": Calls(0xC00000B7, 277, 198, 203, 206, 211, 269, _ARM_CHANGES),
}
IO_URING_SETUP = 425  # a ring can open sockets and set attributes without those calls
FIRST_X32_CALL = 0x40000000  # the same calls, under other numbers
AF_UNIX, AF_INET, AF_INET6, AF_NETLINK = 1, 2, 10, 16  # the C library asks netlink for our own addresses

LOAD, IF_EQUAL, IF_AT_LEAST, GIVE = 0x20, 0x15, 0x35, 0x06
NUMBER, ARCHITECTURE, FIRST_ARGUMENT, SIXTH_ARGUMENT = 0, 4, 16, 56  # offsets in what a filter reads
ALLOW, ASK, REFUSE = 0x7FFF0000, 0x7FC00000, 0x00050000 | errno.EACCES
SET_FILTER, NEW_LISTENER = 1, 8
RECEIVE, ANSWER, CARRY_ON = 0xC0502100, 0xC0182101, 1
QUESTION, REPLY, MESSAGE = struct.Struct("QIIiIQ6Q"), struct.Struct("QqiI"), struct.Struct("QI52x")
ADDRESS_BYTES = 128
MAPPED_IPV4 = bytes(10) + b"\xff\xff"

Step = tuple[int, int, int, int]  # an instruction, the steps to skip if so and if not, and its value


class Gate:
    """Making one filters this process and all that it starts."""

    def __init__(self, network: bool, private_network: bool, is_ours: Callable[[str], bool]) -> None:
        """With `network`, any socket may be used."""
        self._private_network, self._is_ours = private_network, is_ours
        self._questions: int | None = None
        abi, machine = kernel.landlock_abi(), os.uname().machine
        if not abi or machine not in CALLS:
            return
        self._calls = calls = CALLS[machine]
        kernel.forgo_new_privileges()
        changes = [step for number in calls.changes for step in ((IF_EQUAL, 0, 1, number), (GIVE, 0, 0, ASK))]
        families = [] if network else _usual_families(calls)
        settled = network or (private_network and abi >= kernel.ABI_UNIX)
        try:
            sockets = families if settled else _asking(calls) + families
            self._questions = self._install(changes + sockets, NEW_LISTENER)
        except OSError:  # a process can have one such filter, and some containers have taken it
            self._install(families if settled else [(IF_EQUAL, 0, 1, calls.socket), (GIVE, 0, 0, REFUSE)], 0)

    def _install(self, steps: list[Step], flags: int) -> int:
        program = [
            (LOAD, 0, 0, ARCHITECTURE),
            (IF_EQUAL, 0, 3, self._calls.architecture),
            (LOAD, 0, 0, NUMBER),
            (IF_AT_LEAST, 1, 0, FIRST_X32_CALL),
            (IF_EQUAL, 0, 1, IO_URING_SETUP),
            (GIVE, 0, 0, REFUSE),
            *steps,
            (GIVE, 0, 0, ALLOW),
        ]
        code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *step) for step in program))
        header = struct.pack("HP", len(program), ctypes.addressof(code))
        return kernel.call("syscall", self._calls.seccomp, SET_FILTER, flags, header)

    def leave(self) -> None:
        """In the host, which must not answer its own questions."""
        if self._questions is not None:
            os.close(self._questions)

    def keep(self) -> None:
        """In the supervisor, once it has forked."""
        if self._questions is not None:
            _thread.start_new_thread(self._answer_for_ever, ())

    def _answer_for_ever(self) -> None:
        while True:
            with contextlib.suppress(OSError):  # whoever asked was killed meanwhile
                question = ctypes.create_string_buffer(QUESTION.size)
                kernel.call("ioctl", self._questions, RECEIVE, question)
                key, pid, _, number, _, _, *arguments = QUESTION.unpack(question.raw)
                try:
                    error = self._decide(pid, number, arguments)
                except (OSError, ValueError, OverflowError, struct.error):
                    error = errno.EACCES
                reply = REPLY.pack(key, 0, -error, 0 if error else CARRY_ON)
                kernel.call("ioctl", self._questions, ANSWER, reply)

    def _decide(self, pid: int, number: int, arguments: list[int]) -> int:
        """The error that the call gets, or 0."""
        if pid == os.getpid():  # the supervisor is cleaning up
            return 0
        if number in self._calls.changes:
            return _judge_change(pid, self._calls.changes[number], arguments, self._is_ours)
        return max((self._judge(pid, number, each) for each in self._read(pid, number, arguments)), default=0)

    def _read(self, pid: int, number: int, arguments: list[int]) -> Iterator[bytes]:
        """The addresses that a call names."""
        if number == self._calls.connect:
            places = [arguments[1:3]]
        elif number == self._calls.sendto:
            places = [arguments[4:6]]
        else:
            count = ctypes.c_uint16(arguments[2]).value if number == self._calls.sendmmsg else 1
            places = list(map(list, MESSAGE.iter_unpack(_peek(pid, arguments[1], count * MESSAGE.size))))
        return (_peek(pid, start, min(size, ADDRESS_BYTES)) for start, size in places if start and size)

    def _judge(self, pid: int, number: int, address: bytes) -> int:
        (family,), name = struct.unpack_from("H", address), address[2:]
        if family == AF_UNIX and not name.startswith(b"\0"):
            path = os.path.join(os.readlink(f"/proc/{pid}/cwd"), os.fsdecode(name.partition(b"\0")[0]))
            if not os.path.exists(path):
                return errno.ENOENT
            return 0 if self._is_ours(os.path.realpath(path)) else errno.EACCES
        if self._private_network or family not in (AF_UNIX, AF_INET, AF_INET6):
            return 0
        if family == AF_UNIX:
            found = listeners.at_name(name)
        elif _is_loopback(address[4:8] if family == AF_INET else address[8:24].removeprefix(MAPPED_IPV4)):
            found = listeners.at_port(int.from_bytes(address[2:4], "big"))
        else:
            return errno.EACCES
        if not found:  # not left to the kernel, because a firewall may pass the port on to a container
            return errno.ECONNREFUSED if number == self._calls.connect else 0
        return 0 if listeners.held_beneath(found, os.getpid()) else errno.EACCES


def _usual_families(calls: Calls) -> list[Step]:
    families = (AF_UNIX, AF_INET, AF_INET6, AF_NETLINK)
    return [
        (IF_EQUAL, 0, len(families) + 2, calls.socket),
        (LOAD, 0, 0, FIRST_ARGUMENT),
        *((IF_EQUAL, len(families) - place, 0, family) for place, family in enumerate(families)),
        (GIVE, 0, 0, REFUSE),
    ]


def _asking(calls: Calls) -> list[Step]:
    """A `sendto` with no address is an ordinary `send`, and passes."""
    return [
        (IF_EQUAL, 6, 0, calls.connect),
        (IF_EQUAL, 5, 0, calls.sendmsg),
        (IF_EQUAL, 4, 0, calls.sendmmsg),
        (IF_EQUAL, 0, 4, calls.sendto),
        (LOAD, 0, 0, SIXTH_ARGUMENT),
        (IF_EQUAL, 0, 1, 0),
        (GIVE, 0, 0, ALLOW),
        (GIVE, 0, 0, ASK),
    ]


def _is_loopback(host: bytes) -> bool:
    """An address of zeros also leads to this machine."""
    return not any(host) or (host[0] == 127 if len(host) == 4 else int.from_bytes(host, "big") == 1)


def _judge_change(pid: int, form: Form, arguments: Sequence[int], is_ours: Callable[[str], bool]) -> int:
    """The error that the call gets, or 0."""
    address = 0 if form.path is None else arguments[form.path]
    name = _peek(pid, address, PATH_BYTES).partition(b"\0")[0] if address else b""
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


def _peek(pid: int, address: int, size: int) -> bytes:
    with open(f"/proc/{pid}/mem", "rb", buffering=0) as memory:
        return os.pread(memory.fileno(), size, address)
