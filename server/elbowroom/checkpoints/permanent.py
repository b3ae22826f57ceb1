"""Losses that never expire: the texts that release 0.1.0 kept in the space's table `rescues`.

Rows in that table, from an old space or from an import, are moved into the checkpoints once.
Exports still carry them as rows.
"""

import os
import shutil
import tempfile
import weakref
from collections.abc import Callable, Sequence
from contextlib import closing, suppress
from copy import copy
from functools import partial
from typing import NamedTuple

from elbowroom.checkpoints import contents, losses
from elbowroom.checkpoints.losses import Loss
from elbowroom.errors import ElbowroomError, GitError
from elbowroom.git import objects
from elbowroom.repo.room import Room
from elbowroom.store.space import Space, json_list

TABLE = "rescues"


class Rescue(NamedTuple):
    """A row of the table."""

    id: str
    worktree: str
    path: str
    written_by: str
    reason: str
    created_at: float
    content: bytes


def is_permanent(loss: Loss) -> bool:
    """True for a moved row. Only such a loss is its own act; its `cause` is the row's reason."""
    return loss.act == loss.id


def _losses(space: Space) -> list[Loss]:
    exists = space.history.is_on_disk
    return losses.listed(space.history) if exists else []


def taken_ids(space: Space) -> set[str]:
    """The ids that a new row must not have."""
    return {loss.id for loss in _losses(space)}


def _waiting(space: Space) -> list[Rescue]:
    return [Rescue(*row) for row in space.query("SELECT * FROM rescues ORDER BY created_at")]


def exported(space: Space) -> list[Rescue]:
    """All such texts as rows, whether they have been moved or not."""
    found = {row.id: row for row in _waiting(space)}
    for loss in filter(is_permanent, _losses(space)):
        if (text := contents.read(space.history, loss.content)) is not None:
            found[loss.id] = Rescue(
                loss.id, loss.worktree, loss.path, loss.actor or "", loss.cause, loss.at, text
            )
    return sorted(found.values(), key=lambda row: (row.created_at, row.id))


def take_in(room: Room) -> list[Room]:
    """Moves the waiting rows into the room's checkpoints.

    Where those cannot be written, the rows stay, and this returns a room that holds their copies.
    """
    if not (rows := _waiting(room.space)):
        return []
    if not room.space.read_only:
        with suppress(ElbowroomError, OSError):
            _add(room, room.space, rows, partial(_is_private, room))
            # These are the only copies, so they reach the disk before the rows go.
            room.space.history.query("PRAGMA wal_checkpoint(FULL)")
            sql = "DELETE FROM rescues WHERE id IN (SELECT value FROM json_each(?))"
            room.space.erase(sql, (json_list(row.id for row in rows),))
            return []
    return [_stand_in(room, rows)]


def _stand_in(room: Room, rows: Sequence[Rescue]) -> Room:
    """A read-only twin of the room, whose checkpoints are in a temporary folder."""
    twin, folder, moved = copy(room), tempfile.mkdtemp(), taken_ids(room.space)
    weakref.finalize(twin, shutil.rmtree, folder, ignore_errors=True)
    with closing(Space(folder)) as space:
        _add(room, space, [row for row in rows if row.id not in moved], lambda _: False)
    twin.space = Space(folder, read_only=True)
    return twin


def _add(
    room: Room, space: Space, rows: Sequence[Rescue], is_private: Callable[[Rescue], bool]
) -> None:
    history, like = space.history, room.checked_out(room.here) or ""
    for row in rows:
        content, private = objects.blob_id(row.content, like), is_private(row)
        with history.transaction():
            size = contents.write(history, content, row.content, is_private=private)
            with open(contents.find(history, content) or "", "r+b") as file:
                os.fsync(file.fileno())
            contents.register(history, content, size)
            losses.add(history, _as_loss(row, content))


def _as_loss(row: Rescue, content: str) -> Loss:
    return Loss(
        id=row.id,
        act=row.id,
        actor=row.written_by,
        cause=row.reason,
        worktree=row.worktree,
        path=row.path,
        content=content,
        unkept=None,
        mode=0,
        replaced_by=None,
        authors=[],
        lines=0,
        at=row.created_at,
    )


def _is_private(room: Room, row: Rescue) -> bool:
    """True if the file is secret-named or ignored, or if git cannot tell."""
    try:
        return not room.may_store(room.worktree_at(row.worktree) or room.here, row.path)
    except GitError:
        return True
