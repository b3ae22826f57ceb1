"""Starts Elbowroom's processes by forking one that has only imported the code.

Imports take up to two seconds of each start, which would be half of the tests' time. The forked
processes are real ones, and their parent has run none of the product, so each starts with empty
caches. A test that is about starting, or passes its own environment, gets an ordinary process.
"""

import marshal
import os
import signal
import socket
import subprocess
import sys
import tempfile
from contextlib import contextmanager, suppress
from pathlib import Path

# Named so, because a service is given no variables of other programs.
SOCKET, SERVICES, SERVER = "XDG_FORKING_SOCKET", "XDG_FORKING_SERVICES", "XDG_FORKING_SERVER"
FOLDER = Path(__file__).parent


@contextmanager
def server():
    """Gives the path of its socket."""
    with tempfile.TemporaryDirectory(dir="/tmp") as folder, socket.socket(socket.AF_UNIX) as door:
        door.bind(f"{folder}/socket")
        door.listen(200)
        command = [sys.executable, "-P", FOLDER / "parent.py", str(door.fileno())]
        with subprocess.Popen(command, stdin=subprocess.PIPE, pass_fds=[door.fileno()], cwd="/"):
            yield door.getsockname()


def is_on():
    return SOCKET in os.environ


class Process:
    """As much of `subprocess.Popen` as the tests use."""

    def __init__(self, words, folder, streams):
        self.returncode = None
        self._link = socket.socket(socket.AF_UNIX)
        self._link.connect(os.environ[SOCKET])
        socket.send_fds(self._link, [b"!"], streams)
        request = ["elbowroom", [*map(str, words)], os.path.abspath(folder), dict(os.environ)]
        self._link.sendall(marshal.dumps(request))
        self.pid = self._receive()

    def _receive(self):
        return int(self._link.recv(12, socket.MSG_WAITALL))

    def wait(self, timeout=None):
        if self.returncode is None:
            self._link.settimeout(timeout)
            self.returncode = self._receive()
            self._link.close()
        return self.returncode

    def send_signal(self, number):
        if self.returncode is None:
            with suppress(ProcessLookupError):
                os.kill(self.pid, number)

    def terminate(self):
        self.send_signal(signal.SIGTERM)

    def kill(self):
        self.send_signal(signal.SIGKILL)


def with_pipes(words, folder="."):
    (their_input, our_output), (our_input, their_output) = os.pipe(), os.pipe()
    process = Process(words, folder, [their_input, their_output, 2])
    os.close(their_input)
    os.close(their_output)
    process.stdin, process.stdout = os.fdopen(our_output, "wb"), os.fdopen(our_input, "rb")
    return process


def run(words, folder):
    with (
        open(os.devnull) as nothing,
        tempfile.TemporaryFile("w+") as stdout,
        tempfile.TemporaryFile("w+") as stderr,
    ):
        streams = [each.fileno() for each in (nothing, stdout, stderr)]
        status = Process(words, folder, streams).wait()
        stdout.seek(0)
        stderr.seek(0)
        return subprocess.CompletedProcess(words, status, stdout.read(), stderr.read())
