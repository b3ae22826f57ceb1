"""Leaves word for a person whose work an agent's write was stopped for, or passed over."""

import json
from collections.abc import Collection, Mapping
from functools import partial
from typing import NamedTuple

from elbowroom.guard.tool_call import ToolCall
from elbowroom.news import items
from elbowroom.news.items import Item
from elbowroom.news.told import Told
from elbowroom.peers import peers
from elbowroom.store import unsaved
from elbowroom.store.space import Space

_TOPIC = "stopped"


class StoppedWrite(NamedTuple):
    agent: str  # its name
    files: list[str]
    has_passed: bool


def tell(call: ToolCall, files: Mapping[str, Collection[str]], *, has_passed: bool) -> None:
    """Leaves news for each window among the victims. `files` has those at risk, by victim."""
    space = call.room.space
    for victim, theirs in files.items():
        if (peer := peers.get(space, victim)) and victim in peers.windows_in(space, peer.worktree):
            write = StoppedWrite(call.peer.name, sorted(theirs), has_passed)
            _keep_texts(call, victim, write)
            item = Item(f"{_TOPIC} {json.dumps(write)}")
            call.told.once_printed(partial(items.post, space.history, victim, item))


def waiting(space: Space, window_id: str, told: Told) -> list[StoppedWrite]:
    keys = [item.key for item in items.waiting(space.history, window_id, _TOPIC)]
    told.remove(space.history, window_id, keys)
    return [StoppedWrite(*json.loads(key.removeprefix(_TOPIC))) for key in keys]


def text_of(space: Space, window_id: str, file: str) -> bytes | None:
    """Returns what the last stopped write would have made of the file, if that is known."""
    return unsaved.read(space, window_id, _name(file))


def _keep_texts(call: ToolCall, window_id: str, write: StoppedWrite) -> None:
    """Stores the stopped write's texts with the window's unsaved ones, so they go together."""
    for file in write.files:
        unsaved.remove(call.room.space, window_id, _name(file))
    for worktree, pending in () if write.has_passed else call.writes.items():
        for path, text in pending.texts.items():
            file = worktree.file(path)
            if file in write.files and call.room.may_store(worktree, path):
                unsaved.write(call.room.space, window_id, _name(file), text or b"")


def _name(file: str) -> str:
    return f"/stopped/{file}"  # no path in a repository starts with a slash
