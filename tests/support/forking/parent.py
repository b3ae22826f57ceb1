"""Imports Elbowroom, and forks for each request on its socket. It ends when its stdin closes."""

import atexit
import gc
import importlib
import marshal
import os
import pkgutil
import runpy
import selectors
import signal
import socket
import sys
from contextlib import suppress

PRELOADED = ("breaks", "cli", "hosts", "lsp", "mcp", "service", "web")
LATE_LIBRARIES = ("anyio._backends._asyncio", "uvicorn.protocols.http.auto")

clients = {}


def report_ended(*_):
    with suppress(ChildProcessError):
        while (ended := os.waitpid(-1, os.WNOHANG))[0]:
            with clients.pop(ended[0]) as client, suppress(OSError):
                client.sendall(b"%12d" % os.waitstatus_to_exitcode(ended[1]))


def next_request(door):
    """Returns in a child, with the client's connection."""
    signal.signal(signal.SIGCHLD, report_ended)
    with selectors.PollSelector() as selector:
        selector.register(door, selectors.EVENT_READ)
        selector.register(sys.stdin, selectors.EVENT_READ)
        while all(key.fileobj is door for key, _ in selector.select()):
            client, _ = door.accept()
            signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGCHLD])
            if child := os.fork():
                clients[child] = client
                client.sendall(b"%12d" % child)
            else:
                signal.signal(signal.SIGCHLD, signal.SIG_DFL)
            signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGCHLD])
            if not child:
                for each in (door, *clients.values()):
                    each.close()
                return client
    os._exit(0)


def note_service():
    """Its command line is this program's, so the tests could not find it otherwise."""
    with open(os.environ["XDG_FORKING_SERVICES"], "a") as services:
        print(os.getpid(), file=services)


def status_of(module):
    try:
        runpy.run_module(module, run_name="__main__", alter_sys=True)
    except SystemExit as ending:
        if not isinstance(ending.code, int):
            raise
        return ending.code
    return 0


def end_as_python_would(status):
    """But for freeing the modules, which takes longer than most commands."""
    atexit._run_exitfuncs()
    gc.collect()  # closes its databases
    with suppress(BrokenPipeError):
        sys.stdout.flush()
    os._exit(status)


def preload():
    for name in PRELOADED:
        package = importlib.import_module(f"elbowroom.{name}")
        for module in pkgutil.walk_packages(package.__path__, f"{package.__name__}."):
            if not module.name.endswith("__main__"):
                importlib.import_module(module.name)
    for name in LATE_LIBRARIES:
        importlib.import_module(name)


def main():
    preload()
    gc.freeze()
    client = next_request(socket.socket(fileno=int(sys.argv[1])))
    _, streams, *_ = socket.recv_fds(client, 1, 3)
    with client, client.makefile("rb") as request:
        module, words, folder, environment = marshal.load(request)
    for number, descriptor in enumerate(streams):
        os.dup2(descriptor, number)
        os.close(descriptor)
    # These keep what they have learnt of the earlier descriptors, such as a position.
    sys.stdin = open(0, closefd=False)  # noqa: SIM115
    sys.stdout = open(1, "w", errors="surrogateescape", closefd=False)  # noqa: SIM115
    sys.stderr = open(2, "w", 1, errors="backslashreplace", closefd=False)  # noqa: SIM115
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(environment)
    if module == "elbowroom.service":
        os.setsid()
        os.register_at_fork(after_in_child=note_service)
    sys.argv[1:] = words
    end_as_python_would(status_of(module))


main()
