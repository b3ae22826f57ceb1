"""Reads blobs through a `git cat-file` that stays for the next read."""

import threading
import time
from collections.abc import Sequence
from contextlib import suppress

from elbowroom.errors import GitError
from elbowroom.git import deadline, run
from elbowroom.git.library import Git

# It keeps packs open, so that `git gc` cannot give their room back until it has gone.
_IDLE_SECONDS = 20.0


class _Reader(Git):
    """Serves one thread at a time."""

    def __init__(self, git_dir: str) -> None:
        super().__init__()
        self.cat_file_all = run.start([f"--git-dir={git_dir}", "cat-file", "--batch"])
        self._process = self.cat_file_all.proc
        self._timer: threading.Timer | None = None
        self.ends_at = 0.0

    def _parse_object_header(self, header_line: str) -> tuple[str, str, int]:
        """GitPython's own refuses a SHA-256 id."""
        object_id, kind, size = header_line.split()
        return object_id, kind, int(size)

    def end_after(self, seconds: float) -> None:
        if self._timer:
            self._timer.cancel()
        self.ends_at = time.monotonic() + seconds
        self._timer = threading.Timer(seconds, self._end)
        self._timer.daemon = True
        self._timer.start()

    def _end(self) -> None:
        if self._process:
            self._process.kill()
            self._process.wait()

    def close(self) -> None:
        if self._timer:
            self._timer.cancel()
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
                missing = f"git has no copy of object {object_id[:12]}; a fetch may bring it"
                raise GitError(deadline.TOO_SLOW if late else missing) from None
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
