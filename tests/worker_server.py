"""Import what one kind of worker needs, and fork a worker for each request. See `workers`."""

import gc
import importlib
import importlib.util
import marshal
import os
import select
import signal
import socket
import sys


def load(boot, kind):
    """As boot.py does."""
    package = os.path.join(os.path.dirname(boot), "__init__.py")
    spec = importlib.util.spec_from_file_location("_progfix_worker", package)
    sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    supervisor = importlib.import_module("_progfix_worker.supervisor")
    importlib.import_module(f"_progfix_worker.{kind}.host")
    if kind == "project":
        for plugin in importlib.import_module("_pytest.config").default_plugins:
            importlib.import_module(f"_pytest.{plugin}")
    gc.freeze()
    return supervisor


def serve(listener, supervisor):
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)  # the kernel then reaps the workers
    while sys.stdin not in select.select([listener, sys.stdin], [], [])[0]:  # it closes as the tests end
        client = listener.accept()[0]
        streams = socket.recv_fds(client, 1, 3)[1]
        if not os.fork():
            listener.close()
            become_worker(client, streams)
            supervisor.main(*sys.argv[1:])  # it never returns
        client.close()
        for stream in streams:
            os.close(stream)


def become_worker(client, streams):
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    os.setsid()
    for number, stream in enumerate(streams):
        os.dup2(stream, number)
        os.close(stream)
    with client, client.makefile("rb") as request:
        sys.argv, folder, environment = marshal.load(request)
        client.send(b"%d" % os.getpid())
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(environment)


if __name__ == "__main__":
    gc.disable()
    boot, kind, descriptor = sys.argv[1:]
    serve(socket.socket(fileno=int(descriptor)), load(boot, kind))
