"""Counts the requests at work, so that a process can finish them before it ends."""

import threading


class Unfinished:
    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._count = 0
        self._closed = False

    def begin(self) -> bool:
        """False once closed: the client will take its request elsewhere."""
        with self._changed:
            self._count += not self._closed
            return not self._closed

    def finish(self) -> None:
        with self._changed:
            self._count -= 1
            self._changed.notify_all()

    def close(self, seconds: float) -> None:
        with self._changed:
            self._closed = True
            self._changed.wait_for(lambda: not self._count, seconds)
