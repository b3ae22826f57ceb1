"""The last `git status` of each worktree, for checks that cannot wait for a new one."""

import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

from elbowroom.errors import GitError
from elbowroom.system import origin

Status = dict[str, str]

_PAUSE_FACTOR = 100  # a status is renewed once it is this many times as old as it took
_MOST_WORKTREES = 100
_MOST_FILES = 10_000


class _Known(NamedTuple):
    status: Status
    renew_at: float


_known: dict[str, _Known] = {}
_renewing = ThreadPoolExecutor(1, "status")


def measured(root: str, read: Callable[[], Status]) -> Status:
    started = time.monotonic()
    status = read()
    _known.pop(root, None)
    if len(status) <= _MOST_FILES:
        _known[root] = _Known(status, started + (time.monotonic() - started) * _PAUSE_FACTOR)
    for oldest in list(_known)[:-_MOST_WORKTREES]:
        _known.pop(oldest, None)
    return status


def last(root: str, read: Callable[[], Status]) -> Status | None:
    """An old one is given all the same, and is renewed meanwhile."""
    known = _known.get(root)
    if known and known.renew_at < time.monotonic():
        _known[root] = known._replace(renew_at=float("inf"))
        _renewing.submit(_renew, root, read, origin.current())
    return known.status if known else None


def _renew(root: str, read: Callable[[], Status], client: origin.Origin) -> None:
    try:
        with origin.acting_for(client):
            measured(root, read)
    except GitError:  # the next check asks for itself, and reports it
        _known.pop(root, None)
