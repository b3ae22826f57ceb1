"""Serves one `elbowroom mcp` over a link: in the service, or on a thread of that client itself.

The SDK takes 35 MB and half a second, and many agents never call a tool. So it gets the link at
the first call, and the handshake is repeated for it.
"""

import json
import os
import threading
from collections.abc import Callable
from contextlib import suppress
from contextvars import copy_context
from functools import partial
from typing import NamedTuple

from elbowroom.client import link, own_command
from elbowroom.client.link import Link
from elbowroom.client.unfinished import Unfinished
from elbowroom.mcp import editor_window, offer, sdk_session, wire
from elbowroom.mcp.connection import Connection
from elbowroom.mcp.protocol import Protocol
from elbowroom.mcp.wire import METHOD_NOT_FOUND, Message
from elbowroom.peers import peers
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


def _until_first_call(client: Link, sets: str) -> list[str] | bool:
    """Returns the lines for the SDK to begin with, or else whether the client said goodbye."""

    def send(request: object, outcome: Message) -> None:
        client.send(link.MESSAGE, wire.line_of(request, outcome))

    instructions = own_command.runnable(offer.INSTRUCTIONS)
    offered = {"capabilities": {"tools": {"listChanged": False}}, "instructions": instructions}
    protocol = Protocol(offered, send)
    with suppress(OSError):
        while True:
            kind, *fields = client.receive()
            if kind == link.PRINTED:
                continue
            if kind != link.MESSAGE:
                return kind == link.GOODBYE
            line = fields[0].decode(errors="replace")
            for_the_sdk = [*map(json.dumps, protocol.handshake), line]
            try:
                request = protocol.read(json.loads(line))
            except RecursionError:  # the client read it with less on its stack
                return for_the_sdk
            if request and request.method == "tools/call":
                return for_the_sdk
            if request and request.method == "tools/list":
                protocol.answer(request, offer.listing(sets))
            elif request:
                protocol.refuse(request, METHOD_NOT_FOUND, "Method not found")
    return False


def serve(
    client: Link, opening: Opening, admit: Callable[[Room], None] | None, unfinished: Unfinished
) -> None:
    """The service passes `admit`, and keeps the rooms up itself. Without it, this does."""
    folders = partial(editor_window.folders, opening.folder)
    connection = Connection(folders, editor_window.peer_in, opening.connection_id, admit)
    client.on_silence = lambda: None  # a host may be slow to read, and delays only itself
    client.socket.settimeout(None)
    is_over, has_left = threading.Event(), False

    def repeat(seconds: float, chore: Callable[[], None]) -> None:
        def loop() -> None:
            while not is_over.wait(seconds):
                chore()

        threading.Thread(target=copy_context().run, args=(loop,), daemon=True).start()

    def stand_by_to_sync() -> None:
        for room in connection.rooms():
            leader.ensure(room)

    try:
        connection.rooms()  # syncing starts before the first call, which may never come
        repeat(peers.HEARTBEAT_SECONDS, connection.heartbeat if admit else connection.keep_up)
        if admit is None:
            stand_by_to_sync()
            repeat(_SYNC_SECONDS, stand_by_to_sync)
        first = _until_first_call(client, opening.tool_sets)
        if isinstance(first, bool):
            has_left = first
        else:
            has_left = sdk_session.serve(client, connection, opening.tool_sets, unfinished, first)
    finally:
        is_over.set()
        connection.close(leave=has_left)
