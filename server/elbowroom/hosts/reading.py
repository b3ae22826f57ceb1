"""Turns a hook's payload into its host and event. It loads neither git nor the space."""

import json
from functools import cache
from typing import Any

from elbowroom import hosts
from elbowroom.agents.events import HookEvent
from elbowroom.errors import ElbowroomError
from elbowroom.hosts import payloads
from elbowroom.hosts.contract import Host, Traits
from elbowroom.hosts.payloads import Arguments


@cache
def traits() -> dict[str, Traits]:
    return {name: hosts.load(name).TRAITS for name in hosts.NAMES}


def decoded(data: bytes) -> dict[str, Any]:
    try:
        payload = json.loads(data.decode("utf-8-sig"))
    except ValueError as error:
        raise ElbowroomError(f"stdin is not JSON: {error}") from None
    if not isinstance(payload, dict):
        raise ElbowroomError("stdin is not a JSON object")
    return payload


def event_of(payload: Arguments, configured: str, event_name: str) -> tuple[Host, HookEvent | None]:
    """`configured` and `event_name` are what the hook's command says."""
    host = hosts.load(sender_of(payload, configured))
    name = payloads.text(payload, "hook_event_name") or event_name or _guess_event(payload)
    return host, host.parse(payload, name)


def sender_of(payload: Arguments, configured: str) -> str:
    """The host that the hook's command names, unless another one runs that host's hook file too
    and has left its marks on this payload. Of several, the last has the surest marks."""
    senders = [
        name
        for name, each in traits().items()
        if configured in each.also_runs_hooks_of and each.has_sent(payload)
    ]
    return senders[-1] if senders else configured


def _guess_event(payload: Arguments) -> str:
    """Infers Copilot's event from its fields, for a hook entry that does not name it."""
    for field, name in (
        ("toolResult", "postToolUse"),
        ("toolName", "preToolUse"),
        ("source", "sessionStart"),
        ("prompt", "userPromptSubmitted"),
        ("response", "subagentStop"),
        ("stopReason", "agentStop"),
        ("reason", "sessionEnd"),
    ):
        if field in payload:
            return name
    return payloads.needed(payload, "hook_event_name")
