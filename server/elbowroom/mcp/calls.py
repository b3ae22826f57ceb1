"""One tool call, from its arguments to its text. Knows nothing of the transport."""

import json
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

from elbowroom.agents.callers import Call, Caller
from elbowroom.agents.waiting import Waiting
from elbowroom.checkpoints import loss_news
from elbowroom.client import own_command
from elbowroom.errors import ElbowroomError
from elbowroom.mcp.connection import Connection
from elbowroom.mcp.registry import Tool
from elbowroom.memory.search import index
from elbowroom.news.told import Told
from elbowroom.peers import notes

_SHOW_NOTES_THEMSELVES = ("resume_project", "read_notes", "peer_check_messages")


def answer(
    connection: Connection, tool: Tool, call: Call, before_writing: Callable[[], None]
) -> tuple[list[str], Told]:
    caller, own = _caller_and_arguments(connection, tool, call)
    if tool.effect != "reads":
        before_writing()
    return _finished(caller, tool, tool.function(caller, **own))


def begin_wait(connection: Connection, tool: Tool, call: Call) -> Waiting:
    caller, own = _caller_and_arguments(connection, tool, call)
    waiting: Waiting = tool.function(caller, **own)
    return waiting


def answer_if_over(tool: Tool, waiting: Waiting, request: object) -> tuple[list[str], Told] | None:
    if (text := waiting.poll(json.dumps(request))) is None:
        return None
    waiting.close()
    return _finished(waiting.caller, tool, text)


def _caller_and_arguments(
    connection: Connection, tool: Tool, call: Call
) -> tuple[Caller, dict[str, Any]]:
    own, where, who = tool.parse(call.arguments)
    return connection.caller(call, where, who, own.get("paths") or ()), own


def _finished(caller: Caller, tool: Tool, result: object) -> tuple[list[str], Told]:
    if not isinstance(result, str):
        result = json.dumps(result, ensure_ascii=False, separators=(",", ":"))
    if tool.effect != "reads":
        with suppress(ElbowroomError):  # the write stands, and the next search indexes it
            index.catch_up(caller.room.space)
    riding = [] if tool.name in _SHOW_NOTES_THEMSELVES else _waiting_notes(caller)
    return [result, *_losses(caller), *riding], caller.told


def _losses(caller: Caller) -> list[str]:
    """Returns the news of losses for an agent that has no hooks."""
    history = caller.room.space.history
    with suppress(ElbowroomError):
        if not caller.peer.session and history.is_on_disk:
            news = loss_news.for_agent(history, caller.peer.id, caller.told)
            return [*map(own_command.runnable, news)]
    return []


def _waiting_notes(caller: Caller) -> list[str]:
    reader = caller.reader
    waiting, text = notes.to_deliver(caller.room.space, reader)
    if waiting:
        caller.told.once_printed(partial(notes.mark_read, caller.room.space, reader, waiting))
    return [text] if text else []
