"""Progress on stderr, and an end that leaves no folder and no process behind."""

import signal
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from elbowroom.git import private_folder
from elbowroom.landing.model import Progress
from elbowroom.text import one_line

_SIGNALS = [s for s in signal.Signals if s.name in ("SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT")]
_QUIET_SECONDS = 2.0  # between lines, where they cannot replace each other
_PROGRESS_CHARS = 78


@contextmanager
def with_progress() -> Iterator[Progress]:
    progress = _Progress()
    with _ending_tidily():
        try:
            yield progress.show
        finally:
            progress.clear()


@contextmanager
def _ending_tidily() -> Iterator[None]:
    """The first signal unwinds the stack. Later ones must not cut that short."""

    def end(number: int, _: object) -> None:
        for each in _SIGNALS:
            signal.signal(each, signal.SIG_IGN)
        sys.exit(128 + number)

    heeded = [each for each in _SIGNALS if signal.getsignal(each) != signal.SIG_IGN]  # see nohup
    before = {each: signal.signal(each, end) for each in heeded}
    try:
        yield
    finally:
        private_folder.remove_leftovers(own_too=True)
        for each, handler in before.items():
            signal.signal(each, handler)


class _Progress:
    def __init__(self) -> None:
        self._is_terminal = sys.stderr.isatty()
        self._last = time.monotonic()

    def show(self, step: str, is_slow: bool = False) -> None:
        if self._is_terminal:
            _write(f"\r\x1b[K{one_line(step, _PROGRESS_CHARS)}")
        elif is_slow or time.monotonic() - self._last >= _QUIET_SECONDS:
            self._last = time.monotonic()
            _write(one_line(step) + "\n")

    def clear(self) -> None:
        if self._is_terminal:
            _write("\r\x1b[K")


def _write(text: str) -> None:
    with suppress(OSError):  # the terminal may have gone
        print(text, end="", file=sys.stderr, flush=True)
