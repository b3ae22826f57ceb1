"""The server that a host gets in a repository that is not set up. It has no tools.

Hosts show the user a failure for a server that exits, and Gemini CLI also for one that offers
nothing. So it offers one prompt, which a model never sees unless the user picks it.

It starts with every session in every such repository, so it does without the SDK, which takes a
second and 60 MB to load.
"""

import sys

from elbowroom import __version__
from elbowroom.mcp import wire
from elbowroom.mcp.wire import INVALID_PARAMS, METHOD_NOT_FOUND, Message

# The SDK's, oldest first. A client names one of the former once, or of the latter in each request.
HANDSHAKE_VERSIONS = ("2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25")
STATELESS_VERSIONS = ("2026-07-28",)

_UNSUPPORTED_VERSION = -32022
_META = "io.modelcontextprotocol/"
_CACHEABLE = ("server/discover", "tools/list", "prompts/list")
_SERVER = {"name": "elbowroom", "version": __version__}
_CAPABILITIES: Message = {"tools": {}, "prompts": {}}
_NOT_SET_UP = "Elbowroom is not set up in this repository; run `elbowroom init` there"
_PROMPT = {"name": "set-up-elbowroom", "description": "Set Elbowroom up in this repository"}
_REQUEST = "Run `elbowroom init` in this repository, and tell me what it leaves for me to do."


def serve() -> None:
    host = wire.Wire(sys.stdout.buffer)
    for line in wire.lines_of(sys.stdin.buffer):
        for message, _ in host.messages_in(line):
            if wire.is_request(message):
                outcome = _in_its_version(message["method"], message.get("params"))
                host.answer(message["id"], outcome)


def _in_its_version(method: str, parameters: object) -> Message:
    if not isinstance(parameters, dict | None):
        return wire.error(INVALID_PARAMS, "`params` must be an object")
    meta = (parameters := parameters or {}).get("_meta")
    version = meta.get(f"{_META}protocolVersion") if isinstance(meta, dict) else None
    if method == "initialize" or (version is None and method != "server/discover"):
        return _outcome(method, parameters)
    if not isinstance(version, str):
        return wire.error(INVALID_PARAMS, f"`_meta` must name the {_META}protocolVersion")
    if version not in STATELESS_VERSIONS:
        versions = {"supported": STATELESS_VERSIONS, "requested": version}
        return wire.error(_UNSUPPORTED_VERSION, "Unsupported protocol version", data=versions)
    if "result" in (outcome := _outcome(method, parameters)):
        outcome["result"] |= {"resultType": "complete", "_meta": {f"{_META}serverInfo": _SERVER}}
        if method in _CACHEABLE:  # for no time, as `init` may be run at any moment
            outcome["result"] |= {"ttlMs": 0, "cacheScope": "private"}
    return outcome


def _outcome(method: str, parameters: Message) -> Message:
    result: Message
    match method, parameters:
        case "initialize", {"protocolVersion": str(asked)}:
            version = asked if asked in HANDSHAKE_VERSIONS else HANDSHAKE_VERSIONS[-1]
            result = {"capabilities": _CAPABILITIES, "serverInfo": _SERVER}
            result["protocolVersion"] = version
        case "initialize", _:
            return wire.error(INVALID_PARAMS, "`protocolVersion` must be given, as text")
        case "server/discover", _:
            result = {"supportedVersions": STATELESS_VERSIONS, "capabilities": _CAPABILITIES}
        case "tools/list", _:
            result = {"tools": []}
        case "prompts/list", _:
            result = {"prompts": [_PROMPT]}
        case "prompts/get", {"name": name} if name == _PROMPT["name"]:
            result = {"messages": [{"role": "user", "content": {"type": "text", "text": _REQUEST}}]}
        case "prompts/get", _:
            return wire.error(INVALID_PARAMS, f"the only prompt is {_PROMPT['name']}")
        case "ping", _:
            result = {}
        case "tools/call", _:
            return wire.error(INVALID_PARAMS, _NOT_SET_UP)
        case _:
            return wire.error(METHOD_NOT_FOUND, _NOT_SET_UP)
    return {"result": result}
