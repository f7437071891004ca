"""Start a worker as a fork of a process that has imported it, which saves most of the time of its start.

From its first step on it is an ordinary worker, which confines itself. One in a batch, under another
interpreter, or with other settings of the interpreter's, still starts as it does for a user.
"""

import contextlib
import io
import itertools
import marshal
import os
import socket
import subprocess
import sys
import time
import zlib
from pathlib import Path
from types import SimpleNamespace
from unittest import mock

from progfix.suites import pool
from progfix.worker import wire

SERVERS = "PROGFIX_TEST_SERVERS"  # the folder of their sockets; without it, nothing is forked
KINDS, HASH_SEEDS = ("cases", "project"), ("0", "1")
READ_AT_START = ("PYTHON", "LC_", "LANG", "TZ")


def address(folder, kind, environment):
    """A server suits only the workers that would have started with the same settings."""
    settings = sorted(each for each in environment.items() if each[0].startswith(READ_AT_START) and each[1])
    return os.path.join(folder, f"{zlib.crc32(repr((kind, settings)).encode()):x}")


@contextlib.contextmanager
def served(folder):
    with contextlib.ExitStack() as stack:
        for kind, seed in itertools.product(KINDS, HASH_SEEDS):
            environment = (
                os.environ | {"PYTHONHASHSEED": seed} | ({"PYTHONPATH": ""} if kind == "project" else {})
            )
            with socket.create_server(address(folder, kind, environment), family=socket.AF_UNIX) as listener:
                script, fd = Path(__file__).with_name("worker_server.py"), listener.fileno()
                command = [sys.executable, "-P", script, pool.BOOT, kind, str(fd)]
                server = subprocess.Popen(command, stdin=subprocess.PIPE, env=environment, pass_fds=[fd])
                stack.enter_context(server)
        stack.enter_context(mock.patch.dict(os.environ, {SERVERS: str(folder)}))
        yield


def install():
    pool.subprocess = SimpleNamespace(**vars(subprocess) | {"Popen": _start})


def _start(command, env, **settings):
    python, _, folder, _ = command
    if SERVERS in os.environ and python == sys.executable:
        kind = wire.loads((folder / "context").read_bytes()).kind
        if os.path.exists(server := address(os.environ[SERVERS], kind, env)):
            return Fork(server, [*map(str, command[1:])], env)
    return subprocess.Popen(command, env=env, **settings)


class Fork:
    """What the pool needs of a `Popen`."""

    def __init__(self, server, arguments, environment):
        requests, replies, errors = os.pipe(), os.pipe(), os.pipe()
        theirs = [requests[0], replies[1], errors[1]]
        self.stdin = io.FileIO(requests[1], "w")
        self.stdout, self.stderr = io.FileIO(replies[0]), io.FileIO(errors[0])
        with socket.socket(socket.AF_UNIX) as client:
            client.connect(server)
            socket.send_fds(client, [b"."], theirs)
            client.sendall(marshal.dumps((arguments, os.getcwd(), environment)))
            self.pid = int(client.recv(20))
        for stream in theirs:
            os.close(stream)

    def poll(self):
        return None if os.path.exists(f"/proc/{self.pid}") else 0

    def wait(self):
        while self.poll() is None:
            time.sleep(0.001)
