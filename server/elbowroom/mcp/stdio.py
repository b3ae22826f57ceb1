"""`elbowroom mcp`: serves one host on stdin and stdout, and ends with it."""

import asyncio
import json
import os
import re
import signal
from collections.abc import AsyncIterator, Awaitable, Callable
from typing import Any, BinaryIO, NoReturn

from mcp import types
from mcp.server.stdio import stdio_server
from mcp.shared.message import SessionMessage

from elbowroom import limits, system
from elbowroom.mcp import server
from elbowroom.mcp.connection import Connection

_HOST_CHECK_SECONDS = 2.0
_ID = rb'"id"\s*:\s*(-?[1-9]\d{0,17}|0|"[\w.:-]{1,100}")'
_LEADING_ID = re.compile(rb"\s*\{[^{]*?" + _ID)
_TRAILING_ID = re.compile(_ID + rb"[^{}]*\}\s*$")
_EDGE_BYTES = 500


def _take_stdin() -> BinaryIO:
    """Leaves nothing there for a child process to read."""
    taken = os.fdopen(os.dup(0), "rb")
    with open(os.devnull, "rb") as nothing:
        os.dup2(nothing.fileno(), 0)
    return taken


def _skip_rest(source: BinaryIO, start: bytes) -> int | str | None:
    """Reads past a line that is too long. Returns its id, which comes before or after `params`."""
    end = start[-_EDGE_BYTES:]
    while not end.endswith(b"\n") and (more := source.readline(limits.MEGABYTE)):
        end = (end + more)[-_EDGE_BYTES:]
    found = _LEADING_ID.match(start[:_EDGE_BYTES]) or _TRAILING_ID.search(end)
    return json.loads(found[1]) if found else None


async def _lines(send: Callable[[SessionMessage], Awaitable[None]]) -> AsyncIterator[str]:
    """The SDK's own reader would hold a line of any length."""
    source, most = _take_stdin(), limits.MCP_MESSAGE_BYTES
    while line := await asyncio.to_thread(source.readline, most + 1):
        if len(line) <= most:
            yield line.decode(errors="replace")
            continue
        request = await asyncio.to_thread(_skip_rest, source, line)
        complaint = f"a message has at most {most // limits.MEGABYTE} MB"
        error = types.ErrorData(code=types.INVALID_REQUEST, message=complaint)
        await send(SessionMessage(types.JSONRPCError(jsonrpc="2.0", id=request, error=error)))


def serve(folder: str, sets: str | None) -> NoReturn:
    connection = Connection(lambda: [folder], lambda _: os.environ.get("ELBOWROOM_WINDOW"))
    mcp = server.build(connection, server.chosen_tools(sets))

    def end(*_: object) -> NoReturn:
        # A thread still blocked on stdin would keep an orderly exit waiting.
        connection.close()
        os._exit(0)

    async def end_with_host() -> None:
        """Stdin stays open if the host dies while another of its children holds the pipe."""
        host = os.getppid()
        started = system.process_start(host)
        while system.process_start(host) == started:
            connection.offer_to_sync()
            await asyncio.sleep(_HOST_CHECK_SECONDS)
        end()

    async def run() -> None:
        stdin: Any = _lines(lambda message: writer.send(message))
        async with asyncio.TaskGroup() as chores, stdio_server(stdin) as (reader, writer):
            chores.create_task(server.keep_alive(connection))
            chores.create_task(end_with_host())
            await mcp.run(reader, writer, mcp.create_initialization_options())
            end()

    signal.signal(signal.SIGTERM, end)
    signal.signal(signal.SIGINT, end)
    asyncio.run(run())
    end()
