"""Cursor. Written from its documentation; it also runs Claude's hook files."""

from typing import Any

from elbowroom.agents.events import AFTER, MESSAGE, PROMPT, START, HookEvent
from elbowroom.client import workspace
from elbowroom.hosts import payloads
from elbowroom.hosts.contract import Setup, Traits
from elbowroom.hosts.payloads import Arguments, Tools

HEARS = (START, AFTER)

TRAITS = Traits(
    also_runs_hooks_of=("claude",),
    has_sent=lambda payload: "cursor_version" in payload or "conversation_id" in payload,
    client=r"\bcursor\b",
    shell_variable="CURSOR_AGENT",
)

EVENTS = {
    **payloads.COMMON_EVENTS,
    "beforesubmitprompt": PROMPT,
    "afterfileedit": AFTER,
    "afteragentresponse": MESSAGE,
}

TOOLS: Tools = {
    "Read": payloads.read,
    **dict.fromkeys(("Write", "Edit", "StrReplace"), payloads.edit),
    "Delete": payloads.delete,
    **dict.fromkeys(("Shell", "Bash"), payloads.system_shell),
}


def parse(payload: Arguments, event_name: str) -> HookEvent | None:
    kind = EVENTS.get(event_name.lower())
    if kind is None:
        return None
    event = payloads.common_event(payload, kind, event_name, "cursor", TOOLS)
    if event_name == "afterFileEdit":
        event = event._replace(action=payloads.edit(payload), mute=True)
    if kind == MESSAGE:
        event = event._replace(message=payloads.text(payload, "text") or "")
    return event._replace(
        briefs=False,
        session=payloads.text(payload, "parent_conversation_id", "conversation_id")
        or event.session,
        folder=workspace.folder_of(payload),
        roots=tuple(workspace.roots_of(payload)),
        in_editor=True,
    )


def tell(event: HookEvent, text: str) -> dict[str, Any]:
    return {"additional_context": text}


def deny(event: HookEvent, reason: str) -> dict[str, Any]:
    # Some versions show the model only the user's message.
    return {"permission": "deny", "user_message": reason, "agent_message": reason}


SETUP: Setup = {
    "title": "Cursor",
    "signs": ("cursor", "cursor-agent", "./.cursor", "~/.cursor"),
    "hooks": (".cursor/hooks.json", "~/.cursor/hooks.json"),
    "server": (".cursor/mcp.json", "~/.cursor/mcp.json"),
    "skills": (".agents/skills", "~/.agents/skills"),
    "other_skills": "~/.claude/skills",
    "tool_events": ("preToolUse", "postToolUse"),
    "events": (
        "sessionStart",
        "beforeSubmitPrompt",
        "stop",
        "sessionEnd",
        "subagentStart",
        "subagentStop",
        "preCompact",
        "afterFileEdit",
    ),
    "message_event": "afterAgentResponse",
    "flat_hooks": True,
    "piped_on_windows": True,
    "own_tools": "MCP:.*",  # the name leaves out the server
    "server_folder": "${workspaceFolder}",  # it may start a server in the home folder
    "extensions": "~/.cursor*/extensions",
    "approval": "trust the workspace, and enable the elbowroom server in its MCP settings",
}
