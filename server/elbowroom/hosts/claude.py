"""Claude Code."""

from typing import Any

from elbowroom.agents.events import (
    AFTER,
    BEFORE,
    PROMPT,
    REMOVES,
    START,
    WHOLE_WORKTREE,
    HookEvent,
    OtherTool,
)
from elbowroom.hosts import payloads
from elbowroom.hosts.contract import Setup, Traits
from elbowroom.hosts.payloads import Arguments, Tools

HEARS = (START, PROMPT, BEFORE, AFTER)

SHARED_EVENTS = (  # with the hosts whose hooks are modelled on these
    "SessionStart",
    "UserPromptSubmit",
    "PermissionRequest",
    "Stop",
    "SessionEnd",
    "SubagentStart",
    "SubagentStop",
    "PreCompact",
)

TRAITS = Traits(
    session_variable="CLAUDE_CODE_SESSION_ID",
    pid_variable="CLAUDE_PID",
    one_session_per_process=True,
    call_id_meta="claudecode/toolUseId",
)


def _exit_worktree(arguments: Arguments) -> OtherTool | None:
    removes = arguments.get("action") == "remove"
    return OtherTool("ExitWorktree", REMOVES, (WHOLE_WORKTREE,)) if removes else None


TOOLS: Tools = {
    "Read": payloads.read,
    **dict.fromkeys(("Edit", "MultiEdit", "Write", "NotebookEdit"), payloads.edit),
    **dict.fromkeys(("Bash", "Monitor"), payloads.shell),
    "PowerShell": payloads.powershell,
    "ExitWorktree": _exit_worktree,
    **payloads.asking("AskUserQuestion"),
    **payloads.needing_leave("WebFetch WebSearch Skill ExitPlanMode"),
    **payloads.harmless(
        "Glob Grep LSP ToolSearch TodoWrite Agent Task "
        "Workflow ListAgents SendMessage TaskCreate TaskGet TaskList TaskOutput TaskStop "
        "TaskUpdate EnterPlanMode EnterWorktree ScheduleWakeup ReportFindings"
    ),
}


def parse(payload: Arguments, event_name: str) -> HookEvent | None:
    kind = payloads.COMMON_EVENTS.get(event_name.lower())
    if kind is None:
        return None
    event = payloads.common_event(payload, kind, event_name, "claude", TOOLS)
    event = event._replace(interruptions_in=payloads.text(payload, "transcript_path"))
    if payloads.text(payload, "tool_name") in SETUP["subagent_tools"]:
        call = payloads.part(payload, "tool_input")
        task = payloads.text(call, "description") or payloads.text(call, "prompt")
        subagent = payloads.text(payloads.part(payload, "tool_response"), "agentId")
        return event._replace(delegated=task or "", delegated_to=subagent)
    response, milliseconds = payloads.part(payload, "tool_response"), payload.get("duration_ms")
    return payloads.with_original(event, payloads.text(response, "originalFile"))._replace(
        # What becomes of a question is not known for the mode that bypasses permissions.
        can_ask=payloads.text(payload, "permission_mode") != "bypassPermissions",
        seconds_run=milliseconds / 1000 if isinstance(milliseconds, int | float) else None,
        task_started=payloads.text(response, "backgroundTaskId", "taskId") or event.task_started,
    )


def tell(event: HookEvent, text: str) -> dict[str, Any]:
    return payloads.nested(event, additionalContext=text)


def deny(event: HookEvent, reason: str) -> dict[str, Any]:
    return payloads.nested(event, permissionDecision="deny", permissionDecisionReason=reason)


def ask(event: HookEvent, reason: str) -> dict[str, Any]:
    return payloads.nested(event, permissionDecision="ask", permissionDecisionReason=reason)


SETUP: Setup = {
    "title": "Claude Code",
    "signs": ("claude", "./.claude", "./CLAUDE.md", "${CLAUDE_CONFIG_DIR:-~/.claude}"),
    # Unlike settings.json, the local file is also read from subfolders and linked worktrees.
    "hooks": (".claude/settings.local.json", "${CLAUDE_CONFIG_DIR:-~/.claude}/settings.json"),
    "hooks_reach_worktrees": True,
    "server": (".mcp.json", "${CLAUDE_CONFIG_DIR:-~}/.claude.json"),
    "skills": (".claude/skills", "${CLAUDE_CONFIG_DIR:-~/.claude}/skills"),
    "tool_events": ("PreToolUse", "PostToolUse"),
    "events": (*SHARED_EVENTS, "StopFailure"),
    "subagent_tools": ("Agent", "Task"),
    "failure_event": "PostToolUseFailure",
    # Not its form with `args` and no shell: Cursor and Copilot run this file's `command` too.
    "shell_field": "shell",
    "piped_on_windows": True,
    "strict_json": True,
    "approval": "restart it, and allow the elbowroom server's tools when it asks",
}
