"""Sync, retention and indexing, for the repositories that the service's clients work in."""

import contextvars
import os
import threading
import time
from contextlib import suppress

from elbowroom.errors import ElbowroomError
from elbowroom.git import index_lock, private_folder
from elbowroom.memory import upkeep
from elbowroom.repo.room import Room
from elbowroom.setup import repositories
from elbowroom.sync import leader

_FIRST_SECONDS, _EVERY_SECONDS = 5.0, 30.0


class Upkeep:
    def __init__(self) -> None:
        # A client's context holds its environment, which says what space and config a room has.
        self._rooms: dict[str, tuple[Room, contextvars.Context]] = {}
        self._due = time.monotonic() + _FIRST_SECONDS
        self._thread: threading.Thread | None = None

    def include(self, room: Room) -> None:
        if room.repository and room.project not in self._rooms:
            # If it has been moved, `init --undo` elsewhere must learn that it needs the hooks.
            with suppress(OSError):
                repositories.record(room.repository.common_dir)
        self._rooms[room.project] = (room, contextvars.copy_context())

    def tick(self) -> None:
        rooms = [each for each in list(self._rooms.values()) if os.path.isdir(each[0].here.root)]
        for room, context in rooms:
            context.copy().run(leader.ensure, room)
        if time.monotonic() > self._due and not (self._thread and self._thread.is_alive()):
            self._due = time.monotonic() + _EVERY_SECONDS
            self._thread = threading.Thread(target=_keep_up, args=(rooms,), daemon=True)
            self._thread.start()


def _keep_up(rooms: list[tuple[Room, contextvars.Context]]) -> None:
    with suppress(OSError):
        private_folder.remove_leftovers()
    for room, context in rooms:
        context.copy().run(_release_indexes, room)
        if os.path.exists(room.space.path):  # a server that nobody has called creates no space
            context.copy().run(upkeep.upkeep_at, room.here.root)


def _release_indexes(room: Room) -> None:
    """After a commit that was killed with all its processes, as by a loss of power."""
    with suppress(ElbowroomError):
        for worktree in room.worktrees():
            index_lock.recover(worktree)
