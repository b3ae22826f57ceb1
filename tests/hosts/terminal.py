"""Runs a real agent CLI at a terminal, where it shows dialogs and can be interrupted."""

import fcntl
import os
import re
import struct
import subprocess
import sys
import termios
import threading
import time
from contextlib import suppress

import psutil

from support.waiting import wait_for

ESC, ENTER = "\x1b", "\r"
_ESCAPES = re.compile(r"\x1b(?:\[[0-?]*[ -/]*[@-~]|[\]P_].*?(?:\x07|\x1b\\))|\s", re.DOTALL)
_ANSWERS = {b"\x1b[6n": b"\x1b[1;1R", b"\x1b[c": b"\x1b[?62c"}  # a program may wait for them
_TAKE_TERMINAL = "import os, sys; os.login_tty(0); os.execv(sys.argv[1], sys.argv[1:])"


class Terminal:
    def __init__(self, command, folder, env):
        self._keys, screen = os.openpty()
        fcntl.ioctl(screen, termios.TIOCSWINSZ, struct.pack("HHHH", 50, 140, 0, 0))
        self._process = subprocess.Popen(
            [sys.executable, "-c", _TAKE_TERMINAL, *command],
            cwd=folder,
            env=env | {"TERM": "xterm-256color"},
            stdin=screen,
        )
        os.close(screen)
        self.output, self._read_to, self._pressed_at = b"", 0, 0.0
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._reader.start()

    def _read(self):
        with suppress(OSError):
            while chunk := os.read(self._keys, 65536):
                self.output += chunk
                for question, answer in _ANSWERS.items():
                    os.write(self._keys, answer * chunk.count(question))

    def shows(self, words):
        """Since the last key. Spaces are left out, as programs move the cursor instead."""
        shown = _ESCAPES.sub("", self.output[self._read_to :].decode(errors="replace"))
        return words.replace(" ", "") in shown

    def wait_for(self, words):
        wait_for(lambda: self.shows(words), f"{words!r} on the screen")

    def is_quiet(self):
        """Whether the last key has had time to work."""
        return time.monotonic() - self._pressed_at > 3

    def press(self, keys):
        self._pressed_at = time.monotonic()
        self._read_to = len(self.output)
        os.write(self._keys, keys.encode())

    def close(self):
        program = psutil.Process(self._process.pid)
        for each in (*program.children(recursive=True), program):
            with suppress(psutil.NoSuchProcess):
                each.kill()
        self._process.wait()
        self._reader.join(5)
        os.close(self._keys)
