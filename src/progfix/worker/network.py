"""The audit hook's view of sockets: code may talk to the servers that it started, and to no others."""

import contextlib
import functools
import os
import sys
from collections.abc import Callable
from typing import Any

from .system import LINUX, listeners

LOOKUPS = ("socket.getaddrinfo", "socket.gethostbyname", "socket.gethostbyaddr")
CONTACTS = ("socket.connect", "socket.sendto", "socket.sendmsg")
LOCAL_NAMES = ("", "localhost", "localhost.localdomain", "ip6-localhost")
OTHER_HOST = "it was denied the network; allow that with --allow-network"
OTHER_SERVER = "it was denied a server that it did not start, at {}; allow that with --allow-network"


def _number(host: str) -> Any:
    """The address that a host spells, or None if it is a name."""
    import ipaddress

    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return None
    return getattr(address, "ipv4_mapped", None) or address


def is_local(host: str | bytes | None) -> bool:
    name = os.fsdecode(host or "").lower()
    if name in LOCAL_NAMES:
        return True
    address = _number(name)
    return address is not None and (address.is_loopback or address.is_unspecified)


def lookup_denial(event: str, host: str | bytes | None) -> str:
    """Only a look-up that could leave the machine is denied."""
    name = os.fsdecode(host or "")
    if is_local(name) or name == sys.modules["_socket"].gethostname():
        return ""
    return "" if event != "socket.gethostbyaddr" and _number(name) is not None else OTHER_HOST


def unix_name(address: Any) -> bytes:
    return os.fsencode(address) if isinstance(address, str) else bytes(address)


def _other_server(name: bytes) -> str:
    return OTHER_SERVER.format(os.fsdecode(name.replace(b"\0", b"@")))


class Servers:
    """Made in the host. `is_ours` says whether a real path lies where the code may write."""

    def __init__(self, private: bool, controller: int, is_ours: Callable[[str], bool]) -> None:
        self._private, self._controller, self._is_ours = private, controller, is_ours
        self._host = os.getpid()
        self._bound: list[Any] = []  # weak references

    def note(self, bound: Any) -> None:
        import weakref

        with contextlib.suppress(TypeError):  # a bare `_socket.socket`
            self._bound = [each for each in self._bound if each() is not None] + [weakref.ref(bound)]

    def denial(self, client: Any, address: Any) -> str:
        """Why an address may not be contacted, if it may not."""
        if address is None:
            return ""
        if not isinstance(address, tuple):
            return self._unix_denial(unix_name(address))
        if client.family not in (sys.modules["_socket"].AF_INET, sys.modules["_socket"].AF_INET6):
            return OTHER_HOST
        host, port = address[:2]
        if not is_local(host):
            return OTHER_HOST
        if self._private or self._serves(client, port) or (LINUX and self._ours(listeners.at_port(port))):
            return ""
        return OTHER_SERVER.format(f"port {port}")

    def hidden(self, client: Any, address: Any) -> tuple[str, bool]:
        """In a private network a server of the machine's just seems absent, which needs explaining."""
        if not self._private or address is None:
            return "", False
        if not isinstance(address, tuple):
            name = unix_name(address)
            elsewhere = name.startswith(b"\0") and listeners.at_name(name, self._controller)
            return _other_server(name), bool(elsewhere) and not listeners.at_name(name)
        port = address[1]
        hidden = (
            not self._serves(client, port) and port in self._machine_ports and not listeners.at_port(port)
        )
        return OTHER_SERVER.format(f"port {port}"), hidden

    @functools.cached_property
    def _machine_ports(self) -> set[int]:
        return {port for port, _ in listeners.waiting(self._controller)}

    def _unix_denial(self, name: bytes) -> str:
        if name.startswith(b"\0"):
            allowed = self._private or self._ours(listeners.at_name(name))
        else:
            allowed = not os.path.exists(name) or self._is_ours(os.path.realpath(os.fsdecode(name)))
        return "" if allowed else _other_server(name)

    def _ours(self, sockets: set[str]) -> bool:
        return not sockets or listeners.held_beneath(sockets, self._host)

    def _serves(self, client: Any, port: int) -> bool:
        for reference in self._bound:
            with contextlib.suppress(OSError):  # it is closed
                if (server := reference()) and server.type == client.type:
                    if server.getsockname()[1] == port:
                        return True
        return False
