"""Serves one `elbowroom mcp` over a link: in the service, or on a thread of that client itself."""

import asyncio
import os
from collections.abc import AsyncIterator, Callable
from contextlib import suppress
from functools import partial
from typing import Any, NamedTuple

from mcp.server.stdio import stdio_server

from elbowroom.client import link
from elbowroom.client.link import Link
from elbowroom.client.unfinished import Unfinished
from elbowroom.errors import ElbowroomError
from elbowroom.mcp import editor_window, server
from elbowroom.mcp.connection import Connection
from elbowroom.mcp.wire import key_of
from elbowroom.news.told import Told
from elbowroom.repo.room import Room
from elbowroom.sync import leader

_SYNC_SECONDS = 2.0


class Opening(NamedTuple):
    connection_id: str
    folder: str
    tool_sets: str

    @classmethod
    def of(cls, fields: list[bytes]) -> "Opening":
        return cls(*map(os.fsdecode, fields))


class _Client:
    """The other end of the link, as the SDK's stdin and stdout and as the server's `Delivery`."""

    def __init__(self, client: Link, unfinished: Unfinished) -> None:
        self.has_left = False
        self._link, self._unfinished = client, unfinished
        self._unprinted: dict[bytes, Told] = {}
        self._writes: set[bytes] = set()

    async def __aiter__(self) -> AsyncIterator[str]:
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
    client: Link, opening: Opening, admit: Callable[[Room], None] | None, unfinished: Unfinished
) -> None:
    """The service passes `admit`, and keeps the rooms up itself. Without it, this does."""
    folders = partial(editor_window.folders, opening.folder)
    connection = Connection(folders, editor_window.peer_in, opening.connection_id, admit)
    client.on_silence = lambda: None  # a host may be slow to read, and delays only itself
    client.socket.settimeout(None)
    other_end = _Client(client, unfinished)
    mcp = server.build(connection, server.chosen_tools(opening.tool_sets), other_end)

    async def stand_by_to_sync() -> None:
        while admit is None:
            for room in connection.rooms():
                leader.ensure(room)
            await asyncio.sleep(_SYNC_SECONDS)

    async def run() -> None:
        streams: Any = other_end
        chores = [server.keep_alive(connection, with_upkeep=admit is None), stand_by_to_sync()]
        tasks = [asyncio.create_task(chore) for chore in chores]
        async with stdio_server(streams, streams) as (reader, writer):
            await mcp.run(reader, writer, mcp.create_initialization_options())
        for task in tasks:
            task.cancel()

    try:
        connection.rooms()  # syncing starts before the first call, which may never come
        asyncio.run(run())
    finally:
        other_end.close()
        connection.close(leave=other_end.has_left)
