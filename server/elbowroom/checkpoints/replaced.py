"""Keeps a file's text as it is about to be replaced on purpose, so that this can be undone."""

import os
import stat
import time

from elbowroom.checkpoints import contents, losses
from elbowroom.checkpoints.losses import Loss
from elbowroom.errors import ElbowroomError
from elbowroom.git import objects
from elbowroom.git.repository import Worktree
from elbowroom.repo.files import saved_text
from elbowroom.repo.room import Room
from elbowroom.store.space import new_id
from elbowroom.text import is_binary


def keep(
    room: Room,
    worktree: Worktree,
    path: str,
    coming: bytes | None,
    act: str,
    actor: str,
    cause: str,
) -> str | None:
    """Returns its id in `rescue`, or None if there is no text that may be kept."""
    history, like = room.space.history, room.checked_out(worktree) or ""
    text = saved_text(worktree, path)
    if text is None or is_binary(text) or not room.may_store(worktree, path):
        return None
    try:
        loss = Loss(
            id=new_id(),
            act=act,
            actor=actor,
            cause=cause,
            worktree=worktree.root,
            path=path,
            content=objects.blob_id(text, like),
            unkept=None,
            mode=stat.S_IMODE(os.stat(worktree.file(path)).st_mode),
            replaced_by=None if coming is None else objects.blob_id(coming, like),
            authors=[],
            lines=0,
            at=time.time(),
        )
        with history.transaction():
            for content, data in ((loss.content, text), (loss.replaced_by, coming)):
                if content and data is not None:
                    contents.keep(history, content, data)
            losses.add(history, loss)
    except OSError as error:
        raise ElbowroomError(f"cannot keep a copy of {path}: {error.strerror}") from None
    return loss.id
