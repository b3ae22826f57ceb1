"""`elbowroom mcp`: reads one host's lines, passes them to the relay, and ends with that host."""

import os
import signal
import sys
import threading
import time
from contextlib import suppress
from queue import Empty, SimpleQueue
from typing import BinaryIO, NoReturn

from elbowroom.client import link, tool_sets
from elbowroom.mcp import host_process, wire
from elbowroom.mcp.relay import Event, Relay

_HOST_CHECK_SECONDS = 2.0
_LAST_ANSWERS_SECONDS = 3.0


def _take_streams() -> tuple[BinaryIO, BinaryIO]:
    """Leaves nothing there for a child process to read, or for a stray print to garble."""
    source, sink = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    with open(os.devnull, "rb") as nothing:
        os.dup2(nothing.fileno(), 0)
    os.dup2(sys.stderr.fileno(), 1)
    return source, sink


class _Host:
    """Other threads only leave events. The main thread runs them, so the relay needs no lock."""

    def __init__(self, folder: str, sets: str) -> None:
        self._source, self._sink = _take_streams()
        self._has_died = host_process.watch(self._source.fileno(), self._sink.fileno())
        self._events: SimpleQueue[Event] = SimpleQueue()
        self.relay = Relay(folder, sets, wire.Wire(self._sink), self._events.put)
        self._room_for_a_line = threading.Semaphore(0)
        self._ends_at = float("inf")
        threading.Thread(target=self._read, daemon=True).start()

    def _read(self) -> None:
        for line in wire.lines_of(self._source):
            self._events.put((self.relay.from_host, line))
            self._events.put((self._room_for_a_line.release, 1))
            self._room_for_a_line.acquire()
        self._events.put((self._end_after, _LAST_ANSWERS_SECONDS))

    def _end_after(self, seconds: float) -> None:
        self._ends_at = time.monotonic() + seconds

    def _is_over(self) -> bool:
        closed = self._ends_at != float("inf")
        if closed and self.relay.is_starting:  # Cline asks for the tools, and closes at once
            self._end_after(_LAST_ANSWERS_SECONDS)
            return False
        return closed and (not self.relay.is_waiting or time.monotonic() > self._ends_at)

    def run(self) -> None:
        self.relay.attach()
        while not self._is_over():
            pause = link.SILENCE_SECONDS if self.relay.is_waiting else _HOST_CHECK_SECONDS
            try:
                handle, argument = self._events.get(timeout=pause)
            except Empty:
                is_idle = not self.relay.is_waiting  # a call that has begun is finished first
                if self._has_died() or (is_idle and host_process.is_unread(self._sink.fileno())):
                    return
                self.relay.on_silence()
            else:
                handle(argument)


def serve(folder: str, sets: str | None) -> NoReturn:
    host = _Host(folder, ",".join(tool_sets.chosen(sets)))
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt, BrokenPipeError):
        host.run()
    for each in (signal.SIGTERM, signal.SIGINT):
        signal.signal(each, lambda *_: os._exit(0))
    host.relay.say_goodbye()
    os._exit(0)  # a thread that still waits on stdin would keep an orderly exit waiting
