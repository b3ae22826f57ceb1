"""The server that a host gets in a repository that is not set up. It has no tools.

Hosts show the user a failure for a server that exits, and Gemini CLI also for one that offers
nothing. So it offers one prompt, which a model never sees unless the user picks it.
"""

import sys

from elbowroom.mcp import wire
from elbowroom.mcp.protocol import Protocol, Request
from elbowroom.mcp.wire import INVALID_PARAMS, METHOD_NOT_FOUND

_NOT_SET_UP = "Elbowroom is not set up in this repository; run `elbowroom init` there"
_PROMPT = {"name": "set-up-elbowroom", "description": "Set Elbowroom up in this repository"}
_REQUEST = "Run `elbowroom init` in this repository, and tell me what it leaves for me to do."


def serve() -> None:
    host = wire.Wire(sys.stdout.buffer)
    protocol = Protocol({"capabilities": {"tools": {}, "prompts": {}}}, host.answer)
    for line in wire.lines_of(sys.stdin.buffer):
        for message, _ in host.messages_in(line):
            if request := protocol.read(message):
                _answer(protocol, request)


def _answer(protocol: Protocol, request: Request) -> None:
    match request.method:
        case "tools/list":
            protocol.answer(request, {"tools": []})
        case "prompts/list":
            protocol.answer(request, {"prompts": [_PROMPT]})
        case "prompts/get" if request.parameters.get("name") == _PROMPT["name"]:
            content = {"type": "text", "text": _REQUEST}
            protocol.answer(request, {"messages": [{"role": "user", "content": content}]})
        case "prompts/get":
            protocol.refuse(request, INVALID_PARAMS, f"the only prompt is {_PROMPT['name']}")
        case "tools/call":
            protocol.refuse(request, INVALID_PARAMS, _NOT_SET_UP)
        case _:
            protocol.refuse(request, METHOD_NOT_FOUND, _NOT_SET_UP)
