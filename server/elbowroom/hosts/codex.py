"""Codex. It reads files through the shell, and a key that it does not know voids our answer."""

from elbowroom.agents.events import HookEvent
from elbowroom.hosts import claude, payloads
from elbowroom.hosts.contract import Setup, Traits
from elbowroom.hosts.payloads import Arguments, Tools

HEARS, tell, deny = claude.HEARS, claude.tell, claude.deny

TRAITS = Traits(
    session_variable="CODEX_THREAD_ID", session_meta="sessionId", thread_meta="threadId"
)

_OF_SUBAGENTS = ("spawn_agent", "wait_agent", "close_agent", "send_input", "send_message")
TOOLS: Tools = {
    "apply_patch": payloads.edit,
    "Bash": payloads.system_shell,
    **payloads.harmless("view_image update_plan tool_search web_search"),
    **payloads.asking("request_user_input"),
    **payloads.harmless(" ".join(f"{name} collaboration{name}" for name in _OF_SUBAGENTS)),
}


def parse(payload: Arguments, event_name: str) -> HookEvent | None:
    kind = payloads.COMMON_EVENTS.get(event_name.lower())
    if kind is None:
        return None
    response = payloads.text(payload, "tool_response") or ""
    failed = response.startswith("Exit code: ") and not response.startswith("Exit code: 0")
    return payloads.common_event(payload, kind, event_name, "codex", TOOLS)._replace(failed=failed)


SETUP: Setup = {
    "title": "Codex",
    "signs": ("codex", "./.codex", "${CODEX_HOME:-~/.codex}"),
    "hooks": (".codex/hooks.json", "${CODEX_HOME:-~/.codex}/hooks.json"),
    "server": (".codex/config.toml", "${CODEX_HOME:-~/.codex}/config.toml"),
    "skills": (".agents/skills", "~/.agents/skills"),
    "tool_events": claude.SETUP["tool_events"],
    "events": (*claude.SHARED_EVENTS, "Interrupt"),
    "strict_json": True,
    "no_lookahead": True,
    # Its hooks inherit these, and its servers only those that are named.
    "server_fields": {
        "env_vars": [
            "ELBOWROOM_DIR",
            "ELBOWROOM_CONFIG",
            "ELBOWROOM_TOOLS",
            "XDG_STATE_HOME",
            "XDG_CONFIG_HOME",
        ]
    },
    "approval": "restart it, trust the folder, and accept the hooks in /hooks, or it skips them",
}
