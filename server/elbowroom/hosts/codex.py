"""Codex. It reads files through the shell, and a key that it does not know voids our answer."""

from elbowroom.hosts import claude, events
from elbowroom.hosts.events import Arguments, Event, Tools

HEARS, tell, deny = claude.HEARS, claude.tell, claude.deny

TOOLS: Tools = {"apply_patch": events.edit, "Bash": events.shell}


def parse(payload: Arguments, event_name: str) -> Event | None:
    kind = events.COMMON_EVENTS.get(event_name.lower())
    if kind is None:
        return None
    response = events.text(payload, "tool_response") or ""
    failed = response.startswith("Exit code: ") and not response.startswith("Exit code: 0")
    return events.common_event(payload, kind, event_name, "codex", TOOLS)._replace(failed=failed)
