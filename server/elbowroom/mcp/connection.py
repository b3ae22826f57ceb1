"""One host's connection: the rooms that its calls are about, and the peers that it has made."""

import os
import threading
from collections.abc import Callable, Sequence
from contextlib import closing, suppress

from elbowroom import limits, system
from elbowroom.agents import callers
from elbowroom.agents.callers import Call, Caller
from elbowroom.errors import DeclinedError, ElbowroomError
from elbowroom.memory import upkeep
from elbowroom.news.told import Told
from elbowroom.peers import peers
from elbowroom.repo import spellings
from elbowroom.repo.room import Room
from elbowroom.store.space import new_id


def _holds(folder: str, name: str) -> bool:
    def exists(path: str) -> bool:
        return os.path.exists(os.path.join(folder, spellings.local(path)))

    try:
        path = spellings.local(spellings.meant(name[: limits.PATH_CHARS], exists))
    except ElbowroomError:  # the tool says what is wrong with it
        return False
    file = os.path.normpath(os.path.join(folder, path))
    return bool(system.relative_to(folder, file)) and (os.path.isabs(path) or os.path.exists(file))


class Connection:
    def __init__(
        self,
        folders: Callable[[], Sequence[str]],
        window_of: Callable[[str], str | None],
        connection_id: str | None = None,
        admit: Callable[[Room], None] | None = None,
    ) -> None:
        """`window_of` gives the editor window, if any, whose agent this is in a worktree.

        `admit` raises for a room that may not be used here.
        """
        self._folders, self._window_of, self._admit = folders, window_of, admit
        self._id = connection_id or new_id()
        self._lock = threading.Lock()
        self._rooms: dict[str, Room] = {}

    def caller(
        self, call: Call, where: str | None, who: str | None, paths: Sequence[str]
    ) -> Caller:
        with self._lock:
            room = self._room(self._folder(where, paths))
            window = self._window_of(room.here.root)
            peer = callers.peer_of(room, call, self._id, who, window)
            if not where and peer.worktree != room.here.root and room.worktree_at(peer.worktree):
                room = self._room(peer.worktree)  # its hooks saw it move
        name = peer.name if who in (None, peer.id) else who or peer.name
        return Caller(room, peer, name, self._id, Told())

    def _folder(self, where: str | None, paths: Sequence[str]) -> str:
        """Of a window's several folders, the first that holds the first path."""
        folders = self._folders()
        if where:
            return os.path.join(folders[0] if folders else "", spellings.local(where))
        if not folders:
            raise ElbowroomError("no folder is open; open one, or give `project_path`")
        for folder in folders if paths and len(folders) > 1 else ():
            if _holds(folder, paths[0]):
                return folder
        return folders[0]

    def _room(self, folder: str) -> Room:
        if "\0" in folder:
            raise ElbowroomError("`project_path` holds a NUL character")
        self._rooms = {k: e for k, e in self._rooms.items() if not e.has_become_a_repository()}
        room = self._rooms.get(folder)
        if room is None or not os.path.isdir(folder):
            new = Room(folder)
            room = next((each for each in self._rooms.values() if each.folder == new.folder), new)
        if self._admit:
            self._admit(room)
        self._rooms[folder] = room
        return room

    def rooms(self) -> list[Room]:
        """Those called about so far, or else the one that a call would be about."""
        with self._lock:
            if not self._rooms:
                with suppress(ElbowroomError, DeclinedError):
                    self._room(self._folder(None, ()))
            return list(dict.fromkeys(self._rooms.values()))

    def rooms_in_use(self) -> list[Room]:
        """Waiting for a first call must not create a space."""
        return [room for room in self.rooms() if os.path.exists(room.space.path)]

    def heartbeat(self) -> None:
        for room in self.rooms_in_use():
            with suppress(ElbowroomError):  # the next tool call will say what is wrong
                for peer_id in callers.made_by(room.space, self._id):
                    peers.heartbeat(room.space, peer_id)

    def keep_up(self) -> None:
        """The heartbeat, and the upkeep that the service would do."""
        self.heartbeat()
        for room in self.rooms_in_use():
            upkeep.upkeep(room)

    def close(self, *, leave: bool = True) -> None:
        """Its peers do not `leave` if the host's calls go on elsewhere."""
        for room in self.rooms_in_use():
            # Should this fail, others will see that the host's process has gone.
            with suppress(ElbowroomError), closing(room.space):
                for peer_id in callers.made_by(room.space, self._id) if leave else ():
                    peers.leave(room.space, peer_id)
