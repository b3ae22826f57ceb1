"""Cursor. Written from its documentation; it also runs Claude's hook files."""

from elbowroom.hosts import events
from elbowroom.hosts.events import AFTER, PROMPT, START, Arguments, Event, Tools
from elbowroom.lean import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from elbowroom.hosts.contract import Setup

HEARS = (START, AFTER)

EVENTS = {**events.COMMON_EVENTS, "beforesubmitprompt": PROMPT, "afterfileedit": AFTER}

TOOLS: Tools = {
    "Read": events.read,
    **dict.fromkeys(("Write", "Edit", "StrReplace"), events.edit),
    "Delete": events.delete,
    **dict.fromkeys(("Shell", "Bash"), events.shell),
}


def parse(payload: Arguments, event_name: str) -> Event | None:
    kind = EVENTS.get(event_name.lower())
    if kind is None:
        return None
    # User hooks run in ~/.cursor, and `cwd` may be empty.
    root = next(iter(events.items(payload, str, "workspace_roots")), None)
    event = events.common_event(payload, kind, event_name, "cursor", TOOLS)
    if event_name == "afterFileEdit":
        event = event._replace(action=events.edit(payload), mute=True)
    return event._replace(
        session=events.text(payload, "parent_conversation_id", "conversation_id") or event.session,
        folder=event.folder or root,
        in_editor=True,
    )


def tell(event: Event, text: str) -> dict[str, Any]:
    return {"additional_context": text}


def deny(event: Event, reason: str) -> dict[str, Any]:
    # Some versions show the model only the user's message.
    return {"permission": "deny", "user_message": reason, "agent_message": reason}


SETUP: "Setup" = {
    "title": "Cursor",
    "signs": ("cursor", "cursor-agent", "./.cursor", "~/.cursor"),
    "hooks": (".cursor/hooks.json", "~/.cursor/hooks.json"),
    "server": (".cursor/mcp.json", "~/.cursor/mcp.json"),
    "skills": (".agents/skills", "~/.agents/skills"),
    "tool_events": ("preToolUse", "postToolUse"),
    "events": (
        *("sessionStart", "beforeSubmitPrompt", "stop", "sessionEnd"),
        *("subagentStart", "subagentStop", "preCompact", "afterFileEdit"),
    ),
    "flat_hooks": True,
    "own_tools": "MCP:.*",  # the name leaves out the server
    "server_folder": "${workspaceFolder}",  # it may start a server in the home folder
    "extensions": "~/.cursor*/extensions",
    "approval": "trust the workspace, and enable the elbowroom server in its MCP settings",
}
