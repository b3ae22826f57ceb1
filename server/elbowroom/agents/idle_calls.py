"""Marks the calls that were open while no command ran, when a person may well have saved.

A permission dialog comes after a call's first hook, and no host reports an approval. An interrupted
or denied call gets no second hook.
"""

from collections.abc import Sequence

from elbowroom.checkpoints import calls, last_seen, on_disk
from elbowroom.checkpoints.calls import OpenCall
from elbowroom.guard.tool_call import ToolCall

_DELAY_SECONDS = 1.0  # that hooks and the host may put between a command and our clock


def at_dialog(call: ToolCall) -> None:
    """Marks the command that waits for permission, or each open one if the host names none."""
    history = call.room.space.history
    commands = [each for each in calls.of_peer(history, call.peer.id) if each.cause]
    for each in [each for each in commands if each.fingerprint == call.command_id] or commands:
        calls.put(history, each._replace(may_be_idle=True))


def without_second_hook(call: ToolCall) -> list[OpenCall]:
    """Marks and returns the calls that are still open when a turn is over."""
    return calls.mark_unanswered(call.room.space.history, call.peer.id)


def at_second_hook(call: ToolCall, began_at: float | None) -> list[OpenCall]:
    """Returns the open calls of this command. `began_at` is when it really began, if known."""
    found = calls.of_peer(call.room.space.history, call.peer.id, call.command_id)
    if any(each.may_be_idle for each in found):
        found = _stored(call, [each._replace(has_run=True) for each in found])
    if began_at is None or not any(_has_waited(each, began_at) for each in found):
        return found
    marked = [
        each._replace(
            at=max(each.at, began_at - 2 * _DELAY_SECONDS),
            has_run=True,
            after_gap=True,  # so that a file which last changed before `at` is not its work
            may_be_idle=_was_written_before(call, each, began_at),
        )
        for each in found
    ]
    return _stored(call, marked)


def _has_waited(opened: OpenCall, began_at: float) -> bool:
    return opened.may_be_idle or began_at - opened.at > _DELAY_SECONDS


def _was_written_before(call: ToolCall, opened: OpenCall, began_at: float) -> bool:
    """Whether a file has changed between the call's first hook and its command. In doubt, True."""
    room = call.room
    if worktree := room.worktree_at(opened.worktree):
        with call.tolerating():
            known = last_seen.dirty(room.space.history, worktree.root)
            changed = {path for path, seen in known.items() if on_disk.has_changed(worktree, seen)}
            changed |= room.git.status(worktree, []).keys() - known.keys()
            return any(on_disk.changed_at(worktree, path) < began_at for path in changed)
    return True


def _stored(call: ToolCall, marked: Sequence[OpenCall]) -> list[OpenCall]:
    for each in marked:
        calls.put(call.room.space.history, each)
    return list(marked)
