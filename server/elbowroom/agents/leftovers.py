"""Which files hold work of an agent's that is uncommitted now."""

import os
from collections.abc import Collection

from elbowroom.checkpoints import effects, last_seen, on_disk
from elbowroom.git.repository import Worktree
from elbowroom.repo.room import Room
from elbowroom.text import printable

_STATUS_BY_PATH = 50


def uncommitted(
    room: Room, worktree: Worktree, authors: Collection[str], edited: Collection[str]
) -> list[str]:
    """`authors` are peers' ids. Of what they `edited`, a file counts unless its lines are others'.

    Raises an error if git cannot say.
    """
    if worktree.git_dir is None or not os.path.isdir(worktree.root):
        return []
    history = room.space.history

    def theirs() -> set[str]:
        seen = last_seen.dirty(history, worktree.root)
        credited = {
            path
            for path, file in seen.items()
            if any(credit.author and credit.author.id in authors for credit in file.credits)
        }
        return credited | {path for path in edited if path not in seen or not seen[path].credits}

    if not (paths := theirs()):
        return []
    asked = sorted(paths) if len(paths) <= _STATUS_BY_PATH else []
    dirty = paths & room.git.status(worktree, asked).keys()
    known = last_seen.of(history, worktree.root, dirty).values()
    if not room.space.read_only and any(on_disk.has_changed(worktree, seen) for seen in known):
        # Their lines may have been committed since, and the file changed by somebody else. A look
        # at these files alone would take lines that have moved to another for lost.
        effects.of_worktree(room, worktree)
    return sorted(map(printable, dirty & theirs()))
