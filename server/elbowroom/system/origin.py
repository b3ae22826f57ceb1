"""The process that a request came from. Code that serves one asks here, never `os`.

Outside the service, that is the process itself.
"""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from typing import NamedTuple


class Origin(NamedTuple):
    pid: int
    parent_pid: int
    folder: str  # its working directory
    environment: Mapping[str, str]


_client: ContextVar[Origin | None] = ContextVar("client", default=None)


def current() -> Origin:
    return _client.get() or Origin(os.getpid(), os.getppid(), os.curdir, os.environ)


def environment() -> Mapping[str, str]:
    return current().environment


@contextmanager
def acting_for(client: Origin) -> Iterator[None]:
    """Holds for this thread, and for the tasks and `asyncio` threads that it starts."""
    token = _client.set(client)
    try:
        yield
    finally:
        _client.reset(token)
