"""Cursor. Written from its documentation and others' captures. It also runs Claude's hook files."""

import re
from typing import Any

from elbowroom.agents import events
from elbowroom.agents.events import AFTER, MESSAGE, PROMPT, START, HookEvent, Shell
from elbowroom.client import workspace
from elbowroom.hosts import payloads
from elbowroom.hosts.contract import Setup, Traits
from elbowroom.hosts.payloads import Arguments, Tools

HEARS = (START, PROMPT, AFTER)

# Text at a prompt is not documented, and was seen to work from this version of the editor on.
# The terminal agent's versions are dates.
_HEARS_PROMPTS_FROM, _DATED_FROM = [3, 20, 17], [2000]

TRAITS = Traits(
    also_runs_hooks_of=("claude",),
    has_sent=lambda payload: "cursor_version" in payload or "conversation_id" in payload,
    client=r"\bcursor\b",
    session_variable="CURSOR_CONVERSATION_ID",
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
    **payloads.asking("AskQuestion"),
    **payloads.harmless("Grep Glob LS SemanticSearch ReadLints WebFetch WebSearch TodoWrite Task"),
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
    if isinstance(event.action, Shell) and not event.folder:
        event = event._replace(action=event.action._replace(terminal=events.MAIN_TERMINAL))
    # It does not wait for a start, so the summary goes with the prompt where it can.
    unheard = START if _hears_prompts(payload) else PROMPT
    return event._replace(
        mute=event.mute or event.failed or kind == unheard,
        briefs=False,
        session=payloads.text(payload, "parent_conversation_id", "conversation_id")
        or event.session,
        folder=workspace.folder_of(payload),
        roots=tuple(workspace.roots_of(payload)),
        in_editor=True,
        may_lack_start=True,
        kin=events.AS_STRANGER,
        parent_hint=payloads.text(payload, "parent_agent_id"),
    )


def _hears_prompts(payload: Arguments) -> bool:
    numbers = re.findall(r"\d{1,9}", payloads.text(payload, "cursor_version") or "")
    return _HEARS_PROMPTS_FROM <= [*map(int, numbers)] < _DATED_FROM


def tell(event: HookEvent, text: str) -> dict[str, Any]:
    goes_on = {"continue": True} if event.kind == PROMPT else {}
    return {**goes_on, "additional_context": text}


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
    "failure_event": "postToolUseFailure",
    "server_folder": "${workspaceFolder}",  # it may start a server in the home folder
    "extensions": "~/.cursor*/extensions",
    "approval": "trust the workspace, and enable the elbowroom server in its MCP settings",
}
