"""Sync, retention and indexing, for the repositories that the service's clients work in."""

import contextvars
import os
import threading
import time
from contextlib import closing, suppress

from elbowroom.client import native
from elbowroom.errors import ElbowroomError
from elbowroom.git import index_lock, private_folder
from elbowroom.memory import upkeep
from elbowroom.peers import peers
from elbowroom.repo.room import Room
from elbowroom.setup import repositories
from elbowroom.store.space import Space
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
            context.copy().run(_renew_leases, room.space.directory)
            context.copy().run(upkeep.upkeep_at, room.here.root)


def _renew_leases(directory: str) -> None:
    """Shows the peers whose processes we can see to a container that cannot, or to its host."""
    with suppress(ElbowroomError), closing(Space(directory)) as space:
        for peer in peers.live(space):
            is_due = peer.lease_until < time.time() + 2 * peers.HEARTBEAT_SECONDS
            if is_due and peer.pid_start and peer.pid_namespace == native.pid_namespace():
                peers.heartbeat(space, peer.id)


def _release_indexes(room: Room) -> None:
    """Unlocks the index of a commit that was killed with all its processes, as by a power cut."""
    with suppress(ElbowroomError):
        for worktree in room.worktrees():
            index_lock.recover(worktree)
