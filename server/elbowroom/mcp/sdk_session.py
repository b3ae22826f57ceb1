"""Serves a link through the SDK, from its first tool call on."""

import asyncio
from collections.abc import AsyncIterator, Sequence
from contextlib import suppress
from typing import Any

from mcp.server.stdio import stdio_server

from elbowroom.client import link
from elbowroom.client.link import Link
from elbowroom.client.unfinished import Unfinished
from elbowroom.errors import ElbowroomError
from elbowroom.mcp import server
from elbowroom.mcp.connection import Connection
from elbowroom.mcp.wire import key_of
from elbowroom.news.told import Told


class _Client:
    """The other end of the link, as the SDK's stdin and stdout and as the server's `Delivery`."""

    def __init__(self, client: Link, unfinished: Unfinished, first: Sequence[str]) -> None:
        self.has_left = False
        self._link, self._unfinished, self._first = client, unfinished, first
        self._unprinted: dict[bytes, Told] = {}
        self._writes: set[bytes] = set()

    async def __aiter__(self) -> AsyncIterator[str]:
        for early in self._first:
            yield early
        while (line := await asyncio.to_thread(self._next_line)) is not None:
            yield line

    def _next_line(self) -> str | None:
        """A receipt is recorded before the next message is read."""
        with suppress(OSError):
            while True:
                kind, *fields = self._link.receive()
                if kind == link.MESSAGE:
                    return fields[0].decode(errors="replace")
                if kind != link.PRINTED:
                    self.has_left = kind == link.GOODBYE
                    break
                self._settle(fields[0], printed=True)
        return None

    async def write(self, line: str) -> None:
        with suppress(OSError):  # the reader meets the same end
            self._link.send(link.MESSAGE, line.encode())

    async def flush(self) -> None:
        """Nothing is buffered."""

    def name_of(self, request: object) -> object:
        return request

    def will_write(self, request: object) -> bool:
        if not self._unfinished.begin():
            return False
        self._writes.add(key_of(request))
        self._link.send(link.BEGAN, key_of(request))
        return True

    def answered(self, request: object, told: Told) -> None:
        self._unprinted[key_of(request)] = told

    def cancelled(self, request: object) -> None:
        self._settle(key_of(request), printed=False)

    def declined(self, request: object) -> None:
        self._link.send(link.DECLINED, key_of(request))

    def _settle(self, key: bytes, *, printed: bool) -> None:
        if (told := self._unprinted.pop(key, None)) and printed:
            with suppress(ElbowroomError):  # it will be said once more
                told.confirm()
        with suppress(KeyError):
            self._writes.remove(key)
            self._unfinished.finish()

    def close(self) -> None:
        for key in list(self._writes):
            self._settle(key, printed=False)


def serve(
    client: Link, connection: Connection, sets: str, unfinished: Unfinished, first: Sequence[str]
) -> bool:
    """The SDK reads the lines `first`, and then the link. Returns whether the client has left."""
    other_end = _Client(client, unfinished, first)
    mcp = server.build(connection, sets, other_end)

    async def run() -> None:
        streams: Any = other_end
        async with stdio_server(streams, streams) as (reader, writer):
            await mcp.run(reader, writer, mcp.create_initialization_options())

    with suppress(OSError):  # the reader meets the same end
        client.send(link.LOADED)
    try:
        asyncio.run(run())
    finally:
        other_end.close()
    return other_end.has_left
