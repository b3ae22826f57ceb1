"""Compares a worktree with its last checkpoint. The difference is the effect of the open calls."""

import os
import time
from collections.abc import Collection, Mapping
from contextlib import suppress
from typing import NamedTuple

from elbowroom.checkpoints import contents, last_seen, listing, on_disk, rebuilt
from elbowroom.checkpoints.calls import OpenCall
from elbowroom.checkpoints.keeping import Checkpoint
from elbowroom.checkpoints.listing import Threat
from elbowroom.client import marks
from elbowroom.errors import ElbowroomError, GitError, SpaceError
from elbowroom.git.repository import Worktree
from elbowroom.repo.room import Room


class Survey(NamedTuple):
    """What a checkpoint of a whole worktree learned."""

    status: dict[str, str] | None  # as `listing` gives it; None if git did not say
    problem: str | None  # why the checkpoint is not whole
    threatened: Collection[str]  # the files that the coming call would destroy
    surplus: Collection[str] = ()  # those beyond the limit


def of_worktree(
    room: Room,
    worktree: Worktree,
    named: Collection[str] = (),
    threat: Threat | None = None,
    *,
    is_thorough: bool = False,
    reporter: OpenCall | None = None,
) -> Survey:
    """Takes a checkpoint of a whole worktree.

    Where git fails, only the `named` files and those known already count.
    """
    began, is_there, problem = time.time(), os.path.isdir(worktree.root), None
    if not (is_there or room.was_removed(worktree.root)):
        return Survey({}, None, ())
    try:
        status = listing.of(room, worktree, named, threat) if is_there else {}
    except GitError as error:
        status, problem = listing.without_git(room, worktree, named, threat), str(error)
    checkpoint = Checkpoint(
        room,
        worktree,
        whole=True,
        status=status if worktree.git_dir and is_there and not problem else None,
        named=set(named),
        threatened=threat(status) if threat else {},
        is_thorough=is_thorough,
        reporter=reporter,
    )
    if problem:
        checkpoint.keep_unjudged(checkpoint.threatened)
        checkpoint.take(())
        return Survey(None, problem, checkpoint.threatened)
    if (problem := checkpoint.take(status)) is None:
        marks.put(room.space.directory, marks.whole_checkpoint(worktree.root), began)
    return Survey(status, problem, checkpoint.threatened, checkpoint.surplus)


def of_files(
    room: Room,
    worktree: Worktree,
    paths: Collection[str],
    reporter: OpenCall | None = None,
    texts: Mapping[str, bytes] | None = None,
    *,
    replaced: Collection[str] = (),
) -> str | None:
    """Takes a checkpoint of some files, and returns what went wrong.

    `texts` stand in for the files, as they were a moment ago. Those in `replaced` are about
    to be written over, whole.
    """
    if not (os.path.isdir(worktree.root) or room.was_removed(worktree.root)):
        return None
    checkpoint = Checkpoint(room, worktree, whole=False, reporter=reporter, texts=texts or {})
    checkpoint.threatened = dict.fromkeys(replaced, False)
    try:
        checkpoint.ignored = room.git.ignored(worktree, list(paths))
        wanted = set(paths) - rebuilt.among(room, worktree, checkpoint.ignored)
    except GitError as error:
        checkpoint.keep_unjudged(paths)
        return str(error)
    return checkpoint.take(wanted)


def of_removed_worktrees(room: Room, suspect: OpenCall | None = None) -> None:
    """Records what went with removed worktrees. All were there before the command `suspect`."""
    reporter = suspect and suspect._replace(named={})
    for root in last_seen.worktrees(room.space.history):
        if room.was_removed(root):
            Checkpoint(room, Worktree(root, None), whole=True, reporter=reporter).take(())


def of_all_that_moved(room: Room) -> None:
    """Takes a checkpoint of each worktree in which uncommitted work has changed since its last."""
    with suppress(SpaceError):
        of_removed_worktrees(room)
        for worktree in room.worktrees():
            known = last_seen.dirty(room.space.history, worktree.root).values()
            if any(on_disk.has_changed(worktree, seen) for seen in known):
                of_worktree(room, worktree)


def has_copy(room: Room, worktree: Worktree, path: str) -> bool:
    """Whether what the file holds now could be brought back. It needs no database and no git."""
    content = on_disk.read(worktree, path, room.checked_out(worktree) or "").content
    return content is None or contents.find(room.space.history, content) is not None


def text_of(room: Room, content: str | None) -> bytes | None:
    """From the checkpoints, or else from git. None for no file, a large one, or one not kept."""
    if not content or contents.unread_size(content) is not None:
        return None
    text = contents.read(room.space.history, content)
    with suppress(ElbowroomError):
        return room.git.blobs([content])[content] if text is None and room.repository else text
    return None
