"""Copilot CLI, and the agent in VS Code that is built on it. It also runs Claude's hook files."""

import os
import re
from typing import Any

from elbowroom import system
from elbowroom.agents.events import AFTER, BEFORE, DIALOG, PROMPT, START, STOP, TASK_END, HookEvent
from elbowroom.hosts import payloads
from elbowroom.hosts.contract import Setup, Traits
from elbowroom.hosts.payloads import Arguments, Tools
from elbowroom.system import origin

HEARS = (START, BEFORE, AFTER)

TRAITS = Traits(
    also_runs_hooks_of=("claude",),
    has_sent=lambda payload: "timestamp" in payload,
    session_variable="COPILOT_AGENT_SESSION_ID",
)

EVENTS = {
    # It fires Claude Code's PermissionRequest even for calls that it allows without a dialog.
    **{name: kind for name, kind in payloads.COMMON_EVENTS.items() if kind != DIALOG},
    "userpromptsubmitted": PROMPT,
    "agentstop": STOP,
}

_NOTIFICATIONS = {
    "permission_prompt": DIALOG,
    "elicitation_dialog": DIALOG,
    "shell_completed": TASK_END,
    "shell_detached_completed": TASK_END,
}
_ASKS_TO_RUN = "Run command: "
_STARTED_SHELL = re.compile(r"<command started in [\w ]*background with shellId: ([^>]+)>")
_ENDED_SHELL = re.compile(r"\(shellId: ([^)]+)\)")

# It puts what a subagent's start has printed before that subagent's prompt.
_OUR_BRIEFING = re.compile(r"^Elbowroom: You are .*\n(?:.+\n)*\n", re.MULTILINE)

TOOLS: Tools = {
    **dict.fromkeys(("view", "Read"), payloads.read),
    **dict.fromkeys(("edit", "create", "apply_patch", "Edit", "Write"), payloads.edit),
    "bash": payloads.shell,
    "Bash": payloads.system_shell,  # its name for either shell, in Claude's hook files
    "powershell": payloads.powershell,
    **payloads.asking("ask_user AskUserQuestion"),
    **payloads.needing_leave("web_fetch WebFetch"),
    **payloads.harmless(
        "grep glob rg web_search skill sql session_store_sql report_intent task "
        "read_agent write_agent list_agents read_bash stop_bash list_bash read_powershell "
        "Grep Glob WebSearch TodoWrite Agent Task"
    ),
}


def parse(payload: Arguments, event_name: str) -> HookEvent | None:
    kind = EVENTS.get(event_name.lower())
    if event_name.lower() == "notification":
        kind = _NOTIFICATIONS.get(payloads.text(payload, "notification_type") or "")
    if kind is None:
        return None
    event = payloads.common_event(payload, kind, event_name, "copilot", TOOLS)
    result = payloads.part(payload, "toolResult", "tool_result")
    started = _STARTED_SHELL.match(
        payloads.text(result, "textResultForLlm", "text_result_for_llm") or ""
    )
    ended = (
        _ENDED_SHELL.findall(payloads.text(payload, "message") or "") if kind == TASK_END else []
    )
    session = payloads.text(payload, "parentAgentId", "parent_agent_id") or event.session
    return (_at_dialog(event, payload) if kind == DIALOG else event)._replace(
        task_started=started[1] if started else None,
        tasks_ended=tuple(ended) or event.tasks_ended,
        session=session,  # a subagent's events carry its own id in that place
        prompt=_OUR_BRIEFING.sub("", event.prompt) if event.subagent else event.prompt,
        failed=event.failed
        or payloads.text(result, "resultType", "result_type") not in (None, "success"),
        can_ask=True,
        hides_commands=True,  # in VS Code
        interruptions_in=_transcript_of(session),
    )


def _at_dialog(event: HookEvent, payload: Arguments) -> HookEvent:
    """A question tool's own hook has said what it asks."""
    said = payloads.text(payload, "message") or ""
    if payload.get("notification_type") == "elicitation_dialog":
        return event._replace(question="")
    if said.startswith(_ASKS_TO_RUN):
        return event._replace(action=payloads.shell({"command": said.removeprefix(_ASKS_TO_RUN)}))
    return event._replace(wanted=said)


def _transcript_of(session: str) -> str:
    """Only its stop names the file."""
    variables = origin.environment()
    home = variables.get("COPILOT_HOME") or os.path.join(system.home(variables), ".copilot")
    return os.path.join(home, "session-state", os.path.basename(session), "events.jsonl")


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
    # Its folder alone is no sign, as VS Code writes there too.
    "signs": ("copilot", "${COPILOT_HOME:-~/.copilot}/config.json"),
    "hooks": (".github/hooks/elbowroom.json", "${COPILOT_HOME:-~/.copilot}/hooks/elbowroom.json"),
    "server": (".mcp.json", "${COPILOT_HOME:-~/.copilot}/mcp-config.json"),
    "skills": (".agents/skills", "${COPILOT_HOME:-~/.agents}/skills"),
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
        # VS Code's local agent knows these two only in this spelling.
        "SubagentStart",
        "PreCompact",
    ),
    "failure_event": "postToolUseFailure",
    "flat_hooks": True,
    "powershell_field": "powershell",
    "approval": "restart it and trust the folder, or it loads neither hooks nor servers",
}
