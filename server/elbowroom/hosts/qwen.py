"""Qwen Code. Its hooks have Claude Code's shape, and its tools descend from Gemini CLI's."""

from elbowroom.agents.events import AFTER, PROMPT, START, HookEvent, Read, Shell
from elbowroom.hosts import claude, payloads
from elbowroom.hosts.contract import Setup, Traits
from elbowroom.hosts.payloads import Arguments, Tools

HEARS = (START, PROMPT, AFTER)

tell, deny = claude.tell, claude.deny

TRAITS = Traits(session_variable="QWEN_CODE_SESSION_ID", one_session_per_process=True)


def _read(arguments: Arguments) -> Read:
    """Its offset counts from 0."""
    offset = arguments.get("offset")
    return payloads.read({**arguments, "offset": offset + 1 if isinstance(offset, int) else None})


def _shell(arguments: Arguments) -> Shell:
    return payloads.shell({**arguments, "cwd": arguments.get("directory")})


TOOLS: Tools = {
    "read_file": _read,
    **dict.fromkeys(("edit", "write_file", "notebook_edit"), payloads.edit),
    **dict.fromkeys(("run_shell_command", "monitor"), _shell),
    **payloads.asking("ask_user_question"),
    **payloads.needing_leave("web_fetch exit_plan_mode"),
    **payloads.harmless(
        "list_directory grep_search glob tool_search skill todo_write "
        "get_goal update_goal agent list_agents"
    ),
}


def parse(payload: Arguments, event_name: str) -> HookEvent | None:
    kind = payloads.COMMON_EVENTS.get(event_name.lower())
    # Each tool's result is submitted as an empty prompt, which must not end the turn.
    is_tool_result = payload.get("prompt") == "" and not payload.get("submitted_prompt")
    if kind is None or (event_name == "UserPromptSubmit" and is_tool_result):
        return None
    event = payloads.common_event(payload, kind, event_name, "qwen", TOOLS)
    shown = payloads.part(payloads.part(payload, "tool_response"), "returnDisplay")
    event = payloads.with_original(event, payloads.text(shown, "originalContent"))
    if payloads.text(payload, "tool_name") in SETUP["subagent_tools"]:
        task = payloads.text(payloads.part(payload, "tool_input"), "description", "prompt")
        event = event._replace(delegated=task or "")
    prompt = payloads.text(payload, "submitted_prompt") or event.prompt
    # What we print when a subagent starts does not reach it.
    return event._replace(prompt=prompt, transcript=None, briefs=False)


_HOME = "${QWEN_HOME:-~/.qwen}"
_SETTINGS = (".qwen/settings.json", f"{_HOME}/settings.json")

SETUP: Setup = {
    "title": "Qwen Code",
    "signs": ("qwen", "./.qwen", "./QWEN.md", _HOME),
    "hooks": _SETTINGS,
    "server": _SETTINGS,
    "skills": (".qwen/skills", f"{_HOME}/skills"),
    "tool_events": ("PreToolUse", "PostToolUse"),
    "events": claude.SETUP["events"],
    "subagent_tools": ("agent",),
    "shell_field": "shell",
    "failure_event": "PostToolUseFailure",
    "server_fields": {"alwaysLoadTools": True},  # or the model must first search for them
    "approval": "restart it, and allow the elbowroom server's tools when it asks",
}
