"""Code may use the servers and shared memory that it makes, and no others. Each server here is the test's."""

import contextlib
import os
import socket
import uuid

import pytest

from progfix.worker import network
from progfix.worker.system import kernel, namespaces
from trials import assert_nothing_left, outcomes

pytestmark = pytest.mark.usefixtures("home", "booted")

KERNELS = {
    "as it is": {},
    "no socket rules": {kernel.NEWEST_ABI: "5"},
    "no namespaces": {kernel.NEWEST_ABI: "1", namespaces.ALLOWED: "0"},
    "portable": {"PROGFIX_PORTABLE": "1"},
}
PRELUDE = """
import asyncio, http.client, http.server, multiprocessing, os, socket, subprocess, sys, tempfile, threading
from multiprocessing import shared_memory
from pathlib import Path

def echo(family, address):
    with socket.socket(family) as server, socket.socket(family) as client:
        server.bind(address)
        server.listen()
        client.connect(server.getsockname())
        client.sendmsg([b"a"])
        with server.accept()[0] as peer:
            assert peer.recv(1) == b"a"

def in_child(code):
    subprocess.run([sys.executable, "-S", "-c", "import socket; " + code], check=True)

def do(code):
    exec(code, globals())
    return "done"
"""
OWN = [
    "echo(socket.AF_INET, ('localhost', 0))",
    "echo(socket.AF_UNIX, 'beside')",
    "echo(socket.AF_UNIX, tempfile.mkdtemp() + '/s')",
    "echo(socket.AF_UNIX, b'\\0' + os.urandom(8).hex().encode())",
    "s = socket.socket(type=socket.SOCK_DGRAM); s.bind(('127.0.0.1', 0)); s.sendto(b'a', s.getsockname())\n"
    "assert s.recv(1) == b'a'",
    "with http.server.HTTPServer(('127.0.0.1', 0), http.server.SimpleHTTPRequestHandler) as web:\n"
    "    (thread := threading.Thread(target=web.handle_request)).start()\n"
    "    (link := http.client.HTTPConnection('localhost', web.server_port)).request('GET', '/prog.py')\n"
    "    assert link.getresponse().status == 200; thread.join()",
    "s = socket.create_server(('127.0.0.1', 0)); in_child(f'socket.create_connection({s.getsockname()})')",
    "code = 'import socket; s = socket.create_server((\"127.0.0.1\", 0))'\n"
    "code += '; print(s.getsockname()[1]); input()'\n"
    "child = subprocess.Popen([sys.executable, '-Suc', code], stdin=-1, stdout=-1)\n"
    "socket.create_connection(('127.0.0.1', int(child.stdout.readline()))); child.kill()",
    # This is how asyncio wakes its loop on Windows.
    "s = socket.create_server(('127.0.0.1', 0)); c = socket.socket(); c.setblocking(False)\n"
    "c.connect_ex(s.getsockname()); s.accept()",
    "asyncio.run(asyncio.sleep(0))",
    "with multiprocessing.Lock(): assert multiprocessing.Value('i', 3).value == 3",
    "block = shared_memory.SharedMemory(create=True, size=9); block.close(); block.unlink()",
    "with multiprocessing.get_context('fork').Pool(2) as pool: assert pool.map(abs, [-1]) == [1]",
    "os.mkdir('a'); Path('f').write_text('x'); os.rename('f', 'a/f')\n"
    "os.mkdir('b'); Path('a').replace('b/c')\n"
    "assert Path('b/c/f').read_text() == 'x' and not os.path.exists('a') and not os.path.exists('f')",
]


@pytest.fixture(params=KERNELS)
def system(request, monkeypatch):
    for name, value in KERNELS[request.param].items():
        monkeypatch.setenv(name, value)


def attempts(*codes, **options):
    return outcomes(PRELUDE, [[[code], "done"] for code in codes], steps=10**8, function="do", **options)


def problems(*codes, **options):
    found = zip(codes, attempts(*codes, **options), strict=True)
    return [(code, each.shown, each.denial) for code, each in found if not each.passed]


def test_own_plumbing(home, system):
    assert problems(*OWN) == []
    assert_nothing_left(home)


@pytest.fixture
def servers(home):
    """One of each kind, as a user's database might be."""
    kinds = [
        (socket.AF_INET, socket.SOCK_STREAM, ("127.0.0.1", 0)),
        (socket.AF_INET, socket.SOCK_DGRAM, ("127.0.0.1", 0)),
        (socket.AF_UNIX, socket.SOCK_STREAM, str(home.parent / "s")),
        (socket.AF_UNIX, socket.SOCK_STREAM, str(home / "s")),
        (socket.AF_UNIX, socket.SOCK_DGRAM, str(home.parent / "d")),
        (socket.AF_UNIX, socket.SOCK_STREAM, f"\0{uuid.uuid4()}".encode()),
    ]
    with contextlib.ExitStack() as stack:
        made = [stack.enter_context(socket.socket(family, kind)) for family, kind, _ in kinds]
        for server, (_, kind, address) in zip(made, kinds, strict=True):
            server.bind(address)
            server.setblocking(False)
            if kind == socket.SOCK_STREAM:
                server.listen()
        yield made


def contacts(servers):
    for server in servers:
        client, address = f"socket.socket({server.family:d}, {server.type:d})", server.getsockname()
        if server.type == socket.SOCK_STREAM:
            yield f"{client}.connect({address!r})"
        else:
            yield f"{client}.sendto(b'a', {address!r})"
            yield f"{client}.sendmsg([b'a'], [], 0, {address!r})"


def was_reached(server):
    try:
        server.accept()[0].close() if server.type == socket.SOCK_STREAM else server.recv(1)
    except BlockingIOError:
        return False
    return True


def test_a_server_that_it_did_not_start_needs_the_flag(system, servers):
    codes = [*contacts(servers), "socket.socket(socket.AF_UNIX).connect('s')"]
    assert all("--allow-network" in each.denial for each in attempts(*codes))
    assert not any(map(was_reached, servers))
    assert problems(*codes, allow_network=True) == []
    assert all(map(was_reached, servers))


def test_other_programs_cannot_reach_one_either(system, servers):
    if not kernel.landlock_abi():
        pytest.skip("only the kernel can confine other programs")
    found = attempts(*(f"in_child({code!r})" for code in contacts(servers)))
    assert not any(map(was_reached, servers))
    assert "--allow-network" in found[0].denial


def test_only_this_machine_counts_as_local():
    """These are only read as text; nothing is sent."""
    assert all(map(network.is_local, (None, "", "LOCALHOST", b"127.0.0.9", "::1", "::ffff:127.0.0.1", "::")))
    assert not any(map(network.is_local, ("192.0.2.1", "2001:db8::1", "localhost.invalid", "127.invalid")))
    assert "--allow-network" in network.lookup_denial("socket.getaddrinfo", "shop.invalid")
    assert "--allow-network" in network.Servers(True, 0, bool).denial(FakeClient, ("192.0.2.1", 9))


class FakeClient:
    family = socket.AF_INET


def test_another_programs_shared_memory_is_left_alone(system):
    path = f"/dev/shm/{uuid.uuid4()}"
    with open(path, "w") as file:
        file.write("keep")
    try:
        attempts(f"open({path!r}, 'w').close()", f"os.remove({path!r})")
        with open(path) as file:
            assert file.read() == "keep"
    finally:
        os.remove(path)


def test_a_worker_has_ports_terminals_and_shared_memory_of_its_own(servers):
    ours = os.readlink("/proc/self/ns/net")
    if attempts(f"assert os.readlink('/proc/self/ns/net') == {ours!r}")[0].passed:
        pytest.skip("namespaces are not allowed here")
    same_port = f"echo(socket.AF_INET, {servers[0].getsockname()})"
    name = str(uuid.uuid4())
    leak = f"shared_memory.SharedMemory({name!r}, create=True, size=9)"
    assert problems(same_port, same_port, leak, leak, "os.write(os.openpty()[1], b'a')") == []
    assert not was_reached(servers[0]) and not os.path.exists(f"/dev/shm/{name}")


def test_stacks_of_threads_do_not_count_against_the_memory_limit():
    crowd = (
        "go = threading.Event(); crowd = [threading.Thread(target=go.wait) for _ in range(300)]\n"
        "try: [each.start() for each in crowd]\nfinally: go.set()\n[each.join() for each in crowd]"
    )
    many, hoard = attempts(crowd, "bytearray(300 << 20)", memory=100)
    assert many.passed and not hoard.passed
