"""Gemini CLI. Its subagents cannot be told from their parent."""

from elbowroom.hosts import events
from elbowroom.hosts.events import AFTER, PROMPT, START, Arguments, Event, Tools
from elbowroom.lean import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from elbowroom.hosts.contract import Setup

HEARS = (START, PROMPT, AFTER)

EVENTS = {
    "SessionStart": START,
    "BeforeAgent": PROMPT,
    "BeforeTool": events.BEFORE,
    "AfterTool": AFTER,
    "AfterAgent": events.STOP,
    "SessionEnd": events.END,
    "PreCompress": events.COMPACT,
}

TOOLS: Tools = {
    "read_file": events.read,
    **dict.fromkeys(("replace", "write_file"), events.edit),
    "run_shell_command": events.shell,
}


def parse(payload: Arguments, event_name: str) -> Event | None:
    kind = EVENTS.get(event_name)
    # An automatic PreCompress comes before every call to the model, compressed or not.
    if kind is None or (kind == events.COMPACT and payload.get("trigger") != "manual"):
        return None
    event = events.common_event(payload, kind, event_name, "gemini", TOOLS)
    return event._replace(
        prompt=event.prompt.rpartition("</hook_context>")[2],
        failed=bool(events.part(payload, "tool_response").get("error")),
    )


def tell(event: Event, text: str) -> dict[str, Any]:
    return events.nested(event, additionalContext=text)


def deny(event: Event, reason: str) -> dict[str, Any]:
    return {"decision": "deny", "reason": reason}


_SETTINGS = (".gemini/settings.json", "${GEMINI_CLI_HOME:-~}/.gemini/settings.json")

SETUP: "Setup" = {
    "title": "Gemini CLI",
    "signs": ("gemini", "./.gemini", "./GEMINI.md", "${GEMINI_CLI_HOME:-~}/.gemini"),
    "hooks": _SETTINGS,
    "server": _SETTINGS,
    "skills": (".agents/skills", "~/.agents/skills"),
    "tool_events": ("BeforeTool", "AfterTool"),
    "events": ("SessionStart", "BeforeAgent", "AfterAgent", "SessionEnd", "PreCompress"),
    "matchers": {"PreCompress": "manual"},
    "timeout_units_per_second": 1000,
    "approval": "restart it, trust the folder, and allow the elbowroom server's tools",
}
