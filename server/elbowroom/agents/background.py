"""Credits an agent with what its command writes after the host has sent it to the background.

Such a command may be a server that runs all day while a person edits, so it is no open call. It is
credited with the first change to each file that it names. Only if it ends in the turn that started
it is it also the probable author of other changes, like a command in the foreground.
"""

import os
from collections.abc import Collection, Sequence
from contextlib import suppress

from elbowroom.agents import on_shell
from elbowroom.authorship import turns
from elbowroom.checkpoints import calls, last_seen, on_disk
from elbowroom.checkpoints.calls import OpenCall
from elbowroom.guard.tool_call import ToolCall
from elbowroom.store.space import new_id


def remember(call: ToolCall, task: str, open_calls: Sequence[OpenCall]) -> None:
    """Keeps a copy of the calls, which have just been closed, under the host's id for the task."""
    for each in open_calls:
        # A redirection empties its file at once, and the output is still to come.
        written = [path for path in _written(call, each) if not _is_empty(each.worktree, path)]
        task_call = each._replace(id=new_id(), fingerprint=calls.BACKGROUND + task)
        calls.put(call.room.space.history, _without(task_call, written))


def collect(call: ToolCall, ended: Collection[str] = ()) -> None:
    """Records what the agent's background commands have written. Call it before a checkpoint."""
    history = call.room.space.history
    for task in calls.in_background(history, call.peer.id):
        has_ended = task.fingerprint.removeprefix(calls.BACKGROUND) in ended
        turn = turns.latest(history, call.peer.id, task.at) if has_ended else None
        if turn and turn.ended_at is None:
            _record(call, task._replace(may_be_idle=False))
        elif written := _unseen(call, task):
            _record(
                call,
                task._replace(may_be_idle=True, has_run=False, git_verbs=(), runs_unknown=False),
            )
            calls.put(history, _without(task, written))
        if has_ended:
            calls.end(history, task)


def _record(call: ToolCall, task: OpenCall) -> None:
    opened = task._replace(id=new_id(), fingerprint=new_id())
    calls.put(call.room.space.history, opened)
    if not on_shell.close(call, [opened]):
        calls.end(call.room.space.history, opened)


def _without(task: OpenCall, paths: Collection[str]) -> OpenCall:
    return task._replace(named={path: how for path, how in task.named.items() if path not in paths})


def _written(call: ToolCall, task: OpenCall) -> list[str]:
    """Returns the files that it names and that have been written since it began."""
    worktree, since = call.room.worktree_at(task.worktree), task.at - calls.CLOCK_SLACK
    return [path for path in task.named if worktree and on_disk.written_at(worktree, path) > since]


def _is_empty(root: str, path: str) -> bool:
    with suppress(OSError):
        return os.path.getsize(os.path.join(root, path)) == 0
    return False


def _unseen(call: ToolCall, task: OpenCall) -> list[str]:
    """Returns the files that it names and that have changed since their last checkpoint."""
    if not task.named or (worktree := call.room.worktree_at(task.worktree)) is None:
        return []
    known = last_seen.of(call.room.space.history, worktree.root, task.named)
    changed = [path for path, seen in known.items() if on_disk.has_changed(worktree, seen)]
    return changed + [path for path in _written(call, task) if path not in known]
