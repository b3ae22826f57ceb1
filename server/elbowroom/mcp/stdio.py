"""`elbowroom mcp`: serves one host on stdin and stdout, and ends with it."""

import asyncio
import os
import signal
from typing import NoReturn

from mcp.server.stdio import stdio_server

from elbowroom import system
from elbowroom.mcp import server
from elbowroom.mcp.connection import Connection

_HOST_CHECK_SECONDS = 2.0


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
            await asyncio.sleep(_HOST_CHECK_SECONDS)
        end()

    async def run() -> None:
        async with asyncio.TaskGroup() as chores, stdio_server() as (reader, writer):
            chores.create_task(server.keep_alive(connection))
            chores.create_task(end_with_host())
            await mcp.run(reader, writer, mcp.create_initialization_options())
            end()

    signal.signal(signal.SIGTERM, end)
    signal.signal(signal.SIGINT, end)
    asyncio.run(run())
    end()
