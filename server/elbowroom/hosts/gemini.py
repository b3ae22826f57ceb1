"""Gemini CLI. Its subagents cannot be told from their parent."""

from typing import Any

from elbowroom.agents import events
from elbowroom.agents.events import AFTER, PROMPT, START, HookEvent
from elbowroom.hosts import payloads
from elbowroom.hosts.contract import Setup, Traits
from elbowroom.hosts.payloads import Arguments, Tools

HEARS = (START, PROMPT, AFTER)

TRAITS = Traits(shell_variable="GEMINI_CLI", one_session_per_process=True)

EVENTS = {
    "SessionStart": START,
    "BeforeAgent": PROMPT,
    "BeforeTool": events.BEFORE,
    "Notification": events.DIALOG,
    "AfterTool": AFTER,
    "AfterAgent": events.STOP,
    "SessionEnd": events.END,
    "PreCompress": events.COMPACT,
}

_NO_MESSAGE = "[no response text]"

TOOLS: Tools = {
    "read_file": payloads.read,
    **dict.fromkeys(("replace", "write_file"), payloads.edit),
    "run_shell_command": payloads.system_shell,
    **payloads.asking("ask_user"),
    **payloads.needing_leave("web_fetch activate_skill enter_plan_mode exit_plan_mode"),
    **payloads.harmless(
        "list_directory read_many_files grep_search glob google_web_search update_topic "
        "write_todos invoke_agent"
    ),
}


def parse(payload: Arguments, event_name: str) -> HookEvent | None:
    kind = EVENTS.get(event_name)
    # An automatic PreCompress comes before every call to the model, compressed or not.
    if kind is None or (kind == events.COMPACT and payload.get("trigger") != "manual"):
        return None
    if kind == events.DIALOG and payload.get("notification_type") != "ToolPermission":
        return None
    event = payloads.common_event(payload, kind, event_name, "gemini", TOOLS)
    event = event._replace(interruptions_in=payloads.text(payload, "transcript_path"))
    if kind == events.DIALOG:
        return _at_dialog(event, payloads.part(payload, "details"))
    return event._replace(
        prompt=event.prompt.rpartition("</hook_context>")[2],
        message="" if event.message == _NO_MESSAGE else event.message,
        transcript=None,
        failed=bool(payloads.part(payload, "tool_response").get("error")),
    )


def _at_dialog(event: HookEvent, details: Arguments) -> HookEvent:
    """A question tool's own hook has said what it asks."""
    command, file = payloads.text(details, "command"), payloads.text(details, "filePath")
    tool = payloads.text(details, "toolName")
    return event._replace(
        action=events.Shell(command) if command else None,
        question="" if details.get("type") == "ask_user" else None,
        wanted=f"Edit {file}" if file else f"Use {tool}" if tool else _title(details),
    )


def _title(details: Arguments) -> str:
    return (payloads.text(details, "title") or "").removeprefix("Confirm ")


def tell(event: HookEvent, text: str) -> dict[str, Any]:
    return payloads.nested(event, additionalContext=text)


def deny(event: HookEvent, reason: str) -> dict[str, Any]:
    return {"decision": "deny", "reason": reason}


_SETTINGS = (".gemini/settings.json", "${GEMINI_CLI_HOME:-~}/.gemini/settings.json")

SETUP: Setup = {
    "title": "Gemini CLI",
    "signs": ("gemini", "./.gemini", "./GEMINI.md", "${GEMINI_CLI_HOME:-~}/.gemini"),
    "hooks": _SETTINGS,
    "server": _SETTINGS,
    "skills": (".agents/skills", "${GEMINI_CLI_HOME:-~}/.agents/skills"),
    "tool_events": ("BeforeTool", "AfterTool"),
    "events": tuple(name for name in EVENTS if not name.endswith("Tool")),
    "matchers": {"PreCompress": "manual"},
    "timeout_units_per_second": 1000,
    "approval": "restart it, trust the folder, and allow the elbowroom server's tools",
}
