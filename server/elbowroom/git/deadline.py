"""How long git may take. Each request has a deadline of its own, which touches no other."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from elbowroom import limits

TOO_SLOW = "git did not answer in time"

_due: ContextVar[float] = ContextVar("due", default=float("inf"))


@contextmanager
def within(seconds: float) -> Iterator[None]:
    """Past this time from now, every git command of the block fails. An outer one still holds."""
    token = _due.set(min(time.monotonic() + seconds, _due.get()))
    try:
        yield
    finally:
        _due.reset(token)


def seconds_left() -> float:
    """For one command."""
    return min(limits.GIT_SECONDS, _due.get() - time.monotonic())


def has_passed() -> bool:
    return seconds_left() <= 0
