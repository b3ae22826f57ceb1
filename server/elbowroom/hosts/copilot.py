"""Copilot CLI, and the agent in VS Code that is built on it. It also runs Claude's hook files."""

import re
from typing import Any

from elbowroom.agents.events import AFTER, BEFORE, DIALOG, PROMPT, START, STOP, HookEvent
from elbowroom.hosts import payloads
from elbowroom.hosts.contract import Setup, Traits
from elbowroom.hosts.payloads import Arguments, Tools

HEARS = (START, BEFORE, AFTER)

TRAITS = Traits(
    also_runs_hooks_of=("claude",),
    has_sent=lambda payload: "timestamp" in payload,
    session_variable="COPILOT_AGENT_SESSION_ID",
)

EVENTS = {
    **payloads.COMMON_EVENTS,
    "userpromptsubmitted": PROMPT,
    "agentstop": STOP,
    "notification": DIALOG,
}

# It puts what a subagent's start has printed before that subagent's prompt.
_OUR_BRIEFING = re.compile(r"^Elbowroom: You are .*\n(?:.+\n)*\n", re.MULTILINE)

TOOLS: Tools = {
    **dict.fromkeys(("view", "Read"), payloads.read),
    **dict.fromkeys(("edit", "create", "apply_patch", "Edit", "Write"), payloads.edit),
    "bash": payloads.shell,
    "Bash": payloads.system_shell,  # its name for either shell, in Claude's hook files
    "powershell": payloads.powershell,
}


def parse(payload: Arguments, event_name: str) -> HookEvent | None:
    kind = EVENTS.get(event_name.lower())
    if kind is None or (kind == DIALOG and payload.get("notification_type") != "permission_prompt"):
        return None
    event = payloads.common_event(payload, kind, event_name, "copilot", TOOLS)
    result = payloads.part(payload, "toolResult", "tool_result")
    return event._replace(
        # A subagent's events carry its own id as the session.
        session=payloads.text(payload, "parentAgentId", "parent_agent_id") or event.session,
        prompt=_OUR_BRIEFING.sub("", event.prompt) if event.subagent else event.prompt,
        failed=event.failed
        or payloads.text(result, "resultType", "result_type") not in (None, "success"),
        can_ask=True,
    )


def tell(event: HookEvent, text: str) -> dict[str, Any]:
    return _both_forms(event, additionalContext=text)


def deny(event: HookEvent, reason: str) -> dict[str, Any]:
    return _both_forms(event, permissionDecision="deny", permissionDecisionReason=reason)


def ask(event: HookEvent, reason: str) -> dict[str, Any]:
    return _both_forms(event, permissionDecision="ask", permissionDecisionReason=reason)


def _both_forms(event: HookEvent, **fields: str) -> dict[str, Any]:
    """VS Code's local agent shares the hook file, and reads only the nested form."""
    named = event._replace(name=event.name[:1].upper() + event.name[1:])
    return {**fields, **payloads.nested(named, **fields)}


SETUP: Setup = {
    "title": "Copilot CLI",
    "signs": ("copilot", "./.github/copilot-instructions.md", "${COPILOT_HOME:-~/.copilot}"),
    "hooks": (".github/hooks/elbowroom.json", "${COPILOT_HOME:-~/.copilot}/hooks/elbowroom.json"),
    "server": (".mcp.json", "${COPILOT_HOME:-~/.copilot}/mcp-config.json"),
    "skills": (".agents/skills", "~/.agents/skills"),
    "tool_events": ("preToolUse", "postToolUse"),
    "events": (
        "sessionStart",
        "userPromptSubmitted",
        "notification",
        "agentStop",
        "sessionEnd",
        "subagentStart",
        "subagentStop",
        "preCompact",
    ),
    "failure_event": "postToolUseFailure",
    "flat_hooks": True,
    "powershell_field": "powershell",
    "approval": "restart it and trust the folder, or it loads neither hooks nor servers",
}
