"""Leaves word for a person whose work an agent's write was stopped for, or passed over."""

from collections.abc import Collection, Mapping
from functools import partial
from typing import NamedTuple

from elbowroom.checkpoints import refused_calls
from elbowroom.guard.tool_call import ToolCall
from elbowroom.peers import peers
from elbowroom.store import unsaved
from elbowroom.store.space import Space


class StoppedWrite(NamedTuple):
    agent: str  # its name
    files: list[str]
    has_passed: bool


def tell(call: ToolCall, files: Mapping[str, Collection[str]], *, has_passed: bool) -> None:
    """`files` are those at risk, by the id of whose work they hold."""
    space = call.room.space
    for victim, theirs in files.items():
        if (peer := peers.get(space, victim)) and victim in peers.windows_in(space, peer.worktree):
            write = StoppedWrite(call.peer.name, sorted(theirs), has_passed)
            _keep_texts(call, victim, write)
            subject = f"stopped {call.peer.id} {call.fingerprint}"
            call.told.once_printed(
                partial(refused_calls.put, space.history, victim, subject, write)
            )


def take(space: Space, window_id: str) -> list[StoppedWrite]:
    return [StoppedWrite(*each) for each in refused_calls.take(space.history, window_id)]


def text_of(space: Space, window_id: str, file: str) -> bytes | None:
    """What the last write that was stopped would have made of the file, if that is known."""
    return unsaved.read(space, window_id, _name(file))


def _keep_texts(call: ToolCall, window_id: str, write: StoppedWrite) -> None:
    """They lie with the window's unsaved text, and go with it."""
    for file in write.files:
        unsaved.remove(call.room.space, window_id, _name(file))
    for worktree, pending in () if write.has_passed else call.writes.items():
        for path, text in pending.texts.items():
            file = worktree.file(path)
            if file in write.files and call.room.may_store(worktree, path):
                unsaved.write(call.room.space, window_id, _name(file), text or b"")


def _name(file: str) -> str:
    return f"/stopped/{file}"  # no path in a repository starts with a slash
