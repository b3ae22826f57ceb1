"""MCP's handshake and versions for a host that has called no tool, and so needs no SDK yet."""

from collections.abc import Callable
from typing import NamedTuple

from elbowroom import __version__
from elbowroom.mcp import wire
from elbowroom.mcp.wire import INVALID_PARAMS, Message

# The SDK's, oldest first. A client names one of the former once, or of the latter in each request.
HANDSHAKE_VERSIONS = ("2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25")
STATELESS_VERSIONS = ("2026-07-28",)
SERVER = {"name": "elbowroom", "version": __version__}

_UNSUPPORTED_VERSION = -32022
_META = "io.modelcontextprotocol/"
_CACHEABLE = ("server/discover", "tools/list", "prompts/list")


class Request(NamedTuple):
    id: object
    method: str
    parameters: Message
    is_stateless: bool


class Protocol:
    """One host's. It answers what every server must, and passes the other requests on."""

    def __init__(self, offer: Message, send: Callable[[object, Message], None]) -> None:
        """`offer` has the server's `capabilities`, and perhaps its `instructions`."""
        self._offer, self._send = offer, send
        self.handshake: list[Message] = []  # to repeat for the SDK

    def read(self, message: Message) -> Request | None:
        """None if nothing is left to do about it."""
        if not wire.is_request(message):
            return None
        method, given = message["method"], message.get("params")
        parameters = given if isinstance(given, dict) else {}
        meta = parameters["_meta"] if isinstance(parameters.get("_meta"), dict) else {}
        version = meta.get(f"{_META}protocolVersion")
        is_stateless = method == "server/discover" or (
            method != "initialize" and version is not None
        )
        request = Request(message["id"], method, parameters, is_stateless)
        if not isinstance(given, dict | None):
            self.refuse(request, INVALID_PARAMS, "`params` must be an object")
        elif is_stateless and not isinstance(version, str):
            self.refuse(request, INVALID_PARAMS, f"`_meta` must name the {_META}protocolVersion")
        elif is_stateless and version not in STATELESS_VERSIONS:
            data = {"supported": STATELESS_VERSIONS, "requested": version}
            self.refuse(request, _UNSUPPORTED_VERSION, "Unsupported protocol version", data=data)
        elif method == "initialize":
            self._initialize(request)
        elif method == "server/discover":
            self.answer(request, {"supportedVersions": STATELESS_VERSIONS, **self._offer})
        elif method == "ping":
            self.answer(request, {})
        else:
            return request
        return None

    def _initialize(self, request: Request) -> None:
        if not isinstance(asked := request.parameters.get("protocolVersion"), str):
            return self.refuse(request, INVALID_PARAMS, "`protocolVersion` must be given, as text")
        version = asked if asked in HANDSHAKE_VERSIONS else HANDSHAKE_VERSIONS[-1]
        client = {"name": _name_in(request.parameters.get("clientInfo")), "version": ""}
        again = {"protocolVersion": version, "capabilities": {}, "clientInfo": client}
        self.handshake = [
            {"jsonrpc": "2.0", "id": wire.REPEATED_ID, "method": "initialize", "params": again},
            {"jsonrpc": "2.0", "method": "notifications/initialized"},
        ]
        result = {"protocolVersion": version, "serverInfo": SERVER, **self._offer}
        return self.answer(request, result)

    def answer(self, request: Request, result: Message) -> None:
        if request.is_stateless:
            result = result | {"resultType": "complete", "_meta": {f"{_META}serverInfo": SERVER}}
            if request.method in _CACHEABLE:  # for no time, as `init` may be run at any moment
                result |= {"ttlMs": 0, "cacheScope": "private"}
        self._send(request.id, {"result": result})

    def refuse(self, request: Request, code: int, complaint: str, **more: object) -> None:
        self._send(request.id, wire.error(code, complaint, **more))


def _name_in(client: object) -> str:
    name = client.get("name") if isinstance(client, dict) else None
    return name if isinstance(name, str) else ""
