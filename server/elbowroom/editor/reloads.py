"""Tells a reload from typing, when the file has changed again before we hear of the reload."""

import time
from contextlib import suppress

from elbowroom.authorship import lines, record
from elbowroom.checkpoints import reported
from elbowroom.errors import ElbowroomError
from elbowroom.peers.peers import Peer
from elbowroom.repo.room import Room

_LAG = 60.0  # seconds by which an editor's messages may trail the disk


def came_to_disk(room: Room, window: Peer | None, path: str, old: bytes | None, new: bytes) -> bool:
    """Whether others' latest writes took the file from `old` to `new`. An undo goes the other way.

    `old` is None for a document that has just opened.
    """
    texts: list[str | None] = []
    with suppress(ElbowroomError):
        for change in record.since(room.space.history, room.here.root, path, time.time() - _LAG):
            author = change.credit.author
            is_own_save = author and window and author.id == window.id
            texts = [change.after] if is_own_save else [*(texts or [change.before]), change.after]
    if not texts:
        return False
    was, now = (reported.content_of(room, room.here, text) for text in (old, new))
    return now in texts[texts.index(was) if was in texts else 0 :]


def is_on_the_way(old: bytes, new: bytes, disk: bytes) -> bool:
    """Whether the disk has all that is new in a buffer, as when it loads between a script's writes.

    A file that is being written is empty for a moment.
    """
    if old == disk:
        return False
    before, after, goal = map(lines.of, (old, new, disk))
    added, removed = after - before, before - after
    return not new or (before != after and added <= goal - before and removed <= before - goal)
