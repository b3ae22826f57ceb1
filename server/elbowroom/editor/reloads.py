"""Tells a reload from typing, when the file has changed again before we hear of the reload."""

from contextlib import suppress

from elbowroom.authorship import lines, record
from elbowroom.checkpoints import reported
from elbowroom.errors import ElbowroomError
from elbowroom.repo.room import Room


def was_on_disk(room: Room, path: str, text: bytes, since: float, *, from_before: bool) -> bool:
    """Whether a write since then left this text in the file, or `from_before`, replaced it."""
    with suppress(ElbowroomError):
        if changes := record.since(room.space.history, room.here.root, path, since):
            known = [each.after for each in changes] + [changes[0].before] * from_before
            return reported.content_of(room, room.here, text) in known
    return False


def is_on_the_way(old: bytes, new: bytes, disk: bytes) -> bool:
    """Whether the disk has all that is new in a buffer, as when it loads between a script's writes.

    A file that is being written is empty for a moment.
    """
    if old == disk:
        return False
    before, after, goal = map(lines.of, (old, new, disk))
    added, removed = after - before, before - after
    return not new or (before != after and added <= goal - before and removed <= before - goal)
