"""The bridge: memory over HTTP, for a sandbox that cannot open the space itself."""

import codecs
import time
from collections.abc import Awaitable, Callable, Sequence
from typing import Any

from pydantic import ValidationError
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.routing import Route
from starlette.types import Receive, Scope, Send

from elbowroom.errors import ElbowroomError, SpaceError
from elbowroom.memory.team import overview
from elbowroom.repo.room import Room
from elbowroom.system import loopback
from elbowroom.text import iso_time, shown_json
from elbowroom.web.bridge import routes as routes

_SERVICE = "elbowroom-bridge"


class Bridge:
    def __init__(
        self, room: Room, port: int, token: str, also_hosts: Sequence[str], max_body: int
    ) -> None:
        self._room, self._port, self._token, self._max_body = room, port, token, max_body
        self._also_hosts = [name.lower() for name in also_hosts]
        posts = [
            Route(path, self._post(body), methods=["POST"]) for path, body in routes.POSTS.items()
        ]
        self._app = Starlette(
            routes=[
                Route("/health", lambda _: _answer(self._health())),
                Route("/status", self._status),
                Route("/team/status", lambda _: _answer(overview.status(room))),
                Route("/context/{key:path}", self._context),
                *posts,
            ],
            exception_handlers=dict.fromkeys(
                (HTTPException, ValidationError, ElbowroomError, ClientDisconnect, Exception),
                _failure,
            ),
        )

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "http" and (refusal := self._refusal(scope)):
            return await _answer({"error": refusal[1]}, refusal[0])(scope, receive, send)
        return await self._app(scope, receive, send)

    def _refusal(self, scope: Scope) -> tuple[int, str] | None:
        headers = Headers(scope=scope)
        if refusal := loopback.refusal(headers, self._also_hosts):
            return refusal
        if scope["path"] == "/health" or loopback.is_token(
            headers.get("x-bridge-token"), self._token
        ):
            return None
        return 401, "the X-Bridge-Token header is missing or wrong"

    def _health(self) -> dict[str, Any]:
        return {"status": "ok", "service": _SERVICE, "timestamp": iso_time(time.time())}

    def _status(self, _: Request) -> Response:
        return _answer(self._health() | {"port": self._port} | routes.status(self._room))

    def _context(self, request: Request) -> Response:
        if found := routes.context(self._room, request.path_params["key"]):
            return _answer(found)
        raise HTTPException(404, "nothing is stored under this key")

    def _post(self, body: type[routes.Body]) -> Callable[[Request], Awaitable[Response]]:
        def run(text: bytes) -> Response:
            return _answer(body.model_validate_json(text).run(self._room))

        async def endpoint(request: Request) -> Response:
            return await run_in_threadpool(run, await self._read(request))

        return endpoint

    async def _read(self, request: Request) -> bytes:
        too_large = HTTPException(413, f"a request's body has at most {self._max_body:,} bytes")
        if int(request.headers.get("content-length", 0)) > self._max_body:
            raise too_large
        body = bytearray()
        async for chunk in request.stream():
            body += chunk
            if len(body) > self._max_body:
                raise too_large
        return bytes(body).removeprefix(codecs.BOM_UTF8) or b"{}"


def _answer(content: object, status: int = 200) -> Response:
    return Response(shown_json(content), status, media_type="application/json")


def _failure(_: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        return _answer({"error": error.detail}, error.status_code)
    if isinstance(error, ValidationError | ElbowroomError):
        status = 503 if isinstance(error, SpaceError) else 400
        return _answer({"error": routes.explain(error)}, status)
    return _answer({"error": f"Elbowroom failed inside: {type(error).__name__}"}, 500)
