"""Reads blobs through a `git cat-file` that stays for the next read."""

import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from math import inf

from elbowroom.errors import GitError
from elbowroom.git import deadline, run
from elbowroom.git.library import Git

# It keeps packs open, so that `git gc` cannot give their room back until it has gone.
_IDLE_SECONDS = 20.0


class _Reader(Git):
    """Serves one thread at a time."""

    def __init__(self, git_dir: str) -> None:
        super().__init__()
        self._process = run.start([f"--git-dir={git_dir}", "cat-file", "--batch"])
        self.cat_file_all = Git.AutoInterrupt(self._process, self._process.args)
        self.ends_at = self._wakes_at = inf
        self._sooner = threading.Condition()
        threading.Thread(target=self._end_in_time, name="cat-file", daemon=True).start()

    def _parse_object_header(self, header_line: str) -> tuple[str, str, int]:
        """GitPython's own refuses a SHA-256 id."""
        object_id, kind, size = header_line.split()
        return object_id, kind, int(size)

    def end_after(self, seconds: float) -> None:
        with self._sooner:
            self.ends_at = time.monotonic() + seconds
            if self.ends_at < self._wakes_at:
                self._sooner.notify()

    def _end_in_time(self) -> None:
        """One thread for its whole life, as starting a timer costs more than a read."""
        with self._sooner:
            while (left := self.ends_at - time.monotonic()) > 0:
                self._wakes_at = self.ends_at
                self._sooner.wait(min(left, threading.TIMEOUT_MAX))
        self._end()

    def _end(self) -> None:
        self._process.kill()
        self._process.wait()

    def close(self) -> None:
        self.end_after(0)
        self._end()

    def read(self, ids: Sequence[str]) -> dict[str, bytes]:
        self.end_after(deadline.seconds_left())
        found = {}
        for object_id in ids:
            try:
                _, _, size, found[object_id] = self.get_object_data(object_id)
                if len(found[object_id]) != size:
                    raise ValueError("cut short")
            except (ValueError, OSError):
                late = time.monotonic() >= self.ends_at
                self.end_after(0)
                raise GitError(deadline.TOO_SLOW if late else run.lacking(object_id)) from None
        self.end_after(_IDLE_SECONDS)
        return found


_idle: dict[tuple[str, str], _Reader] = {}


def close(git_dir: str) -> None:
    """For a repository that is about to be removed."""
    if reader := _idle.pop((git_dir, run.program()), None):
        reader.close()


def read(git_dir: str, ids: Sequence[str]) -> dict[str, bytes]:
    """A thread that finds the reader busy starts another, so a slow read delays nobody."""
    key = (git_dir, run.program())
    reader, found = _idle.pop(key, None), None
    if reader and reader.ends_at > time.monotonic() + 1:
        with suppress(GitError):  # it may have been killed meanwhile, so a new one is asked
            found = reader.read(ids)
    if reader is None or found is None:
        reader = _Reader(git_dir)
        found = reader.read(ids)
    _idle[key] = reader
    return found
