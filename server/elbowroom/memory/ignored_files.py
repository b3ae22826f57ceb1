"""Which of the paths that records name are ignored by git."""

import os
from collections.abc import Iterable

from elbowroom import limits, system
from elbowroom.errors import GitError
from elbowroom.git.repository import Worktree
from elbowroom.repo.room import Room


class IgnoredFiles:
    """By the rules of one worktree, or of the room's own if that one is gone."""

    def __init__(self, room: Room, root: str | None = None) -> None:
        found = room.worktree_at(root) if root and os.path.isdir(root) else None
        self._room, self._worktree = room, found or room.here

    def among(self, names: Iterable[str]) -> set[str]:
        """A name is absolute, or starts at the worktree's root."""
        places = {name: place for name in set(names) if (place := self._place(name))}
        hidden = {
            (worktree, path)
            for worktree in {worktree for worktree, _ in places.values()}
            for path in self._ask(worktree, [p for w, p in places.values() if w == worktree])
        }
        return {name for name, place in places.items() if place in hidden}

    def _place(self, name: str) -> tuple[Worktree, str] | None:
        if not (self._room.repository and name.isprintable() and len(name) <= limits.PATH_CHARS):
            return None
        file = os.path.normpath(os.path.join(self._worktree.root, name.removeprefix("file://")))
        if path := system.relative_to(self._worktree.root, file):
            return self._worktree, path
        file = system.canonical(file)
        for worktree in self._room.worktrees():
            if os.path.isdir(worktree.root) and (path := system.relative_to(worktree.root, file)):
                return worktree, path
        return None

    def _ask(self, worktree: Worktree, paths: list[str]) -> set[str]:
        """Git refuses a path below a link or in a submodule. It goes as its folder does."""
        try:
            return self._room.git.ignored(worktree, paths)
        except GitError:
            if half := len(paths) // 2:
                return self._ask(worktree, paths[:half]) | self._ask(worktree, paths[half:])
            if not (folder := paths[0].rpartition("/")[0]):
                raise
            return set(paths) if self._ask(worktree, [folder]) else set()
