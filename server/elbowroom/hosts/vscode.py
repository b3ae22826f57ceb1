"""VS Code's local agent, which edits in the window's buffers."""

import shlex

from elbowroom.agents import events
from elbowroom.agents.events import BEFORE, PROMPT, START, HookEvent, Shell
from elbowroom.hosts import copilot, payloads
from elbowroom.hosts.contract import Setup, Traits
from elbowroom.hosts.payloads import Arguments, Tools

HEARS = (START, PROMPT, BEFORE)  # it does not wait for the hook after a call
tell, deny = copilot.tell, copilot.deny


def _is_local(payload: Arguments) -> bool:
    """Only a call has an id. Other events name a transcript among the chat extension's files."""
    transcript = payloads.text(payload, "transcript_path") or ""
    return "tool_use_id" in payload or "github.copilot-chat" in transcript.lower()


TRAITS = Traits(
    also_runs_hooks_of=("claude", "copilot"),
    has_sent=lambda payload: "timestamp" in payload and _is_local(payload),
    client=r"^(visual studio )?code\b",
    peer_name="copilot",
    session_meta="vscode.conversationId",
)


def _run(arguments: Arguments) -> Shell:
    is_apart = arguments.get("mode") == "async" or arguments.get("isBackground") is True
    terminal = events.NEW_TERMINAL if is_apart else events.MAIN_TERMINAL
    return payloads.system_shell(arguments)._replace(terminal=terminal)


def _send(arguments: Arguments) -> Shell:
    terminal = payloads.text(arguments, "id") or events.MAIN_TERMINAL
    return payloads.system_shell(arguments)._replace(terminal=terminal)


def _task(arguments: Arguments) -> Shell:
    task = payloads.part(arguments, "task")
    words = [payloads.text(task, "command") or "", shlex.join(payloads.items(task, str, "args"))]
    folder = payloads.text(arguments, "workspaceFolder")
    return payloads.system_shell({"command": " ".join(words).strip(), "cwd": folder})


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
    "run_in_terminal": _run,
    "send_to_terminal": _send,
    "create_and_run_task": _task,
    **payloads.asking("vscode_askQuestions"),
    **payloads.harmless(
        "file_search grep_search semantic_search list_dir view_image get_errors get_changed_files "
        "fetch_webpage github_repo tool_search manage_todo_list memory create_directory "
        "get_terminal_output kill_terminal terminal_last_command terminal_selection "
        "vscode_listCodeUsages copilot_getNotebookSummary "
        "runSubagent search_subagent execution_subagent"
    ),
}


def parse(payload: Arguments, event_name: str) -> HookEvent | None:
    kind = copilot.EVENTS.get(event_name.lower())
    if kind is None:
        return None
    event = payloads.common_event(payload, kind, event_name, "copilot", TOOLS)
    return event._replace(in_editor=True, kin=events.AS_PARENT)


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
