"""Compares a worktree with its last checkpoint. The difference is the effect of the open calls."""

import os
from collections.abc import Collection, Mapping
from contextlib import suppress
from typing import NamedTuple

from elbowroom.checkpoints import contents, last_seen, on_disk
from elbowroom.checkpoints.calls import OpenCall
from elbowroom.checkpoints.keeping import Checkpoint
from elbowroom.errors import ElbowroomError, GitError, SpaceError
from elbowroom.git.repository import Worktree
from elbowroom.repo.room import Room


class Look(NamedTuple):
    """What a checkpoint of a whole worktree learned."""

    status: dict[str, str] | None  # git's two letters for each file; None if git did not say
    problem: str | None  # why the checkpoint is not whole


def of_worktree(room: Room, worktree: Worktree, named: Collection[str] = ()) -> Look:
    """In a folder that is no repository, only the `named` files and those known already count."""
    status, problem = None, None
    try:
        if worktree.git_dir and os.path.isdir(worktree.root):
            status = room.git.status_codes(worktree)
    except GitError as error:
        problem = str(error)
    paths = named if worktree.git_dir is None else status or ()
    look = Checkpoint(room, worktree, status, whole=True, named=named)
    return Look(status, look.take(paths) or problem)


def of_files(
    room: Room,
    worktree: Worktree,
    paths: Collection[str],
    reporter: OpenCall | None = None,
    texts: Mapping[str, bytes] | None = None,
) -> str | None:
    """Returns what went wrong. `texts` stand in for the files, as they were a moment ago."""
    try:
        wanted = set(paths) - (
            room.git.ignored(worktree, list(paths)) if worktree.git_dir else set()
        )
    except GitError as error:  # an ignored file must never be kept
        return str(error)
    return Checkpoint(room, worktree, None, whole=False, reporter=reporter, texts=texts).take(
        wanted
    )


def of_removed_worktrees(room: Room, suspect: OpenCall | None = None) -> None:
    """`suspect` is a command before which they were all still there."""
    reporter = suspect and suspect._replace(named={})
    for root in last_seen.worktrees(room.space.history):
        if not os.path.isdir(root):
            Checkpoint(room, Worktree(root, None), None, whole=True, reporter=reporter).take(())


def of_all_that_moved(room: Room) -> None:
    """Each worktree in which a file with uncommitted work has changed since its checkpoint."""
    with suppress(SpaceError):
        of_removed_worktrees(room)
        for worktree in room.worktrees():
            known = last_seen.dirty(room.space.history, worktree.root).values()
            if any(on_disk.has_changed(worktree, seen) for seen in known):
                of_worktree(room, worktree)


def text_of(room: Room, content: str | None) -> bytes | None:
    """From the checkpoints, or else from git. None for no file, or one that is not kept."""
    if not content:
        return None
    text = contents.read(room.space.history, content)
    with suppress(ElbowroomError):
        return room.git.blobs([content])[content] if text is None and room.repository else text
    return None
