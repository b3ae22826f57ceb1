"""What a call will do to files, as the guard reads it: a command, or a tool that is not known."""

import os

from elbowroom.agents import events, terminals
from elbowroom.agents.events import OtherTool, Shell
from elbowroom.guard.shell import script
from elbowroom.guard.shell.affected_files import AffectedFiles, How
from elbowroom.guard.shell.script import Script
from elbowroom.guard.tool_call import ToolCall

_HOW = {events.CHANGES: How.CHANGE, events.REPLACES: How.REPLACE, events.REMOVES: How.DISCARD}
_SAFE_WAYS = {
    events.REPLACES: "Read the file and change only your part of it, or write to a new file.",
    events.REMOVES: "Remove only what is yours.",
}


def of_call(call: ToolCall, action: Shell | OtherTool, *, has_run: bool) -> Script:
    if isinstance(action, OtherTool):
        return _of_tool(call, action)
    named = action.folder or terminals.folder_of(call, action, has_run=has_run)
    folder = os.path.join(call.folder, named)
    return script.read(call.room, action.command, folder, powershell=action.is_powershell)


def _of_tool(call: ToolCall, tool: OtherTool) -> Script:
    paths = [call.room.here.root if p == events.WHOLE_WORKTREE else p for p in tool.paths]
    files = AffectedFiles(
        tool.name,
        _HOW[tool.effect],
        call.folder,
        paths,
        recursive=tool.effect == events.REMOVES,
        content=None if tool.content is None else tool.content.encode(errors="replace"),
        safe_way=_SAFE_WAYS.get(tool.effect, ""),
    )
    listed = [files] if paths else []
    return Script(tool.name, call.folder, files=listed, folders=[call.folder], runs_unknown=True)
