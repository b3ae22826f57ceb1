"""Cline's CLI. Its plugin, `scripts/cline.js`, sends the events and offers the server's tools.

Cline may print that a hook's payload "is not JSON-serializable". It does so for any plugin that
watches tools, and nothing is lost. It has no hook for compaction or for a dialog.
"""

import re
import shlex
import sys

from elbowroom.agents.events import HookEvent, Read, Shell
from elbowroom.edits.edit import Edit
from elbowroom.edits.patch import ENVELOPE
from elbowroom.hosts import opencode, payloads
from elbowroom.hosts.contract import Setup, Traits
from elbowroom.hosts.payloads import Arguments, Tools

HEARS, tell, deny = opencode.HEARS, opencode.tell, opencode.deny

TRAITS = Traits(shell_variable="CLINE_CONNECTOR_CLI_LAUNCH")


def _read(arguments: Arguments) -> Read:
    """The plugin reports each file of a call alone, as its result names it: `PATH:5-EOF`."""
    query = payloads.needed(arguments, "query")
    if found := re.fullmatch(r"(.+):(\d{1,9})-(?:(\d{1,9})|EOF)", query):
        return Read(found[1], max(int(found[2]), 1), int(found[3]) if found[3] else None)
    return Read(query)


def _edit(arguments: Arguments) -> list[Edit]:
    path = payloads.needed(arguments, "path")
    if arguments.get("insert_line") is not None:
        return [Edit(path)]
    old, new = arguments.get("old_text") or None, arguments.get("new_text")
    return payloads.edit({"path": path, "old_string": old, "new_string": new, "content": new})


def _patch(arguments: Arguments) -> list[Edit]:
    """Cline also takes a patch without its first line."""
    patch = payloads.needed(arguments, "input")
    return payloads.edit({"patch": patch if ENVELOPE in patch else f"{ENVELOPE}\n{patch}"})


def _commands(given: object) -> list[str]:
    """Cline takes one command or a list, each as a line or as a program with arguments."""
    if isinstance(given, list):
        return [line for each in given for line in _commands(each)]
    if not isinstance(given, dict):
        return [given] if isinstance(given, str) else []
    if "commands" in given:
        return _commands(given["commands"])
    line = payloads.text(given, "command", "cmd", "input") or ""
    return [shlex.join([line, *payloads.items(given, str, "args")]) if "args" in given else line]


def _shell(arguments: Arguments) -> Shell:
    """The commands of a call are judged as one, since Cline runs all of them or none."""
    lines = _commands(arguments)
    if len(lines) > 1 and sys.platform != "win32":
        lines = [f"( {line}\n)" for line in lines]  # so that a `cd` affects no other
    return payloads.system_shell({"command": "\n".join(lines)})


TOOLS: Tools = {
    "read_files": _read,
    "editor": _edit,
    "apply_patch": _patch,
    "run_commands": _shell,
    **payloads.asking("ask_question"),
    **payloads.harmless(
        "search_codebase fetch_web_content skills spawn_agent team_run_task team_await_runs"
    ),
}


def parse(payload: Arguments, event_name: str) -> HookEvent | None:
    kind = payloads.COMMON_EVENTS.get(event_name.lower())
    if isinstance(payload.get("tool_input"), list):
        payload = {**payload, "tool_input": {"commands": payload["tool_input"]}}
    event = payloads.common_event(payload, kind, event_name, "cline", TOOLS) if kind else None
    return event and event._replace(hides_commands=True)


_HOME = "${CLINE_DIR:-~/.cline}"
_PLUGIN = (".cline/plugins/elbowroom.js", f"{_HOME}/plugins/elbowroom.js")

SETUP: Setup = {
    "title": "Cline",
    "signs": ("cline", "./.cline", "./.clinerules", _HOME),
    "hooks": _PLUGIN,
    "server": _PLUGIN,
    "script": ("hook.js", "mcp_client.js", "cline.js"),
    "skills": (".agents/skills", "~/.agents/skills"),
    "tool_events": ("PreToolUse", "PostToolUse"),
    "events": (
        "SessionStart",
        "UserPromptSubmit",
        "Stop",
        "SessionEnd",
        "SubagentStart",
        "SubagentStop",
    ),
    "failure_event": "PostToolUseFailure",
    "approval": "restart it",
}
