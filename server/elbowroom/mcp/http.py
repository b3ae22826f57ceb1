"""MCP on loopback, inside the language server's event loop, for the window's own agent."""

import asyncio
import secrets
from collections.abc import Callable, Sequence
from contextlib import suppress

from starlette.datastructures import Headers
from starlette.responses import JSONResponse
from starlette.types import Receive, Scope, Send

from elbowroom import limits
from elbowroom.errors import ElbowroomError
from elbowroom.mcp import server
from elbowroom.mcp.connection import Connection
from elbowroom.news.told import Told
from elbowroom.peers import peers
from elbowroom.system import loopback


class _Direct:
    """With no relay in between, no call is sent twice, and an answer is as good as printed."""

    def name_of(self, request: object) -> object:
        """A window's chats share this endpoint, and each numbers its own requests."""
        return secrets.token_hex(8)

    def will_write(self, request: object) -> bool:
        return True

    def answered(self, request: object, told: Told) -> None:
        with suppress(ElbowroomError):  # it will be said once more
            told.confirm()

    def cancelled(self, request: object) -> None:
        """Nothing is held for a call."""

    def declined(self, request: object) -> None:
        """Only the service declines."""


class Endpoint:
    def __init__(
        self, folders: Callable[[], Sequence[str]], window_of: Callable[[str], str | None]
    ) -> None:
        self._connection = Connection(folders, window_of)
        mcp = server.build(self._connection, None, _Direct())
        self._app = mcp.streamable_http_app(
            json_response=True, max_request_body_size=limits.MCP_MESSAGE_BYTES
        )
        listener = loopback.listen()
        self.token = secrets.token_urlsafe(32)
        self.url = f"http://{loopback.ADDRESS}:{listener.getsockname()[1]}/mcp"
        self._tasks = (
            asyncio.create_task(loopback.Guest(self).serve([listener])),
            asyncio.create_task(self._keep_up()),
        )

    async def _keep_up(self) -> None:
        while True:
            await asyncio.sleep(peers.HEARTBEAT_SECONDS)
            await asyncio.to_thread(self._connection.keep_up)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "http":
            headers = Headers(scope=scope)
            refusal = loopback.refusal(headers)
            if not refusal and not loopback.is_token(loopback.bearer(headers), self.token):
                refusal = 401, "a bearer token is required"
            if refusal:
                return await JSONResponse({"error": refusal[1]}, refusal[0])(scope, receive, send)
        return await self._app(scope, receive, send)

    def close(self) -> None:
        self._connection.close()
