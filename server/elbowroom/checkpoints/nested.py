"""The repositories inside a worktree. Each has checkpoints of its own."""

import os
from collections.abc import Iterator
from contextlib import suppress
from copy import copy

from elbowroom.checkpoints import last_seen, on_disk, rebuilt, versions
from elbowroom.errors import ElbowroomError, GitError
from elbowroom.git import deadline
from elbowroom.git.repository import Worktree
from elbowroom.repo.git_cache import GitCache
from elbowroom.repo.room import Room
from elbowroom.store.space import Space


def submodules(room: Room, worktree: Worktree) -> list[str]:
    """The roots of the submodules that are checked out."""
    roots = map(worktree.file, room.git.unwatched(worktree)[1] if worktree.git_dir else ())
    return [root for root in roots if os.path.lexists(f"{root}/.git")]


def rooms(room: Room) -> Iterator[Room]:
    """The submodules, and the other repositories that a checkpoint has met here, at any depth."""
    roots = []
    with suppress(ElbowroomError):  # the worktree's own checkpoint reports it
        roots += submodules(room, room.here)
        if room.space.history.is_on_disk:
            met = last_seen.unkept_as(room.space.history, room.here.root, on_disk.REPOSITORY)
            roots += [room.here.file(path.rstrip("/")) for path in met]
    for root in dict.fromkeys(roots):
        with suppress(ElbowroomError):  # it has just been removed, or its `.git` leads nowhere
            if (inner := Room(root, read_only=room.space.read_only)).here.root == root:
                yield inner
                yield from rooms(inner)


def removed_submodules(room: Room) -> Iterator[Room]:
    """The rooms of removed submodules, whose spaces stay in the outer repository's `.git`."""
    modules = os.walk(f"{room.here.git_dir}/modules") if room.here.git_dir else ()
    for git_dir, folders, files in modules:
        if "HEAD" not in files:
            continue
        folders[:] = {"modules"} & set(folders)
        space = Space(f"{git_dir}/elbowroom", read_only=room.space.read_only)
        space.renaming = room.space.renaming
        for root in versions.worktrees(space.history) if space.history.is_on_disk else ():
            if not os.path.lexists(f"{root}/.git"):
                left = copy(room)
                left.space, left.git = space, GitCache(room.here, git_dir)
                left.here, left.repository = Worktree(root, None), None
                yield left


def roots_below(folder: str) -> Iterator[str]:
    """The roots of all worktrees in a folder, itself included. Skips what tools rebuild."""
    for place, folders, files in os.walk(folder):
        if deadline.has_passed():
            raise GitError(f"there was no time to search {folder} for repositories")
        if ".git" in folders or ".git" in files:
            yield place
        elif rebuilt.is_such_a_folder(place):
            folders.clear()
        folders[:] = [name for name in folders if name != ".git"]
