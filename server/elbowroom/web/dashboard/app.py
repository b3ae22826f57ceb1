"""The dashboard's server: who may ask, and how. It works only while it answers a request."""

import json
import secrets
from collections.abc import Awaitable, Callable
from functools import cache
from pathlib import Path

from pydantic import ValidationError
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import MutableHeaders
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, HTTPConnection, Request
from starlette.responses import Response, StreamingResponse
from starlette.routing import Route
from starlette.types import Message, Receive, Scope, Send

from elbowroom import limits
from elbowroom.errors import ElbowroomError, SpaceError
from elbowroom.system import loopback
from elbowroom.text import shown_json
from elbowroom.web.dashboard import changes as changes
from elbowroom.web.dashboard import memory as memory
from elbowroom.web.dashboard import merge as merge
from elbowroom.web.dashboard import now as now
from elbowroom.web.dashboard import timeline as history
from elbowroom.web.dashboard.projects import Projects, Question

_STATIC = Path(__file__).with_name("static")
_MEDIA_TYPES = {".js": "text/javascript", ".css": "text/css", ".png": "image/png"}
_BODY_BYTES = 2 * limits.PAYLOAD_BYTES
_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; "
    "img-src 'self'; connect-src 'self'; base-uri 'none'; form-action 'none'; "
    "frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "no-store",
}
_READS: dict[str, type[Question]] = {
    "version": now.SpaceVersion,
    "peers": now.Peers,
    "matrix": now.CollisionMatrix,
    "agents": changes.Agents,
    "turns": changes.Turns,
    "changes": changes.Changes,
    "plan": merge.MergePlan,
    "sessions": history.Sessions,
    "events": history.Events,
    "events/count": history.EventCount,
    "events/stale": history.Stale,
    "stats": history.Stats,
    "tags": history.Tags,
    "knowledge": memory.Known,
    "knowledge/withdrawn": memory.Withdrawn,
    "search": memory.MemorySearch,
    "conflicts": memory.Conflicts,
    "conflicts/count": memory.ConflictCount,
}
_WRITES: dict[str, type[Question]] = {
    "knowledge/correct": memory.Correct,
    "knowledge/withdraw": memory.Withdraw,
    "knowledge/undo-correction": memory.UndoCorrection,
    "knowledge/restore": memory.Restore,
    "conflicts/settle": memory.Settle,
    "conflicts/undo": memory.UndoSettling,
}


class Dashboard:
    """An ASGI app. All that touches the disk runs in a thread, so it can share an event loop."""

    def __init__(self, folder: str) -> None:
        self.token = secrets.token_urlsafe(32)
        self._projects = Projects(folder)
        self._app = Starlette(
            routes=[
                Route("/", self._page),
                Route("/api/projects", lambda _: _success(self._projects.names())),
                Route("/api/export", self._export),
                *(Route(f"/api/{name}", self._asks(kind)) for name, kind in _READS.items()),
                *(
                    Route(f"/api/{name}", self._asks(kind), methods=["POST"])
                    for name, kind in _WRITES.items()
                ),
                Route("/static/{name:path}", _static),
            ],
            exception_handlers=dict.fromkeys(
                (HTTPException, ValidationError, ElbowroomError, ClientDisconnect, Exception),
                _explained,
            ),
        )

    def url_for(self, port: int) -> str:
        """The address to open. It carries the token."""
        return f"http://{loopback.ADDRESS}:{port}/?token={self.token}"

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_guarded(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        if scope["type"] == "http" and (refusal := self._refusal(HTTPConnection(scope))):
            return await _failure(*refusal)(scope, receive, send_guarded)
        return await self._app(scope, receive, send_guarded)

    def _refusal(self, request: HTTPConnection) -> tuple[int, str] | None:
        if refusal := loopback.refusal(request.headers):
            return refusal
        path = request.scope["path"]
        if path == "/" or path.startswith("/static/") or self._has_token(request):
            return None
        return 401, "the token is missing or wrong; open the URL that `elbowroom ui` printed"

    def _has_token(self, request: HTTPConnection) -> bool:
        offers = loopback.bearer(request.headers), request.cookies.get(_cookie_name(request))
        return any(loopback.is_token(offer, self.token) for offer in offers)

    def _page(self, request: Request) -> Response:
        """Serves the page, which holds no data. Without the token it shows how to get one."""
        invited = loopback.is_token(request.query_params.get("token"), self.token)
        status = 200 if invited or self._has_token(request) else 401
        page = Response(_files()["index.html"], status, media_type="text/html")
        if invited:
            page.set_cookie(_cookie_name(request), self.token, httponly=True, samesite="strict")
        return page

    def _export(self, _: Request) -> Response:
        headers = {"Content-Disposition": 'attachment; filename="elbowroom.json"'}
        return StreamingResponse(self._projects.export(), 200, headers, "application/json")

    def _asks(self, kind: type[Question]) -> Callable[[Request], Awaitable[Response]]:
        def answer(question: Question) -> Response:
            return _success(question.answer(self._projects.named(question.project)))

        async def endpoint(request: Request) -> Response:
            if request.method == "POST":
                question = kind.model_validate_json(await _body(request))
            else:
                question = kind.model_validate({k: v for k, v in request.query_params.items() if v})
            return await run_in_threadpool(answer, question)

        return endpoint


@cache
def _files() -> dict[str, bytes]:
    """The static files, read once, so that the page's modules need no thread and no disk."""
    found = (file for file in _STATIC.rglob("*") if file.is_file())
    return {file.relative_to(_STATIC).as_posix(): file.read_bytes() for file in found}


async def _static(request: Request) -> Response:
    name = request.path_params["name"]
    if name not in _files():
        raise HTTPException(404, "there is no such file")
    return Response(_files()[name], media_type=_MEDIA_TYPES.get(Path(name).suffix, "text/plain"))


def _cookie_name(request: HTTPConnection) -> str:
    """A name for this port's cookie. Cookies ignore ports, so two dashboards would clash."""
    port = request.headers["host"].rpartition(":")[2]
    return f"elbowroom-{port if port.isdigit() else 80}"


async def _body(request: Request) -> bytes:
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > _BODY_BYTES:
            raise HTTPException(413, f"a request's body has at most {_BODY_BYTES:,} bytes")
    return bytes(body)


def _success(data: object) -> Response:
    return Response(shown_json({"success": True, "data": data}), media_type="application/json")


def _failure(status: int, reason: str) -> Response:
    body = json.dumps({"success": False, "error": reason})
    return Response(body, status, media_type="application/json")


def _explained(_: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        return _failure(error.status_code, error.detail)
    if isinstance(error, ValidationError):
        first = error.errors()[0]
        return _failure(400, f"`{next(iter(first['loc']), 'body')}`: {first['msg']}")
    if isinstance(error, ElbowroomError):
        return _failure(503 if isinstance(error, SpaceError) else 400, str(error))
    return _failure(500, f"Elbowroom failed inside: {type(error).__name__}")
