"""VS Code's local agent, which edits in the window's buffers. Written from its documentation."""

from elbowroom.agents.events import AFTER, BEFORE, START, HookEvent
from elbowroom.hosts import copilot, payloads
from elbowroom.hosts.contract import Setup, Traits
from elbowroom.hosts.payloads import Arguments, Tools

HEARS = (START, BEFORE, AFTER)
tell, deny = copilot.tell, copilot.deny

TRAITS = Traits(
    also_runs_hooks_of=("claude", "copilot"),
    has_sent=lambda payload: "timestamp" in payload and "tool_use_id" in payload,
    client=r"^(visual studio )?code\b",
    peer_name="copilot",
    session_meta="vscode.conversationId",
)

_EDITING = (
    "replace_string_in_file",
    "multi_replace_string_in_file",
    "create_file",
    "apply_patch",
    "insert_edit_into_file",
    "edit_notebook_file",
)
TOOLS: Tools = {
    "read_file": payloads.read,
    **dict.fromkeys(_EDITING, payloads.edit),
    "run_in_terminal": payloads.system_shell,
}


def parse(payload: Arguments, event_name: str) -> HookEvent | None:
    kind = copilot.EVENTS.get(event_name.lower())
    if kind is None:
        return None
    return payloads.common_event(payload, kind, event_name, "copilot", TOOLS)._replace(
        in_editor=True
    )


SETUP: Setup = {
    **copilot.SETUP,
    "title": "VS Code",
    "signs": (
        *("code", "code-insiders", "~/.vscode", "~/.vscode-server"),
        "./.github/copilot-instructions.md",
    ),
    # The local agent ignores COPILOT_HOME. The agent that is built on Copilot CLI follows it.
    "hooks": (copilot.SETUP["hooks"][0], "~/.copilot/hooks/elbowroom.json"),
    "skills": (".agents/skills", "~/.agents/skills"),
    "hooks_of": "copilot",
    "extensions": "~/.vscode*/extensions",
    "approval": "trust the workspace, and start a new chat",
}
