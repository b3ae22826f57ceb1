"""Follows the folder of an editor agent's terminal, which stays between calls and is never sent."""

import os
import re
from contextlib import suppress

from elbowroom.agents import events
from elbowroom.agents.events import Shell
from elbowroom.errors import SpaceError
from elbowroom.guard.shell import cmdlets, parse
from elbowroom.guard.tool_call import ToolCall
from elbowroom.peers import state

_MAY_MOVE = re.compile(r"\b(cd|chdir|pushd|popd|sl|\w+-location)\b", re.IGNORECASE)
_LAST_COMMAND = "\nGet-Date"  # either reader gives it with the folder that it would run in
_LATEST = "latest"  # stands for a terminal whose id is new to us
_MOST_TERMINALS = 20


def _owner(call: ToolCall) -> str:
    return call.peer.parent_id or call.peer.id


def folder_of(call: ToolCall, shell: Shell, *, has_run: bool) -> str:
    """Returns where the command starts, or "" for the folder that its host names."""
    if shell.terminal in ("", events.NEW_TERMINAL):
        return ""
    with suppress(SpaceError):
        known = state.TERMINALS.get(call.room.space, _owner(call)) or {}
        name = shell.terminal if shell.terminal in (*known, events.MAIN_TERMINAL) else _LATEST
        start, end = known.get(name, ("", ""))
        # A `cd` into a folder that is not there has left the terminal where it was.
        return start if has_run or not os.path.isdir(end) else end
    return ""


def follow(call: ToolCall, shell: Shell, start: str) -> None:
    """Notes where a command that is about to run will leave its terminal."""
    end, space = start, call.room.space
    if _MAY_MOVE.search(shell.command):
        reader = cmdlets.commands_in if shell.is_powershell else parse.commands_in
        for command in reader(shell.command + _LAST_COMMAND, start, call.room.here.root):
            end = command.folder
    with space.transaction():
        known = state.TERMINALS.get(space, _owner(call)) or {}
        moved = dict.fromkeys((shell.terminal, _LATEST), (start, end))
        others = [each for each in known.items() if each[0] not in moved][-_MOST_TERMINALS:]
        state.TERMINALS.put(space, _owner(call), dict(others) | moved)
