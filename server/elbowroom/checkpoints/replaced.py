"""Keeps a file as it is about to be replaced on purpose, so that this can be undone."""

import time

from elbowroom.checkpoints import losses, on_disk
from elbowroom.checkpoints.copying import Keeper
from elbowroom.checkpoints.losses import Loss
from elbowroom.git.repository import Worktree
from elbowroom.repo.room import Room
from elbowroom.store.space import new_id


def keep(
    room: Room,
    worktree: Worktree,
    path: str,
    coming: bytes | None,
    act: str,
    actor: str,
    cause: str,
) -> str | None:
    """Returns its id in `rescue`, or None if there is no file, or no room for its copy."""
    history, like = room.space.history, room.checked_out(worktree) or ""
    found, is_ignored = on_disk.read(worktree, path, like), not room.may_store(worktree, path)
    with history.transaction():
        keeper = Keeper(history, worktree)
        found = keeper.keep_before_replacing(path, found, is_ignored=is_ignored)
        if found.content is None or found.unkept:
            return None
        successor = None if coming is None else on_disk.of_text(coming, like, found.mode)
        if successor:  # an undo merges from it
            keeper.keep(path, successor, is_ignored=is_ignored, is_version=False)
        loss = Loss(
            id=new_id(),
            act=act,
            actor=actor,
            cause=cause,
            worktree=worktree.root,
            path=path,
            content=found.content,
            unkept=None,
            mode=found.mode,
            replaced_by=successor and successor.content,
            authors=[],
            lines=0,
            at=time.time(),
        )
        losses.add(history, loss)
    return loss.id
