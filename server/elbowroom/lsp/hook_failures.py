"""Notices that agents' hooks keep failing in a window's repository."""

from elbowroom import system
from elbowroom.hosts import failure_log
from elbowroom.repo.room import Room


class HookFailures:
    def __init__(self) -> None:
        self._log = failure_log.path()
        self._read_at: dict[str, system.Stamp] = {}
        self._told: set[str] = set()

    def take(self, room: Room) -> str | None:
        """Why hooks keep failing, if they do. It is given once for each repository."""
        space, stamp = room.space.directory, system.stamp(self._log)
        if space in self._told or stamp == self._read_at.get(space):
            return None
        self._read_at[space] = stamp
        if cause := failure_log.lasting_cause([worktree.root for worktree in room.worktrees()]):
            self._told.add(space)
        return cause
