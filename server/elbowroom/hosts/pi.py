"""Pi. Its extension, `scripts/pi.js`, sends the events and stands in for the MCP that it lacks."""

from elbowroom.agents.events import HookEvent, Read
from elbowroom.edits.edit import Edit
from elbowroom.hosts import opencode, payloads
from elbowroom.hosts.contract import Setup, Traits
from elbowroom.hosts.payloads import Arguments, Tools
from elbowroom.system import origin

HEARS, tell, deny = opencode.HEARS, opencode.tell, opencode.deny

TRAITS = Traits(shell_variable="PI_CODING_AGENT", one_session_per_process=True)


def _with_plain_path(arguments: Arguments) -> Arguments:
    """Pi's tools drop a leading `@`, and expand `~`."""
    path = payloads.needed(arguments, "path").removeprefix("@")
    if path.startswith("~/") and (home := origin.environment().get("HOME")):
        path = home + path[1:]
    return {**arguments, "path": path}


def _read(arguments: Arguments) -> Read:
    return payloads.read(_with_plain_path(arguments))


def _edit(arguments: Arguments) -> list[Edit]:
    return payloads.edit(_with_plain_path(arguments))


TOOLS: Tools = {
    "read": _read,
    "edit": _edit,
    "write": _edit,
    "bash": payloads.shell,
    **payloads.harmless("grep find ls"),
}


def parse(payload: Arguments, event_name: str) -> HookEvent | None:
    kind = payloads.COMMON_EVENTS.get(event_name.lower())
    return payloads.common_event(payload, kind, event_name, "pi", TOOLS) if kind else None


_HOME = "${PI_CODING_AGENT_DIR:-~/.pi/agent}"
_EXTENSION = (".pi/extensions/elbowroom.js", f"{_HOME}/extensions/elbowroom.js")

SETUP: Setup = {
    "title": "Pi",
    "signs": ("./.pi", _HOME),  # other programs are named `pi` too
    "hooks": _EXTENSION,
    "server": _EXTENSION,
    "script": ("hook.js", "mcp_client.js", "pi.js"),
    "skills": (".agents/skills", "~/.agents/skills"),
    "tool_events": ("PreToolUse", "PostToolUse"),
    "events": ("SessionStart", "UserPromptSubmit", "Stop", "SessionEnd", "PreCompact"),
    "failure_event": "PostToolUseFailure",
    "approval": "restart it",
}
