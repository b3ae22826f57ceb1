"""OpenCode. Its plugin, `scripts/opencode.js`, sends the events and adds the server."""

from typing import Any

from elbowroom.agents.events import AFTER, ANSWERED, PROMPT, START, HookEvent
from elbowroom.edits.edit import Edit
from elbowroom.hosts import claude, payloads
from elbowroom.hosts.contract import Setup, Traits
from elbowroom.hosts.payloads import Arguments, Tools

HEARS = (START, PROMPT, AFTER)

TRAITS = Traits(shell_variable="OPENCODE")

_EVENTS = {**payloads.COMMON_EVENTS, "permissionreply": ANSWERED}


def _edit(arguments: Arguments) -> list[Edit]:
    renamed = {"patch": arguments.get("patchText"), "replace_all": arguments.get("replaceAll")}
    return payloads.edit({**arguments, **renamed})


TOOLS: Tools = {
    "read": payloads.read,
    **dict.fromkeys(("edit", "write", "apply_patch"), _edit),
    "bash": payloads.shell,
    **payloads.harmless("glob grep list lsp skill task todowrite webfetch websearch"),
    **payloads.asking("question"),
}


def parse(payload: Arguments, event_name: str) -> HookEvent | None:
    kind = _EVENTS.get(event_name.lower())
    if kind is None:
        return None
    event = payloads.common_event(payload, kind, event_name, "opencode", TOOLS)
    # The plugin hears of a failure only once the tool's result can no longer be changed.
    return event._replace(mute=event.mute or event.failed)


def tell(event: HookEvent, text: str) -> dict[str, Any]:
    return {"context": text}


def deny(event: HookEvent, reason: str) -> dict[str, Any]:
    return {"refusal": reason}


_HOME = "${XDG_CONFIG_HOME:-~/.config}/opencode"
_PLUGIN = (".opencode/plugins/elbowroom.js", f"{_HOME}/plugins/elbowroom.js")

SETUP: Setup = {
    "title": "OpenCode",
    "signs": ("opencode", "./.opencode", "./opencode.json", "./opencode.jsonc", _HOME),
    "hooks": _PLUGIN,
    "server": _PLUGIN,
    "script": ("hook.js", "opencode.js"),
    "skills": (".agents/skills", "~/.agents/skills"),
    "tool_events": ("PreToolUse", "PostToolUse"),
    "events": claude.SHARED_EVENTS,
    "failure_event": "PostToolUseFailure",
    "approval": "restart it",
}
